import sys

import pytest

from onrecord.box.sandbox import box as sandbox
from onrecord.box.sandbox import support
from onrecord.errors import Unavailable
from tests.box.helpers import program

REFUSED = "bwrap: setting up uid map: Permission denied"


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "apparmor_parser"),
        (
            "proc/sys/kernel/apparmor_restrict_unprivileged_userns",
            "0\n",
            "Allow user namespaces here",
        ),
        ("proc/sys/user/max_user_namespaces", "0\n", "sysctl -w user.max_user_namespaces"),
        (".dockerenv", "", "--security-opt"),
    ],
)
def test_a_refusal_comes_with_the_remedy_for_that_machine(tmp_path, file, content, advice):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(content)
    error = support.diagnose(REFUSED, tmp_path)
    assert REFUSED in error.cause and advice in error.next_step


def test_no_bubblewrap(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match="apt-get install bubblewrap"):
        sandbox.check()


def test_another_system(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert sandbox.enforceable() == ()
    with pytest.raises(Unavailable, match="needs Linux"):
        sandbox.check()


def test_a_failed_start_explains_itself_and_leaves_nothing(monkeypatch, tmp_path, temporary):
    program(tmp_path / "bin/bwrap", f"echo '{REFUSED}' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    with pytest.raises(Unavailable, match="Cannot make a box: bwrap: setting up uid map"):
        sandbox.check()
    assert not list(temporary.iterdir())


def test_the_apparmor_profile_is_for_the_bubblewrap_that_was_found(tmp_path, monkeypatch):
    (setting := tmp_path / "proc/sys/kernel").mkdir(parents=True)
    (setting / "apparmor_restrict_unprivileged_userns").write_text("1")
    (tmp_path / "bwrap").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert f"profile bwrap {tmp_path}/bwrap " in str(support.diagnose(REFUSED, tmp_path))
