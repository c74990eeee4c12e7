"""This release and the real code of 0.1.0, which wrote ledger format 1, on one ledger."""

import copy
import io
import subprocess
import tarfile

import pytest

from onrecord.control.messages import Note, Order
from onrecord.ledger import verify
from tests.support import ROOT, wait_for
from tests.system.machine import Team, caller_of, create, ended
from tests.system.test_redact import SHAPELESS, traces

RELEASE = "b68f666"


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    """`older(person)` is the same person, with the release's code."""
    folder = tmp_path_factory.mktemp("release")
    packed = subprocess.check_output(["git", "archive", RELEASE, "src", "docs/spec.md"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())

    def with_release(person):
        twin = copy.copy(person)
        twin.env = person.env | {"PYTHONPATH": str(folder / "src")}
        return twin

    return with_release


def formats(hub):
    found = verify.all_seals(hub.ledger._repository, hub.ledger.project_code).values()
    return [seal.format for seal in sorted(found, key=lambda seal: seal.first)]


def is_settled(run):
    return run["outcome"] == "done" and not run["awaits"]


def line_with(process, words):
    return next(line for line in process.stdout if words in line)


def test_reading_changes_nothing_and_the_first_write_shuts_out_the_release(person, older):
    run = create(older(person), runner="command", objective="true")
    assert person.json("show", run)["id"] == run
    older(person).run("status", status=0)
    hub = caller_of(person)
    before = formats(hub)
    assert set(before) == {1}

    hub.tell("Anything", Note(topic="any"))
    assert formats(hub) == [*before, 2, 2]
    assert hub.ledger.verify() == []
    said = older(person).run("run", "--runner", "command", "--", "true", status=2).stderr
    assert "format 2" in said and "Upgrade onrecord" in said
    assert formats(hub) == [*before, 2, 2]


def test_nodes_of_the_release_say_so_and_run_nothing(person, older, tmp_path):
    team = Team(older(person), tmp_path)
    try:
        remote = team.add("n1", "node")
        nodes = [team.node(older(remote)).process, team._start(older(person), "node")]
        line_with(nodes[1], "is up")
        first = create(older(person), runner="command", objective="true", node="n1")
        # Read by the release: this one would seal a push that it found unsealed, and so upgrade the ledger.
        wait_for(lambda: is_settled(older(person).json("show", first)))

        member = team.add("member")
        member.run("join", member.address, status=0, cwd=person.cwd)
        refused = member.run(
            "create", "-", stdin='{"runner": "command", "objective": "true"}', cwd=person.cwd
        )
        assert refused.returncode == 2 and "Upgrade onrecord there" in refused.stderr

        team.server.kill()
        team.owner = person
        team.serve()
        # In format 1, which the old nodes could read and run if nothing held them back.
        order = Order({"runner": "command", "objective": "true"}, onrecord=1)
        waiting = team.hub.tell("Run", order)
        create(person, runner="command", objective="true")
        for node in nodes:
            assert "Upgrade onrecord" in line_with(node, "format 2")
        team.hub.sync()
        assert team.hub.state.run(waiting).outcome is None

        for node in nodes:
            node.kill()
            node.wait()
        team.node(remote)
        assert ended(team.hub, waiting).outcome == "done"
        assert "format 2" in older(remote).run("node", remote.address, status=2).stderr
    finally:
        team.close()


def test_a_run_of_the_release_is_redacted(person, older):
    command = ("--runner", "command", "--test", "cat key", "--", f"echo {SHAPELESS} | tee key")
    run = older(person).json("run", *command, status=0)
    person.run("redact", run["id"], status=0)
    assert traces(person.state) == []
    assert person.json("show", run["id"])["verdicts"] == run["verdicts"]
    person.run("verify", status=0)
