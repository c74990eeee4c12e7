"""Sending and following a run in this process, on a real hub and with commands in place of an agent."""

import threading
from pathlib import Path

import pytest

from onrecord import limits
from onrecord.control.state import TurnRow
from onrecord.errors import Unavailable
from onrecord.node import local
from onrecord.tools import show
from onrecord.tools.caller import connect
from onrecord.tools.create import Created
from onrecord.turn import Receipt
from onrecord.workflows import run as runs

pytestmark = pytest.mark.system


@pytest.fixture
def owner(inside):
    return connect()


def command(owner, line, **more):
    return runs.fields_for(owner, line, runner="command", **more)


def test_a_run_is_followed_to_its_verdicts_and_a_follow_up_goes_on_from_its_work(owner, project):
    seen = []
    first = runs.run(owner, command(owner, "echo one > new", test="test -e new"), seen.append)
    kinds = [type(update) for update in seen]
    assert kinds[0] is Created and kinds.index(Receipt) < kinds.index(TurnRow)
    assert (first.outcome, first.awaits) == ("done", ())
    assert ("ci", "pass") in [(verdict.name, verdict.value) for verdict in first.verdicts]
    second = runs.say(owner, first.id, "cat new")
    assert (second.id, second.receipts[-1].output.strip()) == (first.id, "one")
    assert not (project.root / "new").exists()


def test_an_interrupt_stops_the_run(owner):
    interrupt = threading.Event()

    def once_running(update):
        if isinstance(update, Receipt):
            interrupt.set()

    view = runs.run(owner, command(owner, "sleep 600"), once_running, interrupt)
    assert (view.outcome, view.reason) == ("stopped", "Stopped by owner.")


def test_a_commands_node_leaves_other_commands_records_alone(owner):
    other, node = runs.begin(owner, command(owner, "true"))
    node.close()
    assert runs.run(owner, command(owner, "true")).outcome == "done"
    local.settle(owner)
    assert show.show(owner, other.id).outcome is None
    assert runs.work_off(owner, other.id, threading.Event()).outcome == "done"


def test_a_record_that_cannot_run_here_is_not_sent(owner):
    with pytest.raises(Unavailable):
        runs.run(owner, runs.fields_for(owner, "Fix add", runner="openai"))  # no model, no key
    assert not list(owner.state.unclaimed("local", (False, True)))


@pytest.mark.parametrize("layered_from", [1, 1000])
def test_work_too_large_to_collect_is_kept_on_disk(owner, monkeypatch, layered_from):
    monkeypatch.setattr(limits, "BUNDLE", limits.MB)
    monkeypatch.setattr(limits, "LAYERED_FILES", layered_from)
    view = runs.run(owner, command(owner, "echo fixed > notes; head -c 2M /dev/urandom > data"))
    assert view.outcome == "failed" and "over the limit" in view.reason
    kept = Path(view.reason.partition("kept in ")[2].removesuffix("."))
    assert (kept / "notes").read_text() == "fixed\n" and not (kept / ".git").exists()
