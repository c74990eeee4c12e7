"""`attach`: watch a live run and give it turns. Unlike an agent program's own remote control, it leaves a record."""

import os
import select
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from onrecord import config
from onrecord.control.state import short
from onrecord.errors import BadInput, OnrecordError, Unavailable
from onrecord.node import local
from onrecord.tools import reading, sending
from onrecord.tools.caller import Caller
from onrecord.tools.create import masking_warnings
from onrecord.workflows import run as runs
from onrecord.workflows.feed import Feed, Phase, Watcher


def attach(
    caller: Caller, name: str | None, keyboard: int, watcher: Watcher, leave: threading.Event
) -> None:
    local.settle(caller)
    first = reading.find_run(caller, name)
    if runs.is_settled(caller, first.id):
        raise BadInput(
            f"Run {short(first.id)} has ended.",
            f"Continue it with `onrecord say {short(first.id)} TEXT`.",
        )
    began, when = time.monotonic(), datetime.now(UTC).isoformat(timespec="seconds")
    # Also on arrival: a terminal that is killed writes no second post.
    sending.note(
        caller, "attach", first.id, {"summary": f"{caller.user} attached at {when}"}, first.place
    )
    feed, typed = Feed(caller, first.id), b""
    try:
        while not leave.is_set():
            with suppress(Unavailable):
                caller.sync()
            for update in feed.news():
                watcher(update)
            if runs.is_settled(caller, first.id):
                break
            if select.select([keyboard], [], [], max(caller.ledger.poll_seconds, 0.1))[0]:
                if not (more := os.read(keyboard, 65536)):
                    break
                *lines, typed = (typed + more).split(b"\n")
                for said in filter(bytes.strip, lines):
                    _say(caller, first.id, said.decode(errors="replace"), watcher)
    finally:
        seconds = max(round(time.monotonic() - began), 1)
        said_so = f"{caller.user} was attached from {when} for {config.duration(seconds)}"
        sending.note(
            caller,
            "attach",
            first.id,
            {"summary": said_so, "from": when, "seconds": seconds},
            first.place,
        )


def _say(caller: Caller, conversation: str, words: str, watcher: Watcher) -> None:
    try:
        runs.say_detached(caller, conversation, words)
    except OnrecordError as error:
        watcher(Phase(f"Not sent. {error}"))
        return
    for warning in masking_warnings(words):
        watcher(Phase(warning))
