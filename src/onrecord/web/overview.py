"""A run in a few words: four answers side by side, never combined, and what nobody checked."""

from collections.abc import Iterator

from msgspec import Struct

from onrecord import text, verdicts
from onrecord.control.messages import Outcome
from onrecord.gate.result import GateVerdict, Status
from onrecord.tools.show import RunView
from onrecord.turn import Source
from onrecord.verdicts import Verdict
from onrecord.web import evidence, render

_WORST_FIRST = ("bad", "doubt", "plain", "busy", "good")


class Answer(Struct, frozen=True):
    title: str
    word: str
    note: str  # may hold the words of an agent or a project
    section: str


def answers(view: RunView) -> tuple[Answer, ...]:
    return (_outcome(view), _reply(view), _tests(view), _witness(view))


def is_live(view: RunView) -> bool:
    return view.outcome in (None, Outcome.STARTED)


def gaps(view: RunView) -> Iterator[tuple[str, str]]:
    """Who did not check what."""
    tests, witness = _tests(view), _witness(view)
    for turn in view.turns:
        for claim in turn.gate.claims:
            if claim.status is Status.UNCHECKED:
                yield "Reply", f"“{text.one_line(claim.text, 200)}” {claim.reason}"
    if tests.word not in ("pass", "fail"):
        yield "Tests", tests.note
    if view.witness is None:
        yield "Witness", witness.note
    else:
        yield from (("Witness", each) for each in view.witness.unchecked)
        if view.witness.model is None:
            yield "Witness", "It used rules alone. No model read the change."
    if any(receipt.source is not Source.OBSERVED for receipt in view.receipts):
        yield (
            "Receipts",
            "Those marked as reported come from the agent program, and were not seen from outside its box.",
        )


def _outcome(view: RunView) -> Answer:
    if view.outcome is None:
        return Answer("Run", "waiting", view.reason or "No node has taken it yet.", "boundary")
    if view.outcome is Outcome.STARTED:
        return Answer(
            "Run", "running", f"{view.record.runner} is working on {view.node}.", "receipts"
        )
    if view.outcome is not Outcome.DONE:
        return Answer("Run", view.outcome.value, text.one_line(view.reason, 400), "receipts")
    changed = (
        f"{text.count(len(view.changes), 'file')} changed" if view.changes else "nothing changed"
    )
    return Answer(
        "Run",
        "done",
        f"Ended normally: {text.count(len(view.receipts), 'call')}, {changed}.",
        "receipts",
    )


def _reply(view: RunView) -> Answer:
    if not view.reply:
        return Answer(
            "Reply", "pending" if is_live(view) else "none", "There is no reply to check.", "reply"
        )
    note = evidence.tally(view.gate.claims)
    if earlier := sum(turn.gate.verdict is GateVerdict.REPLACED for turn in view.turns[:-1]):
        note += f" Replaced in {text.count(earlier, 'earlier turn')}."
    return Answer("Reply", view.gate.verdict.value, note, "reply")


def _tests(view: RunView) -> Answer:
    given = _worst(view, verdicts.CI)
    if given is None:
        why = (
            "No test command was run afresh. Name one with --test."
            if view.commit
            else "No tests were run afresh, since nothing changed."
        )
        return _absent(view, "Tests", verdicts.CI, why)
    note = f"From {given.sender}."
    changes = view.test_changes
    if view.tests and given.role == "node":
        note = f"{text.one_line(view.tests.result.command, 60)}, in a fresh box."
        if changes and changes.named:
            counts = [f"{len(group.names):,} {group.label}" for group in changes.groups]
            note += f" {', '.join([f'{changes.passed:,} passed', *counts])}."
        elif view.tests.base and view.tests.result.result != "pass":
            before = {"pass": " They passed before.", "fail": " They failed before too."}
            note += before.get(view.tests.base.result, "")
    return Answer("Tests", given.value, note, "verdicts")


def _witness(view: RunView) -> Answer:
    given = _worst(view, verdicts.AUDITED)
    if given is None:
        return _absent(view, "Witness", verdicts.AUDITED, "No node or admin has audited it.")
    report = view.witness if view.witness and view.witness.verdict == given.value else None
    section = "changes" if report and report.faults else "verdicts"
    return Answer(
        "Witness", given.value, report.summary if report else f"From {given.sender}.", section
    )


def _worst(view: RunView, name: str) -> Verdict | None:
    """Of several heeded verdicts of one name, an objection is never hidden behind a pass."""
    given = [verdict for verdict in verdicts.heeded(view.verdicts) if verdict.name == name]
    return min(
        given,
        key=lambda each: (not each.objects, _WORST_FIRST.index(render.tone(each.value))),
        default=None,
    )


def _absent(view: RunView, title: str, name: str, why: str) -> Answer:
    if name in view.unwritten:
        return Answer(title, "error", view.unwritten[name], "verdicts")
    if name in view.awaits:
        return Answer(title, "pending", "Ordered, and not written.", "verdicts")
    if is_live(view):
        return Answer(title, "pending", "After the agent's turn.", "verdicts")
    return Answer(title, "not run", why, "verdicts")
