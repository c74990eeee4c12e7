"""`onrecord witness sample`. The ledger is imported only when it runs, since `witness` needs none."""

import sys
import time
from typing import TYPE_CHECKING

import click

from onrecord import text
from onrecord.cli.output import emit_json, heading, json_option, line, patch_line, styled

if TYPE_CHECKING:
    from onrecord.tools.caller import Caller
    from onrecord.workflows.sampling import Drift, Sample

_DIFF_LINES = 200
_CHOICES = ("agree", "disagree", "skip", "quit")
_SYNONYMS = {"y": "agree", "yes": "agree", "n": "disagree", "no": "disagree"}
_QUESTION = "Is the verdict right? [a]gree, [d]isagree, [s]kip, [q]uit: "


@click.command()
@click.option(
    "--count",
    type=click.IntRange(0, 100),
    default=5,
    show_default=True,
    help="0 shows only the drift.",
)
@click.option(
    "--agree", metavar="ID", help="Record that you agree with this verdict, and ask nothing."
)
@click.option("--disagree", metavar="ID", help="Record that you disagree with it.")
@click.option("--reason", default="", help="Why, for the record.")
@json_option
def sample(count: int, agree: str | None, disagree: str | None, reason: str, as_json: bool) -> None:
    """Agree or disagree with past verdicts, and see drift.

    Each is shown with the user's words and the diff. Your answer goes in the ledger, and changes no verdict.
    """
    named = [name for name in (agree, disagree) if name is not None]
    if len(named) > 1 or (reason and not named):
        raise click.UsageError("Give one of --agree and --disagree.")
    from onrecord.tools.caller import connect
    from onrecord.workflows import sampling

    caller = connect()
    if named:
        sampling.answer(caller, named[0], agree=agree is not None, reason=text.well_formed(reason))
    drawn = [] if named else sampling.draw(caller, count)
    if as_json:
        emit_json({"samples": drawn, "drift": sampling.drift(caller)})
        return
    _review(caller, drawn)
    drift = sampling.drift(caller)
    if not drift.verdicts:
        line(
            'The ledger holds no verdicts of the witness. Each run adds one: onrecord run "what to do"'
        )
        return
    if count and not (drawn or named):
        line("You have answered on every verdict.")
    _print_drift(drift)


def _review(caller: "Caller", drawn: list["Sample"]) -> None:
    from onrecord.workflows import sampling

    for number, each in enumerate(drawn, 1):
        when = time.strftime("%Y-%m-%d", time.localtime(each.time))
        line(
            styled(f"Verdict {each.id[:10]}", bold=True),
            styled(f"{number} of {len(drawn)}, given {when}", dim=True),
        )
        _print_sample(each)
        choice = _choose()
        if choice in ("agree", "disagree"):
            reason = _read("Why? (optional) ") if choice == "disagree" else None
            sampling.answer(caller, each.id, agree=choice == "agree", reason=reason or "")
        line()
        if choice == "quit":
            break


def _choose() -> str:
    while (typed := _read(_QUESTION)) is not None:
        word = _SYNONYMS.get(typed.lower(), typed.lower())
        for choice in _CHOICES:
            if word and choice.startswith(word):
                return choice
    return "quit"


def _read(question: str) -> str | None:
    """None at the end of input."""
    click.echo(question, nl=False)
    typed = sys.stdin.readline()
    if not (typed and sys.stdin.isatty()):
        click.echo()
    return text.well_formed(typed.strip()) if typed else None


def _print_sample(each: "Sample") -> None:
    from onrecord.cli.witness_report import print_report

    for number, words in enumerate(each.turns, 1):
        heading(f"Turn {number}")
        offer = (
            f"\n(confirming an offer that a model drafted: {words.offer})" if words.offer else ""
        )
        for written in (words.text + offer).splitlines():
            line(" ", written)
    line()
    lines = (each.diff or "").split("\n")[:-1]
    for written in lines[:_DIFF_LINES]:
        line(" ", patch_line(text.cut(written, 400)))
    if len(lines) > _DIFF_LINES:
        rest = f"onrecord diff {each.run[:10]}" if each.run else f"see check-in {each.checkin[:10]}"
        line(" ", styled(f"… and {len(lines) - _DIFF_LINES:,} more lines: {rest}", dim=True))
    if each.diff == "":
        line("  Nothing changed.")
    elif not lines:
        line("  The diff needs commits that are not on this machine.")
    line()
    print_report(each.witness)
    line()


def _print_drift(drift: "Drift") -> None:
    line(
        styled("Agreement", bold=True),
        f"{drift.overall.reviewed:,} of {text.count(drift.verdicts, 'verdict')} reviewed",
    )
    rows = (*drift.by_month, *drift.by_verdict)
    for row in rows:
        line(" ", row.label.ljust(max(len(each.label) for each in rows) + 1), str(row))
    line(drift.summary)
