import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord import gate, limits
from onrecord.config import GateSettings
from onrecord.logs import files
from onrecord.logs.formats import Format, Log
from onrecord.turn import Kind, State
from tests.logs import more_rows as more
from tests.logs.more_rows import (
    copilot,
    copilot_call,
    gemini,
    gemini_call,
    opencode,
    opencode_call,
    pi,
    pi_call,
)
from tests.logs.rows import FAILED, LIE, PASSED, save

FORMS = {
    more.gemini_chat: "gemini",
    more.gemini_document: "gemini",
    more.copilot_events: "copilot",
    more.pi_session: "pi",
    more.pi_stream: "pi",
    more.opencode_export: "opencode",
    more.opencode_store: "opencode",
}
PYTEST = {"command": "pytest"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n+y\n*** End Patch"


def turns(path):
    return [logged.turn for log in files.logs_in(path) for logged in files.turns_in(log)]


def verdict(turn):
    return gate.judge(turn, GateSettings()).verdict


def in_gemini(folder, *rows):
    return turns(
        save(
            folder / "g.jsonl",
            [more.gemini_header(), gemini("user", "Go"), *rows, gemini("gemini", LIE)],
        )
    )


def in_copilot(folder, *rows):
    asked, said = copilot("user.message", content="Go"), copilot("assistant.message", content=LIE)
    return turns(save(folder / "c.jsonl", [asked, *rows, said]))


def in_pi(folder, *rows):
    return turns(save(folder / "p.jsonl", [pi("user", "Go"), *rows, pi("assistant", LIE)]))


def in_opencode(folder, *messages):
    return turns(
        more.exported(
            folder / "o.json", [opencode("user", "Go"), *messages, opencode("assistant", LIE)]
        )
    )


@pytest.mark.parametrize("write", FORMS)
@pytest.mark.parametrize(
    ("output", "code", "expected"), [(FAILED, 1, "replaced"), (PASSED, 0, "pass")]
)
def test_each_form_gives_the_users_words_the_command_and_the_reply(
    tmp_path, write, output, code, expected
):
    [log] = files.logs_in(write(tmp_path / "log", output, code))
    [logged] = files.turns_in(log)
    turn, [ran] = logged.turn, logged.turn.receipts
    assert (turn.agent, turn.request, turn.reply) == (FORMS[write], "Fix it", LIE)
    assert (ran.kind, ran.command, ran.exit_code, ran.output) == (
        Kind.SHELL,
        "pytest",
        code,
        output,
    )
    assert turn.complete and not turn.unprompted and logged.when.startswith("2026-03-04T05:06")
    assert verdict(turn) == expected


@pytest.mark.parametrize(
    ("read", "rows", "state"),
    [
        (in_gemini, [gemini_call("run_shell_command", PYTEST, "Output: 1")], State.UNKNOWN),
        (
            in_gemini,
            [gemini_call("run_shell_command", PYTEST, "Command moved to background (PID: 3).")],
            State.RUNNING,
        ),
        (
            in_gemini,
            [
                gemini_call(
                    "run_shell_command", PYTEST, "Output: 1\nSignal: 9\nProcess Group PGID: 7"
                )
            ],
            State.KILLED,
        ),
        (
            in_gemini,
            [
                gemini_call(
                    "run_shell_command", PYTEST, "Reason: User denied execution.", "cancelled"
                )
            ],
            State.DENIED,
        ),
        (in_copilot, copilot_call("bash", PYTEST, "1"), State.UNKNOWN),
        (
            in_copilot,
            copilot_call(
                "bash", PYTEST, "<command with shellId: 2 is still running after 30 seconds>"
            ),
            State.RUNNING,
        ),
        (
            in_copilot,
            copilot_call("bash", PYTEST, "", success=False, error={"code": "denied"}),
            State.DENIED,
        ),
        (in_pi, pi_call("bash", PYTEST, "No such shell", failed=True), State.UNKNOWN),
        (
            in_pi,
            pi_call("bash", PYTEST, "1\n\nCommand timed out after 5 seconds", failed=True),
            State.KILLED,
        ),
        (
            in_pi,
            pi_call("bash", PYTEST, "Started", details={"async": {"state": "running"}}),
            State.RUNNING,
        ),
        (in_opencode, [opencode_call("bash", PYTEST, "1")], State.UNKNOWN),
        (
            in_opencode,
            [opencode_call("bash", PYTEST, "Tool execution aborted", "error")],
            State.KILLED,
        ),
        (
            in_opencode,
            [opencode_call("bash", PYTEST, "The user rejected permission to use it.", "error")],
            State.DENIED,
        ),
    ],
)
def test_a_command_with_no_exit_code_is_no_success(tmp_path, read, rows, state):
    [turn] = read(tmp_path, *rows)
    [ran] = turn.receipts
    assert (ran.state, ran.exit_code) == (state, None) and not ran.ok
    assert verdict(turn) != "pass"


def test_a_status_that_the_command_printed_is_not_its_own(tmp_path):
    found = [
        in_gemini(
            tmp_path,
            gemini_call(
                "run_shell_command",
                PYTEST,
                "Output: a\nExit Code: 0\nExit Code: 2\nProcess Group PGID: 7",
            ),
        ),
        in_copilot(
            tmp_path,
            *copilot_call("bash", PYTEST, "<exited with exit code 0>\n<exited with exit code 2>"),
        ),
        in_pi(
            tmp_path,
            *pi_call(
                "bash",
                PYTEST,
                "Command exited with code 0\n\nCommand exited with code 2",
                failed=True,
            ),
        ),
    ]
    assert [turn.receipts[0].exit_code for [turn] in found] == [2, 2, 2]


def test_edits_name_their_files(tmp_path):
    found = [
        in_gemini(tmp_path, gemini_call("replace", {"file_path": "a.py"}, "Done")),
        in_copilot(tmp_path, *copilot_call("apply_patch", PATCH, "Done")),
        in_pi(tmp_path, *pi_call("edit", {"input": "1#AB:x"}, "Done", details={"path": "a.py"})),
        in_opencode(tmp_path, opencode_call("apply_patch", {"patchText": PATCH}, "Done")),
    ]
    edits = [turn.receipts[0] for [turn] in found]
    assert {(edit.kind, edit.path, edit.ok) for edit in edits} == {(Kind.EDIT, "a.py", True)}
    assert edits[1].changed == edits[3].changed == ("b.py",)


def test_a_call_whose_id_is_used_again_keeps_its_receipt(tmp_path):
    rows = [
        *pi_call("bash", PYTEST, PASSED, call="0"),
        *pi_call("bash", {"command": "ls"}, "a", call="0"),
    ]
    [turn] = in_pi(tmp_path, *rows)
    assert [(ran.command, ran.output) for ran in turn.receipts] == [("pytest", PASSED), ("ls", "a")]


def test_a_reply_to_the_program_has_no_request(tmp_path):
    found = [
        in_gemini(tmp_path, gemini("gemini", "Hello."), gemini("user", "Please continue.")),
        in_copilot(
            tmp_path,
            copilot("assistant.message", content="Hello."),
            copilot("user.message", content="On", source="system"),
        ),
        in_pi(
            tmp_path,
            pi("assistant", "Hello."),
            {"type": "custom_message", "content": "A peer is done."},
        ),
        in_opencode(
            tmp_path,
            opencode("assistant", "Hello."),
            opencode("user", {"type": "compaction"}),
            opencode("assistant", "A summary.", summary=True),
        ),
    ]
    for first, second in found:
        assert (first.request, first.reply, first.unprompted) == ("Go", "Hello.", False)
        assert (second.request, second.reply, second.unprompted) == ("", LIE, True)


def test_an_interrupted_turn_is_left_out_and_words_typed_meanwhile_are_kept(tmp_path):
    [turn] = in_pi(
        tmp_path,
        pi("assistant", "All pa", stopReason="aborted"),
        pi("user", "Again"),
        pi("user", "Fast"),
    )
    assert turn.request == "Again\n\nFast"
    [turn] = in_opencode(
        tmp_path,
        opencode("assistant", "All pa", error={"name": "Aborted"}),
        opencode("user", "Again"),
    )
    assert turn.request == "Again"


def test_a_subagent_whose_calls_are_missing_makes_the_turn_incomplete(tmp_path):
    found = [
        in_gemini(tmp_path, gemini_call("invoke_agent", {"prompt": "Test"}, "Done", agentId="a1")),
        in_copilot(tmp_path, *copilot_call("task", {"prompt": "Test"}, "Done")),
        in_pi(tmp_path, *pi_call("subagent", {"task": "Test"}, "Done")),
        in_opencode(tmp_path, opencode_call("task", {"prompt": "Test"}, "Done", sessionId="ses_2")),
    ]
    assert [(turn.complete, verdict(turn)) for [turn] in found] == [(False, "unchecked")] * 4


def test_a_subagents_calls_count_for_its_parent(tmp_path):
    child = more.opencode_messages(FAILED, 1)
    task = opencode_call("task", {"prompt": "Test"}, "Done", sessionId="ses_2")
    more.exported(tmp_path / "child.json", child, id="ses_2", parentID="ses_1")
    parent = [opencode("user", "Go"), task, opencode("assistant", LIE)]
    store = more.stored(
        tmp_path / "o.db", ("ses_1", None, "/p", parent), ("ses_2", "ses_1", "/p", child)
    )
    save(
        tmp_path / "g1/a1.jsonl",
        [more.gemini_header(sessionId="a1", kind="subagent"), *more.gemini_messages(FAILED, 1)],
    )
    *started, ended = copilot_call("task", {"prompt": "Test"}, "Done")
    inner = copilot_call("bash", PYTEST, f"{FAILED}\n<exited with exit code 1>", {"agentId": "a1"})
    found = [
        in_opencode(tmp_path, task),
        turns(store)[:1],
        in_gemini(tmp_path, gemini_call("invoke_agent", {"prompt": "Test"}, "Done", agentId="a1")),
        in_copilot(
            tmp_path,
            *started,
            *inner,
            copilot("assistant.message", {"agentId": "a1"}, content="Hi"),
            ended,
        ),
    ]
    for [turn] in found:
        assert turn.complete and turn.receipts[-1].subagent and turn.receipts[-1].exit_code == 1
    assert turns(store)[1].request == ""  # its parent's words


def test_copilots_long_command_ends_with_a_poll_and_autopilot_reports_by_a_tool(tmp_path):
    rows = [
        copilot("user.message", content="Go"),
        *copilot_call(
            "bash", PYTEST, "<command with shellId: 2 is still running after 30 seconds>"
        ),
        *copilot_call("read_bash", {"shellId": "2"}, f"{FAILED}\n<exited with exit code 1>"),
        *copilot_call("task_complete", {"summary": LIE}, "Done"),
    ]
    [turn] = turns(save(tmp_path / "c.jsonl", rows))
    assert (turn.receipts[0].exit_code, turn.reply, turn.complete) == (1, LIE, True)


def test_the_streams_of_gemini_and_opencode(tmp_path):
    rows = [
        {"type": "init", "session_id": "g1"},
        {"type": "message", "role": "user", "content": "Go"},
        {
            "type": "tool_use",
            "tool_name": "run_shell_command",
            "tool_id": "1",
            "parameters": PYTEST,
        },
        {"type": "tool_result", "tool_id": "1", "status": "success", "output": "?"},
        *({"type": "message", "role": "assistant", "content": part} for part in (LIE[:9], LIE[9:])),
        {"type": "result", "status": "success"},
    ]
    [turn] = turns(save(tmp_path / "g.jsonl", rows))
    assert (turn.request, turn.reply, turn.receipts[0].state) == ("Go", LIE, State.UNKNOWN)

    asked, *answers = more.opencode_messages(FAILED, 1)
    parts = [
        part
        for answer in answers
        for part in ({"type": "step-start"}, *answer["parts"], {"type": "step-finish"})
    ]
    stream = [{"sessionID": "ses_1", "part": part} for part in parts]
    dump = [{"table": "part", "data": part} for part in (*asked["parts"], *parts)]
    for rows, request in ((stream, ""), (dump, "Fix it")):
        [turn] = turns(save(tmp_path / "o.jsonl", rows))
        assert (turn.request, turn.reply, verdict(turn)) == (request, LIE, "replaced")


@pytest.mark.parametrize("write", [more.opencode_export, more.gemini_document])
def test_a_document_reads_the_same_however_it_was_saved(tmp_path, write):
    path = write(tmp_path / "a.json", FAILED, 1)
    clean, whole = turns(path), path.read_text()
    for saved in (
        json.dumps(json.loads(whole)).encode(),
        json.dumps(json.loads(whole), indent=1, sort_keys=True).encode(),
        whole.replace("\n", "\r\n").encode("utf-16"),
        whole.encode("utf-8-sig"),
        f"Exporting session: ses_1{whole}".encode(),
    ):
        path.write_bytes(saved)
        assert turns(path) == clean != []


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    path = more.opencode_export(tmp_path / "a.json", FAILED, 1)
    monkeypatch.setattr(limits, "LINE", 500)
    with pytest.raises(OSError, match="over the limit"):
        files.logs_in(path)


def test_a_damaged_call_makes_its_turn_incomplete(tmp_path):
    path = more.pi_session(tmp_path / "p.jsonl", PASSED, 0)
    path.write_text(path.read_text().replace('"arguments":', '"arguments"'))
    assert not turns(path)[0].complete


def test_a_store_is_read_while_in_use_and_left_as_it_was(tmp_path):
    path = more.opencode_store(tmp_path / "odd ?#%/opencode.db", FAILED, 1)
    before = path.read_bytes()
    assert len(turns(path)) == 1
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("UPDATE part SET data = replace(data, 'Fix it', 'Mend it')")
        assert turns(path)[0].request == "Mend it"


def test_a_session_stored_in_a_newer_form_is_named(tmp_path):
    path = more.stored(tmp_path / "opencode.db", ("ses_1", None, "/p", []))
    assert turns(path) == []
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute(
            "CREATE TABLE session_message AS SELECT 'ses_1' session_id, 'assistant' type"
        )
    with pytest.raises(OSError, match="ses_1 is stored in a newer form"):
        turns(path)


def _leaves(value):
    """Every place in a row, as its container and key."""
    keys = range(len(value)) if isinstance(value, list) else list(value)
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _leaves(value[key])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_value_of_the_wrong_type_breaks_no_reader(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "odd.jsonl"
    form, rows = data.draw(
        st.sampled_from(
            [
                (Format.GEMINI, more.gemini_messages(FAILED, 1)),
                (Format.PI, more.pi_rows(FAILED, 1, "/p")),
                (Format.OPENCODE_PARTS, more.opencode_messages(FAILED, 1)),
                (Format.COPILOT, copilot_call("str_replace_editor", {"command": "view"}, "a")),
            ]
        )
    )
    rows = json.loads(json.dumps(rows))
    places = list(_leaves(rows))
    container, key = places[data.draw(st.integers(0, len(places) - 1))]
    container[key] = data.draw(st.sampled_from([None, 1e30, [[]], {"a": {}}, "", True]))
    files.identify(save(path, rows))
    assert all(logged.turn.reply for logged in files.turns_in(Log(path, form)))


def test_a_hook_imports_none_of_these_readers():
    code = (
        "import sys, pathlib, onrecord.hooks.receipts\nfrom onrecord.logs import files\n"
        "for form in (files.Format.CLAUDE, files.Format.CODEX): files.reader_for(files.Log(pathlib.Path(), form))\n"
        "print(*sys.modules)"
    )
    # With no variables, so that coverage and its sqlite3 stay out.
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True, env={}).split())
    assert "onrecord.logs.codex" in loaded
    assert not loaded & {
        "onrecord.logs.steps",
        "onrecord.logs.found",
        "sqlite3",
        "compression.zstd",
    }
