"""Every requirement that a conversation states in a plain form, in the order in which it was said."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from onrecord.witness import quantities
from onrecord.witness.reading.additions import read_additions
from onrecord.witness.reading.deliverables import read_files
from onrecord.witness.reading.every import read_every
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.places import ProjectPaths
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.reading.sweeps import read_sweeps
from onrecord.witness.reading.values import read_values
from onrecord.witness.requirements import Ask, Only, Requirement, Value

_NEIGHBOURS = 30  # clauses on each side that "nothing else" can refer to
_TURNS_BACK = 2  # that "make it 60" can reach for its key


def read_requirements(clauses: Sequence[Clause], layout: ProjectPaths) -> list[Requirement]:
    found: list[Requirement] = []
    for _, grouped in groupby(clauses, lambda clause: clause.turn):
        turn = list(grouped)
        for at, clause in enumerate(turn):
            if clause.mood in (Mood.FIRM, Mood.TENTATIVE):
                near = turn[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
                found += [*read_limits(clause, near, layout), *read_asks(clause, layout)]
    return _with_keys(_merge_allowances(found))


def read_asks(clause: Clause, layout: ProjectPaths) -> Sequence[Ask]:
    if _is_title(clause):
        return ()
    if clause.negative and not clause.text.startswith("do not forget"):
        return ()
    if sweeps := read_sweeps(clause, layout):
        return sweeps
    if asks := read_values(clause, layout) or read_every(clause, layout):
        return asks
    return [*read_additions(clause, layout), *read_files(clause, layout)]


def _is_title(clause: Clause) -> bool:
    """ "Remove Redundant Fields" heads a plan, and its capitals mark no names."""
    long = [word for word in clause.text.split() if len(word) > 4 and word.isalpha()]
    return len(long) > 2 and all(word.istitle() for word in long)


def _merge_allowances(found: list[Requirement]) -> list[Requirement]:
    """Two "only"s in one turn, as in a list, allow both."""
    merged: list[Requirement] = []
    first_of_turn: dict[int, tuple[int, Only]] = {}
    for item in found:
        if not isinstance(item, Only):
            merged.append(item)
        elif item.said.turn not in first_of_turn:
            first_of_turn[item.said.turn] = len(merged), item
            merged.append(item)
        else:
            at, first = first_of_turn[item.said.turn]
            merged[at] = both = replace(
                first,
                label=f"{first.label}, {item.label}" if item.is_spelt_out else first.label,
                allowed=first.allowed | item.allowed,
                soft=first.soft and item.soft,
            )
            first_of_turn[item.said.turn] = at, both
    return merged


def _with_keys(found: list[Requirement]) -> list[Requirement]:
    """ "Make it 60" takes its key from the value before it, if the turn that gave that one gave no other."""
    keyed: list[Value] = []
    result = []
    for item in found:
        if isinstance(item, Value) and not item.key and keyed:
            last = keyed[-1]
            rivals = {(each.key, each.place) for each in keyed if each.said.turn == last.said.turn}
            alike = bool(quantities.amount(item.value)) == bool(quantities.amount(last.value))
            if len(rivals) == 1 and alike and item.said.turn - last.said.turn <= _TURNS_BACK:
                item = replace(item, key=last.key, place=last.place, each=last.each)
        if isinstance(item, Value) and item.key:
            keyed.append(item)
        result.append(item)
    return result
