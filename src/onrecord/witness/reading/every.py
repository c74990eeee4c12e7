"""Reading a principle: "every X must have Y", "add Y to all the Xs, except Z"."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import bare
from onrecord.witness.reading.places import EXCEPT, Layout, joined, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Every, Members

_CUES = "every each all both three four five six remaining"
_EACH = (
    r"(?:every(?: single| one of the)?|each(?: of(?: the| our)?)?|both(?: of the)?|the (?:three|four|five|six)"
    r"|the remaining(?= \w+s\b)"
    r"|all(?: of)?(?: the| our| my)?(?: \d+| three| four| five| six)?)"
)
_FORMS = (
    Pattern(
        r"(?P<verb>\w+) (?P<thing>.+?) (?:to|in|on|for|into|around|with|across|from"
        rf"|(?:at|to|in) the \w+(?: \w+)? of) {_EACH} (?P<members>.+)",
        _CUES,
    ),
    Pattern(
        rf"(?:(?:i|we) (?:want|need) )?{_EACH} (?P<members>.+?) (?:should|must|needs?|ha(?:s|ve)|is \w+ed with"
        r"|gets?|starts? with"
        r"|pass(?:es)?|sets?|uses?|calls?(?! (?:should|must|needs?|ha|gets?))|logs?|to)(?: to)? (?P<thing>.+)",
        _CUES,
    ),
    Pattern(
        r"(?P<verb>give|make|wrap|decorate|update|convert|protect|annotate|mark|prefix|guard|have|put|start"
        rf"|end) {_EACH} "
        r"(?P<members>.+?)"
        r" (?P<thing>(?:an?|with|to|use|have|pass|start|log|return|require|call|send|check|its own|behind) .+)",
        _CUES,
    ),
    Pattern(
        rf"(?P<thing>docstrings|type hints|comments) (?:for|on) {_EACH} (?P<members>.+)", _CUES
    ),
    Pattern(
        rf"{_EACH} (?P<members>.+?) (?:is missing|are missing|lacks?) (?P<thing>.+)", "missing lack"
    ),
    Pattern(rf"(?P<thing>document|annotate) {_EACH} (?P<members>.+)", _CUES),
)
_CALLS = Pattern(
    r"(?:calls?|uses?|invocations?) (?:to|of) (?P<after>\S+)|(?P<name>\S+) (?:calls?|call sites?|invocations?)"
    r"|(?P<written>\S+\(\)`?)"
)
_DEFINITIONS = words("function func fn method class struct def")
_WHOLE_FILES = words("file script page template workflow module dockerfile migration doc config")
_ADDING = (
    v.EDITING - v.REMOVING - v.FIXING - words("list show get describe note rename replace")
) | words("send require prepend check stick slap")


def read_every(clause: Clause, layout: Layout) -> list[Every]:
    for found in filter(
        None, (form.fullmatch(clause.order) for form in _FORMS if not clause.negative)
    ):
        verb = (found.groupdict().get("verb") or "add").lower()
        if verb in _ADDING | {"have", "protect", "prefix", "guard", "start", "end", "specify"}:
            thing = {"document": "a docstring", "annotate": "type hints"}.get(
                found["thing"].lower(), found["thing"]
            )
            return list(
                _every(
                    clause, found["members"], f"{verb} {thing}" if verb == "log" else thing, layout
                )
            )
    return []


def _every(clause: Clause, members: str, thing: str, layout: Layout) -> Iterator[Every]:
    (members, *excepted), (thing, *more) = EXCEPT.split(members), EXCEPT.split(thing)
    exceptions = " ".join(excepted + more).split()
    spared = tuple(spell(word.strip(",()")) for word in exceptions if word.lower() not in v.EMPTY)
    members = without_tail(members).partition(", ")[0].partition("'s ")[0]
    head, places, rest = layout.locate(members)
    if rest or not head or singular(head.lower()) in ("test", "spec") or thing.startswith("not "):
        return
    *qualifiers, noun = [singular(word.lower()) for word in head.split()]
    files = layout.whole(members) or (
        None if qualifiers else layout.whole(members.replace(head, noun + "s"))
    )
    if calls := _CALLS.fullmatch(head):
        name = bare(calls["after"] or calls["name"] or calls["written"])
        yield Every(clause, Members.CALLS, name, thing, joined(places), spared)
    elif noun in _DEFINITIONS and set(qualifiers) <= {"public", "exported", "top-level", "test"}:
        name = " ".join([*qualifiers, noun])
        yield Every(clause, Members.DEFINITIONS, name, thing, joined(places), spared)
    elif files and len(files.paths) > 1 and (files.named or noun in _WHOLE_FILES):
        yield Every(clause, Members.FILES, "", thing, files, spared)
