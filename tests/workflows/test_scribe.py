import json

import pytest

from onrecord import limits
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.tools import sending
from onrecord.tools.caller import connect
from onrecord.workflows import run as runs
from onrecord.workflows import scribe
from onrecord.workflows.scribe import NoteKind
from tests.workflows.people import as_user

pytestmark = pytest.mark.system


def test_what_is_confirmed_reaches_the_next_run_and_nothing_reaches_the_witness(
    inside, project, model
):
    project.commit({"onrecord.toml": 'test = ""\n[witness]\nrunner = "openai"\n'})
    server = model([{"shell": "echo x >> settings.ini"}, {"text": "Over to you."}])
    caller = connect()
    trap = inside.json("scribe", "trap", "Walrus: the cache hides a stale build.")
    scribe.add(caller, NoteKind.TRAP, "Narwhal: nobody confirmed this.")
    assert "Walrus" not in scribe.briefing(caller)
    inside.run("scribe", "confirm", trap["id"][:8], status=0)
    scribe.write_bridge(caller, "Otter: the parser is half done.")

    view = runs.run(
        caller, runs.fields_for(caller, "Tidy up. Don't touch settings.ini.", runner="openai")
    )
    agent, _ = (json.dumps(request["body"]) for request in server.requests if "step" in request)
    witness = [json.dumps(request["body"]) for request in server.witnessed]
    assert "Walrus" in agent and "Otter" in agent and "Narwhal" not in agent
    assert witness and all(
        "Tidy up" in each and "Walrus" not in each and "Otter" not in each for each in witness
    )

    later = runs.submit(
        caller, {"Runner": "openai", "objective": "Go on.", "briefing": "Own."}, dry_run=True
    ).record
    assert (
        later.briefing.startswith("Own.")
        and later.briefing.count("Walrus") == 1
        and "Otter" not in later.briefing
    )
    assert (
        runs.submit(
            caller, {"runner": "command", "objective": "true"}, dry_run=True
        ).record.briefing
        == ""
    )
    journal = inside.run("scribe", "journal", status=0).stdout
    assert (
        view.id[:10] in journal
        and "BLOCK" in journal
        and view.witness.findings[0].message in journal
    )


def test_a_confirmation_counts_by_its_sender_and_role(inside):
    admin = connect()
    member, agent = as_user(admin, "reviewer"), as_user(admin, "fixer", Role.AGENT)
    rule = scribe.add(agent, NoteKind.RULE, "Walrus")
    sending.note(
        agent,
        "scribe",
        "mark",
        {"entry": rule.id, "state": "confirmed", "kind": "rule", "text": "Walrus"},
    )
    sending.note(agent, "scribe", "mark", ["no mark"])
    for other in (agent, member):
        sending.note(other, "bridge", admin.user, "Otter")
    assert scribe.briefing(admin) == scribe.briefing(member) == ""

    scribe.confirm(member, rule.id)
    assert "Walrus" in scribe.briefing(member) and scribe.briefing(admin) == ""
    scribe.confirm(admin, rule.id)
    with pytest.raises(Denied, match="only an admin"):
        scribe.drop(member, rule.id)
    sending.note(
        member, "scribe", "mark", {"entry": rule.id, "state": "dropped", "kind": "task", "text": ""}
    )
    assert "Walrus" in scribe.briefing(member) and "Walrus" in scribe.briefing(admin)
    scribe.drop(admin, rule.id)
    assert (
        scribe.briefing(admin) == scribe.briefing(member) == "" and not scribe.notes(admin).entries
    )


def test_progress_the_bridge_and_the_limits(inside, monkeypatch):
    caller = connect()
    task = scribe.add(caller, NoteKind.TASK, "Port the\x1b[2J parser")
    assert scribe.add(caller, NoteKind.TASK, task.text) == task
    with pytest.raises(BadInput, match="is a task"):
        scribe.confirm(caller, task.id)
    scribe.tick(as_user(caller, "reviewer"), task.id)
    shown = inside.run("scribe", status=0).stdout
    assert "done" in shown and "parser" in shown and "\x1b" not in shown

    for words in ("Old.", "New."):
        scribe.write_bridge(caller, words)
    assert "> New." in scribe.briefing(caller) and "Old." not in scribe.briefing(caller)
    scribe.write_bridge(caller, "")
    assert scribe.briefing(caller) == ""

    with pytest.raises(BadInput, match="over the limit"):
        scribe.add(caller, NoteKind.TRAP, "x" * (limits.SCRIBE_NOTE + 1))
    monkeypatch.setattr(limits, "BRIEFING", 9)
    scribe.confirm(caller, scribe.add(caller, NoteKind.TRAP, "first").id)
    with pytest.raises(BadInput, match="would pass the limit"):
        scribe.confirm(caller, scribe.add(caller, NoteKind.TRAP, "second").id)
