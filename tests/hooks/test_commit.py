"""The commit gate, on real repositories."""

import os
import time

import pytest

from onrecord.hooks import commit, words
from onrecord.hooks.store import Session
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
        said.text for said in words.job_of(Session("claude", {"session_id": SESSION})).turns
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


@pytest.mark.parametrize(
    ("reply", "offer"),
    [
        ("It works. Would you like me to update `a.py` too?", "Update `a.py` too."),
        (
            "Account.\n\n1. Edit a.py\n2. Drop b.py\n\nShall I proceed?",
            "1. Edit a.py\n2. Drop b.py",
        ),
        ("If you want, I can add a test. It is quick.", "Add a test."),
        ("Shall I go on? I did.\n\nAll done.", None),
    ],
)
def test_only_the_offer_is_taken_from_a_reply(reply, offer):
    assert words.offer_in(reply) == offer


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


def test_old_sessions_are_forgotten(inside):
    say("Hello", session_id="old")
    os.utime(inside.state / "hooks/sessions/old", (0, 0))
    say("Hello", session_id="../new")
    assert [path.name for path in (inside.state / "hooks/sessions").iterdir()] == ["___new"]
