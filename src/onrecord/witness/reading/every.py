"""Reading a principle: "every X must have Y", "add Y to all the Xs, except Z"."""

from collections.abc import Iterator, Sequence

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import bare
from onrecord.witness.reading.places import EXCEPT, Layout, joined, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Every

_CUES = "every each all both three four five six remaining"
_EACH = (
    r"(?:every(?: single| one of the)?|each(?: of(?: the| our)?)?|both(?: of the)?|the (?:three|four|five|six)"
    r"|the remaining(?= \w+s\b)"
    r"|all(?: of)?(?: the| our| my)?(?: \d+| three| four| five| six)?)"
)
_WHEREVER = Pattern(
    r"(?:\w+ (?P<thing>.+?) )?(?:every|any|wher)e?(?:where|ver) (?:that )?(?:we|it|you|the code) (?:calls?|uses?) "
    r"(?P<name>\S+)(?:,? \w+ (?P<after>.+))?"
    r"|no (?P<call>\S+)(?: calls?)? without (?P<lacking>.+)",
    "where without",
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
        r"|pass(?:es)?|sets?|uses?|calls?|logs?|to)(?: to)? (?P<thing>.+)",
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
_THE_OTHERS = Pattern(
    r"(?:do )?(?:the )?same(?: thing)? (?:for|in|on|to) (?:all )?(?:the )?(?:other|rest of the|remaining) "
    r"(?P<members>.+)",
    "same",
)
_CALLS = Pattern(
    r"(?:calls?|uses?|invocations?) (?:to|of) (?P<after>\S+)|(?P<name>\S+) (?:calls?|call sites?|invocations?)"
    r"|(?P<written>\S+\(\)`?)"
)
_DEFINITIONS = words("function func fn method class struct def")
_ROUTES = words("route endpoint handler view")
_NO_MEMBERS = v.EMPTY | words("place case time way step point issue")
_OUTGOING = words("request query call")
_TAGS = {
    "image": "img",
    "img": "img",
    "link": "a",
    "button": "button",
    "input": "input",
    "form": "form",
    "iframe": "iframe",
}
_ADDING = (
    v.EDITING - v.REMOVING - v.FIXING - words("list show get describe note rename replace")
) | words("send require prepend check stick slap")
_ALL_OF_THEM = Pattern(
    r"(?:replace|fix|wrap|convert|update|change|switch|migrate) "
    r"(?:(?:every|each|all) (?P<members>.+)|(?:it|them|that) everywhere)"
    r"|stop using (?P<name>\S+)(?: everywhere| anywhere)?|no more .+ anywhere",
    "every each all stop anywhere",
)


def read_every(clause: Clause, layout: Layout) -> list[Every]:
    if found := _THE_OTHERS.fullmatch(clause.order):
        return list(_every(clause, found["members"], "the same change", layout))
    if (found := _WHEREVER.fullmatch(clause.order)) and (
        thing := found["thing"] or found["after"] or found["lacking"]
    ):
        return [Every(clause, "calls", bare(found["name"] or found["call"]), thing)]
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
    kind, name = _kind(head, qualifiers, noun)
    files = layout.whole(members) or (
        None if qualifiers else layout.whole(members.replace(head, noun + "s"))
    )
    narrowed = layout.whole(" ".join(qualifiers)) if qualifiers and kind in ("", "routes") else None
    if kind in ("", "routes") and files and len(files.paths) > 1:
        yield Every(clause, kind or "files", "" if kind else name, thing, files, spared)
    elif narrowed and not places:
        yield Every(clause, kind or "blocks", "" if kind else name, thing, narrowed, spared)
    elif kind or (not qualifiers and noun.isalpha() and noun not in _NO_MEMBERS):
        yield Every(clause, kind or "blocks", name, thing, joined(places), spared)


def _kind(head: str, qualifiers: list[str], noun: str) -> tuple[str, str]:
    """What the members are, if the words alone say so, and their name."""
    if calls := _CALLS.fullmatch(head):
        return "calls", bare(calls["after"] or calls["name"] or calls["written"])
    if (
        noun in _OUTGOING
        and (qualifiers or noun != "query")
        and set(qualifiers) <= words("outgoing http api outbound network sql db database external")
    ):
        return "calls", ""
    if noun in _DEFINITIONS and set(qualifiers) <= {"public", "exported", "top-level", "test"}:
        return "definitions", " ".join([*qualifiers, noun])
    if noun == "link" and qualifiers == ["external"]:
        return "tags", "external"
    if (
        tag := singular(spell(head.removesuffix(" tags").removesuffix(" tag")).strip("<>"))
    ) in _TAGS:
        return "tags", _TAGS[tag]
    if noun in _ROUTES and len(qualifiers) <= 1:
        return "routes", "".join(qualifiers)
    return "", noun


def read_all_of_them(clause: Clause, turn: Sequence[Clause], layout: Layout) -> list[Every]:
    """A sweeping order in no other form. A word such as "that" or "except" may narrow it in ways unknown."""
    if not (found := _ALL_OF_THEM.fullmatch(clause.order)):
        return []
    head, places, _ = layout.locate(found["members"] or "")
    said = head.replace("bare except", "").lower().split()
    if any(map(str.isdigit, said)) or not words(
        "that which where except but in inside on for when if test tests"
    ).isdisjoint(said):
        return []
    subject = next(
        (other.text.partition(" is ")[0] for other in turn if other.index == clause.index - 1), ""
    )
    name = bare(found["name"] or (subject if " " not in subject and not found["members"] else ""))
    return [Every(clause, "lines", name if len(name) > 4 else "", "", joined(places))]
