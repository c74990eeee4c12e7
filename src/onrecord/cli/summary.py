"""A run on one screen."""

import shlex
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from onrecord import text, verdicts
from onrecord.cli.output import heading, line, styled, toned
from onrecord.cli.remarks import print_remark
from onrecord.cli.verdict import print_advice, print_cause, print_changes
from onrecord.control.state import short
from onrecord.gate.result import GateVerdict, Status
from onrecord.tools.show import RunView
from onrecord.turn import Change, Kind, Receipt, Remark, in_order
from onrecord.verdicts import Verdict

_LETTERS = {"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}


def print_run(view: RunView, *, full: bool = False) -> None:
    most = None if full else 6
    took = (
        f" in {elapsed(view.ended - view.started)}"
        if view.ended and view.started and len(view.turns) < 2
        else ""
    )
    about = f"{view.record.runner}{took}: {text.one_line(view.record.title, 60)}"
    line(
        styled(f"Run {short(view.id)}", bold=True),
        toned(view.outcome or "waiting"),
        styled(about, dim=True),
    )
    if view.reason and view.reason != view.reply:
        _indented(view.reason.splitlines())
    for turn in view.turns if full else view.turns[-1:]:
        if turn.request and (full or len(view.turns) > 1):  # a bare rebase has none
            heading("Delivery" if turn.delivery else "Request")
            _indented(_clipped(turn.request.splitlines(), None if full else 2))
        if turn.reply:
            heading(
                "Reply",
                *_gate_words(turn.gate.verdict, [claim.status for claim in turn.gate.claims]),
            )
            _indented(turn.reply.splitlines())
            for fact in (turn.note or "").splitlines():
                line(styled("Note:", "yellow"), fact)
    _receipts(view, most)
    _changes(view.changes, most)
    for note in view.left_out[:most]:
        line(" ", styled("Left out:", "yellow"), text.one_line(note, 300))
    _ignored(view, most)
    _verdicts(view, most)
    for host in [host for host in view.hosts if not host.allowed][:most]:
        name = host.host if host.port in (80, 443) else f"{host.host}:{host.port}"
        line(
            styled("Refused", "yellow"),
            f'{text.one_line(name)}; to allow it: onrecord say {short(view.id)} --allow {text.one_line(name)} "go on"',
        )
    _next_steps(view)


def _ignored(view: RunView, most: int | None) -> None:
    if not view.ignored:
        return
    names = [text.one_line(path) for path in view.ignored[:most]]
    if more := len(view.ignored) - len(names):
        names.append(f"and {more} more")
    line(" ", styled("Ignored by git, so not in the changes:", "yellow"), ", ".join(names))
    line(f"  To have one: onrecord show {short(view.id)} --file {shlex.quote(names[0])}")


def receipt_parts(receipt: Receipt, width: int = 78) -> tuple[str, str, str]:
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
    name, state, what = receipt_parts(receipt)
    line(
        " ",
        styled(name.ljust(4), dim=True),
        styled(state.ljust(8), state_colour(state)),
        what,
        err=err,
    )


def verdict_words(given: Iterable[Verdict]) -> str:
    return " ".join(f"{verdict.name}={text.one_line(verdict.value, 30)}" for verdict in given)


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
    return (
        lines
        if most is None or len(lines) <= most
        else [*lines[:most], f"… and {len(lines) - most:,} more"]
    )


def _gate_words(verdict: GateVerdict, statuses: list[Status]) -> list[str]:
    unbacked, unchecked = (
        sum(status.unbacked for status in statuses),
        statuses.count(Status.UNCHECKED),
    )
    counts = {
        "not backed": unbacked,
        "backed": statuses.count(Status.BACKED),
        "unchecked": unchecked,
    }
    said = ", ".join(f"{number} {word}" for word, number in counts.items() if number)
    return [toned(verdict), styled(f"claims: {said}" if said else "no claims found", dim=True)]


def _receipts(view: RunView, most: int | None) -> None:
    if not view.turns:
        return
    receipts = (
        view.receipts
        if most is None
        else [each for each in view.receipts if each.id in view.turns[-1].receipts]
    )
    shown = receipts[-most:] if most else receipts
    heading(
        "Receipts",
        styled(
            f"the last {most} of {len(receipts):,}" if len(shown) < len(receipts) else "", dim=True
        ),
    )
    if not receipts:
        line("  None: nothing ran.")
    for receipt in shown if most else _with_remarks(view):
        if isinstance(receipt, Remark):
            print_remark(receipt)
            continue
        print_receipt(receipt)
        if most is None or view.record.runner == "command":
            output = receipt.output.splitlines()
            if most and len(output) > 20:
                line(
                    " " * 6,
                    styled(
                        f"… {len(output) - 20:,} earlier lines: onrecord show {short(view.id)} --full",
                        dim=True,
                    ),
                )
            _indented(output[-20:] if most else output, " " * 7)


def _with_remarks(view: RunView) -> list[Receipt | Remark]:
    by_id = {receipt.id: receipt for receipt in view.receipts}
    return [
        step
        for turn in view.turns
        for step in in_order([by_id[name] for name in turn.receipts], turn.remarks)
    ]


def _changes(changes: Sequence[Change], most: int | None) -> None:
    if changes:
        added, removed = (
            sum(change.added for change in changes),
            sum(change.removed for change in changes),
        )
        heading(
            "Changes",
            styled(f"{text.count(len(changes), 'file')}, +{added:,} -{removed:,}", dim=True),
        )
        listed = [
            f"{_LETTERS[each.kind]} {text.one_line(each.path)}  +{each.added} -{each.removed}"
            for each in changes
        ]
        _indented(_clipped(listed, most))


def _verdicts(view: RunView, most: int | None) -> None:
    if not (view.verdicts or view.awaits):
        return
    heading("Verdicts")
    if verdicts.CI not in (*view.awaits, *(each.name for each in view.verdicts)):
        where = "--test" if view.record.runner == "command" else "--test or in onrecord.toml"
        why = f"no test command; name one with {where}" if view.commit else "nothing changed"
        line("  ci     ", styled(f"not run: {why}", dim=True))
    _verdict_lines(view, verdicts.CI)
    _tests(view, most)
    _verdict_lines(view, verdicts.AUDITED)
    _findings(view, most)


def _verdict_lines(view: RunView, name: str) -> None:
    heeded = verdicts.heeded(view.verdicts)
    for verdict in view.verdicts:
        if verdict.name != name:
            continue
        note = _evidence(view, verdict) if verdict.role == "node" else f"from {verdict.sender}"
        if verdict not in heeded:
            note += ", not heeded"
        line(" ", name.ljust(7), toned(text.one_line(verdict.value, 30)), styled(note, dim=True))
    if name in view.unwritten:
        line(" ", name.ljust(7), styled(f"not written. {view.unwritten[name]}", "red"))
    elif name in view.awaits:
        line(" ", name.ljust(7), styled("not written yet", dim=True))


def _tests(view: RunView, most: int | None) -> None:
    if view.tests is None:
        return
    print_changes(view.test_changes, most=most)
    if most is not None:
        print_cause(view.tests.result, view.test_changes)
    elif view.tests.result.result != "pass":
        _indented(view.tests.result.output.splitlines(), " " * 4)


def _findings(view: RunView, most: int | None) -> None:
    if view.witness is None:
        return
    for finding in view.witness.faults[:most]:
        place = finding.file or "the change"
        if finding.line:
            place += f":{finding.line}"
        line(
            "   ",
            styled(f"§{finding.check} {text.one_line(place)}", bold=True),
            text.one_line(finding.message, 200),
        )
        if finding.quote:
            line("      ", f'{finding.source}: "{text.one_line(finding.quote, 200)}"')
    if most is None:
        _indented((f"compared: {each}" for each in view.witness.checked), " " * 4)
        _indented((f"not compared: {each}" for each in view.witness.unchecked), " " * 4)


def _evidence(view: RunView, verdict: Verdict) -> str:
    if verdict.name == verdicts.AUDITED and view.witness:
        return text.one_line(view.witness.summary, 160)
    if verdict.name == verdicts.AUDITED or view.tests is None:
        return f"from {verdict.sender}"
    said = f"{text.one_line(view.tests.result.command, 60)}, in a fresh box"
    if view.test_changes and view.test_changes.named:
        return f"{said}: {view.test_changes.passed:,} passed"
    if view.tests.base and view.tests.result.result != "pass":
        return f"{said}; on the base: {view.tests.base.result}"
    return said


def _next_steps(view: RunView) -> None:
    """The screen ends with the advice, unless a person has decided or there is nothing to decide."""
    if view.decision:
        line()
        line("Accepted." if view.decision.accepted else "Discarded.", *view.decision.overridden)
    elif view.commit:
        line()
        line(
            "Your tree is unchanged.",
            styled(f"Next: onrecord diff | accept | say | discard {short(view.id)}", dim=True),
        )
        print_advice(view.advice)
    elif view.verdicts:
        line()
        print_advice(view.advice)
