import pytest

from onrecord.control import authority
from onrecord.control.messages import Template
from tests.control.world import World

HELD = {"no_password": True, "branch": "fix", "own_thread": True}


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize(
    "reach",
    [
        {"program": "/bin/sh"},
        {"network": ["pypi.org"]},
        {"read_write": ["/srv"]},
        {"remote": True},
        {"sign_in": True},
        {"capabilities": "gik"},
    ],
)
def test_a_member_reaches_further_only_through_a_template(world, reach):
    assert world.fault(world.record("member")) is None
    assert "Only an admin" in world.fault(world.record("member", **reach))
    assert world.fault(world.record("owner", **reach)) is None
    world.send("owner", Template(name="wide", defaults=reach, users=("member",)))
    assert world.fault(world.record("member", template="wide")) is None
    assert "may not use" in world.fault(world.record("other", template="wide"))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"restrict": {}}, "no_password"),
        ({"budget": {"wall": "2h"}}, "wall"),
        ({"runner": "command"}, "runner"),
        ({"node": "n2"}, "node"),
    ],
)
def test_a_template_is_a_ceiling(world, change, named):
    defaults = {"runner": "claude", "node": "n1", "restrict": HELD, "budget": {"wall": "1h"}}
    world.send("owner", Template(name="fixer", defaults=defaults, users=("*",)))
    assert named in world.fault(world.record("member", template="fixer", **change))
    assert world.fault(world.record("member", template="fixer", budget={"wall": "5m"})) is None


def test_the_default_template_closes_the_hub_to_other_members(world):
    world.send("owner", Template(name="default", users=("member",)))
    assert world.fault(world.record("member")) is None
    assert "may not use" in world.fault(world.record("other"))
    world.send("owner", Template(name="default", withdrawn=True))
    assert world.fault(world.record("other")) is None


def test_a_template_fixes_its_programs_arguments(world):
    agent = {"runner": "acp", "program": "python3", "arguments": ["/srv/agent.py"]}
    world.send("owner", Template(name="wide", defaults=agent, users=("member",)))
    assert world.fault(world.record("member", template="wide", **agent)) is None
    other = agent | {"arguments": ["/srv/secret"]}
    assert "other `arguments`" in world.fault(world.record("member", template="wide", **other))


@pytest.mark.parametrize(
    "more",
    [
        {"restrict": {}},
        {"restrict": {**HELD, "branch": "trunk"}},
        {"restrict": {**HELD, "own_thread": False}},
        {"network": ["other.example"]},
        {"read_write": ["/srv/cache/link"]},
        {"budget": {"wall": "11m"}},
        {"budget": {"tokens": None}},
        {"capabilities": "23giok"},
        {"program": "/bin/sh"},
        {"test": "true"},
        {"hears": ["member"]},
        {"runner": "command", "objective": "true", "hears": ["owner"]},
    ],
)
def test_an_agent_cannot_create_more_than_it_has(world, more):
    own = {"restrict": HELD, "network": ["pypi.org"], "read_write": ["/srv/cache"]}
    world.started(user="fixer", budget={"wall": "10m", "tokens": 1000}, **own)
    assert "more rights" in world.fault(world.record("fixer", **more))
    child = world.state.run(world.record("fixer", network=["pypi.org"]))
    assert (child.fault, child.record.restrict.branch, child.record.budget.tokens) == (
        None,
        "fix",
        1000,
    )


def test_an_agent_creates_nothing_once_its_run_has_ended(world):
    world.answer(world.started(user="fixer"), "done")
    assert "has ended" in world.fault(world.record("fixer"))


def test_an_agent_cannot_create_runs_without_end(world):
    world.started(user="fixer")
    faults = [world.fault(world.record("fixer")) for _ in range(authority.RUNS_PER_AGENT + 1)]
    assert not any(faults[:-1]) and "already led to" in faults[-1]


@pytest.mark.parametrize(
    "name", ["member", "owner", "n1", "nobody", "local", "agent-0123456789", "fixer"]
)
def test_a_record_cannot_take_anothers_name(world, name):
    world.started(user="fixer")
    assert world.fault(world.record("member", user=name))
    assert world.fault(world.record("member", user="reviewer")) is None


def test_a_node_sends_only_verdict_records(world):
    assert "only the records" in world.fault(world.record("n1"))
    assert (
        world.fault(world.record("n1", runner="witness", judges=world.check_in("member"))) is None
    )


def test_a_members_verdict_record_is_signed_by_its_own_user_not_the_node(world):
    fields = {"runner": "command", "objective": "true", "judges": world.check_in("member")}
    assert world.state.run(world.record("member", **fields)).account.startswith("agent-")
    assert world.state.run(world.record("owner", **fields)).account is None
