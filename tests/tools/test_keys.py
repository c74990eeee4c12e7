from pathlib import Path

import msgspec
import pytest

from onrecord.control import restrictions
from onrecord.control.record import Record
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.tools import details, keys
from onrecord.tools.caller import connect
from onrecord.tools.show import show
from tests.support import Person
from tests.system.machine import caller_of


def test_a_tree_that_holds_the_key_is_refused_by_its_file(project, inside, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", Person.KEY + "\n")
    repo = Repo.find(project.root)
    keys.refuse_in_tree(repo, repo.commit())
    with pytest.raises(BadInput, match=r"my notes\.txt holds the value of OPENAI_API_KEY"):
        keys.refuse_in_tree(repo, project.commit({"my notes.txt": f"key: {Person.KEY}\n"}))


@pytest.mark.parametrize(
    ("key", "in_base", "found"),
    [("not-needed", True, False), ("not-needed", False, True), (Person.KEY, True, True)],
)
def test_only_a_short_placeholder_that_the_project_had_may_be_stored(
    project, inside, key, in_base, found
):
    base = project.commit({"client.py": f"key = {key!r}\n" * in_base})
    commit = project.commit({"client.py": f"key = {key!r}\nretries = 3\n"})
    assert keys.in_commits(Repo.find(project.root), base, commit, [key]) is found


@pytest.mark.system
def test_no_agent_programs_keys_may_be_opened_for_writing(inside):
    private = connect().private

    def exposure(name):
        return restrictions.exposure(Record(read_write=(str(Path.home() / name),)), private)

    for name in (".codex", ".gemini", ".copilot/config.json", ".local/share/opencode"):
        assert "would expose" in exposure(name)
    assert exposure(".cache/pip") is None


@pytest.mark.system
def test_a_key_in_the_projects_own_files_reaches_no_receipt_verdict_reason_or_base(person, project):
    person.env["ANTHROPIC_API_KEY"] = person.KEY
    project.write({"local.cfg": person.KEY})
    run = person.json(
        "run", "--runner", "command", "--test", "cat local.cfg", "--", "cat local.cfg; touch new"
    )
    assert (run["receipts"][0]["output"], run["tests"]["result"]["output"]) == (
        "[credential]",
        "[credential]",
    )
    caller = caller_of(person)
    for row in caller.state.turns_judging(show(caller).checkin):
        assert person.KEY.encode() not in msgspec.json.encode(
            details.load(caller.ledger, row.end.details)
        )
    for refused in (("discard", "--reason", person.KEY), ("push",)):
        assert "ANTHROPIC_API_KEY" in person.run(*refused, status=2).stderr
