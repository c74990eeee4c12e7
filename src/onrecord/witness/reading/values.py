"""Reading named values: "set TIMEOUT to 30", "make the button #f60", "make it 60".

A form must account for the whole clause. A number that only stands in a sentence is no value.
"""

from collections.abc import Iterator

from onrecord.patterns import Pattern, words
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.places import NamedPaths, ProjectPaths, as_path, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Value

_SETS = words(
    "set change bump raise lower increase decrease reduce update extend switch pin upgrade"
)
_TO = Pattern(
    r"(?P<key>.+?)(?: from \S+(?: \w+)?)?(?: (?:back|up|down))? (?:to(?: be)?|=|->) (?P<value>.+)"
)
_ASSIGNS = Pattern(r"(?<=\w)(?:=|: )(?=\S)")
_SHOULD = Pattern(r"(?P<key>.+?) (?:should|must) (?:now )?be (?P<value>.+)")
_MAKE = Pattern(r"make (?P<key>(?:the (?:\w+ ){0,2})?\S+) (?P<value>[#\d`]\S*)")
_AGAIN = Pattern(
    r"(?:no,? )?(?:wait,? )?(?:(?:make|set|change) (?:it|that)(?: to)?|use|i meant) (?P<value>.+)"
)
_EVERYWHERE = Pattern(r"\b(?:everywhere|both|all|every|each)\b")
_IDLE_ENDING = Pattern(r"(?:^| )(?:everywhere|only|instead|(?:not|instead of) \S+)$")
_RELATIVE = Pattern(r"\d+(?:x|th)")
_SWITCHES = words("true false on off enabled disabled")
_NO_VALUES = (
    v.EMPTY
    | v.EDITING
    | words("something whatever match latest work run default higher lower anything another")
)
_KEY_WORDS = 7


def read_values(clause: Clause, layout: ProjectPaths) -> list[Value]:
    text = clause.order
    if again := _AGAIN.fullmatch(text):
        return list(_values(clause, "", again["value"], layout))
    found = _SHOULD.fullmatch(text) or _MAKE.fullmatch(text)
    if clause.verb in _SETS:
        found = _TO.fullmatch(_ASSIGNS.sub(" = ", text.partition(" ")[2]))
    if not found or not _is_key(found["key"]):
        return []
    return list(_values(clause, found["key"], found["value"], layout))


def _is_key(phrase: str) -> bool:
    """Not "it", a quoted text, or more of a sentence: "the parser return" in "make the parser return 3"."""
    tokens = phrase.lower().split()
    is_sentence = len(tokens) > _KEY_WORDS or not words("and return show print").isdisjoint(tokens)
    return not (is_sentence or phrase.startswith('"') or tokens[0] in v.SUBJECTS | v.PRONOUNS)


def _values(clause: Clause, phrase: str, said: str, layout: ProjectPaths) -> Iterator[Value]:
    """The value that `said` starts with, once for each place that is named for it."""
    key, places, after_key = layout.locate(phrase, "in")
    taken = _value_at(said, any_word=clause.verb == "set")
    if not taken or after_key or any(map(as_path, key.split())):
        return
    value, rest = taken
    if rest := _IDLE_ENDING.sub("", without_tail(f"_ {rest}")[2:]).rstrip(","):
        before, places, after = layout.locate(rest, "in")
        if before or after or not key:
            return
    each = bool(_EVERYWHERE.search(f"{phrase} {said}"))
    wherever: list[NamedPaths | None] = [*places] or [None]
    for place in wherever:
        yield Value(clause, key, value, place, each=each)


def _value_at(text: str, *, any_word: bool) -> tuple[str, str] | None:
    """The value that the text starts with, and the rest of the text."""
    tokens = text.split()
    for width in (3, 2):  # "half an hour", "two weeks"
        measure = " ".join(tokens[:width]).rstrip(",;)")
        if quantities.amount(measure) and quantities.is_unit(measure.split()[-1]):
            return measure, " ".join(tokens[width:])
    token = tokens[0].rstrip(",;)")
    value = spell(token)
    is_quoted, has_digit = token[0] == '"', any(map(str.isdigit, value))
    # "Change a_b to c_d" is a rename, and "5x" depends on what was there.
    is_a_name = not (is_quoted or has_digit) and (as_name(value) or as_path(value))
    if not value or is_a_name or _RELATIVE.fullmatch(value):
        return None
    is_marked = is_quoted or has_digit or token[0] in "`#" or value.isupper()
    is_word = value.lower() in _SWITCHES or (any_word and value.lower() not in _NO_VALUES)
    if is_marked or is_word or quantities.amount(value):
        return value, " ".join(tokens[1:])
    return None
