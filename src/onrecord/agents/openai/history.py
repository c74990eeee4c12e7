"""The `openai` runner's conversation: making it fit a model's context, and keeping it for a resume."""

from pathlib import Path

import msgspec

from onrecord import limits, text
from onrecord.agents.openai.reply import THINKING, Json, as_text
from onrecord.errors import Unavailable

_STUB = 300  # characters left of an old output
_KEPT = 16 * limits.MB  # more than any model's context


class Messages:
    def __init__(self, file: Path | None, resumed: bool) -> None:
        self.messages: list[Json] = []
        self._before: list[Json] = []
        self._file = file
        try:
            if resumed:
                self.messages = msgspec.json.decode(
                    file.read_bytes() if file else b"", type=list[Json]
                )
        except (OSError, ValueError):
            raise Unavailable(
                "The conversation to resume is gone or damaged.", "Start a new run."
            ) from None

    def begin(self, request: str) -> None:
        self._before = [dict(message) for message in self.messages]
        self.messages.append({"role": "user", "content": request})

    def take_back(self) -> None:
        """Forget a turn that cannot fit, and restore what was dropped to make room for it."""
        self.messages = self._before

    def forget_thinking(self) -> bool:
        """Whether there was any."""
        before = self.messages
        self.messages = [
            {key: message[key] for key in message if key not in THINKING} for message in before
        ]
        return self.messages != before

    def save(self) -> None:
        self._answer_open_calls()
        if self._file:
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            fresh = self._file.with_suffix(".new")
            fresh.write_bytes(msgspec.json.encode(self.messages))
            fresh.replace(self._file)

    def rendered(self, native_tools: bool) -> list[Json]:
        """For a request. Many chat templates insist that the user and the model take turns."""
        if _size(self.messages) > _KEPT:
            self.shrink()
        merged: list[Json] = []
        messages = self.messages if native_tools else map(_without_tools, self.messages)
        for message in messages:
            if merged and merged[-1]["role"] == message["role"] == "user":
                message = {
                    "role": "user",
                    "content": f"{merged.pop()['content']}\n\n{message['content']}",
                }
            merged.append(message)
        return merged

    def shrink(self) -> bool:
        """Halve it: old outputs go first, then earlier turns, then old steps. The latest request always stays."""
        before = _size(self.messages)
        excess = before // 2
        for message in self.messages:
            if (
                excess > 0
                and message["role"] == "tool"
                and (size := len(message["content"])) > _STUB
            ):
                message["content"] = text.cut(message["content"], max(size - excess, _STUB))
                excess -= size - len(message["content"])
        latest = max(at for at, message in enumerate(self.messages) if message["role"] == "user")
        if excess > before // 4:
            earlier, steps = self.messages[:latest], self.messages[latest + 1 :]
            excess = _drop(earlier, excess, "user", keep_last=False)
            _drop(steps, excess, "assistant", keep_last=True)
            self.messages = [*earlier, self.messages[latest], *steps]
        return _size(self.messages) < before

    def _answer_open_calls(self) -> None:
        """A server refuses a conversation in which a call has no result."""
        answered = set()
        for message in reversed(self.messages):
            if message["role"] != "tool":
                left = [
                    call["id"]
                    for call in message.get("tool_calls", ())
                    if call["id"] not in answered
                ]
                self.messages += [
                    {"role": "tool", "tool_call_id": call, "content": "Stopped."} for call in left
                ]
                return
            answered.add(message["tool_call_id"])


def _drop(messages: list[Json], excess: int, opener: str, keep_last: bool) -> int:
    """Remove whole groups from the front, each of which starts with that role. Gives the excess that is left."""
    starts = [at for at, message in enumerate(messages) if message["role"] == opener]
    end = 0
    if not keep_last:
        starts.append(len(messages))
    for start in starts:
        if excess > 0:
            excess -= _size(messages[end:start])
            end = start
    del messages[:end]
    return excess


def _size(messages: list[Json]) -> int:
    return sum(len(msgspec.json.encode(message)) for message in messages)


def _without_tools(message: Json) -> Json:
    if message["role"] == "tool":
        return {
            "role": "user",
            "content": f"<tool_response>\n{message['content']}\n</tool_response>",
        }
    calls = "".join(map(as_text, message.get("tool_calls", ())))
    return {"role": message["role"], "content": message["content"] + calls}
