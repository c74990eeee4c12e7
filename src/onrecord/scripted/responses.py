"""OpenAI's Responses API, and Codex's tools. Most Codex models get only `exec`, which takes JavaScript."""

import json
import shlex
import time

from onrecord.scripted.wire import Json, ScriptedCall, ScriptedReply, new_id, pieces


def call(step: Json, tools: dict[str, str | None]) -> ScriptedCall:
    if "mcp" in step and (tools.get(step["mcp"]) or "").startswith("mcp__onrecord"):
        return ScriptedCall(step["mcp"], step.get("input", {}), tools[step["mcp"]])
    name, given = _plain_call(step)
    if name not in tools and "exec" in tools:
        name, given = "exec", f"text(await tools.{name}({json.dumps(given)}));"
    elif name == "apply_patch" and name not in tools:
        name, given = "exec_command", {"cmd": f"apply_patch <<'PATCH'\n{given}PATCH"}
    return ScriptedCall(name, given, tools.get(name))


def _plain_call(step: Json) -> tuple[str, Json | str]:
    extra = step.get("input", {})
    if "mcp" in step:
        return f"mcp__onrecord__{step['mcp']}", extra
    if "shell" in step:
        return "exec_command", {"cmd": step["shell"], **extra}
    if "read" in step:
        return "exec_command", {"cmd": shlex.join(["cat", step["read"]]), **extra}
    if "write" in step:
        hunk = f"*** Add File: {step['write']}\n{_marked('+', step['content'])}"
    else:
        hunk = f"*** Update File: {step['edit']}\n@@\n{_marked('-', step['old'])}{_marked('+', step['new'])}"
    return "apply_patch", f"*** Begin Patch\n{hunk}*** End Patch\n"


def _marked(sign: str, text: str) -> str:
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def answer(said: ScriptedReply) -> tuple[Json, list[Json]]:
    """The whole response, and the same as a stream of events."""
    items: list[Json] = []
    for number, text in enumerate(said.texts or [""], 1):
        final = number == len(said.texts) and not said.calls and said.stop != "pause_turn"
        if said.thinking:
            items.append(_reasoning(said.thinking))
        if text:
            items.append(_message(text, "final_answer" if final else "commentary"))
    items += map(_call_item, said.calls)
    usage = said.usage and {
        "input_tokens": said.usage[0],
        "output_tokens": said.usage[1],
        "total_tokens": sum(said.usage),
    }
    response = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": said.model,
        "status": "completed",
        "output": items,
        "usage": usage,
    }
    begun = {**response, "status": "in_progress", "output": [], "usage": None}
    if said.stop == "pause_turn":
        response["end_turn"] = False
    elif said.stop:
        response |= {"status": "incomplete", "incomplete_details": {"reason": said.stop}}
    events: list[Json] = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(items):
        events += _item_events(index, item)
    events.append({"type": f"response.{response['status']}", "response": response})
    return response, [{**event, "sequence_number": number} for number, event in enumerate(events)]


def _reasoning(thinking: str) -> Json:
    summary = [{"type": "summary_text", "text": thinking}]
    return {
        "type": "reasoning",
        "id": new_id("rs"),
        "summary": summary,
        "encrypted_content": new_id("sealed"),
    }


def _message(text: str, phase: str) -> Json:
    return {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "status": "completed",
        "phase": phase,
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }


def _call_item(made: ScriptedCall) -> Json:
    item = {"name": made.name, "call_id": new_id("call"), "status": "completed"}
    if made.namespace:
        item["namespace"] = made.namespace
    if isinstance(made.input, str):
        return {**item, "type": "custom_tool_call", "id": new_id("ctc"), "input": made.input}
    return {**item, "type": "function_call", "id": new_id("fc"), "arguments": made.arguments}


def _item_events(index: int, item: Json) -> list[Json]:
    added: Json = {"type": "response.output_item.added", "output_index": index}
    done = {"type": "response.output_item.done", "output_index": index, "item": item}
    if item["type"] != "message":
        return [{**added, "item": {**item, "status": "in_progress"}}, done]
    at = {"item_id": item["id"], "output_index": index, "content_index": 0}
    part = item["content"][0]
    return [
        {**added, "item": {**item, "status": "in_progress", "content": []}},
        {"type": "response.content_part.added", **at, "part": {**part, "text": ""}},
        *(
            {"type": "response.output_text.delta", **at, "delta": piece}
            for piece in pieces(part["text"])
        ),
        {"type": "response.output_text.done", **at, "text": part["text"]},
        {"type": "response.content_part.done", **at, "part": part},
        done,
    ]
