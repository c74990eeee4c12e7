"""Telling a value from the words around it: "two weeks", "50 items", `#f60`, "Europe/Berlin"."""

from onrecord.patterns import Pattern, words
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.places import as_path, without_tail
from onrecord.witness.reading.prose import spell

SWITCHES = words("true false on off enabled disabled")
CHOICES = SWITCHES | words(
    "debug info warn warning error trace critical null none utc red green blue black white orange yellow purple grey"
    " gray bold"
)
_NO_VALUES = (
    v.EMPTY
    | v.EDITING
    | words("something whatever match latest work run default higher lower anything another")
)
WHERE = "in inside within under on for of across"
_AFTER_A_VALUE = words(f"{WHERE} not instead everywhere only and by rather then exactly")
_TIMES = Pattern(r"\d+x", "x")
_ZONE = Pattern(r"[A-Z][a-z]+/[A-Z]\w+", "/", exact_case=True)


def value_at(text: str, *, any_word: bool = False) -> tuple[str, str, str] | None:
    """The value that the text starts with, the rest, and what it counts: "items" in "50 items"."""
    tokens = text.split()
    if not tokens:
        return None
    first, rest = tokens[0].rstrip(",;)"), " ".join(tokens[1:])
    width = next((width for width in (3, 2) if _is_measure(tokens[:width], width)), 1)
    value, after = " ".join(tokens[:width]).rstrip(",;)"), tokens[width:]
    if quantities.amount(value) and not value.endswith("th") and not _TIMES.fullmatch(value):
        counted = (
            after
            and after[0].isalpha()
            and is_qualified(after[0])
            and not is_qualified(" ".join(after[1:]))
        )
        return (value, " ".join(after[1:]), after[0]) if counted else (value, " ".join(after), "")
    if first[:1] in '`"' and len(first) > 2:
        return spell(first), rest, ""
    marked = (
        quantities.is_colour(first)
        or any(map(str.isdigit, first))
        or "://" in first
        or "@" in first
        or bool(_ZONE.fullmatch(first))
        or first.lower() in CHOICES
    )
    worded = (
        any_word
        and first.lower() not in _NO_VALUES
        and not is_qualified(rest)
        and not as_name(first)
    )
    marked = marked and not _TIMES.fullmatch(first)
    return (
        (first, rest, "")
        if first and (marked or worded or (as_path(first) and "/" not in first))
        else None
    )


def _is_measure(tokens: list[str], width: int) -> bool:
    phrase = " ".join(tokens).rstrip(",")
    if len(tokens) < width or not quantities.amount(phrase):
        return False
    return quantities.is_unit(phrase.split()[-1]) or phrase.startswith("a ")


def is_qualified(tail: str) -> bool:
    """Whether words follow a value that could change what it means."""
    first = without_tail(f"_ {tail}")[2:].partition(" ")[0].lower().strip(",")
    return bool(first) and first not in _AFTER_A_VALUE
