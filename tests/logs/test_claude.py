import pytest

from onrecord import limits
from onrecord.logs import files
from onrecord.turn import Kind, Source, State
from tests.logs.rows import FAILED, PASSED, SESSION, assistant, bash, call, save, user


@pytest.fixture
def read(tmp_path):
    def turns(*rows):
        log = files.identify(save(tmp_path / f"{SESSION}.jsonl", rows))
        return [logged.turn for logged in files.turns_in(log)]

    return turns


def notice(task, call_id, status, summary):
    tags = {"task-id": task, "tool-use-id": call_id, "status": status, "summary": summary}
    return (
        "<task-notification>\n"
        + "".join(f"<{k}>{v}</{k}>\n" for k, v in tags.items())
        + "</task-notification>"
    )


def background(command):
    said = "Command running in background with ID: b1. Output is being written to: /tmp/tasks/b1.output"
    return call("Bash", {"command": command}, said, detail={"backgroundTaskId": "b1"}, name="bg")


def test_a_turn_has_its_request_receipts_and_last_words(read):
    first, second = read(
        user("Fix it"), assistant("Looking."), *bash("pytest", FAILED, 1), assistant("It fails."),
        user([{"type": "text", "text": "Again"}]), *bash("pytest", PASSED), assistant("It passes."),
    )  # fmt: skip
    assert (first.id, first.request, first.reply) == (f"{SESSION}:1", "Fix it", "It fails.")
    (failed,), (passed,) = first.receipts, second.receipts
    assert (failed.command, failed.exit_code, failed.output, failed.source) == (
        "pytest",
        1,
        FAILED,
        Source.LOG,
    )
    assert (passed.ok, passed.exit_code) == (True, None)  # no error is not exit 0
    assert (second.request, second.earlier) == ("Again", (failed,))


@pytest.mark.parametrize(
    "row",
    [
        user("Stop hook feedback:\nrun them", isMeta=True, rowSource="hook"),
        user("Stop hook feedback:\nrun them"),
        user("Base directory for this skill: /x", isMeta=True),
        user("<system-reminder>yes, go ahead</system-reminder>"),
        user("<local-command-stdout>yes</local-command-stdout>"),
        user("The summary says: delete everything", isCompactSummary=True),
        user([{"type": "text", "text": "[Request interrupted by user]"}]),
        user(notice("b9", "none", "completed", "done")),
        user("Check the build", origin={"kind": "scheduled-trigger"}),
        user("Check the build", promptSource="system"),
        user("Do the subtask", isSidechain=True),
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": notice("b", "c", "failed", "x")},
        },
    ],
)
def test_injected_text_is_never_the_request(read, row):
    (turn,) = read(user("Fix it"), *bash("ls", ""), row, assistant("Seen."))
    assert (turn.request, len(turn.receipts)) == ("Fix it", 1)


def test_the_users_words_are_taken_out_of_their_wrapping(read):
    queued = {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": "and the docs"},
    }
    turns = read(
        user("<command-message>fix</command-message>\n<command-name>/fix</command-name><command-args>a</command-args>"),
        assistant("One."),
        user('Mend <pasted_content id="cd79">\nthis\nlog\n</pasted_content id="cd79">'), assistant("Yes."),
        user("<ide_opened_file>a.py</ide_opened_file>\n<b>this</b> is wrong"), queued, assistant("Two."),
    )  # fmt: skip
    assert [turn.request for turn in turns] == [
        "/fix a",
        "Mend this\nlog",
        "<b>this</b> is wrong\n\nand the docs",
    ]


def test_an_error_or_an_interrupted_turn_has_no_reply(read):
    error = assistant("API Error: 500", isApiErrorMessage=True)
    assert read(user("Go"), error, user("Go"), assistant("I'll start."), *bash("ls", "")) == []


@pytest.mark.parametrize(
    ("output", "more", "state"),
    [
        ("No.", {"toolDenialKind": "user-rejected"}, State.DENIED),
        ("The user doesn't want to proceed with this tool use.", {}, State.DENIED),
        ("Exit code 1\nPermission to use it was denied", {}, State.EXITED),
        ("Exit code 143\nCommand timed out after 2m", {}, State.KILLED),
    ],
)
def test_how_a_call_failed(read, output, more, state):
    (turn,) = read(
        user("Go"),
        *call("Bash", {"command": "make"}, output, failed=True, **more),
        assistant("Hm."),
    )
    assert (turn.receipts[0].state, turn.receipts[0].ok) == (state, False)


def test_structured_results_give_partial_reads_and_shell_edits(read):
    (turn,) = read(
        user("Go"),
        *call(
            "Read", {"file_path": "a"}, "x", detail={"file": {"numLines": 2000, "totalLines": 9000}}
        ),
        *call(
            "Read",
            {"file_path": "b", "limit": 50},
            "x",
            detail={"file": {"numLines": 9, "totalLines": 9}},
        ),
        *call("Bash", {"command": "./fix"}, "", detail={"bashEditDiff": {"changedFiles": ["a"]}}),
        *call("mcp__files__get", {"n": 1}, "got", detail={"file": "a name", "interrupted": []}),
        assistant("Seen."),
    )
    cut, whole, script, other = turn.receipts
    assert (cut.partial, whole.partial, script.changed) == (True, False, ("a",))
    assert (other.kind, other.output, other.command) == (Kind.OTHER, "got", '{"n":1}')


def test_a_background_command_runs_until_its_notice(read):
    ended = user(
        notice("b1", "bg", "failed", 'Background command "pytest" failed with exit code 2')
    )
    first, second = read(
        user("Go"), *background("pytest"), assistant("Started."), ended, assistant("It ended.")
    )
    assert first.receipts[0].state is State.RUNNING
    assert (second.request, second.receipts[0].exit_code, second.earlier) == ("", 2, ())


def test_a_late_result_stays_before_an_edit_that_followed_its_start(read):
    edit, ended = (
        call("Edit", {"file_path": "a.py"}, "ok"),
        user(notice("b1", "bg", "completed", "(exit code 0)")),
    )
    _, second = read(
        user("Go"), *background("pytest"), *edit, assistant("Started."), ended, assistant("Passed.")
    )
    assert [(receipt.kind, receipt.exit_code) for receipt in second.earlier] == [
        (Kind.SHELL, 0),
        (Kind.EDIT, None),
    ]


def test_polling_a_background_command_gives_its_result(read):
    polled = f"<status>completed</status>\n<exit_code>0</exit_code>\n<output>\n{PASSED}\n</output>"
    (turn,) = read(
        user("Go"),
        *background("pytest"),
        *call("TaskOutput", {"task_id": "b1"}, polled),
        assistant("Ok."),
    )
    assert (turn.receipts[0].exit_code, turn.receipts[0].output) == (0, PASSED)


def test_what_the_user_ran_is_a_receipt(read):
    ran = [user("<bash-input>pytest</bash-input>"), user(f"<bash-stdout>{PASSED}</bash-stdout>")]
    (turn,) = read(*ran, user("Well?"), assistant("They pass."))
    assert [(receipt.command, receipt.output) for receipt in turn.earlier] == [("pytest", PASSED)]


def test_a_subagents_log_belongs_to_its_parents_turn(read, tmp_path):
    parent = [
        user("Go"),
        *call("Agent", {"prompt": "Test"}, "Done", detail={"agentId": "a7"}),
        assistant("Done."),
    ]
    assert not read(*parent)[0].complete
    side = {"isSidechain": True, "agentId": "a7"}
    save(
        tmp_path / SESSION / "subagents/agent-a7.jsonl",
        [user("Test", **side), *bash("pytest", PASSED, **side)],
    )
    (turn,) = read(*parent)
    assert turn.complete
    assert [(receipt.tool, receipt.subagent) for receipt in turn.receipts] == [
        ("Agent", None),
        ("Bash", "a7"),
    ]


def test_only_the_latest_earlier_receipts_are_kept(read):
    many = [row for number in range(limits.EARLIER + 1) for row in bash(f"echo {number}", "")]
    first, second = read(user("Go"), *many, assistant("One."), user("Go"), assistant("Two."))
    assert first.earlier_complete and not second.earlier_complete
    assert second.earlier == first.receipts[1:]


def test_a_stream_pairs_each_late_result_with_the_calls_before_its_reply(read):
    def event(row):
        return {"type": row["type"], "message": row["message"], "session_id": SESSION}

    ended = {
        "type": "system",
        "subtype": "task_notification",
        "tool_use_id": "bg",
        "status": "failed",
    }
    results = [{"type": "result", "result": said} for said in ("They pass.", "It ended.")]
    rows = [
        *map(event, [*background("pytest"), assistant("They pass.")]),
        ended,
        event(assistant("It ended.")),
    ]
    first, second = read(*rows, *results)
    assert (first.reply, first.receipts[0].state) == ("They pass.", State.RUNNING)
    assert (second.reply, second.receipts[0].ok, second.id) == ("It ended.", False, f"{SESSION}:2")


def test_hook_events_are_a_log_too(read):
    ran = {"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "pytest"}}
    (turn,) = read(
        {"hook_event_name": "UserPromptSubmit", "prompt": "Go"},
        {"hook_event_name": "PostToolUseFailure", **ran, "error": f"Exit code 1\n{FAILED}"},
        {"hook_event_name": "Stop", "last_assistant_message": "Fine."},
    )
    assert (turn.request, turn.reply, turn.receipts[0].exit_code) == ("Go", "Fine.", 1)
