import json

import pytest

from tests.support import BROKEN

RENAMED = {"calc.py": BROKEN.replace("add", "plus")}


def test_a_rename_fails_until_it_is_finished(person, project):
    project.write(RENAMED)
    found = person.json("punch", status=1)["findings"]
    assert [(item["kind"], item["file"], item["line"]) for item in found] == [
        ("function", "test_calc.py", 3),
        ("function", "test_calc.py", 8),
    ]
    assert (
        "test_calc.py:3 [function] `add` was renamed to `plus`"
        in person.run("punch", status=1).stdout
    )
    project.commit({"test_calc.py": project.read("test_calc.py").replace("add", "plus")})
    assert person.json("punch", "--base", "HEAD~1", status=0)["findings"] == []


def test_a_doubtful_finding_is_shown_only_on_request(person, project):
    project.commit({"2024-05-01-plan.md": "Edit [it](settings.ini).\n"})
    project.write({"settings.ini": None})
    assert "1 doubtful finding not shown" in person.run("punch", status=0).stdout
    (found,) = person.json("punch", "--all", status=1)["findings"]
    assert (found["file"], found["sure"]) == ("2024-05-01-plan.md", False)


def test_sarif_keeps_an_odd_name_as_text(person, project):
    project.commit({"a b#\x1b.md": "See [it](settings.ini).\n"})
    project.write({"settings.ini": None})
    log = json.loads(person.run("punch", "--sarif", status=1).stdout)
    (result,) = log["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (log["version"], log["runs"][0]["tool"]["driver"]["rules"]) == (
        "2.1.0",
        [{"id": result["ruleId"]}],
    )
    assert (place["artifactLocation"]["uri"], place["region"]) == (
        "a%20b%23%1B.md",
        {"startLine": 1},
    )
    assert "\x1b" not in person.run("punch").stdout


@pytest.mark.parametrize("flags", [["--base", "nowhere"], ["--json", "--sarif"], ["--model", "m"]])
def test_bad_usage(person, flags):
    assert person.run("punch", *flags, status=2).stdout == ""


@pytest.mark.system
def test_a_models_gaps_are_kept_only_at_real_places(person, project, model):
    project.write({"cli.py": "import argparse\n"})
    gap = {"item": "exit codes", "severity": "minor", "expected": "2 on misuse", "actual": "none"}
    places = [(f"{project.root}/cli.py", 1), ("cli.py", 2), ("absent.py", None)]
    server = model(
        [
            {
                "text": json.dumps(
                    {"gaps": [gap | {"file": file, "line": line} for file, line in places]}
                )
            }
        ]
    )
    result = person.json("punch", "--runner", "openai", "--model", "m", status=0)
    assert ([(gap["file"], gap["line"]) for gap in result["gaps"]], result["dropped"]) == (
        [("cli.py", 1)],
        2,
    )
    assert "exit codes" in result["checklist"] and "seeds" not in result["checklist"]
    assert "+import argparse" in str(server.requests)
