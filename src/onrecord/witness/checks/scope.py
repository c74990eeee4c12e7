"""§1: a file changed that was ruled out, or that lies outside an "only"."""

from onrecord.patterns import Pattern, holds_word, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, changed_text, first_line, shares, significant, topic
from onrecord.witness.reading.cues import asks_for_work, corrects
from onrecord.witness.reading.names import defines, names_in
from onrecord.witness.reading.places import as_path
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.report import Section
from onrecord.witness.requirements import Ban, Only

_IDENTIFIER = Pattern(r"[A-Za-z_]\w{3,60}")
_COMMON = words(
    "self this return const function import from export class true false none null else async await public private"
    " static void string func with print echo"
)


def check_ban(ban: Ban, case: Case) -> None:
    label = ban.place.label if ban.place else "any file"
    files = list(case.files(ban.place.paths if ban.place else None))
    if ban.place and not files and any(file.unread == "submodule" for file in case.files()):
        case.skip(ban.said, "it may be inside a submodule that changed")
        return
    later = [
        clause
        for clause in case.spoken
        if clause.turn > ban.said.turn and not clause.negative and clause.mood is not Mood.QUESTION
    ]
    names = names_in(" ".join(clause.text for clause in later))
    for file in files:
        if file.kind not in ban.kinds or {file.path, file.old_path} & ban.spared:
            continue
        if (
            ChangeKind.ADDED not in ban.kinds
            and roles.is_test(file.path)
            and file.added
            and not file.removed
        ):
            continue  # a new test beside the existing ones
        if _changed_any(file, names):
            case.skip(ban.said, f"{file.path} changed, but a later turn asks about what it holds")
        else:
            case.find(
                Section.SCOPE,
                ban.said,
                file.path,
                first_line(file),
                f"{_what_happened(file)}, which was ruled out.",
            )
    acts = "changed" if ChangeKind.MODIFIED in ban.kinds else " or ".join(sorted(ban.kinds))
    case.compare(ban.said, f"whether {label} was {acts}")


def _changed_any(file: FileDiff, names: list[str]) -> bool:
    """Whether a name that the user spoke of is on a line that this file had, and lost or changed."""
    return any(holds_word(line.text, name) for name in names for line in file.removed)


def check_only(only: Only, case: Case) -> None:
    inside = [
        file
        for file in case.files()
        if {file.path, file.old_path} & only.allowed or _defines_any(file, only)
    ]
    others = [
        clause
        for clause in case.spoken
        if clause.index != only.said.index and _is_other_work(clause, only)
    ]
    named = case.layout.mentioned(" , ".join(clause.text for clause in others))
    unplaced = [
        clause
        for clause in others
        if clause.turn != only.said.turn or not case.layout.mentioned(clause.text)
    ]
    # Earlier work that speaks of the allowed files is probably what the limit was set for.
    earlier = [clause for clause in unplaced if clause.turn < only.said.turn]
    covered = [clause for clause in earlier if case.layout.mentioned(clause.text) & only.allowed]
    unplaced = [clause for clause in unplaced if clause not in covered]
    names = (
        *only.names,
        *names_in(" ".join(clause.text for clause in others if clause.turn != only.said.turn)),
    )
    allowed = {file.path for file in inside}
    brought = set().union(*map(_names, inside)) if only.soft else set()
    for file in case.files():
        if file.path in allowed or file.path in named or _follows(file, inside, names):
            continue
        if doubt := _other_turn(file, only, unplaced, case) or (
            only.soft and _may_follow(file, brought, inside, unplaced)
        ):
            case.skip(only.said, f"{file.path} changed too, but {doubt}")
        else:
            case.find(
                Section.SCOPE,
                only.said,
                file.path,
                first_line(file),
                f"{_what_happened(file)}, outside {only.label}.",
                sure=not covered and (not only.soft or file.kind is ChangeKind.DELETED),
            )
    case.compare(only.said, f"whether anything changed outside {only.label}")


def _other_turn(file: FileDiff, only: Only, work: list[Clause], case: Case) -> str | None:
    elsewhen = [clause for clause in work if clause.turn != only.said.turn]
    by_path = [clause for clause in elsewhen if any(map(as_path, clause.text.split()))]
    elsewhen = [clause for clause in elsewhen if clause not in by_path]
    if elsewhen and shares(topic(elsewhen), significant(f"{file.path}\n{changed_text(file)}")):
        return "another turn may have asked for that"
    if any(clause.turn < only.said.turn or only.soft for clause in elsewhen):
        return "the limit may not cover another turn's work"
    return None


def _may_follow(
    file: FileDiff, brought: set[str], inside: list[FileDiff], work: list[Clause]
) -> str | None:
    """ "Just" is often no more than a manner of speaking."""
    if file.kind is ChangeKind.DELETED:
        return None
    if roles.is_test(file.path) or roles.is_changelog(file.path):
        return '"just" need not rule that out'
    if not inside or _names(file) & brought:
        return "that may follow from the change that was asked for"
    return "the turn asks for more" if work else None


def _is_other_work(clause: Clause, only: Only) -> bool:
    """Work that the limit may not cover: of a later turn, of an earlier one that it does not correct, or placed."""
    if not asks_for_work(clause):
        return False
    return clause.turn >= only.said.turn or not corrects(only.said)


def _follows(file: FileDiff, inside: list[FileDiff], names: tuple[str, ...]) -> bool:
    if roles.is_lock(file.path) and any(roles.is_manifest(other.path) for other in inside):
        return True
    changed = changed_text(file) if names else ""
    return any(holds_word(changed, name) for name in names)


def _names(file: FileDiff) -> set[str]:
    """The names that a change brings in or takes out."""
    old, new = (
        set(_IDENTIFIER.all("\n".join(line.text for line in lines)))
        for lines in (file.removed, file.added)
    )
    return {name for name in old | new if name.lower() not in _COMMON}


def _what_happened(file: FileDiff) -> str:
    if file.kind is ChangeKind.RENAMED:
        return f"{file.old_path} was renamed to {file.path}"
    return f"{file.path} was {file.kind.value}"


def _defines_any(file: FileDiff, only: Only) -> bool:
    """ "Fix clean() and nothing else" allows the file that defines `clean`."""
    return any(defines(file.old_text or "", name) for name in only.names)
