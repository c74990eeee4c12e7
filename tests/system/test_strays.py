"""Runs and ledgers that would otherwise be left behind."""

import shutil
import subprocess
import sys

# `run` up to the moment that it says "sent", and no further.
SEND = """
import sys
from onrecord.tools.caller import connect
from onrecord.workflows import run
caller = connect()
created, node = run.begin(caller, run.fields_for(caller, "touch ran", runner="command"))
print(created.id, flush=True)
sys.stdin.read()
"""


def test_a_run_killed_just_after_it_was_sent_is_lost(person):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", SEND], cwd=person.cwd, env=person.env, **pipes
    ) as command:
        run = command.stdout.readline().strip()
        assert person.json("show", run)["outcome"] is None
        command.kill()
    shown = person.json("show", run)
    assert (shown["outcome"], shown["receipts"]) == ("lost", [])
    assert "Nothing ran" in shown["reason"]


def test_a_renamed_project_keeps_its_ledger_and_a_copy_does_not_share_it(person, tmp_path):
    run = person.json("run", "--runner", "command", "--", "true", status=0)["id"]
    shutil.copytree(person.cwd, tmp_path / "copy")
    assert person.json("status", cwd=tmp_path / "copy")["runs"] == []
    for name in ("renamed", "again"):
        person.cwd = person.cwd.rename(tmp_path / name)
        assert person.json("show")["id"] == run
    person.run("run", "--runner", "command", "--", "true", status=0)
