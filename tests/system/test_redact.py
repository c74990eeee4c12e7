"""What is masked before it is stored, and what `redact` takes out afterwards."""

import contextlib
import json
import shutil
import sqlite3
import zlib

import pytest

from onrecord.control.messages import Note
from onrecord.ledger import redactions
from onrecord.ledger.clone import PlainClone
from onrecord.tools.redact import redact
from tests.system.machine import caller_of, create, ended, every_artifact, folder_of, tool, until
from tests.workflows.chat.scripts import offering, script

SHAPED = "ghp_" + "aB3dE5fG7h" * 4
SHAPELESS = "hunter-dummy-token"


def traces(folder, token=SHAPELESS):
    """The files that hold it, as they lie or among the compressed rows of a Fossil repository."""
    found = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        copy = (
            folder.parent / "searched"
        )  # closing a file that this process has open would drop its locks
        shutil.copy(path, copy)
        data = copy.read_bytes()
        if path.suffix == ".fossil":
            with contextlib.closing(sqlite3.connect(path)) as db:
                rows = db.execute("SELECT content FROM blob WHERE size > 0").fetchall()
            data += b"".join(zlib.decompress(row[4:]) for (row,) in rows)
        if token.encode() in data:
            found.append(path.name)
    return found


def test_a_token_is_stored_nowhere_and_accept_lands_the_real_bytes(person, project):
    spelt = f"t={SHAPED[:9]}''{SHAPED[9:]}"
    across_the_cut = "head -c 32750 /dev/zero | tr '\\0' ' '; echo $t; yes | head -c 80000"
    command = f"{spelt}; {across_the_cut}; echo $t | tee key.txt # {SHAPED}"
    run = person.json("run", "--runner", "command", "--test", "cat key.txt", "--", command)
    assert run["receipts"][0]["output"].endswith("[secret]\n")
    page = person.run("show", "--html", status=0).stdout.encode()
    for stored in (every_artifact(person), page, json.dumps(run).encode()):
        assert SHAPED[:14].encode() not in stored
    assert project.git("show", f"{run['commit']}:key.txt") == SHAPED
    assert "A token in the request" in person.run("say", f"echo {SHAPED}").stderr
    assert "A token in the request" not in person.run("say", "echo ghp").stderr


def test_a_redacted_run_leaves_no_trace_in_the_hub_a_clone_or_a_backup(
    person, project, team, tmp_path
):
    run = ("run", "--runner", "command", "--test", "cat *.txt", "--")
    secret = person.json(*run, f"echo {SHAPELESS} | tee key.txt", status=0)
    other = person.json(*run, "echo other | tee other.txt", status=0)
    team = team()
    shutil.copytree(project.root, tmp_path / "theirs")
    member = team.add("member", cwd=tmp_path / "theirs")
    member.run("join", member.address, status=0)
    assert SHAPELESS in member.run("show", secret["id"], status=0).stdout
    assert "Only an admin" in member.run("redact", secret["id"], status=2).stderr
    assert "hub.fossil" in traces(person.state) and "clone.fossil" in traces(member.state)

    assert person.json("redact", secret["id"], status=0)["removed"] > 0
    assert person.json("redact", secret["id"], status=0)["removed"] == 0
    person.run("verify", "--backup", tmp_path / "backup" / "hub", status=0)
    late = team.add("late", cwd=tmp_path / "theirs")
    late.run("join", late.address, status=0)
    restored = team.add("restored", cwd=project.root)
    restored.env["ONRECORD_PROJECT"] = str(tmp_path / "backup")
    for reader in (person, member, late, restored):
        shown = reader.json("show", secret["id"])
        assert shown["record"]["objective"] == "[redacted]"
        for kept in ("sender", "outcome", "verdicts"):
            assert shown[kept] == secret[kept]
        assert reader.json("show", other["id"])["receipts"] == other["receipts"]
        (listed,) = reader.json("verify", status=0)["redactions"]
        assert (listed["run"], listed["by"]) == (secret["id"], "owner")
    for folder in (person.state, member.state, late.state, tmp_path / "backup"):
        assert traces(folder) == [], folder
    with PlainClone.open(folder_of(late) / "clone" / "clone.fossil") as plain:
        assert list(plain.read()) and plain.verify() == []

    restored.run(*run, f"echo {SHAPELESS} | tee key.txt", status=0)  # the very same patch
    with contextlib.closing(sqlite3.connect(team.hub.hub.path, isolation_level=None)) as db:
        db.execute("DELETE FROM blob WHERE uuid = ?", (other["id"],))
    assert "was removed" in person.run("verify", status=1).stdout


def test_an_interrupted_redaction_is_finished_and_takes_the_setup(person, monkeypatch):
    flags = ("--runner", "command", "--setup", f"true {SHAPELESS}")
    run = person.json("run", *flags, "--", "echo 1 >new", status=0)["id"]
    person.run("say", "--setup", f"true {SHAPELESS} again", "true", status=0)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(redactions.fossil, "start", interrupt)
    with pytest.raises(KeyboardInterrupt):
        redact(caller_of(person), run)
    monkeypatch.undo()
    person.run("redact", run, status=0)
    assert traces(person.state) == []
    person.run("verify", status=0)
    shown = person.run("show", run, status=0).stdout
    assert "Receipts: redacted" in shown and "It was redacted" in shown
    assert "was redacted" in person.run("say", run, "true", status=2).stderr


def test_a_run_that_an_agent_created_keeps_its_outcome(person):
    asking = tool("create", runner="command", objective="echo 42")
    parent = create(person, runner="command", objective=asking, test="true", setup="true")
    person.run("wait", parent)
    (child,) = (run["id"] for run in person.json("status")["runs"] if run["id"] != parent)
    person.run("wait", child, status=0)
    person.run("redact", child, status=0)
    shown = person.json("show", child)
    assert (shown["outcome"], shown["record"]["objective"]) == ("done", "[redacted]")


def test_the_chat_that_led_to_a_run_is_redacted_with_it(person, model):
    front = [{"text": "Hello."}, *offering("Draft " + SHAPELESS), *offering(f"Use {SHAPELESS}")]
    front += [{"text": "Started."}, {"text": f"It said {SHAPELESS}."}, {"text": "Nothing more."}]
    model(script(front, [{"text": f"I saw {SHAPELESS}."}]))
    chat = ("chat", "--runner", "openai", "--model", "m", "--json")
    lines = f"the key is {SHAPELESS}\nget a worker\nshorter, please\nyes\n"
    (run,) = json.loads(person.run(*chat, stdin=lines).stdout.splitlines()[-1])["runs"]
    person.run(*chat, stdin="what came of it?\nan unrelated remark\n")
    other = person.json("run", "--runner", "command", "--", "true")["id"]
    hub = caller_of(person)
    foreign = hub.state.turns(other)[0].end.details
    hub.tell("Forged", Note(topic="chat", key=hub.user, body={"told": [run], "details": foreign}))
    person.run("redact", run, status=0)
    assert traces(person.state) == []
    assert foreign not in hub.ledger.redactions()[0].stand_ins
    assert person.json("show", run)["outcome"] == "done"
    said = person.run("activity", "--json").stdout
    assert "an unrelated remark" in said
    person.run(*chat, stdin="hello again\n", status=0)


def test_a_loops_notes_are_redacted_and_its_other_runs_named(person, model):
    model([{"shell": "sed -i 's/a - b/a + b/' calc.py"}, {"text": "Over to you."}])
    flags = ("--runner", "openai", "--model", "m", "--yes")
    loop = person.json("loop", *flags, f"Make the tests pass. {SHAPELESS}", status=0)
    assert person.json("redact", loop["rounds"][1]["run"])["same_loop"] == [loop["result"]]
    assert person.json("redact", loop["result"])["same_loop"] == []
    assert traces(person.state) == []
    after = person.json("loop", "--show")
    assert after["state"] == "met" and after["rounds"][1]["decision"] == "keep"


def test_disabling_a_user_stops_their_runs_and_a_live_run_is_not_redacted(person, project, team):
    team = team()
    team.node("n1")
    member = team.add("member", cwd=project.root)
    member.run("join", member.address, status=0)
    theirs, own = (
        create(each, runner="command", objective="sleep 600") for each in (member, person)
    )
    hub = caller_of(person)
    until(hub, lambda: hub.state.run(theirs) and hub.state.run(theirs).started)
    assert "has not ended" in person.run("redact", theirs, status=2).stderr
    person.run("user", "disable", "member", status=0)
    assert ended(hub, theirs).outcome == "stopped"
    assert hub.state.run(own).open and not hub.state.run(own).stopped_by
