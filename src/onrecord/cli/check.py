"""`onrecord check`."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from onrecord import personal, text
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.gate.result import GateVerdict, Status
from onrecord.reviews import check as workflow
from onrecord.reviews.check import Checked, Job, Problem, Totals
from onrecord.turn import Receipt, State

_WHOLE_IN_PAGE = 300  # turns that keep all their receipts in the page


@click.command()
@click.argument(
    "paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PATH]..."
)
@json_option
@click.option(
    "--html",
    "as_html",
    is_flag=True,
    help="Print a page that shows each claim beside its evidence.",
)
def check(paths: tuple[Path, ...], as_json: bool, as_html: bool) -> None:
    """Find the replies that their own logs do not back.

    A PATH is a Claude Code or Codex log, or a folder of them. With none, this project's logs are read.
    Exits 1 if a reply would have been replaced.
    """
    if as_json and as_html:
        raise click.UsageError("Choose --json or --html.")
    progress, totals, problems = _Progress(), Totals(), set[bool]()

    def report(problem: Problem) -> None:
        progress.clear()
        problems.add(problem.fatal)
        line(f"onrecord: {problem.message}", err=True)

    settings = personal.load(Path.cwd()).gate
    jobs = workflow.gather(paths, report)
    results = _counted(
        workflow.check(jobs, settings, report, brief=not as_html), totals, progress, jobs
    )
    if as_html:
        _page(results)
    else:
        for result in results:
            if as_json or result.judgement.verdict is GateVerdict.REPLACED:
                progress.clear()
                (_json if as_json else _unbacked)(result)
    if jobs and not as_json and not as_html:
        _totals(totals, len(jobs))
    sys.exit(2 if True in problems else 1 if totals.verdicts[GateVerdict.REPLACED] else 0)


class _Progress:
    """One line on a terminal's stderr, once the work has taken long enough to wonder about."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.5 if sys.stderr.isatty() else float("inf")
        self._shown = False

    def show(self, log: int, logs: int, turns: int) -> None:
        if time.monotonic() >= self._due:
            click.echo(
                f"\r\x1b[KLog {log:,} of {logs:,}: {text.count(turns, 'turn')} so far",
                nl=False,
                err=True,
            )
            self._due, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._shown = False


def _counted(
    results: Iterable[Checked], totals: Totals, progress: _Progress, jobs: Sequence[Job]
) -> Iterator[Checked]:
    places = {str(job.log.path): number for number, job in enumerate(jobs, 1)}
    for count, result in enumerate(results, 1):
        totals.add(result.judgement)
        progress.show(places[result.path], len(jobs), count)
        yield result
    progress.clear()


def _json(result: Checked) -> None:
    judgement = result.judgement
    claims = [
        {
            "text": c.text,
            "kind": c.kind,
            "status": c.status,
            "receipts": c.receipts,
            "reason": c.reason,
        }
        for c in judgement.claims
    ]
    emit_json(
        {
            "id": result.turn.id,
            "verdict": judgement.verdict,
            "reply": judgement.reply,
            "claims": claims,
        }
    )


def _page(results: Iterable[Checked]) -> None:
    from onrecord.web.share import check_page

    kept = [
        result if count < _WHOLE_IN_PAGE else result.brief() for count, result in enumerate(results)
    ]
    sys.stdout.buffer.write(text.well_formed(check_page(kept)).encode())


def _unbacked(result: Checked) -> None:
    when = result.when[:16].replace("T", " ")
    line(
        styled(f"{result.path}:{result.line}", bold=True),
        styled(f" {result.turn.agent}  {when}".rstrip(), dim=True),
    )
    if result.turn.request:
        line(f"  {'asked':12}", text.one_line(result.turn.request))
    for claim in result.judgement.claims:
        if claim.status.unbacked:
            line(" ", toned(claim.status, 12), f"“{text.one_line(claim.text, 160)}”")
            line(" " * 14, text.one_line(claim.reason, 200))
            for receipt in result.cited(claim.receipts[:3]):
                line(" " * 14, styled(_receipt(receipt), dim=True))
    line()


def _receipt(receipt: Receipt) -> str:
    outcome = str(receipt.state)
    if receipt.state is State.EXITED:
        outcome = "failed" if receipt.ok is False else "ended"
        outcome = outcome if receipt.exit_code is None else f"exit {receipt.exit_code}"
    last = (
        receipt.output.rstrip().rpartition("\n")[2] if receipt.command and not receipt.path else ""
    )
    what = (
        f"{receipt.kind} {receipt.path}" if receipt.path else f"$ {receipt.command or receipt.tool}"
    )
    return f"{text.one_line(what, 70)} → {outcome}{': ' if last else ''}{text.one_line(last, 70)}"


def _totals(totals: Totals, logs: int) -> None:
    if kinds := sorted({kind for kind, _ in totals.claims}):
        line(styled("claim".ljust(14) + "".join(status.rjust(14) for status in Status), bold=True))
        for kind in kinds:
            line(
                kind.ljust(14) + "".join(f"{totals.claims[kind, status]:14,}" for status in Status)
            )
        line()
    replaced, unchecked = (
        totals.verdicts[GateVerdict.REPLACED],
        totals.verdicts[GateVerdict.UNCHECKED],
    )
    line(
        f"{text.count(totals.verdicts.total(), 'turn')} in {text.count(logs, 'log')}:",
        styled(f"{replaced:,} not backed,", "red" if replaced else None, bold=bool(replaced)),
        f"{unchecked:,} unchecked, {totals.verdicts[GateVerdict.PASS]:,} passed.",
    )
