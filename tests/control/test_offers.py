import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord import limits
from onrecord.control import offers
from onrecord.control.messages import Note, Say, Template
from onrecord.control.offers import Ruling
from onrecord.control.state import Run
from tests.control.world import World


def offer(world, instruction="fix add", user="owner", sender=None):
    return world.send(
        sender or user, Note(topic="offer", key=user, body={"instruction": instruction})
    )


def pending(world, user="owner"):
    found = offers.pending(world.state, user, world.now)
    return found and found.instruction


def confirm(world, name, user="owner", objective="fix add", **fields):
    return world.record(user, objective=objective, offer=name, **fields)


def test_the_first_sealed_confirmation_runs_and_the_second_is_no_run():
    world = World()
    name = offer(world)
    first, second = confirm(world, name), confirm(world, name)
    assert world.fault(first) is None and pending(world) is None
    assert world.state.run(second) is None
    assert f"already started run {first[:10]}" in world.why_ignored(second)


@pytest.mark.parametrize(
    "between, user, objective",
    [
        (lambda world: offer(world, "fix sub"), "owner", "fix add"),
        (lambda world: offer(world, ""), "owner", "fix add"),
        (lambda world: setattr(world, "now", world.now + limits.OFFER), "owner", "fix add"),
        (lambda world: None, "member", "fix add"),
        (lambda world: None, "owner", "fix add and push"),
    ],
    ids=["superseded", "refused", "lapsed", "another user", "other words"],
)
def test_a_record_that_does_not_confirm_the_standing_offer_is_ignored(between, user, objective):
    world = World()
    name = offer(world)
    between(world)
    sent = confirm(world, name, user, objective)
    assert world.state.run(sent) is None and world.why_ignored(sent)


def test_an_offer_stands_until_its_last_second():
    world = World()
    name = offer(world)
    world.now += limits.OFFER - 1
    assert world.fault(confirm(world, name)) is None


def test_nobody_makes_or_withdraws_an_offer_in_another_users_name():
    world = World()
    offer(world)
    for sender, instruction in (("member", "delete everything"), ("agent-1", "push"), ("n1", "")):
        offer(world, instruction, sender=sender)
    offer(world, user="agent-1")
    assert (pending(world), pending(world, "member"), pending(world, "agent-1")) == (
        "fix add",
        None,
        None,
    )


@pytest.mark.parametrize("body", [None, "yes", [1], {"instruction": 3}])
def test_a_malformed_note_is_no_offer(body):
    world = World()
    world.send("owner", Note(topic="offer", key="owner", body=body))
    assert pending(world) is None


def test_a_record_that_the_user_may_not_send_leaves_the_offer_standing():
    world = World()
    world.send("owner", Template(name="deploy", users=("other",)))
    name = offer(world, user="member")
    assert "may not use" in world.fault(confirm(world, name, "member", template="deploy"))
    assert pending(world, "member") == "fix add"
    assert world.fault(confirm(world, name, "member")) is None


def test_a_record_that_its_node_refuses_leaves_the_offer_standing():
    world = World()
    name = offer(world)
    world.answer(confirm(world, name, node="n1"), "refused")
    assert pending(world) == "fix add"
    world.answer(run := confirm(world, name), "started")
    world.answer(run, "failed")
    assert pending(world) is None


def test_a_dispatched_run_takes_follow_up_turns():
    world = World()
    said = world.send("owner", Say(run=confirm(world, offer(world)), text="also sub"))
    assert world.fault(said) is None


@pytest.mark.parametrize(
    "line, instruction, confirm, ruling",
    [
        ("Begin.", "fix add", True, Ruling.START),
        ("begin", "fix add now", True, Ruling.OFFER),
        ("begin", "fix add now", False, Ruling.OFFER),
        ("yes but don't touch the config", "fix add", True, Ruling.OFFER),
        ("fix add", "fix add", True, Ruling.OFFER),
        ("fix add", "fix add", False, Ruling.START),
        ("no", "Fix add.", False, Ruling.DENY),
        ("no", "fix sub", False, Ruling.OFFER),
    ],
)
def test_rulings(line, instruction, confirm, ruling):
    world = World()
    offer(world)
    meaning = offers.read(line, offers.pending(world.state, "owner", world.now))
    assert offers.rule(instruction, meaning, Template(name="t", confirm=confirm)) is ruling


USERS, TASKS = st.sampled_from(["owner", "member"]), st.sampled_from(["a", "b"])
STEPS = st.one_of(
    st.tuples(st.just("offer"), USERS, TASKS | st.just("")),
    st.tuples(st.just("confirm"), USERS, TASKS, st.integers(1, 2)),
    st.tuples(st.just("confirm"), USERS, TASKS, st.just(1)),
    st.tuples(st.just("wait"), st.just(limits.OFFER * 0.6)),
)


@settings(max_examples=80)
@given(st.lists(STEPS, min_size=4, max_size=16))
def test_in_any_sealed_order_exactly_the_standing_offers_run(steps):
    world, made, standing, expected = World(), [], {}, []
    for kind, *what in steps:
        if kind == "wait":
            world.now += what[0]
        elif kind == "offer":
            made.append(offer(world, what[1], what[0]))
            standing[what[0]] = (made[-1], what[1], world.now)
        elif len(made) >= what[2]:
            user, task, name = what[0], what[1], made[-what[2]]
            sent = confirm(world, name, user, task)
            if (
                standing.get(user, ())[:2] == (name, task)
                and world.now - standing.pop(user)[2] < limits.OFFER
            ):
                expected.append(sent)
    assert [run.id for run in world.state.select(Run, "runs ORDER BY position")] == expected
