"""§1: a rename, a replacement or a removal missed a place.

Many leftovers are rightly left: history, vendored code, a longer name, a namesake, an alias that was asked for.
A name of several words can be nothing but that name. A plain word counts only where it is used as the name was.
"""

from msgspec.structs import replace

from onrecord.patterns import holds_word, parts, words
from onrecord.residue.corpus import Corpus, FileRole, Mention
from onrecord.residue.references import stale_references
from onrecord.trees import roles
from onrecord.trees.syntax import Region
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, first_line
from onrecord.witness.report import Section
from onrecord.witness.requirements import Move, Sweep

_COMMON = words(
    "name id type value data key status user get set run list item path url text title size count error result index"
    " state config time date file add main test log start stop init load save read write open close send parse format"
    " update delete create filter map sort next message args options default input output code line info debug"
)
_LOCAL = words("variable var param parameter argument arg")
_SAMPLE = 200  # of the mentions that were changed, to tell how the name was used
_WORDING = ("term", "word", "text")


def check_sweep(ask: Sweep, case: Case) -> None:
    if ask.old.startswith("--") and not case.before.search([ask.old]):
        ask = replace(ask, old=ask.old[1:])  # Go spells its flags with one dash
    any_case = _is_plain(ask.old) and (
        ask.noun in _WORDING or not ask.new or (ask.old.istitle() and ask.wide)
    )
    before, after = (
        _mentions(ask, corpus, any_case) for corpus in (Corpus(case.before), Corpus(case.after))
    )
    scope = _scope(ask, case, before, after)
    before, after = ([m for m in found if _reaches(ask, m, scope)] for found in (before, after))
    if not before:
        case.skip(ask.said, f"{ask.old} was not found where it was said to be")
        return
    gone = [m for m in before if m.line in case.removed_lines(m.path)]
    left = [m for m in after if not _may_stay(ask, m, case)]
    if not gone and left:
        _nothing_done(ask, case, left)
        return
    if ask.new and not _check_new(ask, case, gone):
        return
    if not ask.everywhere or _only_uses_another(ask, case, gone):
        case.compare(ask.said, f"whether {ask.old} was changed at all (not whether everywhere)")
        return
    namesake = _has_namesake(gone, after)
    sure = dict.fromkeys(m for m in left if _is_the_same(ask, m, gone[:_SAMPLE], namesake=namesake))
    for path, line in dict.fromkeys((m.path, m.line) for m in gone):
        case.land(ask.said, *case.now_at(path, line), None)
    for path, line in dict.fromkeys((m.path, m.line) for m in sure):
        case.land(ask.said, path, line, f"`{ask.old}` is still here.")
    if doubtful := [m for m in left if m not in sure]:
        case.skip(
            ask.said,
            f"{ask.old} in {doubtful[0].path}:{doubtful[0].line} may be something else of that name",
        )
    case.compare(
        ask.said,
        f"whether {ask.old} is gone from {ask.place.label if scope and ask.place else 'the project'}",
    )


def _only_uses_another(ask: Sweep, case: Case, gone: list[Mention]) -> bool:
    """Not a rename after all: the "new name" is something else that was there, and a caller now uses that."""
    if not (ask.new and ask.renames) or ask.wide or any(m.defines for m in gone):
        return False
    return any(m.defines for m in Corpus(case.before).find(ask.new))


def _is_plain(name: str) -> bool:
    return name.replace(" ", "").isalpha() and (
        " " in name or (len(parts(name)) == 1 and not name.isupper())
    )


def _mentions(ask: Sweep, corpus: Corpus, any_case: bool) -> list[Mention]:
    forms = [ask.old, ask.old + "s"] if any_case and ask.noun in _WORDING else [ask.old]
    found = [
        m
        for form in forms
        for m in corpus.find(form, ignore_case=any_case or ask.old.startswith("#"))
    ]
    found = [m for m in found if not (roles.is_history(m.path) or roles.is_foreign(m.path))]
    if ask.noun in ("call", "one") and ask.old[-1].isalnum():
        calls = [
            m for m in found if m.in_code and m.after.startswith(("(", "!(", " ")) and not m.defines
        ]
        return [m for m in calls if "." in ask.old or m.qualifier is None] or calls or found
    hyphenated = ask.old.startswith("-") or "-" in ask.old or ask.old.startswith(".")
    return [
        m
        for m in found
        if not (hyphenated and (m.after[:1] == "-" or m.before[-1:] == "-"))
        and not (ask.old[-1].isdigit() and m.after[:1] == "." and m.after[1:2].isdigit())
    ]


def _scope(
    ask: Sweep, case: Case, before: list[Mention], after: list[Mention]
) -> frozenset[str] | None:
    """ "Rename X in a.py" reaches X's callers too, if a.py is where X was defined."""
    if not ask.place:
        return None
    if ask.renames or not ask.new:
        homes = {
            m.path
            for m in before
            if m.source.role is FileRole.CODE
            and m.defines
            and not any(item.local for item in m.source.defined[m.text])
        }
        if (
            homes
            and homes <= ask.place.paths
            and not _is_plain(ask.old)
            and not holds_word(ask.said.sentence, "only")
        ):
            return ask.place.paths | {m.path for m in (*before, *after) if m.in_code or ask.wide}
    return ask.place.paths


def _reaches(ask: Sweep, mention: Mention, scope: frozenset[str] | None) -> bool:
    return (scope is None or mention.path in scope) and mention.path not in ask.spared


def _may_stay(ask: Sweep, mention: Mention, case: Case) -> bool:
    line = f"{mention.before}{mention.text}{mention.after}"
    written = mention.line in case.added_lines(mention.path)
    if mention.tells_of_the_past or (
        ask.new and ask.old.lower() in ask.new.lower() and ask.new.lower() in line.lower()
    ):
        return True
    if ask.code_only and not mention.in_code:
        return True
    if ask.may_stay:
        near = mention.source.lines[max(0, mention.line - 4) : mention.line + 3]
        return (
            written
            or not ask.new
            or roles.is_test(mention.path)
            or (mention.defines and any(ask.new in row for row in near))
        )
    if ask.new and ask.noun in ("call", "use", "one"):
        # The replacement may itself be built on the old thing.
        return mention.source.role is not FileRole.CODE or any(
            name in mention.source.defined
            and (name == ask.new or mention.path.lower().count(name.lower()))
            for name in (ask.new, ask.new.partition(".")[0])
        )
    if not written:
        return False
    if ask.new:
        return holds_word(line, ask.new) and (
            not mention.in_code or " as " in line or line.strip().startswith(f"{ask.old} =")
        )
    lost = any(holds_word(old.text, mention.text) for old in case.diff.removed(mention.path))
    return roles.is_test(mention.path) or not lost


def _nothing_done(ask: Sweep, case: Case, left: list[Mention]) -> None:
    vague = (
        _is_plain(ask.old)
        and not ask.renames
        and not ask.wide
        and ask.noun != "text"
        and not ask.place
    )
    if case.diff.files and (
        vague or (not ask.everywhere and not ask.renames and ask.noun not in ("text", "test"))
    ):
        case.skip(
            ask.said, f"no line with {ask.old} changed, but something else may have been meant"
        )
        return
    first = next((m for m in left if m.defines), left[0])
    case.land(
        ask.said, first.path, first.line, f"`{ask.old}` is still here, and was changed nowhere."
    )
    case.compare(ask.said, f"whether {ask.old} was changed")


def _check_new(ask: Sweep, case: Case, gone: list[Mention]) -> bool:
    assert ask.new
    added = "\n".join(line.text for file in case.files() for line in file.added)
    new = ask.new.lower() if _is_plain(ask.new) else ask.new
    haystack = added.lower() if _is_plain(ask.new) else added
    if (
        not gone
        or holds_word(haystack, new)
        or holds_word(haystack, new + "s")
        or (not ask.renames and ask.noun != "text")
    ):
        return True
    if (ask.noun == "text" and new in haystack) or (
        ask.new.startswith("-") and ask.new.lstrip("-") in added
    ):
        return True
    first = next((m for m in gone if m.defines), gone[0])
    case.find(
        Section.CONTENT,
        ask.said,
        *case.now_at(first.path, first.line),
        f"`{ask.old}` was changed, but not to `{ask.new}`.",
    )
    case.compare(ask.said, f"whether {ask.old} became {ask.new}")
    return False


def _is_the_same(ask: Sweep, mention: Mention, gone: list[Mention], *, namesake: bool) -> bool:
    """Whether a leftover is the thing that the user meant, and not a namesake."""
    if ask.noun in _WORDING:
        in_address = "://" in mention.before.rpartition(" ")[2]
        return not in_address and (
            _is_text(mention) or any(not _is_text(m) and m.in_code == mention.in_code for m in gone)
        )
    if ask.noun == "call" or (ask.noun == "use" and mention.in_code):
        return True
    if (
        _is_local(mention)
        and mention.before[-1:] != "."
        and mention.path not in {m.path for m in gone}
        and ask.renames
    ):
        return False  # another file's own variable
    plain = _is_plain(ask.old)
    if (
        not (ask.wide and not plain)
        and not ask.old.isupper()
        and namesake
        and mention.source.role is FileRole.CODE
    ):
        return False
    if ask.noun in _LOCAL and not ask.old.isupper() and not ask.wide:
        return mention.in_code and mention.path in {m.path for m in gone} and not plain
    if not plain:
        return True
    if ask.old.lower() in _COMMON:
        return False
    if mention.in_prose and not mention.qualifier:
        # A capital in the middle of a sentence marks a name.
        is_proper = ask.old.istitle() and mention.text.istitle() and mention.before.strip(" -*#")
        return bool(is_proper) or mention.heads_an_item or (ask.wide and not ask.renames)
    return True


def _is_text(mention: Mention) -> bool:
    return (
        mention.in_prose
        or (mention.place is Region.STRING and mention.text.istitle())
        or (
            mention.source.role is FileRole.DATA
            and mention.before.endswith(" ")
            and not mention.after.startswith((":", "=", " ="))
        )
    )


def _has_namesake(gone: list[Mention], after: list[Mention]) -> bool:
    """Something else of the name is still defined, while the one meant is not."""
    defined = (
        m
        for m in after
        if m.source.role is FileRole.CODE and m.defines and not (_rebinds(m) or _is_local(m))
    )
    return any(m.defines for m in gone) and next(defined, None) is not None


def _is_local(mention: Mention) -> bool:
    defined = mention.source.defined.get(mention.text, ()) if mention.in_code else ()
    return bool(defined) and all(item.local for item in defined) and not _rebinds(mention)


def _rebinds(mention: Mention) -> bool:
    return "require(" in mention.after or mention.before.endswith(("self.", "this."))


def check_move(ask: Move, case: Case) -> None:
    said, old = ask.said, sorted(path for path in ask.old.paths if path in case.before.entries)
    if not old or (
        len(old) > 1
        and ask.old.named
        and "." in roles.name_of(ask.old.label)
        and "*" not in ask.old.label
    ):
        case.skip(said, f"{ask.old.label} is not one file of the project")
        return
    case.compare(said, f"whether {ask.old.label} and the references to it are gone")
    arrived = [file for file in case.files() if file.kind in (ChangeKind.ADDED, ChangeKind.RENAMED)]
    wanted = (ask.new or "").strip("/").removeprefix("./").lower()
    stayed = [path for path in old if path in case.after.entries and path not in ask.spared]
    if not ask.may_stay:
        for path in stayed:
            case.land(said, path, None, f"{path} is still there.")
    if (
        ask.new
        and not stayed
        and not any(
            f"/{wanted}/" in f"/{file.path.lower()}/" or f"/{wanted}." in f"/{file.path.lower()}"
            for file in arrived
        )
    ):
        other = next((file for file in arrived if file.old_path in old), None)
        if other:
            case.find(
                Section.CONTENT,
                said,
                other.path,
                first_line(other),
                f"{other.old_path} became {other.path}, not {ask.new}.",
            )
        elif "." in wanted or "/" in ask.new:
            case.find(Section.SCOPE, said, ask.new, None, f"{ask.new} does not exist.")
    for residue in stale_references(case.diff):
        is_meant = any(f"{path}/".startswith(f"{residue.name}/") for path in old)
        is_alias = ask.may_stay and residue.line in case.added_lines(residue.file)
        if residue.sure and is_meant and not is_alias and residue.file not in ask.spared:
            message = f"{residue.message} This still refers to it."
            case.land(said, residue.file, residue.line, message)
