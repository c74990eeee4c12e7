"""All or nothing. Python's audit hook sees each file operation, so a forked child can die or fail at any one."""

import errno
import os
import shutil
import signal
import sys
from itertools import count

import pytest

from onrecord.box.landing import journal, plan, transaction
from onrecord.box.landing.journal import Journal
from onrecord.errors import BadInput, OnrecordError, Unavailable
from onrecord.git import Repo
from tests.box.landing.helpers import LINES, every_byte, land, recover, undo, work

_WRITES = {"rename", "remove", "rmdir", "mkdir", "link", "symlink", "chmod", "utime"}


@pytest.fixture
def made(project):
    """A run that takes every kind of step."""
    project.commit({"lines": LINES, "old/only": "1", "becomes folder": "1"})

    def change():
        project.write({"lines": "first\n" + LINES, "old/only": None, "becomes folder": None})
        (project.root / "link").symlink_to("lines")
        return {"becomes folder/a": "2"}

    result = work(project, change)
    project.write({"lines": LINES + "mine\n"})
    (project.root / "old").chmod(0o700)
    return result


def in_child(act, trouble, at):
    """Run `act`, calling `trouble(first)` before each file operation from number `at` on. True if it got that far."""
    reached, tell = os.pipe()
    if (child := os.fork()) == 0:
        numbers = count()

        def hook(event, arguments):
            opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (opens_to_write or event.removeprefix("os.") in _WRITES) and (
                number := next(numbers)
            ) >= at:
                os.write(tell, b"!")
                trouble(number == at)

        try:
            sys.addaudithook(hook)
            act()
        except (OnrecordError, OSError):
            os._exit(1)
        except BaseException:
            os._exit(2)
        os._exit(0)
    os.close(tell)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with os.fdopen(reached, "rb") as told:
        return bool(told.read()), status


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def disk_stays_full(_):
    raise OSError(errno.ENOSPC, "No space left on device")


def disk_is_full_once(first):
    if first:
        disk_stays_full(first)


def terminate(first):
    if first:
        os.kill(os.getpid(), signal.SIGTERM)


@pytest.mark.parametrize("trouble", [kill, disk_stays_full, disk_is_full_once, terminate])
@pytest.mark.parametrize("undoing", [False, True])
def test_trouble_at_any_file_operation_leaves_the_old_tree_or_the_new(
    project, made, tmp_path, trouble, undoing
):
    root, ledger, repo = project.root, tmp_path / "ledger", Repo.find(project.root)
    (scratch := tmp_path / "scratch").mkdir()
    planned = plan.plan(repo, [made], scratch)

    def record(what):
        ledger.write_bytes(what)

    def change(back):
        with transaction.locked(repo, record) as tree:
            if back:
                tree.undo(transaction.kept(repo)[0], b"undone")
            else:
                tree.change(Journal.of(planned, b"accepted"), planned.sources)

    old = every_byte(root)
    change(back=False)
    new = every_byte(root)
    if not undoing:
        change(back=True)
    start, seen = every_byte(root), []
    for at in count():
        reached, status = in_child(lambda: change(undoing), trouble, at)
        if not reached:
            break
        assert status != 2
        if trouble is terminate:  # it waits, so there is nothing to recover
            assert every_byte(root) in (old, new)
        with transaction.locked(repo, record) as tree:
            tree.recover()
        now = every_byte(root)
        assert now in (old, new), at
        assert ledger.read_bytes() == (b"accepted" if now == new else b"undone"), at
        assert len(transaction.kept(repo)) == (now == new), at
        assert status != 1 or trouble is disk_stays_full or now == start, at
        seen.append(now == start)
        if now != start:
            change(back=not undoing)
    assert len(seen) > 30 and set(seen) == {True, False}


def killed_after_the_last_file(project, made):
    def act():
        journal._mark_sparse = lambda *_, **__: kill(True)
        land(project.root, made)

    assert in_child(act, kill, 10**6)[1] == -signal.SIGKILL


def test_rolling_back_spares_an_edit_made_after_the_crash(project, made):
    killed_after_the_last_file(project, made)
    project.write({"lines": "typed after the crash"})
    project.git("clean", "-qfdx", "--", ".onrecord-*")
    said = recover(project.root)
    assert "changed 1 file: lines" in said and project.read("old/only") == "1"
    assert project.read("lines") == "typed after the crash"
    assert project.read(said.split()[-1].rstrip(".") + "/lines") == LINES + "mine\n"


def test_a_file_saved_meanwhile_is_kept(project, made, monkeypatch):
    expected, go_forward = every_byte(project.root), journal.go_forward

    def save_first(*arguments):
        project.write({"lines": "saved just now"})
        go_forward(*arguments)

    monkeypatch.setattr(journal, "go_forward", save_first)
    with pytest.raises(BadInput, match="lines changed while"):
        land(project.root, made)
    assert every_byte(project.root) == expected | {
        "lines": (expected["lines"][0], b"saved just now")
    }


def test_a_fix_made_by_hand_survives_a_hub_that_is_down(project):
    made = work(project, {"calc.py": "fixed", "new": "1"})
    project.write({"calc.py": "fixed"})
    before = every_byte(project.root)

    def down(_):
        raise Unavailable("The hub is down.")

    with pytest.raises(Unavailable, match="hub is down"):
        land(project.root, made, record=down)
    assert every_byte(project.root) == before


def test_a_worktree_on_another_file_system_than_git(project, made, monkeypatch, tmp_path):
    """No rename crosses between the two, and a copy that fills the disk replaces nothing."""
    project.git("worktree", "add", "-q", other := tmp_path / "other")
    before, rename, copy = every_byte(other), os.rename, shutil.copy2

    def within_one(source, target):
        assert source.is_relative_to(other) == target.is_relative_to(other)
        rename(source, target)

    def filling(source, target, **options):
        if target.is_relative_to(other):
            target.touch()
            disk_stays_full(True)
        copy(source, target, **options)

    monkeypatch.setattr(os, "rename", within_one)
    with monkeypatch.context() as full, pytest.raises(Unavailable, match="Nothing was changed"):
        full.setattr(shutil, "copy2", filling)
        land(other, made)
    assert every_byte(other) == before
    land(other, made)
    assert (other / "lines").read_text() == "first\n" + LINES


def test_undo_refuses_to_overwrite_a_later_edit_and_leaves_other_files(project, made):
    land(project.root, made)
    accepted = project.read("lines")
    project.write({"lines": "later", "calc.py": "later"})
    with pytest.raises(BadInput, match="changed 1 file: lines"):
        undo(project.root)
    project.write({"lines": accepted, "becomes folder/mine": "1"})
    with pytest.raises(BadInput, match="becomes folder"):
        undo(project.root)
    assert project.read("becomes folder/a") == "2"
    project.write({"becomes folder/mine": None})
    undo(project.root)
    assert (project.read("lines"), project.read("calc.py")) == (LINES + "mine\n", "later")


def test_undo_takes_permissions_that_git_reset_for_no_edit(project, made):
    file = project.root / "lines"
    file.chmod(0o600)
    land(project.root, made)
    file.chmod(0o755)
    with pytest.raises(BadInput, match="changed 1 file: lines"):
        undo(project.root)
    file.chmod(0o644)
    undo(project.root)
    assert (project.read("lines"), file.stat().st_mode & 0o777) == (LINES + "mine\n", 0o600)


def test_undo_restores_a_file_whose_folder_has_since_gone(project):
    project.commit({"docs/a": "1", "docs/b": "2"})
    land(project.root, work(project, {"docs/a": None}))
    shutil.rmtree(project.root / "docs")
    undo(project.root)
    assert project.read("docs/a") == "1"
