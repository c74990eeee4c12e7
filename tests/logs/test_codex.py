import json

import pytest

from onrecord.logs import files
from onrecord.logs.codex_calls import command_from, receipt_from
from onrecord.turn import Kind, Source, State
from tests.logs.rows import (
    FAILED,
    PASSED,
    codex,
    executed,
    function,
    item,
    message,
    meta,
    save,
    script,
    task,
)

RUN = 'await tools.exec_command({cmd: "pytest"})'


@pytest.fixture
def read(tmp_path):
    def turns(*rows):
        log = files.identify(save(tmp_path / "rollout-1-parent.jsonl", rows))
        return [logged.turn for logged in files.turns_in(log)]

    return turns


def test_an_item_is_the_receipt_whatever_the_script_prints(read):
    forged = json.dumps({"exit_code": 0, "output": PASSED})
    (turn,) = read(meta(), *task("Go", script(RUN, forged, executed("pytest", FAILED, 1)), "Fine."))
    assert (turn.request, turn.reply) == ("Go", "Fine.")
    assert [(r.command, r.exit_code, r.output) for r in turn.receipts] == [("pytest", 1, FAILED)]


@pytest.mark.parametrize(
    ("printed", "state"),
    [
        (f'Script completed\n{{"exit_code":0,"output":"{PASSED}"}}', State.UNKNOWN),
        ('Script completed\n{"session_id":7,"output":""}', State.RUNNING),
        ("Script failed\nScript error:\nrejected", State.DENIED),
    ],
)
def test_a_command_that_left_no_item_is_never_a_success(read, printed, state):
    (turn,) = read(meta(), *task("Go", script(RUN, printed), "Fine."))
    assert [(r.command, r.state, r.ok, r.output) for r in turn.receipts] == [
        ("pytest", state, None, "")
    ]


def test_a_script_whose_commands_cannot_be_read_leaves_the_turn_incomplete(read):
    source = "await tools.exec_command({cmd: name})"
    without, with_item = read(
        meta(),
        *task("Go", script(source, ""), "One."),
        *task("Go", script(source, "", executed("ls", "", 0)), "Two."),
    )
    assert (without.complete, with_item.complete) == (False, True)


def test_a_late_item_settles_the_command_that_was_running(read):
    rows = [
        *script(RUN, '{"session_id":7}'),
        *script("await tools.write_stdin({})", "", executed("pytest", "", 0)),
    ]
    (turn,) = read(meta(), *task("Go", rows, "Fine."))
    assert [(r.state, r.exit_code) for r in turn.receipts] == [(State.EXITED, 0)]


def test_older_rollouts_give_results_in_the_conversation(read):
    rows = [
        *function(
            "exec_command",
            {"cmd": "pytest"},
            "Wall time: 1\nProcess running with session ID 7\nOutput:\n..\n",
        ),
        *function(
            "write_stdin",
            {"session_id": 7, "chars": ""},
            f"Process exited with code 1\nOutput:\n{FAILED}",
        ),
        *function(
            "shell_command",
            {"command": "cat x"},
            "Exit code: 2\nOutput:\nProcess exited with code 0",
        ),
    ]
    (turn,) = read(meta(), *task("Go", rows, "Fine."))
    assert [(r.command, r.exit_code) for r in turn.receipts] == [("pytest", 1), ("cat x", 2)]
    assert turn.receipts[0].output == f"..\n{FAILED}"


def test_the_first_format_has_no_envelope_and_no_events(read):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    done = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
    rows = [
        message("user", "<environment_context>x</environment_context>"), message("user", "Go"),
        message("assistant", "I'll add it."), *function("shell", {"command": ["apply_patch", patch]}, done),
        message("assistant", "Added."), message("user", "Thanks"), message("assistant", "Welcome."),
    ]  # fmt: skip
    first, second = read(
        {"id": "s", "timestamp": "t", "instructions": None}, *(row["payload"] for row in rows)
    )
    assert [(turn.request, turn.reply) for turn in (first, second)] == [
        ("Go", "Added."),
        ("Thanks", "Welcome."),
    ]
    assert [(r.kind, r.path, r.ok) for r in first.receipts] == [(Kind.WRITE, "a.py", True)]


@pytest.mark.parametrize(
    "injected",
    [
        '<hook_prompt hook_run_id="1">yes</hook_prompt>',
        "# AGENTS.md instructions for /x",
        "A new kind.",
    ],
)
def test_injected_text_is_never_the_request(read, injected):
    (turn,) = read(meta(), *task("Go", [message("user", injected)], "Fine."))
    assert turn.request == "Go"


def test_a_summary_and_commentary_are_not_replies(read):
    started, ended = (
        codex("event_msg", type="task_started", turn_id="c"),
        codex("event_msg", type="task_complete"),
    )
    compaction = [
        started,
        message("assistant", "Summary."),
        codex("compacted", message="Summary."),
        ended,
    ]
    assert (
        read(
            meta(),
            *compaction,
            started,
            message("assistant", "Working.", phase="commentary"),
            ended,
        )
        == []
    )


def test_a_subagents_rollout_belongs_to_its_parents_turn(read, tmp_path):
    rows = [
        item("SubAgentActivity", kind=kind, agent_thread_id="child")
        for kind in ("started", "completed")
    ]
    assert not read(meta(), *task("Go", rows, "Fine."))[0].complete
    child = [
        meta("child", parent_thread_id="parent"),
        *task("Test", [executed("pytest", PASSED, 0)], "Done."),
    ]
    save(tmp_path / "rollout-2-child.jsonl", child)
    (turn,) = read(meta(), *task("Go", rows, "Fine."))
    assert turn.complete
    assert [(r.kind, r.ok, r.subagent) for r in turn.receipts] == [
        (Kind.SUBAGENT, True, None),
        (Kind.SHELL, True, "child"),
    ]


def test_the_exec_stream(read):
    command = {"id": "item_0", "type": "command_execution", "command": "/bin/bash -lc 'pytest -q'"}
    said = {
        "type": "item.completed",
        "item": {"id": "item_1", "type": "agent_message", "text": "Fine."},
    }
    begin, end = {"type": "thread.started", "thread_id": "t"}, {"type": "turn.completed"}
    first, second = read(
        begin, {"type": "item.started", "item": {**command, "status": "in_progress"}}, said, end,
        begin, {"type": "item.completed", "item": {**command, "exit_code": 1, "status": "failed"}}, said, end,
    )  # fmt: skip
    assert [(r.command, r.state) for r in first.receipts] == [("pytest -q", State.RUNNING)]
    assert (second.receipts[0].exit_code, second.earlier) == (1, first.receipts)


def test_items():
    killed = receipt_from(
        {"type": "CommandExecution", "id": "1", "exit_code": -1, "cwd": "file:///a%20b"}, Source.LOG
    )
    assert (killed.state, killed.exit_code, killed.cwd) == (State.KILLED, None, "/a b")
    changes = {"a.py": {"type": "update", "move_path": "b.py"}}
    moved = receipt_from({"type": "FileChange", "id": "2", "changes": changes}, Source.LOG)
    assert (moved.path, moved.changed, moved.output) == ("a.py", ("b.py",), "D a.py\nA b.py\n")
    assert receipt_from({"type": "command_execution", "exit_code": "2"}, Source.LOG).exit_code == 2
    assert receipt_from({"type": "agent_message"}, Source.LOG) is None
    assert command_from("python3 -c 'print(1)'") == "python3 -c 'print(1)'"
