"""A node on a real hub, driven one look at a time."""

import time

import pytest
from msgspec.structs import replace

from onrecord.control.messages import Order, Outcome, Response
from onrecord.errors import Denied
from onrecord.ledger.arrivals import Role
from onrecord.node import answers, local
from onrecord.node.node import Node
from onrecord.tools import admin, sending
from onrecord.tools.caller import connect
from onrecord.workflows import team
from tests.support import wait_for

pytestmark = pytest.mark.system
RECORD = {"runner": "command", "objective": "true"}


@pytest.fixture
def owner(inside):
    return connect()


def look(node, times):
    for _ in range(times):
        node.context.wake.set()
        node.tick()


def member(owner):
    admin.add_user(owner, "member", Role.MEMBER)
    return replace(owner, login=owner.hub.login_of("member"))


def test_a_node_whose_clock_is_ahead_does_not_flood_the_ledger(owner, monkeypatch):
    run = owner.tell("Run", Order(RECORD | {"expires": "1h"}))
    ahead = replace(owner.state.run(run), lapses=0)
    monkeypatch.setattr(type(owner.state), "runs_to_answer", lambda *_: [ahead])
    monkeypatch.setattr(answers, "_FIRST_PAUSE", 3600)
    node, before = Node(local.account(owner), only=()), owner.sync()
    look(node, 5)
    assert (owner.sync() - before, owner.state.run(run).outcome) == (1, None)


def test_a_lapsed_record_is_refused(owner):
    run = owner.tell("Run", Order(RECORD | {"expires": "1ms"}))
    time.sleep(0.01)
    look(Node(local.account(owner), only=()), 1)
    assert owner.state.run(run).outcome == "refused"


def test_a_node_that_is_no_longer_one_answers_nothing(owner):
    sender = member(owner)
    sender.tell("Run", Order({"runner": "nobody knows"}))
    before = owner.sync()
    with pytest.raises(Denied, match="not a node's account"):
        look(Node(sender, only=()), 1)
    assert owner.sync() == before


def test_a_command_runs_its_own_verdict_records_and_not_a_members(owner, person):
    run = person.json("run", "--runner", "command", "--", "touch new", status=0)
    owner.sync()
    theirs = member(owner).tell("Run", Order(RECORD | {"judges": run["checkin"]}))
    node = Node(local.account(owner), only=[run["id"]])
    (audit,) = owner.state.ordered_verdicts(run["checkin"])
    assert (node.wants(audit), node.wants(owner.state.run(theirs))) == (True, False)
    person.run("accept", status=0)
    owner.sync()
    assert owner.state.run(theirs).outcome is None


def test_a_standing_node_orders_anew_the_verdict_that_its_crash_cut_off(owner):
    checkin, node = sending.push(owner), team.own_node(owner)
    cut_off = node.caller.tell("Test", Order(RECORD | {"judges": checkin}))
    node.caller.tell(
        "Started",
        Response(run=cut_off, outcome=Outcome.STARTED, claim="c", instance=node.context.instance),
    )
    wait_for(lambda: node.tick() or owner.state.verdicts(checkin))
    node.close("")
    assert [run.outcome for run in owner.state.ordered_verdicts(checkin)] == ["lost", "done"]


def test_a_standing_node_repeats_its_statement_only_after_a_long_quiet(owner, monkeypatch):
    node = team.own_node(owner)
    node.announce()
    before = owner.sync()
    look(node, 3)
    assert owner.sync() == before
    monkeypatch.setattr("onrecord.node.node.QUIET_SECONDS", 0)
    look(node, 1)
    assert owner.sync() == before + 1
