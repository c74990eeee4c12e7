"""Gemini CLI. It tells its client no exit code, so that is read from what it next tells its model."""

import os
import re
from collections import deque
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord.agents import settings_files
from onrecord.agents.acp import calls, jsonc, runner, targets
from onrecord.agents.acp.calls import ToolCall
from onrecord.agents.acp.meter import Meter
from onrecord.agents.acp.targets import GOOGLE, Target
from onrecord.agents.boxed import TOOLS_NAME
from onrecord.agents.home import Home
from onrecord.agents.program import Json
from onrecord.agents.session import Launch
from onrecord.box.plan import MODEL_URL, PLACEHOLDER
from onrecord.errors import Unavailable
from onrecord.logs.places import machine_settings
from onrecord.turn import Kind, Receipt, State

_VERTEX = "GOOGLE_GENAI_USE_VERTEXAI"
_SHELL, _SUBAGENT = "run_shell_command", "invoke_agent"
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*("[^"]*"|'[^']*'|[^#\n]*)""", re.M)
_FOLDER = re.compile(r"\[(?:current working directory|in) (.+?)\]")
_ENDING = re.compile(
    r"(?P<code>\nExit Code: (?P<number>\d{1,9}))?(?P<signal>\nSignal: \w+)?(\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+(\n</untrusted_context>)?\Z"
)


class _Auth(Struct, rename="camel"):
    selected_type: str = ""


class _Security(Struct):
    auth: _Auth = msgspec.field(default_factory=_Auth)


class _Settings(Struct):
    security: _Security = msgspec.field(default_factory=_Security)
    model: Json | str = ""


class Runner(runner.Runner):
    name, title, package = "gemini", "Gemini CLI", "@google/gemini-cli"
    notes = ".gemini/GEMINI.md"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.meter = Meter(lambda body: self._unread.extend(_shell_results(body)))
        self._unread: deque[tuple[str, str]] = deque()
        # A call -> its result, as the model was told it. Empty where two accounts differ.
        self._told: dict[str, str] = {}

    def find_target(self) -> Target:
        settings = _own_settings()
        given = _variables(self.launch.project)
        if settings.security.auth.selected_type == "vertex-ai" or given.get(_VERTEX) == "true":
            raise Unavailable(
                "Gemini CLI is set to use Vertex AI, which is not supported.",
                f"Choose the Gemini API key in its settings, and unset {_VERTEX}.",
            )
        is_bearer = given.get("GEMINI_API_KEY_AUTH_MECHANISM") == "bearer"
        headers = re.findall(
            r"([\w-]+) *: *(.*?) *(?:,(?= *[\w-]+ *:)|$)",
            given.get("GEMINI_CLI_CUSTOM_HEADERS", ""),
        )
        where = (targets.OPENAI if is_bearer else GOOGLE).at(
            given.get(GOOGLE.url_variable) or GOOGLE.hosted,
            GOOGLE.url_variable,
            given.get(GOOGLE.key_variable),
            GOOGLE.key_variable,
            tuple(headers),
        )
        own = settings.model if isinstance(settings.model, str) else settings.model.get("name")
        model = self.launch.model or given.get(GOOGLE.model_variable) or own
        return Target(GOOGLE, where, str(model) if model else None).checked(self.title)

    def own_notes(self) -> Path:
        return _folder() / "GEMINI.md"

    def furnish(self, home: Home) -> None:
        super().furnish(home)
        tools: Json = {"sandbox": False, "shell": {"enableInteractiveShell": False}}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "hooksConfig": {"enabled": False},
            "tools": tools if self.launch.own_tools else tools | {"core": ["mcp_*"]},
        }
        home.write(".gemini/settings.json", msgspec.json.encode(settings))

    def command(self) -> tuple[list[str], dict[str, str]]:
        model = [f"--model={self.target.model}"] if self.target.model else []
        return ["--acp", "--yolo", f"--allowed-mcp-server-names={TOOLS_NAME}", *model], {
            GOOGLE.url_variable: MODEL_URL,
            GOOGLE.key_variable: PLACEHOLDER,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def tool_name(self, call: ToolCall) -> str:
        return str(call.first["toolCallId"]).partition("__")[0]

    def receipt(self, call: ToolCall) -> Receipt:
        receipt = super().receipt(call)
        if receipt.tool == _SUBAGENT:
            return replace(receipt, kind=Kind.SUBAGENT)
        if receipt.kind is not Kind.SHELL:
            return receipt
        if folder := _FOLDER.match(calls.said_in(call.first)):
            receipt = replace(receipt, cwd=os.path.normpath(self.plan.cwd / folder[1]))
        if receipt.state is State.UNKNOWN:
            return ended(receipt, self._told.get(call.first["toolCallId"], ""))
        return replace(receipt, output="") if receipt.state is State.RUNNING else receipt

    def catch_up(self) -> None:
        while self._unread:
            name, told = self._unread.popleft()
            # A command can reach the model's port too, and tell of its own call before Gemini CLI does.
            if self._told.setdefault(name, told) != told:
                self._told[name] = ""
            if call := self.reported.get(name):
                self.report(call)
        super().catch_up()

    def begin(self, request: str) -> None:
        self._told.clear()
        super().begin(request)


def ended(receipt: Receipt, told: str) -> Receipt:
    """The receipt, with the ending that follows the output in what the model was told. Success has no line."""
    ending = _ENDING.search(told)
    if not ending:
        return receipt
    last_lines = ending["signal"] or ending["code"] or ""
    printed = f"\n{receipt.output.rstrip()}".endswith(last_lines)
    if last_lines and printed and not told[: ending.start()].endswith(last_lines.strip()):
        return receipt  # those may be the command's own words
    if ending["signal"]:
        return replace(receipt, state=State.KILLED)
    code = int(ending["number"] or 0)
    return replace(receipt, state=State.EXITED, exit_code=code, ok=code == 0)


def _shell_results(request: bytes) -> list[tuple[str, str]]:
    try:
        parts = msgspec.json.decode(request)["contents"][-1]["parts"]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return [
            (
                f"{_SHELL}__{each['id'].removeprefix(f'{_SHELL}__')}",
                str(each["response"].get("output")),
            )
            for each in results
            if each["name"] == _SHELL
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _folder() -> Path:
    return Path(targets.variable("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _own_settings() -> _Settings:
    """In Gemini CLI's order: the company's defaults, the user's settings, the company's."""
    machine = machine_settings("gemini-cli")
    paths = (
        machine / "system-defaults.json",
        _folder() / "settings.json",
        machine / "settings.json",
    )
    merged: Json = {}
    for path in paths:
        jsonc.load(path, _Settings)  # so that an error names its file
        merged = settings_files.overlaid(merged, jsonc.load(path, Json))
    return msgspec.convert(merged, _Settings)


def _variables(project: Path | None) -> dict[str, str]:
    """The environment, over the user's .env file. A project's may not choose the endpoint."""
    own = _assigned(_folder() / ".env") or _assigned(_folder().parent / ".env")
    given = own | {name: value.strip() for name, value in os.environ.items() if value.strip()}
    for folder in targets.project_folders(project):
        for path in (folder / ".gemini" / ".env", folder / ".env"):
            theirs = _assigned(path)
            for name in (GOOGLE.url_variable, _VERTEX):
                differs = theirs.get(name) not in (None, "", "false", given.get(name))
                if differs and not targets.variable(name):
                    raise targets.chosen_by_project(path, f"set {name} yourself")
    return given


def _assigned(path: Path) -> dict[str, str]:
    found = _ASSIGNMENT.findall(settings_files.read(path))
    return {name: value.strip().strip("\"'") for name, value in found}
