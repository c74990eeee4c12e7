"""A full disk, a locked ledger, a missing key and a newer format: each gives a clear message and loses nothing."""

import json
import shlex
import sqlite3
import subprocess

import pytest

from onrecord import limits
from tests.support import ONRECORD
from tests.system.machine import caller_of, create, ended

WRITE = ("run", "--runner", "command", "--", "true")


@pytest.fixture
def earlier(person):
    return person.json("run", "--runner", "command", "--", "echo kept > a.txt", status=0)


def intact(person, earlier):
    assert person.json("show", earlier["id"], status=0) == earlier
    person.run(*WRITE, status=0)
    person.run("verify", status=0)


def test_a_missing_key(person, earlier, tmp_path):
    key = caller_of(person).ledger.folder / "hub.key"
    key.rename(tmp_path / "key")
    assert "hub.key" in person.run(*WRITE, status=2).stderr
    assert person.json("show", status=0) == earlier
    person.run("accept", status=2)
    assert not (person.cwd / "a.txt").exists()  # no change to the tree without its record
    (tmp_path / "key").rename(key)
    intact(person, earlier)


def test_a_locked_ledger(person, earlier):
    db = sqlite3.connect(caller_of(person).hub.path, isolation_level=None)
    db.execute("BEGIN IMMEDIATE")
    assert person.json("show", status=0) == earlier
    assert "lock" in person.run(*WRITE, status=2).stderr
    db.close()
    intact(person, earlier)


def test_a_ledger_from_a_newer_release(person, earlier):
    db = sqlite3.connect(caller_of(person).hub.path, isolation_level=None)
    db.execute("UPDATE config SET value = 3 WHERE name = 'onrecord-format'")
    for command in (WRITE, ("show",)):
        assert "upgrade" in person.run(*command, status=2).stderr.lower()
    db.execute("UPDATE config SET value = 2 WHERE name = 'onrecord-format'")
    db.close()
    intact(person, earlier)


def test_a_damaged_index_says_to_delete_it(person, earlier):
    index = caller_of(person).index.path
    for side in index.parent.glob("index-*"):
        side.unlink()
    index.write_bytes(b"not a database" * 100)
    assert str(index) in person.run("show", status=2).stderr
    index.unlink()
    intact(person, earlier)


def test_a_full_disk(person):
    """The state folder is a small tmpfs, in a mount namespace of this test's own."""
    person.state.mkdir()
    onrecord = shlex.join(ONRECORD)
    script = f"""
        mount -t tmpfs -o size=8m tmpfs "$ONRECORD_HOME"
        {onrecord} run --runner command --json -- 'echo kept > a.txt' | tee "$HOME/first"
        cat /dev/zero > "$ONRECORD_HOME/filler" 2>/dev/null
        {onrecord} run --runner command --json -- true; echo $?
        rm "$ONRECORD_HOME/filler"
        {onrecord} show --json "$(cut -d'"' -f4 "$HOME/first")" && {onrecord} verify --json
    """
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    done = subprocess.run(command, cwd=person.cwd, env=person.env, capture_output=True, text=True)
    before, status, after, verified = map(json.loads, done.stdout.splitlines())
    assert (status, after, verified) == (2, before, {"problems": [], "redactions": []})
    assert "full" in done.stderr and "Traceback" not in done.stderr


def test_oversized_input_is_refused_and_nothing_is_written(person):
    request = "x" * (limits.REQUEST + 1)
    assert (
        "over the limit"
        in person.run("run", "--runner", "command", "-", stdin=request, status=2).stderr
    )
    assert "over the limit" in person.run("create", "-", stdin=request * 3, status=2).stderr
    assert person.json("status")["runs"] == []
    person.run(
        "create",
        "--dry-run",
        "-",
        stdin=json.dumps({"runner": "command", "objective": request[1:]}),
        status=0,
    )


def test_endless_output_is_cut_and_marked(person):
    run = person.json("run", "--runner", "command", "--wall", "2s", "--", "yes", status=3)
    output = run["receipts"][0]["output"]
    assert run["outcome"] == "timeout" and "[cut]" in output and len(output) <= limits.OUTPUT


@pytest.mark.parametrize(
    ("budget", "greedy"),
    [
        ({"disk": "4M"}, "head -c 40000000 /dev/zero > big; sleep 60"),
        (
            {"memory": "40M"},
            "python3 -c 'import time; kept = b\"x\" * 200_000_000; time.sleep(60)'",
        ),
    ],
)
def test_a_run_past_its_budget_fails_and_one_within_it_does_not(person, budget, greedy):
    over, within = (
        create(person, runner="command", objective=script, budget=budget, node="local")
        for script in (greedy, "true")
    )
    hub = caller_of(person)
    assert (ended(hub, over).outcome, ended(hub, within).outcome) == ("failed", "done")
    assert next(iter(budget)) in ended(hub, over).reason


def test_a_token_budget_ends_a_run(person, model):
    model([{"shell": "true"}] * 20)
    run = person.json(
        "run", "--runner", "openai", "--model", "m", "--tokens", "50", "work", status=3
    )
    assert run["outcome"] == "stopped" and "token" in run["reason"]
