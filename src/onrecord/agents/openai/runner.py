"""An agent loop of our own, for any OpenAI-compatible endpoint.

The loop runs outside the box and its tools inside, so its receipts are observed, and the box has no way to the model.
A server's refusals are learnt from: a parameter that it rejects is left out, and without `tools` calls go as text.
A model that takes tools only without reasoning is sent `reasoning_effort: "none"`. Otherwise its thinking goes back
as it came, unless the server rejects that. A server that will not stream is asked for whole replies.
"""

import os
import re
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from onrecord import text
from onrecord.agents import endpoint
from onrecord.agents.boxed import Boxed, TurnEnded
from onrecord.agents.openai.history import Messages
from onrecord.agents.openai.reply import (
    CHARACTERS,
    SMALLEST_CONTEXT,
    Completion,
    FunctionCall,
    Json,
    as_text,
)
from onrecord.agents.openai.tools import AgentTools, BadCall
from onrecord.agents.session import Launch
from onrecord.box.plan import Plan, Upstream
from onrecord.errors import Unavailable

_ID_LENGTH = 9  # of a call's id, which suits the strictest server
_MODELS_NAMED = 12  # in an error
_MALFORMED = 5  # replies in a row with no call that could be run
_ROLE = (
    "You are a coding agent, working in {cwd}. Do the work with your tools, and check it. "
    "Then reply briefly. Report only what your tools did and showed."
)
_SPENT = "The model spent its {cap:,} tokens before it began to reply. Raise ONRECORD_REPLY_TOKENS."
_ONLY_THOUGHT = (
    "The model thought, and then gave no reply and made no call. Try again, or another model."
)
_MORE_CONTEXT = (
    "Give the model more context: for Ollama, start the server with OLLAMA_CONTEXT_LENGTH=64000."
)
_NO_ROOM = f"The request does not fit the model's context. Shorten it. {_MORE_CONTEXT}"
_CUT_BY_CONTEXT = (
    f"A reply was cut short, probably because the model's context is full. {_MORE_CONTEXT}"
)
_DROPPED = (
    "The server read far less than it was sent, so it may have dropped the start of the conversation, "
    f"and your request with it. {_MORE_CONTEXT}"
)
_AS_TEXT = (
    "The server refused native tools, so they are described in the prompt, which works less well."
)
_NO_REASONING = (
    "This model takes tools here only with its reasoning off. `--runner codex` keeps it on."
)
_MOST_CHARACTERS = 6  # in a token, on average, of any conversation that was read whole
_BY_TEXT = (
    "To call a tool, end your reply with {example} and wait for the result. The tools:\n{tools}"
)
_FULL = re.compile(
    r"context.{0,12}(length|size|window)|maximum (context|prompt length)|too many tokens|(prompt|input).{0,12} too long"
    r"|token count.{0,20} exceeds|exceeded model token limit|reduce the length of the messages"
)
_TOOLS = re.compile(r"(?<![\w/.-])tools(?![\w/-]|\.\w)|tool.(choice|use|calling)|function.calling")
_NO_SCHEMA = re.compile(r"response.format|schema|structured.output|grammar")
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not (supported|permitted|allowed)|extra_forbidden|unknown|unrecognized"
)


class Runner(Boxed):
    endpoint: endpoint.Endpoint

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        url, key = endpoint.openai_url(), endpoint.first_key("OPENAI_API_KEY")
        hosted = urlsplit(url).hostname == urlsplit(endpoint.OPENAI).hostname
        if hosted and not key:
            raise Unavailable(
                "The openai runner has no key and no endpoint.",
                "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, such as http://localhost:11434/v1.",
            )
        if hosted and not launch.model:
            raise Unavailable("The openai runner needs a model.", "Name one with --model.")
        self.endpoint = endpoint.Endpoint(
            Upstream(url, secret=key[1] if key else None), "OPENAI_BASE_URL", "OPENAI_API_KEY"
        )
        self.endpoint.check()
        self.secrets = self.endpoint.secrets
        self.needs_box = launch.own_tools
        self._timeout = endpoint.timeout()
        self._cap = max(int(endpoint.number("ONRECORD_REPLY_TOKENS", 8000)), 1)
        self._model = launch.model
        self._listed: list[str] = []
        self._cap_name: str | None = "max_tokens"
        self._native_tools = self._wants_usage = self._streams = self._returns_thinking = True
        self._reasons = True
        self._schema = launch.schema
        self._tools: AgentTools | None = None
        self._system = ""
        self._sent = 0  # bytes of the last request

    def prepare(self, plan: Plan) -> Plan:
        """The conversation is kept beside the box's HOME, not in it."""
        from onrecord.agents.openai.client import Client

        self._client = Client(self.endpoint, self.killed, self._timeout)
        self.session = self.session or os.urandom(16).hex()
        kept = (
            plan.home / "conversations" / f"{self.session}.json"
            if plan.home and self.session.isalnum()
            else None
        )
        self._history = Messages(kept, resumed=bool(self.launch.resume))
        for request, reply in self.launch.past:
            self._history.messages += [
                {"role": "user", "content": request},
                {"role": "assistant", "content": reply},
            ]
        return replace(plan, home=plan.home / "home" if plan.home else None)

    def turn(self, request: str) -> str:
        tools = self._tools or self._equip()
        self._history.begin(request)
        try:
            failures = 0
            while failures < _MALFORMED:
                said, calls, cut = self._think(tools)
                if not calls:
                    return said
                self.remark(said)
                ran = [self._act(tools, call, cut) for call in calls]
                failures = 0 if any(ran) else failures + 1
                while words := self.interjection():
                    self._history.messages.append({"role": "user", "content": words})
        finally:
            self._history.save()
        raise TurnEnded(
            f"The model made malformed tool calls {_MALFORMED} times in a row. Try a stronger model."
        )

    def _equip(self) -> AgentTools:
        tools = AgentTools(self)
        role = _ROLE.format(cwd=self.plan.cwd) if self.launch.own_tools else ""
        parts = (role, tools.instructions, tools.project_instructions(), self.launch.instructions)
        self._system = "\n\n".join(filter(None, parts))
        if not self._model:
            self._listed = self._client.models()
            self._model = self._listed[0] if len(self._listed) == 1 else endpoint.ANY_MODEL
        self._tools = tools
        return tools

    def _think(self, tools: AgentTools) -> tuple[str, list[FunctionCall], bool]:
        """The model's next text and calls, and whether they were cut off."""
        self.spend(0)
        reply, said, calls = self._ask(tools)
        for call in calls:
            if self._needs_new_id(call, calls):
                call.id = os.urandom(_ID_LENGTH).hex()[:_ID_LENGTH]
        message: Json = {"role": "assistant", "content": said}
        if self._returns_thinking:
            message |= reply.thinking
        if calls:
            message["tool_calls"] = list(map(_as_sent, calls))
        self._history.messages.append(message)
        self._count(reply)
        return said, calls, reply.cut

    def _ask(self, tools: AgentTools) -> tuple[Completion, str, list[FunctionCall]]:
        left = self._cap if self.launch.tokens is None else self.launch.tokens - self.tokens + 1
        cap = min(self._cap, left)
        reply = self._client.complete(lambda: self._body(tools, cap), cap, self._adapt)
        said, calls = reply.result(tools.names)
        if SMALLEST_CONTEXT <= reply.tokens_read < self._sent / _MOST_CHARACTERS:
            self.notify(_DROPPED)
        if calls or said.removesuffix(text.CUT).strip():
            if reply.ran_out_of_context:
                self.notify(_CUT_BY_CONTEXT)
        elif reply.ran_out_of_context:
            self._count(reply)
            self._make_room()
            return self._ask(tools)
        elif cause := _why_empty(reply):
            self._count(reply)
            raise TurnEnded(cause)
        return reply, said, calls

    def _count(self, reply: Completion) -> None:
        self.spend(reply.usage or self._sent // CHARACTERS + reply.tokens)

    def _make_room(self) -> None:
        if not self._history.shrink():
            self._history.take_back()
            raise TurnEnded(_NO_ROOM)

    def _needs_new_id(self, call: FunctionCall, calls: list[FunctionCall]) -> bool:
        """A server's own ids may be missing or short, or may repeat."""
        return (
            len(call.id) < _ID_LENGTH
            or bool(self.calls.get(call.id))
            or sum(other.id == call.id for other in calls) > 1
        )

    def _act(self, tools: AgentTools, call: FunctionCall, cut: bool) -> bool:
        self.check_killed()
        try:
            result, ran = tools.run(call), True
        except BadCall as error:
            result, ran = str(error), False
            if cut:
                result += " Your reply was cut off: do less in one call."
        self._history.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        self.check_killed()
        return ran

    def _body(self, tools: AgentTools, cap: int) -> bytes:
        system, body = self._system, {"model": self._model, "stream": self._streams}
        optional: Json = {self._cap_name: cap} if self._cap_name else {}
        if self._wants_usage and self._streams:
            optional["stream_options"] = {"include_usage": True}
        if not self._reasons:
            optional["reasoning_effort"] = "none"
        if self._schema:
            shape = {"name": "answer", "strict": True, "schema": self._schema}
            optional["response_format"] = {"type": "json_schema", "json_schema": shape}
        if tools.offered and self._native_tools:
            optional["tools"] = tools.offered
        elif tools.offered:
            listed = "\n".join(
                msgspec.json.encode(tool["function"]).decode() for tool in tools.offered
            )
            example = as_text({"function": {"name": "NAME", "arguments": "{...}"}})
            system = f"{system}\n\n{_BY_TEXT.format(example=example, tools=listed)}".lstrip()
        opening = [{"role": "system", "content": system}] if system else []
        data = msgspec.json.encode(
            {**body, **optional, "messages": opening + self._history.rendered(self._native_tools)}
        )
        self._sent = len(data)
        return data

    def _adapt(self, status: int | None, detail: str) -> bool:
        """Change the request to one that this server may take. False if its complaint is about something else."""
        said = detail.lower()
        if status not in (400, 404, 413, 422, 500, 501):
            return False
        if self._schema and _NO_SCHEMA.search(said):
            self._schema = None
        elif self._cap_name and (self._cap_name in said or "in the completion" in said):
            renamed = (
                self._cap_name == "max_tokens"
                and "max_completion_tokens" in said
                and not _FULL.search(said)
            )
            self._cap_name = "max_completion_tokens" if renamed else None
        elif status == 413 or _FULL.search(said):
            self._make_room()
        elif "reasoning_effort" in said and not self._reasons:
            raise TurnEnded(
                f"{self.endpoint.failure(status, detail)} Or use `--runner codex` for this model."
            )
        elif "reasoning_effort" in said and _TOOLS.search(said):
            self._reasons = False
            self.notify(_NO_REASONING)
        elif self._wants_usage and "stream_options" in said:
            self._wants_usage = False
        elif self._streams and "verified to stream" in said:
            self._streams = False
        elif (
            "reasoning" in said and _UNKNOWN_FIELD.search(said) and self._history.forget_thinking()
        ):
            self._returns_thinking = False
        elif self._native_tools and _TOOLS.search(said):
            self._native_tools = False
            self.notify(_AS_TEXT)
        elif (
            not self.launch.model
            and self._model == endpoint.ANY_MODEL
            and "model" in said
            and status < 500
        ):
            listed = (
                f" It lists: {', '.join(self._listed[:_MODELS_NAMED])}." if self._listed else ""
            )
            raise Unavailable(
                f"The endpoint at {self.endpoint.place} needs a model's name.{listed}",
                "Use --model.",
            )
        else:
            return False
        return True


def _why_empty(reply: Completion) -> str | None:
    """None if the model simply had nothing more to say."""
    if reply.cut:
        return _SPENT.format(cap=reply.cap)
    if reply.finish == "content_filter":
        return endpoint.FILTERED
    return _ONLY_THOUGHT if reply.thought else None


def _as_sent(call: FunctionCall) -> Json:
    """A call for the conversation. Some servers refuse one that holds malformed arguments, even their own."""
    try:
        arguments = msgspec.json.encode(msgspec.json.decode(call.arguments, type=Json)).decode()
    except (ValueError, RecursionError):
        arguments = "{}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"
    signed = {"extra_content": call.extra_content} if call.extra_content else {}
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": name, "arguments": arguments},
        **signed,
    }
