import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from onrecord.errors import BadInput, CheckFailed, Denied, Unavailable
from onrecord.ledger import deltas, files, protocol, seals
from onrecord.ledger.arrivals import CheckIn, File, Post, Role, Tag, Tags, TicketChange
from onrecord.ledger.artifacts import build, name, wrap
from onrecord.ledger.base import SHUNNED, Login
from onrecord.ledger.hub import Hub
from tests.ledger.helpers import file_card, post, posts, push, python, run_fossil, sql
from tests.support import ROOT

pytestmark = pytest.mark.system

WRITER = """
import itertools, pathlib, sys
from onrecord.ledger.hub import Hub
from onrecord.ledger.artifacts import Post, build
hub = Hub.open(pathlib.Path(sys.argv[1]), "owner")
for number in range(int(sys.argv[3])):
    text = f"{sys.argv[2]} {number}"
    hub.send(*(build(Post(title="t", text=text + half), "owner") for half in "ab"))
    print(text, flush=True)
"""


def test_a_new_hub_is_private(hub):
    assert Hub.exists(hub.folder)
    assert not Hub.exists(hub.folder.parent)
    assert [
        path.name for path in (hub.folder, *hub.folder.iterdir()) if path.stat().st_mode & 0o077
    ] == []
    assert sql(hub.path, "PRAGMA journal_mode") == [("wal",)]
    assert hub.public_capabilities() == ""
    assert hub.users() == [("owner", Role.ADMIN, "s")]


@pytest.mark.parametrize(
    ("given", "made"), [("CORP\\a b", "CORP-a-b"), ("nobody", "nobody-user"), ("--", "owner")]
)
def test_an_awkward_owner_in_an_awkward_folder_can_write(tmp_path, given, made):
    hub = Hub.open(tmp_path / "a b?c#d%41é", given)
    hub.send(post("x"))
    assert posts(Hub.open(hub.folder, "someone-else")) == [(made, "x")]


def test_each_kind_arrives_in_order_and_fossil_knows_it(hub):
    blob, before, head = wrap(b"bytes"), time.time(), hub.head()
    items = [
        Post(title="a thread", text="two\r\nlines\0"),
        TicketChange(ticket="c" * 40, fields={"title": "a ticket"}),
        CheckIn(comment="work", files={"a b": File(name(blob), "x")}, branch="fix"),
        Tags((Tag("ci", name(blob), "pass"),)),
    ]
    hub.send(blob, *(build(item, "owner", when=4e9) for item in items))
    arrivals = list(hub.read(head))
    assert [arrival.item for arrival in arrivals] == items
    assert all(before - 1 < arrival.time < time.time() + 1 for arrival in arrivals)
    assert arrivals[-1].position == hub.head()
    assert list(hub.read(arrivals[1].position)) == arrivals[2:]
    assert (hub.content(name(blob)), hub.content("0" * 64)) == (blob, None)
    assert sql(hub.path, "SELECT type FROM event WHERE objid > 1 ORDER BY objid") == [
        ("f",),
        ("t",),
        ("ci",),
        ("g",),
    ]
    assert "0 errors" in run_fossil(hub.folder, "test-integrity", "-R", hub.path)


def test_the_sender_is_the_login_and_the_first_keeps_the_credit(hub, agent):
    forged = post("x", user="owner")
    hub.send(forged, login=agent)
    hub.send(forged, login=agent)
    hub.send(forged)
    assert [(a.sender, a.role) for a in hub.read(1)] == [("agent", Role.AGENT)]


def test_a_wrong_secret_is_denied(hub):
    with pytest.raises(Denied, match="refused the login"):
        hub.send(post("x"), login=Login("owner", "0" * 40))
    assert posts(hub) == []


def test_too_much_is_refused(hub, monkeypatch):
    monkeypatch.setattr(deltas, "LARGEST", 1000)
    with pytest.raises(BadInput, match="at a time"):
        hub.send(wrap(bytes(1000)))


def test_many_artifacts_take_several_seals(hub):
    texts = [str(number) for number in range(seals.ENTRIES * 2 + 1)]
    hub.send(*map(post, texts))
    assert [text for _, text in posts(hub)] == texts
    assert [a.item.text for a in hub.read(301)] == texts[300:]


def test_threads_and_processes_race_to_create_and_to_write(tmp_path):
    writers = [python(WRITER, tmp_path / "hub", tag, 5) for tag in "xyz"]
    hub = Hub.open(tmp_path / "hub", "owner")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: (hub.send(post(str(number))), posts(hub)), range(12)))
    assert [len(writer.communicate()[0].splitlines()) for writer in writers] == [5, 5, 5]
    assert [a.position for a in hub.read(0)] == list(range(1, 44))
    assert hub.verify() == []


def test_killed_writers_lose_nothing_acknowledged_and_leave_no_half(hub):
    acknowledged = []
    for round_number in range(5):
        writer = python(WRITER, hub.folder, round_number, 10_000)
        acknowledged.append(writer.stdout.readline().strip())
        time.sleep(round_number * 0.004)
        writer.kill()
        acknowledged += writer.communicate()[0].splitlines()
    hub.send(post("lasta"), post("lastb"))
    texts = [text for _, text in posts(hub)]
    assert [text[:-1] for text in texts[::2]] == [text[:-1] for text in texts[1::2]]
    assert {text + "a" for text in acknowledged} <= set(texts)
    assert hub.verify() == []


def test_the_local_path_imports_no_network_code_and_reading_no_cryptography(hub):
    code = """
import pathlib, sys
from onrecord.ledger.hub import Hub
hub = Hub.open(pathlib.Path(sys.argv[1]), "owner")
hub.refresh(), list(hub.read(0))
print("cryptography" in sys.modules)
hub.send(b"x")
print("cryptography" in sys.modules, {"ssl", "http.client", "urllib.request"} & set(sys.modules))
"""
    assert python(code, hub.folder).communicate()[0] == "False\nTrue set()\n"


@pytest.mark.parametrize("kept", [None, 52])
def test_a_lost_or_stale_chain_is_made_again(hub, kept):
    hub.send(post("x"))
    hub.send(post("y"))
    chain = hub.folder / "chain"
    whole = chain.read_bytes()
    chain.write_bytes(whole[:kept]) if kept else chain.unlink()
    hub.refresh()
    assert posts(hub) == [("owner", "x"), ("owner", "y")]
    assert chain.read_bytes() == whole


def test_sealing_goes_on_after_fossil_rebuilds_the_file(hub, agent):
    hub.send(post("x"), login=agent)
    run_fossil(hub.folder, "rebuild", "--compress", "--vacuum", hub.path)
    hub.send(post("y"), login=agent)
    assert hub.active_agents() == ["agent"]
    assert [(a.item.text, a.role) for a in hub.read(1)] == [("x", Role.AGENT), ("y", Role.AGENT)]
    assert hub.verify() == []


def test_without_the_key_it_reads_and_writes_nothing(hub, member, tmp_path):
    hub.send(post("before"))
    push(hub, member, file_card(post("unsealed")))
    (hub.folder / "hub.key").rename(tmp_path / "key")
    rows = sql(hub.path, "SELECT count(*) FROM blob")
    for opened in (hub, Hub.open(hub.folder, "owner")):
        opened.refresh()
        assert posts(opened) == [("owner", "before")]
        with pytest.raises(Unavailable, match=r"hub\.key, is missing\. Restore"):
            opened.send(post("refused"))
    assert sql(hub.path, "SELECT count(*) FROM blob") == rows
    assert "is missing" in hub.verify()[0]
    (tmp_path / "key").rename(hub.folder / "hub.key")
    hub.refresh()
    assert posts(hub) == [("owner", "before"), ("member", "unsealed")]


@pytest.mark.parametrize(
    ("key", "cause"), [("ab" * 32, "another ledger"), ("nonsense", "cannot be read")]
)
def test_a_wrong_key_signs_nothing(hub, key, cause):
    (hub.folder / "hub.key").write_text(key)
    with pytest.raises(Unavailable, match=cause):
        Hub.open(hub.folder, "owner").send(post("x"))


def test_a_newer_ledger_is_refused_untouched(hub):
    sql(hub.path, "UPDATE config SET value = 3 WHERE name = 'onrecord-format'")
    with pytest.raises(Unavailable, match="newer release"):
        hub.send(post("x"))
    hub.close()
    before = {path.name: path.read_bytes() for path in hub.folder.iterdir()}
    with pytest.raises(Unavailable, match="Upgrade onrecord"):
        Hub.open(hub.folder, "owner")
    assert {path.name: path.read_bytes() for path in hub.folder.iterdir()} == before


def test_a_lost_or_ruined_file_is_not_replaced_by_an_empty_ledger(hub):
    hub.close()
    hub.path.write_bytes(b"not a database" * 100)
    with pytest.raises(Unavailable, match="restore a backup"):
        Hub.open(hub.folder, "owner")
    hub.path.unlink()
    with pytest.raises(Unavailable, match="is missing"):
        Hub.open(hub.folder, "owner")


def test_creation_recovers_from_a_crash_and_from_no_fossil(tmp_path, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(Unavailable, match="not installed"):
        patched.setenv("PATH", str(tmp_path))
        Hub.open(tmp_path, "owner")
    (tmp_path / "hub.fossil.new").write_text("half")
    (tmp_path / "hub.key").write_text("old")
    assert Hub.open(tmp_path, "owner").verify() == []
    assert [path.read_text() for path in tmp_path.glob("hub.key.*")] == ["old"]


def test_a_locked_ledger_says_so_and_still_reads(hub, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0.1)
    message = post("x")
    with closing(sqlite3.connect(hub.path)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match="locked by another program"):
            hub.send(message)
        hub.refresh()
        assert len(list(hub.read(0))) == 1
    with files.locked(hub.folder), pytest.raises(Unavailable, match="locked by another program"):
        hub.send(message)
    hub.send(message)
    assert posts(hub) == [("owner", "x")]


FULL_DISK = """
import os, pathlib, sys
from onrecord.errors import Unavailable
from onrecord.ledger.hub import Hub
from tests.ledger.helpers import post, posts
disk = pathlib.Path(sys.argv[1])
def attempt(work):
    try:
        print(work() or "done")
    except Unavailable as error:
        print("full" if "is full" in error.cause else error)
def fill():
    with open(disk / "filler", "ab", 0) as filler:
        try:
            while filler.write(bytes(4096)):
                pass
        except OSError:
            pass
hub = Hub.open(disk / "hub", "owner")
hub.send(post("kept"))
late = post("late", user=os.urandom(100_000).hex())
fill()
attempt(lambda: hub.send(late))
attempt(lambda: hub.refresh() or posts(hub))
attempt(lambda: Hub.open(disk / "other", "owner"))
(disk / "filler").unlink()
attempt(lambda: hub.send(os.urandom(5_000_000)))
attempt(lambda: hub.send(late))
print(posts(hub), hub.verify())
"""


def test_a_full_disk_says_so_and_loses_nothing(tmp_path):
    box = ["bwrap", "--dev-bind", "/", "/", "--size", "3000000", "--tmpfs", tmp_path]
    done = subprocess.run(
        [*box, sys.executable, "-c", FULL_DISK, tmp_path], capture_output=True, text=True, cwd=ROOT
    )
    kept, both = "[('owner', 'kept')]", "[('owner', 'kept'), ('owner', 'late')] []"
    assert done.stdout.splitlines() == ["full", kept, "full", "full", "done", both], done.stderr


def test_a_shunned_item_keeps_its_place_and_cannot_be_sent_again(hub):
    secret = post("a leaked secret")
    hub.send(secret, post("next"))
    sql(hub.path, "INSERT INTO shun (uuid) VALUES (?)", name(secret))
    run_fossil(hub.folder, "rebuild", hub.path)
    assert [a.item for a in hub.read(1)] == [SHUNNED, Post(title="a thread", text="next")]
    with pytest.raises(Denied, match="shunned"):
        hub.send(secret)


def test_a_removed_item_stops_reading_until_its_bytes_are_sent_again(hub, member):
    message = post("x")
    hub.send(message)
    sql(hub.path, "DELETE FROM blob WHERE uuid = ?", name(message))
    with pytest.raises(CheckFailed, match="missing from the ledger"):
        posts(hub)
    hub.send(message, login=member)
    assert posts(hub) == [("owner", "x")]


def test_a_backup_is_a_hub_and_an_old_file_alone_is_a_rollback(hub, agent, tmp_path):
    hub.send(post("x"), login=agent)
    hub.backup(tmp_path / "backup")
    with pytest.raises(BadInput, match="not an empty folder"):
        hub.backup(tmp_path / "backup")
    hub.send(post("y"))
    hub.close()
    shutil.copy(tmp_path / "backup" / "hub.fossil", hub.path)
    old = Hub.open(hub.folder, "owner")
    with pytest.raises(CheckFailed, match="rolled back"):
        old.send(post("z"))
    assert "rolled back" in old.verify()[0]

    restored = Hub.open(tmp_path / "backup", "owner")
    restored.send(post("z"), login=agent)
    assert posts(restored) == [("agent", "x"), ("agent", "z")]
    assert restored.verify() == []


def test_the_documented_backup_with_plain_fossil_restores(hub, agent, tmp_path):
    hub.send(post("x"), login=agent)
    (tmp_path / "backup").mkdir()
    run_fossil(tmp_path, "backup", "-R", hub.path, "backup/hub.fossil")
    shutil.copy(hub.folder / "hub.key", tmp_path / "backup")
    restored = Hub.open(tmp_path / "backup", "owner")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: restored.send(post("x"), login=agent), range(4)))
    assert posts(restored) == [("agent", "x")] * 5
    assert restored.verify() == []
    assert sql(restored.path, "PRAGMA journal_mode") == [("wal",)]


def test_a_connection_may_be_a_unix_socket_with_a_timeout(hub, agent):
    request = protocol.push(agent, hub.project_code, [(name(message := post("x")), message)])
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(5)
        theirs.sendall(b"POST / HTTP/1.0\r\nContent-Type: application/x-fossil-uncompressed\r\n")
        theirs.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
        hub.answer_http(ours)
    assert posts(hub) == [("agent", "x")]


def over_a_socket(hub, head, body=b""):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        client.sendall(
            b"%s\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body)
        )
        with listener.accept()[0] as connection, ThreadPoolExecutor() as pool:
            answer = pool.submit(client.makefile("rb").read)
            hub.answer_http(connection)
            connection.shutdown(socket.SHUT_RDWR)
        return answer.result()


def test_a_connection_is_answered_and_sealed_and_gets_no_login_for_being_local(hub, agent):
    sync = b"POST /xfer HTTP/1.0\r\nContent-Type: application/x-fossil-uncompressed"
    message = post("x")
    unsigned = b"push 0 %s\n%s" % (hub.project_code.encode(), file_card(message))
    assert b"not\\sauthorized" in over_a_socket(hub, sync, unsigned)
    assert b"/login" in over_a_socket(hub, b"GET /setup_ulist HTTP/1.0").partition(b"\r\n\r\n")[0]
    assert b"errors 0" in over_a_socket(
        hub, sync, protocol.push(agent, hub.project_code, [(name(message), message)])
    )
    assert posts(hub) == [("agent", "x")]


def test_statistics_of_a_small_ledger_do_not_outlive_its_growth(hub):
    sql(hub.path, "ANALYZE")
    small = "SELECT 1 FROM sqlite_stat1 WHERE tbl = 'fx_sealed' AND stat = '2 1'"
    assert sql(hub.path, small)
    hub.send(*(post(str(number)) for number in range(100)))
    assert not sql(hub.path, small)
