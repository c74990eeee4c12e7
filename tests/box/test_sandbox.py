import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from onrecord import limits, text
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox import box as sandbox
from onrecord.box.sandbox import namespaces
from onrecord.box.sandbox.box import Box
from onrecord.errors import BadInput, Unavailable
from tests.box.helpers import nap, sh, sleepers
from tests.support import wait_for

pytestmark = pytest.mark.system


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "folder").mkdir()
    (path / "file").write_text("original")
    return path


def test_this_machine_can_make_a_box_and_nothing_is_left(temporary):
    sandbox.check()
    assert sandbox.enforceable() == ("memory", "disk")
    assert not list(temporary.iterdir())


def test_run_gives_the_exit_code_and_merged_output(box):
    seen = []
    script = "cat; echo b >/dev/stderr; echo c >/dev/stdout; exit 3"
    done = box().run(["sh", "-c", script], stdin=b"a\n", on_output=seen.append)
    assert (done.exit_code, done.output, done.timed_out) == (3, "a\nb\nc\n", False)
    assert "".join(seen) == done.output


def test_a_missing_program_is_127_and_a_bad_command_is_refused(box):
    opened = box()
    assert opened.run(["no-such-program"]).exit_code == 127
    for word in ("a\0b", "a" * 200_000):
        with pytest.raises(BadInput):
            opened.run(["echo", word])


def test_long_output_keeps_its_head_and_tail(box):
    output = box().run(["seq", "500000"]).output
    assert output.startswith("1\n2\n") and output.endswith("\n500000\n")
    assert output.count(text.CUT) == 1 and len(output) <= limits.OUTPUT


def test_endless_output_ends_at_the_timeout(box):
    done = box().run(["yes"], timeout=0.2)
    assert done.timed_out and done.exit_code is None and len(done.output) <= limits.OUTPUT


def test_the_nodes_environment_stays_out(box, monkeypatch):
    monkeypatch.setenv("DUMMY_TOKEN", "x")
    seen = sh(box(env={"GIVEN": "yes"}), "env; cat /proc/[0-9]*/environ")
    assert "DUMMY_TOKEN" not in seen and "GIVEN=yes" in seen and f"HOME={Box.HOME}" in seen


def test_a_box_is_an_ordinary_place_to_work(box):
    script = (
        "id -un; grep CapEff /proc/self/status; awk 'BEGIN {print 1}'; "
        "getent hosts localhost; git var GIT_AUTHOR_IDENT"
    )
    assert sh(box(), script).split()[:7] == [
        "onrecord",
        "CapEff:",
        "0" * 16,
        "1",
        "127.0.0.1",
        "localhost",
        "box",
    ]


def test_only_mounted_folders_are_there_and_only_rw_ones_change(box, folder, person):
    opened = box(mounts=(Mount(folder, Path("/ro")), Mount(folder, Path("/rw"), "rw")))
    sh(
        opened,
        f"test ! -e {person.home}; test ! -e {folder}; test ! -w /usr; test ! -e /etc/shadow",
    )
    assert opened.run(["touch", "/ro/no"]).exit_code == 1
    sh(opened, "touch /rw/yes")
    assert sorted(path.name for path in folder.iterdir()) == ["file", "yes"]


def test_a_mount_that_does_not_exist_is_named(box, temporary):
    with pytest.raises(BadInput, match="/no/such"):
        box(mounts=(Mount(Path("/no/such"), Path("/x")),))
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("kernel_refuses", [False, True])
def test_an_overlay_lasts_for_the_box_and_is_thrown_away(
    box, folder, monkeypatch, temporary, kernel_refuses
):
    if kernel_refuses:
        monkeypatch.setattr(namespaces, "_mount", lambda overlays: not overlays)
    target = Path("/odd, name: here")
    opened = box(cwd=target, mounts=(Mount(folder, target, "overlay"),))
    running = opened.spawn(["cat"])
    sh(opened, "echo changed >file; touch /tmp/a ~/b")
    assert sh(opened, "cat file; test -e /tmp/a -a -e ~/b") == "changed"
    running.close()
    opened.close()
    assert (folder / "file").read_text() == "original"
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("mode", ["ro", "rw", "overlay"])
def test_hidden_paths_and_the_ledger_are_not_below_any_mount(box, person, mode):
    for name in ("state/ledger", "key", "plain"):
        (person.home / name).parent.mkdir(exist_ok=True)
        (person.home / name).write_text(f"<{name}>")
    opened = box(mounts=(Mount(person.home, Path("/m"), mode),), hidden=(person.home / "key",))
    assert sh(opened, "grep -rh '<' /m") == "<plain>"
    assert [opened.exposes(person.home / name) for name in ("state/ledger", "key", "plain")] == [
        False,
        False,
        True,
    ]


def test_a_hidden_file_cannot_be_uncovered_by_moving_its_folder(box, folder):
    opened = box(mounts=(Mount(folder.parent, Path("/m"), "rw"),), hidden=(folder / "file",))
    sh(opened, "mv /m/folder /m/moved")
    with pytest.raises(Unavailable, match="was moved"):
        opened.run(["cat", "/m/moved/file"])


def test_exposes_sees_a_file_that_is_moved_or_linked_in(box, folder, tmp_path):
    (key := tmp_path / "key").write_text("k")
    opened = box(mounts=(Mount(folder, Path("/m"), "rw"),))
    assert not opened.exposes(key)
    (folder / "hard").hardlink_to(key)
    assert opened.exposes(key)
    key.unlink()
    key.symlink_to(folder / "hard")
    assert opened.exposes(key)


def test_a_link_left_in_home_does_not_divert_a_later_mount(box, folder, tmp_path):
    (home := tmp_path / "kept").mkdir()
    mounts = (Mount(folder, Box.HOME / "notes/deep"),)
    assert (
        sh(
            box(home=home, mounts=mounts),
            "cat ~/notes/deep/file; mv ~/notes ~/old; ln -s /tmp ~/notes",
        )
        == "original"
    )
    sh(box(home=home, mounts=mounts), "test ! -e /tmp/deep")


def test_no_placeholder_appears_in_a_mounted_folder(box, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    opened = box(cwd=empty, mounts=(Mount(empty, empty, "rw"),))
    assert sh(opened, "ls -A") == ""
    process = opened.spawn(["sleep", "30"])
    assert not list(empty.iterdir())
    process.close()
    assert not list(empty.iterdir())


def test_a_timeout_ends_children_that_left_the_session(box):
    length = nap()
    done = box().run(["sh", "-c", f"setsid sleep {length} & sleep {length}"], timeout=0.3)
    assert done.timed_out and not sleepers(length)


def test_a_background_child_neither_outlives_its_command_nor_holds_the_node(box):
    length = nap()
    assert box().run(["sh", "-c", f"setsid sleep {length} &"]).exit_code == 0
    assert not sleepers(length)


def test_a_process_outlives_the_thread_that_started_it_until_killed(box):
    opened, length, started = box(), nap(), []
    command = ["sh", "-c", f"setsid sleep {length} & cat"]
    (thread := threading.Thread(target=lambda: started.append(opened.spawn(command)))).start()
    thread.join()
    (process,) = started
    wait_for(lambda: sleepers(length))
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.05)
    process.stdin.write(b"alive\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"alive\n" and process.poll() is None
    process.close()
    assert process.poll() == 137 and not sleepers(length)


def test_a_killed_box_runs_nothing_more(box, folder):
    opened = box(mounts=(Mount(folder, Path("/m"), "rw"),))
    opened.kill()
    assert opened.run(["touch", "/m/ran"]).exit_code is None
    assert not (folder / "ran").exists()


def test_a_box_dies_with_a_killed_node_and_a_later_one_clears_its_folder(temporary):
    length = nap()
    code = "import pathlib; from onrecord.box.sandbox.box import Box, Plan; Box(Plan(cwd=pathlib.Path('/'))).run"
    with subprocess.Popen(
        [sys.executable, "-c", f"{code}(['setsid', 'sleep', '{length}'])"]
    ) as node:
        try:
            wait_for(lambda: sleepers(length))
            (left,) = temporary.iterdir()
            os.utime(left, (0, 0))
            Box(Plan(cwd=Path("/"))).close()
            assert left.exists()  # old, but in use
        finally:
            node.kill()
    wait_for(lambda: not sleepers(length))
    Box(Plan(cwd=Path("/"))).close()
    assert not left.exists()


def test_a_tool_cannot_write_into_its_agents_stream_or_memory(box):
    tool = "echo forged >/proc/$PPID/fd/1 || echo no stream >&2; true >/proc/$PPID/mem || echo no memory >&2"
    process = box().spawn(["sh", "-c", f"sh -c '{tool}'; echo real"])
    assert process.stdout.read() == b"real\n"
    errors = process.stderr.read()
    assert b"no stream" in errors and b"no memory" in errors
    process.close()


def test_a_command_gets_no_descriptor_of_the_nodes(box):
    assert sh(box(), "ls /proc/1/fd /proc/self/fd | grep -x '[0-9]*' | xargs") == "0 1 2 0 1 2 3"


def test_closing_removes_folders_without_permissions(box, temporary):
    opened = box()
    sh(opened, "mkdir -p /tmp/a/b; touch /tmp/a/b/c; chmod 0 /tmp/a/b /tmp/a")
    opened.close()
    assert not list(temporary.iterdir())
