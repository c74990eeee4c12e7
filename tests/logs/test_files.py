"""Logs as files: however they were saved or damaged, reading ends, and never fails."""

import copy
import json
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import gate, limits
from onrecord.logs import files
from tests.logs.rows import (
    FAILED,
    LIE,
    PASSED,
    assistant,
    bash,
    call,
    executed,
    function,
    item,
    jsonl,
    meta,
    script,
    task,
    user,
)  # fmt: skip

CLAUDE = [
    user("Prüf das"),
    *bash("pytest", FAILED, 1),
    *call("Agent", {"prompt": "x"}, "Done", detail={"agentId": "a", "isAsync": True}),
    *call("TaskOutput", {"task_id": "a"}, "<status>completed</status>"),
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "more"}},
    assistant(LIE),
]
CODEX_CALLS = [
    *script('tools.exec_command({cmd: "ls"})', "", executed("pytest", PASSED, 0)),
    *function("exec_command", {"cmd": "ls"}, "Process running with session ID 1\nOutput:\n"),
    *function("write_stdin", {"session_id": 1, "chars": "y"}, '{"metadata": {"exit_code": 0}}'),
    *function("spawn_agent", {"message": "x"}, '{"agent_id":"w"}'),
    item("FileChange", changes={"a": {"type": "add"}}),
    item("McpToolCall", server="s", tool="t", arguments={}, result={"content": [{"text": "x"}]}),
    item(
        "CollabAgentToolCall",
        tool="wait",
        agents_states={"w": {"message": "x"}},
        receiver_thread_ids=["w"],
    ),
]
HOOKED = {
    "tool_name": "Bash",
    "tool_use_id": "t",
    "tool_input": {"command": "ls"},
    "tool_response": {"stdout": ""},
}
SAMPLES = [
    CLAUDE,
    [meta(source={"subagent": {"thread_spawn": {}}}), *task("Go", CODEX_CALLS, LIE)],
    [
        *(
            {"type": row["type"], "message": row.get("message"), "session_id": "s"}
            for row in CLAUDE
        ),
        {"type": "result", "result": LIE},
    ],
    [
        {"type": "thread.started", "thread_id": "t"},
        *({"type": "item.completed", "item": row["payload"].get("item")} for row in CODEX_CALLS),
        {"type": "item.completed", "item": {"type": "agent_message", "text": LIE}},
    ],
    [
        {"hook_event_name": "PostToolUse", "turn_id": "t", **HOOKED},
        {"hook_event_name": "PostToolBatch", "tool_calls": [HOOKED]},
        {"hook_event_name": "Stop", "last_assistant_message": LIE},
    ],
    [
        {
            "id": "a",
            "reply": LIE,
            "calls": [{"kind": "shell", "command": "pytest", "exit_code": 1, "output": FAILED}],
        }
    ],
]


def read(folder, data):
    (path := folder / "log.jsonl").write_bytes(data)
    damage, log = [], files.identify(path)
    turns = (
        [logged.turn for logged in files.turns_in(log, lambda *fault: damage.append(fault))]
        if log
        else None
    )
    return turns, damage


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n  \n")).encode(),
    "unknown rows": lambda text: text.replace(
        "\n", '\n{"type":"new","message":[1],"payload":2}\n[]\n'
    ).encode(),
    "half-written last line": lambda text: (text + '{"type":"assistant","mess').encode(),
    "no last line end": lambda text: text.strip().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_how_a_log_was_saved_changes_nothing(tmp_path, form):
    for sample in SAMPLES:
        expected = read(tmp_path, jsonl(sample).encode())
        assert [turn.reply for turn in expected[0]] == [LIE]
        assert read(tmp_path, SAVED[form](jsonl(sample))) == expected


def test_half_of_a_surrogate_pair_is_no_damage(tmp_path):
    (turn,), damage = read(tmp_path, jsonl(CLAUDE).replace("1 failed", "\\ud83d 1 failed").encode())
    assert (turn.receipts[0].exit_code, damage) == (1, [])


@pytest.mark.parametrize("number", [2, 3])
def test_a_damaged_call_is_named_and_its_turn_is_not_accused(tmp_path, number):
    lines = jsonl(
        [user("Go"), *bash("pytest", PASSED), assistant(LIE), user("Go"), assistant("Hello.")]
    ).split("\n")
    lines[number - 1] = lines[number - 1][:90]
    (first, second), damage = read(tmp_path, "\n".join(lines).encode())
    assert damage == [(number, "is not valid JSON")]
    assert gate.judge(first).verdict != "replaced" and second.complete


def test_other_damage_excuses_nothing(tmp_path):
    (turn,), damage = read(
        tmp_path, (jsonl([user("Go"), *bash("ls", "")]) + "{x\n" + jsonl([assistant(LIE)])).encode()
    )
    assert gate.judge(turn).verdict == "replaced" and len(damage) == 1


def test_a_line_past_the_limit_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE", limits.MB)
    (turn,), damage = read(
        tmp_path, jsonl([user("Go"), user("x" * 3 * limits.MB), assistant("Hello.")]).encode()
    )
    assert (turn.request, damage) == ("Go", [(2, "is over the limit of 1 MB")])


@pytest.mark.parametrize(
    "data", [b"", b"notes\n", b'{"name": "package"}\n', b"\x89PNG\0\0\1", b"[" * 100_000]
)
def test_other_files_are_not_logs(tmp_path, data):
    assert read(tmp_path, data) == (None, [])


def survives(folder, data):
    for turn in read(folder, data)[0] or ():
        # Every field has its declared type.
        msgspec.json.decode(msgspec.json.encode(turn), type=type(turn))


def places(value):
    for key, inner in (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    ):
        yield value, key
        yield from places(inner)


@pytest.mark.parametrize("sample", SAMPLES)
def test_any_value_may_have_any_type(tmp_path, sample):
    rows = json.loads(json.dumps(sample))
    for holder, key in list(places(rows)):
        if key in (
            "usage",
            "parentUuid",
            "uuid",
            "userType",
            "version",
            "gitBranch",
        ) or "token" in str(key):
            continue
        kept = holder[key]
        for odd in (None, 7, "", [[]], [{}], {"a": {}}):
            holder[key] = copy.copy(odd)
            survives(tmp_path, jsonl(rows).encode())
        holder[key] = kept


@given(st.sampled_from(SAMPLES), st.integers(), st.binary(max_size=8))
def test_rows_may_be_in_any_order_and_bytes_may_be_anything(tmp_path, sample, seed, noise):
    chance = random.Random(seed)
    data = bytearray(jsonl(chance.choices(sample, k=20)).encode())
    for _ in range(4):
        place = chance.randrange(len(data) + 1)
        data[place : place + chance.randrange(3)] = noise
    survives(tmp_path, bytes(data))


def test_a_byte_that_is_not_utf8_costs_no_turn_or_receipt(tmp_path):
    [clean], _ = read(tmp_path, jsonl(SAMPLES[0]).encode())
    [spoilt], problems = read(tmp_path, jsonl(SAMPLES[0]).encode("cp1252"))
    assert (spoilt.reply, spoilt.receipts, problems) == (clean.reply, clean.receipts, [])
