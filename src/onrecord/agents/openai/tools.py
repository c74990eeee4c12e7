"""The `openai` runner's tools. Even a file is read and written by a command in the box, so no link leads outside."""

import base64
from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.boxed import TOOLS_NAME, Boxed, TurnEnded
from onrecord.agents.openai.reply import FunctionCall, Json
from onrecord.agents.shell import observe
from onrecord.logs.calls import text_of
from onrecord.turn import Kind, Receipt, Source, State

SHOWN = 16 * limits.KB  # of one result, to the model
_FILE_SECONDS = 60
_LONGEST_PATH = 4096
_MORE = "more_tools"
_MORE_DOES = (
    "Get onrecord's own tools, to post, push, or create and follow other runs. Most jobs need none."
)
_FETCH = 'test -f "$1" -a -r "$1" || { echo "$1 is not a readable file."; exit 1; }; '
_FETCH += f'head -c {limits.FILE + 1} "$1" | base64'  # a command's output comes back as text
_STORE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'


class Shell(Struct):
    """Run a bash command in the project's folder. What it starts ends with it. `timeout` is in seconds."""

    command: str
    timeout: float = 600


class Read(Struct):
    """Read a text file. A long one comes in parts: `line` is the first line wanted."""

    path: str
    line: int = 1


class Write(Struct):
    """Create or replace a file."""

    path: str
    content: str


class Edit(Struct):
    """Replace the text `old`, which must occur exactly once in the file, with `new`."""

    path: str
    old: str
    new: str


_OWN: dict[str, type[Shell | Read | Write | Edit]] = {
    "shell": Shell,
    "read": Read,
    "write": Write,
    "edit": Edit,
}
_TYPES: dict[object, str] = {str: "string", int: "integer", float: "number"}


class BadCall(Exception):
    """A call that cannot be run. Says what the model should do instead."""


class _Failed(Exception):
    pass


class AgentTools:
    def __init__(self, runner: Boxed) -> None:
        self._runner = runner
        self._own = _OWN if runner.launch.own_tools else {}
        self._served: dict[str, str] = {}  # a name as offered -> as the MCP server knows it
        self.instructions = ""
        self._held_back: list[Json] = []
        self.offered = [
            _function(name, tool.__doc__ or "", _schema(tool)) for name, tool in self._own.items()
        ]
        if runner.launch.tools:
            self._list_served(runner.launch.tools)
        if runner.launch.tools_on_request and self._served:
            # Their descriptions are seven times as long as the rest, and a local model's context is small.
            self._held_back = self.offered[len(self._own) :]
            no_arguments = {"type": "object", "properties": {}}
            self.offered[len(self._own) :] = [_function(_MORE, _MORE_DOES, no_arguments)]

    @property
    def names(self) -> list[str]:
        return [*self._own, *self._served, *([_MORE] if self._held_back else [])]

    def run(self, call: FunctionCall) -> str:
        """Make a call, leaving a receipt. Gives the result for the model."""
        if self._held_back and call.name == _MORE:
            self.offered[len(self._own) :] = self._held_back
            return f"You now have: {', '.join(self._served)}."
        started = Receipt(
            id=call.id, kind=Kind.OTHER, state=State.RUNNING, source=Source.OBSERVED, tool=call.name
        )
        try:
            given = self._parse(call)
        except BadCall as error:
            self._runner.note(replace(started, state=State.DENIED, ok=False, output=str(error)))
            raise
        if isinstance(given, dict):
            return self._call_served(started, self._served[call.name], given)
        started = replace(started, kind=Kind(call.name), cwd=str(self._runner.plan.cwd))
        if isinstance(given, Shell):
            ended = observe(
                self._runner, replace(started, command=given.command), max(given.timeout, 0.1)
            )
            how = (
                f"Killed after {given.timeout:g} s."
                if ended.exit_code is None
                else f"Exit code {ended.exit_code}"
            )
            return f"{how}\n{text.cut(ended.output, SHOWN)}"
        return self._file_call(
            replace(started, path=str(self._runner.plan.cwd / given.path)), given
        )

    def project_instructions(self) -> str:
        try:
            return text.cut(text.decode(self._fetch("./AGENTS.md")), SHOWN) if self._own else ""
        except _Failed:
            return ""

    def _parse(self, call: FunctionCall) -> Shell | Read | Write | Edit | Json:
        if call.name not in self._own and call.name not in self._served:
            names = ", ".join(self.names) or "none"
            raise BadCall(
                f"Not run: there is no tool named {call.name[:64]!r}. The tools are: {names}."
            )
        try:
            given = msgspec.json.decode(call.arguments.strip() or "{}", type=Json)
            if call.name in self._served:
                return given
            parsed = msgspec.convert(
                {k: v for k, v in given.items() if v is not None}, _OWN[call.name], strict=False
            )
        except (ValueError, RecursionError) as error:
            raise BadCall(
                f"Not run: {error}. Give the arguments as one JSON object, and try again."
            ) from None
        if "\0" in (parsed.command if isinstance(parsed, Shell) else parsed.path):
            raise BadCall("Not run: a command or a path cannot hold a NUL character.")
        return parsed

    def _file_call(self, started: Receipt, given: Read | Write | Edit) -> str:
        self._runner.note(started)
        path, partial, ok = started.path or "", False, True
        try:
            if len(path) > _LONGEST_PATH:
                raise _Failed("That path is too long.")
            if isinstance(given, Read):
                said, partial = _window(text.decode(self._fetch(path)), max(given.line, 1))
            else:
                content = (
                    given.content.encode()
                    if isinstance(given, Write)
                    else _edited(self._fetch(path), given)
                )
                self._command(_STORE, path, content)
                said = f"Wrote {given.path}."
        except _Failed as error:
            said, ok = f"Failed: {error}", False
        self._runner.note(replace(started, state=State.EXITED, ok=ok, output=said, partial=partial))
        return said

    def _fetch(self, path: str) -> bytes:
        pieces: list[str] = []
        self._command(_FETCH, path, on_output=pieces.append)
        try:
            content = base64.b64decode("".join(pieces))
        except ValueError:
            raise _Failed(f"{path} cannot be read.") from None
        if len(content) > limits.FILE:
            raise _Failed("The file is too large for this tool. Use the shell.")
        return content

    def _command(
        self,
        script: str,
        path: str,
        stdin: bytes = b"",
        on_output: Callable[[str], None] | None = None,
    ) -> None:
        argv = ["sh", "-c", script, "sh", path]
        env = {"PATH": "/usr/bin:/bin"}  # no program that the agent could replace
        done = self._runner.box.run(
            argv, stdin=stdin, timeout=_FILE_SECONDS, on_output=on_output, env=env
        )
        self._runner.check_killed()
        if done.exit_code != 0:
            raise _Failed(text.cut(done.output.strip(), limits.KB) or "It took too long.")

    def _list_served(self, tools: Callable[[bytes], bytes | None]) -> None:
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "onrecord", "version": "1"},
        }
        self.instructions = self._rpc("initialize", hello).get("result", {}).get("instructions", "")
        tools(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
        listed = self._rpc("tools/list", {})
        if "result" not in listed:
            raise TurnEnded(f"The run's tools could not be listed: {listed.get('error')}")
        for tool in listed["result"]["tools"]:
            name = f"{TOOLS_NAME}_{tool['name']}" if tool["name"] in self._own else tool["name"]
            self._served[name] = tool["name"]
            self.offered.append(_function(name, tool.get("description", ""), tool["inputSchema"]))

    def _call_served(self, started: Receipt, name: str, given: Json) -> str:
        command = text.cut(msgspec.json.encode(given).decode(), 2 * limits.KB)
        started = replace(started, tool=f"mcp__{TOOLS_NAME}__{name}", command=command)
        self._runner.note(started)
        answer = self._rpc("tools/call", {"name": name, "arguments": given})
        result = answer.get("result") or {
            "isError": True,
            "content": answer.get("error", {}).get("message"),
        }
        said, ok = text_of(result.get("content")), not result.get("isError")
        self._runner.note(replace(started, state=State.EXITED, ok=ok, output=said))
        return text.cut(said if ok else f"Failed: {said}", SHOWN)

    def _rpc(self, method: str, params: Json) -> Json:
        message = msgspec.json.encode(
            {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        )
        answer = self._runner.launch.tools(message) if self._runner.launch.tools else None
        return msgspec.json.decode(answer or b"{}", type=Json)


def _function(name: str, description: str, schema: Json) -> Json:
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": schema},
    }


def _schema(tool: type[Struct]) -> Json:
    fields = msgspec.structs.fields(tool)
    properties = {field.name: {"type": _TYPES[field.type]} for field in fields}
    return {
        "type": "object",
        "properties": properties,
        "required": [field.name for field in fields if field.required],
    }


def _window(content: str, first: int) -> tuple[str, bool]:
    """As much as the model is shown, from a line on, and whether that is less than the file."""
    rest = "\n".join(content.split("\n")[first - 1 :])
    if len(rest) <= SHOWN:
        return rest, first > 1
    shown = rest[:SHOWN].rpartition("\n")[0] or rest[:SHOWN]
    following = first + shown.count("\n") + 1
    return f"{shown}\n{text.CUT} Read on from line {following}.", True


def _edited(content: bytes, edit: Edit) -> bytes:
    old, new = edit.old.encode(), edit.new.encode()
    if (
        b"\r\n" in content
        and b"\r" not in old + new
        and content.count(b"\n") == content.count(b"\r\n")
    ):
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    if (found := content.count(old) if old else 0) != 1:
        raise _Failed(
            f"`old` occurs {text.count(found, 'time')} in {edit.path}. It must occur exactly once."
        )
    return content.replace(old, new)
