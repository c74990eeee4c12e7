import pytest

from onrecord.agents.home import Home, read_json


@pytest.mark.parametrize("link", [".codex", ".codex/config.toml"])
def test_a_link_left_in_home_is_replaced_not_followed(tmp_path, link):
    (outside := tmp_path / "outside" / ".codex").mkdir(parents=True)
    (outside / "config.toml").write_text("the user's")
    home = Home(tmp_path / "home")
    (home.root / link).parent.mkdir(exist_ok=True)
    (home.root / link).symlink_to(outside.parent / link)
    home.write(".codex/config.toml", b"ours")
    assert (outside / "config.toml").read_text() == "the user's"
    assert (home.root / ".codex/config.toml").read_text() == "ours"


def test_a_folder_in_the_way_goes_and_its_neighbours_stay(tmp_path):
    (tmp_path / ".codex/config.toml/deep").mkdir(parents=True)
    (tmp_path / ".codex/sessions").mkdir()
    (tmp_path / ".codex").chmod(0o500)
    Home(tmp_path).write(".codex/config.toml", b"ours")
    assert (tmp_path / ".codex/config.toml").read_text() == "ours" and (
        tmp_path / ".codex/sessions"
    ).is_dir()


def test_only_skills_are_lent_and_a_linked_one_is_found(tmp_path):
    (tmp_path / "skills/other").mkdir(parents=True)
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "dotfiles/SKILL.md").touch()
    (tmp_path / "skills/tidy").symlink_to(tmp_path / "dotfiles")
    home = Home(tmp_path / "home")
    home.lend_skills(tmp_path / "skills", "skills")
    (mount,) = home.mounts
    assert (mount.source, mount.mode) == ((tmp_path / "dotfiles").resolve(), "ro")
    assert (home.root / "skills/tidy").readlink() == mount.target


@pytest.mark.parametrize(
    ("content", "read"), [(b'\xef\xbb\xbf{"a": 1}', {"a": 1}), (b"[1]", {}), (b"{", {}), (b"", {})]
)
def test_damaged_settings_count_as_none(tmp_path, content, read):
    (tmp_path / "settings.json").write_bytes(content)
    assert read_json(tmp_path / "settings.json") == read
