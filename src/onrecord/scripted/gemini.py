"""Google's Gemini API. Gemini CLI's tools are in `programs`."""

from onrecord.scripted import completions
from onrecord.scripted.wire import Json, ScriptedReply

call = completions.call


def answer(said: ScriptedReply) -> tuple[Json, list[Json]]:
    """The whole response, and the same as a stream of one."""
    parts: list[Json] = [{"text": said.thinking, "thought": True}] if said.thinking else []
    parts += [{"text": text} for text in said.texts]
    parts += [
        {"functionCall": {"name": made.name, "args": made.input}, "thoughtSignature": "bW9jaw=="}
        for made in said.calls
    ]
    content = {"role": "model", "parts": parts}
    whole: Json = {"candidates": [{"content": content, "finishReason": said.stop or "STOP"}]}
    if said.usage:
        whole["usageMetadata"] = {
            "promptTokenCount": said.usage[0],
            "candidatesTokenCount": said.usage[1],
            "totalTokenCount": sum(said.usage),
        }
    return whole, [whole]
