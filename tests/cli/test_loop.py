"""`onrecord loop` with the real Claude Code. Only the model is scripted."""

import json
import re
import threading

import pytest

from tests.support import FIXED

pytestmark = pytest.mark.system
DOUBLE = "\n\ndef double(a):\n    return 2 * a\n"
TEST_DOUBLE = "\n    def test_double(self):\n        self.assertEqual(calc.double(4), 8)\n"


def test_a_loop_discards_sends_back_survives_a_kill_and_keeps(person, project, model):
    tests = "import calc\n" + project.read("test_calc.py") + TEST_DOUBLE
    project.commit({"calc.py": project.read("calc.py") + DOUBLE, "test_calc.py": tests})
    skip = "sed -i 's/    def test_add/    @unittest.skip(\"later\")\\n&/' test_calc.py"
    underway, over = threading.Event(), {"text": "Over to you."}

    def hang(_):
        underway.set()
        return {"delay": 120, **over}

    def fix(body):
        kept = re.search(r"differs from commit (\w+)", json.dumps(body))[1]
        return {"shell": f"git checkout {kept} test_calc.py && sed -i 's/a - b/a + b/' calc.py"}

    server = model(
        [
            {"shell": "sed -i 's/2 \\* a/3 * a/' calc.py"},
            over,
            {"shell": skip},
            over,
            hang,
            fix,
            over,
        ]
    )

    with person.start("loop", "--runner", "claude", "--yes", "Make the tests pass.") as first:
        try:
            assert underway.wait(150)
            assert person.json("loop", "--show")["state"] == "running"
        finally:
            first.kill()
    table = person.run("loop", "--resume", status=0).stdout
    loop = person.json("loop", "--show")

    _, broke, skipped, lost, kept = loop["rounds"]
    assert [each["decision"] for each in loop["rounds"]] == [
        "baseline",
        "discard",
        "refine",
        "discard",
        "keep",
    ]
    assert (
        "test_double" in broke["reason"]
        and "witness" in skipped["reason"]
        and "lost" in lost["reason"]
    )
    assert (
        all(each["run"][:10] in table for each in (broke, skipped, lost, kept)) and "met" in table
    )
    asked = [request["body"] for request in server.requests if request.get("lane") == "main"]
    assert len(asked) == 7  # each step once: no round ran twice
    assert json.dumps(skipped["findings"][0])[1:-1] in json.dumps(asked[-1])

    assert "a - b" in project.read("calc.py")
    result = person.json("accept", loop["result"], status=0)
    assert {verdict["value"] for verdict in result["verdicts"]} == {"pass", "PASS"}
    assert (project.read("calc.py"), project.read("test_calc.py")) == (FIXED + DOUBLE, tests)
    assert person.json("queue")["checkins"] == []


def test_nothing_runs_without_approval(person):
    asking = ("loop", "--runner", "openai", "--test", "true", "Keep\x1b[2J it\nReaches    nothing")
    refused = person.run(*asking, stdin="yes but\n", status=2)
    assert "not approved" in refused.stderr and "\x1b" not in refused.stderr
    assert "\nReaches    nothing" not in refused.stderr
    assert person.json("loop", "--list") == {"loops": []}
    assert "no round ran" in person.json(*asking, stdin="Y\n", status=0)["reason"]
