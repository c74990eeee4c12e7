"""`onrecord --help`, completion, and a bare `onrecord`."""

import re
import shutil
import sys

import pytest
from click.testing import CliRunner

from onrecord import cli
from onrecord.box.landing import store
from onrecord.cli import table
from tests.system.machine import create


def printed(*words):
    done = CliRunner().invoke(cli.onrecord, words, prog_name="onrecord", terminal_width=200)
    assert done.exit_code == 0, done.output
    return done.output


def listed(screen):
    return re.findall(r"(?m)^  ([a-z]+)  ", screen)


def test_the_help_is_short_and_leads_to_every_command():
    first, every = printed("--help"), printed("--help-all")
    assert 0 < len(listed(first)) <= 14 and first.splitlines()[-1].endswith("onrecord --help-all")
    assert listed(every) == [table.load(name).name for name in table.NAMES]
    assert max(map(len, (first + every).splitlines())) <= 80


def test_completion_offers_the_commands_that_the_help_leaves_out(person):
    def offered(*words):
        person.env |= {"_ONRECORD_COMPLETE": "bash_complete", "COMP_CWORD": str(len(words))}
        person.env["COMP_WORDS"] = " ".join(["onrecord", *words])
        return person.run(status=0).stdout.split()

    assert offered("ver") == ["plain,verify", "plain,verdict"]
    assert offered("verify", "--bac") == ["plain,--backup"]


def test_before_the_first_run_it_says_how_to_start_and_makes_nothing(person, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    before = set(tmp_path.rglob("*"))
    assert "not in a git repository" in person.run(cwd=elsewhere, status=0).stdout
    screen = person.run(status=0).stdout
    assert "no runs yet" in screen and "onrecord init" in screen
    assert set(tmp_path.rglob("*")) == before


def test_off_linux_it_offers_what_works_there(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    screen = printed()
    assert "need Linux" in screen and "onrecord check" in screen and "onrecord run" not in screen
    assert "onrecord container --always" in screen


def test_the_session_that_it_offers_is_of_a_program_that_is_installed(person, tmp_path):
    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    person.env["PATH"] = str(programs)
    for installed in ("codex", "claude"):
        (programs / installed).touch(0o755)
        assert f"onrecord {installed} " in person.run(status=0).stdout


def test_it_names_an_interrupted_accept_and_leaves_it(person, project):
    (journal := store.folder_of(project.root) / store.PENDING).mkdir(parents=True)
    assert "accept was interrupted" in person.run(status=0).stdout and journal.exists()


@pytest.mark.system
def test_it_follows_a_run_from_its_start_to_the_decision(person):
    run = person.json("run", "--runner", "command", "--", "touch new")["id"][:10]
    live = create(person, runner="command", objective="sleep 60")[:10]
    screen = person.run(status=0).stdout
    assert f"onrecord accept {run}" in screen and f"onrecord wait {live}" in screen
    person.run("stop", live, status=0)
    person.run("accept", run, status=0)
    screen = person.run(status=0).stdout
    assert "No run of yours is at work" in screen and "onrecord accept" not in screen
