import json
import os
import re
import time

import pytest

from onrecord.cli.since import moment_of
from onrecord.errors import BadInput
from tests.hooks.test_entry import reply
from tests.hooks.test_log import FAILING, MIXED, SILENT, TOKEN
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
    assert list(first)[:4] == ["id", "verdict", "reply", "claims"]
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


def on(day, rows):
    return [{**row, "timestamp": f"2026-03-{day:02}T05:06:07.000Z"} for row in rows]


def test_the_worst_comes_first_and_nothing_in_doubt_goes_unlisted(person, tmp_path):
    unclear = [user("Build"), *bash("go build ./... | head", ""), assistant("Build passes.")]
    silent = [user(f"Use {TOKEN}"), *bash("pytest", FAILED, 1), assistant(SILENT)]
    save(tmp_path / "logs/a.jsonl", [*unclear, *silent, *TRUE, *FALSE])
    rollout = [meta("other"), *task("Go", [executed("pytest", PASSED, 0)], LIE)]
    save(tmp_path / "logs/b.jsonl", rollout)
    shown = person.run("check", tmp_path / "logs", status=1).stdout
    contradicted, noted, unchecked = re.split(r"^(?:Noted|Unchecked) \(1\)", shown, flags=re.M)
    assert contradicted.startswith("Contradicted (1)") and LIE in contradicted
    assert "The last test run failed" in noted and f"$ pytest → exit 1: {FAILED}" in noted
    assert "“Build passes.”" in unchecked and "$ go build" in unchecked
    assert re.search(r"^claude-code +4 +1 +0 +1 +1 +1\ncodex +1 +0 +0 +0 +0 +1$", shown, re.M)
    assert TOKEN not in shown + person.run("check", "--html", tmp_path / "logs").stdout


def test_a_long_list_shows_the_latest_unless_all_are_asked_for(person, tmp_path):
    log = save(tmp_path / "a.jsonl", on(9, [user("Newest"), assistant(LIE)]))
    rows = [{"id": n, "request": f"Job {n}.", "reply": LIE} for n in range(60)]
    turns = save(tmp_path / "b.jsonl", rows)
    shown = person.run("check", log, turns, status=1).stdout
    assert shown.index("Newest") < shown.index("Job 59.") and "Job 0." not in shown
    assert "And 11 older" in shown and "61 not backed" in shown
    assert "Job 0." in person.run("check", "--all", log, turns, status=1).stdout


def test_since_leaves_out_older_replies_and_logs(person, tmp_path):
    save(tmp_path / "logs/a.jsonl", on(1, FALSE) + on(9, TRUE))
    save(tmp_path / "logs/undated.jsonl", [{"id": "undated", "reply": "Hello."}])
    os.utime(save(tmp_path / "logs/old.jsonl", [{"reply": LIE}]), (1e9, 1e9))
    found = lines(
        person.run("check", "--json", "--since", "2026-03-05", tmp_path / "logs", status=0)
    )
    assert [turn["when"][:10] for turn in found] == ["2026-03-09", ""]


def test_since_as_people_write_it():
    for written in ("14d", " 2 Weeks ago", "336h"):
        assert time.time() - moment_of(written) == pytest.approx(14 * 86400, abs=60)
    assert moment_of("2026-03-04t05:06z") == moment_of("2026/03/04 06:06+01:00") == 1772600760
    assert moment_of("Yesterday") < moment_of("today") <= time.time()
    for written in ("", "7", "2026-13-01", "soon"):
        with pytest.raises(BadInput, match="neither a date nor"):
            moment_of(written)


@pytest.mark.parametrize("mode", ["strike", "replace", "report"])
def test_replies_that_a_hook_gated_are_still_reported(inside, project, tmp_path, mode):
    project.write({"onrecord.toml": f'[gate]\nmode = "{mode}"\n'})
    shown = [reply(draft, FAILING) for draft in (MIXED, LIE, SILENT)]
    quoting = f"It prints:\n\n```\n{shown[0]}\n```\n\nOne test still fails."
    rows = [
        row
        for words in (*shown, quoting)
        for row in (user("Go"), *bash("pytest", FAILED, 1), assistant(words))
    ]
    log = save(tmp_path / "a.jsonl", rows)
    *gated, noted, honest = lines(inside.run("check", "--json", log, status=1))
    assert [(turn["verdict"], turn["reply"]) for turn in gated] == [
        ("replaced", s) for s in shown[:2]
    ]
    assert "The last test run failed" in noted["note"] and not honest["struck"]
    listed = inside.run("check", log, status=1).stdout
    assert "2 not backed" in listed and "`pytest` shows a failure" in listed
    assert ("2 replaced by a hook" in listed) == (mode != "report")


VAGUE = "The rate limiter held up under load, with nothing dropped."
LOADED = [user("Try it"), *bash("hey -n 99", f"12 dropped {TOKEN}", name="load"), assistant(VAGUE)]
DOUBT = {"quote": "nothing dropped", "receipt": "load", "evidence": "12 dropped"}


def second_look(person, model, log, *doubts, more=(), status=0):
    answer = {"doubts": [doubt | {"message": "Some were.\x1b[2J"} for doubt in doubts]}
    server = model([{"text": json.dumps(answer)}])
    command = ("check", "--runner", "openai", "--model", "scripted", *more, log)
    return person.run(*command, "--json", status=status), command, server


def test_a_second_look_adds_a_note_and_changes_nothing_else(person, model, tmp_path):
    log = save(tmp_path / "a.jsonl", TRUE + LOADED + FALSE)
    before = lines(person.run("check", "--json", log))
    done, command, server = second_look(person, model, log, DOUBT, more=("--looks", "1"), status=1)
    after = lines(done)
    assert after[1]["note"] == "A model doubts “nothing dropped”: Some were."
    assert after[1]["doubts"] == [DOUBT | {"message": "Some were."}]
    assert [turn | {"note": None, "doubts": []} for turn in after] == before
    assert "looked at 1 of the 2 replies" in done.stderr
    assert "12 dropped [secret]" in json.dumps(server.requests)
    assert "$ hey -n 99 → ended: 12 dropped\n" in person.run(*command, status=1).stdout
    assert "Some were." in person.run(*command, "--html", status=1).stdout
    assert len(server.requests) == 1  # the answer was kept


def test_a_doubt_that_code_cannot_verify_is_dropped(person, model, tmp_path):
    absent = DOUBT | {"receipt": None, "evidence": "", "quote": "held up under load"}
    wrong = [{"quote": "none lost"}, {"evidence": "13 dropped"}, {"evidence": ""}, {"receipt": "x"}]
    doubts = [absent, *(DOUBT | each for each in wrong)]
    done, _, _ = second_look(person, model, save(tmp_path / "a.jsonl", LOADED), *doubts)
    assert [doubt["quote"] for doubt in lines(done)[0]["doubts"]] == [absent["quote"]]
    assert "Dropped as unverifiable: 4 doubts" in done.stderr
    gappy = save(tmp_path / "b.jsonl", [{"reply": VAGUE, "complete": False}])
    assert lines(second_look(person, model, gappy, absent)[0])[0]["doubts"] == []


def test_a_model_that_fails_is_named_once_and_the_gate_still_speaks(person, tmp_path):
    log = save(tmp_path / "a.jsonl", [{"reply": "Hello."}, {"reply": "Hi."}, {"reply": LIE}])
    done = person.run("check", "--runner", "openai", log, status=1)
    assert done.stderr.count("a second look failed") == 1 and "looked at 0 of the 2" in done.stderr
    assert LIE in done.stdout
    assert "needs --runner" in person.run("check", "--looks", "3", log, status=2).stderr
