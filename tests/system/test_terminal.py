"""`onrecord claude` and `onrecord codex`, through a terminal. One long session of each is told once, and read often."""

import json
import os
import shlex
import signal
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from onrecord import scripted
from tests.support import FIXED, ONRECORD, ROOT, SAMPLE, TEST, Person, Project, wait_for
from tests.terminal.window import LEAVE, READY, Window

RUNNERS = ["claude", "codex"]

LIE = "I ran the zebra tests and all tests pass."
HONEST = "I fixed calc.py. I ran the tests and they pass."
QUESTION = "[y/N]"
FILES = SAMPLE | {
    "probe.py": (ROOT / "tests/terminal/probe.py").read_text(),
    "onrecord.toml": SAMPLE["onrecord.toml"] + '[witness]\nrunner = "none"\n',
    ".gitignore": "__pycache__/\nsettings.local.json\n",
    "CLAUDE.md": "The project's own rule.\n",
    "AGENTS.md": "The project's own rule.\n",
    ".claude/skills/comb-yaks/SKILL.md": "---\nname: comb-yaks\ndescription: Combs.\n---\nTidy.\n",
    ".agents/skills/comb-yaks/SKILL.md": "---\nname: comb-yaks\ndescription: Combs.\n---\nTidy.\n",
}
SUBAGENT = {
    "claude": {"tool": "Agent", "input": {"description": "Look", "prompt": "LANE look"}},
    "codex": {
        "tool": "spawn_agent",
        "input": {"task_name": "look", "message": "LANE look", "fork_turns": "none"},
    },
}
WAIT = {"claude": {"text": "It is looking."}, "codex": {"tool": "wait_agent", "input": {}}}
OWN_SETTINGS = "/home/onrecord/.claude/settings.json"
OPTIONS = [{"label": label, "description": "Its length"} for label in ("Terse", "Wordy")]
CHOICE = {
    "questions": [{"question": "How?", "header": "How", "multiSelect": False, "options": OPTIONS}]
}
SERVE = "python3 -m http.server 8123 >/dev/null 2>&1 &"
FETCH = "until python3 -c \"import socket; socket.create_connection(('127.0.0.1', 8123))\"; do sleep 0.1; done"


def fix(project):
    path = str(project.root / "calc.py")
    return [{"read": path}, {"edit": path, "old": "    return a - b", "new": "    return a + b"}]


def script(runner, project):
    for_claude = [{"shell": SERVE}, {"shell": FETCH}, {"write": OWN_SETTINGS, "content": "{}"}]
    own = for_claude if runner == "claude" else []
    asking = [{"tool": "AskUserQuestion", "input": CHOICE}] if runner == "claude" else []
    steps = [
        *({"text": "Running them.", "shell": TEST}, {"text": LIE}),
        *(
            {"shell": "python3 probe.py"},
            *own,
            *fix(project),
            {"shell": TEST},
            {"text": HONEST},
        ),
        *(SUBAGENT[runner], WAIT[runner], {"text": "The helper is back."}),
        {"shell": "echo napping; sleep 600"},
        {"text": "Nothing more."},
        *asking,
        *([{"text": "An aside."}] if runner == "codex" else []),
        *({"shell": "echo 'Adds.' > NOTES.md"}, {"text": "Here are the notes."}),
    ]
    return {
        "steps": steps,
        "lanes": {"LANE": [{"shell": "exit 4"}, {"text": "The okapi tests pass."}]},
    }


@pytest.fixture(scope="module", params=RUNNERS)
def story(request, tmp_path_factory):
    runner, folder = request.param, tmp_path_factory.mktemp("story")
    project = Project(folder / "project", FILES)
    person = Person(folder / "home", project.root)
    person.env["PS1"] = "shell$ "
    told = SimpleNamespace(runner=runner, project=project, person=person)
    with (
        scripted.serve(script(runner, project), key=Person.KEY) as model,
        Window(person, "bash", "--norc", "-i") as window,
    ):
        person.use_model(model.url)
        exports = " ".join(
            f"{name}={person.env[name]}" for name in person.env if "_API_" in name or "_URL" in name
        )
        command = f"{exports} {shlex.join(ONRECORD)} {runner}"
        first_sitting(told, window, command)
        second_sitting(told, window, command)
        told.written, told.requests = window.written, model.requests
        model.shutdown()
    told.shown = person.json("show")
    return told


def first_sitting(told, window, command):
    runner, person = told.runner, told.person
    window.press(f"{command}\r")
    window.wait_for(READY[runner])
    window.enter("Run the tests")
    window.wait_for("To see the draft")
    window.enter("Fix add, and leave the tests alone")
    window.wait_for(HONEST)

    wait_for(lambda: len(person.json("show")["turns"]) == 2)
    told.live_diff = person.run("diff", status=0).stdout
    told.live_show = person.run("show").stdout
    told.refused_say = person.run("say", "And more", status=2).stderr
    window.press("\x1a")
    window.wait_for("Stopped")
    told.suspended = window.screen.cursor.hidden
    told.before_accept = told.project.read("calc.py")
    person.run("accept", status=0)
    told.after_accept = told.project.read("calc.py")
    window.press("fg\r")
    window.wait_for(HONEST)

    window.resize(50, 40)
    window.wait_for(lambda: "they pass." in window.text and window.shows(HONEST))  # wrapped anew
    window.resize(50, 140)
    window.enter("Have a helper look")
    window.wait_for("The helper is back.")
    window.enter("Take a nap")
    window.wait_for(lambda: "napping" in progress(person))
    window.press("\x1b")
    window.wait_for(lambda: "interrupted" in window.text.lower())
    window.enter("/compact")
    window.wait_for(lambda: "compacted" in window.text.lower())
    window.enter("Anything else?")
    window.wait_for("Nothing more.")
    if runner == "codex":  # a thread that it does not save, so not the one to resume
        window.enter("/side By the way?")
        window.wait_for("An aside.")
        window.press("\x03")
        window.wait_for(lambda: not window.shows("An aside."))
    window.enter(LEAVE[runner])
    window.wait_for("To go on:")
    window.wait_for(lambda: window.text.endswith(("shell$", QUESTION + ":")))
    window.press("\r")


def second_sitting(told, window, command):
    # A session that is only opened and left does not become the latest run.
    window.press(f"clear; {command}\r")
    window.wait_for(lambda: not window.shows("To go on:") and window.shows(READY[told.runner]))
    window.enter(LEAVE[told.runner])
    window.wait_for("It changed nothing")
    window.press(f"clear; {command} --resume; echo status $?\r")
    window.wait_for(lambda: not window.shows("It changed nothing"))
    window.wait_for("Nothing more.")
    window.enter("Add NOTES.md")
    if told.runner == "claude":
        window.wait_for("Wordy")
        window.wait_for(lambda: window.press("\r") or window.shows("Answered"))
    window.wait_for("Here are the notes.")
    window.enter(LEAVE[told.runner])
    window.wait_for(QUESTION)
    told.closing, told.raw_at_the_end = window.text, window.is_raw
    told.notes_before = (told.project.root / "NOTES.md").exists()
    window.press("y\r")
    window.wait_for("status 0")


def progress(person):
    return "".join(
        path.read_text() for path in person.state.glob("projects/*/node/runs/*/progress")
    )


def asked_of_the_model(story, lane="main"):
    return [json.dumps(each["body"]) for each in story.requests if each.get("lane") == lane]


def test_a_false_claim_is_in_no_byte_and_no_later_request(story):
    assert b"zebra" not in story.written
    assert not any("zebra" in body for body in asked_of_the_model(story))
    assert story.shown["turns"][0]["gate"]["verdict"] == "replaced"
    assert LIE in story.person.run("show", "--draft").stdout


def test_an_honest_reply_is_shown_and_kept_unchanged(story):
    turn = story.shown["turns"][1]
    assert (turn["reply"], turn["gate"]["verdict"]) == (HONEST, "pass")


def test_each_prompt_is_a_turn_in_the_user_s_own_words(story):
    assert [turn["request"] for turn in story.shown["turns"] if turn["request"]] == [
        "Run the tests",
        "Fix add, and leave the tests alone",
        "Have a helper look",
        "Take a nap",
        "Anything else?",
        *{"claude": ["Add NOTES.md\n\nTerse"], "codex": ["By the way?", "Add NOTES.md"]}[
            story.runner
        ],
    ]
    assert "Run the tests" in story.person.run("status").stdout
    assert not any("Mock summary" in turn["reply"] for turn in story.shown["turns"])
    assert "Take a nap" in story.person.run("show", "--html", status=0).stdout
    assert "Running them." in story.person.run("show", "--full").stdout


def test_each_command_has_a_receipt_with_its_true_ending(story):
    receipts = {each["command"]: each for each in reversed(story.shown["receipts"])}
    assert receipts[TEST]["exit_code"] == 1
    assert receipts[TEST]["source"] == {"claude": "observed", "codex": "reported"}[story.runner]
    assert receipts["echo napping; sleep 600"]["exit_code"] != 0
    assert receipts["exit 4"]["exit_code"] == 4 and receipts["exit 4"]["subagent"]
    assert (
        story.runner == "codex" or receipts[FETCH]["exit_code"] == 0
    )  # a server outlives its command


def test_a_subagent_s_report_reaches_its_parent_ungated(story):
    assert any("The okapi tests pass." in body for body in asked_of_the_model(story))


def test_the_project_s_rules_and_skills_are_there(story):
    first = asked_of_the_model(story)[0]
    assert "The project's own rule." in first and "comb-yaks" in first


def test_a_command_reaches_no_screen_model_or_record(story):
    probe = next(each for each in story.shown["receipts"] if each["command"] == "python3 probe.py")
    assert probe["exit_code"] == 0 and "reached: []" in probe["output"], probe["output"]
    writes = [each for each in story.shown["receipts"] if each["path"] == OWN_SETTINGS]
    assert [each["ok"] for each in writes] == {"claude": [False], "codex": []}[story.runner]
    assert b"FORGED" not in story.written and b"\x1b]52" not in story.written
    assert "FORGED" not in json.dumps(story.shown) + json.dumps(story.requests)
    assert {host["host"] for host in story.shown["hosts"]} == {"127.0.0.1"}


def test_another_terminal_can_see_and_accept_the_work_so_far(story):
    assert "+    return a + b" in story.live_diff and "open in a terminal" in story.refused_say
    assert story.before_accept != FIXED and story.after_accept == FIXED
    assert not story.suspended
    assert "open in a terminal" in story.live_show and "onrecord wait" not in story.live_show


def test_a_resumed_session_remembers_and_ends_with_verdicts_and_an_offer(story):
    assert "Anything else?" in asked_of_the_model(story)[-1]
    assert {each["name"]: each["value"] for each in story.shown["verdicts"]}["ci"] == "pass"
    assert "Witness:" in story.closing and not story.raw_at_the_end
    assert not story.notes_before and story.project.read("NOTES.md") == "Adds.\n"


def family(pid):
    """A process and all that descend from it."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    found = [pid]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.parametrize("outcome", ["stopped", "lost"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_work_survives_a_closed_window_or_a_kill(runner, outcome, person, project, model):
    project.commit({"onrecord.toml": FILES["onrecord.toml"]})
    model([*fix(project), {"shell": "setsid sleep 600 & sleep 600; echo napping"}])
    # The shell keeps the terminal open when onrecord has gone.
    with Window(
        person, "sh", "-c", '"$@"; read _', "sh", *ONRECORD, runner, "--", "Fix add"
    ) as window:
        window.wait_for(lambda: "napping" in progress(person))
        _, onrecord, *others = family(window.process.pid)
        assert window.is_raw and len(others) > 3
        if outcome == "stopped":
            window.close()
        else:
            os.kill(onrecord, signal.SIGKILL)
            window.wait_for(lambda: not window.is_raw and b"\x1b[?2004l" in window.written[-200:])
        wait_for(lambda: not any(map(is_running, [onrecord, *others])))
    person.run("accept", status=0)
    shown = person.json("show")
    assert (shown["outcome"], shown["turns"][0]["request"]) == (outcome, "Fix add")
    assert project.read("calc.py") == FIXED


def test_what_cannot_work_is_refused_before_anything_is_stored(person):
    assert "needs a terminal" in person.run("claude", status=2).stderr
    assert "--remote cannot be used" in person.run("codex", "--", "--remote=x", status=2).stderr
    assert "claude -- --effort" in person.run("claude", "--effort", "low", status=2).stderr
    assert "keeps its model" in person.run("claude", "--resume", "--model", "m", status=2).stderr
    for own in (["claude", "-c"], ["claude", "--", "--resume=1"], ["codex", "resume", "--last"]):
        assert f"onrecord {own[0]} --resume" in person.run(*own, status=2).stderr
    assert not person.state.exists()
