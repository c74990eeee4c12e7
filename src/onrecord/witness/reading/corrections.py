"""A value with no key of its own, such as "make it 60" or "sorry, 8", corrects the one before it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from onrecord.patterns import holds_word, stems, words
from onrecord.witness import quantities
from onrecord.witness.reading.literals import wished_values
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.requirements import Requirement, Value

_SECOND_THOUGHTS = words(
    "no sorry typo oop correction instead too actually wait meant rather better safer"
)


def _corrections(requirements: Sequence[Requirement], clauses: Sequence[Clause]) -> Iterator[Value]:
    """From a turn that follows a value, has second thoughts, and says nothing else that was understood."""
    understood = {
        item.said.turn
        for item in requirements
        if not (isinstance(item, Value) and (item.loose or item.stated))
    }
    last = {item.said.turn + 1: item for item in requirements if isinstance(item, Value)}
    for number in sorted(last.keys() - understood):
        turn, earlier = [clause for clause in clauses if clause.turn == number], last[number]
        text = " ".join(clause.sentence for clause in turn)
        wished = [
            (c, value)
            for c in turn
            for value, noun in wished_values(c)
            if not noun and value != earlier.value
        ]
        doubts = stems(text) & _SECOND_THOUGHTS or holds_word(text, earlier.value)
        if (
            len(wished) == 1
            and doubts
            and len(text.split()) < 40
            and all(c.mood is Mood.FIRM for c in turn)
        ):
            clause, value = wished[0]
            if not any(
                isinstance(item, Value) and item.said is clause and _has_subject(item)
                for item in requirements
            ):
                yield Value(clause, "", value)


def _has_subject(value: Value) -> bool:
    return bool(
        stems(value.key)
        - stems(value.value)
        - _SECOND_THOUGHTS
        - words("do use try go with reflection")
    )


def tie_values(requirements: Sequence[Requirement], clauses: Sequence[Clause]) -> list[Requirement]:
    """ "Make it 60" takes its key from the value before it, if the turn that gave that one gave no other."""
    tied: list[Requirement] = []
    values: list[Value] = []
    corrections = {value.said.index: value for value in _corrections(requirements, clauses)}
    others = [item for item in requirements if item.said.index not in corrections]
    for item in sorted([*others, *corrections.values()], key=lambda item: item.said.index):
        if isinstance(item, Value) and not item.key:
            item = _tied(
                item, [value for value in values if value.said.turn == values[-1].said.turn]
            )
        if isinstance(item, Value) and item.key:
            values.append(item)
        tied.append(item)
    return tied


def _tied(item: Value, earlier: list[Value]) -> Value:
    if len({(value.key, value.place) for value in earlier}) == 1:
        last = earlier[-1]
        alike = bool(quantities.amount(item.value)) == bool(quantities.amount(last.value))
        if alike and item.said.turn - last.said.turn <= 2:
            return replace(
                item,
                key=last.key,
                place=last.place,
                each=last.each,
                loose=last.loose,
                was=last.value,
            )
    if (
        item.noun
        or earlier
        or not (quantities.amount(item.value) or quantities.is_colour(item.value))
    ):
        return replace(item, key=item.noun)
    return (
        replace(item, key=item.said.sentence, loose=True)
        if item.said.verb in ("make", "set", "change", "bump", "move")
        or item.said.text.startswith("go to")
        else item
    )
