"""Codex's items, as receipts: those of `exec --json`, of a rollout, and the `*_end` events of older rollouts.

Only what Codex itself wrote is read here. In code mode, the tool output in the model's conversation is whatever the
model's script chose to print, so it is never a receipt.
"""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.logs.calls import arguments_text, mapping, mappings, text_of, whole_number, word
from onrecord.turn import Kind, Receipt, Source, State

_SHELL = re.compile(r"(?:\S{0,200}[/\\])?(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell)(?:\.exe)?")
_WRAPPED = re.compile(r"(\S{1,220}) -l?c ")
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.M)
_VERBS = {"add": "Add", "update": "Update", "delete": "Delete"}
_STATES = {"in_progress": State.RUNNING, "inProgress": State.RUNNING, "declined": State.DENIED}
_SPLIT = 64 * limits.KB  # a longer command stays wrapped: shlex is slow


def receipt_from(item: Mapping[str, Any], source: Source, cwd: str | None = None) -> Receipt | None:
    """The receipt for a started or completed item. None for an item that is not a call, such as a message."""
    name = str(item.get("type")).replace("_", "").lower()
    if name not in _READERS:
        return None
    status = word(item.get("status")) or "completed"
    state = _STATES.get(status, State.EXITED)
    succeeded = status == "completed" and item.get("success") is not False
    blank = Receipt(
        id=str(item.get("call_id") or item.get("id")),
        kind=Kind.OTHER,
        state=state,
        source=source,
        cwd=_folder(word(item.get("cwd"))) or cwd,
        ok=None if state is State.RUNNING else succeeded,
    )
    return _READERS[name](blank, item)


def command_from(command: object) -> str:
    """The command as the model gave it, without the shell that Codex starts for it."""
    if isinstance(command, list):
        words = [str(part) for part in command]
        wrapped = (
            len(words) >= 3
            and words[-2] in ("-lc", "-c", "-Command")
            and _SHELL.fullmatch(words[0])
        )
        return words[-1] if wrapped else shlex.join(words)
    line = word(command) or ""
    if len(line) < _SPLIT and (found := _WRAPPED.match(line)) and _SHELL.fullmatch(found[1]):
        try:
            words = shlex.split(line[found.end() :])
        except ValueError:
            return line
        if len(words) == 1:
            return words[0]
    return line


def patched(receipt: Receipt, patch: str) -> Receipt:
    """The receipt as an edit of the files that a patch names."""
    changes: list[tuple[str, str]] = []
    for verb, path in _PATCHED.findall(patch):
        if verb == "Move to" and changes:
            changes[-1] = ("delete", changes[-1][1])
        changes.append(("add" if verb == "Move to" else verb.split()[0].lower(), path.strip()))
    return _edit(receipt, changes)


def _command(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    code = whole_number(item.get("exit_code"))
    output = word(item.get("aggregated_output")) or "".join(
        word(item.get(key)) or "" for key in ("stdout", "stderr")
    )
    # -1 means that it was still running when its turn ended.
    killed = code == -1 and receipt.state is State.EXITED
    return replace(
        receipt,
        kind=Kind.SHELL,
        tool="exec_command",
        state=State.KILLED if killed else receipt.state,
        command=command_from(item.get("command")),
        exit_code=None if code == -1 else code,
        ok=receipt.ok if code is None else code == 0,
        output=text.cut(output, limits.OUTPUT),
    )


def _file_change(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    listed = item.get("changes")
    if isinstance(listed, dict):
        listed = [
            {"path": path, **change} for path, change in listed.items() if isinstance(change, dict)
        ]
    changes: list[tuple[str, str]] = []
    for change in mappings(listed):
        if path := word(change.get("path")):
            moved = word(change.get("move_path"))
            verb = (
                word(change.get("kind"))
                or word(change.get("type"))
                or next(iter(change.keys() & _VERBS), "update")
            )
            changes += [("delete", path), ("add", moved)] if moved else [(verb, path)]
    listing = "".join(
        f"{'M' if verb == 'update' else verb[:1].upper()} {path}\n" for verb, path in changes
    )
    said = word(item.get("stdout")) or word(item.get("stderr")) or (listing if receipt.ok else "")
    return _edit(replace(receipt, output=text.cut(said, limits.OUTPUT)), changes)


def _edit(receipt: Receipt, changes: Iterable[tuple[str, str]]) -> Receipt:
    verbs = {path: _VERBS.get(verb, "Update") for verb, path in changes}
    first, *others = verbs or [""]
    return replace(
        receipt,
        kind=Kind.WRITE if set(verbs.values()) == {"Add"} else Kind.EDIT,
        tool="apply_patch",
        command="\n".join(
            ["apply_patch", *(f"*** {verb} File: {path}" for path, verb in verbs.items())]
        ),
        path=first or None,
        changed=tuple(others),
    )


def _tool(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    call = mapping(item.get("invocation")) or item
    wrapped = mapping(item.get("result"))
    result = mapping(wrapped.get("Ok", wrapped))
    failed = item.get("error") or result.get("isError") or result.get("is_error") or "Err" in result
    server, tool = word(call.get("server")), word(call.get("tool")) or ""
    return replace(
        receipt,
        tool=f"mcp__{server}__{tool}" if server else tool,
        command=arguments_text(call.get("arguments")),
        ok=False if failed else receipt.ok,
        output=text.cut(text_of(result.get("content") or item.get("content_items")), limits.OUTPUT),
    )


def _web(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    action = mapping(item.get("action"))
    asked = word(action.get("url")) or word(item.get("query")) or word(action.get("query"))
    return replace(receipt, kind=Kind.WEB, tool="web_search", command=asked)


def _image(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    return replace(receipt, kind=Kind.READ, tool="view_image", path=_folder(word(item.get("path"))))


def _subagent(receipt: Receipt, item: Mapping[str, Any]) -> Receipt:
    states = map(mapping, mapping(item.get("agents_states")).values())
    reports = (word(state.get("message") or state.get("completed")) for state in states)
    return replace(
        receipt,
        kind=Kind.SUBAGENT,
        tool=word(item.get("tool")) or "",
        command=word(item.get("prompt")),
        output=text.cut("\n".join(filter(None, reports)), limits.OUTPUT),
    )


def _folder(place: str | None) -> str | None:
    if not place or not place.startswith("file://"):
        return place
    place = place.removeprefix("file://")
    if "%" in place:
        from urllib.parse import unquote

        return unquote(place)
    return place


_READERS = {
    name: reader
    for names, reader in (
        ("commandexecution execcommandend", _command),
        ("filechange patchapplyend", _file_change),
        ("mcptoolcall mcptoolcallend dynamictoolcall", _tool),
        ("websearch websearchcall", _web),
        ("imageview", _image),
        ("collabtoolcall collabagenttoolcall", _subagent),
    )
    for name in names.split()
}
