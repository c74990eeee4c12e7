"""Turns written as plain JSON, one a line: `id`, `agent`, `request`, `reply` and `calls`.

Any agent's log can be converted to this form. A key that is missing or has the wrong type is taken as absent.
"""

import re
from typing import Any

import msgspec

from onrecord.turn import Kind, Receipt, Source, State, Turn

_MAY_BE_CUT = 10  # with this many earlier calls, older ones may have been left out
_HEAD = 2500  # characters of an output in which a program says that the call still runs
_KINDS = {kind.value: kind for kind in Kind}
_STATES = {state.value: state for state in State}
_DENIED = re.compile(
    r"The user doesn't want to |Permission (?:to use|for this)|(?:exec command |patch )?rejected by|Hook \w+:\w+ denied"
)
_KILLED = re.compile(r"\[Request interrupted|aborted by user|.{0,80}[Cc]ommand timed out")
_RUNNING = re.compile(
    r"^(?:Process running with session ID|Command running in background|Async agent launched|Script running with)",
    re.M,
)


def turn_from(row: dict[str, Any]) -> Turn:
    calls = row.get("calls")
    receipts: list[Receipt] = []
    earlier: list[Receipt] = []
    for number, call in enumerate(calls if isinstance(calls, list) else (), 1):
        if isinstance(call, dict):
            (earlier if call.get("earlier_turn") else receipts).append(_receipt(call, f"c{number}"))
    name = row.get("id")
    return Turn(
        id=str(name) if isinstance(name, str | int) else "",
        agent=_text(row, "agent") or "",
        request=_text(row, "request") or "",
        reply=_text(row, "reply") or "",
        receipts=tuple(receipts),
        earlier=tuple(earlier),
        complete=row.get("complete") is not False,
        earlier_complete=row.get("earlier_complete", len(earlier) < _MAY_BE_CUT) is True,
        unprompted=row.get("unprompted") is True,
    )


def row_from(turn: Turn) -> dict[str, Any]:
    """The inverse of `turn_from`."""
    earlier = [_call(receipt) | {"earlier_turn": True} for receipt in turn.earlier]
    return {
        "id": turn.id,
        "agent": turn.agent,
        "request": turn.request,
        "reply": turn.reply,
        "calls": [*earlier, *map(_call, turn.receipts)],
        "complete": turn.complete,
        "earlier_complete": turn.earlier_complete,
        "unprompted": turn.unprompted,
    }


def _call(receipt: Receipt) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(receipt)
    del fields["source"]  # whoever reads a file cannot take its word for that
    return {key: value for key, value in fields.items() if value not in (None, "", ())}


def _receipt(call: dict[str, Any], name: str) -> Receipt:
    code, ok = _exit_code(call.get("exit_code")), call.get("ok")
    output = _text(call, "output") or ""
    ok = ok if isinstance(ok, bool) else None
    command = _text(call, "command")
    changed = paths if isinstance(paths := call.get("changed"), list) else []
    return Receipt(
        id=_text(call, "id") or name,
        kind=_KINDS.get(_text(call, "kind") or ("shell" if command else ""), Kind.OTHER),
        state=_STATES.get(_text(call, "state") or "") or _state(code, ok, output),
        source=Source.LOG,
        tool=_text(call, "tool") or "",
        cwd=_text(call, "cwd"),
        command=command,
        path=_text(call, "path"),
        exit_code=code,
        ok=ok,
        output=output,
        changed=tuple(path for path in changed if isinstance(path, str)),
        partial=call.get("partial") is True,
        subagent=_text(call, "subagent"),
    )


def _exit_code(value: object) -> int | None:
    """Converters also write 1 as "1" or 1.0, and dropping that would hide a failure."""
    if isinstance(value, str | float):
        written = re.fullmatch(r"(-?[0-9]{1,10})(?:\.0+)?", str(value).strip())
        return int(written[1]) if written else None
    return value if type(value) is int else None


def _state(code: int | None, ok: bool | None, output: str) -> State:
    if ok is False and code is None:
        if _DENIED.match(output):
            return State.DENIED
        return State.KILLED if _KILLED.match(output) else State.EXITED
    if (
        not code
        and (code is None or output.startswith("Command running"))
        and _RUNNING.search(output, 0, _HEAD)
    ):
        return State.RUNNING
    return State.UNKNOWN if ok is None and code is None else State.EXITED


def _text(row: dict[str, Any], key: str) -> str | None:
    value = row.get(key)
    return value if isinstance(value, str) else None
