"""A tool call as the protocol reports it, and its receipt."""

import re
import shlex
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.boxed import TOOLS_NAME
from onrecord.logs.calls import (
    RANGE_ARGUMENTS,
    arguments_text,
    mapping,
    mappings,
    whole_number,
    word,
)
from onrecord.turn import Kind, Receipt, State

Json = dict[str, Any]

_KINDS = {
    "execute": Kind.SHELL,
    "read": Kind.READ,
    "edit": Kind.EDIT,
    "delete": Kind.EDIT,
    "move": Kind.EDIT,
    "search": Kind.SEARCH,
    "fetch": Kind.WEB,
}
_OUR_TOOL = re.compile(rf"(?:mcp_+)?{TOOLS_NAME}[-_/]+(\w+)")
# The protocol leaves a tool's input and output to each agent. These are the spellings in use.
_EXIT_CODES = ("exitCode", "exit_code", "exit")
_FOLDERS = ("cwd", "directory", "workdir")
_SUBAGENTS = ("subagent_type", "agent_type", "agent_name")


class ToolCall(Struct):
    """Each update replaces the fields that it has."""

    id: str  # of its receipt
    first: Json  # the update that announced it
    fields: Json = {}
    denied: bool = False

    def update(self, more: Json) -> None:
        self.fields |= {key: value for key, value in more.items() if value is not None}

    @property
    def has_ended(self) -> bool:
        return self.denied or self.fields.get("status") in ("completed", "failed")

    @property
    def title(self) -> str:
        return word(self.fields.get("title")) or ""

    @property
    def input(self) -> Json:
        return mapping(self.fields.get("rawInput"))

    @property
    def results(self) -> list[Json]:
        """The tables in which the agent, and not the command, says how it ended."""
        raw = mapping(self.fields.get("rawOutput"))
        terminal = mapping(self.fields.get("_meta")).get("terminal_exit")
        return [
            raw,
            mapping(raw.get("metadata")),
            *mappings(raw.get("contents")),
            mapping(terminal),
        ]

    @property
    def exit_code(self) -> int | None:
        return whole_number(_first(self.results, _EXIT_CODES))

    @property
    def paths(self) -> list[str]:
        named = (*mappings(self.fields.get("locations")), *mappings(self.fields.get("content")))
        return list(dict.fromkeys(path for each in named if (path := word(each.get("path")))))

    @property
    def output(self) -> str:
        raw = self.fields.get("rawOutput")
        return (
            said_in(self.fields)
            or word(raw)
            or word(_first([mapping(raw)], ("content", "output", "message")))
            or ""
        )


def said_in(update: Json) -> str:
    blocks = (mapping(each.get("content")) for each in mappings(update.get("content")))
    return "\n".join(said for block in blocks if (said := word(block.get("text"))))


def our_tool(name: str) -> str | None:
    """One of onrecord's own tools, as every runner's receipts spell it."""
    found = _OUR_TOOL.fullmatch(name)
    return f"mcp__{TOOLS_NAME}__{found[1]}" if found else None


def receipt_of(call: ToolCall, tool: str, cwd: str) -> Receipt:
    kind = _KINDS.get(call.fields.get("kind", ""), Kind.OTHER)
    receipt = Receipt(
        id=call.id,
        kind=kind,
        state=State.EXITED if call.has_ended else State.RUNNING,
        tool=text.one_line(tool, 80),
        ok=call.fields.get("status") == "completed" if call.has_ended else None,
        output=text.cut(call.output, limits.OUTPUT),
    )
    if call.denied:
        receipt = replace(receipt, state=State.DENIED)
    if ours := our_tool(tool):
        return replace(receipt, kind=Kind.OTHER, tool=ours, command=arguments_text(call.input))
    if kind is Kind.SHELL:
        return _command(call, replace(receipt, tool="shell", cwd=cwd))
    if call.input.keys() & _SUBAGENTS:
        return replace(receipt, kind=Kind.SUBAGENT, command=word(call.input.get("prompt")))
    paths = call.paths
    return replace(
        receipt,
        path=paths[0] if paths else None,
        command=word(_first([call.input], ("pattern", "query", "url"))),
        changed=tuple(paths[1:]) if kind is Kind.EDIT and receipt.ok else (),
        partial=kind is Kind.READ and bool(call.input.keys() & RANGE_ARGUMENTS),
    )


def _command(call: ToolCall, receipt: Receipt) -> Receipt:
    """`completed` says that the tool worked, which it does for a command that fails too."""
    given = call.input.get("command")
    command = shlex.join(map(str, given)) if isinstance(given, list) else word(given)
    receipt = replace(
        receipt,
        command=command or call.title,
        cwd=word(_first([*call.results, call.input], _FOLDERS)) or receipt.cwd,
    )
    if receipt.state is not State.EXITED:
        return receipt
    if (code := call.exit_code) is not None:
        return replace(receipt, exit_code=code, ok=code == 0)
    return replace(receipt, state=State.UNKNOWN, ok=None) if receipt.ok else receipt


def _first(tables: list[Json], keys: tuple[str, ...]) -> object:
    values = (table.get(key) for table in tables for key in keys)
    return next((value for value in values if value is not None), None)
