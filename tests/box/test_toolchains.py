import os
import subprocess
import sys

import pytest

from onrecord.box.plan import Mount
from tests.box.helpers import program, sh

pytestmark = pytest.mark.system


@pytest.fixture
def on_path(monkeypatch):
    return lambda *folders: monkeypatch.setenv(
        "PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    )


def test_tools_under_home_work_and_nothing_else_of_it_is_there(box, person, on_path):
    home = person.home
    program(home / ".pyenv/shims/snake", 'exec "$PYENV_ROOT/versions/3/bin/snake"')
    program(home / ".pyenv/versions/3/bin/snake", "echo pyenv")
    program(
        home / ".cargo/bin/crab",
        'cat "$RUSTUP_HOME/settings.toml"; touch "$CARGO_HOME/registry/new"',
    )
    program(home / ".nvm/versions/node/v1/bin/nod", "echo nvm")
    program(
        home / ".local/share/pipx/venvs/tool/bin/tool",
        f"cat {home}/.local/share/pipx/venvs/tool/lib/data",
    )
    program(home / "bin/own", "echo own")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(home / ".local/share/pipx/venvs/tool/bin/tool")
    secrets = [
        ".cargo/credentials.toml",
        ".ssh/id",
        ".npmrc",
        "bin/.env",
        ".local/share/keyrings/k",
        ".nvm/.npmrc",
    ]
    files = {".rustup/settings.toml": "rustup\n", ".local/share/pipx/venvs/tool/lib/data": "pipx\n"}
    for name, content in (
        files | {".cargo/registry/old": ""} | dict.fromkeys(secrets, "SECRET")
    ).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    folders = (
        ".pyenv/shims",
        ".cargo/bin",
        ".nvm/versions/node/v1/bin",
        ".local/bin",
        "bin",
        "",
        "..",
    )
    on_path(*(home / name for name in folders), ".")
    opened = box()
    assert sh(opened, "snake; crab; nod; tool; own").split() == [
        "pyenv",
        "rustup",
        "nvm",
        "pipx",
        "own",
    ]
    assert sh(opened, f"grep -rl SECRET {home} || :; test ! -w {home}/.cargo/bin") == ""
    assert not (home / ".cargo/registry/new").exists()
    assert box(toolchains=False).run(["own"]).exit_code == 127


def test_a_folder_of_the_ledgers_on_path_stays_out(box, person, on_path):
    program(person.state / "bin/own", "true")
    on_path(person.state / "bin")
    assert box().run(["own"]).exit_code == 127


def test_a_venv_brings_its_interpreter_and_comes_first(box, tmp_path, monkeypatch):
    venv = tmp_path / "work/.venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    opened = box(cwd=venv.parent, mounts=(Mount(venv, venv, "overlay"),))
    assert (
        sh(opened, "python -c 'import sys, json; print(sys.prefix, sys.version)'")
        == f"{venv} {sys.version}"
    )
