import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import verdicts
from onrecord.control import messages
from onrecord.control.messages import (
    Decision,
    HandBack,
    NodeStatement,
    Notice,
    Order,
    Say,
    Speech,
    Stop,
    Template,
    TurnEnd,
)
from onrecord.ledger.arrivals import Post, Tag, Tags, TicketChange
from tests.control.world import World


@pytest.fixture
def world():
    return World()


def test_the_first_sealed_claim_wins_and_only_its_holder_ends_the_run(world):
    run = world.started()
    world.answer(run, "started", "n2", "c2")
    world.answer(run, "started", "n1", "a copy")
    for node, claim in (("n2", "c2"), ("n2", "c1"), ("n1", "a copy")):
        world.answer(run, "failed", node, claim)
    assert (world.outcome(run), world.state.run(run).node) == ("started", "n1")
    world.answer(run, "done")
    world.answer(run, "lost")
    world.answer(run, "started")
    assert world.outcome(run) == "done"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(messages.Outcome)),
            st.sampled_from(["n1", "n2", "owner", "member"]),
        )
    )
)
def test_any_answers_give_at_most_one_start_and_one_ending(answers):
    world = World()
    run, seen = world.record(budget={"wall": "5s"}), [None]
    for outcome, sender in answers:
        world.now += 2
        world.answer(run, outcome, sender, claim=sender)
        seen += [world.outcome(run)] if world.outcome(run) != seen[-1] else []
    assert seen[1:2] in ([], ["started"], ["refused"])
    assert len(seen) <= 3 and "started" not in seen[2:]


def test_a_record_naming_a_node_is_that_nodes_alone(world):
    run = world.record(node="n1")
    world.answer(run, "started", "n2")
    world.answer(run, "refused", "n2")
    assert world.outcome(run) is None
    world.answer(run, "refused", "n1")
    assert world.outcome(run) == "refused"


def test_a_lapsed_record_cannot_start(world):
    late, timely = world.record(expires="10s"), world.record(expires="20s")
    world.now += 15
    for run in (late, timely):
        world.answer(run, "started")
    assert (world.outcome(late), world.outcome(timely)) == (None, "started")
    assert [run.id for run in world.state.runs_to_answer(world.now)] == [late]


def test_only_nodes_respond(world):
    run = world.record()
    assert "Only node users" in world.why_ignored(world.answer(run, "started", "member"))
    assert world.outcome(run) is None


def test_an_admin_answers_lost_only_after_the_wall(world):
    run = world.started(budget={"wall": "1m"})
    assert "only once" in world.why_ignored(world.answer(run, "lost", "owner"))
    world.now += 61
    world.answer(run, "lost", "member")
    assert world.outcome(run) == "started"
    world.answer(run, "lost", "owner")
    assert world.outcome(run) == "lost"


@pytest.mark.parametrize(
    ("sender", "heeded"), [("member", True), ("owner", True), ("other", False), ("n2", False)]
)
def test_a_stop_counts_from_the_sender_or_an_admin(world, sender, heeded):
    run = world.started("member")
    stop = world.send(sender, Stop(), root=run)
    assert (world.state.run(run).stopped_by == sender) is heeded
    assert (world.why_ignored(stop) is None) is heeded


def test_a_stop_reaches_the_runs_that_an_agent_created(world):
    parent = world.started(user="fixer")
    child = world.record("fixer")
    world.send("owner", Stop(run=parent[:8]))
    assert world.state.run(child).stopped_by == "owner"


def test_a_notice_settles_an_ignored_message(world):
    stop = world.send("member", Stop(run="abcd"))
    assert "no run" in world.why_ignored(stop)
    world.send("n1", Notice(about=stop, reason="no run"))
    assert world.why_ignored(stop) is None


def test_a_ticket_change_is_a_message_too(world):
    written = messages.encode("Please", Order({"runner": "command", "objective": "true"}))
    run = world.arrive("owner", TicketChange(ticket="a" * 40, fields={"comment": written}))
    world.arrive(
        "owner",
        TicketChange(ticket="a" * 40, fields={"+icomment": messages.encode("Enough", Stop())}),
    )
    found = world.state.run(run)
    assert (found.fault, found.place.ticket, found.stopped_by) == (None, True, "owner")


def test_an_edit_changes_no_message(world):
    run = world.record(objective="first")
    edit = world.arrive(
        "owner",
        Post(text=messages.encode("x", Order({"runner": "command", "objective": "b"})), edits=run),
    )
    assert world.state.run(run).record.objective == "first"
    assert world.state.run(edit) is None


def test_a_wrapped_post_is_never_a_message(world):
    inner = messages.encode("Run", Order({"runner": "command", "objective": "true"}))
    post = world.send("owner", Speech(text=inner))
    assert world.state.run(post) is None
    assert world.state.event(post).text == inner


def test_a_say_waits_for_the_live_run_which_may_take_it(world):
    run = world.started()
    taken, left = (world.send("owner", Say(run=run, text=words)) for words in ("one", "two"))
    world.answer(taken, "started", claim="early")
    assert world.outcome(taken) is None
    world.send("n1", TurnEnd(run=run, claim="c1", details="d", heard=taken))
    world.answer(run, "done")
    assert [each.id for each in world.state.runs_of(run)] == [run, left]
    follow_up = world.state.run(left)
    assert (
        follow_up.record.objective,
        follow_up.record.node,
        world.state.must_wait(follow_up),
    ) == ("two", "n1", False)


def test_a_say_that_a_lost_run_may_have_taken_is_not_run_again(world):
    run = world.started()
    said = world.send("owner", Say(run=run, text="again"))
    world.answer(run, "lost")
    assert "lost" in world.fault(said)


def test_only_the_sender_or_an_admin_gives_a_turn(world):
    run = world.started("member")
    assert "Only member" in world.why_ignored(world.send("other", Say(run=run, text="mine now")))
    assert world.why_ignored(world.send("member", Say(run=run, text="go on"))) is None


def test_an_agent_name_has_one_live_run(world):
    first, second = world.started(user="fixer"), world.record(user="fixer")
    world.answer(second, "started", "n2")
    assert world.outcome(second) is None
    world.answer(first, "done")
    world.answer(second, "started", "n2")
    assert world.outcome(second) == "started"


@pytest.mark.parametrize("sender", ["member", "n1", "fixer"])
def test_templates_count_only_from_an_admin(world, sender):
    world.send(sender, Template(name="mine", defaults={"program": "/bin/sh"}, users=("*",)))
    assert world.state.template("mine") is None
    world.send("owner", Template(name="mine"))
    assert world.state.template("mine")


def test_only_a_node_says_what_it_enforces(world):
    statement = NodeStatement(restrictions=("branch",), budgets=(), runners=(), slots=1)
    for sender in ("member", "owner", "fixer", "n1"):
        world.send(sender, statement)
    assert list(world.state.nodes()) == ["n1"]


def test_verdicts_are_all_kept_and_only_some_heeded(world):
    checkin = world.check_in("member")
    written = [
        ("n1", "fail"),
        ("n1", "pass"),
        ("owner", "fail"),
        ("owner", "pass"),
        ("fixer", "pass"),
    ]
    for sender, value in written:
        world.arrive(sender, Tags((Tag("ci", checkin, value),)))
    world.arrive("owner", Tags((Tag("ci", checkin, operation="-"), Tag("sym-ci", checkin, "pass"))))
    found = world.state.verdicts(checkin)
    assert [(each.sender, each.value) for each in found] == written
    assert [(each.sender, each.value) for each in verdicts.heeded(found)] == [
        *written[:2],
        ("owner", "pass"),
    ]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["wall", "file", "branch", "x"]), inner)
    ),
    max_leaves=6,
)
KEYS = sorted(
    {name for kind in messages.TYPES.values() for name in kind.__struct_fields__}
    | {
        "runner",
        "objective",
        "budget",
        "restrict",
        "expires",
        "hears",
        "judges",
        "user",
        "network",
        "template",
    }
)


@given(
    st.sampled_from(list(messages.TYPES)),
    st.dictionaries(st.sampled_from(KEYS), JSON, max_size=4),
    st.sampled_from(["owner", "member", "n1", "fixer"]),
)
def test_no_message_can_stop_the_fold(kind, fields, sender):
    world = World()
    name = world.arrive(
        sender, Post(text="x\n" + json.dumps({"onrecord": 1, "type": kind, **fields}))
    )
    assert world.state.event(name).sender == sender


@pytest.mark.parametrize(
    "body",
    [
        '"type": "note", "topic": "t", "body": ' + "[" * 5000 + "]" * 5000,
        '"type": "note", "topic": "t", "body": ' + "[" * 900 + "]" * 900,
        '"type": "note", "topic": "t", "body": ' + "9" * 400,
        '"type": "record", "runner": "claude", "objective": "x", "expires": "0001-01-01T00:00+23:00"',
        '"type": "record", "runner": "claude", "objective": "x", "budget": {"wall": 1e308, "turns": 1e30}',
        '"type": "record", "runner": "claude", "objective": "\\ud800"',
        '"type": "post", "text": "\\u0000"',
    ],
)
def test_extreme_messages_leave_the_state_readable(world, body):
    name = world.arrive("owner", Post(text='x\n{"onrecord": 1, ' + body + "}"))
    assert world.state.event(name).kind in ("note", "record", "post", "ignored")
    assert len(world.state.notes("t")) <= 1


def test_the_reason_for_ignoring_a_message_fits_in_its_answer(world):
    fields = {"type": "response", "run": "a", "outcome": "x" * 3_000_000}
    name = world.arrive("member", Post(text="x\n" + json.dumps({"onrecord": 1, **fields})))
    assert "Invalid enum value" in messages.encode(
        "Not acted on", Notice(about=name, reason=world.why_ignored(name))
    )


def test_a_decision_takes_only_its_own_runs_check_in_off_the_queue(world):
    mine, theirs = world.started("member"), world.started()
    checkins = {run: world.check_in("n1") for run in (mine, theirs)}
    for run, checkin in checkins.items():
        world.send("n1", TurnEnd(run=run, claim="c1", details="d", checkin=checkin, commit="c"))
    stray = world.send("member", Decision(run=mine, accepted=False, checkin=checkins[theirs]))
    world.send("member", Decision(run=mine, accepted=False, checkin=checkins[mine]))
    assert "not the work of" in world.why_ignored(stray)
    assert [world.state.checkin(checkins[run]).waiting for run in (mine, theirs)] == [False, True]


def test_only_a_nodes_own_verdict_records_are_waited_for(world):
    run, checkin = world.started(), world.check_in("n1")
    world.send("n1", TurnEnd(run=run, claim="c1", details="d", checkin=checkin))
    ordered = [
        world.record(sender, runner="command", judges=checkin) for sender in ("n1", "member")
    ]
    assert [each.id for each in world.state.owed_verdicts(run)] == ordered[:1]


def test_any_node_and_null_parts_mean_the_default(world):
    record = world.state.run(
        world.record(node="Any", budget={"wall": None}, restrict={"own_thread": None})
    ).record
    assert (record.runner, record.node, record.budget.wall, record.restrict.names) == (
        "claude",
        None,
        "30m",
        (),
    )


def test_a_record_that_is_handed_back_can_be_claimed_again(world):
    run = world.started()
    world.send("n1", HandBack(run=run, claim="c1"))
    assert [each.id for each in world.state.claimable(world.now)] == [run]
    world.answer(run, "started", "n2", "c2")
    world.answer(run, "done", "n1", "c1")
    assert (world.outcome(run), world.state.run(run).node) == ("started", "n2")


@pytest.mark.parametrize(
    ("sender", "claim", "worked"),
    [("n2", "c1", False), ("owner", "c1", False), ("n1", "c2", False), ("n1", "c1", True)],
)
def test_only_the_claims_holder_hands_back_and_only_before_any_turn(world, sender, claim, worked):
    run = world.started()
    if worked:
        world.send("n1", TurnEnd(run=run, claim="c1", details="d"))
    world.send(sender, HandBack(run=run, claim=claim))
    assert world.outcome(run) == "started"
