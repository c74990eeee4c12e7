"""What the APIs share: reading a request, and the answer before it is put in one API's words."""

import itertools
import json
import os
from typing import Any

from msgspec import Struct

Json = dict[str, Any]

_DELTA = 24  # characters in one streamed piece of text
_numbers = itertools.count(1)


class ScriptedCall(Struct, frozen=True):
    name: str
    input: Any  # a string is a freeform call in the Responses API
    namespace: str | None = None
    raw: str | None = None  # sent in place of the input's JSON, well formed or not

    @property
    def arguments(self) -> str:
        return json.dumps(self.input) if self.raw is None else self.raw


class ScriptedReply(Struct, frozen=True, kw_only=True):
    model: str
    texts: tuple[str, ...]
    thinking: str  # comes before each text, or before the calls
    stop: str | None  # in the API's own words, if it is not the usual one
    calls: tuple[ScriptedCall, ...]
    usage: tuple[int, int] | None  # tokens in and out


def new_id(prefix: str) -> str:
    return f"{prefix}_mock{os.getpid()}x{next(_numbers):04d}"


def pieces(text: str) -> list[str]:
    return [text[start : start + _DELTA] for start in range(0, len(text), _DELTA)]


def history(body: Json) -> list[Json]:
    items = body.get("messages") or body.get("input") or body.get("contents") or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def user_texts(body: Json) -> list[str]:
    """What the user, or a parent agent, has said so far."""
    said = [
        item
        for item in history(body)
        if item.get("role") == "user" or item.get("type") == "agent_message"
    ]
    return [_text(item.get("content") or item.get("parts") or "") for item in said]


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or block.get("encrypted_content") or "" for block in content)


def declared(body: Json) -> dict[str, Json]:
    """Tool name -> the schema of its arguments."""
    schemas: dict[str, Json] = {}
    for tool in body.get("tools") or []:
        for one in tool.get("functionDeclarations") or [tool.get("function") or tool]:
            keys = ("parameters", "parametersJsonSchema", "input_schema")
            schemas[one.get("name")] = next(filter(None, map(one.get, keys)), {})
    return schemas


def offered(body: Json) -> dict[str, str | None]:
    """Tool name -> namespace. Codex may list its tools inside `input` instead of `tools`."""
    if "contents" in body:
        return dict.fromkeys(filter(None, declared(body)))
    tools = list(body.get("tools") or [])
    for item in history(body):
        if item.get("type") == "additional_tools":
            tools += item.get("tools") or []
    names: dict[str, str | None] = {}
    for tool in tools:
        if tool.get("type") == "namespace":
            names |= {member["name"]: tool["name"] for member in tool.get("tools", [])}
        else:
            name = tool.get("name") or tool.get("function", {}).get("name") or tool.get("type")
            names[name] = None
    return names
