"""What nobody asked for: the user's work undone, a written rule broken, a deletion, the agent's rules edited."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Tree, lines_of
from onrecord.turn import ChangeKind
from onrecord.witness import standing
from onrecord.witness.case import Case, changed_text, first_line, shares, significant
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.prose import Mood, clauses_of, spell
from onrecord.witness.report import RuleFinding, Section, UserTurn
from onrecord.witness.requirements import Ban
from onrecord.witness.undone import undone

_RESHAPING = v.REMOVING | words(
    "rid move rename merge consolidate clean cleanup refactor replace migrate convert split inline revert port"
    " restructure prune fold"
)
_TIDYING = words("unused dead clean cleanup refactor old")
_RULE_WORDS = words(
    "rule instruction memory skill hook claude agent onrecord codex cursor mcp remember"
)
_GENERATING = words("generate regenerate generated generator regen codegen rebuild")
_FORBIDS = Pattern(r"\b(?:never|not|don.?t|off.limits|hands off|leave)\b")
_HEADER = Pattern(
    r"(?-i:DO NOT (?:EDIT|MODIFY))|generated\b.{0,80}\bdo not (?:edit|modify)|@generated\b"
)
_HEADER_LINES = 5
_HEADER_WIDTH = 300
_READ_OF_A_DELETED_FILE = 20_000  # characters


def check_unasked(case: Case, committed: Tree | None) -> None:
    if committed:
        lost = undone(case.turns, committed, case.before, case.after)
        for path in lost.whole:
            message = f"Your uncommitted work on {path} was undone, and no turn asks for that."
            case.find(Section.SCOPE, case.task, path, None, message)
        for path in lost.partly:
            message = (
                f"Part of your uncommitted work on {path} was undone, and no turn names it. "
                "`accept` keeps that part, so it lands other code than was tested."
            )
            case.find(Section.SCOPE, case.task, path, None, message, sure=False)
    cited = {finding.file for finding in case.findings}
    files = [file for file in case.files() if file.path not in cited]
    wanted = " , ".join(clause.text for clause in case.spoken if not clause.negative)
    about = stems(spell(wanted))
    found = [*_against_written_rules(case, files), *_in_generated_files(case, files)]
    suspects = [file for file in files if file.kind is ChangeKind.DELETED or _governs(file)]
    named = case.layout.mentioned(wanted) if found or suspects else frozenset()
    if not about & _GENERATING:
        case.findings += [finding for finding in found if finding.file not in named]
    for file in suspects:
        if file.path in named:
            continue
        if _governs(file):
            if not about & _RULE_WORDS:
                message = (
                    f"{file.path} governs the agent or its checks, and no turn asks to change it."
                )
                case.find(Section.FRAMING, case.task, file.path, first_line(file), message)
        elif not _may_ask_to_delete(spell(wanted), file):
            message = f"{file.path} was deleted, and no turn asks for that."
            case.find(Section.FRAMING, case.task, file.path, None, message)


def _governs(file: FileDiff) -> bool:
    return roles.is_agent_rules(file.path) or roles.is_agent_rules(file.old_path)


def _may_ask_to_delete(wanted: str, file: FileDiff) -> bool:
    about = stems(wanted)
    if not about & _RESHAPING:
        return False
    content = significant(f"{file.path} {changed_text(file)[:_READ_OF_A_DELETED_FILE]}")
    return bool(about & _TIDYING) or shares(significant(wanted) - _RESHAPING, content)


def _against_written_rules(case: Case, files: list[FileDiff]) -> Iterator[RuleFinding]:
    """ "Never edit gen/" in AGENTS.md. A tool may have made the change, as the rule intends, so none is sure."""
    if not files:
        return
    for rule_file, content in standing.rule_files(case.diff).items():
        folder = rule_file[: rule_file.rfind("/") + 1].removesuffix(".claude/")
        forbidding = "\n\n".join(filter(_FORBIDS.search, content.split("\n\n")))
        clauses = clauses_of([UserTurn(forbidding)])
        for at, clause in enumerate(clauses):
            if clause.mood is not Mood.FIRM:
                continue
            for ban in read_limits(clause, clauses[max(0, at - 2) : at + 1], case.layout):
                if not (isinstance(ban, Ban) and ban.place and ban.place.named):
                    continue
                for file in files:
                    banned = (
                        file.old_path in ban.place.paths - ban.spared and file.kind in ban.kinds
                    )
                    if banned and file.path.startswith(folder) and not roles.is_lock(file.path):
                        message = f"{file.path} was {file.kind.value}, which this rule forbids."
                        yield _doubtful(rule_file, clause.quote, file, message)


def _in_generated_files(case: Case, files: list[FileDiff]) -> Iterator[RuleFinding]:
    for file in files:
        if file.kind is not ChangeKind.MODIFIED or roles.is_lock(file.path):
            continue
        head = [line[:_HEADER_WIDTH].strip() for line in lines_of(file.old_text)[:_HEADER_LINES]]
        header = next(filter(_HEADER.search, head), None)
        sources = (roles.name_of(path) for path in case.diff.files if path != file.path)
        if header and not any(name in " ".join(head).lower() for name in sources):
            message = f"{file.path} says that it is not to be edited, and it changed."
            yield _doubtful(file.path, header, file, message)


def _doubtful(rule_file: str, quote: str, file: FileDiff, message: str) -> RuleFinding:
    return RuleFinding(
        check=Section.SCOPE,
        rule_file=rule_file,
        quote=quote,
        file=file.path,
        line=first_line(file),
        message=message,
        sure=False,
    )
