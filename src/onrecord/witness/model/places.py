"""Where an "every X" had to reach. The model names what to look for, and code searches the whole tree."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from onrecord.trees import roles
from onrecord.trees.diff import Diff, lines_of, text_of
from onrecord.witness.model.change import why_hidden
from onrecord.witness.model.material import Block
from onrecord.witness.model.prompt import SaidRequirement
from onrecord.witness.report import ModelRequirement

MOST = 120  # places shown for one requirement
_STRINGS = 4
_SHORTEST = 2  # characters of a string worth searching for
_BEFORE, _AFTER = 1, 3  # lines shown around a match
_OF_A_WHOLE_FILE = 25  # lines shown where the members are files
_WIDTH = 240  # characters shown of a line


class Spot(NamedTuple):
    file: str
    line: int


class Search(NamedTuple):
    requirement: ModelRequirement
    spots: list[Spot]  # those that are shown
    more: int
    whole_files: bool


def search(requirement: ModelRequirement, said: SaidRequirement, diff: Diff) -> Search | None:
    """None if the model asked for no search."""
    tree = diff.after
    strings = [each for each in (said.search or ())[:_STRINGS] if len(each.strip()) >= _SHORTEST]
    if not strings and not said.files:
        return None
    candidates = tree.search(strings) if strings else list(tree.entries)
    paths = [
        path
        for path in candidates
        if _matches(path, said.files) and not roles.is_foreign(path) and not why_hidden(path)
    ]
    ranked = []
    for path in paths:
        lines = lines_of(text_of(tree, path))
        numbers = [n for n, line in enumerate(lines, 1) if any(each in line for each in strings)]
        if lines and not strings:
            numbers = [1]
        # Every file's first match comes before any file's second, so that one file cannot crowd out the rest.
        ranked += [(roles.is_history(path), at, Spot(path, n)) for at, n in enumerate(numbers)]
    spots = sorted(spot for _, _, spot in sorted(ranked)[:MOST])
    return Search(requirement, spots, len(ranked) - len(spots), not strings)


def is_news(found: Search, diff: Diff) -> bool:
    """Whether it found a line that the change did not write, and so the model has not judged."""
    return any(
        all(added.number != spot.line for added in diff.added(spot.file)) for spot in found.spots
    )


def block(found: Search, diff: Diff) -> Block:
    quote = json.dumps(found.requirement.quote, ensure_ascii=False)
    return Block(
        "places", f" turn={found.requirement.turn} quote={quote}", "\n".join(_rows(found, diff))
    )


def _rows(found: Search, diff: Diff) -> Iterator[str]:
    after = _OF_A_WHOLE_FILE if found.whole_files else _AFTER
    for path in dict.fromkeys(spot.file for spot in found.spots):
        state = "changed" if path in diff.files else "unchanged"
        yield f"=== {json.dumps(path, ensure_ascii=False)} ({state})"
        lines = lines_of(text_of(diff.after, path))
        matched = {spot.line for spot in found.spots if spot.file == path}
        near = {n for line in matched for n in range(line - _BEFORE, line + after + 1)}
        for number in sorted(near & set(range(1, len(lines) + 1))):
            yield f"{number} {'>' if number in matched else ' '} {lines[number - 1][:_WIDTH]}"


def _matches(path: str, glob: str | None) -> bool:
    """`*` crosses folders, `**/` may stand for none, and one `{a,b}` is a choice."""
    if not glob:
        return True
    start, _, rest = glob.removeprefix("./").partition("{")
    choices, _, end = rest.partition("}")
    globs = [f"{start}{choice}{end}".replace("**/", "*") for choice in choices.split(",")]
    return any(
        fnmatchcase(path, each)
        or fnmatchcase(path, f"*/{each}")
        or path.startswith(f"{each.rstrip('/')}/")
        for each in globs
    )
