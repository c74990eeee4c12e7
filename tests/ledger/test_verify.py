import pytest

from onrecord.errors import BadInput, Denied
from onrecord.ledger import deltas
from onrecord.ledger.artifacts import name, wrap
from onrecord.ledger.clone import PlainClone
from onrecord.ledger.hub import Hub
from tests.ledger.helpers import file_card, plain_clone, post, push, run_fossil, sql

pytestmark = pytest.mark.system

MESSAGE, BLOB = post("x"), wrap(b"a bundle")
A_MIDDLE_SEAL = "(SELECT min(rid) FROM blob WHERE rid > 2 AND rcvid IN (SELECT rcvid FROM rcvfrom WHERE uid IS NULL))"


@pytest.fixture
def filled(hub, agent):
    hub.send(MESSAGE, BLOB, login=agent)
    hub.send(post("y"))
    return hub


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE rcvfrom SET uid = 1 WHERE uid > 1", "sender changed to owner"),
        ("UPDATE user SET login = 'other' WHERE login = 'agent'", "sender changed to other"),
        (f"DELETE FROM blob WHERE uuid = '{name(MESSAGE)}'", "was removed"),
        (f"DELETE FROM blob WHERE uuid = '{name(BLOB)}'", "was removed"),
        (
            f"UPDATE blob SET content = x'{deltas.compress(post('z')).hex()}' WHERE uuid = '{name(MESSAGE)}'",
            "altered",
        ),
        (f"UPDATE blob SET content = 'text' WHERE uuid = '{name(MESSAGE)}'", "altered"),
        (f"INSERT INTO shun (uuid) VALUES ('{name(MESSAGE)}')", "is shunned"),
        (f"DELETE FROM blob WHERE rid = {A_MIDDLE_SEAL}", "chain is broken"),
        ("DELETE FROM blob WHERE uuid = (SELECT seal FROM fx_cursor)", "rolled back"),
    ],
    ids=range(9),
)
def test_tampering_with_the_hub_is_found(filled, statement, problem):
    assert filled.verify() == []
    sql(filled.path, statement)
    assert problem in filled.verify()[0]


def test_tampering_with_a_clone_is_found(filled, clone):
    assert clone.verify() == []
    sql(clone.folder / "clone.fossil", "DELETE FROM blob WHERE uuid = ?", name(MESSAGE))
    assert "was removed" in clone.verify()[0]


def test_a_fork_is_found(filled, member, tmp_path):
    filled.backup(tmp_path / "twin")
    twin = Hub.open(tmp_path / "twin", "owner")
    theirs = post("theirs")
    twin.send(theirs)
    filled.send(post("ours"))
    ((seal,),) = sql(twin.path, "SELECT seal FROM fx_cursor")
    push(filled, member, file_card(twin.content(seal)), file_card(theirs))
    filled.refresh()
    assert "forked" in filled.verify()[0]
    assert [a.item.text for a in PlainClone.open(filled.path).read(1)] == [
        "x",
        "y",
        "ours",
        "theirs",
    ]


def test_a_plain_clone_knows_the_senders_and_follows_a_pull(filled, member, url, tmp_path):
    work = plain_clone(tmp_path / "member", url, "member")
    copy = PlainClone.open(work.parent / "plain.fossil")
    assert list(copy.read(0)) == list(filled.read(0))
    filled.send(post("later"))
    run_fossil(work, "pull")
    copy.refresh()
    assert list(copy.read(0)) == list(filled.read(0))
    assert copy.verify() == []
    with pytest.raises(Denied):
        copy.send(post("no"))


def test_a_plain_clone_shows_what_the_hub_shunned(filled, member, url, tmp_path):
    sql(filled.path, "INSERT INTO shun VALUES (?, 1, '')", name(MESSAGE))
    work = plain_clone(tmp_path / "member", url, "member")
    (problem,) = PlainClone.open(work.parent / "plain.fossil").verify()
    assert name(MESSAGE) in problem


def test_another_repository_is_no_ledger(tmp_path):
    run_fossil(tmp_path, "init", "other.fossil")
    other = PlainClone.open(tmp_path / "other.fossil")
    assert "No seal" in other.verify()[0]
    with pytest.raises(BadInput):
        other.head()
