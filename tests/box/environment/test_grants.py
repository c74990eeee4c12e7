import os

import pytest

from onrecord.box.environment import grants, managers
from onrecord.box.environment.chosen import environment
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.git import Repo
from tests.box.landing.helpers import land, undo, work


@pytest.fixture
def resolve(inside, project):
    return lambda **chosen: grants.resolve(
        Environment(**chosen), Repo.find(project.root), project.root
    )


def test_only_what_looks_secret_and_is_not_in_the_project_is_masked(resolve, project):
    base = project.commit({"compose.yml": "PASSWORD: known-to-all\n"})
    lines = (
        "API_KEY='quoted value'\nDB=postgres://me:in-the-url@localhost/app\nHOST=db.internal.example\n"
        'KEYBOARD=international\nPG_PASSWORD=postgres\nOTHER_SECRET=known-to-all\n"token": "from-json"\n'
    )
    project.write({".env": lines.encode("utf-16")})
    found = resolve(
        mount=(".env",), env=("ID=a1b2c3d4e5f6a7b8c9d0e1f2a3", "MODE=production")
    ).secrets
    assert grants.not_public(found, Repo.find(project.root), base) == {
        "quoted value",
        "in-the-url",
        "from-json",
        "a1b2c3d4e5f6a7b8c9d0e1f2a3",
    }


def test_the_models_key_is_refused_under_any_name_and_in_any_file(
    resolve, inside, project, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", inside.KEY)
    project.write({".env": f"MINE={inside.KEY}\n", ".env.test": "MINE=another\n"})
    for chosen in ({"env": (f"MINE={inside.KEY}",)}, {"mount": (".env",)}):
        with pytest.raises(BadInput, match="OPENAI_API_KEY"):
            resolve(**chosen)
    assert resolve(mount=(".env.test",)).in_project == (".env.test",)


def test_the_ledger_and_the_sign_ins_are_refused_even_through_a_link(resolve, inside, project):
    for name in ("state/projects", ".codex", ".claude/commands"):
        (inside.home / name).mkdir(parents=True)
    (project.root / "link").symlink_to(inside.state)
    os.mkfifo(project.root / "pipe")
    (inside.home / ".codex/.env").touch()
    for path in (
        "link",
        "pipe",
        f"{inside.state}/projects",
        f"{inside.home}/.codex",
        f"{inside.home}/.codex/.env",
        f"{inside.home}/.claude",
    ):
        with pytest.raises(BadInput):
            resolve(mount=(path,))
    assert resolve(mount=(f"{inside.home}/.claude/commands",)).mounts


def test_a_mount_never_hides_what_the_commit_has(resolve, project):
    project.commit({"data/kept.txt": "", ".gitignore": "*.bin\n"})
    project.write({"data/large.bin": ""})
    assert resolve(mount=("data", "calc.py")).in_project == ("data/large.bin",)


def test_what_is_not_there_gets_a_warning(resolve):
    first, second = resolve(mount=("nowhere",), env=("UNSET",)).warnings
    assert "UNSET" in first and "nowhere matches nothing" in second


def test_package_settings_come_without_their_credentials(inside, monkeypatch):
    files = {
        ".pip/pip.conf": "[global]\nindex_url = https://me:PRIVATE@a.example/simple\nproxy = http://PRIVATE\n",
        ".config/uv/uv.toml": '[[index]]\nurl = "https://PRIVATE@b.example/simple"\n',
        ".npmrc": "@mine:registry=https://c.example/\n//c.example/:_authToken=PRIVATE\n",
    }
    for name, content in files.items():
        (inside.home / name).parent.mkdir(parents=True, exist_ok=True)
        (inside.home / name).write_text(content)
    monkeypatch.setenv(
        "PIP_EXTRA_INDEX_URL", "https://d.example/PRIVATE0123456789ab/ https://e.example/"
    )
    monkeypatch.setenv("UV_PUBLISH_TOKEN", "PRIVATE")
    found = managers.read()
    given = repr((found.files, found.variables))
    assert "PRIVATE" not in given and all(f"https://{host}.example/" in given for host in "abce")
    assert len(found.without_credentials) == 4


def test_a_file_of_constraints_comes_along_unless_it_holds_a_password(
    resolve, tmp_path, monkeypatch
):
    file = tmp_path / "constraints.txt"
    monkeypatch.setenv("PIP_CONSTRAINT", str(file))
    file.write_text("attrs<30\n")
    assert file in [mount.source for mount in resolve().mounts]
    file.write_text("--extra-index-url https://me:dummy-password@index.example/\n")
    granted = resolve()
    assert file not in [mount.source for mount in granted.mounts]
    assert f"--mount {file}" in granted.warnings[0]
    assert file in [mount.source for mount in resolve(mount=(str(file),)).mounts]


def test_a_worktreeinclude_that_a_run_wrote_counts_only_once_it_is_committed(inside, project):
    def mounted():
        return environment(Repo.find(project.root)).mount

    project.commit({".gitignore": ".env\n"})
    project.write({".env": "A=1\n"})
    listing = work(project, {".worktreeinclude": ".env\n"})
    land(project.root, listing)
    assert mounted() == ()
    undo(project.root)
    project.write({".worktreeinclude": ".env\n"})  # the user's own
    assert mounted() == (".env",)
    (project.root / ".worktreeinclude").unlink()
    land(project.root, listing)
    project.commit({})
    assert mounted() == (".env",)
