import pytest

from onrecord.control.messages import Say, Template
from onrecord.control.widening import Widening
from tests.control.world import World

GRANTS = [{"mount": ("/data",)}, {"env": ("NAME",)}, {"mcp": ("notes",)}, {"publish": (3000,)}]


def say(world, sender, run, **more):
    return world.send(sender, Say(run=run, text="more", widen=Widening(**more) if more else None))


def test_a_widening_adds_to_the_record_and_holds_for_later_turns():
    world = World()
    run = world.started(network=["a.example"])
    say(world, "owner", run, network=("B.example",), setup="make deps")
    later = world.state.run(say(world, "owner", run)).record
    assert (later.network, later.setup) == (("a.example", "b.example"), "make deps")
    assert world.state.run(run).record.network == ("a.example",)


@pytest.mark.parametrize("grant", [*GRANTS, {"network": ("a.example",)}])
def test_a_member_gets_what_the_template_has_and_no_more(grant):
    world = World()
    assert world.fault(world.record("member", **grant))
    run = world.started("member")
    assert "admin" in world.why_ignored(say(world, "member", run, **grant))
    world.send("owner", Template(name="default", defaults=grant, users=("*",)))
    assert world.state.run(say(world, "member", run, **grant))


def test_a_member_may_name_a_setup_since_it_runs_in_a_box():
    world = World()
    assert world.fault(world.record("member", setup="make deps")) is None


def test_an_agent_cannot_widen_even_within_its_own_rights():
    world = World()
    agent = world.state.run(world.started(network=["a.example"])).account
    child = world.record(agent)
    assert "Only a person" in world.why_ignored(say(world, agent, child, network=("a.example",)))
    assert world.state.run(say(world, agent, child))


@pytest.mark.parametrize("grant", GRANTS)
def test_an_agent_passes_on_only_what_its_run_has(grant):
    world = World()
    poor, rich = (world.state.run(world.started(**given)).account for given in ({}, grant))
    assert world.fault(world.record(poor, **grant))
    assert world.fault(world.record(rich, **grant)) is None


@pytest.mark.parametrize("grant", GRANTS)
def test_a_node_cannot_ask_for_another_nodes_files_or_variables(grant):
    world = World()
    order = {"runner": "command", "judges": world.check_in("owner")}
    assert world.fault(world.record("n1", **order)) is None
    assert world.fault(world.record("n1", **order, **grant))


def test_a_record_cannot_hold_a_value_or_a_models_key():
    world = World()
    assert "never values" in world.fault(world.record(env=["A=b"]))
    assert "model's keys" in world.fault(world.record(env=["OPENAI_API_KEY"]))
