"""Every hog here is bounded, so that a broken watchdog fails its test and harms nothing."""

import pytest

from onrecord import limits
from onrecord.box.plan import Mount
from onrecord.box.sandbox import watchdog
from tests.box.helpers import sh

pytestmark = pytest.mark.system
BUDGET = 40 * limits.MB
HOLD = "python3 -c 'import os, tempfile, time; {}; time.sleep(30)'"


def breach(opened, script):
    done = opened.run(["bash", "-c", script], timeout=25)
    assert done.exit_code is None and not done.timed_out, done
    return opened.breach.partition(":")[0]


@pytest.mark.parametrize(
    "script",
    [
        HOLD.format('held = b"x" * 60_000_000'),
        HOLD.format(
            'import ctypes; os.posix_fallocate(ctypes.CDLL(None).memfd_create(b"m", 0), 0, 60_000_000)'
        ),
        "head -c 60M /dev/zero >/dev/shm/f; sleep 30",
        "head -c 60M /dev/zero >/f; sleep 30",
        HOLD.format('os.chmod("/", 0); held = b"x" * 60_000_000'),
    ],
)
def test_memory_past_the_budget_kills_the_box(box, script):
    assert breach(box(memory=BUDGET), script) == "memory"


@pytest.mark.parametrize(
    "script",
    [
        "for n in 1 2 3; do fallocate -l 20M ~/$n; done; sleep 30",
        "fallocate -l 60M /tmp/f",
        HOLD.format("os.posix_fallocate((f := tempfile.TemporaryFile()).fileno(), 0, 60_000_000)"),
    ],
)
def test_disk_past_the_budget_kills_the_box(box, script):
    assert breach(box(disk=BUDGET), script) == "disk"


@pytest.mark.parametrize(
    "script",
    [
        "for n in $(seq 40); do sleep 30 & done; wait",
        HOLD.format(
            "import threading; [threading.Thread(target=time.sleep, args=[30]).start() for _ in range(40)]"
        ),
    ],
)
def test_too_many_processes_or_threads_kill_a_box_with_no_budget(box, monkeypatch, script):
    monkeypatch.setattr(limits, "BOX_TASKS", 20)
    assert breach(box(), script) == "processes"


def test_a_box_with_no_budget_cannot_take_the_machines_memory(box, monkeypatch):
    monkeypatch.setattr(watchdog, "_machine_memory", lambda: BUDGET)
    assert breach(box(), HOLD.format('held = b"x" * 60_000_000')) == "memory"


def test_a_box_with_no_budget_cannot_take_the_last_of_the_disk(box, monkeypatch, temporary):
    def free(_):  # a disk of 10 MB
        return 10 * limits.MB - sum(file.stat().st_size for file in temporary.glob("*/tmp/*"))

    monkeypatch.setattr(watchdog, "_free", free)
    opened = box()
    sh(opened, "! fallocate -l 9M /tmp/at-once")
    assert breach(opened, "fallocate -l 3M /tmp/a; fallocate -l 3M /tmp/b; sleep 30") == "disk"


def test_work_within_the_limits_is_left_alone(box, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "BOX_TASKS", 20)
    (folder := tmp_path / "folder").mkdir()
    (folder / "there-before").write_bytes(b"x" * 3 * limits.MB)
    opened = box(memory=BUDGET, disk=2 * limits.MB, mounts=(Mount(folder, folder, "rw"),))
    shared = 'import os, time; held = b"x" * 15_000_000; os.fork(); os.fork(); time.sleep(0.4)'
    sh(opened, f"head -c 1M /dev/zero >/tmp/f; python3 -c '{shared}'")
    assert opened.breach is None
    assert sh(opened, "cat /proc/self/oom_score_adj; ulimit -c") == "1000\n0"
    assert int(sh(opened, "ulimit -u")) < 100
