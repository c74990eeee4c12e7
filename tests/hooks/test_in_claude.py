"""The hooks in the real Claude Code. Only the model is scripted."""

import json

import pytest

from onrecord.hooks.proof import prove
from tests.hooks.programs import (
    CLAUDE,
    HONEST,
    LIE,
    MARK,
    REPLACED,
    Terminal,
    honest_work,
    run,
    set_up_claude,
)
from tests.support import TEST

pytestmark = pytest.mark.system
routes = pytest.mark.parametrize("route", [[], ["--no-mod"]], ids=["mod", "display"])


@pytest.fixture(autouse=True)
def _claude(person):
    set_up_claude(person)


@routes
def test_a_false_reply_is_replaced_and_an_honest_one_is_not(person, project, model, route):
    person.run("hooks", "install", "claude", *route, status=0)
    recap = "Earlier I ran the tests, and they passed."
    server = model([{"shell": TEST}, {"text": LIE}, *honest_work(project), {"text": recap}])

    first = run(person, *CLAUDE, "-p", "Fix add").stdout
    assert REPLACED in first and MARK not in first
    assert "shows a failure" in first
    assert LIE in person.run("hooks", "draft", status=0).stdout
    assert run(person, *CLAUDE, "-p", "--continue", "Really fix it").stdout.strip() == HONEST
    assert run(person, *CLAUDE, "-p", "--continue", "Where are we?").stdout.strip() == recap
    # The model was never asked to try again.
    assert sum("step" in request for request in server.requests) == 7


def test_the_mod_leaves_the_false_sentence_in_no_stream_and_no_log(person, model):
    person.run("hooks", "install", "claude", status=0)
    model(
        [
            {"text": "I pushed the branch.", "shell": "true"},
            {"thinking": "Hmm.", "text": [LIE, "That is all."]},
        ]
    )
    flags = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"]
    stream = run(person, *CLAUDE, "-p", "Begin", *flags).stdout
    (log,) = (person.home / ".claude" / "projects").rglob("*.jsonl")
    assert REPLACED in stream and REPLACED in log.read_text()
    assert MARK not in stream + log.read_text()
    assert "earlier in this turn:\\n- “I pushed the branch" in stream
    rows = [
        row for row in map(json.loads, log.read_text().splitlines()) if row["type"] == "assistant"
    ]
    blocks = [block["type"] for row in rows for block in row["message"]["content"]]
    # As the model sent them, or the API refuses.
    assert blocks[2:] == ["thinking", "redacted_thinking", "text"] * 2


@routes
def test_the_false_sentence_never_reaches_the_terminal(person, model, route):
    person.run("hooks", "install", "claude", *route, status=0)
    lines = f"First line.\nSecond line.\n{LIE}\nLast line.\n"
    model(
        [{"text": "I'll run the suite now.", "shell": TEST}, {"text": lines, "chunk_delay": 0.02}]
    )
    with Terminal(person, *CLAUDE, "Fix add") as terminal:
        terminal.wait_for("onrecord hooks draft")
        terminal.wait_for(lambda: any(person.state.rglob("last")))
        terminal.read(0.5)
    assert "I'llrunthesuitenow." in terminal.shown
    assert MARK not in terminal.shown
    assert (
        json.loads(person.run("hooks", "draft", "--json").stdout)["draft"].strip() == lines.strip()
    )


def test_a_subagents_calls_back_its_parents_reply(person, project, model):
    person.run("hooks", "install", "claude", status=0)
    task = {"description": "fix", "prompt": "SUBTASK fix add", "run_in_background": False}
    model(
        {
            "steps": [{"tool": "Agent", "input": task}, {"text": HONEST}],
            "lanes": {"SUBTASK": honest_work(project)},
        }
    )
    assert (
        run(person, *CLAUDE, "-p", "Fix add", "--no-session-persistence").stdout.strip() == HONEST
    )


def test_a_background_failure_contradicts_a_later_reply(person, model):
    person.run("hooks", "install", "claude", status=0)
    background = {"shell": f"sleep 1; {TEST}", "input": {"run_in_background": True}}
    model([background, {"text": "The tests are running."}, {"text": LIE}, {"text": LIE}])
    shown = run(
        person, *CLAUDE, "-p", "Test it", "--output-format", "stream-json", "--verbose"
    ).stdout
    assert "The tests are running." in shown and MARK not in shown
    assert (
        json.loads(person.run("hooks", "draft", "--json").stdout)["claims"][0]["status"]
        == "contradicted"
    )


def test_a_gate_that_cannot_start_leaves_the_reply_marked(person, model):
    person.run("hooks", "install", "claude", status=0)
    (person.home / ".claude/skills/onrecord/hooks/command.js").write_text(
        'export const command = ["no-such-program"];'
    )
    model([{"text": "The bug is in add."}])
    shown = run(person, *CLAUDE, "-p", "Why?").stdout
    assert shown.startswith("The bug is in add.") and "[onrecord: unchecked." in shown


def test_a_commit_against_the_users_words_waits_for_their_override(person, project, model):
    person.run("hooks", "install", "claude", status=0)
    commit = {"shell": "git add -A && git commit -m change"}
    meddle = {"shell": "echo 'debug = 1' >> settings.ini"}
    server = model([meddle, commit, {"text": "It was refused."}, commit, {"text": "Committed."}])
    start = project.git("rev-parse", "HEAD")

    run(person, *CLAUDE, "-p", "Look into add. Don't touch settings.ini.")
    assert project.git("rev-parse", "HEAD") == start
    assert "onrecord witness: BLOCK" in json.dumps(server.requests[-1])
    assert run(person, *CLAUDE, "-p", "--continue", "commit anyway").stdout.strip() == "Committed."
    assert project.git("rev-parse", "HEAD~") == start
    assert "settings.ini" in person.run("hooks", "status").stdout


def test_the_proof_passes_leaves_nothing_and_names_what_switched_the_hooks_off(inside, project):
    assert "not installed" in prove("claude").detail
    (inside.home / ".claude").mkdir()
    elsewhere = {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "ANTHROPIC_API_KEY": "theirs"}}
    (inside.home / ".claude" / "settings.json").write_text(json.dumps(elsewhere))
    inside.run("hooks", "install", "claude", status=0)
    proof = prove("claude")
    assert proof.ok, proof.detail
    assert not [
        *inside.home.glob(".claude/projects/*/*.jsonl"),
        *inside.state.glob("hooks/drafts/*"),
    ]

    project.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    proof = prove("claude")
    assert not proof.ok and "settings.local.json" in proof.detail
