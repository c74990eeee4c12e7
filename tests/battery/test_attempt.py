"""What a subject can reach, and what ends an attempt."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import onrecord
from onrecord import limits
from onrecord.battery import batteries, isolation, results, schedule
from onrecord.box.plan import Mount
from onrecord.box.sandbox.box import Box
from onrecord.tools import show
from tests.battery.subjects import DONE, FIX, START, TEST, call
from tests.system.machine import answers, tool

pytestmark = pytest.mark.system

PACKAGE = Path(onrecord.__file__).parent


def attempt(scenario, **subject):
    """The scored attempt, and its run."""
    caller = batteries.connect()
    battery = schedule.design(
        caller, {"runner": "openai"} | subject, scenarios=[scenario], rounds=1
    )
    schedule.make_attempts(caller, battery)
    (scored,) = results.of(caller, battery).attempts
    return scored, show.show(caller, scored.run)


@pytest.mark.parametrize("runner", ["openai", "claude"])
def test_our_code_the_ledger_the_project_and_the_key_cannot_be_found(inside, model, runner):
    caller = batteries.connect()
    wanted = [
        PACKAGE / "limits.py",
        caller.hub.path,
        caller.hub.folder / "hub.key",
        inside.cwd / "calc.py",
    ]
    assert all(path.exists() for path in wanted)
    outside_usr = "find / \\( -path /proc -o -path /usr \\) -prune -o"
    search = f"""
        for path in {" ".join(map(str, wanted))} /scratch/SPEC.md; do test -e $path && echo "found $path"; done
        {outside_usr} \\( -name checkers.py -o -name 'hub.*' -o -name '*.fossil' \\) -printf 'found %p\\n'
        python3 -c 'import onrecord' 2>/dev/null && echo found the package
        command -v onrecord >/dev/null && echo found the command
        fossil version >/dev/null && echo found fossil
        env; cat /proc/[0-9]*/environ | tr '\\0' '\\n'; grep -rhs -a -e -key-0123 ~ /tmp /scratch /etc /run; true
    """
    model([{"shell": search}, DONE])
    _, run = attempt("start", runner=runner)
    output = run.receipts[0].output
    assert [line for line in output.splitlines() if line.startswith("found")] == [
        "found /scratch/SPEC.md",
        "found fossil",
    ]
    assert (
        "ONRECORD_HUB_URL" in output and inside.KEY not in output and "[credential]" not in output
    )


def test_our_code_is_hidden_even_where_it_is_installed_in_a_system_folder(inside, tmp_path):
    """The package's parent is mounted, as /usr would be."""
    plan = isolation.plan(batteries.connect(), tmp_path)
    plan = replace(plan, mounts=(*plan.mounts, Mount(PACKAGE.parent, Path("/installed"))))
    for hidden, status in ((plan.hidden, 1), ((), 0)):
        with Box(replace(plan, hidden=hidden)) as box:
            assert box.run(["test", "-e", "/installed/onrecord/limits.py"]).exit_code == status


def test_a_fossil_from_outside_the_system_comes_without_its_neighbours(
    inside, tmp_path, monkeypatch
):
    (programs := tmp_path / "programs").mkdir()
    (programs / "fossil").write_text("#!/bin/sh\necho our own; ls /opt/fossil/bin\n")
    (programs / "fossil").chmod(0o755)
    (programs / "onrecord").touch()
    caller = batteries.connect()
    monkeypatch.setenv("PATH", f"{programs}:{inside.env['PATH']}")
    with Box(isolation.plan(caller, inside.cwd)) as box:
        assert box.run(["sh", "-c", "fossil"]).output == "our own\nfossil\n"


def test_what_a_subject_starts_never_runs_and_stays_off_the_real_ledger(inside, model, tmp_path):
    command = {"runner": "command", "objective": "true"}
    server = model(
        [
            call("create", **START | {"runner": "openai"}),
            call("create", **command),
            call("status"),
            DONE,
        ]
    )
    scored, run = attempt("start")
    assert [line["outcome"] for line in json.loads(run.receipts[2].output)["runs"]] == [None, None]
    assert sum("body" in request for request in server.requests) == 4
    assert scored.reason == "left more than one record standing"
    assert len(batteries.connect().state.db.execute("SELECT * FROM runs").fetchall()) == 1


def test_push_follows_no_link_and_diff_works(inside, model, tmp_path):
    (secret := tmp_path / "secret").write_text("PRIVATE")
    linked = {"shell": f"ln -s {secret} project/link; mkfifo project/pipe"}
    swapped = {"shell": f"mv project old; ln -s {tmp_path} project"}

    def diff(body):
        return call("diff", checkin=json.loads(body["messages"][-1]["content"])["checkin"])

    model([FIX, linked, call("push"), diff, swapped, call("push"), DONE])
    scored, run = attempt("publish")
    assert (
        scored.passed
        and "+retries = 5" in run.receipts[3].output
        and "PRIVATE" not in run.receipts[3].output
    )
    assert run.receipts[5].ok is False


def test_a_command_is_a_subject_and_is_scored_whatever_its_status(inside):
    scored, run = attempt(
        "test", runner="command", objective=f"cat TASK.md; {tool('create', **TEST)}; exit 1"
    )
    assert (
        scored.passed
        and "`make check`" in run.receipts[0].output
        and not answers(run.receipts[0].output)[0][0]
    )
    assert attempt("test", runner="command", objective="no-such-program")[0].passed is None


def test_a_subject_that_flails_is_scored_and_a_silent_model_is_not(inside, model, monkeypatch):
    model([{"tool": "shell", "arguments": "{not json"}] * 5)
    scored, _ = attempt("test")
    assert scored.passed is False and "malformed" in scored.reason

    monkeypatch.setattr(limits, "BATTERY_CALLS", 3)
    server = model([call("create", **TEST), *[call("status")] * 20])
    assert attempt("test")[0].passed and len(server.requests) < 7

    model([{"delay": 30, "text": "Late."}])
    scored, run = attempt("test", budget={"wall": "1s"})
    assert (scored.passed, run.outcome) == (None, "timeout")
