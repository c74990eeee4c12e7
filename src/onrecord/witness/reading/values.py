"""Reading named values: "set TIMEOUT to 30", "give staging 3 replicas", "make it 60"."""

from collections.abc import Iterator

from msgspec.structs import replace

from onrecord.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.literals import (
    CHOICES,
    SWITCHES,
    WHERE,
    is_qualified,
    value_at,
)
from onrecord.witness.reading.places import Layout, Place, as_path, without_tail
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Value

_SETS = words(
    "set change bump raise lower increase decrease reduce drop cut update switch put pin upgrade downgrade cap limit"
    " extend shorten move turn bring scale default flip up adjust knock dial"
)
_TO = Pattern(
    r"(?P<key>.+?)(?: from (?P<old>\S+(?: \w+)?))?(?: (?:back|up|down))? (?:to(?: be)?|at|=|->) (?P<value>.+)",
    "to at = ->",
)
_SHOULD = Pattern(
    r"(?P<key>.+?) (?:(?:should|must|needs? to|has to|have to|ought to) (?:now )?"
    r"(?:be(?: set to| bumped to| changed to)?|equal|say(?= \w+$)|default to"
    r"|become|go (?:up |down )?to|(?:expire|time out) after)"
    r"|becomes|goes (?:up |down )?to) (?P<value>.+)|(?:i|we) (?:want|need) (?P<wanted>.+?) (?:to be|set to|at) "
    r"(?P<amount>.+)",
    "should must need has have ought becomes goes want",
)
_AGAIN = Pattern(
    r"(?:no,? )?(?:wait,? )?(?:(?:make|set|change|move|bump|raise|lower|put|drop|take|increase|reduce) "
    r"(?:it|that|this|them)(?: back| up| down)?(?: to| at)? "
    r"|(?:go (?:with|for|to)|use|try|i meant|(?:it|that) should be|should be) |(?<=, ))(?P<value>.+)"
)
_DEFAULT = Pattern(r"\bdefault(?:s|ing)?(?: value)?(?: to| of| is|:| =)? (?P<value>.+)", "default")
_EVERYWHERE = Pattern(
    r"\b(?:everywhere|wherever|(?:in|on|for|across) both|all|every|each)\b", "ever all each both"
)
_MODES = words("prod production dev development staging test local")
_NEXT_VALUE = Pattern(r"(?:,? and|,) (?=\d)", "and ,")


def read_values(clause: Clause, layout: Layout) -> list[Value]:
    for attempt in (_again, _set, _wished, _default):
        if found := list(attempt(clause, clause.order, layout)):
            return found
    return []


def _again(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    taken = value_at(found["value"]) if (found := _AGAIN.fullmatch(text)) else None
    if (
        taken
        and not is_qualified(taken[1])
        and not taken[1].startswith(("for ", "on ", "in ", "as "))
    ):
        yield Value(clause, "", taken[0], each=bool(_EVERYWHERE.search(text)))


def _set(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    """ "Set A to 1 and B to 2"."""
    pieces: list[str] = []
    for piece in (
        text.partition(" ")[2].replace(", and ", " and ").replace(", ", " and ").split(" and ")
    ):
        if pieces and not (_TO.fullmatch(piece) and _TO.fullmatch(pieces[-1])):
            pieces[-1] += f" and {piece}"
        else:
            pieces.append(piece)
    if clause.verb not in _SETS:
        return
    shared = layout.locate(pieces[-1], "in")[1] if len(pieces) > 1 else []
    for piece in pieces[:20]:
        piece = f"version {piece}" if clause.verb == "bump" and piece.startswith("to ") else piece
        found = _TO.fullmatch(piece) or _TO.fullmatch(
            piece.replace("=", " = ", 1).replace(": ", " = ", 1)
        )
        if found and as_path(found["value"].split()[0]) and clause.verb not in ("set", "change"):
            continue  # "move it to a.py" names a place
        if found and not found["key"].startswith('"'):
            any_word = clause.verb in ("set", "change", "switch")
            for value in _placed(
                clause,
                found["key"].strip("`"),
                found["value"].strip("`") if found["key"].count("`") == 1 else found["value"],
                layout,
                any_word=any_word,
            ):
                yield replace(value, place=value.place or next(iter(shared), None))


def _wished(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    if found := _SHOULD.fullmatch(text):
        said = found["value"] or found["amount"]
        yield from _placed(
            clause,
            found["key"] or found["wanted"],
            said,
            layout,
            any_word=said.isupper() or said.istitle() or said in _MODES,
        )
    elif clause.verb in ("make", "give", "use", "allow", "run", "keep"):
        yield from _unmarked(clause, text.partition(" ")[2], layout)


def _default(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    """ "Add a limit parameter, default 20"."""
    if (found := _DEFAULT.search(text)) and (clause.verb in v.ADDING or found.start() == 0):
        taken = value_at(found["value"], any_word=found["value"].partition(" ")[0].isupper())
        if taken and not is_qualified(taken[1]):
            yield Value(clause, "default", taken[0])


def _placed(
    clause: Clause,
    key: str,
    said: str,
    layout: Layout,
    *,
    any_word: bool = False,
) -> Iterator[Value]:
    """One value, in each place named for it; then any further "VALUE in PLACE"."""
    each = bool(_EVERYWHERE.search(key) or _EVERYWHERE.search(said))
    head, shared, after = layout.locate(key, "in inside within under on")
    key = f"{head} {after}".strip()
    taken = value_at(said, any_word=any_word)
    if len(key.split()) > 7 or any(map(as_path, key.split()[-1:])) or key.lower() in v.SUBJECTS:
        return
    for _ in range(8):
        own, *more = _NEXT_VALUE.split(taken[1] if taken else "")
        before, places, rest = layout.locate(own, WHERE)
        if not taken or is_qualified(before):
            return
        qualified = f"{'' if places or each else _qualifier(taken[1])} {key}".strip()
        for place in _or_anywhere(places or shared):
            yield Value(clause, qualified, taken[0], place, each=each)
        taken = value_at(" and ".join(more) or rest.removeprefix("and ")) if places else None


def _or_anywhere(places: list[Place]) -> list[Place | None]:
    return [*places] or [None]


def _qualifier(tail: str) -> str:
    """ "For the worker" narrows the key."""
    first, _, rest = without_tail(f"_ {tail}")[2:].partition(" ")
    return rest if first in WHERE.split() and len(rest.split()) <= 4 and " and " not in rest else ""


def _unmarked(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    """With no "to": "make the timeout 30s", "give staging 3 replicas", "use port 8080"."""
    tokens = text.split()
    for at, token in enumerate(tokens[:6]):
        if token in v.EDITING or token in (
            "say",
            "read",
            "print",
            "up",
            "than",
            "least",
            "most",
            "it",
            "sure",
            "to",
        ):
            return
        taken = value_at(" ".join(tokens[at:]))
        if (
            not taken
            or token in ("a", "an", "on", "off", "one")
            or taken[0].lower() in CHOICES - SWITCHES
        ):
            continue
        before, (value, rest, noun) = " ".join(tokens[:at]), taken
        if noun and not is_qualified(rest):
            place = layout.whole(before) if before else None
            for where in _or_anywhere([place] if place else layout.locate(rest, WHERE)[1]):
                yield Value(clause, noun if place else f"{before} {noun}".strip(), value, where)
        elif not v.DETERMINERS.issuperset(tokens[:at]) and clause.verb != "keep":
            yield from _placed(clause, before, " ".join(tokens[at:]), layout)
        return
