"""The shared tools, called by name on a real hub, as a model calls them."""

import json

import pytest

from onrecord.tools import catalog, rpc
from onrecord.tools.caller import connect
from tests.support import FIXED

pytestmark = pytest.mark.system
RECORD = {"runner": "command", "objective": "true"}


@pytest.fixture
def call(inside):
    caller = connect()
    server = rpc.Server(catalog.TOOLS, lambda tool, arguments: tool.call(caller, arguments))

    def call(tool, refused=False, **arguments):
        result = server.outcome(tool, arguments)
        said = result["content"][0]["text"]
        assert result["isError"] == refused, said
        return json.loads(said) if said.startswith("{") else said

    return call


def test_a_pushed_tree_is_queued_read_and_judged(call, project):
    project.write({"calc.py": FIXED})
    checkin = call("push", branch="fix")["checkin"]
    assert checkin in json.dumps(call("queue"))
    assert "+    return a + b" in call("diff", checkin=checkin[:10])
    call("verdict", checkin=checkin, name="ci", value="fail")
    (verdict,) = call("verdicts", checkin=checkin)["verdicts"]
    assert (verdict["name"], verdict["value"], verdict["sender"]) == ("ci", "fail", "owner")


def test_a_record_is_sent_once_listed_and_posted_to(call):
    assert call("create", dry_run=True, **RECORD)["id"] is None
    run = call("create", **RECORD)["id"]
    assert [each["id"] for each in call("status")["runs"]] == [run]
    assert call("show", run=run[:10])["record"]["objective"] == "true"
    call("post", text="Mind the cache", thread=run)
    assert "Mind the cache" in json.dumps(call("activity", thread=run))
    assert call("stop")["id"] == run


def test_bad_arguments_are_refused_with_the_cause(call):
    assert "onrecord battery" in call("create", refused=True, battery={"id": "a"}, **RECORD)
    assert "limit" in call("status", refused=True, limit="many")
    assert "status" in call("statsu", refused=True)
