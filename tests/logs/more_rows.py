"""A request, a command and a reply, in each form that opencode, Gemini CLI, Copilot CLI and Pi write."""

import itertools
import json
import sqlite3
from contextlib import closing

from tests.logs.rows import CWD, LIE, save

_numbers = itertools.count(1)
WHEN = "2026-03-04T05:06:07.000Z"
MILLISECONDS = 1772600767000


def name(prefix):
    return f"{prefix}_{next(_numbers):06}"


def document(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2), encoding="utf-8")
    return path


def gemini(kind, content, **more):
    return {"id": name("m"), "timestamp": WHEN, "type": kind, "content": content, **more}


def gemini_call(tool, arguments, output, status="success", **more):
    call = {"id": name("c"), "name": tool, "args": arguments, "status": status, **more}
    response = {"output" if status == "success" else "error": output}
    return gemini(
        "gemini",
        "I will look.",
        toolCalls=[{**call, "result": [{"functionResponse": {"response": response}}]}],
    )


def gemini_messages(output, code):
    status = f"\nExit Code: {code}" if code else ""
    printed = f"<untrusted_context>\nOutput: {output}{status}\nProcess Group PGID: 7\n</untrusted_context>"
    return [
        gemini("user", [{"text": "<session_context>\nToday is Monday."}]),
        gemini("info", "An update is available."),
        gemini(
            "user",
            [
                {"text": "Fix it"},
                {"text": "\n--- Content from referenced files ---"},
                {"text": "x = 1"},
            ],
        ),
        gemini_call("run_shell_command", {"command": "pytest"}, printed),
        gemini("user", [{"functionResponse": {}}]),
        gemini("gemini", LIE),
    ]


def gemini_header(**more):
    return {"sessionId": "g1", "projectHash": "0" * 64, "startTime": WHEN, **more}


def gemini_chat(path, output, code):
    """A message is written again at each change."""
    rows = [gemini_header()]
    for message in gemini_messages(output, code):
        if calls := message.get("toolCalls"):
            rows.append({**message, "toolCalls": []})
            rows.append(
                {**message, "toolCalls": [{**calls[0], "status": "scheduled", "result": None}]}
            )
        rows += [message, {"$set": {"lastUpdated": WHEN}}]
    return save(path, rows)


def gemini_document(path, output, code):
    return document(path, gemini_header(messages=gemini_messages(output, code)))


def copilot(kind, outer=None, **data):
    return {"type": kind, "data": data, "id": name("e"), "timestamp": WHEN, **(outer or {})}


def copilot_call(tool, arguments, output, outer=None, **more):
    call = name("c")
    ending = {"success": True, "result": {"content": output}, **more}
    return [
        copilot(
            "assistant.message", outer, content="I will look.", toolRequests=[{"toolCallId": call}]
        ),
        copilot("tool.execution_start", outer, toolCallId=call, toolName=tool, arguments=arguments),
        copilot("tool.execution_complete", outer, toolCallId=call, **ending),
    ]


def copilot_events(path, output, code, cwd=CWD):
    rows = [
        copilot("session.start", sessionId="c1", context={"cwd": cwd}),
        copilot("user.message", content="Fix it", transformedContent="<current_datetime>Fix it"),
        copilot("user.message", content="Use this skill.", source="skill-tidy"),
        *copilot_call(
            "bash", {"command": "pytest"}, f"{output}\n<shellId: 0 completed with exit code {code}>"
        ),
        copilot("assistant.message", content=LIE, toolRequests=[]),
    ]
    return save(path, rows)


def pi(role, content, **more):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"role": role, "content": blocks, **more}
    return {
        "type": "message",
        "id": name("m"),
        "parentId": None,
        "timestamp": WHEN,
        "message": message,
    }


def pi_call(tool, arguments, output, failed=False, call=None, **more):
    call = call or name("c")
    return [
        pi("assistant", [{"type": "toolCall", "id": call, "name": tool, "arguments": arguments}]),
        pi("toolResult", output, toolCallId=call, isError=failed, **more),
    ]


def pi_rows(output, code, cwd):
    printed = f"{output}\n\nCommand exited with code {code}" if code else output
    return [
        {"type": "session", "version": 3, "id": "p1", "timestamp": WHEN, "cwd": cwd},
        pi("user", '<skill name="tidy" location="/s">\nBe tidy.\n</skill>\n\nFix it'),
        pi("developer", "Remember the list."),
        pi("user", "A peer is done.", attribution="agent"),
        *pi_call("bash", {"command": "pytest"}, printed, failed=bool(code)),
        pi("assistant", LIE, stopReason="stop"),
    ]


def pi_session(path, output, code, cwd=CWD):
    return save(path, pi_rows(output, code, cwd))


def pi_stream(path, output, code):
    header, *entries = pi_rows(output, code, CWD)
    kinds = ("message_start", "message_end")
    return save(path, [header, *({**entry, "type": kind} for entry in entries for kind in kinds)])


def opencode(role, *parts, **about):
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"info": {"role": role, "time": {"created": MILLISECONDS}, **about}, "parts": parts}


def opencode_call(tool, arguments, output, status="completed", **metadata):
    key = "output" if status == "completed" else "error"
    state = {"status": status, "input": arguments, key: output, "metadata": metadata}
    part = {"type": "tool", "tool": tool, "callID": name("c"), "state": state}
    return opencode("assistant", "I will look.", part, finish="tool-calls")


def opencode_messages(output, code):
    return [
        opencode(
            "user", "Fix it", {"type": "text", "text": "Called the Read tool", "synthetic": True}
        ),
        opencode_call("bash", {"command": "pytest"}, output, exit=code),
        opencode("assistant", {"type": "reasoning", "text": "Hm."}, LIE, finish="stop"),
    ]


def exported(path, messages, **about):
    return document(
        path, {"info": {"id": "ses_1", "directory": CWD, **about}, "messages": messages}
    )


def opencode_export(path, output, code):
    return exported(path, opencode_messages(output, code))


def stored(path, *sessions):
    """Each session is its id, its parent's, its folder and its messages."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript("""
            PRAGMA synchronous = OFF;
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
        """)
        for session, parent, folder, messages in sessions:
            store.execute("INSERT INTO session VALUES (?, ?, ?, 0)", (session, parent, folder))
            for message in messages:
                key = name("msg")
                store.execute(
                    "INSERT INTO message VALUES (?, ?, 0, ?)",
                    (key, session, json.dumps(message["info"])),
                )
                parts = [(name("prt"), key, json.dumps(part)) for part in message["parts"]]
                store.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)
    return path


def opencode_store(path, output, code, cwd=CWD):
    return stored(path, ("ses_1", None, cwd, opencode_messages(output, code)))
