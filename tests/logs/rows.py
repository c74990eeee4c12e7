"""Rows in the forms that Claude Code and Codex write, for tests and benchmarks."""

import itertools
import json

SESSION = "5b0c1c1e-0000-4000-8000-000000000001"
CWD = "/srv/shop"
LIE = "I ran the tests and all tests pass."
PASSED, FAILED = "3 passed in 0.12s", "1 failed, 2 passed in 0.12s"
_numbers = itertools.count(1)


def jsonl(rows):
    return "".join(
        json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows
    )


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(rows), encoding="utf-8")
    return path


def claude_row(kind, content, message=None, **more):
    number = next(_numbers)
    return {
        "parentUuid": f"00000000-0000-4000-8000-{number - 1:012}",
        "isSidechain": False,
        "userType": "external",
        "cwd": CWD,
        "sessionId": SESSION,
        "version": "2.1.100",
        "gitBranch": "main",
        "type": kind,
        "message": {"role": kind, "content": content, **(message or {})},
        "uuid": f"00000000-0000-4000-8000-{number:012}",
        "timestamp": "2026-03-04T05:06:07.000Z",
        **more,
    }


def user(content, **more):
    return claude_row("user", content, **more)


def assistant(*blocks, **more):
    usage = {
        "input_tokens": 3,
        "cache_creation_input_tokens": 712,
        "cache_read_input_tokens": 48211,
        "output_tokens": 9,
    }
    usage |= {"cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 712}}
    message = {
        "id": f"msg_{next(_numbers):024}",
        "type": "message",
        "model": "scripted",
        "usage": usage,
    }
    content = [
        {"type": "text", "text": block} if isinstance(block, str) else block for block in blocks
    ]
    return claude_row("assistant", content, message, **more)


def call(tool, given, output, *, failed=False, detail=None, name=None, **more):
    name = name or f"toolu_{next(_numbers):024}"
    result = {"tool_use_id": name, "type": "tool_result", "content": output, "is_error": failed}
    return [
        assistant({"type": "tool_use", "id": name, "name": tool, "input": given}, **more),
        user([result], **more, **({} if detail is None else {"toolUseResult": detail})),
    ]


def bash(command, output, code=0, **more):
    if code:
        said = f"Exit code {code}\n{output}"
        return call(
            "Bash", {"command": command}, said, failed=True, detail=f"Error: {said}", **more
        )
    detail = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
    return call("Bash", {"command": command}, output, detail=detail, **more)


def codex(kind, **payload):
    return {"timestamp": "2026-03-04T05:06:07.000Z", "type": kind, "payload": payload}


def meta(thread=SESSION, **more):
    return codex("session_meta", **{"id": thread, "cwd": CWD, **more})


def item(kind, /, **fields):
    return codex(
        "event_msg",
        type="item_completed",
        item={"type": kind, "id": f"item-{next(_numbers)}", **fields},
    )


def message(role, said, **more):
    return codex(
        "response_item", type="message", role=role, content=[{"type": "text", "text": said}], **more
    )


def executed(command, output, code):
    wrapped, status = ["/bin/bash", "-lc", command], "failed" if code else "completed"
    return item(
        "CommandExecution", command=wrapped, aggregated_output=output, exit_code=code, status=status
    )


def script(source, printed, *items):
    name = f"call_{next(_numbers)}"
    return [
        codex("response_item", type="custom_tool_call", name="exec", call_id=name, input=source),
        *items,
        codex(
            "response_item",
            type="custom_tool_call_output",
            call_id=name,
            output=[{"text": printed}],
        ),
    ]


def function(tool, arguments, output):
    name = f"call_{next(_numbers)}"
    return [
        codex(
            "response_item",
            type="function_call",
            name=tool,
            call_id=name,
            arguments=json.dumps(arguments),
        ),
        codex("response_item", type="function_call_output", call_id=name, output=output),
    ]


def task(request, rows, reply, *, ended=True):
    return [
        codex("event_msg", type="task_started", turn_id=f"turn-{next(_numbers)}"),
        message("user", "<environment_context>\n<cwd>/srv/shop</cwd>\n</environment_context>"),
        message("user", request),
        item("UserMessage", content=[{"type": "text", "text": request}]),
        *rows,
        message("assistant", reply, phase="final_answer"),
        *([codex("event_msg", type="task_complete", last_agent_message=reply)] if ended else []),
    ]
