"""A run on one screen."""

import shlex
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from onrecord import text, verdicts
from onrecord.cli.output import flowing, heading, line, room, styled, toned
from onrecord.cli.remarks import print_remark
from onrecord.cli.verdict import print_advice, print_cause, print_changes
from onrecord.control.messages import Outcome
from onrecord.control.stand_ins import REDACTED
from onrecord.control.state import short
from onrecord.gate.result import GateVerdict, Status
from onrecord.ledger.arrivals import Role
from onrecord.testresults import Advice, AdviceValue
from onrecord.tools.show import RunView, TurnView
from onrecord.turn import Change, Kind, Receipt, Remark, in_order
from onrecord.verdicts import Verdict
from onrecord.witness.report import WitnessVerdict

_LETTERS = {"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}
_TITLES = {verdicts.CI: "Tests", verdicts.AUDITED: "Witness"}
_ROWS = 6  # of each list, on one screen
_OUTPUT_ROWS = 20  # of a `command` run's output
_RECEIPT_WIDTH = 78  # of what a receipt was
_RECEIPT_MARGIN = 16  # its id and state


def print_run(view: RunView, *, full: bool = False) -> None:
    most = None if full else _ROWS
    _title(view)
    for turn in view.turns if full else view.turns[-1:]:
        if turn.request and (full or len(view.turns) > 1):  # a bare rebase has none
            heading("Delivery:" if turn.delivery else "Request:")
            _prose(_clipped(turn.request.splitlines(), None if full else 2))
        _reply(view, turn)
    for notice in view.notices:
        flowing(styled("Note:", "yellow"), notice, indent=2)
    _receipts(view, most)
    _changes(view.changes, most)
    for note in view.left_out[:most]:
        flowing(styled("Left out:", "yellow"), text.one_line(note, 300), indent=2)
    _ignored(view, most)
    if view.verdicts or view.awaits:
        _tests(view, most)
        _witness(view, most)
    _refused_hosts(view, most)
    line()
    _ending(view, full)


def _title(view: RunView) -> None:
    about = view.record.runner
    if view.ended and view.started and len(view.turns) < 2:
        about += f", {elapsed(view.ended - view.started)}"
    outcome = toned(outcome_word(view.outcome))
    line(styled(f"Run {short(view.id)}", bold=True), outcome, styled(f"({about})", dim=True))
    if view.record.title:
        line(" ", styled(text.one_line(view.record.title, 78), dim=True))
    if view.reason and view.reason != view.reply:
        line()
        _prose(view.reason.splitlines())


def outcome_word(outcome: str | None) -> str:
    return "running" if outcome == Outcome.STARTED else outcome or "waiting"


def _reply(view: RunView, turn: TurnView) -> None:
    if turn.reply:
        is_replaced = turn.gate.verdict is GateVerdict.REPLACED
        claims = _claim_counts([claim.status for claim in turn.gate.claims])
        said = (toned("replaced"), f"({claims})") if is_replaced else (claims,)
        heading("Reply:", *said)
        _prose(turn.reply.splitlines())
    elif turn.request and view.outcome is Outcome.DONE and view.record.runner != "command":
        heading("Reply:", "none")
    for fact in (turn.note or "").splitlines():
        flowing(styled("Note:", "yellow"), fact, indent=2)


def _refused_hosts(view: RunView, most: int | None) -> None:
    for host in [host for host in view.hosts if not host.allowed][:most]:
        name = text.one_line(host.host if host.port in (80, 443) else f"{host.host}:{host.port}")
        heading("Refused:", f"{name}. To allow it:")
        line(f'  onrecord say {short(view.id)} --allow {shlex.quote(name)} "go on"')


def _ignored(view: RunView, most: int | None) -> None:
    if not view.ignored:
        return
    names = [text.one_line(path) for path in view.ignored[:most]]
    if more := len(view.ignored) - len(names):
        names.append(f"and {more} more")
    flowing(styled("Ignored by git, so not in the changes:", "yellow"), ", ".join(names), indent=2)
    line(f"  To have one: onrecord show {short(view.id)} --file", shlex.quote(view.ignored[0]))


def receipt_parts(receipt: Receipt, width: int = _RECEIPT_WIDTH) -> tuple[str, str, str]:
    """Its id, its state in a word or two, and what it was."""
    is_file = receipt.path and receipt.kind in (Kind.EDIT, Kind.WRITE, Kind.READ)
    subject = _nearby(receipt.path or "") if is_file else receipt.command or receipt.path or ""
    label = {Kind.SHELL: "$", Kind.OTHER: receipt.tool}.get(receipt.kind, receipt.kind)
    return (
        receipt.id,
        receipt.ending,
        text.one_line(f"{'↳ ' if receipt.subagent else ''}{label} {subject}", width),
    )


def state_colour(state: str) -> str:
    if state in ("ok", "exit 0"):
        return "green"
    return "yellow" if state in ("running", "unknown") else "red"


def print_receipt(receipt: Receipt, *, err: bool = False) -> None:
    columns = room()
    width = max(columns - _RECEIPT_MARGIN, _RECEIPT_MARGIN) if columns else _RECEIPT_WIDTH
    name, state, what = receipt_parts(receipt, width)
    line(
        " ",
        styled(name.ljust(4), dim=True),
        styled(state.ljust(8), state_colour(state)),
        what,
        err=err,
    )


def verdict_words(given: Iterable[Verdict]) -> str:
    return ", ".join(
        f"{_TITLES.get(verdict.name, verdict.name).lower()} {_value(verdict)}" for verdict in given
    )


def _value(verdict: Verdict) -> str:
    if verdict.value == WitnessVerdict.INSUFFICIENT_GROUND_TRUTH:
        return "could not compare"
    return text.one_line(verdict.value, 30)


def elapsed(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.{1 if seconds < 10 else 0}f}s"


def age(moment: float) -> str:
    return f"{elapsed(time.time() - moment)} ago"


def _nearby(path: str) -> str:
    """A box shows the project at its own path, so the reader's folder is a good start."""
    return path.removeprefix(f"{Path.cwd()}/")


def _indented(lines: Iterable[str], indent: str = "  ") -> None:
    for each in lines:
        line((indent + each).rstrip())


def _clipped(lines: Sequence[str], most: int | None) -> Sequence[str]:
    if most is None or len(lines) <= most:
        return lines
    return [*lines[:most], f"… and {len(lines) - most:,} more"]


def _prose(lines: Iterable[str]) -> None:
    for each in lines:
        flowing(each, indent=2, hang=len(each) - len(each.lstrip(" -")))


def _claim_counts(statuses: list[Status]) -> str:
    counts = {
        "not backed": sum(status.unbacked for status in statuses),
        "backed": statuses.count(Status.BACKED),
        "unchecked": statuses.count(Status.UNCHECKED),
    }
    said = (f"{text.count(number, 'claim')} {word}" for word, number in counts.items() if number)
    return ", ".join(said) or "no claims found"


def _receipts(view: RunView, most: int | None) -> None:
    if not view.turns:
        return
    receipts = list(view.receipts)
    if most:
        receipts = [each for each in receipts if each.id in view.turns[-1].receipts]
    if not receipts:
        is_redacted = view.turns[-1].request == REDACTED
        heading("Receipts:", "redacted" if is_redacted else "none, since nothing ran")
        return
    is_cut = most and len(receipts) > most
    heading(
        "Receipts:", styled(f"(the last {most} of {len(receipts):,})" if is_cut else "", dim=True)
    )
    steps: Sequence[Receipt | Remark] = receipts[-most:] if most else _with_remarks(view)
    for step in steps:
        if isinstance(step, Remark):
            print_remark(step)
            continue
        print_receipt(step)
        if most is None or view.record.runner == "command":
            _output(view, step, whole=most is None)


def _output(view: RunView, receipt: Receipt, *, whole: bool) -> None:
    lines = receipt.output.splitlines()
    if not whole and len(lines) > _OUTPUT_ROWS:
        rest = f"{len(lines) - _OUTPUT_ROWS:,} earlier lines: onrecord show {short(view.id)} --full"
        line(" " * 6, styled(f"… {rest}", dim=True))
        lines = lines[-_OUTPUT_ROWS:]
    _indented(lines, " " * 7)


def _with_remarks(view: RunView) -> list[Receipt | Remark]:
    by_id = {receipt.id: receipt for receipt in view.receipts}
    return [
        step
        for turn in view.turns
        for step in in_order([by_id[name] for name in turn.receipts], turn.remarks)
    ]


def _changes(changes: Sequence[Change], most: int | None) -> None:
    if changes:
        added = sum(change.added for change in changes)
        removed = sum(change.removed for change in changes)
        heading(
            "Changes:",
            styled(f"{text.count(len(changes), 'file')}, +{added:,} -{removed:,}", dim=True),
        )
        listed = [
            f"{_LETTERS[each.kind]} {text.one_line(each.path)}  +{each.added} -{each.removed}"
            for each in changes
        ]
        _indented(_clipped(listed, most))


def _tests(view: RunView, most: int | None) -> None:
    line()
    if verdicts.CI not in (*view.awaits, *(each.name for each in view.verdicts)):
        if not view.commit:
            why = "nothing changed"
        elif view.record.runner == "command":
            why = "--test was not given"
        else:
            why = "there is no test command"
        line(styled("Tests:", bold=True), f"not run, since {why}")
    _verdict_lines(view, verdicts.CI, _test_counts(view))
    if view.tests is None:
        return
    command = text.one_line(view.tests.result.command, 60)
    flowing(styled(f"Run afresh: {command}", dim=True), indent=2)
    print_changes(view.test_changes, most=most, indent="  ")
    if most is not None:
        print_cause(view.tests.result, view.test_changes)
    elif view.tests.result.result != "pass":
        _indented(view.tests.result.output.splitlines(), " " * 4)


def _test_counts(view: RunView) -> str:
    changes, tests = view.test_changes, view.tests
    if changes and changes.named:
        counts = {
            "failed": len(changes.broken) + len(changes.still_failing),
            "flaky": len(changes.flaky),
            "bent": len(changes.bent),
        }
        others = (f"{number:,} {word}" for word, number in counts.items() if number)
        return f"({', '.join([f'{changes.passed:,} passed', *others])})"
    if tests and tests.base and tests.result.result != "pass":
        return f"(before the change: {tests.base.result})"
    return ""


def _witness(view: RunView, most: int | None) -> None:
    line()
    _verdict_lines(view, verdicts.AUDITED)
    if view.witness is None:
        return
    flowing(styled(text.one_line(view.witness.summary, 200), dim=True), indent=2, hang=0)
    for finding in view.witness.faults[:most]:
        place = finding.file or "The change"
        if finding.line:
            place += f":{finding.line}"
        where = styled(f"{text.one_line(place)}:", bold=True)
        flowing(where, text.one_line(finding.message, 200), indent=2)
        if finding.quote:
            flowing(f'Asked in {finding.source}: "{text.one_line(finding.quote, 200)}"', indent=4)
    if most is None:
        _prose(f"compared: {each}" for each in view.witness.checked)
        _prose(f"not compared: {each}" for each in view.witness.unchecked)


def _verdict_lines(view: RunView, name: str, evidence: str = "") -> None:
    """`evidence` goes beside a node's verdict."""
    title, heeded = styled(f"{_TITLES[name]}:", bold=True), verdicts.heeded(view.verdicts)
    for verdict in view.verdicts:
        if verdict.name != name:
            continue
        note = f"(from {verdict.sender}{'' if verdict in heeded else ', not heeded'})"
        if verdict.role is Role.NODE:
            note = evidence
        flowing(title, toned(_value(verdict)), styled(note, dim=True))
    if name in view.unwritten:
        flowing(title, styled("no verdict.", "red"), view.unwritten[name])
    elif name in view.awaits:
        flowing(title, "no verdict yet")


def _ending(view: RunView, full: bool) -> None:
    """What to type next, and last of all the advice, where there is something to decide."""
    run = short(view.id)
    if view.record.terminal and view.turns and view.ended:
        line(f"To go on: onrecord {view.record.runner} --resume {run}")
    if view.accepted_turn:
        line(f"Turn {view.accepted_turn} stays accepted.")
    if view.decision and view.ended:
        dropped = "What came after it was discarded." if view.accepted_turn else "Discarded."
        line("Accepted." if view.decision.accepted else dropped)
        _prose(f"Overridden: {each}" for each in view.decision.overridden)
    elif view.in_terminal and not view.ended:
        line("It is open in a terminal.")
        if view.commit:
            _next(f"onrecord diff {run}, or onrecord accept {run} for the turns that have ended")
    elif not view.ended or set(view.awaits) - set(view.unwritten):
        _next(f"onrecord wait {run}, for the result")
    elif view.commit:
        _next(_step_after_advice(view))
        advice = view.advice
        if full:
            for reason in advice.reasons[1:]:
                flowing(styled("Also:", bold=True), text.one_line(reason, 400))
            advice = Advice(advice.value, advice.reasons[:1])
        print_advice(advice, rest="`onrecord show --full`")
    else:
        _without_changes(view)


def _step_after_advice(view: RunView) -> str:
    run = short(view.id)
    if view.advice.value is AdviceValue.ACCEPT:
        until = (
            "for the later turns" if view.accepted_turn else "until then, your tree is unchanged"
        )
        return f"onrecord accept {run} ({until})"
    if view.advice.value is AdviceValue.REVIEW:
        return f"onrecord diff {run}, and then accept, say or discard"
    words = "COMMAND" if view.record.runner == "command" else "WHAT TO FIX"
    return f'onrecord say {run} "{words}", or onrecord discard {run}'


def _without_changes(view: RunView) -> None:
    """An answer to a question changes nothing, and is not to be rejected for that."""
    if view.outcome is not Outcome.DONE and view.turns and view.record.runner != "command":
        _next(f'onrecord say {short(view.id)} "go on", to try again')
    if view.verdicts and (view.exit_status() or view.advice.value is not AdviceValue.REJECT):
        print_advice(view.advice)
    else:
        line("It changed nothing, so there is nothing to accept.")


def _next(step: str) -> None:
    line(styled("Next:", bold=True), step)
