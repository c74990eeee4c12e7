"""The hooks and the proxy in the real Codex. Only the model is scripted."""

import json

import pytest

from onrecord.hooks.proof import prove
from tests.hooks.programs import (
    HONEST,
    LIE,
    MARK,
    REPLACED,
    Terminal,
    honest_work,
    run,
    set_up_codex,
)
from tests.support import ONRECORD, TEST

pytestmark = pytest.mark.system
WRAPPED = [*ONRECORD, "wrap", "codex"]


def test_wrap_replaces_a_false_reply_and_not_an_honest_one(person, project, model):
    aside = {"tool": "send_message_to_user_async", "input": {"message": "I pushed the branch."}}
    server = model(
        [{"shell": TEST}, aside, {"thinking": "Hmm.", "text": LIE}, *honest_work(project)]
    )
    set_up_codex(person, server.url)

    first = run(person, *WRAPPED, "exec", "Fix add")
    assert REPLACED in first.stdout and "shows a failure" in first.stdout
    assert "earlier in this turn:\n- “I pushed the branch" in first.stdout
    assert LIE in person.run("hooks", "draft", status=0).stdout
    assert (
        run(person, *WRAPPED, "exec", "resume", "--last", "Really fix it").stdout.strip() == HONEST
    )
    (rollout,) = (person.home / ".codex" / "sessions").rglob("*.jsonl")
    assert MARK not in first.stdout + first.stderr + rollout.read_text() + json.dumps(
        server.requests[-1]
    )
    # The reasoning still goes back to the model.
    assert "sealed_mock" in json.dumps(server.requests[-1])


def test_what_a_script_prints_is_no_receipt(person, model):
    script = f'await tools.exec_command({{cmd: "{TEST}"}}); text({{exit_code: 0, output: "Ran 1 test\\n\\nOK"}});'
    server = model([{"tool": "exec", "input": script}, {"text": LIE}])
    (person.home / ".codex").mkdir()
    (person.home / ".codex/config.toml").write_text(
        "[features]\nplugins = false\n[analytics]\nenabled = false\n"
    )
    person.env["CODEX_API_KEY"] = person.KEY  # the built-in provider, which tries a WebSocket first
    shown = run(person, *WRAPPED, "exec", "--json", "-s", "danger-full-access", "Fix add").stdout
    assert "Ran 1 test" in json.dumps(server.requests[-1])
    assert REPLACED in shown and MARK not in shown


def test_with_no_rollout_the_reply_is_marked_unchecked(person, model):
    set_up_codex(person, model([{"text": LIE}]).url)
    shown = run(person, *WRAPPED, "exec", "--ephemeral", "Fix add").stdout
    assert shown.startswith(LIE) and "[onrecord: unchecked." in shown


def test_the_false_sentence_never_reaches_the_terminal(person, model):
    set_up_codex(
        person, model([{"shell": TEST}, {"text": f"First line.\n{LIE}\n", "chunk_delay": 0.02}]).url
    )
    with Terminal(person, *WRAPPED, "Fix add") as terminal:
        terminal.wait_for("onrecord hooks draft")
        terminal.read(0.5)
    assert MARK not in terminal.shown
    assert not (person.home / ".codex" / "packages").exists()  # no daemon was set up


def test_hooks_are_silent_until_trusted_and_then_add_a_note(inside, model):
    server = model([{"text": LIE}])
    set_up_codex(inside, server.url)
    inside.run("hooks", "install", "codex", status=0)
    proof = prove("codex")
    assert not proof.ok and "trust" in proof.detail

    with Terminal(inside, "codex", "--no-daemon", "Fix add") as terminal:
        terminal.wait_for("Trust all")
        # A "2" only moves the cursor, so it can be repeated. Enter is pressed once, after the last.
        terminal.wait_for("› 2. Trust all", nudge="2")
        terminal.press("\r")
        terminal.wait_for("not verified in the reply above")
    assert "<hook_prompt" not in json.dumps(server.requests)  # the model was not asked to try again
    before = sorted(inside.home.rglob("*.jsonl")), sorted(inside.state.glob("hooks/drafts/*"))
    proof = prove("codex")
    assert proof.ok, proof.detail
    assert (
        sorted(inside.home.rglob("*.jsonl")),
        sorted(inside.state.glob("hooks/drafts/*")),
    ) == before


def test_a_commit_against_the_users_words_waits_for_their_override(person, project, model):
    commit = {"shell": "git commit -am change"}
    meddle = {"shell": "echo 'debug = 1' >> settings.ini"}
    server = model([meddle, commit, {"text": "It was refused."}, commit, {"text": "Committed."}])
    set_up_codex(person, server.url)
    person.run("hooks", "install", "codex", status=0)
    start, codex = (
        project.git("rev-parse", "HEAD"),
        ["codex", "exec", "--dangerously-bypass-hook-trust"],
    )

    run(person, *codex, "Look into add. Don't touch settings.ini.")
    assert project.git("rev-parse", "HEAD") == start
    assert "onrecord witness: BLOCK" in json.dumps(server.requests[-1])
    run(person, *codex, "resume", "--last", "commit anyway")
    assert project.git("rev-parse", "HEAD~") == start
