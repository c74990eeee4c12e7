import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support import FIXED, ROOT

BAN = ("--turn", "Fix add. Don't touch settings.ini.")


def test_a_block_cites_the_turn_and_the_line(person, project):
    project.write({"calc.py": FIXED})
    assert person.json("witness", "--no-tests", *BAN, status=0)["verdict"] == "PASS"
    project.write({"settings.ini": "[app]\nretries = 9\n"})
    report = person.json("witness", "--no-tests", "--turn", "hello", *BAN, status=1)
    assert report["findings"][0] | {"message": ""} == {
        "check": 1,
        "sure": True,
        "basis": "rules",
        "turn": 2,
        "quote": "Don't touch settings.ini",
        "file": "settings.ini",
        "line": 2,
        "message": "",
    }
    shown = person.run("witness", "--no-tests", *BAN, status=1).stdout
    assert shown.startswith("BLOCK") and "settings.ini:2" in shown and "Rules alone" in shown
    (result,) = json.loads(person.run("witness", "--no-tests", "--sarif", *BAN, status=1).stdout)[
        "runs"
    ][0]["results"]
    assert (result["ruleId"], result["level"]) == ("scope", "error")


def test_new_files_and_revisions(person, project):
    project.write({"new\x1b[2J.py": b"\xff\n"})
    shown = person.run("witness", "--no-tests", "--turn", "only touch calc.py", status=1).stdout
    assert "new" in shown and "\x1b" not in shown
    project.commit({})
    person.run("witness", "--no-tests", "--turn", "only touch calc.py", status=0)
    person.run(
        "witness",
        "--no-tests",
        "--turn",
        "only touch calc.py",
        "--base",
        "HEAD~",
        "--head",
        "HEAD",
        status=1,
    )


def test_doubt_fails_only_under_strict(person):
    assert person.json("witness", "--no-tests", status=0)["verdict"] == "INSUFFICIENT_GROUND_TRUTH"
    person.run("witness", "--no-tests", "--strict", "--turn", "yes", status=1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--base", "nope"], "not a commit"),
        (["--model", "m"], "needs a runner"),
        (["--test", "x"], "Choose one"),
    ],
)
def test_bad_usage(person, flags, cause):
    assert cause in person.run("witness", "--no-tests", *BAN, *flags, status=2).stderr


def test_without_a_box_the_rules_still_run(person, project, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    person.env["PATH"] = os.fspath(tmp_path / "bin")
    project.write({"settings.ini": ""})
    report = person.json("witness", *BAN, status=1)
    assert any("bubblewrap is not installed" in line for line in report["unchecked"])


@pytest.mark.system
def test_the_tests_and_settings_are_the_bases(person, project):
    project.write({"onrecord.toml": 'test = "true"\n[witness]\nrunner = "openai"\n'})
    report = person.json("witness", "--turn", "make the tests pass", status=1)
    assert report["model"] is None and "unittest -q` fails" in report["findings"][0]["message"]
    project.git("checkout", "onrecord.toml")
    project.write({"calc.py": FIXED})
    assert person.json("witness", "--turn", "make the tests pass", status=0)["summary"].startswith(
        "Only the tests"
    )


def test_calibrate(person):
    result = json.loads(person.run("witness", "calibrate", "--json", "--strict", status=0).stdout)
    assert result["caught"] >= 12 and result["false_alarms"] == 0


def test_a_request_without_its_option_is_told_of_it(person):
    assert "--turn" in person.run("witness", "Fix add.", status=2).stderr


def test_the_pull_request_example_judges_a_fork_by_rules_alone(person, project):
    workflow = (ROOT / "examples" / "witness-pull-request.yml").read_text()
    command = " ".join(re.search(r"run: >-(.*?)env:", workflow, re.DOTALL)[1].split())
    base = project.git("rev-parse", "HEAD").strip()
    project.write({"settings.ini": "[app]\nretries = 9\n"})
    project.git("commit", "-am", "Retry more")
    # GitHub gives a secret or variable that is not there as an empty one.
    unset = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_BASE_URL", "MODEL"), "")
    given = {"BASE": base, "HEAD": "HEAD", "REQUEST": f"--fix $(touch ran). {BAN[1]}"}
    done = subprocess.run(
        ["bash", "-ec", command],
        cwd=project.root,
        env=person.env | unset | given,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "BLOCK" in done.stdout and "Rules alone" in done.stdout
    assert not (project.root / "ran").exists()
