"""What the two model APIs share: a request, the events of its response, and whoever gates them."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from onrecord.box.net import sse
from onrecord.logs.calls import mapping

Json = dict[str, Any]


class Request(Struct, frozen=True):
    method: str
    target: str
    headers: dict[str, str]  # by their names in lower case
    body: bytes


class StreamEvent(Struct, frozen=True):
    """One server-sent event, as it came and as it reads."""

    raw: bytes
    data: Json

    @classmethod
    def of(cls, data: Json) -> "StreamEvent":
        return cls(f"event: {data['type']}\ndata: {json.dumps(data)}\n\n".encode(), data)

    @property
    def kind(self) -> str:
        return str(self.data.get("type"))

    def part(self, key: str) -> Json:
        return mapping(self.data.get(key))


class Listener:
    """Is told what one response says. As it stands it changes nothing, which suits a title or a subagent's report."""

    gates = False  # whether text is held for `reply`

    def reply(self, draft: str) -> str:
        """What the reader gets in place of a draft."""
        return draft

    def remark(self, said: str) -> None:
        """Text that a call follows."""

    def called(self, call: str) -> None:
        """The id of a call that the model makes."""

    def spent(self, tokens: int) -> None:
        """Tokens in and out, where the program does not report them itself."""


def parsed(content: bytes | str) -> Json:
    """A JSON object, or an empty one for anything else."""
    try:
        return mapping(json.loads(content))
    except (ValueError, RecursionError):
        return {}


def events(stream: sse.LineSource) -> Iterator[StreamEvent]:
    return (StreamEvent(event.raw, parsed(event.data)) for event in sse.events(stream))
