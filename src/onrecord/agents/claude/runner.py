"""Claude Code: `claude -p`, with stream-json both ways.

Hooks from files are off, since a project's hook can rewrite the reply. Ours are callbacks over the same socket as the
events: they give each call's folder, and the detail that tells exit 0 from the exits that Claude Code counts as
success. A shell wrapper would give the same, but through a channel that every command could write to.

Claude Code counts exit 1 from `grep`, `diff`, `test` and `find` as success; the receipt says 1. It reports a response's
full output tokens only at the end of a turn. `WebFetch` reaches only allowed hosts, and skips its check of a domain.
"""

import re
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from onrecord.agents.boxed import TOOLS_NAME, TOOLS_URL, TurnEnded
from onrecord.agents.claude import belongings, route
from onrecord.agents.claude.live import LiveCalls
from onrecord.agents.claude.question import answer
from onrecord.agents.claude.settings import ClaudeSettings
from onrecord.agents.endpoint import TOKEN_COUNTS, Route
from onrecord.agents.home import Home
from onrecord.agents.mcp_servers import ServerEntry
from onrecord.agents.program import Json, Program
from onrecord.agents.question import ModelReply, OnCall, Question
from onrecord.agents.session import Launch
from onrecord.box.environment.absences import Absence
from onrecord.box.folders import Scratch
from onrecord.box.plan import MODEL_URL, PLACEHOLDER, Mount, Plan
from onrecord.box.sandbox.layout import HOME
from onrecord.environment import Environment
from onrecord.logs.places import claude_home
from onrecord.turn import State

GRACE = 5.0  # seconds that a turn waits, after its reply, for a command in the background

_SERVERS = ".claude/onrecord-mcp.json"
_MODELS = (
    "ANTHROPIC_MODEL",
    *(f"ANTHROPIC_DEFAULT_{size}_MODEL" for size in ("OPUS", "SONNET", "HAIKU")),
)
# An endpoint may depend on these.
_GATEWAY = (
    "ANTHROPIC_BETAS",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
)
_ENV = {
    "ANTHROPIC_BASE_URL": MODEL_URL,
    "IS_SANDBOX": "1",  # lets root skip permission prompts
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "CLAUDE_CODE_EAGER_FLUSH": "1",  # the conversation is on disk before its result is sent
    "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
}
# These would move the work out of the project's folder, wait for a person, or start a turn that nobody asked for.
_NOT_HERE = "EnterWorktree,ExitWorktree,EnterPlanMode,AskUserQuestion,ScheduleWakeup"
_BACKGROUND = "Background commands may be ended soon after you reply. Wait for any result that you need first."
_NEEDS_APPROVAL = (
    "A setting (permissions.disableBypassPermissionsMode) keeps Claude Code's permission prompts on, "
    "and nobody is there to answer them. Calls that no `allow` rule covers are denied."
)
_HOOKS = {
    name: [{"hookCallbackIds": [name]}]
    for name in ("PreToolUse", "PostToolUse", "PostToolUseFailure")
}
_MID_REPLY = {"rate_limit": 429, "overloaded": 529}  # failures in a stream, which have no status
_TOTALS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")


class Runner(Program):
    name, title, package = "claude", "Claude Code", "@anthropic-ai/claude-code"
    calls: LiveCalls

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.calls = LiveCalls()
        self._settings = ClaudeSettings(launch.project)
        self._access = route.for_box(self._settings, sign_in=launch.sign_in)
        self.endpoint = self._access.endpoint
        self.secrets = self.endpoint.secrets
        self._asked: str | None = None  # the request's id, until the program takes it up
        self._replied = self._tells_state = False
        self._tasks: dict[str, str | None] = {}  # those in the background, and their types
        self._grace_ends: float | None = None
        self._said: list[str] = []  # since the last call or result
        self._counted: dict[str, int] = {}  # tokens of each message since the last result

    @classmethod
    def credentials(cls) -> tuple[bool, bool]:
        return bool(route.key_source(ClaudeSettings())), (claude_home() / route.SIGN_IN).exists()

    @classmethod
    def question_route(cls, name: str, question: Question | None) -> Route:
        return route.unboxed(ClaudeSettings())

    @classmethod
    def answer(cls, name: str, question: Question, on_call: OnCall) -> ModelReply:
        return answer(question, on_call)

    @classmethod
    def known_servers(cls, project: Path | None) -> dict[str, ServerEntry]:
        return belongings.servers(project)

    @classmethod
    def absences(cls, project: Path, environment: Environment) -> Iterator[Absence]:
        yield from super().absences(project, environment)
        yield from belongings.absences(project, [project / name for name in environment.mount])

    def prepare(self, plan: Plan) -> Plan:
        plan = super().prepare(plan)
        if not (files := belongings.policy_files()):
            return plan
        folder = self.cleanup.enter_context(Scratch()).path
        for name, content in files.items():
            (folder / name).write_bytes(content)
        lent = (Mount(folder / name, belongings.POLICY / name) for name in files)
        return replace(plan, mounts=(*plan.mounts, *lent))

    def furnish(self, home: Home) -> None:
        if stored := self._access.sign_in:
            home.write(f".claude/{route.SIGN_IN}", msgspec.json.encode({"claudeAiOauth": stored}))
            self.cleanup.callback(home.remove, f".claude/{route.SIGN_IN}")
        if self.launch.personal:
            belongings.furnish(home, self.launch)
        if self.servers:  # in a file, since anyone on this machine can read a command line
            settings = {name: server.settings for name, server in self.servers.items()}
            home.write(_SERVERS, msgspec.json.encode({"mcpServers": settings | self._own_server()}))
            self.cleanup.callback(home.remove, _SERVERS)

    def environment(self) -> dict[str, str]:
        variable, own = self._access.variable, self._settings.env
        passed = _GATEWAY + (_MODELS if self.launch.personal else ())
        env = _ENV | ({variable: PLACEHOLDER} if variable else {})
        return env | {name: own[name] for name in passed if own.get(name)}

    def options(self) -> dict[str, str | None]:
        """Those that the terminal interface takes too."""
        launch = self.launch
        servers = msgspec.json.encode({"mcpServers": self._own_server()}).decode()
        if self.servers:
            servers = str(HOME / _SERVERS)
        return {
            "mcp-config": servers if launch.tools or self.servers else None,
            "model": launch.model,
            "resume": launch.resume,
        }

    def _own_server(self) -> Json:
        server = {"type": "http", "url": TOOLS_URL, "alwaysLoad": True}
        return {TOOLS_NAME: server} if self.launch.tools else {}

    def command(self) -> tuple[list[str], dict[str, str]]:
        launch, env = self.launch, self.environment()
        # A project's settings can set variables too; these outrank them.
        settings = {
            "env": env,
            "disableAllHooks": True,
            "disableRemoteControl": True,
            "sandbox": {"enabled": False},  # it cannot be made in the box, which takes its place
            # It asks api.anthropic.com, and so would fail for an allowed host too.
            "skipWebFetchPreflight": True,
        }
        options = {
            "input-format": "stream-json",
            "output-format": "stream-json",
            "settings": msgspec.json.encode(settings).decode(),
            "disallowed-tools": _NOT_HERE,
            **self.options(),
        }
        flags = [
            "-p",
            "--verbose",
            "--replay-user-messages",
            "--dangerously-skip-permissions",
            "--strict-mcp-config",
        ]
        if not launch.own_tools:
            flags += ["--tools=", "--disable-slash-commands"]
        return flags + [f"--{name}={value}" for name, value in options.items() if value], env

    def start(self) -> None:
        super().start()
        added = "\n\n".join(
            filter(None, [self.launch.instructions, _BACKGROUND if self.launch.own_tools else ""])
        )
        setup = {"subtype": "initialize", "hooks": _HOOKS, "appendSystemPrompt": added}
        self.send(type="control_request", request_id="start", request=setup)

    def begin(self, request: str) -> None:
        if not request.strip():  # Claude Code would say nothing at all
            raise TurnEnded("The request is empty. Say what the agent should do.")
        self._asked, self._replied, self._grace_ends = str(uuid.uuid4()), False, None
        named = re.match(r"/([\w:-]{1,100})(\s|$)", request)
        is_command = bool(named and belongings.has_command(named[1], self.launch.project))
        # client_composed: a leading "/" is no command, and "@file" attaches nothing.
        self.send(
            type="user",
            uuid=self._asked,
            message={"role": "user", "content": request},
            client_composed=not is_command,
        )

    def interject(self, words: str) -> None:
        """Claude Code queues it, and gives it to the model with the next call's result."""
        self.begin(words)

    def take(self, event: Json) -> None:
        match event.get("type"), event.get("subtype"):
            case "control_request", _:
                self._called_back(event["request_id"], event["request"])
            case "user", _ if event.get("isReplay"):
                if event.get("uuid") == self._asked:
                    self._asked = None
            case ("assistant" | "user", _) | ("system", "task_notification"):
                if event["type"] == "assistant" and not event.get("parent_tool_use_id"):
                    self._spoke(event["message"]["content"])
                for receipt in self.calls.event(event):
                    self.show(receipt)
                if event["type"] == "assistant" and not event.get("error"):
                    self._count(event["message"])
            case "result", _:
                self._result(event)
            case "system", _:
                self._notice(event)

    def _spoke(self, blocks: list[Json]) -> None:
        """Text is known for a remark only once a call follows. Until then it may be a draft."""
        for block in blocks:
            if block["type"] == "text":
                self._said.append(block["text"])
            elif block["type"] == "tool_use":
                self._remark_said()

    def _remark_said(self) -> None:
        self.remark("\n\n".join(self._said))
        self._said.clear()

    def _notice(self, event: Json) -> None:
        match event["subtype"]:
            case "init":
                self.session = event["session_id"]
                asks = event.get("permissionMode") not in (None, "bypassPermissions")
                if asks and self.launch.own_tools:
                    self.notify(_NEEDS_APPROVAL)
            case "api_retry":
                status = event.get("error_status") or _MID_REPLY.get(event.get("error", ""))
                self.retrying(event["attempt"], status, wait=event.get("retry_delay_ms", 0) / 1000)
            case "background_tasks_changed":
                if {task["task_id"] for task in event["tasks"]} - self._tasks.keys():
                    self._grace_ends = None
                self._tasks = {task["task_id"]: task.get("task_type") for task in event["tasks"]}
            case "session_state_changed":
                self._tells_state, self.finish_at = True, None
                if event["state"] == "idle" and self._replied:
                    self._idle()

    def _idle(self) -> None:
        """No subagent is at work. A background command that ends or prints may wake the model for another reply."""
        self._grace_ends = self._grace_ends or time.monotonic() + GRACE
        if self._tasks:
            self.finish_at = self._grace_ends
            return
        self.finish_at = time.monotonic()
        for receipt in self.calls.receipts:
            if receipt.state is State.RUNNING:
                self.note(replace(receipt, state=State.UNKNOWN))

    def _called_back(self, request_id: str, request: Json) -> None:
        answer: Json = {"subtype": "error", "error": "Nobody is here to ask."}
        try:
            if request.get("subtype") == "hook_callback":
                answer = {"subtype": "success", "response": {}}
                if not request["input"].get("agent_id"):  # the hook may come before the stream
                    self._remark_said()
                if receipt := self.calls.hook(request["input"]):
                    self.show(receipt)
        finally:
            self.send(type="control_response", response={"request_id": request_id, **answer})

    def _count(self, message: Json) -> None:
        """A message arrives once for each of its blocks, and before its output has been counted in full."""
        self.has_answered = True
        before = self._counted.get(message["id"], 0)
        now = max(before, sum(message["usage"].get(key) or 0 for key in TOKEN_COUNTS))
        self._counted[message["id"]] = now
        self.spend(now - before)

    def _result(self, event: Json) -> None:
        models = (event.get("model_usage_since_last_result") or {}).values()
        if costs := [usage["costUSD"] for usage in models if "costUSD" in usage]:
            self.cost = (self.cost or 0) + sum(costs)
        self._said.clear()
        if event.get("is_error"):
            said = event.get("result") or " ".join(
                map(str, event.get("errors") or [event.get("subtype")])
            )
            status = event.get("api_error_status")
            raise self.failed(status, said.removeprefix(f"API Error: {status} "))
        if self._asked is None:  # otherwise it answers a background command of an earlier turn
            self.draft, self._replied = event.get("result") or "", True
        counted, self._counted = sum(self._counted.values()), {}
        self.spend(sum(usage.get(key) or 0 for usage in models for key in _TOTALS) - counted)
        if self._replied and not self._tells_state and "local_agent" not in self._tasks.values():
            self._idle()  # an older version, which never says that it is idle
