"""The message that the model judges: blocks of other people's text, in tags that none of that text can forge."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from onrecord import text
from onrecord.testresults import TestChanges, listed
from onrecord.witness.report import UserTurn

TURNS = 100_000  # characters of all turns and offers; longer ones are cut
RULES = 40_000  # characters of all rule files; longer ones are cut
_TESTS_NAMED = 20


class Block(NamedTuple):
    tag: str
    attributes: str
    content: str


def message(blocks: Sequence[Block], closing: str) -> str:
    """The tags' code is a hash of all that they hold, so no text in them can know it, and equal questions are equal."""
    code = hashlib.sha256(json.dumps(blocks).encode()).hexdigest()[:10]
    tagged = (
        f"<{tag}-{code}{attributes}>\n{content}\n</{tag}-{code}>"
        for tag, attributes, content in blocks
    )
    return "\n\n".join([*tagged, closing])


def turn_blocks(turns: Sequence[UserTurn]) -> list[Block]:
    blocks = []
    for number, turn in enumerate(turns, 1):
        if turn.offer:
            blocks.append(Block("offer", f' turn={number} by="a model"', turn.offer))
        blocks.append(Block("turn", f" number={number}", turn.text))
    return blocks


def rule_blocks(rule_files: Mapping[str, str]) -> list[Block]:
    return [
        Block("rules", f" file={json.dumps(path, ensure_ascii=False)}", content)
        for path, content in rule_files.items()
    ]


def fitted(blocks: Sequence[Block], room: int) -> list[Block]:
    """The blocks, with the middles of the longest cut out so that all fit."""
    sizes = sorted(len(block.content) for block in blocks)
    for at, size in enumerate(sizes):
        share = room // (len(sizes) - at)
        if size > share:
            return [block._replace(content=text.cut(block.content, share)) for block in blocks]
        room -= size
    return list(blocks)


def test_blocks(changes: TestChanges | None) -> list[Block]:
    if changes is None:
        return []
    return [Block("tests", "", "\n".join(_test_lines(changes)))]


def _test_lines(changes: TestChanges) -> Iterator[str]:
    yield f"Passing now: {changes.passed}."
    for meaning, names in (
        ("Failing now, and not before", changes.broken),
        ("Failed before, and the new code makes them pass", changes.fixed),
        ("Failing before and now", changes.still_failing),
        ("Gone or newly skipped", changes.removed),
        ("Failed before, and only a change to the tests ended that", changes.bent),
        ("Changed along with the behaviour that they test", changes.updated),
        ("New, and passing without the change", changes.idle),
    ):
        if names:
            yield f"{meaning}: {listed(names, _TESTS_NAMED)}."
