"""`chat`. A reply is always indented, so that no model can imitate the system's own lines."""

import os
import select
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import Any

import click

from onrecord import limits, text
from onrecord.cli import progress, summary
from onrecord.cli.environment_options import agent_options
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.control.offers import Offer
from onrecord.control.state import short
from onrecord.errors import OnrecordError
from onrecord.gate.result import GateVerdict
from onrecord.tools.caller import connect
from onrecord.workflows.chat.conversation import Chat, ChatChoices, Exchange
from onrecord.workflows.chat.transcript import ChatTurn, Transcript
from onrecord.workflows.chat.workers import Result

_RECALLED = 3  # turns shown on resuming
_LEAVING = ("exit", "quit", "/exit", "/quit")
_printing = threading.Lock()  # results arrive on other threads


@click.command()
@click.option(
    "--runner",
    metavar="NAME",
    help="Whom you talk to. By default, the installed agent.",
)
@click.option("--model", help="By default, the agent program's own choice.")
@click.option(
    "--worker", metavar="RUNNER", help="Who does the work. By default, the same runner and model."
)
@click.option("--template", metavar="NAME", help="An admin's named defaults for the workers.")
@click.option("--sign-in", is_flag=True, help="Use the agent program's stored sign-in.")
@click.option(
    "--new", is_flag=True, help="Begin a new conversation. By default your latest goes on."
)
@click.option(
    "--draft",
    is_flag=False,
    flag_value="",
    metavar="[TURN]",
    help="Print replaced drafts, and exit.",
)
@agent_options
@json_option
def chat(draft: str | None, as_json: bool, **chosen: Any) -> None:
    """Talk to a model that can only propose runs. Nothing starts until you answer its offer with a bare "yes".

    Every reply passes the gate. With piped input, each line is a turn, and the command waits for its runs to end.
    """
    caller = connect()
    if draft is not None:
        transcript = Transcript(caller)
        _print_drafts([transcript.find(draft)] if draft else transcript.replaced(), as_json)
        return
    with Chat(caller, ChatChoices(**chosen), lambda result: _print_result(result, as_json)) as talk:
        if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
            _at_terminal(talk)
        else:
            _from_pipe(talk, as_json)
    sys.exit(talk.exit_status)


def _from_pipe(talk: Chat, as_json: bool) -> None:
    with progress.interruption() as interrupt:
        for typed in _lines(sys.stdin.fileno(), interrupt):
            exchange = talk.say(typed, interrupt)
            with _printing:
                _emit(exchange) if as_json else _print_exchange(talk, exchange)
        talk.workers.wait(interrupt)


def _lines(source: int, interrupt: threading.Event) -> Iterator[str]:
    """Of a line past the limit, only enough is kept for it to be refused."""
    held, most = bytearray(), 4 * limits.REQUEST + 4
    while not interrupt.is_set():
        if not select.select([source], [], [], 0.1)[0]:
            continue
        read = os.read(source, 1 << 16)
        lacks_last_newline = bool(held) and not read
        *ended, rest = (b"\n" if lacks_last_newline else read).split(b"\n")
        for piece in ended:
            if not interrupt.is_set():
                yield (held + piece).decode("utf-8-sig", "replace")
            held.clear()
        held += rest[: most - len(held)]
        if not read:
            return


def _at_terminal(talk: Chat) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import InMemoryHistory
    from prompt_toolkit.patch_stdout import patch_stdout

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(3))  # so that the runs are stopped, and not lost
    past = talk.transcript.entries()
    _greet(talk, past)
    session = PromptSession[str](
        history=InMemoryHistory([entry.line for entry in past if entry.line])
    )

    def at_work() -> str:
        return f"{text.count(talk.workers.busy, 'run')} at work" if talk.workers.busy else ""

    ahead = bytearray()
    while True:
        # It waits for a fresh Enter, so that a "yes" typed early cannot confirm an offer that was not yet shown.
        keys = text.without_colour(ahead.decode(errors="ignore"))
        begun = "".join(key if key.isprintable() else " " for key in keys)
        ahead.clear()
        try:
            with patch_stdout(raw=True):
                typed = session.prompt(
                    [("bold", "you> ")], default=begun, rprompt=at_work, refresh_interval=0.5
                )
        except KeyboardInterrupt:
            continue
        except EOFError:
            break
        if typed.strip().lower() in _LEAVING:
            break
        if typed.strip():
            with _thinking(cancel := threading.Event(), ahead):
                exchange = talk.say(typed, cancel)
            with _printing:
                _print_exchange(talk, exchange)
    if talk.workers.busy:
        line(
            f"Waiting for {text.count(talk.workers.busy, 'run')}.",
            styled("Ctrl-C stops the work.", dim=True),
        )
    with progress.interruption() as interrupt:
        talk.workers.wait(interrupt)


@contextmanager
def _thinking(cancel: threading.Event, ahead: bytearray) -> Iterator[None]:
    """A spinner, since nobody may read a reply before the gate has. What is typed meanwhile goes to `ahead`.

    Ctrl-C is read as a key, because as a signal it would reach the workers' helper processes too.
    """
    from prompt_toolkit.input import create_input
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    over, source = threading.Event(), sys.stdin.fileno()

    def listen() -> None:
        while not over.is_set():
            if select.select([source], [], [], 0.03)[0]:
                read = os.read(source, 4096)
                ahead.extend(read)
                if b"\x03" in read or not read:
                    ahead.clear()
                    cancel.set()
                    return

    spinner = Spinner("dots", "Ctrl-C gives up on this reply", style="dim")
    with create_input().raw_mode(), Live(spinner, console=Console(), transient=True):
        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        try:
            yield
        finally:
            over.set()
            listener.join()


def _greet(talk: Chat, past: list[ChatTurn]) -> None:
    resumed = " Your latest conversation goes on; --new begins another." if past else ""
    line(
        styled(f"Chat with {talk.runner}.", bold=True), styled(f"Ctrl-D leaves.{resumed}", dim=True)
    )
    line()
    for entry in past[-_RECALLED:]:
        line(styled(f"you> {text.one_line(entry.line or '(confirmed on a page)', 200)}", dim=True))
        for each in text.cut(entry.turn.reply, 600).splitlines():
            line(" ", styled(each, dim=True))
        line()
    if offer := talk.show_offer():
        _print_offer(talk, offer)
        line()


def _emit(exchange: Exchange) -> None:
    for notice in exchange.notices:
        line("onrecord:", notice, err=True)
    offer = exchange.offer and exchange.offer.instruction
    said = {"instruction": exchange.instruction, "reply": exchange.reply, "note": exchange.note}
    emit_json({**said, "gate": exchange.gate, "offer": offer, "runs": exchange.runs})


def _print_exchange(talk: Chat, exchange: Exchange) -> None:
    if exchange.gate.verdict is GateVerdict.REPLACED:
        line(styled("Reply", bold=True), toned(exchange.gate.verdict))
    for each in exchange.reply.splitlines():
        line(" ", each)
    for notice in (*(exchange.note or "").splitlines(), *exchange.notices):
        line(styled("Note:", "yellow"), text.one_line(notice, 1000))
    for name in exchange.runs:
        run = talk.caller.state.run(name)
        line(
            styled(f"Run {short(name)} started:", "green", bold=True),
            run.record.title if run else "",
        )
    if exchange.offer:
        _print_offer(talk, exchange.offer)
    line()


def _print_offer(talk: Chat, offer: Offer) -> None:
    worker = talk.worker_for(offer)
    who = ", ".join(
        f"{name} {worker[name]}" for name in ("runner", "model", "template") if name in worker
    )
    line(
        styled("Offer", "cyan", bold=True),
        styled(f"(nothing has started; {text.one_line(who, 200)})", dim=True),
    )
    for each in offer.instruction.splitlines():
        line(styled("│", "cyan"), each)
    left = summary.elapsed(offer.expires - time.time())
    line(
        styled(f'"yes" starts exactly this, and "no" withdraws it. It lapses in {left}.', dim=True)
    )


def _print_result(result: Result, as_json: bool) -> None:
    with _printing, redirect_stdout(sys.stderr) if as_json else nullcontext():
        if isinstance(result, OnrecordError):
            line("onrecord:", str(result))
        else:
            summary.print_run(result)
        line()


def _print_drafts(entries: list[ChatTurn], as_json: bool) -> None:
    if not entries and not as_json:
        line("No reply in your latest conversation was replaced.")
    for entry in entries:
        turn, name = entry.turn, entry.note.hash
        draft = turn.reply if turn.draft is None else turn.draft
        if as_json:
            gate = {"verdict": entry.facts.gate, "claims": turn.claims}
            emit_json(
                {"id": name, "line": entry.line, "draft": draft, "reply": turn.reply, "gate": gate}
            )
            continue
        about = (
            f"{summary.age(entry.note.time)}, {entry.note.sender}: {text.one_line(entry.line, 60)}"
        )
        line(
            styled(f"Turn {short(name)}", bold=True),
            toned(entry.facts.gate),
            styled(about, dim=True),
        )
        for each in draft.splitlines():
            line(" ", each)
        unbacked = {(each.start, each.reason): each for each in turn.claims if each.status.unbacked}
        for claim in unbacked.values():
            line(toned(claim.status), f'"{text.one_line(claim.text, 60)}": {claim.reason}')
        line()
