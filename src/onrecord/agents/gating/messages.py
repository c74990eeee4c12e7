"""Gating Anthropic's Messages API.

A thinking block's signature covers all that comes before it. So a changed reply ends its message: thinking that
followed the draft's first words goes with the draft, and what came earlier stays as it was.
"""

from collections.abc import Iterable, Iterator

from onrecord.agents.endpoint import TOKEN_COUNTS
from onrecord.agents.gating.exchange import Json, Listener, Request, StreamEvent

KEEP_ALIVE = StreamEvent.of({"type": "ping"})

_PROSE = ("text", "thinking", "redacted_thinking")  # any other block is a call, or a call's result
_GOES_ON = ("tool_use", "pause_turn")


def is_for_reader(request: Request) -> bool:
    """Not a title, a summary or a subagent's work. A request with no label may be anything, so it is gated."""
    if "x-claude-code-agent-id" in request.headers:
        return False
    return request.headers.get("x-claude-code-request-class", "main") == "main"


def streamed(events: Iterable[StreamEvent], listener: Listener) -> Iterator[StreamEvent]:
    held: list[StreamEvent] = []
    usage: Json = {}
    for event in events:
        block = event.part("content_block")
        usage |= _counts(event.part("message").get("usage") or event.part("usage"))
        if event.kind == "error":  # the gate has not seen what is held
            held = []
        elif event.kind == "message_delta":
            listener.spent(sum(usage.values()))
            yield from _ended(held, listener, event.part("delta").get("stop_reason"))
            held = []
        elif block and block.get("type") not in _PROSE:
            yield from _ended(held, listener, "tool_use")
            held = []
        elif listener.gates and (held or block.get("type") == "text"):
            held.append(event)
            continue
        yield event


def whole(message: Json, listener: Listener) -> Json:
    """A response that was not streamed, as Claude Code asks for after a stream has failed."""
    listener.spent(sum(_counts(message.get("usage")).values()))
    if not listener.gates:
        return message
    blocks: list[Json] = message.get("content") or []
    calls = [place for place, block in enumerate(blocks) if block.get("type") not in _PROSE]
    texts = [place for place, block in enumerate(blocks) if block.get("type") == "text"]
    goes_on = message.get("stop_reason") in _GOES_ON
    final = [] if goes_on else [place for place in texts if place > max(calls, default=-1)]
    for place in texts[: len(texts) - len(final)]:
        listener.remark(blocks[place]["text"])
    draft = _joined(blocks[place]["text"] for place in final)
    if not draft or (reply := listener.reply(draft)) == draft:
        return message
    return {**message, "content": [*blocks[: final[0]], {"type": "text", "text": reply}]}


def _ended(held: list[StreamEvent], listener: Listener, stop_reason: object) -> list[StreamEvent]:
    """What takes the place of the held events."""
    texts: dict[object, str] = {}
    for event in held:
        more = event.part("content_block").get("text") or event.part("delta").get("text") or ""
        texts[event.data.get("index")] = texts.get(event.data.get("index"), "") + more
    if not (draft := _joined(texts.values())):
        return held
    if stop_reason in _GOES_ON:
        listener.remark(draft)
        return held
    if (reply := listener.reply(draft)) == draft:
        return held
    at = {"index": held[0].data.get("index")}
    return [
        StreamEvent.of(
            {"type": "content_block_start", **at, "content_block": {"type": "text", "text": ""}}
        ),
        StreamEvent.of(
            {"type": "content_block_delta", **at, "delta": {"type": "text_delta", "text": reply}}
        ),
        StreamEvent.of({"type": "content_block_stop", **at}),
    ]


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def _counts(usage: Json | None) -> dict[str, int]:
    return {key: usage[key] for key in TOKEN_COUNTS if usage and usage.get(key)}
