import json
import subprocess
import sys
import threading

import pytest

from onrecord import limits
from tests.hooks.events import send
from tests.logs.rows import FAILED, LIE, PASSED, assistant, bash, executed, meta, save, task, user

PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Go"}
RAN = {"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "pytest"}}
PASSING = {"hook_event_name": "PostToolUse", **RAN, "tool_response": {"stdout": PASSED}}


def reply(draft, *events, **fields):
    return send("Reply", draft=draft, events=[PROMPT, *events], complete=True, **fields)["reply"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_second_stop_ends_the_turn_with_the_claim_still_marked(person, tmp_path, agent):
    rows = (
        [user("Go"), assistant(LIE)]
        if agent == "claude"
        else [meta(), *task("Go", [], LIE, ended=False)]
    )
    stop = {"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": LIE}
    stop["transcript_path"] = str(save(tmp_path / "log.jsonl", rows))
    for active in (False, True):
        done = person.run(
            "hook", agent, stdin=json.dumps({**stop, "stop_hook_active": active}), status=0
        )
        answer = json.loads(done.stdout)
        assert list(answer) == ["systemMessage"] and "not verified" in answer["systemMessage"]


def test_stop_is_silent_about_an_honest_reply_however_long_its_turn(inside, tmp_path):
    noise = [executed("cat big", "x" * 60_000, 0) for _ in range(2 * limits.LOG_END // 60_000)]
    for code, expected in ((0, []), (1, ["systemMessage"])):
        rows = [
            meta(),
            *task(
                "Go",
                [executed("pytest", FAILED if code else PASSED, code), *noise],
                LIE,
                ended=False,
            ),
        ]
        log = str(save(tmp_path / "log.jsonl", rows))
        assert (
            list(send("Stop", agent="codex", transcript_path=log, last_assistant_message=LIE))
            == expected
        )


def test_events_back_a_reply_when_the_log_lags(inside, tmp_path):
    log = str(
        save(
            tmp_path / "log.jsonl", [user("Go"), *bash("pytest", FAILED, 1), assistant("It fails.")]
        )
    )
    assert reply(LIE, PASSING, transcript_path=log) is None
    assert "not verified" in reply(LIE, transcript_path=log)


def test_the_draft_is_kept_for_its_owner_alone(inside):
    assert "no draft" in inside.run("hooks", "draft", status=2).stderr
    reply(f"{LIE} \x1b]0;title\x07")
    shown = inside.run("hooks", "draft", status=0).stdout
    assert LIE in shown and "\x1b" not in shown
    assert (inside.state / "hooks").stat().st_mode & 0o077 == 0


def test_the_projects_mode_applies(inside, project):
    project.write({"onrecord.toml": '[gate]\nmode = "report"\n'})
    assert reply(f"The bug is in add. {LIE}").startswith(f"The bug is in add. {LIE}\n\n---")


def test_when_the_gate_fails_the_reply_is_shown_as_unchecked(inside, project):
    project.write({"onrecord.toml": "[gate\n"})
    assert reply(LIE).startswith(f"{LIE}\n\n[onrecord: unchecked. onrecord.toml is not valid TOML")


def test_a_gate_that_hangs_is_not_waited_for(inside, monkeypatch):
    monkeypatch.setattr("onrecord.hooks.reply.PATIENCE", 0.05)
    monkeypatch.setattr("onrecord.hooks.receipts.from_events", lambda *_: threading.Event().wait(5))
    assert reply(LIE).startswith(f"{LIE}\n\n[onrecord: unchecked. The gate took more than")


def test_a_claim_between_calls_is_noted_unless_it_was_true_then_or_later(inside):
    aside = {"hook_event_name": "Aside", "text": f"{LIE} Now I'll update the docs."}
    failing = {
        **RAN,
        "hook_event_name": "PostToolUseFailure",
        "tool_use_id": "f",
        "error": f"Exit code 1\n{FAILED}",
    }
    noted = reply("That is all.", failing, aside)
    assert (
        noted.startswith("That is all.\n\nonrecord: not verified earlier in this turn:")
        and "docs" not in noted
    )
    assert "earlier in this turn" not in reply("That is all.", PASSING, aside, failing)
    assert reply("That is all.", aside, PASSING) is None


def test_a_message_that_ran_out_of_tokens_may_promise(inside):
    assert reply("I'll run the tests now.", unfinished=True) is None
    assert "not verified" in reply("I'll run the tests now.")


def test_a_draft_that_cannot_be_kept_is_not_lost(inside):
    inside.state.write_text("a file, where a folder should be")
    assert reply(LIE).startswith(f"{LIE}\n\n[onrecord: unchecked.")


def test_displayed_pieces_may_arrive_in_any_order(inside):
    def piece(index, delta, final=False):
        answer = send(
            "MessageDisplay", display=True, message_id="m", index=index, delta=delta, final=final
        )
        return answer["hookSpecificOutput"]["displayContent"]

    send("UserPromptSubmit", display=True, prompt="Go")
    assert piece(1, "two\n") == ""
    late = threading.Timer(0.2, piece, (0, "one\n"))
    late.start()
    assert piece(2, "three", final=True) == "one\ntwo\nthree"
    late.join()


@pytest.mark.parametrize("given", ["", "[]", "{"])
def test_bad_input_never_blocks_the_agent(person, given):
    assert "not a JSON object" in person.run("hook", "claude", stdin=given, status=1).stderr


def test_a_hook_does_not_import_typing_extensions_but_still_could(person):
    code = (
        "import sys; from onrecord.hooks import entry; entry.main(['claude']); "
        "assert 'typing_extensions' not in sys.modules; import typing_extensions"
    )
    event = {"hook_event_name": "Reply", "draft": LIE, "events": [PROMPT], "complete": True}
    shown = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(event), env=person.env, text=True
    )
    assert "not verified" in shown
