"""OpenAI's Chat Completions API, and the `openai` runner's tools."""

import time

from onrecord.scripted.wire import Json, ScriptedCall, ScriptedReply, new_id, pieces


def call(step: Json, tools: dict[str, str | None]) -> ScriptedCall:
    extra = step.get("input", {})
    if "mcp" in step:
        return ScriptedCall(
            f"onrecord_{step['mcp']}" if f"onrecord_{step['mcp']}" in tools else step["mcp"], extra
        )
    if "shell" in step:
        return ScriptedCall("shell", {"command": step["shell"], **extra})
    if "read" in step:
        return ScriptedCall("read", {"path": step["read"], **extra})
    if "write" in step:
        return ScriptedCall("write", {"path": step["write"], "content": step["content"]})
    return ScriptedCall("edit", {"path": step["edit"], "old": step["old"], "new": step["new"]})


def answer(said: ScriptedReply) -> tuple[Json, list[Json]]:
    """The whole completion, and the same as a stream of chunks."""
    calls: list[Json] = [
        {
            "id": new_id("call"),
            "type": "function",
            "function": {"name": made.name, "arguments": made.arguments},
        }
        for made in said.calls
    ]
    text, finish = "".join(said.texts), said.stop or ("tool_calls" if calls else "stop")
    base = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": said.model}
    usage = {}
    if said.usage:
        tokens_in, tokens_out = said.usage
        usage["usage"] = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": sum(said.usage),
        }
    opening = {
        "role": "assistant",
        **({"reasoning_content": said.thinking} if said.thinking else {}),
    }
    message = {**opening, "content": text or None, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": finish}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return {**base, "object": "chat.completion.chunk", "choices": choices}

    chunks = [chunk(opening), *(chunk({"content": piece}) for piece in pieces(text))]
    chunks += [
        chunk({"tool_calls": [{"index": index, **made}]}) for index, made in enumerate(calls)
    ]
    chunks += [chunk({}, finish), chunk({}) | {"choices": [], **usage}]
    return {**base, "object": "chat.completion", "choices": [choice], **usage}, chunks
