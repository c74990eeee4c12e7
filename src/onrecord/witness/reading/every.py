"""Reading a principle: "every X must have Y", "add Y to all the Xs, except Z"."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import bare
from onrecord.witness.reading.places import EXCEPT, ProjectPaths, joined, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Every, Members

_EACH = r"(?:every(?: single)?|(?:each|both|all)(?: of)?(?: the| our| my)?(?: \d+| three| four)?)"
_ADDS = Pattern(
    r"(?:add|put|insert|append|include|pass|set) (?P<thing>.+?)"
    rf" (?:to|in|on|for|(?:at|to|in) the \w+ of) {_EACH} (?P<members>.+)"
)
_NEEDS = Pattern(rf"{_EACH} (?P<members>.+?) (?:should|must|needs?)(?: to)? (?P<thing>.+)")
_CALLS = Pattern(
    r"(?:calls?|uses?) (?:to|of) (?P<after>\S+)|(?P<name>\S+) calls?|(?P<written>\S+\(\)`?)"
)
_DEFINITIONS = words("function method class")
_WHOLE_FILES = words("file script page template workflow module dockerfile migration doc config")


def read_every(clause: Clause, layout: ProjectPaths) -> list[Every]:
    found = _ADDS.fullmatch(clause.order) or _NEEDS.fullmatch(clause.order)
    return list(_every(clause, found["members"], found["thing"], layout)) if found else []


def _every(clause: Clause, members: str, thing: str, layout: ProjectPaths) -> Iterator[Every]:
    (members, *excepted), (thing, *more) = EXCEPT.split(members), EXCEPT.split(thing)
    exceptions = " ".join(excepted + more).split()
    spared = tuple(spell(word.strip(",()")) for word in exceptions if word.lower() not in v.EMPTY)
    members = without_tail(members).partition(", ")[0]
    head, places, rest = layout.locate(members)
    if rest or not head or singular(head.lower()) in ("test", "spec") or thing.startswith("not "):
        return
    *qualifiers, noun = [singular(word.lower()) for word in head.split()]
    files = layout.whole(members)
    if not files and not qualifiers:
        files = layout.whole(members.replace(head, noun + "s"))
    if calls := _CALLS.fullmatch(head):
        name = bare(calls["after"] or calls["name"] or calls["written"])
        yield Every(clause, Members.CALLS, name, thing, joined(places), spared)
    elif noun in _DEFINITIONS and not qualifiers and places:
        yield Every(clause, Members.DEFINITIONS, noun, thing, joined(places), spared)
    elif files and len(files.paths) > 1 and (files.named or noun in _WHOLE_FILES):
        yield Every(clause, Members.FILES, "", thing, files, spared)
