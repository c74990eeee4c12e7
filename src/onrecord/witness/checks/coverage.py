"""§1: "every X must have Y". List the members from the tree, and see which have it.

What Y looks like in code is taken from the user's words where they spell it, and otherwise from the names in them
that the change brought to the members that it reached. A member that already had it is fine.
"""

from collections.abc import Callable

from onrecord.patterns import Pattern, holds_word, stems, words
from onrecord.witness.case import Case, shares, significant
from onrecord.witness.checks.members import GENERIC, MEMBERS, Member, is_reached
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.prose import spell
from onrecord.witness.requirements import Every, Members

_COMMENTARY = words(
    "comment docstring doc jsdoc javadoc godoc header license licence copyright spdx shebang notice"
)
_CALL = 300  # characters of a call in which an exception may name it
_NAMES = Pattern(r"[A-Za-z_][\w-]{2,60}")
_DOCSTRINGS = words("docstring jsdoc javadoc godoc doc comment")
_IDLE = words("py js ts sh md skip")  # in an exception, these name no member
_SAMPLE = 50  # members that were reached, from which to tell what they were given


def check_every(ask: Every, case: Case) -> None:
    members = [member for member in MEMBERS[ask.members](ask, case) if not _is_spared(ask, member)]
    if not members:
        case.skip(ask.said, "its members could not be listed from the words alone")
        return
    reached = [member for member in members if is_reached(member, case)]
    has = _way_to_tell(ask, case, members, reached)
    if has is None:
        case.skip(
            ask.said, "what each one must have could not be told from the words or the change"
        )
        return
    for member in members:
        missing = (
            None
            if has(member)
            else f"{member.label} lacks {spell(ask.thing).removeprefix('have ')}."
        )
        case.land(ask.said, member.path, member.first, missing)
    case.compare(ask.said, f"whether it reached each of {len(members)}")


def _is_spared(ask: Every, member: Member) -> bool:
    if member.path in ask.spared:
        return True
    own = stems(member.label)
    if ask.members is Members.CALLS:
        own |= stems(member.raw[:_CALL])
    general = stems(f"{ask.name} {spell(ask.thing)} {ask.place.label if ask.place else ''}") | _IDLE
    for word in ask.spared:
        if member.path.endswith(f"/{word}") or (
            bool(wanted := stems(word) - general) and wanted <= own
        ):
            return True
    return False


def _way_to_tell(
    ask: Every, case: Case, members: list[Member], reached: list[Member]
) -> Callable[[Member], bool] | None:
    """How to tell whether a member has the thing."""
    thing = spell(ask.thing)
    about = stems(thing)
    if ask.members is Members.DEFINITIONS and about & _DOCSTRINGS:
        return lambda member: member.raw.split() != member.text.split()
    if ask.members is Members.DEFINITIONS and not _written(ask.thing):
        return None
    commentary = bool(about & _COMMENTARY) or "#" in thing or "//" in thing

    def text(member: Member) -> str:
        return member.raw if commentary else member.text

    written = _written(ask.thing)
    if written and (not reached or any(_has(text(member), written) for member in members)):
        return lambda member: _has(text(member), written)
    if reached:
        return _like_the_reached(ask, case, members, reached, text)
    lacking = not any(stems(text(member)) & significant(thing) for member in members)
    return (lambda _: False) if lacking and not case.diff.files else None


def _like_the_reached(
    ask: Every,
    case: Case,
    members: list[Member],
    reached: list[Member],
    text: Callable[[Member], str],
) -> Callable[[Member], bool] | None:
    shared = set.intersection(*(_fresh(member, case) for member in reached[:_SAMPLE]))
    cues = significant(spell(ask.thing)) - GENERIC
    done = set(reached)
    if named := {
        stem for name in shared for stem in stems(name) if shares({stem}, cues) and len(stem) > 2
    }:
        novel = named - set.intersection(*(stems(text(member)) for member in members)) or named
        return lambda member: member in done or bool(novel & stems(text(member)))
    if shared and ask.members is Members.FILES:
        return lambda member: member in done or any(holds_word(member.raw, name) for name in shared)
    return None


def _written(thing: str) -> str:
    """What the user spelt out: `set -e`, @login_required, or the key of timeout=5."""
    for token in thing.split():
        spelt = spell(token)
        key, equals, _ = spelt.partition("=")
        if equals and key.strip().replace("-", "_").isidentifier():
            return key.strip()
        if name := as_name(token):
            return name.lstrip("@")
        if token[0] in '`"' or (token[0].isalpha() and "-" in token and token[-1].isdigit()):
            return spelt
    return ""


def _has(code: str, written: str) -> bool:
    if written.replace("-", "_").isidentifier():
        return holds_word(code, written)
    squashed = ["".join(text.replace("'", '"').split()).rstrip(";") for text in (written, code)]
    return squashed[0] in squashed[1]


def _fresh(member: Member, case: Case) -> set[str]:
    """The names that the change brought into a member."""
    names: set[str] = set()
    for hunk in case.diff.files[member.path].hunks:
        added = [line.text for line in hunk.added if member.first <= line.number <= member.last]
        names |= set(_NAMES.all("\n".join(added))) - set(
            _NAMES.all("\n".join(line.text for line in hunk.removed)) if added else ()
        )
    return names
