"""Anthropic's Messages API, and Claude Code's tools."""

from onrecord.scripted.wire import Json, ScriptedCall, ScriptedReply, new_id, pieces


def call(step: Json, tools: dict[str, str | None]) -> ScriptedCall:
    extra = step.get("input", {})
    if "mcp" in step:
        return ScriptedCall(f"mcp__onrecord__{step['mcp']}", extra)
    if "shell" in step:
        return ScriptedCall("Bash", {"command": step["shell"], **extra})
    if "read" in step:
        return ScriptedCall("Read", {"file_path": step["read"], **extra})
    if "write" in step:
        return ScriptedCall("Write", {"file_path": step["write"], "content": step["content"]})
    return ScriptedCall(
        "Edit", {"file_path": step["edit"], "old_string": step["old"], "new_string": step["new"]}
    )


def answer(said: ScriptedReply) -> tuple[Json, list[Json]]:
    """The whole message, and the same as a stream of events."""
    parts: list[tuple[Json, Json, list[Json]]] = []  # each block, what it starts as, and its deltas
    for text in said.texts or [""]:
        if said.thinking:
            signed = {"signature": new_id("sig")}
            deltas = [
                {"type": "thinking_delta", "thinking": said.thinking},
                {"type": "signature_delta", **signed},
            ]
            block = {"type": "thinking", "thinking": said.thinking, **signed}
            parts.append((block, {"thinking": "", "signature": ""}, deltas))
            parts.append(({"type": "redacted_thinking", "data": new_id("sealed")}, {}, []))
        if text:
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(text)]
            parts.append(({"type": "text", "text": text}, {"text": ""}, deltas))
    for made in said.calls:
        use = {"type": "tool_use", "id": new_id("toolu"), "name": made.name, "input": made.input}
        parts.append(
            (use, {"input": {}}, [{"type": "input_json_delta", "partial_json": made.arguments}])
        )
    tokens_in, tokens_out = said.usage or (0, 0)
    stop = {
        "stop_reason": said.stop or ("tool_use" if said.calls else "end_turn"),
        "stop_sequence": None,
    }
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": said.model,
        "content": [block for block, _, _ in parts],
        "usage": {"input_tokens": tokens_in, "output_tokens": tokens_out},
        **stop,
    }
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    ]
    for index, (block, empty, deltas) in enumerate(parts):
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | empty}
        )
        events.append({"type": "ping"})
        events += [
            {"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas
        ]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens_out}})
    return message, [*events, {"type": "message_stop"}]
