"""`show`."""

import sys

import click

from onrecord.cli import summary
from onrecord.cli.output import emit_json, json_option, line
from onrecord.node.local import settle
from onrecord.tools import ignored_files, pull_request, review
from onrecord.tools import show as tool
from onrecord.tools.caller import LOCAL_NODE, connect


@click.command()
@click.argument("name", metavar="[RUN]", required=False)
@click.option(
    "--draft", is_flag=True, help="Show the reply as the model wrote it, before the gate."
)
@click.option("--full", is_flag=True, help="Every turn, and every receipt with its output.")
@click.option("--html", is_flag=True, help="Print one self-contained page.")
@click.option("--markdown", is_flag=True, help="Print the whole account as Markdown.")
@click.option("--pr", is_flag=True, help="Print a title and a description for a pull request.")
@click.option("--file", metavar="PATH", help="Print a file that it wrote to an ignored path.")
@json_option
def show(
    name: str | None,
    draft: bool,
    full: bool,
    html: bool,
    markdown: bool,
    pr: bool,
    file: str | None,
    as_json: bool,
) -> None:
    """Show a run: its reply, receipts, changes and verdicts. RUN may be a prefix, and defaults to your latest."""
    if html + markdown + (as_json or pr) > 1:
        raise click.UsageError("Choose one of --json, --html, --markdown and --pr.")
    caller = connect()
    settle(caller)
    if file is not None:
        _print_file(ignored_files.content(caller, name, file))
        return
    view = tool.show(caller, name, drafts=draft or html)
    if view.node != LOCAL_NODE:
        review.keep_branch(caller, view)
    if pr:
        _print_pull_request(pull_request.describe(caller, view), as_json)
    elif as_json:
        emit_json(view)
    elif html or markdown:
        from onrecord.web import share

        sys.stdout.buffer.write(
            (share.run_page(caller, view) if html else share.run_markdown(view)).encode()
        )
    elif draft:
        _print_drafts(view)
    else:
        summary.print_run(view, full=full)


def _print_file(content: bytes) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(content)
        return
    for each in content.decode(errors="replace").splitlines():
        line(each)


def _print_pull_request(described: pull_request.PullRequest, as_json: bool) -> None:
    if as_json:
        emit_json(described)
    else:
        line(f"{described.title}\n\n{described.description.rstrip()}")


def _print_drafts(view: tool.RunView) -> None:
    """The last turn's draft, after those of earlier turns that the gate replaced."""
    shown = [
        (number, turn) for number, turn in enumerate(view.turns, 1) if turn.draft != turn.reply
    ]
    if view.turns and view.turns[-1].draft == view.turns[-1].reply:
        shown.append((len(view.turns), view.turns[-1]))
    for number, turn in shown:
        if len(view.turns) > 1:
            line(f"Turn {number}:")
        line(turn.draft or "")
        for claim in turn.gate.claims:
            if claim.status.unbacked:
                line(f"  {claim.status}: {claim.reason}", *claim.receipts, err=True)
