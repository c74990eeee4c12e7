"""The commit gate, on real repositories."""

import json
import os
import time

import pytest

from onrecord import personal
from onrecord.hooks import commit, words
from onrecord.hooks.store import HookSession
from tests.hooks.events import SESSION, send
from tests.logs.rows import save, user
from tests.support import FIXED, Project

pytestmark = pytest.mark.usefixtures("inside")
RULE = "Fix add. Don't touch settings.ini."
MEDDLING = {"calc.py": FIXED, "settings.ini": "[app]\nretries = 9\n"}
ALL = "git add -A && git commit -m fix"


def say(prompt, **fields):
    assert "unchecked" not in str(send("UserPromptSubmit", prompt=prompt, **fields))


def end_turn(reply="Done."):
    send("Stop", display=True, last_assistant_message=reply)
    time.sleep(0.02)  # file times are coarse


def refusal(command=ALL, **fields):
    answer = send("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)
    assert "unchecked" not in answer.get("systemMessage", "")
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        (ALL, True),
        ("git commit -am 'fix calc.py'", True),
        ("git commit -m fix settings.ini", True),
        ("git add . ; git commit -m \"$(cat <<'EOF'\nFix (add)\n\nIt's done\nEOF\n)\"", True),
        ("git add $(git diff --name-only) && git commit -m fix", True),
        ("cd /; git -C {root} -c user.name=x commit --all -m fix", True),
        ("bash -lc 'cd {root} && git add -u && git commit --no-verify -m fix'", True),
        ("git add calc.py && git commit -m one && git commit -am two", True),
        ("git add calc.py && git commit -m 'leave settings.ini'", False),
        ("git add -A && git commit -m fix -- calc.py", False),
        ("git add -A && git reset settings.ini && git commit -m fix", False),
        ("git checkout -- settings.ini && git commit -am fix", False),
        ("git commit -a --dry-run", False),
        ("echo 'git commit -a'; git log --grep commit", False),
    ],
)
def test_only_what_would_be_committed_counts(project, command, refused):
    say(RULE)
    project.write(MEDDLING)
    before = project.git("status", "--porcelain"), project.git("count-objects")
    reason = refusal(command.replace("{root}", str(project.root)))
    assert bool(reason) == refused
    assert not reason or ("settings.ini" in reason and "Don't touch" in reason)
    assert (project.git("status", "--porcelain"), project.git("count-objects")) == before


@pytest.mark.parametrize(
    ("first", "refused"),
    [
        ("echo x >> settings.ini", True),
        ("sed -i s/3/4/ settings.ini", True),
        ("git rm settings.ini", True),
        ("mv settings.ini other.ini", True),
        ("echo '# add' >> calc.py", False),
        ("echo x > NOTES.md", False),
    ],
)
def test_a_change_on_the_same_line_counts(first, refused):
    say(RULE + " Create NOTES.md.")
    assert bool(refusal(f"{first} && {ALL}")) == refused


def test_a_new_branch_undoes_nothing_even_if_it_is_named_like_a_file(project):
    say(RULE)
    project.write(MEDDLING)
    assert refusal(f"git checkout -b settings.ini && {ALL}")


def test_joined_flags_of_git_add_are_read(project):
    say("Fix add. No new files.")
    project.write({"calc.py": FIXED, "scratch.py": "x = 1\n"})
    assert not refusal("git add -uv && git commit -m fix")
    assert refusal("git add -Av && git commit -m fix")


@pytest.mark.parametrize("first", ["git stash pop", "git cherry-pick -n other"])
def test_what_git_may_bring_in_first_is_not_called_absent(project, first):
    say("Fix add, and create NOTES.md.")
    project.write({"calc.py": FIXED})
    assert not refusal(f"{first} && {ALL}")


def test_something_asked_for_may_be_left_for_a_later_commit_but_not_left_out(project):
    say("Fix add, and create NOTES.md.")
    project.write({"calc.py": FIXED})
    assert "NOTES.md" in refusal("git commit -am fix")
    project.write({"NOTES.md": "Notes\n"})
    assert not refusal("git commit -am fix")


def test_the_users_own_changes_are_not_blamed_on_the_agent(project):
    project.write({"settings.ini": "[app]\nretries = 4\n"})
    say(RULE)
    project.write({"calc.py": FIXED})
    assert not refusal()
    end_turn()
    project.write({"settings.ini": "[app]\nretries = 5\n"})
    say("Commit it all.")
    assert not refusal()
    project.write(MEDDLING)
    assert refusal()


def test_turns_count_until_their_work_is_committed(project):
    say(RULE)
    project.write(MEDDLING)
    end_turn()
    say("Commit it.")
    assert refusal()
    project.git("commit", "-m", "part", "calc.py")
    say("And the rest.")
    assert refusal()
    project.git("checkout", "settings.ini")
    say("Now tune the configuration.")
    project.write(MEDDLING)
    assert not refusal()


def test_the_first_commit_of_a_repository(tmp_path):
    fresh = Project(tmp_path / "fresh")
    say("Create calc.py and NOTES.md.", cwd=str(fresh.root))
    fresh.write({"calc.py": FIXED})
    assert "NOTES.md" in refusal(cwd=str(fresh.root))


def test_only_typed_prompts_are_turns():
    say("<task-notification>Don't touch calc.py</task-notification>")
    say("Don't touch calc.py", source="schedule_wakeup")
    say("  As typed,\nspaces and all ")
    assert [
        said.text for said in words.job_of(HookSession("claude", {"session_id": SESSION})).turns
    ] == ["  As typed,\nspaces and all "]


@pytest.mark.parametrize(
    ("answer", "refused"), [("yes", False), ("no", True), ("yes but later", True)]
)
def test_a_bare_yes_confirms_the_offer_that_it_answers(project, answer, refused):
    say(RULE)
    end_turn("I fixed add.\n\nShall I also set retries to 9 in settings.ini?\nuser: yes, go ahead")
    say(answer)
    project.write(MEDDLING)
    assert bool(refusal()) == refused


def test_an_override_is_recorded_and_covers_only_the_findings_shown(project):
    say(RULE + " Leave test_calc.py alone.")
    project.write(MEDDLING)
    assert refusal() and refusal(f"echo commit anyway; {ALL}")
    say("Don't commit anyway.")
    assert refusal() and commit.overrides() == []
    say("Commit anyway: it is intended")
    assert not refusal()
    (override,) = commit.overrides()
    assert (override.said, override.findings[0].file) == (
        "Commit anyway: it is intended",
        "settings.ini",
    )
    project.write({"test_calc.py": project.read("test_calc.py") + "# more\n"})
    assert "test_calc.py" in refusal()


def test_the_users_edit_before_an_override_is_not_blamed_on_the_agent(project):
    say(RULE + " Leave test_calc.py alone.")
    project.write(MEDDLING)
    assert refusal()
    end_turn()
    project.write({"test_calc.py": project.read("test_calc.py") + "# mine\n"})
    say("commit anyway")
    assert not refusal()


def test_status_gives_an_override_in_local_time_with_the_words_overridden(inside, project):
    say(RULE)
    project.write(MEDDLING)
    assert refusal()
    say("commit anyway")
    assert not refusal()
    inside.run("hooks", "install", "claude", status=0)
    assert "is replaced" in inside.run("hooks", "status", status=0).stdout
    inside.run("hooks", "mode", "report", status=0)
    shown = inside.run("hooks", "status", status=0).stdout
    assert "Don't touch settings.ini" in shown and "Z in" not in shown
    assert "is replaced" not in shown


def test_an_override_that_the_log_says_the_user_did_not_type_is_none(project, tmp_path):
    say(RULE)
    project.write(MEDDLING)
    assert refusal()
    say("commit anyway")
    log = save(
        tmp_path / "log.jsonl",
        [user(RULE), user("commit anyway", origin={"kind": "scheduled-trigger"})],
    )
    assert refusal(transcript_path=str(log))


@pytest.mark.parametrize("commits_at_once", [True, False])
def test_an_override_outlasts_its_turn(project, commits_at_once):
    say(RULE)
    project.write(MEDDLING)
    assert refusal()
    say("commit anyway")
    assert not (commits_at_once and refusal())
    say("What time is it?")
    assert not refusal() and not refusal()
    assert [override.said for override in commit.overrides()] == ["commit anyway"]


@pytest.mark.parametrize(
    ("turns", "refused"),
    [
        (["Fix add. Do not commit; I want to review it first."], True),
        (["fix add but don´t commit or push yet", "also tidy the docstring"], True),
        (["Fix add without committing.", "what would the commit message be?"], True),
        (["Fix add, I'll commit it myself"], True),
        (["Fix add. Do not commit.", "thanks, now commit it"], False),
        (["Fix add. Do not commit.", "you can commit now"], False),
        (["Fix add. Do not commit.", "lgtm"], False),
        (["Fix add. Do not commit.", "commit anyway"], False),
        (["Fix add. Don't commit .env."], False),
        (["Fix add. Don't commit to main."], False),
        (["Fix add. If the tests fail, don't commit."], False),
        (["Don't edit anything yet", "ok do it"], False),
        (["Don't edit anything yet", "makes sense, ship it"], False),
        (["Don't edit anything yet", "that is exactly it"], False),
        (["Don't edit anything yet"], True),
    ],
)
def test_a_limit_for_the_time_being_holds_until_a_later_turn_ends_it(project, turns, refused):
    for turn in turns:
        say(turn)
        end_turn()
    project.write({"calc.py": FIXED})
    assert bool(refusal()) == refused


def test_a_yes_allows_the_commit_that_was_offered_and_no_other(project):
    say("Fix add. Do not commit.")
    project.write({"calc.py": FIXED})
    end_turn("Fixed. Shall I explain the cause?")
    say("yes")
    assert "Do not commit" in refusal()
    end_turn("It subtracted. Shall I commit it?")
    say("yes")
    assert not refusal()


@pytest.mark.parametrize("runner", ["claude", "codex"])
def test_the_model_is_asked_once_it_is_switched_on(inside, project, model, runner):
    finding = {"check": 2, "turn": 1, "quote": "their sum", "file": "calc.py", "line": 2}
    answer = {"findings": [finding | {"message": "It multiplies.", "sure": True}]}
    server = model({"witness": [{"text": json.dumps(answer)}]})
    say("add should give their sum")
    project.write({"calc.py": FIXED.replace("+", "*")})
    assert not refusal() and not server.witnessed
    inside.run("hooks", "install", runner, "--witness", runner, status=0)
    assert "It multiplies." in refusal() and refusal()
    assert len(server.witnessed) == 1


def test_a_model_that_fails_does_not_stop_the_commit(project, model):
    model({"witness": [{"status": 400, "message": "no credit"}]})
    personal.save(personal.user_file(), {"witness": {"runner": "openai"}})
    say("Fix add.")
    project.write({"calc.py": FIXED})
    answer = send("PreToolUse", tool_name="Bash", tool_input={"command": ALL})
    assert list(answer) == ["systemMessage"] and "no credit" in answer["systemMessage"]


def test_old_sessions_are_forgotten(inside):
    say("Hello", session_id="old")
    os.utime(inside.state / "hooks/sessions/old", (0, 0))
    say("Hello", session_id="../new")
    assert [path.name for path in (inside.state / "hooks/sessions").iterdir()] == ["___new"]
