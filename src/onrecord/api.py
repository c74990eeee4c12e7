"""The two public functions. Neither calls a model, or reads anything but its arguments and this package."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from onrecord import config, gate, witness
from onrecord.config import GateSettings
from onrecord.errors import BadInput, OnrecordError
from onrecord.gate.result import Claim, Judgement
from onrecord.trees.diff import MemoryTree
from onrecord.turn import Receipt, Turn
from onrecord.witness.report import Finding, Report, UserTurn

__all__ = [
    "Claim",
    "Finding",
    "Judgement",
    "OnrecordError",
    "Receipt",
    "Report",
    "check_change",
    "check_reply",
]

Call = Receipt | Mapping[str, Any]
Files = Mapping[str, str | bytes]


def check_reply(
    reply: str,
    receipts: Iterable[Call] = (),
    *,
    earlier: Iterable[Call] = (),
    request: str = "",
    mode: str = "replace",
    commands: Mapping[str, Sequence[str]] | None = None,
) -> Judgement:
    """Match a reply's claims to this turn's receipts, and those of `earlier` turns. Show the result's `reply`."""
    for name, words in (("reply", reply), ("request", request)):
        if not isinstance(words, str):
            raise BadInput(f"The {name} is a {type(words).__name__}.", "Give it as text.")
    given = dict(commands) if isinstance(commands, Mapping) else commands
    settings = config.convert(
        {"mode": mode, "commands": given or {}}, GateSettings, "The gate's settings"
    )
    turn = Turn(
        request=request,
        reply=reply,
        receipts=_receipts(receipts, "r"),
        earlier=_receipts(earlier, "e"),
    )
    return gate.judge(turn, settings)


def check_change(turns: str | Sequence[str], before: Files, after: Files) -> Report:
    """Compare two whole trees, each a mapping of path to content, with the user's own turns."""
    said = list(turns) if isinstance(turns, Iterable) and not isinstance(turns, str) else [turns]
    for number, turn in enumerate(said, 1):
        if not isinstance(turn, str):
            raise BadInput(f"Turn {number} is a {type(turn).__name__}.", "Give each turn as text.")
    words = [UserTurn(turn) for turn in said]
    return witness.examine(words, _tree(before, "before"), _tree(after, "after"))


def _tree(files: Files, name: str) -> MemoryTree:
    if not isinstance(files, Mapping) or not all(
        isinstance(path, str) and isinstance(content, str | bytes)
        for path, content in files.items()
    ):
        raise BadInput(
            f"`{name}` is not a tree.", "Map each path to its content, as text or bytes."
        )
    return MemoryTree(files)


def _receipts(calls: Iterable[Call], prefix: str) -> tuple[Receipt, ...]:
    if not isinstance(calls, Iterable):
        raise BadInput(f"The receipts are a {type(calls).__name__}.", "Give a list of them.")
    checked = []
    for number, call in enumerate(calls, 1):
        fields = msgspec.structs.asdict(call) if isinstance(call, Receipt) else call
        if not isinstance(fields, Mapping):
            raise BadInput(
                f"Receipt {number} is a {type(call).__name__}.", "Give a Receipt or a mapping."
            )
        checked.append(_receipt({"id": f"{prefix}{number}", **fields}, f"Receipt {number}"))
    return tuple(checked)


def _receipt(fields: dict[str, Any], where: str) -> Receipt:
    """Forgiving the spelling is slow, so it is done only when the fields need it."""
    if fields.keys() <= set(Receipt.__struct_fields__):
        with suppress(msgspec.ValidationError):
            return msgspec.convert(fields, Receipt)
    return config.convert(fields, Receipt, where)
