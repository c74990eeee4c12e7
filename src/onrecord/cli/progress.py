"""Live progress on stderr: a few lines that update on a terminal, and plain lines elsewhere."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onrecord import text
from onrecord.cli import summary
from onrecord.cli.output import line, styled
from onrecord.cli.remarks import print_remark
from onrecord.control.state import short
from onrecord.tools.create import Created
from onrecord.turn import Receipt, Remark, State
from onrecord.workflows.feed import Phase, Update, Watcher

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_RECEIPTS, _OUTPUT_LINES = 10, 5  # the latest, on a terminal


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """An event that Ctrl-C sets. A second Ctrl-C leaves at once; boxes die with this process."""
    event = threading.Event()

    def handle(number: int, _: object) -> None:
        if event.is_set() and number == signal.SIGINT:
            os._exit(3)
        event.set()

    before = [signal.signal(number, handle) for number in _ENDING_SIGNALS]
    if before[-1] is signal.SIG_IGN:  # under nohup
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield event
    finally:
        for number, handler in zip(_ENDING_SIGNALS, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def watching(*, quiet: bool = False, hint: str = "Ctrl-C stops it") -> Iterator[Watcher]:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        with _live(hint) as watcher:
            yield watcher
    else:
        yield warn if quiet else plainly


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """A closed pipe, as after `| head`, ends neither the run nor its exit status."""
    try:
        yield
    except BrokenPipeError:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except BrokenPipeError:
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), stream.fileno())


def warn(update: Update) -> None:
    if isinstance(update, Created):
        note(update.warnings)


@reader_may_leave()
def note(warnings: tuple[str, ...]) -> None:
    for warning in warnings:
        line(styled("Note:", "yellow"), warning, err=True)


@reader_may_leave()
def introduce(update: Update) -> None:
    warn(update)
    if isinstance(update, Created) and update.endpoint:
        line(styled(f"Model: {update.endpoint}.", dim=True), err=True)


@reader_may_leave()
def plainly(update: Update) -> None:
    introduce(update)
    if isinstance(update, Created) and update.id:
        line(f"Run {short(update.id)} sent.", err=True)
    elif isinstance(update, Phase) and update.words:
        line(styled(update.words, dim=True), err=True)
    elif isinstance(update, Receipt) and update.state is not State.RUNNING:
        summary.print_receipt(update, err=True)


@reader_may_leave()
def with_remarks(update: Update) -> None:
    plainly(update)
    if isinstance(update, Remark):
        print_remark(update, err=True)


@contextmanager
def _live(hint: str) -> Iterator[Watcher]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    receipts: dict[str, Receipt] = {}
    spinner, began = Spinner("dots"), time.monotonic()
    name, rows = "", list[Text]()

    def screen() -> Group:
        clock = f"  {name}{summary.elapsed(time.monotonic() - began)}. {hint}."
        return Group(*rows, spinner, Text(clock, "dim"))

    def row(receipt: Receipt) -> Text:
        label, state, what = summary.receipt_parts(receipt)
        return Text.assemble(
            (f"  {label:<4} ", "dim"),
            (f"{state:<8} ", summary.state_colour(state)),
            what,
            no_wrap=True,
        )

    def watch(update: Update) -> None:
        nonlocal name, rows
        if isinstance(update, Created):
            name = f"Run {short(update.id)}, " if update.id else ""
            for warning in update.warnings:
                live.console.print(Text(text.printable(f"Note: {warning}")))
            if update.endpoint:
                live.console.print(Text(text.printable(f"Model: {update.endpoint}."), "dim"))
        elif isinstance(update, Phase):
            spinner.update(text=Text(text.one_line(update.words)))
        elif isinstance(update, Receipt):
            receipts[update.id] = update
        recent = deque(receipts.values(), maxlen=_RECEIPTS)
        running = []
        if recent and recent[-1].state is State.RUNNING:
            running = recent[-1].output.splitlines()[-_OUTPUT_LINES:]
        output = (Text(" " * 7 + text.one_line(each), "dim", no_wrap=True) for each in running)
        rows = [*map(row, recent), *output]

    with Live(
        get_renderable=screen, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as live:
        yield watch
