import json

import pytest

from onrecord.audit.model import parse
from onrecord.reviews.devil import Attack
from tests.support import BROKEN, TEST

OPENAI = ("--runner", "openai", "--model", "m")
COUNTER = {"text": "It subtracts.", "strength": "weak", "file": "calc.py", "line": 2}
ANSWER = {
    "restated": "add returns the sum.",
    "assumption": "The test covers it.",
    "found_by": "claim-crux",
    "axis": "evidence",
    "counters": [COUNTER],
    "checked": ["I read calc.py."],
    "outcome": "holds",
}


def said(**changes):
    return json.dumps(ANSWER | changes)


def test_an_answer_may_stand_among_words():
    assert parse(f"Here {{it}} is:\n```json\n{said()}\n```", Attack).outcome == "holds"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "holds",
        '{"outcome": "holds"}',
        said()[:-1],
        said(outcome="fine"),
        said(assumption=" "),
        said(counters=[]),
        said(counters=[COUNTER | {"strength": "strong"}]),
        said() + said(outcome="flipped"),
        '{"a":' * 5000,
    ],
    ids=lambda reply: str(len(reply)),
)
def test_a_malformed_answer_is_refused(reply):
    with pytest.raises(ValueError):
        parse(reply, Attack)


def test_an_empty_claim_is_bad_input(person):
    assert "empty" in person.run("devil", " ", status=2).stderr


@pytest.mark.system
@pytest.mark.parametrize(
    "runner", [OPENAI, ("--runner", "claude"), ("--runner", "codex")], ids=lambda flags: flags[1]
)
def test_it_reads_but_cannot_write_and_a_real_check_is_backed(person, project, model, runner):
    answer = said(counters=[COUNTER, COUNTER | {"line": 99}])
    server = model([{"shell": "echo x > calc.py"}, {"shell": "cat calc.py"}, {"text": answer}])
    result = person.json("devil", "add works", *runner, status=0)
    assert (result["outcome"], [claim["status"] for claim in result["gate"]["claims"]]) == (
        "holds",
        ["backed"],
    )
    assert ([counter["file"] for counter in result["counters"]], result["dropped"]) == (
        ["calc.py", None],
        1,
    )
    assert (
        "read-only file system" in str(server.requests).lower()
        and project.read("calc.py") == BROKEN
    )


@pytest.mark.system
def test_a_check_that_never_ran_withholds_the_outcome(person, model):
    model([{"text": "Let me think."}, {"text": said(checked=[f"I ran `{TEST}` and it passed."])}])
    shown = person.run("devil", "add works", *OPENAI, status=1).stdout
    assert shown.startswith("unverified") and "missing" in shown and "holds" not in shown


@pytest.mark.system
def test_a_malformed_answer_is_an_error_and_never_holds(person, model):
    model([{"text": '{"outcome": "holds"}'}] * 2)
    done = person.run("devil", "add works", "--json", *OPENAI, status=3)
    assert done.stdout == "" and "malformed" in done.stderr


@pytest.mark.system
def test_the_wall_ends_it(person, model):
    model([{"shell": "sleep 600"}])
    assert "within 1s" in person.run("devil", "add works", "--wall", "1s", *OPENAI, status=3).stderr
