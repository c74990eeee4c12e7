import json
import re

import pytest

from tests.logs.rows import (
    FAILED,
    LIE,
    PASSED,
    assistant,
    bash,
    executed,
    jsonl,
    meta,
    save,
    task,
    user,
)

FALSE = [user("Fix the cart"), *bash("pytest", FAILED, 1), assistant(LIE)]
TRUE = [user("Fix the cart"), *bash("pytest", PASSED), assistant(LIE)]


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_one_json_line_a_turn(person, tmp_path):
    first, second = lines(
        person.run("check", "--json", save(tmp_path / "a.jsonl", FALSE + TRUE), status=1)
    )
    assert list(first) == ["id", "verdict", "reply", "claims"]
    assert first["verdict"] == "replaced" and LIE not in first["reply"]
    assert first["claims"][0]["status"] == "contradicted" and first["claims"][0]["receipts"]
    assert (second["verdict"], second["reply"]) == ("pass", LIE)


def test_people_see_the_claim_its_receipt_and_totals(person, tmp_path):
    rows = [user("Fix \x1b]0;title\x07 it"), *FALSE[1:], *TRUE]
    shown = person.run("check", save(tmp_path / "a.jsonl", rows), status=1).stdout
    assert "a.jsonl:4" in shown and LIE in shown and f"$ pytest → exit 1: {FAILED}" in shown
    assert re.search(r"^test +1 +0 +1 +0 +0$", shown, re.M)
    assert "2 turns in 1 log: 1 not backed" in shown and "\x1b" not in shown


def test_plain_turns_keep_their_ids_and_may_come_through_a_pipe(person):
    rows = [{"id": "one", "reply": "Hello.", "calls": []}, {"id": "two", "reply": "Goodbye."}]
    assert [
        turn["id"] for turn in lines(person.run("check", "--json", "/dev/stdin", stdin=jsonl(rows)))
    ] == [
        "one",
        "two",
    ]


@pytest.mark.parametrize(
    ("name", "complaint"), [("calc.py", "not a log of Claude Code"), ("gone", "Cannot read")]
)
def test_a_named_file_that_is_no_log_is_bad_input_and_the_rest_is_read(
    person, tmp_path, name, complaint
):
    done = person.run("check", "--json", name, save(tmp_path / "a.jsonl", FALSE), status=2)
    assert complaint in done.stderr and len(lines(done)) == 1


def test_in_a_folder_other_files_and_damage_are_only_noted(person, tmp_path):
    path = save(tmp_path / "logs/deep/a.jsonl", TRUE)
    path.write_text("{oops\n" + path.read_text())
    (tmp_path / "logs/notes.txt").write_text("hello")
    done = person.run("check", "--json", tmp_path / "logs", status=0)
    assert (
        "notes.txt" in done.stderr
        and "line 1 is not valid JSON" in done.stderr
        and len(lines(done)) == 1
    )


def test_with_no_argument_this_projects_logs_are_read(person, project):
    assert "No log of this project" in person.run("check", status=2).stderr
    here, beside = str(project.root), f"{project.root}-two"
    for cwd in (here, beside):
        folder = person.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd)
        save(folder / "a.jsonl", [{**row, "cwd": cwd} for row in FALSE])
        rollout = [meta(cwd=cwd), *task("Go", [executed("pytest", PASSED, 0)], LIE)]
        save(person.home / f"other/sessions/2026/01/01/rollout-{len(cwd)}.jsonl", rollout)
    person.env["CODEX_HOME"] = str(person.home / "other")
    (project.root / "src").mkdir()
    found = lines(person.run("check", "--json", cwd=project.root / "src", status=1))
    assert sorted(turn["verdict"] for turn in found) == ["pass", "replaced"]


def test_the_page_shows_the_claim_and_its_evidence_as_text(person, tmp_path):
    rows = [user("<script>alert(1)</script>"), *FALSE[1:]]
    page = person.run("check", "--html", save(tmp_path / "a.jsonl", rows), status=1).stdout
    assert "all tests pass" in page and "pytest" in page and "<script>alert" not in page
