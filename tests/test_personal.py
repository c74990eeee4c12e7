import pytest

from onrecord import personal
from onrecord.environment import Environment, read_hosts, read_mounts, read_variable
from onrecord.errors import BadInput
from onrecord.git import Repo


def test_the_more_particular_setting_wins_and_lists_add_up(inside, project):
    everywhere = {"allow": ("a.example",), "env": ("A=1", "B=1"), "gate": {"mode": "report"}}
    personal.save(personal.user_file(), everywhere | {"witness": {"model": "m", "runner": "codex"}})
    project.write({"onrecord.toml": '[Gate]\nmode = "replace"\n[witness]\nrunner = "openai"\n'})
    here = {"allow": "b.example", "env": {"A": 2}, "witness": {"runner": "claude"}}
    personal.save(personal.project_file(project.root), here)
    settings = personal.load(project.root)
    assert (settings.gate.mode, settings.witness.runner, settings.witness.model) == (
        "replace",
        "claude",
        "m",
    )
    chosen = personal.environment(project.root, Environment(env=("B=3",)))
    assert (chosen.allow, chosen.given_values) == (("a.example", "b.example"), {"A": "2", "B": "3"})


def test_worktrees_share_a_file_beside_the_ledger(inside, project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "second"))
    beside = personal.project_folder(Repo.find(project.root).common) / "settings.toml"
    assert (
        personal.project_file(tmp_path / "second") == personal.project_file(project.root) == beside
    )


def test_saving_keeps_comments_and_spoils_no_file_that_it_cannot_read(inside):
    file = personal.user_file()
    file.parent.mkdir()
    file.write_text('# why\r\nAllow = ["a.example"]\r\n', encoding="utf-16")
    personal.save(file, {"allow": ("b.example",)})
    assert file.read_text() == '# why\nAllow = ["b.example"]\n' and file.stat().st_mode & 0o077 == 0
    file.write_text("alow = []")
    with pytest.raises(BadInput, match="Did you mean 'allow'"):
        personal.save(file, {"mcp": ("a",)})
    assert file.read_text() == "alow = []"


@pytest.mark.parametrize("key", ["allow", "mount", "env", "mcp"])
def test_a_projects_own_file_cannot_open_a_box(inside, project, key):
    project.write({"onrecord.toml": f'{key} = ["x"]\n'})
    with pytest.raises(BadInput, match=key):
        personal.load(project.root)


@pytest.mark.parametrize(
    "typed",
    ["../.env", "./../.env", "..\\.env", "../.en*", "$TOP/.env", "'../.env' ", "../.env:ro"],
)
def test_a_path_is_read_as_people_type_it(project, monkeypatch, typed):
    monkeypatch.setenv("TOP", str(project.root))
    project.write({".env": "", "src/a": ""})
    assert read_mounts([typed], project.root / "src", project.root) == (".env",)


def test_a_path_cannot_be_given_another_place(project):
    with pytest.raises(BadInput, match="its own place"):
        read_mounts(["data:/data"], project.root, project.root)


def test_variables_and_hosts_are_read_as_people_type_them():
    typed = ["$A", "${A}", "A=b=c", "A = b", 'export A="b c"', "A="]
    assert list(map(read_variable, typed)) == ["A", "A", "A=b=c", "A=b", "A=b c", "A="]
    hosts = read_hosts(["a.example, b.example", "https://me:x@c.example/simple/", "5432"])
    assert hosts == ("a.example", "b.example", "c.example", "localhost:5432")


def test_a_secret_typed_in_a_names_place_is_not_repeated():
    with pytest.raises(BadInput) as refused:
        read_variable("sk-live-123456")
    assert "123456" not in str(refused.value)


def test_check_reads_the_users_own_gate_settings(inside, project):
    personal.save(personal.user_file(), {"gate": {"mode": "sideways"}})
    assert "settings.toml" in inside.run("check", "-", stdin="{}", status=2).stderr


def test_only_a_personal_file_names_the_witnesss_command(inside, project):
    written = '[witness]\nrunner = "acp"\ncommand = ["qwen", "--acp"]\n'
    with pytest.raises(BadInput, match="is personal"):
        personal.settings(project.root, written.encode())
    personal.user_file().parent.mkdir(parents=True, exist_ok=True)
    personal.user_file().write_text(written)
    assert personal.settings(project.root, None).witness.command == ("qwen", "--acp")
