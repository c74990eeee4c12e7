"""The fence around the model: nothing that it says counts unless its quote and its place are really there."""

import re
from collections.abc import Mapping, Sequence

from onrecord import text
from onrecord.trees import roles
from onrecord.trees.diff import Diff, lines_of, text_of
from onrecord.witness.evidence import added_code, speaks_of_comments
from onrecord.witness.model.prompt import SaidFinding, SaidRequirement
from onrecord.witness.report import (
    FROM_AN_OFFER,
    Basis,
    Finding,
    ModelRequirement,
    RequirementStatus,
    RuleFinding,
    Section,
    UserTurn,
)

_SHORTEST_QUOTE = 3  # characters, unless it is the whole turn
_LONGEST_QUOTE = 2_000
_MESSAGE = 500


class Verifier:
    def __init__(
        self, turns: Sequence[UserTurn], rule_files: Mapping[str, str], diff: Diff
    ) -> None:
        self._turns, self._rule_files, self._diff = turns, rule_files, diff

    def requirement(self, said: SaidRequirement) -> ModelRequirement | None:
        if said.turn is None or not (quote := self._from_turn(said.turn, said.quote)):
            return None
        known = {status.value: status for status in RequirementStatus}
        status = known.get(said.status.lower(), RequirementStatus.UNDECIDABLE)
        return ModelRequirement(turn=said.turn, quote=quote, status=status)

    def finding(self, said: SaidFinding) -> Finding | RuleFinding | None:
        if not said.message or said.check not in tuple(Section):
            return None
        check, message = Section(said.check), text.one_line(said.message, _MESSAGE)
        file = said.file.removeprefix("./") if said.file else None
        if not self._is_evidence(file, said.line, check, said.quote):
            return None
        if said.turn is not None and (quote := self._from_turn(said.turn, said.quote)):
            if quote not in self._turns[said.turn - 1].text:
                message += FROM_AN_OFFER
            return Finding(
                check=check,
                turn=said.turn,
                quote=quote,
                file=file,
                line=said.line,
                message=message,
                sure=said.sure,
                basis=Basis.MODEL,
            )
        rules = self._rule_files.get(said.rule_file or "", "")
        if said.rule_file and (quote := _as_written(said.quote, rules)):
            return RuleFinding(
                check=check,
                rule_file=said.rule_file,
                quote=quote,
                file=file,
                line=said.line,
                message=message,
                sure=said.sure,
                basis=Basis.MODEL,
            )
        return None

    def _from_turn(self, number: int, quote: str) -> str | None:
        if not 1 <= number <= len(self._turns):
            return None
        turn = self._turns[number - 1]
        return _as_written(quote, turn.text) or _as_written(quote, turn.offer or "")

    def _is_evidence(self, file: str | None, line: int | None, check: Section, quote: str) -> bool:
        diff = self._diff
        if file is None:
            return line is None and check in (Section.SCOPE, Section.GROUND_TRUTH)
        file = next((each.path for each in diff.files.values() if each.old_path == file), file)
        tree = diff.after if file in diff.after.entries else diff.before
        if file not in tree.entries:
            return check is Section.SCOPE and line is None and self._was_named(file)
        if line is None:
            return check is Section.SCOPE or file in diff.files
        if not 1 <= line <= len(lines_of(text_of(tree, file))):
            return False
        return speaks_of_comments(quote) or not self._is_added_comment(file, line)

    def _was_named(self, file: str) -> bool:
        """Only a file that the user named can be missing."""
        name = roles.name_of(file)
        return len(name) >= _SHORTEST_QUOTE and any(
            name in f"{turn.text} {turn.offer or ''}".lower() for turn in self._turns
        )

    def _is_added_comment(self, file: str, line: int) -> bool:
        written = any(
            added.number == line and added.text.strip() for added in self._diff.added(file)
        )
        return written and all(code.number != line for code in added_code(self._diff.files[file]))


def _as_written(quote: str, source: str) -> str | None:
    """The quote as the source has it. Only white space may differ, since lines are often wrapped."""
    quote = quote.strip()
    if not quote or len(quote) > _LONGEST_QUOTE:
        return None
    if len(quote) < _SHORTEST_QUOTE:
        return quote if quote == source.strip() else None
    found = re.search(r"\s+".join(map(re.escape, quote.split())), source)
    return found[0] if found else None
