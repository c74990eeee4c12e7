import json
import os
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from onrecord.errors import BadInput, CheckFailed, Denied, Unavailable
from onrecord.ledger import clone as clone_module
from onrecord.ledger import files, fossil
from onrecord.ledger.arrivals import Post, Role
from onrecord.ledger.artifacts import build, name, wrap
from onrecord.ledger.base import SHUNNED
from onrecord.ledger.clone import Clone
from onrecord.ledger.hub import Hub
from tests.ledger.helpers import (
    PASSWORD,
    add_user,
    delta_card,
    post,
    posts,
    push,
    python,
    served,
    sql,
)
from tests.support import wait_for

pytestmark = pytest.mark.system


def same(hub, clone):
    clone.refresh()
    return (
        list(clone.read(0)) == list(hub.read(0))
        and clone.head() == hub.head()
        and clone.verify() == []
    )


def test_a_clone_has_the_hubs_senders_roles_and_order(hub, agent, join, url):
    hub.send(post("before", user="owner"), login=agent)
    clone = join(url)
    hub.send(post("after"))
    clone.send(post("from the node"))
    clone.send(post("for the agent"), login=agent)
    assert [a.role for a in clone.read(1)] == [Role.AGENT, Role.ADMIN, Role.NODE, Role.AGENT]
    assert same(hub, Clone.open(clone.folder))
    assert sql(clone.folder / "clone.fossil", "SELECT count(*) FROM forumpost") == [(4,)]


def test_a_clone_is_private_and_holds_no_password_or_other_users_secret(hub, url, tmp_path):
    add_user(hub, "deputy", Role.ADMIN, "s")
    assert not Clone.exists(tmp_path / "clone")
    Clone.join(tmp_path / "clone", url + "/", "deputy", PASSWORD).close()
    assert (Clone.exists(tmp_path / "clone"), Clone.open(tmp_path / "clone").url) == (True, url)
    for path in (tmp_path / "clone").iterdir():
        assert not path.stat().st_mode & 0o077
        assert PASSWORD.encode() not in path.read_bytes()
        assert hub.login.secret.encode() not in path.read_bytes()


def test_an_idle_refresh_starts_no_program_and_writes_nothing(hub, clone, monkeypatch):
    rows = sql(hub.path, "SELECT count(*) FROM rcvfrom")
    monkeypatch.setattr(fossil, "start", None)
    for _ in range(3):
        clone.refresh()
    assert sql(hub.path, "SELECT count(*) FROM rcvfrom") == rows


def test_bad_joins_leave_nothing(hub, join, url, tmp_path):
    add_user(hub, "limited", capabilities="i")
    folder = tmp_path / "clone"
    with pytest.raises(Denied, match="refused the login"):
        Clone.join(folder, url, "node", "wrong")
    with pytest.raises(Denied, match="not authorized to clone"):
        Clone.join(folder, url, "limited", PASSWORD)
    for address in (
        "hub",
        "file:///etc",
        "http://",
        "http://127.0.0.1:x",
        url.replace("://", "://node:x@"),
    ):
        with pytest.raises(BadInput):
            join(address)
    with pytest.raises(Unavailable, match="no clone"):
        Clone.open(folder)
    assert not folder.exists()


def test_a_folder_belongs_to_one_hub(clone, tmp_path):
    other = Hub.open(tmp_path / "other", "owner")
    add_user(other, "node")
    with served(other) as url, pytest.raises(BadInput, match="another hub"):
        Clone.join(clone.folder, url, "node", PASSWORD)


def test_it_outlives_the_hub_and_follows_it_to_a_new_address(hub, join):
    message = post("x")
    with served(hub) as url:
        clone = join(url)
        clone.send(post("kept"))
        hub.send(post("missed"))
    with socket.socket() as closed:  # keeps the port, so that no other test's server takes it
        closed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        wait_for(lambda: binds(closed, urlsplit(url).port))
        for work in (clone.refresh, lambda: clone.send(message)):
            with pytest.raises(Unavailable, match="does not answer"):
                work()
    assert posts(Clone.open(clone.folder)) == [("node", "kept")]
    with served(hub) as url:
        clone = join(url)
        clone.send(message)
    assert posts(clone) == [("node", "kept"), ("owner", "missed"), ("node", "x")]


def binds(holder, port):
    with suppress(OSError):
        return holder.bind(("127.0.0.1", port)) is None


def test_a_withdrawn_node_is_denied(hub, clone):
    hub.withdraw("node")
    for work in (clone.refresh, lambda: clone.send(post("x"))):
        with pytest.raises(Denied):
            work()


def test_it_fetches_what_filled_an_old_row_or_is_stored_as_a_delta(hub, agent, clone, tmp_path):
    root, source = post("late root"), b"the source " * 20
    hub.send(build(Post(text="early reply", root=name(root)), "owner"))
    push(hub, agent, delta_card(tmp_path, source, post("a delta")))
    hub.send(post("moves the head"))
    assert same(hub, clone)
    hub.send(root, source)
    assert same(hub, clone)
    assert len(posts(clone)) == 4


def test_a_long_catch_up_comes_in_pages(hub, clone):
    sql(hub.path, "INSERT INTO config (name, value) VALUES ('max-download', 20000)")
    blob = wrap(os.urandom(3_000_000))
    hub.send(blob, *(post(str(number)) for number in range(600)))
    assert same(hub, clone)
    assert clone.content(name(blob)) == blob


def test_a_shunned_item_is_passed_and_a_removed_one_is_not(hub, clone):
    shunned, removed = post("shunned"), post("removed")
    hub.send(shunned)
    sql(hub.path, "INSERT INTO shun VALUES (?, 1, '')", name(shunned))
    clone.refresh()
    assert [a.item for a in clone.read(1)] == [SHUNNED]
    assert "is shunned" in clone.verify()[0]
    with pytest.raises(Denied, match="shunned"):
        clone.send(shunned)
    hub.send(removed)
    sql(hub.path, "DELETE FROM blob WHERE uuid = ?", name(removed))
    for _ in range(2):
        with pytest.raises(Unavailable, match=f"does not give artifact {name(removed)[:12]}"):
            clone.refresh()
    assert clone.head() == 2
    hub.send(removed)
    clone.refresh()
    assert posts(clone) == [("owner", "removed")]


def test_a_gap_in_the_hubs_seals_is_an_error(hub, clone):
    hub.send(post("x"))
    ((seal,),) = sql(hub.path, "SELECT seal FROM fx_cursor")
    hub.send(post("y"))
    sql(hub.path, "DELETE FROM blob WHERE uuid = ?", seal)
    with pytest.raises(Unavailable, match="the seal that follows position 1"):
        clone.refresh()
    assert posts(clone) == []


def test_a_hub_restored_from_an_old_backup_is_noticed(hub, join, tmp_path):
    hub.backup(tmp_path / "backup")
    with served(hub) as url:
        join(url).send(post("lost"))
    restored = Hub.open(tmp_path / "backup", "owner")
    with served(restored) as url:
        for _ in range(2):
            with pytest.raises(CheckFailed, match="rolled back"):
                join(url)
            restored.send(post("instead"))
        assert same(restored, join(url, "new folder"))


def test_copies_of_a_folder_agree_on_the_order_even_if_copied_in_use(hub, clone, tmp_path):
    clone.close()
    shutil.copytree(clone.folder, tmp_path / "copy")
    clone = Clone.open(clone.folder)
    clone.send(post("between"))
    shutil.copy(clone.folder / "chain", tmp_path / "copy")
    copy = Clone.open(tmp_path / "copy")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda which: which.send(post("racing")), [clone, copy] * 4))
    assert same(hub, clone)
    assert same(hub, copy)
    assert len(posts(copy)) == 9


def test_a_lost_chain_is_made_again_without_the_hub(hub, join):
    with served(hub) as url:
        clone = join(url)
        clone.send(post("x"))
    (clone.folder / "chain").unlink()
    assert posts(clone) == [("node", "x")]


def test_killed_at_any_moment_it_carries_on(hub, clone):
    code = """
import pathlib, sys
from onrecord.ledger.clone import Clone
from onrecord.ledger.artifacts import Post, build, name
clone = Clone.open(pathlib.Path(sys.argv[1]))
while True:
    clone.send(message := build(Post(title="t", text="x"), "node"))
    print(name(message), flush=True)
"""
    acknowledged = []
    for round_number in range(4):
        sender = python(code, clone.folder)
        acknowledged.append(sender.stdout.readline().strip())
        time.sleep(0.01 + round_number * 0.012)
        sender.kill()
        acknowledged += sender.communicate()[0].split()
    clone.send(post("last"))
    assert set(acknowledged) <= {a.hash for a in clone.read(0)}
    assert clone.verify() == []


def test_a_hub_that_does_not_seal_is_named(hub, clone, monkeypatch):
    monkeypatch.setattr(clone_module, "SEAL_SECONDS", 0.2)
    with files.locked(hub.folder), pytest.raises(Unavailable, match="has not sealed"):
        clone.send(post("x"))


def test_a_newer_clone_is_refused(clone):
    path = clone.folder / "hub.json"
    path.write_text(json.dumps({"format": 3}))
    with pytest.raises(Unavailable, match="newer release"):
        Clone.open(clone.folder)
