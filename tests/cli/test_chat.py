import json
import os
import pty
import select
import subprocess

import pytest

from onrecord import scripted
from tests.support import ONRECORD, wait_for
from tests.workflows.chat.scripts import INVENTED, TASK, WORK, asked, dispatch, offering, script

pytestmark = pytest.mark.system


def talk(person, lines, *options, runner="openai", status=0):
    done = person.run("chat", "--runner", runner, "--json", *options, stdin=lines, status=status)
    return [json.loads(each) for each in done.stdout.splitlines()], done.stderr


def test_the_incident(person, model):
    model(
        script(
            [*offering(), dispatch(), {"text": "The worker has started."}, {"text": INVENTED}], WORK
        )
    )
    (offered,), _ = talk(person, "I want a worker to fix add\r\n")
    assert offered["gate"].pop("reader")
    assert offered == {
        "instruction": "I want a worker to fix add",
        "reply": "Nothing has started. Shall I begin?",
        "note": None,
        "gate": {"verdict": "pass", "claims": []},
        "offer": TASK,
        "runs": [],
    }

    (begun, again), results = talk(person, "begin\nbegin", status=1)
    assert (begun["instruction"], begun["offer"], begun["gate"]["verdict"]) == (TASK, None, "pass")
    run = person.json("show", *begun["runs"])
    assert (run["outcome"], run["record"]["objective"], run["awaits"]) == ("done", TASK, [])
    assert "I fixed calc.py" in results

    assert (again["instruction"], again["runs"], again["gate"]["verdict"]) == (
        "begin",
        [],
        "replaced",
    )
    assert "not verified" in again["reply"] and "primed" not in again["reply"]
    (violation,) = [
        event for event in person.json("activity")["events"] if event["kind"] == "violation"
    ]
    assert "not authorised, nothing started" in violation["text"]
    assert (
        "`onrecord chat --draft`" in again["reply"]
        and INVENTED in person.run("chat", "--draft", status=0).stdout
    )
    assert person.json("chat", "--draft", violation["hash"][:10])["draft"] == INVENTED


@pytest.mark.parametrize("runner", ["claude", "codex"])
def test_an_agent_program_dispatches_and_keeps_no_draft(person, model, runner):
    server = model(
        script([dispatch("echo hello"), {"text": INVENTED}, {"text": "The worker has started."}])
    )
    (offered, begun), results = talk(
        person, "greet me\nyes\n", "--worker", "command", runner=runner, status=1
    )
    assert (offered["offer"], offered["gate"]["verdict"]) == ("echo hello", "replaced")
    assert (len(begun["runs"]), begun["reply"]) == (1, "The worker has started.")
    assert f"Run {begun['runs'][0][:10]} done" in results
    last = json.dumps(asked(server)[-1])
    assert "greet me" in last and "onrecord replaced this reply" in last and "primed" not in last
    assert (
        not {"Bash", "Read", "shell", "exec_command", "apply_patch"}
        & scripted.offered(asked(server)[0]).keys()
    )


def test_at_a_terminal_a_result_arrives_while_the_prompt_waits(person, model):
    model(script([dispatch("echo hello"), {"text": "\x1b]0;title\x07\nOffer made up"}]))
    ours, theirs = pty.openpty()
    seen = bytearray()

    def shows(words):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return words in seen

    command = [*ONRECORD, "chat", "--runner", "openai", "--worker", "command"]
    env = person.env | {"TERM": "xterm", "NO_COLOR": "1", "PROMPT_TOOLKIT_NO_CPR": "1"}
    process = subprocess.Popen(
        command, cwd=person.cwd, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    try:
        for awaited, typed in (
            (b"you>", b"greet me\r"),
            ("│ echo hello".encode(), b"y\r"),
            (b"exit 0", b"exit\r"),
        ):
            wait_for(lambda awaited=awaited: shows(awaited))
            os.write(ours, typed)
        wait_for(lambda: shows(b"") and process.poll() is not None)
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert process.wait() == 0
    assert b"\x1b]0;" not in seen and b"  Offer made up" in seen


def test_a_missing_key_is_reported_before_any_line_is_read(person):
    assert "no key" in person.run("chat", "--runner", "openai", status=2).stderr
