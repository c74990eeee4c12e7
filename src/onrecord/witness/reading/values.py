"""Reading named values: "set TIMEOUT to 30", "give staging 3 replicas", "make it 60"."""

from collections.abc import Iterator

from onrecord.witness import quantities
from onrecord.witness.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.places import Layout, Place, as_path, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Value

_SETTING = (
    "set change bump raise lower increase decrease reduce drop cut update switch put pin upgrade downgrade cap limit"
    " extend shorten move turn bring scale default flip up take adjust knock dial"
)
_SETS = words(_SETTING)
_CHOICES = words(
    "true false on off debug info warn warning error trace critical null none utc red green blue black white orange"
    " yellow purple grey gray bold enabled disabled"
)
_NO_VALUES = (
    v.EMPTY | v.EDITING | words("something whatever match latest work run default higher lower anything another")
)
_WHERE = "in inside within under on for of across"
_TO = Pattern(
    r"(?P<key>.+?)(?: from (?P<old>\S+(?: \w+)?))?(?: (?:back|up|down))? (?:to(?: be)?|at|=|->) (?P<value>.+)",
    "to at = ->",
)
_SHOULD = Pattern(
    r"(?P<key>.+?) (?:(?:should|must|needs? to|has to|have to|ought to) (?:now )?(?:be(?: set to| bumped to| changed to)?|equal|default to|become|go (?:up |down )?to|(?:expire|time out) after)"
    r"|becomes|goes (?:up |down )?to) (?P<value>.+)|(?:i|we) (?:want|need) (?P<wanted>.+?) (?:to be|set to|at) (?P<amount>.+)",
    "should must need has have ought becomes goes want",
)  # fmt: skip
_STATED = Pattern(
    r"(?P<key>[^\s:=]+(?: [\w.]+){0,3}?)(?:: | ?= ?| -> | to | is (?:now )?)(?P<value>.+)", ": = -> to is"
)
_AGAIN = Pattern(
    r"(?:no,? )?(?:(?:make|set|change|bump|raise|lower|put|drop|take|increase|reduce) (?:it|that|this|them)(?: back| up| down)?(?: to| at)?"
    r"|go (?:with|for|to)|use|try|do|i meant|(?:it|that) should be|should be) (?P<value>.+)"
)
_DEFAULT = Pattern(
    r"\b(?:(?P<key>default)(?:s|ing)?(?: value)?(?: to| of| is|:| =)?|with an? (?P<named>\w+(?: \w+)?) of|on (?P<port>port)) (?P<value>.+)",
    "default with port",
)
_EVERYWHERE = Pattern(
    r"\b(?:everywhere|(?:in|on|for|across) (?:all|every|each))\b|^(?:all|every|each) ", "every all each"
)


def read_values(clause: Clause, layout: Layout) -> list[Value]:
    text = clause.text.removeprefix("just ").removeprefix("only ")
    rest = text.partition(" ")[2]
    if (found := _AGAIN.fullmatch(text)) and (taken := _value(found["value"])) and not _trailing(taken[1]):
        return [Value(clause, "", taken[0])]
    if clause.verb in _SETS:
        return list(_pairs(clause, rest, layout, any_word=clause.verb in ("set", "change", "switch")))
    if found := _SHOULD.fullmatch(text):
        return list(_placed(clause, found["key"] or found["wanted"], found["value"] or found["amount"], layout))
    if clause.verb in ("make", "give", "use", "allow", "run", "keep"):
        return list(_unmarked(clause, rest, layout))
    if clause.verb in ("enable", "disable") and (as_name(key := rest.partition(" ")[0]) or key.isupper()):
        return list(_placed(clause, rest, "true" if clause.verb == "enable" else "false", layout))
    if (found := _DEFAULT.search(text)) and (clause.verb in v.ADDING or " needs " in text or found.start() == 0):
        taken = _value(found["value"], any_word=found["value"].partition(" ")[0].isupper())
        key = found["key"] or found["named"] or found["port"]
        return [Value(clause, key, taken[0])] if taken and not _trailing(taken[1]) else []
    if (
        clause.verb not in v.EDITING | v.LOOKING
        and (found := _STATED.fullmatch(text))
        and (" is " not in text or text.startswith(("its ", "the new ", "new ")))
    ):
        return list(_placed(clause, found["key"], found["value"], layout, stated=True))
    return []


def _pairs(clause: Clause, text: str, layout: Layout, *, any_word: bool) -> Iterator[Value]:
    """ "A to 1 and B to 2"."""
    pieces: list[str] = []
    for piece in text.replace(", and ", " and ").replace(", ", " and ").split(" and "):
        if pieces and not (_TO.fullmatch(piece) and _TO.fullmatch(pieces[-1])):
            pieces[-1] += f" and {piece}"
        else:
            pieces.append(piece)
    shared = layout.locate(pieces[-1], "in")[1] if len(pieces) > 1 else []
    for piece in pieces[:20]:
        spaced = piece.replace("=", " = ", 1) if "=" in piece and " = " not in piece else piece
        if (found := _TO.fullmatch(spaced)) and not found["key"].startswith('"'):
            for value in _placed(clause, found["key"], found["value"], layout, any_word=any_word):
                yield Value(clause, value.key, value.value, value.place or next(iter(shared), None), each=value.each)


def _placed(
    clause: Clause, key: str, said: str, layout: Layout, *, any_word: bool = False, stated: bool = False
) -> Iterator[Value]:
    """One value, in each place named for it; then any further "VALUE in PLACE"."""
    each = bool(_EVERYWHERE.search(key) or _EVERYWHERE.search(said))
    head, shared, after = layout.locate(key, "in inside within under on")
    key = f"{head} {after}".strip()
    if (
        not (taken := _value(said, any_word=any_word))
        or len(key.split()) > 7
        or as_path(key)
        or key.lower() in v.SUBJECTS
    ):
        return
    for _ in range(8):
        value, tail = taken
        before, places, rest = layout.locate(tail, _WHERE)
        if _trailing(before):
            return
        qualifier = "" if places or each else _qualifier(tail)
        for place in places or shared or [None]:  # type: ignore[list-item]
            yield Value(clause, f"{qualifier} {key}".strip(), value, place, stated=stated, each=each)
        if not places or not (taken := _value(rest.removeprefix("and "))):
            return


def _qualifier(tail: str) -> str:
    """ "for the worker" narrows the key."""
    first, _, rest = without_tail(f"_ {tail}")[2:].partition(" ")
    return rest if first in _WHERE.split() and len(rest.split()) <= 4 and " and " not in rest else ""


def _unmarked(clause: Clause, text: str, layout: Layout) -> Iterator[Value]:
    """With no "to": "make the timeout 30s", "give staging 3 replicas", "use port 8080"."""
    tokens = text.split()
    for at in range(min(len(tokens), 6)):
        taken = _value(" ".join(tokens[at:]), counted=True)
        if (
            not taken
            or tokens[at] in ("a", "an", "on", "off", "one")
            or taken[0].lower() in _CHOICES - {"true", "false"}
        ):
            continue
        before, (noun, _, after) = " ".join(tokens[:at]), taken[1].partition(" ")
        if not v.EDITING.union(("say", "read", "print", "up", "than", "least", "most", "it", "sure")).isdisjoint(
            tokens[:at]
        ):
            return
        if not _trailing(taken[1]) and before and clause.verb != "keep":
            yield from _placed(clause, before, " ".join(tokens[at:]), layout)
        elif quantities.amount(taken[0]) and noun.isalpha() and not _trailing(after):
            place: Place | None = layout.whole(before) if before else None
            places = [place] if place else layout.locate(after, _WHERE)[1]
            key = noun if place else f"{before} {noun}".strip()
            yield from (Value(clause, key, taken[0], where) for where in places or [None])  # type: ignore[list-item]
        return


def _value(text: str, *, any_word: bool = False, counted: bool = False) -> tuple[str, str] | None:
    """The value that the text starts with, and the rest."""
    tokens = text.split()
    if not tokens:
        return None
    for width in (3, 2):
        phrase = " ".join(tokens[:width]).rstrip(",")
        if (
            len(tokens) >= width
            and quantities.amount(phrase)
            and (quantities.is_unit(phrase.split()[-1]) or phrase.startswith("a "))
        ):
            return phrase, " ".join(tokens[width:])
    first, rest = tokens[0].rstrip(",;)"), " ".join(tokens[1:])
    if (
        quantities.amount(first)
        and not counted
        and len(tokens) > 1
        and _trailing(rest)
        and not _trailing(" ".join(tokens[2:]))
        and tokens[1].endswith("s")
    ):
        return first, " ".join(tokens[2:])  # "to 50 items"
    if first[:1] in '`"' and len(first) > 2:
        return spell(first), rest
    marked = quantities.amount(first) or quantities.is_colour(first) or any(map(str.isdigit, first)) or "://" in first
    if marked or first.lower() in _CHOICES or (any_word and first.lower() not in _NO_VALUES and not _trailing(rest)):
        return (
            (first, rest)
            if first and not first.endswith(("x", "th")) or not first[:1].isdigit() or first.endswith("px")
            else None
        )
    return None


def _trailing(tail: str) -> bool:
    """Whether words follow a value that could change what it means."""
    first = without_tail(f"_ {tail}")[2:].partition(" ")[0].lower().strip(",")
    return bool(first) and first not in (
        *_WHERE.split(),
        "not",
        "instead",
        "everywhere",
        "only",
        "and",
        "by",
        "rather",
        "then",
        "exactly",
    )
