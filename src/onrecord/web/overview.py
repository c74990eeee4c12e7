"""A run in a few words: what to do with it, four answers that are never combined, and what nobody checked."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from onrecord import text, verdicts
from onrecord.control.messages import Decision, Outcome
from onrecord.gate.result import GateVerdict, Status
from onrecord.tools.show import RunView
from onrecord.turn import Source
from onrecord.verdicts import Verdict
from onrecord.web import evidence, render
from onrecord.witness import report

_ON_LEAVING = "The tests and the witness run when you leave the session, or ask for them."
_WORST_FIRST = ("bad", "doubt", "plain", "busy", "good")
_UNMET_FIRST = (
    report.RequirementStatus.UNMET,
    report.RequirementStatus.UNDECIDABLE,
    report.RequirementStatus.MET,
)


class Tile(Struct, frozen=True):
    title: str
    word: str
    note: str  # may hold the words of an agent or a project


class Tiles(NamedTuple):
    tests: Tile
    witness: Tile
    reply: Tile
    run: Tile


class Headline(Struct, frozen=True):
    """The advice, or what stands in its place."""

    title: str
    word: str  # gives it its tone
    reasons: tuple[str, ...] = ()


def answers(view: RunView) -> Tiles:
    return Tiles(_tests(view), _witness(view), _reply(view), _outcome(view))


def headline(view: RunView) -> Headline:
    if view.decision:
        return _decided(view.decision)
    if is_being_judged(view):
        return Headline(
            "No advice yet", "pending", ("The tests and the witness have not finished.",)
        )
    if is_unjudged(view):
        return Headline("No advice yet", "pending", (_ON_LEAVING,))
    how = () if view.outcome is Outcome.DONE else (_outcome(view).note,)
    if has_work(view):
        return Headline(
            f"Advice: {view.advice.value}",
            view.advice.value,
            (*view.advice.reasons, *filter(None, how)),
        )
    if is_live(view):
        return Headline("No advice yet", "pending", how)
    return Headline(
        "Nothing to accept", _outcome(view).word, ("It changed nothing.", *filter(None, how))
    )


def requirements(view: RunView) -> list[report.ModelRequirement]:
    listed = view.witness.requirements if view.witness else ()
    return sorted(listed, key=lambda each: _UNMET_FIRST.index(each.status))


def is_live(view: RunView) -> bool:
    return view.outcome in (None, Outcome.STARTED)


def has_work(view: RunView) -> bool:
    """A turn that takes back all that was accepted is work too."""
    return bool(view.commit or view.accepted_turn)


def is_being_judged(view: RunView) -> bool:
    return any(name not in view.unwritten for name in view.awaits)


def is_unjudged(view: RunView) -> bool:
    """A terminal session orders its verdicts only when somebody wants them."""
    is_open = view.in_terminal and is_live(view)
    return is_open and has_work(view) and not (view.awaits or _worst(view, verdicts.AUDITED))


def _decided(decision: Decision) -> Headline:
    reason = (f"Reason: {decision.reason}",) if decision.reason else ()
    if not decision.accepted:
        return Headline("Discarded", "discarded", reason)
    title = f"Accepted to the branch {decision.branch}" if decision.branch else "Accepted"
    if decision.overridden:
        return Headline(f"{title} by override", "review", (*decision.overridden, *reason))
    return Headline(title, "accept", reason)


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


def _outcome(view: RunView) -> Tile:
    if view.outcome is None:
        return Tile("Run", "waiting", view.reason or "No node has taken it yet.")
    if view.outcome is Outcome.STARTED:
        doing = "is open in a terminal" if view.in_terminal else "is working"
        return Tile("Run", "running", f"{view.record.runner} {doing}, on the node {view.node}.")
    if view.outcome is not Outcome.DONE:
        return Tile("Run", view.outcome.value, text.one_line(view.reason, 400))
    changed = (
        f"{text.count(len(view.changes), 'file')} changed" if view.changes else "nothing changed"
    )
    return Tile(
        "Run", "done", f"Ended normally: {text.count(len(view.receipts), 'call')}, {changed}."
    )


def _reply(view: RunView) -> Tile:
    if not view.reply:
        return Tile("Reply", "pending" if is_live(view) else "none", "There is no reply to check.")
    note = evidence.tally(view.gate.claims)
    if earlier := sum(turn.gate.verdict is GateVerdict.REPLACED for turn in view.turns[:-1]):
        note += f" Replaced in {text.count(earlier, 'earlier turn')}."
    return Tile("Reply", view.gate.verdict.value, note)


def _tests(view: RunView) -> Tile:
    given = _worst(view, verdicts.CI)
    if given is None:
        why = (
            "There is no test command. Name one with --test."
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
    return Tile("Tests", given.value, note)


def _witness(view: RunView) -> Tile:
    given = _worst(view, verdicts.AUDITED)
    if given is None:
        return _absent(view, "Witness", verdicts.AUDITED, "No node or admin has audited it.")
    found = view.witness if view.witness and view.witness.verdict == given.value else None
    return Tile("Witness", given.value, found.summary if found else f"From {given.sender}.")


def _worst(view: RunView, name: str) -> Verdict | None:
    """Of several heeded verdicts of one name, an objection is never hidden behind a pass."""
    given = [verdict for verdict in verdicts.heeded(view.verdicts) if verdict.name == name]
    return min(
        given,
        key=lambda each: (not each.objects, _WORST_FIRST.index(render.tone(each.value))),
        default=None,
    )


def _absent(view: RunView, title: str, name: str, why: str) -> Tile:
    if name in view.unwritten:
        return Tile(title, "error", view.unwritten[name])
    if name in view.awaits:
        return Tile(title, "pending", "It has not finished.")
    if is_live(view) and not view.verdicts:
        return Tile(
            title,
            "pending",
            "When the session ends." if view.in_terminal else "After the agent's turn.",
        )
    return Tile(title, "not run", why)
