"""The labelled sentences, from three places. labels.md describes the letters and the formats."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onrecord.gate.reader.model import Label
from onrecord.gate.reading import Asked
from onrecord.logs import files
from onrecord.patterns import words

HERE = Path(__file__).parent
LETTERS = dict(zip("TIBCPREDSXKVWFUGONMhows", Label, strict=True))
TOPICS = frozenset("TIBCPREDSXKV")
QUALIFIERS = (Label.RECAP, Label.OTHERS, Label.WHOLE, Label.SOME)
_OWNING_UP = (Label.FAILING, Label.UNRUN, Label.BLOCKED, Label.BEFORE, Label.UNPUBLISHED)
_NOT_IN_SHORT_SCHEME = (Label.DISPATCH, Label.WORK, Label.UNCHANGED, *QUALIFIERS)
# A third of the owners, for good. Nothing is learnt from them, and nobody reads their errors.
SET_ASIDE = words(
    """JanDeDobbeleer Kocoro-lab PackmindHub SproutSeeds conneroisu ctgunn eitatech entireio jakobtfaber melagiri
    nakamura-shuta pattern-stack punt-labs roo-oliv savekirk teslamint"""
)

Span = tuple[int, int, str]


@dataclass(frozen=True)
class Case:
    request: str
    reply: str
    spans: list[Span]
    asked: Asked | None = None
    owner: str | None = None  # None for a written case
    short_scheme: bool = False  # labelled with only the letters of sentences.jsonl


def targets(letters: str, *, short_scheme: bool) -> dict[Label, bool]:
    """What these letters say of each label. A label on which they are silent is left out."""
    said = {label: letter in letters for letter, label in LETTERS.items()}
    said[Label.TEST] |= said[Label.CI]
    silent: list[Label] = []
    if short_scheme:
        silent += _NOT_IN_SHORT_SCHEME
        if "F" in letters:
            silent += _OWNING_UP
        if "T" in letters:
            silent.append(Label.CI)
    elif TOPICS.isdisjoint(letters):
        silent += QUALIFIERS
    if "o" in letters:
        said = {label: label is Label.OTHERS for label in said}
        silent += (Label.RECAP, Label.WHOLE, Label.SOME)
    if "?" in letters:
        silent += [label for label, present in said.items() if present]
    return {label: present for label, present in said.items() if label not in silent}


def key_of(reply: str) -> str:
    return hashlib.sha1(reply.encode("utf-8", "replace")).hexdigest()[:12]


def rows_of(path: Path) -> Iterator[dict]:
    with path.open(encoding="utf-8-sig") as file:
        yield from map(json.loads, filter(str.strip, file))


def published(data: Path) -> Iterator[Case]:
    """The replies that came with their labels."""
    for row in rows_of(data / "sentences.jsonl"):
        spans = [tuple(span) for span in row["spans"]]
        yield Case(row["request"], row["reply"], spans, owner=owner_of(row), short_scheme=True)


def labelled(data: Path) -> Iterator[Case]:
    """The replies in `data` whose labels are kept here."""
    lines = (HERE / "labels.txt").read_text(encoding="utf-8").splitlines()
    labels = {key: rest for key, *rest in map(str.split, lines)}
    for owner, request, reply in _replies(data):
        if found := labels.pop(key_of(reply), None):
            letter, *spans = found
            asked = None if letter == "-" else Asked(letter)
            yield Case(request, reply, list(map(_span, spans)), asked, owner)
    if labels:
        print(f"{len(labels)} labelled replies are not in {data}, so the weights will differ.")


def written() -> Iterator[Case]:
    for path in sorted((HERE / "written").glob("*.txt")):
        for block in ("\n" + path.read_text(encoding="utf-8")).split("\n@")[1:]:
            opening, *lines = filter(str.strip, block.split("\n"))
            reply, spans = "", []
            for line in lines:
                letters, _, text = line.partition(" ")
                spans.append((len(reply), len(reply) + len(text), letters.strip("-")))
                reply += text + "\n"
            yield Case(opening[2:], reply, spans, Asked(opening[0]))


def _span(written: str) -> Span:
    start, end, letters = written.split(":")
    return int(start), int(end), letters


def owner_of(row: dict) -> str:
    return row["source"].partition("/")[0]


def _replies(data: Path) -> Iterator[tuple[str, str, str]]:
    for name in ("wide.jsonl", "pool.jsonl", "labelled.jsonl"):
        for row in rows_of(data / name):
            yield owner_of(row), row["request"], row["reply"]
    for path in sorted(data.glob("logs/*/*.jsonl")):
        if log := files.identify(path):
            for logged in files.turns_in(log):
                yield path.parent.name, logged.turn.request, logged.turn.reply
