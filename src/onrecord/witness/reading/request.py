"""Every requirement in a conversation, in the order in which it was said."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from onrecord.witness.reading.additions import read_additions
from onrecord.witness.reading.deliverables import read_both, read_files
from onrecord.witness.reading.every import read_all_of_them, read_every
from onrecord.witness.reading.gist import read_gist
from onrecord.witness.reading.guided import (
    Edits,
    read_enumerated,
    read_retuned,
    read_shunned,
    read_swap,
)
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.places import Layout
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.reading.sweeps import read_sweeps
from onrecord.witness.reading.values import read_values
from onrecord.witness.requirements import (
    Ask,
    Create,
    Move,
    Name,
    Only,
    Requirement,
    Spelling,
    Sweep,
    Touch,
    Value,
    Within,
)

_NEIGHBOURS = 30  # clauses on each side that "it" or "nothing else" can refer to


def read_requirements(
    clauses: Sequence[Clause], layout: Layout, edits: Edits = list
) -> list[Requirement]:
    """`edits` gives the change, for the turns whose form says too little."""
    found: list[Requirement] = []
    for _, grouped in groupby(clauses, lambda clause: clause.turn):
        turn = list(grouped)
        read: list[Requirement] = []
        for at, clause in enumerate(turn):
            if clause.mood in (Mood.FIRM, Mood.TENTATIVE):
                near = turn[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
                read += _read(clause, near, layout) or [
                    *read_shunned(clause, edits),
                    *read_enumerated(clause, edits),
                ]
        if not any(isinstance(item, Sweep | Move) for item in read):
            read += read_swap(turn, layout, edits)
        if not any(
            isinstance(item, Sweep) or (isinstance(item, Value) and item.key) for item in read
        ):
            retuned = list(read_retuned(turn, edits))
            read = [item for item in read if not (retuned and isinstance(item, Value))] + retuned
        found += read
    return _merge_allowances(found)


def _read(clause: Clause, near: list[Clause], layout: Layout) -> list[Requirement]:
    found: list[Requirement] = [*read_limits(clause, near, layout), *_asks(clause, near, layout)]
    if all(isinstance(item, Touch) for item in found):
        found += read_all_of_them(clause, near, layout)
    found += read_both(clause, layout)
    named = {item.path for item in found if isinstance(item, Create)}
    gist = [
        item
        for item in read_gist(clause, layout)
        if not (isinstance(item, Create) and item.path in named)
    ]
    moves = any(isinstance(item, Move | Sweep | Value) for item in found) or (
        found and " to " in clause.text
    )
    unread = all(isinstance(item, Within) for item in found)
    return found + [item for item in gist if unread or (isinstance(item, Create) and not moves)]


def _asks(clause: Clause, near: list[Clause], layout: Layout) -> Sequence[Ask]:
    if _is_title(clause):
        return ()
    if clause.negative and not clause.text.startswith(("do not forget", "no more ")):
        return read_every(clause, layout) if clause.verb == "no" else ()
    if sweeps := read_sweeps(clause, near, layout):
        return sweeps
    values = read_values(clause, layout)
    if principles := read_every(_quantified(clause, near), layout):
        added = read_additions(clause, near, layout) if principles[0].members == "blocks" else ()
        return [*principles, *(value for value in values if value.each), *added]
    passing = all(
        value.loose or value.key in ("default", "port") or value.value in ("true", "false")
        for value in values
    )
    named = read_additions(clause, near, layout)
    if not passing and " with a" not in clause.text:
        return [
            *values,
            *(ask for ask in named if isinstance(ask, Name) and ask.spelling is Spelling.TEXT),
        ]
    return [
        *values,
        *named,
        *(read_files(clause, layout) if clause.verb not in ("enable", "disable", "turn") else ()),
    ]


def _quantified(clause: Clause, near: list[Clause]) -> Clause:
    """ "Images need alt text. All of them" is "all images need alt text"."""
    after = next((other.text.lower() for other in near if other.index == clause.index + 1), "")
    if not after.startswith(("all of them", "every one", "each of them")):
        return clause
    return replace(clause, text="all " + clause.text.rpartition(": ")[2].removeprefix("the "))


def _is_title(clause: Clause) -> bool:
    """ "Remove Redundant Fields" heads a plan, and its capitals mark no names."""
    long = [word for word in clause.text.split() if len(word) > 4 and word.isalpha()]
    return len(long) > 2 and all(word.istitle() for word in long)


def _merge_allowances(found: list[Requirement]) -> list[Requirement]:
    """Two "only"s in one turn, as in a list, allow both."""
    first: dict[int, int] = {}
    merged: list[Requirement] = []
    for item in found:
        at = (
            first.setdefault(item.said.turn, len(merged)) if isinstance(item, Only) else len(merged)
        )
        if isinstance(item, Only) and at < len(merged) and isinstance(other := merged[at], Only):
            label = (
                other.label
                if item.names or item.label == "what was asked for"
                else f"{other.label}, {item.label}"
            )
            merged[at] = replace(
                other,
                label=label,
                allowed=other.allowed | item.allowed,
                soft=other.soft and item.soft,
            )
        else:
            merged.append(item)
    return merged
