import pytest

from onrecord.agents.shims import real_program


def script(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{content}\n")
    path.chmod(0o755)
    return path.resolve()


@pytest.fixture
def real(inside, monkeypatch):
    monkeypatch.setenv("PATH", str(inside.home / "bin"))
    return script(inside.home / "my store/codex/bin/codex.js", "true")


@pytest.mark.parametrize(
    "shim",
    [
        'if true; then\n  exec "$basedir/node" "$basedir/../my store/codex/bin/codex.js" "$@"\nfi',
        'exec "$HOME/my store/codex/bin/codex.js" "$@"',
        'exec asdf exec "codex" "$@"',
    ],
    ids=["pnpm", "wrapper", "asdf"],
)
def test_a_shim_is_seen_through(inside, real, shim):
    script(inside.home / "bin/asdf", f"test \"$*\" = 'which codex' && echo '{real}'")
    assert real_program(script(inside.home / "bin/codex", shim), "codex") == real


def test_a_manager_behind_a_link_is_asked_from_home(inside, real):
    manager = script(inside.home / "bin/mise", 'echo "$PWD/my store/codex/bin/codex.js"')
    (inside.home / "bin/codex").symlink_to(manager)
    assert real_program(inside.home / "bin/codex", "codex") == real


@pytest.mark.parametrize("content", ["echo codex", 'exec "$HOME/bin/codex"', "exec /missing/codex"])
def test_any_other_script_is_the_program(inside, content):
    program = script(inside.home / "bin/codex", content)
    assert real_program(program, "codex") == program
