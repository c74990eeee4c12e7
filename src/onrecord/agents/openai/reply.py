"""One reply of a Chat Completions server, put together from its chunks. Servers differ in what they leave out."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from onrecord import text
from onrecord.logs.calls import text_of, word

Json = dict[str, Any]

CHARACTERS = 4  # in a token, where a server gives no count
SMALLEST_CONTEXT = 1000  # tokens; a lower count is not that of a full context
THINKING = ("reasoning_content", "reasoning", "reasoning_details")
_JOINED_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}
_OPEN, _CLOSE = "<tool_call>", "</tool_call>"
# Some chat templates open the thinking themselves, so that only its end is in the reply.
_THOUGHT = re.compile(r"\s*<think>.*?(?:</think>|\Z)\s*|.*?(?<![`'\" ])</think>\s*", re.DOTALL)
# Within a sentence, or in a block of code, a call is only quoted.
_CALL_ON_ITS_OWN_LINE = re.compile(rf"^[ \t]*{_OPEN}", re.MULTILINE)
_FENCE = re.compile(r"\A```(?:json)?|```\Z")
_NAME = re.compile(r'"name": ?"([\w-]{1,64})"')


class FunctionCall(msgspec.Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""  # JSON, if the model got it right
    # Gemini's signature of its thinking, without which it refuses the next request.
    extra_content: object = None


class Completion:
    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.finish: str | None = None
        self.usage: int | None = None
        self.tokens_read = self._tokens_written = 0  # by the server's count, if it gives one
        self._parts: list[str] = []
        self._thoughts: dict[str, list[str]] = {}
        self._details: list[Json] = []
        self._calls: list[FunctionCall] = []
        self._indexed: dict[object, FunctionCall] = {}
        self._size = self._pieces = 0

    @property
    def tokens(self) -> int:
        """An estimate of the output so far. A piece of a stream is at least a token."""
        return max(self._pieces, self._size // CHARACTERS)

    @property
    def cut(self) -> bool:
        return self.finish == "length" or self.tokens > self.cap

    @property
    def ran_out_of_context(self) -> bool:
        """It was cut for length well short of the cap, so what was full is the context."""
        is_short = max(self._tokens_written, self.tokens) < self.cap // 2
        return self.finish == "length" and is_short and not 0 < self.tokens_read < SMALLEST_CONTEXT

    @property
    def thought(self) -> bool:
        return any(self.thinking.values()) or bool(_THOUGHT.match("".join(self._parts)))

    @property
    def thinking(self) -> Json:
        """The fields that a server wants back with the message, under the names that it gave them."""
        if self._details:
            return {"reasoning_details": self._details}
        return {name: "".join(pieces) for name, pieces in self._thoughts.items()}

    def add(self, chunk: Json) -> None:
        """Take a chunk of a stream, or a whole completion."""
        if isinstance(usage := chunk.get("usage"), dict):
            self.tokens_read = int(usage.get("prompt_tokens") or 0)
            self._tokens_written = int(usage.get("completion_tokens") or 0)
            parts = self.tokens_read + self._tokens_written
            self.usage = int(usage.get("total_tokens") or parts) or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            said, before = choice.get("delta") or choice.get("message") or {}, self._size
            if content := text_of(said.get("content")) or word(said.get("refusal")):
                self._parts.append(content)
                self._size += len(content)
            self._add_thinking(said)
            for call in said.get("tool_calls") or ():
                self._add_call(call)
            self._pieces += self._size > before
            self.finish = word(choice.get("finish_reason")) or self.finish

    def result(self, tools: Collection[str]) -> tuple[str, list[FunctionCall]]:
        """The text, without the model's thinking, and the calls."""
        said = "".join(self._parts)[: self.cap * CHARACTERS]
        if thought := _THOUGHT.match(said):
            said = said[thought.end() :]
        if tools and not self._calls and (written := _calls_in_text(said, tools)):
            return written
        return said + (text.CUT if self.cut and not self._calls else ""), self._calls

    def _add_thinking(self, said: Json) -> None:
        self._size += len(word(said.get("reasoning_content")) or word(said.get("reasoning")) or "")
        for name in THINKING[:2]:
            if isinstance(thought := said.get(name), str):
                self._thoughts.setdefault(name, []).append(thought)
        for piece in said.get("reasoning_details") or ():
            last = self._details[-1] if self._details else {}
            field = _JOINED_FIELDS.get(piece.get("type"))
            # A signature is of a whole block, so a block's pieces are joined.
            if (
                field
                and not last.get("signature")
                and all(last.get(k) == piece.get(k) for k in ("type", "index"))
            ):
                joined = (last.get(field) or "") + (piece.get(field) or "")
                last |= {key: value for key, value in piece.items() if value} | {field: joined}
            else:
                self._details.append(piece)

    def _add_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        name, identity = word(function.get("name")) or "", word(piece.get("id"))
        call = self._indexed.get(piece.get("index"))
        # Some servers give every call the same index, or none.
        is_another = identity != call.id if identity and call else "index" not in piece
        if call is None or (name and call.name and is_another):
            call = self._indexed[piece.get("index")] = FunctionCall(identity or "")
            self._calls.append(call)
        more = function.get("arguments")
        if more is None:
            more = ""
        elif not isinstance(more, str):
            more = msgspec.json.encode(more).decode()
        call.name, call.arguments = call.name or name, call.arguments + more
        call.extra_content = piece.get("extra_content") or call.extra_content
        self._size += len(name) + len(more) + 1


def as_text(call: Json) -> str:
    """A call of the conversation, in the form that a model uses when its server has no tools."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    return f'{_OPEN}{{"name": "{name}", "arguments": {arguments}}}{_CLOSE}'


def _calls_in_text(said: str, tools: Collection[str]) -> tuple[str, list[FunctionCall]] | None:
    """The text before calls that a model wrote out, and those calls."""
    bare = _FENCE.sub("", said.strip()).strip()
    if bare.startswith("{") and bare.endswith("}") and _OPEN not in bare:
        call = _written_call(bare)
        has_arguments = '"arguments"' in bare or '"parameters"' in bare
        return ("", [call]) if call.name in tools and has_arguments else None
    before, *written = said.split(_OPEN)
    stands_apart = _CALL_ON_ITS_OWN_LINE.search(said) and before.count("```") % 2 == 0
    if written and (said.rstrip().endswith(_CLOSE) or (stands_apart and _CLOSE in said)):
        return before, [_written_call(one.partition(_CLOSE)[0]) for one in written]
    return None


def _written_call(written: str) -> FunctionCall:
    try:
        call = msgspec.json.decode(written, type=Json)
    except (ValueError, RecursionError):
        found = _NAME.search(written)
        return FunctionCall(name=found[1] if found else "", arguments=written)
    given = call.get("arguments", call.get("parameters", {}))
    return FunctionCall(
        name=word(call.get("name")) or "",
        arguments=word(given) or msgspec.json.encode(given).decode(),
    )
