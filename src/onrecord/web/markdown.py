"""A run as Markdown, for a pull request.

Whatever a person, an agent or a project wrote goes in a code span or block, where no link, mention or tag can act. None
of it goes in a table, whose cells end at any `|`.
"""

import re
from collections.abc import Iterable, Iterator

from onrecord import limits, verdicts
from onrecord.control.state import short
from onrecord.tools.markdown import block, span
from onrecord.tools.show import RunView
from onrecord.web import evidence, overview, render
from onrecord.witness.report import Finding

_WORD = re.compile(r"(?:[A-Za-z]+|[0-9]{1,6})[,.;:]?")
_LIST = limits.MARKDOWN // 15  # characters in each list
_NOTE = 300  # characters


def run(view: RunView) -> str:
    parts = [
        f"## onrecord run {span(short(view.id))}",
        *_section("Decision", _list(_decision(view))),
        *_section("Advice", _list(_advice(view))),
        *_section("Checks", _list(_answer(each) for each in overview.answers(view))),
        *_section("Tests", _list(_tests(view))),
        *_section("Requirements", _list(_requirements(view))),
        *_section("Request", block(_requests(view))),
        *_section("Reply", block(view.reply) if view.reply else ""),
        *_section("Note from onrecord", block(view.note) if view.note else ""),
        *_section("Claims", _list(_claims(view))),
        *_section("Findings", _list(_findings(view))),
        *_section("Changes", _list(_changes(view))),
        *_section(
            "Not checked", _list(f"{who}: {note(what)}" for who, what in overview.gaps(view))
        ),
        *_section("Verdicts", _list(_verdicts(view))),
        *_section("Hosts asked for", _list(_hosts(view))),
        f"Receipts and drafts: `onrecord show {short(view.id)} --html`",
    ]
    return "\n\n".join(parts) + "\n"


def note(words: str) -> str:
    """Bare if it is only words and small numbers, as most of our own notes are."""
    is_plain = len(words) <= _NOTE and all(map(_WORD.fullmatch, words.split(" ")))
    return words if is_plain else span(words, _NOTE)


def _section(title: str, body: str) -> list[str]:
    return [f"### {title}", body] if body else []


def _list(items: Iterable[str]) -> str:
    lines, size, more = [], 0, 0
    for item in items:
        size += len(item) + 3
        if size <= _LIST:
            lines.append(f"- {item}")
        else:
            more += 1
    if more:
        lines.append(f"- and {more:,} more")
    return "\n".join(lines)


def _status(word: str) -> str:
    has_tone = render.tone(word) != "plain" and " " not in word
    if has_tone or word in ("done", "none", "not run"):
        return f"{render.sign(word)} **{render.spoken(word)}**".removeprefix("• ")
    return span(word, 30)


def _answer(answer: overview.Tile) -> str:
    said = f"{answer.title}: {_status(answer.word)}"
    return f"{said}. {note(answer.note)}" if answer.note else said


def _requests(view: RunView) -> str:
    asked = [turn.request for turn in view.turns] or [view.record.title]
    if len(asked) == 1:
        return asked[0]
    return "\n\n".join(f"[{at}] {each}" for at, each in enumerate(asked, 1))


def _decision(view: RunView) -> Iterator[str]:
    if view.accepted_turn:
        yield f"Turn {view.accepted_turn} stays accepted"
    if decision := view.decision:
        word = "Accepted" if decision.accepted else "Discarded"
        yield f"{word}: {span(decision.reason, 300)}" if decision.reason else word
        yield from (f"Overridden: {span(each, 300)}" for each in decision.overridden)


def _advice(view: RunView) -> Iterator[str]:
    if view.commit and not view.decision:
        for reason in view.advice.reasons:
            yield f"{_status(view.advice.value)}: {note(reason)}"


def _tests(view: RunView) -> Iterator[str]:
    if changes := view.test_changes:
        for group in changes.groups:
            for name in group.names:
                cause = f": {span(changes.causes[name], 200)}" if name in changes.causes else ""
                yield f"**{group.label}** {span(name)}{cause}"
        yield from map(note, changes.doubts)


def _requirements(view: RunView) -> Iterator[str]:
    for each in overview.requirements(view):
        yield f"{_status(each.status)} {span(each.quote, 300)}"


def _claims(view: RunView) -> Iterator[str]:
    shown = evidence.receipts(view.receipts, view.gate.claims)
    said = evidence.said(view.reply, None, view.gate.claims, shown, "")
    for pair in said.pairs:
        lines = [f"{_status(pair.claim.status)} {span(pair.claim.text)}"]
        if pair.claim.reason and pair.claim.status.unbacked:
            lines.append(span(pair.claim.reason, 200))
        for each in pair.receipts:
            last = f": {span(each.tail(1), 100)}" if each.tail(1) and each.label == "$" else ""
            lines.append(f"{span(each.brief, 100)} → {each.ending}{last}")
        yield "\n  - ".join(lines)


def _findings(view: RunView) -> Iterator[str]:
    if view.witness is None:
        return
    for fault in view.witness.faults:
        place = span(fault.place) if fault.file else ""
        source = fault.source if isinstance(fault, Finding) else span(fault.source)
        head = f"**§{fault.check} {fault.check.label}** {place}"
        yield f"{head}\n  - {span(fault.message, 300)}\n  - asked in {source}: {span(fault.quote, 300)}"


def _changes(view: RunView) -> Iterator[str]:
    for each in view.changes:
        yield f"{span(each.path)} {each.kind}, +{each.added:,} −{each.removed:,}"


def _verdicts(view: RunView) -> Iterator[str]:
    heeded = verdicts.heeded(view.verdicts)
    for each in view.verdicts:
        yield f"`{each.name}` {_status(each.value)} from {span(each.sender)}{'' if each in heeded else ', not heeded'}"


def _hosts(view: RunView) -> Iterator[str]:
    for each in view.hosts:
        yield f"{span(f'{each.host}:{each.port}')} {'allowed' if each.allowed else '**refused**'}"
