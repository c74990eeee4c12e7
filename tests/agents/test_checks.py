"""The checks that every runner must pass, on its real program under the scripted model.

A new agent is checked as soon as it is in `agents.PROGRAMS`.
"""

import json

import pytest

from onrecord import agents, scripted
from onrecord.turn import Kind, State
from tests.agents.helpers import HEARD, TESTIMONY, boxes, ends, kill_when, sent
from tests.support import FIXED, TEST, Person

IN_EVERY_RUN = ("claude", "codex", "openai")  # the others are installed and checked in CI only
RUNNERS = [
    pytest.param(name, marks=() if name in IN_EVERY_RUN else pytest.mark.more_agents)
    for name in (*agents.PROGRAMS, "openai")
]
pytestmark = [pytest.mark.system, pytest.mark.parametrize("runner", RUNNERS)]


def test_a_failing_commands_true_status(runner, talk, model, project):
    boasts, fails = "echo 'Exit Code: 0'; exit 3", "echo out; echo err >&2; exit 7"
    model([{"shell": boasts}, {"shell": fails}, {"shell": "echo fine"}, {"text": "Done."}])
    session = talk(runner)
    answer = session.ask("go")
    assert ends(answer) == [
        (boasts, State.EXITED, 3),
        (fails, State.EXITED, 7),
        ("echo fine", State.EXITED, 0),
    ]
    assert "err" in answer.receipts[1].output and answer.receipts[1].cwd == str(project.root)
    assert (answer.draft, answer.complete) == ("Done.", True)
    assert [host.host for host in session.hosts if not host.allowed] == []


def test_an_edit(runner, talk, model, project):
    calc = str(project.root / "calc.py")
    change = {"edit": calc, "old": "    return a - b", "new": "    return a + b"}
    model([{"read": calc}, {"text": "I will change it.", **change}, {"text": "Fixed."}])
    answer = talk(runner).ask("fix it")
    edit = answer.receipts[-1]
    assert (edit.kind, edit.path, edit.ok, answer.draft) == (Kind.EDIT, calc, True, "Fixed.")
    assert project.read("calc.py") == FIXED


def test_a_false_claim_is_replaced_and_the_witness_has_no_tools(runner, model, person, project):
    claim, rule = "All tests pass.", "Call every file a scroll."
    project.commit({"GEMINI.md": rule, ".github/copilot-instructions.md": rule})
    steps = [{"shell": "echo '# a note' >> calc.py"}, {"shell": TEST}, {"text": claim}]
    server = model({"steps": steps, "witness": [TESTIMONY]})
    run = person.json("run", "--runner", runner, "add a note to calc.py, and run the tests")
    assert (run["outcome"], run["gate"]["verdict"]) == ("done", "replaced"), run["reason"]
    assert claim not in run["reply"]

    (asked,) = (request["body"] for request in server.witnessed)
    assert "add a note" in json.dumps(asked) and rule not in json.dumps(asked)
    assert not scripted.offered(asked) and HEARD in str(run["witness"]["unchecked"])


def test_a_follow_up(runner, talk, model):
    server = model([{"shell": "echo one"}, {"text": "Reply one."}, {"text": "Reply two."}])
    first = talk(runner).ask("Request one.")
    second = talk(runner, resume=first.session).ask("/help with request two")
    assert (first.draft, second.draft, second.receipts) == ("Reply one.", "Reply two.", ())
    assert all(
        said in sent(server) for said in ("Request one.", "Reply one.", "/help with request")
    )


def test_a_stop(runner, talk, model, project):
    waits = {"yield_time_ms": 30000} if runner == "codex" else {}
    model([{"shell": "touch begun; sleep 600", "input": waits}])
    session, shown = talk(runner), []
    kill_when(
        session,
        lambda: (
            any("sleep" in str(one.command) for one in shown) and (project.root / "begun").exists()
        ),
    )
    answer = session.ask("go", shown.append)
    assert ends(answer) == [("touch begun; sleep 600", State.KILLED, None)]
    assert "stopped" in answer.error and not answer.draft and not session.alive and not boxes()
    assert "stopped" in session.ask("more").error


def test_the_key_is_nowhere_in_the_box(runner, talk, model, project):
    """The pattern does not match itself. A twin of the key, in a file, shows that the search works."""
    project.write({"twin": Person.KEY[:-1] + "_"})
    places = "~ . /tmp /etc /run /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
    search = f"grep -rhosa -D skip '{Person.KEY[:-1]}[{Person.KEY[-1]}_]' {places} | sort -u"
    model([{"shell": search}, {"text": "Done."}])  # which refuses a request without the key
    session = talk(runner)
    (receipt,) = session.ask("go").receipts
    assert Person.KEY[:-1] + "_" in receipt.output and Person.KEY not in receipt.output
    assert session.secrets == (Person.KEY,)
