"""Every requirement in a conversation, in the order in which it was said."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from onrecord.witness.reading.additions import read_additions
from onrecord.witness.reading.deliverables import read_files
from onrecord.witness.reading.every import read_all_of_them, read_every
from onrecord.witness.reading.gist import read_gist
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.places import Layout
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.reading.swaps import Swaps, read_swap
from onrecord.witness.reading.sweeps import read_sweeps
from onrecord.witness.reading.values import read_values
from onrecord.witness.requirements import Ask, Create, Move, Name, Only, Requirement, Spelling, Sweep, Touch, Value

_NEIGHBOURS = 30  # clauses on each side that "it" or "nothing else" can refer to


def read_requirements(clauses: Sequence[Clause], layout: Layout, swaps: Swaps = set) -> list[Requirement]:
    """`swaps` gives the words that the change put in each other's place."""
    found: list[Requirement] = []
    for _, grouped in groupby(clauses, lambda clause: clause.turn):
        turn = list(grouped)
        read: list[Requirement] = []
        for at, clause in enumerate(turn):
            if clause.mood in (Mood.FIRM, Mood.TENTATIVE):
                read += _read(clause, turn[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS], layout)
        if not any(isinstance(item, Sweep | Move) for item in read):
            read += read_swap(turn, layout, swaps)
        found += read
    return _merge_allowances(found)


def _read(clause: Clause, near: list[Clause], layout: Layout) -> list[Requirement]:
    found: list[Requirement] = [*read_limits(clause, near, layout), *_asks(clause, near, layout)]
    if all(isinstance(item, Touch) for item in found):
        found += read_all_of_them(clause, near, layout)
    named = {item.path for item in found if isinstance(item, Create)}
    gist = [item for item in read_gist(clause, layout) if not (isinstance(item, Create) and item.path in named)]
    moves = any(isinstance(item, Move | Sweep | Value) for item in found) or (found and " to " in clause.text)
    return found + [item for item in gist if not found or (isinstance(item, Create) and not moves)]


def _asks(clause: Clause, near: list[Clause], layout: Layout) -> Sequence[Ask]:
    if _is_title(clause):
        return ()
    if clause.negative and not clause.text.startswith(("do not forget", "no more ")):
        return read_every(clause, layout) if clause.verb == "no" else ()
    if sweeps := read_sweeps(clause, near, layout):
        return sweeps
    values = read_values(clause, layout)
    if principles := read_every(clause, layout):
        added = read_additions(clause, near, layout) if principles[0].members == "blocks" else ()
        return [*principles, *(value for value in values if value.each), *added]
    passing = all(
        value.loose or value.key in ("default", "port") or value.value in ("true", "false") for value in values
    )
    named = read_additions(clause, near, layout)
    if not passing and " with a" not in clause.text:
        return [*values, *(ask for ask in named if isinstance(ask, Name) and ask.spelling is Spelling.TEXT)]
    return [*values, *named, *(read_files(clause, layout) if clause.verb not in ("enable", "disable", "turn") else ())]


def _is_title(clause: Clause) -> bool:
    """ "Remove Redundant Fields" heads a plan, and its capitals mark no names."""
    long = [word for word in clause.text.split() if len(word) > 4 and word.isalpha()]
    return len(long) > 2 and all(word.istitle() for word in long)


def _merge_allowances(found: list[Requirement]) -> list[Requirement]:
    """Two "only"s in one turn, as in a list, allow both."""
    first: dict[int, int] = {}
    merged: list[Requirement] = []
    for item in found:
        at = first.setdefault(item.said.turn, len(merged)) if isinstance(item, Only) else len(merged)
        if isinstance(item, Only) and at < len(merged) and isinstance(other := merged[at], Only):
            label = other.label if item.names or item.label == "what was asked for" else f"{other.label}, {item.label}"
            merged[at] = replace(
                other, label=label, allowed=other.allowed | item.allowed, soft=other.soft and item.soft
            )
        else:
            merged.append(item)
    return merged
