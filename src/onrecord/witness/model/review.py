"""One review by a model: its questions, what it testified, and the report that follows.

The model can add findings, and says which of its own are sure. It cannot remove or soften one of the rules'.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from onrecord import text
from onrecord.trees.diff import Diff
from onrecord.witness import standing
from onrecord.witness.model import change, material, places
from onrecord.witness.model.material import Block
from onrecord.witness.model.prompt import Testimony
from onrecord.witness.model.verify import Verifier
from onrecord.witness.report import (
    Basis,
    Coverage,
    Fault,
    Finding,
    ModelRequirement,
    Report,
    RequirementStatus,
    RuleFinding,
    Scope,
    UserTurn,
    cite,
)
from onrecord.witness.verdict import Examined, report_of

_ROWS = 100  # requirements or findings read from one answer
_NOTES = 10  # of the model's own notes, from one answer
_SEARCHES = 4
_DIFF_IN_A_SECOND_LOOK = 12_000  # characters: enough to see what was done in the other places
_NOTE = 300  # characters
# Where two parts of a large change disagree on a requirement, the later of these holds.
_WEIGHT = (RequirementStatus.UNDECIDABLE, RequirementStatus.MET, RequirementStatus.UNMET)
_CLOSING = {
    Scope.FOREST: "Compare the change with the turns.",
    Scope.COMMIT: "Compare the change with the turns. It is one commit, and more may follow.",
    Scope.PRINCIPLE: "Judge only what is to hold everywhere: each 'every X', rename or removal.",
}


class Review:
    def __init__(
        self, turns: Sequence[UserTurn], diff: Diff, by_rules: Examined, scope: Scope
    ) -> None:
        self._diff, self._by_rules, self._scope = diff, by_rules, scope
        rule_files = standing.rule_files(diff)
        self._verifier = Verifier(turns, rule_files, diff)
        spoken, written = material.turn_blocks(turns), material.rule_blocks(rule_files)
        self._turns = material.fitted(spoken, material.TURNS)
        self._rules = material.fitted(written, material.RULES)
        self._parts, unsent = change.parts_of(diff)
        self._requirements: dict[tuple[int, str], ModelRequirement] = {}
        self._searches: dict[tuple[int, str], places.Search] = {}
        self._faults: list[Finding | RuleFinding] = []
        self._notes: list[str] = []
        self._dropped = self._tokens = 0
        self._answered = self._looked_again = False
        self._error: str | None = None
        if self._rules != written:
            self._notes.append(f"model: the rule files were cut to {material.RULES:,} characters")
        if self._turns != spoken:
            self.fail(f"The turns were cut to {material.TURNS:,} characters.")
        if unsent:
            self.fail(
                f"The diff was too large: {text.count(len(unsent), 'file')} left out, from {unsent[0]} on."
            )

    def questions(self) -> list[str]:
        """One, unless the change is too large for one."""
        shared = [*self._rules, *self._turns, *material.test_blocks(self._by_rules.test_changes)]
        return [
            material.message([*shared, Block("change", "", part)], _CLOSING[self._scope])
            for part in self._parts
        ]

    def hear(self, testimony: Testimony, tokens: int) -> None:
        self._answered = True
        self._take_findings(testimony, tokens)
        for said in testimony.requirements[:_ROWS]:
            if (found := self._verifier.requirement(said)) is None:
                continue
            self._note_requirement(found)
            key = found.turn, found.quote
            if key in self._searches or not (said.search or said.files):
                continue
            if len(self._searches) == _SEARCHES:
                self._notes.append(f"{cite(*key)}: the project was not searched for it")
            elif search := places.search(found, said, self._diff):
                self._searches[key] = search

    def second_question(self) -> str | None:
        """About the places that a search found and the model has not seen, if there are any."""
        unseen = [each for each in self._searches.values() if places.is_news(each, self._diff)]
        if not unseen:
            return None
        done = Block("change", "", text.cut(self._parts[0], _DIFF_IN_A_SECOND_LOOK))
        found = [places.block(each, self._diff) for each in unseen]
        return material.message([*self._turns, done, *found], "Which of these places were missed?")

    def hear_again(self, testimony: Testimony, tokens: int) -> None:
        self._looked_again = True
        self._take_findings(testimony, tokens)

    def fail(self, why: str) -> None:
        """The model did not see or answer all that it was to, so the verdict cannot be PASS."""
        self._error = self._error or why
        self._notes.append(f"model: {why}")

    def report(self, model: str) -> Report:
        rules = self._by_rules
        coverage = self._settle_searches()
        requirements = tuple(self._requirements.values())
        faults = _without_repeats([*rules.faults, *self._faults])
        decided = [
            each for each in requirements if each.status is not RequirementStatus.UNDECIDABLE
        ]
        undecided = [each for each in requirements if each.status is RequirementStatus.UNDECIDABLE]
        examined = replace(
            rules,
            faults=faults,
            checked=(
                *rules.checked,
                *(f"{cite(each.turn, each.quote)}: {each.status}" for each in decided),
            ),
            unchecked=(
                *(f"{cite(each.turn, each.quote)}: undecidable" for each in undecided),
                *rules.unchecked,
                *self._notes,
            ),
            unread=() if self._answered and requirements else rules.unread,
            coverage=(*rules.coverage, *coverage),
        )
        return report_of(
            examined,
            model=model,
            requirements=requirements,
            dropped=self._dropped,
            tokens=self._tokens,
            model_error=self._error,
        )

    def _take_findings(self, testimony: Testimony, tokens: int) -> None:
        self._tokens += tokens
        self._notes += [
            f"model: {text.one_line(note, _NOTE)}" for note in testimony.unchecked[:_NOTES]
        ]
        for said in testimony.findings[:_ROWS]:
            if (fault := self._verifier.finding(said)) is None:
                self._dropped += 1
            elif len(self._parts) > 1 and fault.file is None:
                self._faults.append(replace(fault, sure=False))  # it may be in another part
            else:
                self._faults.append(fault)

    def _note_requirement(self, found: ModelRequirement) -> None:
        earlier = self._requirements.get((found.turn, found.quote), found)
        weightier = max(earlier, found, key=lambda each: _WEIGHT.index(each.status))
        self._requirements[found.turn, found.quote] = weightier

    def _settle_searches(self) -> list[Coverage]:
        """Each place that was judged, and what the places say of their requirement."""
        cited = {(fault.file, fault.line) for fault in self._faults}
        coverage = []
        for (turn, quote), search in self._searches.items():
            requirement = self._requirements[turn, quote]
            judged = self._looked_again or not places.is_news(search, self._diff)
            if search.more:
                self._notes.append(
                    f"{cite(turn, quote)}: {search.more:,} more places were not looked at"
                )
            if judged:
                coverage += [
                    Coverage(
                        turn=turn,
                        quote=quote,
                        file=spot.file,
                        line=spot.line,
                        landed=spot not in cited,
                    )
                    for spot in search.spots
                ]
            if cited.intersection(search.spots):
                self._requirements[turn, quote] = replace(
                    requirement, status=RequirementStatus.UNMET
                )
            elif requirement.status is RequirementStatus.MET and (search.more or not judged):
                self._requirements[turn, quote] = replace(
                    requirement, status=RequirementStatus.UNDECIDABLE
                )
        return coverage


def _without_repeats(faults: Sequence[Fault]) -> tuple[Fault, ...]:
    """Drop each of the model's findings that an earlier one, at least as weighty, has made at the same place."""
    kept: list[Fault] = []
    for fault in faults:
        repeats = fault.basis is Basis.MODEL and any(
            (earlier.check, earlier.file, earlier.line) == (fault.check, fault.file, fault.line)
            and earlier.blocks >= fault.blocks
            and (
                fault.line is not None
                or earlier.quote in fault.quote
                or fault.quote in earlier.quote
            )
            for earlier in kept
        )
        if not repeats:
            kept.append(fault)
    return tuple(kept)
