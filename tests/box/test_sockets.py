"""A unix socket is a way out of a box, even on a read-only mount."""

import os
import socket
from pathlib import Path

import pytest

from onrecord.box.plan import Mount
from onrecord.box.sandbox import namespaces
from tests.box.helpers import program, sh

pytestmark = pytest.mark.system


@pytest.fixture
def listen(stack, monkeypatch):
    def bind(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(path.parent)  # by a short name, which no table of the kernel's can place
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(path.name)
        server.listen()

    return bind


def connecting(path):
    code = f"import socket; socket.socket(socket.AF_UNIX).connect('{path.name}')"
    return f'cd {path.parent}; python3 -c "{code}" 2>/dev/null && echo connected || echo refused'


@pytest.mark.parametrize("overlays", [True, False])
def test_a_socket_on_path_or_in_a_mount_cannot_be_reached(
    box, listen, tmp_path, monkeypatch, overlays
):
    if not overlays:
        monkeypatch.setattr(namespaces, "EMPTY", "/absent")
    program(tmp_path / "tools/hello", "echo hello")
    for name in ("tools", "lent/deep", "open"):
        listen(tmp_path / name / "s")
    monkeypatch.setenv("PATH", f"{tmp_path / 'tools'}:{os.environ['PATH']}")
    lent = Mount(tmp_path / "lent", Path("/srv/lent"))
    made = box(mounts=(lent, Mount(tmp_path / "open", Path("/srv/open"), "rw")))
    places = (tmp_path / "tools/s", Path("/srv/lent/deep/s"), Path("/srv/open/s"))
    said = sh(made, "; ".join(["hello", *map(connecting, places)]))
    assert said.split() == ["hello", "refused", "refused", "connected"]


def test_nor_can_one_that_is_made_while_the_box_runs(box, listen, tmp_path):
    (tmp_path / "lent").mkdir()
    made = box(mounts=(Mount(tmp_path / "lent", Path("/srv/lent")),))
    script = f"read _; ls /srv/lent/s; {connecting(Path('/srv/lent/s'))}"
    waiting = made.spawn(["sh", "-c", script], merged=True)
    listen(tmp_path / "lent/s")
    with waiting.stdin:
        waiting.stdin.write(b"\n")
    assert waiting.stdout.read().split() == [b"/srv/lent/s", b"refused"]
    waiting.close()
