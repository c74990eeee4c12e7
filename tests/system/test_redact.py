"""What is masked before it is stored, and what `redact` takes out afterwards."""

import contextlib
import json
import shutil
import sqlite3
import zlib

from onrecord.ledger.clone import PlainClone
from tests.system.machine import caller_of, create, ended, every_artifact, folder_of, until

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
