"""Reading named values: "set TIMEOUT to 30", "give staging 3 replicas", "make it 60".

A request that holds one number in no known form is read too, as a loose value: it is held against the change only
where the change put another number in its place.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from onrecord.patterns import Pattern, words
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.literals import (
    CHOICES,
    RELATIVE,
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
_STATED = Pattern(
    r"(?P<key>[^\s:=]+(?: [\w.]+){0,3}?)(?::? \S+ -> |: | ?= ?| -> | to | is (?:now )?)(?P<value>.+)",
    ": = -> to is",
)
_AGAIN = Pattern(
    r"(?:no,? )?(?:wait,? )?(?:(?:make|set|change|move|bump|raise|lower|put|drop|take|increase|reduce) "
    r"(?:it|that|this|them)(?: back| up| down)?(?: to| at)? "
    r"|(?:go (?:with|for|to)|use|try|i meant|(?:it|that) should be|should be) |(?<=, ))(?P<value>.+)"
)
_DEFAULT = Pattern(
    r"\b(?:(?P<key>default)(?:s|ing)?(?: value)?(?: to| of| is|:| =)?|with an? (?P<named>\w+(?: \w+)?) of"
    r"|on (?P<port>port)) (?P<value>.+)",
    "default with port",
)
_SWITCHED = Pattern(
    r"(?P<verb>enable|disable) (?P<key>.+)|(?:turn|switch) (?:(?P<early>on|off) (?P<what>.+)"
    r"|(?P<which>.+?) (?P<late>on|off)(?P<rest> in .+)?)",
    "able turn switch",
)
_COUNT_FIRST = Pattern(r"(?P<value>\d+) (?P<noun>[a-z]+) (?P<rest>(?:for|in|on) .+)", " for in on")
_USE_AS = Pattern(r"use (?P<value>\S+) (?:as|for) (?P<key>.+)", "use")
_EVERYWHERE = Pattern(
    r"\b(?:everywhere|wherever|(?:in|on|for|across) both|all|every|each)\b", "ever all each both"
)
_WISHES = Pattern(
    r"\b(?:should|must|needs?|want|instead of|from now on)\b|^[\w-]+ \S+ (?:on|for|in) "
)
_NOT_A_TARGET = words(
    "by line lines issue ticket pr option step than least most under over above below about around from not was is are"
    " at first incident bug per"
)
_MODES = words("prod production dev development staging test local")
_DOING = words("expose retry listen wait respond fall load throw run go scale keep")
_TAGGED = Pattern(r"[a-z]+:\d[\d.]*", ":")
_NEXT_VALUE = Pattern(r"(?:,? and|,) (?=\d)", "and ,")
_VERSION = Pattern(r"v?\d+(?:\.\d+){1,3}", ".")


def read_values(clause: Clause, layout: Layout) -> list[Value]:
    for attempt in (_again, _set, _switched, _wished, _in_passing, _loose):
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
        yield Value(clause, "", taken[0], each=bool(_EVERYWHERE.search(text)), noun=taken[2])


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


def _switched(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    if found := _SWITCHED.fullmatch(text):
        on = (found["verb"] or found["early"] or found["late"]).lower() in ("enable", "on")
        key = found["key"] or found["what"] or found["which"] + (found["rest"] or "")
        yield from _placed(clause, key, "true" if on else "false", layout)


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
    elif found := _USE_AS.fullmatch(text):
        if ":" not in found["value"]:
            yield from _placed(
                clause, found["key"], found["value"], layout, any_word=found["value"].isupper()
            )
    elif clause.verb in ("make", "give", "use", "allow", "run", "keep"):
        yield from _unmarked(clause, text.partition(" ")[2], layout)
    elif found := _COUNT_FIRST.fullmatch(text):
        placed = _placed(
            clause, found["noun"], f"{found['value']} {found['rest']}", layout, stated=True
        )
        yield from (value for value in placed if value.place)
    elif " needs " in text or text.startswith(("we need ", "i want ")):
        who, _, what = (
            text.replace(" need ", " needs ").replace(" want ", " needs ").partition(" needs ")
        )
        yield from _unmarked(clause, what if who.lower() in v.SUBJECTS else f"{who} {what}", layout)


def _in_passing(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    wanting = (
        clause.verb in v.ADDING | {"give", "listen", "run", "serve"}
        or " needs " in text
        or " should " in text
    )
    if (found := _DEFAULT.search(text)) and (wanting or found.start() == 0):
        taken = value_at(found["value"], any_word=found["value"].partition(" ")[0].isupper())
        if taken and not is_qualified(taken[1]):
            yield Value(clause, found["key"] or found["named"] or found["port"], taken[0])
    elif clause.verb not in v.EDITING | v.LOOKING and (found := _STATED.fullmatch(text)):
        labelled = (
            found["key"][0].isupper() and not found["key"].split()[0].isupper() and ": " in text
        )
        told = " is " in text and not text.startswith(("its ", "the new ", "new "))
        if not (labelled or told or as_path(found["value"].split()[0]) or "://" in found["value"]):
            yield from _placed(clause, found["key"], found["value"], layout, stated=True)


def _loose(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    tokens = text.replace(": ", " ").split()
    tokens = [
        part
        for token in tokens
        for part in (token.split(":") if _TAGGED.fullmatch(token) else [token])
    ]
    if clause.verb in (v.ADDING - {"make", "expose"}) | v.FIXING | v.REMOVING | (
        v.LOOKING - {"run"}
    ) or RELATIVE.intersection(tokens):
        return
    ordered = (
        clause.verb in v.EDITING | _DOING or bool(_WISHES.search(text)) or text.endswith(" now")
    )
    terse = (
        1 < len(tokens) <= 4
        and tokens[0].isalpha()
        and tokens[0].lower() not in v.EMPTY | v.ASSENTING
    )
    targets = (
        [found for at in range(1, len(tokens)) if (found := _target(tokens, at))]
        if ordered or terse
        else []
    )
    if len(targets) == 1 and not _is_stray(clause, tokens, targets[0]):
        yield Value(
            clause,
            text,
            targets[0],
            each=bool(_EVERYWHERE.search(text)),
            loose=True,
            stated=not ordered,
        )


def _is_stray(clause: Clause, tokens: list[str], value: str) -> bool:
    """Whether it is the number of an item ("let's do 2", "tweet 3"), an ordinal, a command or a quotation."""
    if (
        value.startswith("a second")
        or value[:2] == "00"
        or not {"says", "states"}.isdisjoint(tokens)
    ):
        return True
    if " " in value and not quantities.amount(value):
        return clause.verb == "run"
    subject = [token for token in tokens[1:] if token.isalpha() and token.lower() not in v.EMPTY]
    return len(value) == 1 and (
        len(tokens) > 14 or (not subject and (clause.verb in v.EDITING | v.EMPTY))
    )


def _target(tokens: list[str], at: int) -> str | None:
    """The value at this place, if it is one that could be asked for."""
    token, before = tokens[at].partition("/")[0], tokens[at - 1].lower().strip("(~")
    now = before in ("is", "are") and tokens[-1] == "now"
    if (
        (before in _NOT_A_TARGET and not now)
        or before == "the"
        or (before == "of" and "".join(tokens[at - 2 : at - 1]) in ("instead", "out"))
    ):
        return None
    taken = value_at(" ".join([token, *tokens[at + 1 :]]))
    if not taken or token.endswith(("th", "nd", "rd", "st")) or token in ("one", "1", "0"):
        return None
    if token.startswith('"'):  # "the "x y" button" names a thing, and does not ask for those words
        return (
            taken[0]
            if " " in taken[0] and before not in v.DETERMINERS and not is_qualified(taken[1])
            else None
        )
    counted = (
        token.lstrip("$€£")[:1].isdigit()
        or " " in taken[0]
        or before in ("need", "needs", "to", "be", "use")
    )
    return (
        taken[0]
        if (quantities.amount(taken[0]) and counted)
        or _VERSION.fullmatch(taken[0])
        or quantities.is_colour(token)
        else None
    )


def _placed(
    clause: Clause,
    key: str,
    said: str,
    layout: Layout,
    *,
    any_word: bool = False,
    stated: bool = False,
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
            yield Value(clause, qualified, taken[0], place, stated=stated, each=each)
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
