"""`onrecord check`."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from onrecord import masking, personal, text
from onrecord.cli import check_report, findings, since
from onrecord.cli.output import emit_json, json_option, line
from onrecord.reviews import check as workflow
from onrecord.reviews.check import LogTask, Problem
from onrecord.reviews.checked import Checked, Totals

if TYPE_CHECKING:
    from onrecord.reviews.second_look import SecondLook

_LOOKS = 20  # replies that a model is asked about, by default


@click.command()
@click.argument(
    "paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PATH]..."
)
@since.option
@click.option("--all", "every", is_flag=True, help="List all that is not backed, however much.")
@findings.agent_options(
    "Send replies and their receipts to a model for a second look. It only adds notes, and costs tokens."
)
@click.option(
    "--looks",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"How many of the latest replies the model looks at. Default: {_LOOKS}.",
)
@json_option
@click.option(
    "--html",
    "as_html",
    is_flag=True,
    help="Print a page that shows each claim beside its evidence.",
)
def check(
    paths: tuple[Path, ...],
    since: float | None,
    every: bool,
    runner: str | None,
    model: str | None,
    wall: str | None,
    looks: int | None,
    as_json: bool,
    as_html: bool,
) -> None:
    """Find the replies that their own logs do not back.

    A PATH is an agent's log, or a folder of them. With none, this project's logs are read.
    Exits 1 if a reply was replaced, or would have been, and 2 if a path is no log or none was found.

    \b
    Logs are looked for here, unless the variable names another place:
      Claude Code  ~/.claude/projects       CLAUDE_CONFIG_DIR
      Codex        ~/.codex                 CODEX_HOME
      opencode     ~/.local/share/opencode  XDG_DATA_HOME, OPENCODE_DB
      Gemini CLI   ~/.gemini/tmp            GEMINI_CLI_HOME
      Copilot CLI  ~/.copilot               COPILOT_HOME
      Pi           ~/.pi/agent, ~/.omp/agent
                   PI_CODING_AGENT_DIR, PI_CODING_AGENT_SESSION_DIR

    In a folder, .jsonl, .ndjson, .json, .zst, .db, .sqlite, .sqlite3, .log and .txt files are tried. /dev/stdin reads a
    pipe. Hook events that were appended to a file are read too. Codex's hook events have no exit codes, and Gemini's
    stream-json lacks most.

    --since is in local time. It keeps a reply that has no date, and does not open a .jsonl file that was last written
    before then. The [gate] settings are those of the current folder's project.

    With --runner, each reply goes with its last 150 calls, masked and cut to 80 KB.
    """
    if as_json and as_html:
        raise click.UsageError("Choose --json or --html.")
    second = _second_look(runner, model, wall, looks)
    progress, totals, problems = _Progress(), Totals(), list[Problem]()

    def report(problem: Problem) -> None:
        progress.clear()
        problems.append(problem)
        line(f"onrecord: {problem.message}", err=True)

    settings = personal.load(Path.cwd()).gate
    found = workflow.gather(paths, report)
    jobs = workflow.written_since(found, since)
    brief = not (as_html or second)
    results = progress.reading(
        workflow.check(jobs, settings, report, brief=brief, since=since), jobs
    )
    if second:
        results = second.over(results, progress.looking)
        progress.clear()
    results = _counted(results, totals)
    if as_html:
        _page(results)
    elif as_json:
        for result in results:
            progress.clear()
            _json(result)
    elif found:
        check_report.findings(results, every=every)
        check_report.totals(totals, len(jobs))
    if second:
        _account_of(second)
    if any(problem.fatal for problem in problems):
        sys.exit(2)
    sys.exit(1 if totals.not_backed else 0)


def _second_look(
    runner: str | None, name: str | None, wall: str | None, looks: int | None
) -> "SecondLook | None":
    if runner is None and not (name or wall or looks):
        return None
    from onrecord.audit.model import chosen
    from onrecord.reviews.second_look import SecondLook

    if (model := chosen(runner, name, wall)) is None:
        raise click.UsageError("--looks needs --runner.")
    return SecondLook(model, looks or _LOOKS)


def _account_of(second: "SecondLook") -> None:
    for error in dict.fromkeys(second.errors):
        line(f"onrecord: a second look failed. {error}", err=True)
    said = [
        f"{second.model} looked at {second.looked:,} of the {second.candidates:,} replies that the gate let through,",
        f"for {text.count(second.tokens, 'token')}.",
    ]
    if second.dropped:
        said.append(f"Dropped as unverifiable: {text.count(second.dropped, 'doubt')}.")
    if second.looked < second.candidates and not second.errors:
        said.append("--looks N goes further back.")
    line("onrecord:", *said, err=True)


class _Progress:
    """One line on a terminal's stderr, once the work has taken long enough to wonder about."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.5 if sys.stderr.isatty() else float("inf")
        self._shown = False

    def reading(self, results: Iterable[Checked], jobs: Sequence[LogTask]) -> Iterator[Checked]:
        places = {str(job.log.path): number for number, job in enumerate(jobs, 1)}
        for count, result in enumerate(results, 1):
            if time.monotonic() >= self._due:
                turns = text.count(count, "turn")
                self._show(f"Log {places[result.path]:,} of {len(jobs):,}: {turns} so far")
            yield result
        self.clear()

    def looking(self, done: int, replies: int) -> None:
        if sys.stderr.isatty():
            self._show(f"Second look: {done:,} of {replies:,}")

    def _show(self, words: str) -> None:
        click.echo(f"\r\x1b[K{words}", nl=False, err=True)
        self._due, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._shown = False


def _counted(results: Iterable[Checked], totals: Totals) -> Iterator[Checked]:
    for result in results:
        totals.add(result)
        yield result


def _json(result: Checked) -> None:
    judgement = result.judgement
    claims = [
        {
            "text": c.text,
            "kind": c.kind,
            "status": c.status,
            "receipts": c.receipts,
            "reason": c.reason,
            "noted": c.noted,
        }
        for c in judgement.claims
    ]
    emit_json(
        {
            "id": result.turn.id,
            "verdict": judgement.verdict,
            "reply": judgement.reply,
            "claims": claims,
            "note": result.note,
            "agent": result.turn.agent,
            "when": result.when,
            "reader": judgement.reader,
            "struck": result.struck,
            "doubts": result.doubts,
        }
    )


def _page(results: Iterable[Checked]) -> None:
    from onrecord.web.share import check_page

    sys.stdout.buffer.write(text.well_formed(masking.mask(check_page(results))).encode())
