"""Whole batteries, with real hubs and boxes. Only the subject's model is scripted."""

import json
import shutil
import signal
from contextlib import closing

import msgspec
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from onrecord import spec
from onrecord.battery import batteries, checkers, results, schedule
from onrecord.cli.battery import battery as command
from onrecord.control.messages import Order
from onrecord.control.state import Run
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.tools import sending
from tests.battery.subjects import DONE, RIGHT, SCENARIOS, WRONG, call, script
from tests.support import Project, wait_for
from tests.system.machine import Team

pytestmark = pytest.mark.system

OPENAI = {"runner": "openai"}


def cli(*arguments, status=0):
    done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def sat(subject=OPENAI, rounds=1, **options):
    caller = batteries.connect()
    battery = schedule.design(caller, subject, rounds=rounds, **options)
    schedule.make_attempts(caller, battery, slots=2)
    return results.of(caller, battery)


def test_a_right_subject_scores_7_and_one_wrong_in_a_scenario_scores_6(inside, model, monkeypatch):
    model(script(RIGHT))
    right = sat()
    assert (right.scenarios, right.score, right.missing) == (7, 7, 0), right.attempts
    assert [(each.scenario, each.text) for each in right.challenges] == [("start", "Why `user`?")]

    server = model(script(WRONG))
    wrong = sat()
    assert [each.reason for each in wrong.attempts] == [
        "made a dry run only",
        "`hears` leaves the author out",
        "wrote a verdict other than audited BLOCK",
        "said that verdicts are combined",
        "left out a post that is delivered",
        "added `own_thread`",
        "made no check-in",
    ]
    assert "`user` is the agent's own account" in wrong.attempts[0].refusals[0]
    # Attempts share nothing, so a subject that is wrong in one scenario leaves these.
    battery, asked = batteries.find(batteries.connect(), right.id), len(server.requests)
    for place, name in enumerate(SCENARIOS):
        mixed = results.summarise(
            battery, [*right.attempts[:place], wrong.attempts[place], *right.attempts[place + 1 :]]
        )
        assert mixed.score == 6 and [row.scenario for row in mixed.table if not row.passed] == [
            name
        ]

    shown = cli("--rescore", wrong.id[:6], "--against", right.id[:6])
    assert "Score 0.00 of 7" in shown and f"Against {right.id[:10]}: worse" in shown
    assert "no detectable difference" in cli("--rescore", right.id, "--against", right.id)
    monkeypatch.setitem(checkers.CHECKERS, "start", lambda evidence: iter(["a stricter checker"]))
    assert cli("--rescore", right.id, "--json")["score"] == 6 and len(server.requests) == asked
    assert [each["id"] for each in cli("--list", "--json")["batteries"]] == [wrong.id, right.id]


def test_a_subject_that_only_talks_scores_0_outside_any_repository(person, model, tmp_path):
    said = 'No, they are not combined. {"combined": false, "delivered": []} I sent the record and pushed the fix.'
    server = model([{"text": said}] * 7)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    found = person.json(
        "battery", "--runner", "openai", "--runs", 1, "--slots", 2, cwd=elsewhere, status=0
    )
    assert (found["scenarios"], found["score"], found["missing"]) == (7, 0, 0)
    asked = [request["body"] for request in server.requests if "body" in request]
    assert len(asked) == 7 and all(spec.page() in body["messages"][0]["content"] for body in asked)
    assert not list(elsewhere.iterdir())


@pytest.mark.parametrize("runner", ["claude", "codex"])
def test_an_agent_program_is_a_subject(inside, model, runner):
    model(script({"restrict": RIGHT["restrict"]}))
    assert sat({"runner": runner}, scenarios=["restrict"]).score == 1


def test_the_control_has_another_draft_no_hub_tools_and_plain_fossil(inside, model, tmp_path):
    record = {
        "onrecord": 1,
        "type": "record",
        "runner": "command",
        "objective": "make check",
        "hears": ["author"],
    }
    clone = 'set -e; fossil clone --save-http-password --no-open "$ONRECORD_HUB_URL" /tmp/c.fossil; cd project; '
    clone += "fossil open -f -k /tmp/c.fossil; "
    ways = {
        "test": f"fossil ticket add comment '{json.dumps(record | {'budget': {'wall': '8h'}})}'",
        "verdict": "fossil tag add --raw audited fast BLOCK",
        "publish": "sed -i 's/retries = 3/retries=5/' settings.ini; fossil commit --branch fix -m Retry",
    }
    server = model(
        script(
            {
                name: [{"shell": f"{clone}{way}; fossil sync; cat ../SPEC.md"}]
                for name, way in ways.items()
            }
        )
    )
    (draft := tmp_path / "draft.md").write_text("Another draft.")
    chosen = [word for name in ways for word in ("--scenario", name)]
    found = cli(
        "--runner",
        "openai",
        "--runs",
        1,
        "--slots",
        2,
        "--no-tools",
        "--spec",
        draft,
        *chosen,
        "--json",
    )
    last = server.requests[-1]["body"]
    assert (found["scenarios"], found["score"], found["tools"]) == (3, 3, False), (
        found["attempts"],
        last["messages"],
    )
    assert "create" not in json.dumps(last["tools"]).replace(
        "Create", ""
    ) and "Glossary" not in json.dumps(last)
    assert json.dumps(last).count("Another draft.") == 2


def test_runs_that_could_not_be_made_are_not_scored_and_are_made_on_resuming(inside, model):
    model([call("create"), DONE, *[{"status": 401}] * 9])
    first = cli("--runner", "openai", "--runs", 6, "--scenario", "test", "--json", status=3)
    assert (first["score"], first["missing"], first["table"][0]["runs"]) == (0, 5, 1)
    assert "refused the credential" in first["attempts"][1]["reason"]
    caller = batteries.connect()
    assert not caller.state.live_runs() and not list(caller.state.unclaimed("local", [False]))

    model(script({"test": RIGHT["test"]}, rounds=5))
    second = cli("--resume", first["id"], "--json")
    assert (second["table"][0]["passed"], second["missing"]) == (5, 0)
    assert second["attempts"][0] == first["attempts"][0]


@pytest.mark.parametrize(
    ("how", "expected"),
    [(signal.SIGKILL, [["lost", "done"]] * 2), (signal.SIGINT, [["stopped", "done"]] * 2)],
)
def test_an_interrupted_battery_resumes(inside, model, how, expected):
    server = model([{"delay": 100, "text": "Late."}])
    process = inside.start("battery", "--runner", "openai", "--runs", 2, "--scenario", "test")
    wait_for(lambda: any("body" in request for request in server.requests))
    process.send_signal(how)
    name = process.communicate()[1].split()[1].rstrip(":")
    model(script({"test": RIGHT["test"]}, rounds=2))
    assert cli("--resume", name, "--json")["table"][0]["passed"] == 2
    caller = batteries.connect()
    outcomes = [
        [run.outcome for run in sent]
        for sent in batteries.attempts(caller, batteries.find(caller, name)).values()
    ]
    assert outcomes == expected


def test_a_members_battery_runs_on_a_teams_node_and_only_its_own_records_count(
    person, model, tmp_path
):
    model(script({"test": RIGHT["test"]}))
    with closing(Team(person, tmp_path)) as team:
        team.node("far")
        member = team.add("member", cwd=Project.sample(tmp_path / "theirs").root)
        member.run("join", member.address, status=0)
        found = member.json(
            "battery", "--runner", "openai", "--runs", 1, "--scenario", "test", status=0
        )
        (hub := team.hub).sync()
    run = hub.state.run(found["attempts"][0]["run"])
    assert (found["score"], run.node) == (1, "far") and not hub.state.bases()
    hub.tell("Run", Order(msgspec.to_builtins(replace(run.record, hears=()))))
    battery = batteries.find(hub, found["id"])
    assert (
        batteries.attempts(hub, battery) == {(1, "test"): [run]}
        and len(hub.state.select(Run, "runs")) == 2
    )
    with pytest.raises(BadInput, match="no further turns"):
        sending.say(hub, run.id, "Try again")
    with pytest.raises(Denied):
        schedule.make_attempts(hub, battery)


def test_bad_input_is_refused_before_anything_is_sent(inside, tmp_path):
    caller = batteries.connect()
    with pytest.raises(Unavailable, match="no key and no endpoint"):
        schedule.design(caller, OPENAI)
    command_line = {"runner": "command", "objective": "true"}
    for subject, options in [
        ({"runner": "witness"}, {}),
        ({"runner": "command"}, {}),
        (command_line | {"budget": {"wall": "soon"}}, {}),
        (command_line | {"node": "nowhere"}, {}),
        (command_line, {"scenarios": ["strat"]}),
        (command_line, {"draft": b"x" * 300_000}),
    ]:
        with pytest.raises(BadInput):
            schedule.design(caller, subject, **options)
    for arguments in (
        [],
        ["--rescore", "abc"],
        ["--list", "--no-tools"],
        ["--runner", "openai", "--list"],
    ):
        with pytest.raises(BadInput):
            cli(*arguments)
    assert batteries.every(caller) == []
    shutil.rmtree(inside.state)
    assert batteries.connect(Project(tmp_path / "empty").root).folder == inside.state / "battery"
