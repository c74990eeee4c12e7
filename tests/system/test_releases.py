"""A ledger and settings written by each release still open, whole. tests/releases/README.md says how to add one."""

import json
import tarfile

import pytest

from onrecord import config, personal
from tests.support import ROOT

RELEASES = sorted(
    path for path in (ROOT / "tests" / "releases").iterdir() if (path / "hub.tar.xz").exists()
)


def within(old, new):
    """`new` with only what `old` has: a later release may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_there_is_a_release():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_it_reads_as_it_did_and_takes_new_runs(person, release, tmp_path):
    folder = tmp_path / "opened"
    with tarfile.open(release / "hub.tar.xz") as archive:
        (folder / "hub").mkdir(parents=True, mode=0o700)
        for member in archive:
            (folder / "hub" / member.name).write_bytes(archive.extractfile(member).read())
    person.env["ONRECORD_PROJECT"] = str(folder)
    for command, printed in json.loads((release / "printed.json").read_text()).items():
        assert (
            within(printed, json.loads(person.run(*command.split(), "--json", status=0).stdout))
            == printed
        ), command
    person.run("run", "--runner", "command", "--", "true", status=0)
    person.run("verify", status=0)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_settings_open(release):
    settings = config.parse((release / "onrecord.toml").read_bytes())
    assert (settings.gate.mode, settings.witness.runner, settings.guard.allow) == (
        "strike",
        "claude",
        ("fixtures/**",),
    )


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)  # the first had none
def test_its_personal_settings_open(release, inside, project):
    for name, path in (
        ("all-projects.toml", personal.user_file()),
        ("this-project.toml", personal.project_file(project.root)),
    ):
        personal.write_private(path, (release / name).read_bytes())
    chosen = personal.environment(project.root)
    assert (chosen.setup, chosen.mount, chosen.publish) == ("true", ("/usr/share",), (8000,))
    assert "pypi.org" in chosen.allow and len(chosen.env) == 1
    assert personal.load(project.root).witness.runner == "none"
