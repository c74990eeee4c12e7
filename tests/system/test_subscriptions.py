"""A subscription serves its owner's records, on the hub's own machine, and its token is stored nowhere."""

import json
import shutil

from tests.support import FIXED, Person
from tests.system.machine import create, ended, every_artifact, until


def subscribe(person):
    person.env["CLAUDE_CODE_OAUTH_TOKEN"] = person.env.pop("ANTHROPIC_API_KEY")


def test_it_serves_the_owner_and_no_member_and_no_joined_node(person, project, model, team):
    server = model([{"write": str(project.root / "calc2.py"), "content": FIXED}, {"text": "Done."}])
    team = team()
    joined = team.add("n1", "node")
    subscribe(person)
    subscribe(joined)
    team.node(joined)
    team.running.append(local := person.start("node"))
    assert "is up" in local.stdout.readline()
    member = team.add("member", cwd=shutil.copytree(project.root, project.root.with_name("theirs")))
    member.run("join", member.address, status=0)

    def outcome(sender, node):
        run = ended(team.hub, create(sender, objective="Add it.", runner="claude", node=node))
        return run.outcome, run.reason

    for refused in (outcome(member, "local"), outcome(person, "n1")):
        assert refused[0] == "refused" and "subscription" in refused[1]
    assert not server.requests
    assert outcome(person, "local")[0] == "done"
    assert Person.KEY.encode() not in every_artifact(person)


def test_a_joined_nodes_witness_does_not_spend_its_owners_sign_in(person, project, model, team):
    server = model([])
    project.commit({"onrecord.toml": '[witness]\nrunner = "claude"\n'})
    team = team()
    subscribe(joined := team.add("n1", "node"))
    team.node(joined)
    project.write({"calc.py": FIXED})
    checkin = person.json("push", "-m", "Fix add", status=0)["checkin"]
    run = create(person, objective="Fix add.", runner="witness", judges=checkin, node="n1")
    ended(team.hub, run)
    assert "only a subscription" in json.dumps(person.json("show", run))
    assert not server.witnessed and until(team.hub, lambda: team.hub.state.verdicts(checkin))
