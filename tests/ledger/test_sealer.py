"""What others write through Fossil itself, and what of it is believed."""

import os

import pytest

from onrecord.ledger import cards, deltas, seals
from onrecord.ledger.arrivals import CheckIn, File, Other, Post, Role, Tag, Tags
from onrecord.ledger.artifacts import build, name
from tests.ledger.helpers import (
    Browser,
    add_user,
    delta_card,
    file_card,
    plain_clone,
    post,
    posts,
    push,
    run_fossil,
    sql,
)
from tests.support import wait_for

pytestmark = pytest.mark.system

D = b"D 2026-01-31T12:00:00.123"


def holding(data):
    return build(CheckIn(comment="c", files={"notes.txt": File(name(data))}), "owner")


def promise(data):
    return b"igot %s\n" % name(data).encode()


def kinds(hub):
    hub.refresh()
    return [type(arrival.item) for arrival in hub.read(1)]


def test_a_file_is_no_message_in_the_same_request_or_a_later_one(hub, member, agent):
    same, later, own = post("same"), post("later"), post("own")
    push(hub, member, file_card(same), file_card(holding(same)))
    hub.send(holding(later))
    hub.send(later, login=member)
    hub.send(own, holding(own), login=agent)
    assert kinds(hub) == [CheckIn] * 3
    assert hub.content(name(same)) == same


def test_a_file_waits_for_the_check_in_that_its_push_promised(hub, member):
    first, second = post("first"), post("second")
    push(
        hub,
        member,
        file_card(first),
        promise(second),
        promise(holding(first)),
        promise(holding(second)),
    )
    assert kinds(hub) == []
    push(hub, member, file_card(second))
    hub.send(post("meant"), login=member)
    assert kinds(hub) == [Post]
    push(hub, member, file_card(holding(first)), file_card(holding(second)))
    assert kinds(hub) == [Post, CheckIn, CheckIn]


def test_a_message_in_a_split_push_arrives_when_the_push_ends(hub, member):
    push(hub, member, file_card(post("x")), promise(b"rest"))
    assert kinds(hub) == []
    push(hub, member, file_card(b"rest"))
    assert kinds(hub) == [Post]


def test_a_promise_never_kept_is_reported_and_can_be_shunned(hub, member):
    push(hub, member, file_card(post("x")), promise(b"rest"))
    assert (kinds(hub), hub.verify()) == ([], [])
    sql(hub.path, "UPDATE rcvfrom SET mtime = mtime - 1")
    assert name(b"rest") in hub.verify()[0]
    sql(hub.path, "INSERT INTO shun (uuid) VALUES (?)", name(b"rest"))
    assert (kinds(hub), hub.verify()) == ([Post], [])


def test_mentions_and_other_peoples_promises_hold_nothing_up(hub, member, agent):
    push(hub, agent, promise(b"never"))
    push(hub, member, file_card(build(Tags((Tag("ci", name(b"unknown"), "pass"),)), "member")))
    assert kinds(hub) == [Tags]
    push(hub, member, file_card(build(Post(text="x", root=name(b"no such thread")), "member")))
    assert kinds(hub) == [Tags, Post]


def test_an_agent_cannot_silence_a_message_by_calling_it_a_file(hub, agent):
    sent, guessed = post("sent"), post("guessed")
    hub.send(sent)
    hub.send(holding(sent), holding(guessed), login=agent)
    hub.send(guessed)
    assert posts(hub) == [("owner", "sent"), ("owner", "guessed")]


def test_an_attachment_is_no_message(hub, member):
    inner = post("x")
    outer = cards.join([b"A log.txt %s %s" % (b"c" * 40, name(inner).encode()), D, b"U member"])
    push(hub, member, file_card(inner), file_card(outer))
    hub.refresh()
    assert [arrival.item for arrival in hub.read(1)] == [Other("attachment")]


def test_a_real_commit_in_several_requests_smuggles_nothing(hub, member, url, tmp_path):
    work = plain_clone(tmp_path / "member", url, "member")
    tag = build(Tags((Tag("ci", next(hub.read(0)).hash, "pass"),)), "owner")
    tree = {
        "a.txt": post("smuggled"),
        "b.bin": os.urandom(3000),
        "c.txt": tag,
        "d.bin": os.urandom(3000),
    }
    for path, data in tree.items():
        (work / path).write_bytes(data)
    run_fossil(work, "settings", "max-upload", "1000")
    run_fossil(work, "add", ".")
    run_fossil(work, "commit", "--no-warnings", "-m", "work")
    (arrival,) = wait_for(lambda: list(hub.read(1)))
    assert (arrival.sender, arrival.item.files) == (
        "member",
        {path: File(name(data)) for path, data in tree.items()},
    )
    assert (
        len(sql(hub.path, "SELECT 1 FROM rcvfrom JOIN user USING (uid) WHERE login = 'member'")) > 1
    )


def test_commits_with_file_access_and_delta_manifests(hub, tmp_path):
    run_fossil(tmp_path, "open", "--force", hub.path)
    for path, options in (("one.txt", []), ("two.txt", ["--delta", "--branch", "fix"])):
        (tmp_path / path).write_bytes(post(path))
        run_fossil(tmp_path, "add", path)
        run_fossil(tmp_path, "commit", "--user", "owner", "--no-warnings", "-m", path, *options)
    assert kinds(hub) == [CheckIn, CheckIn]
    first, second = hub.read(1)
    assert hub.content(second.hash).startswith(b"B ")
    assert (list(second.item.files), second.item.parents) == (["one.txt", "two.txt"], (first.hash,))
    assert (second.sender, second.role, first.item.branch, second.item.branch) == (
        "owner",
        Role.ADMIN,
        None,
        "fix",
    )


def test_a_delta_waits_for_its_source_and_keeps_its_sender(hub, agent, tmp_path):
    source, message = b"the source " * 20, post("x")
    push(hub, agent, delta_card(tmp_path, source, message))
    assert kinds(hub) == []
    hub.send(source)
    assert posts(hub) == [("agent", "x")]


def test_deltas_that_lie_or_go_in_a_circle_are_never_sealed(hub, agent, tmp_path):
    one, two = post("one"), post("two")
    push(hub, agent, delta_card(tmp_path, b"source", one, named=name(b"something else")))
    push(hub, agent, delta_card(tmp_path, one, two))
    rows = dict(sql(hub.path, "SELECT uuid, rid FROM blob"))
    sql(
        hub.path,
        "UPDATE blob SET size = 6, content = ? WHERE uuid = ?",
        deltas.compress(b"source"),
        name(b"source"),
    )
    sql(hub.path, "UPDATE blob SET size = 1, content = x'' WHERE uuid = ?", name(one))
    sql(hub.path, "INSERT INTO delta VALUES (?, ?)", rows[name(one)], rows[name(two)])
    hub.send(post("honest"))
    assert posts(hub) == [("owner", "honest")]
    assert hub.content(name(b"something else")) is hub.content(name(two)) is None


def test_an_edit_is_its_own_arrival(hub, agent):
    original = post("x")
    hub.send(original)
    hub.send(build(Post(title="t", text="edited", edits=name(original)), "owner"), login=agent)
    assert [(a.sender, a.item.edits) for a in hub.read(1)] == [
        ("owner", None),
        ("agent", name(original)),
    ]


def test_a_typed_post_arrives_and_a_moderated_one_only_once_approved(hub, url):
    add_user(hub, "guest", capabilities="23")
    add_user(hub, "moderator", capabilities="2345")
    moderator = Browser(url, "moderator")
    Browser(url, "guest").start_thread("held")
    moderator.start_thread("trusted")
    assert wait_for(lambda: posts(hub)) == [("moderator", "trusted")]
    ((held,),) = sql(hub.path, "SELECT uuid FROM blob WHERE rid IN private")
    moderator.submit(f"/forume2?fpid={held}", {"fpid": held, "approve": "Approve"})
    assert wait_for(lambda: posts(hub)[1:]) == [("guest", "held")]


def test_a_seal_shaped_blob_changes_nothing(hub, agent, clone):
    message = post("x")
    hub.send(message, login=agent)
    (last,) = sql(hub.path, "SELECT seal FROM fx_cursor")[0]
    entries = [seals.SealEntry(name(message), "owner", Role.ADMIN, True)]
    claim = seals.Seal(
        previous=last, first=hub.head() + 1, time=4e9, row=1, lowest_row=1, entries=entries
    )
    hub.send(
        seals.Key(bytes(32)).sign(claim),
        hub.content(last).replace(b'"agent"', b'"owner"'),
        login=agent,
    )
    clone.refresh()
    assert posts(hub) == posts(clone) == [("agent", "x")]
    assert hub.verify() == clone.verify() == []


def test_what_is_sealed_cannot_be_made_private(hub, agent):
    message = post("x")
    hub.send(message)
    push(hub, agent, b"igot %s 1\n" % name(message).encode())
    assert sql(hub.path, "SELECT count(*) FROM private") == [(1,)]
    hub.refresh()
    assert sql(hub.path, "SELECT count(*) FROM private") == [(0,)]
