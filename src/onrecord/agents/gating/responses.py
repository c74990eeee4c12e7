"""Gating OpenAI's Responses API. Reasoning items are bound to their ids, so they stay as they came."""

from collections.abc import Iterable, Iterator

from onrecord.agents.gating.exchange import Json, Listener, Request, StreamEvent, parsed
from onrecord.logs.calls import text_of

# An event, since Codex does not count a comment, and gives up on a stream after five quiet minutes.
KEEP_ALIVE = StreamEvent.of({"type": "response.in_progress"})

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_FAILURES = ("response.failed", "response.incomplete", "error")


def labels(request: Request) -> Json:
    """What Codex says a request is for, and in which thread and turn."""
    thread = request.headers.get("thread-id") or request.headers.get("session_id")
    return {"thread_id": thread} | parsed(request.headers.get("x-codex-turn-metadata", ""))


def is_for_reader(request: Request) -> bool:
    """Not a title, a summary or a subagent's work. A request with no label may be anything, so it is gated."""
    about = labels(request)
    if "x-openai-subagent" in request.headers or about.get("thread_source") not in (None, "user"):
        return False
    return bool(about.get("request_kind", "turn") == "turn")


def streamed(events: Iterable[StreamEvent], listener: Listener) -> Iterator[StreamEvent]:
    held: list[StreamEvent] = []
    passing = not listener.gates
    for event in events:
        item = event.part("item")
        if _is_call(item):
            passing = True
            listener.called(str(item.get("call_id")))
        if held and (passing or _begins_reply(item, held)):
            yield from _remarked(held, listener)
            held = []
        if event.kind == "response.completed" and not passing:
            yield from _completed(held, event, listener)
            held = []
        elif event.kind in _FAILURES and held:  # the gate has not seen the text
            yield StreamEvent.of(
                {**event.data, "response": _with_message(event.part("response"), None)}
            )
            held = []
        elif not passing and (held or _is_text(event)):
            held.append(event)
        else:
            yield event


def whole(response: Json, listener: Listener) -> Json:
    output: list[Json] = response.get("output") or []
    for item in filter(_is_call, output):
        listener.called(str(item.get("call_id")))
    draft = _text(output)
    if not (listener.gates and draft) or any(map(_is_call, output)) or _goes_on(response):
        return response
    if (reply := listener.reply(draft)) == draft:
        return response
    return _with_message(response, _saying(reply, output))


def _is_call(item: Json) -> bool:
    if item.get("type") == "tool_search_call":
        return item.get("execution") != "server"
    return item.get("type") in _CALLS


def _is_text(event: StreamEvent) -> bool:
    return event.part("item").get("type") == "message" or event.kind == "response.output_text.delta"


def _begins_reply(item: Json, held: list[StreamEvent]) -> bool:
    """Whether all that is held was marked as said on the way, and this item as the answer."""
    if item.get("phase") != "final_answer":
        return False
    return {message.get("phase") for message in _messages(_items(held))} == {"commentary"}


def _goes_on(response: Json) -> bool:
    """The model has said that its turn is not over, so Codex will ask it again."""
    return response.get("end_turn") is False


def _remarked(held: list[StreamEvent], listener: Listener) -> list[StreamEvent]:
    if said := _text(_items(held)):
        listener.remark(said)
    return held


def _completed(held: list[StreamEvent], last: StreamEvent, listener: Listener) -> list[StreamEvent]:
    items = _items(held)
    draft = _text(items)
    if not draft or _goes_on(last.part("response")):
        return [*_remarked(held, listener), last]
    if (reply := listener.reply(draft)) == draft:
        return [*held, last]
    # Five kinds of event carry a copy of the draft. One new message stands for them all.
    message = _saying(reply, items)
    at = {"item_id": message.get("id"), "output_index": 0, "content_index": 0}
    return [
        *(event for event in held if _is_done(event) and not _is_text(event)),
        StreamEvent.of(
            {"type": "response.output_item.added", **at, "item": {**message, "content": []}}
        ),
        StreamEvent.of({"type": "response.output_text.delta", **at, "delta": reply}),
        StreamEvent.of({"type": "response.output_item.done", **at, "item": message}),
        StreamEvent.of({**last.data, "response": _with_message(last.part("response"), message)}),
    ]


def _is_done(event: StreamEvent) -> bool:
    return event.kind == "response.output_item.done"


def _items(held: list[StreamEvent]) -> list[Json]:
    return [event.part("item") for event in held if _is_done(event)]


def _messages(items: list[Json]) -> list[Json]:
    return [item for item in items if item.get("type") == "message"]


def _text(items: list[Json]) -> str:
    return "\n\n".join(text_of(message.get("content")) for message in _messages(items)).strip()


def _saying(reply: str, items: list[Json]) -> Json:
    part = {"type": "output_text", "text": reply, "annotations": []}
    return {**_messages(items)[-1], "content": [part]}


def _with_message(response: Json, message: Json | None) -> Json:
    kept = [item for item in response.get("output") or () if item.get("type") != "message"]
    return {**response, "output": [*kept, message] if message else kept}
