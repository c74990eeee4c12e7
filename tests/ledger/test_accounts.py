import pytest

from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from tests.ledger.helpers import add_user, file_card, post, push, run_fossil, sql

pytestmark = pytest.mark.system


def roles(hub):
    return [(arrival.sender, arrival.role) for arrival in hub.read(1)]


def test_withdrawing_is_immediate_and_keeps_the_account(hub, agent):
    add_user(hub, "node", Role.NODE)
    hub.send(post("x"), login=agent)
    assert hub.active_agents() == ["agent"]
    hub.withdraw("agent")
    with pytest.raises(Denied, match="not authorized"):
        hub.send(post("y"), login=agent)
    assert hub.active_agents() == []
    assert ("agent", Role.AGENT, "") in hub.users()
    hub.set_user("agent", Role.AGENT, "i")
    hub.send(post("y"), login=agent)
    assert roles(hub) == [("agent", Role.AGENT)] * 2


def test_a_new_secret_ends_the_old_one(hub, agent):
    hub.set_user("agent", Role.AGENT, "i", "5" * 40)
    with pytest.raises(Denied):
        hub.send(post("x"), login=agent)
    hub.send(post("x"), login=hub.login_of("agent"))


def test_an_agent_takes_over_nobody_and_the_owner_stays_an_admin(hub, member):
    for name, role in (("member", Role.AGENT), ("owner", Role.AGENT), ("owner", Role.MEMBER)):
        with pytest.raises(Denied):
            hub.set_user(name, role, "i")
    with pytest.raises(Denied):
        hub.withdraw("owner")
    assert hub.users() == [("owner", Role.ADMIN, "s"), ("member", Role.MEMBER, "gio")]


@pytest.mark.parametrize(
    "arguments",
    [
        ("nobody", Role.MEMBER, "i"),
        ("two words", Role.MEMBER, "i"),
        ("", Role.MEMBER, "i"),
        ("x", Role.MEMBER, "i,o"),
        ("x", Role.ADMIN, "i"),
        ("x", Role.MEMBER, "i", "a password"),
    ],
)
def test_bad_accounts_are_refused(hub, arguments):
    with pytest.raises(BadInput):
        hub.set_user(*arguments)
    assert len(hub.users()) == 1


def test_an_unknown_user_has_no_login(hub):
    with pytest.raises(Denied):
        hub.login_of("stranger")


def test_roles_of_accounts_changed_with_plain_fossil(hub, agent):
    for user, capabilities in (("deputy", "a"), ("guest", "i")):
        run_fossil(hub.folder, "user", "new", user, "", "password", "-R", hub.path)
        run_fossil(hub.folder, "user", "capabilities", user, capabilities, "-R", hub.path)
    run_fossil(hub.folder, "user", "capabilities", "agent", "s", "-R", hub.path)
    for user in ("deputy", "guest", "agent"):
        hub.send(post("x"), login=hub.login_of(user))
    assert roles(hub) == [("deputy", Role.ADMIN), ("guest", Role.MEMBER), ("agent", Role.AGENT)]


def test_a_promotion_does_not_reach_back(hub, member):
    push(hub, member, file_card(post("before")))
    hub.set_user("member", Role.ADMIN, "a")
    hub.send(post("after"), login=member)
    assert roles(hub) == [("member", Role.MEMBER), ("member", Role.ADMIN)]


def test_an_opened_hub_is_noticed_and_the_public_counts_for_no_more_than_an_agent(hub):
    sql(hub.path, "UPDATE user SET cap = 'oi' WHERE login = 'nobody'")
    assert hub.public_capabilities() == "io"
    push(hub, type(hub.login)("nobody", ""), file_card(post("x")))
    hub.refresh()
    assert roles(hub) == [("nobody", Role.AGENT)]
    assert hub.verify() == []
