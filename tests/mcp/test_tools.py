import json

import pytest
from jsonschema import Draft202012Validator

from onrecord.mcp import tools
from onrecord.tools import rpc
from onrecord.tools.caller import connect
from onrecord.workflows import run as runs
from onrecord.workflows import scribe
from tests.support import FIXED, wait_for


def call(name, arguments):
    result = rpc.Server(tools.TOOLS, tools.call).outcome(name, arguments)
    return result["content"][0]["text"], result["isError"]


def ask(name, **arguments):
    said, failed = call(name, arguments)
    assert not failed, said
    return json.loads(said)


def refusal(name, **arguments):
    said, failed = call(name, arguments)
    assert failed, said
    return said


def test_each_schema_is_valid_and_stands_alone():
    for tool in tools.TOOLS:
        Draft202012Validator.check_schema(schema := tool.schema())
        assert schema["type"] == "object" and "$ref" not in json.dumps(schema)
        # Both model APIs refuse these at the top.
        assert not schema.keys() & {"anyOf", "oneOf", "allOf"}


def test_the_checks_work_on_the_tree_and_open_no_ledger(inside, project):
    project.write(
        {"settings.ini": "changed\n", "calc.py": FIXED.replace("add", "plus"), ".env": "A=1\n"}
    )
    project.git("add", ".env")
    assert (
        ask("witness", turns=["Don't touch settings.ini."], run_tests=False)["verdict"] == "BLOCK"
    )
    assert ask("guard", run_tests=False)["verdict"] == "BLOCK"
    assert {finding["file"] for finding in ask("punch")["findings"]} == {"test_calc.py"}
    assert ask("inspect", turns=["Be careful."])["triggers"]
    assert "claim is empty" in refusal("devil", claim=" ")
    assert "unknown key 'test'" in refusal("guard", test="true")
    assert "Did you mean 'punch'" in refusal("pnch")
    assert not (inside.state / "projects").exists()


@pytest.mark.system
def test_a_model_can_only_propose(inside):
    trap = ask("scribe", action="trap", text="Walrus")
    assert f"scribe confirm {trap['id'][:10]}" in trap["next"]
    assert "unknown value 'confirm'" in refusal("scribe", action="confirm", text=trap["id"])
    assert scribe.briefing(connect()) == ""
    record = {"runner": "command", "objective": "true", "dry_run": True}
    assert "Only `onrecord chat` sets" in refusal("create", **record, Offer="ab" * 32)
    assert ask("create", **record, offer=None)["record"]["offer"] is None

    loop = ask("loop", propose={"goal": "Make the tests pass.", "runner": "openai", "test": "true"})
    assert [each["state"] for each in ask("loop")["loops"]] == ["proposed"]
    assert (
        "Make the tests pass." in inside.run("loop", "--resume", loop["id"][:10], status=2).stderr
    )
    inside.run("loop", "--resume", loop["id"][:10], stdin="y\n", status=0)
    assert ask("loop", loop=loop["id"])["state"] == "met"


@pytest.mark.system
def test_accept_heeds_verdicts_and_has_no_override(inside, project):
    caller = connect()
    bad = runs.run(
        caller, runs.fields_for(caller, "touch bad", runner="command", test="test ! -e bad")
    ).id
    assert "`test ! -e bad` fails" in refusal("accept", run=bad)
    assert "unknown key 'override'" in refusal("accept", run=bad, override=True)
    ask("discard", run=bad)

    good = ask("create", runner="command", objective="touch good")["id"]
    wait_for(lambda: len(ask("show", run=good)["verdicts"]))
    assert [change["path"] for change in ask("accept", run=good)["changes"]] == ["good"]
    assert (project.root / "good").exists() and not (project.root / "bad").exists()


@pytest.mark.system
def test_say_warns_of_a_masked_token(inside):
    run = ask("create", runner="command", objective="true")["id"]
    assert ask("wait", runs=[run])["settled"]
    assert ask("say", run=run, text="true")["warnings"] == []
    (warning,) = ask("say", run=run, text="echo ghp_" + "a1" * 18)["warnings"]
    assert "[secret]" in warning
    assert ask("wait", runs=[run])["settled"]
