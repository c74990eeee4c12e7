"""What a message of format 1 can say. Never edit these shapes: ledgers hold messages that were judged by them.

A format-1 message is read here first, so a field, runner or type that came later is refused or passed over exactly as
it was then. What passes is read again into today's types, where every later field takes its default.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from onrecord import spelling
from onrecord.control import record as records

RUNNERS = ("claude", "codex", "openai", "command", "witness")

_Positive = Annotated[int, Meta(gt=0, lt=2**62)]


class _Restrict(Struct, frozen=True, forbid_unknown_fields=True):
    no_password: bool = False
    branch: str | None = None
    own_thread: bool = False


class _Budget(Struct, frozen=True, forbid_unknown_fields=True):
    wall: str | float = "30m"
    turns: _Positive = 50
    tokens: _Positive | None = None
    disk: int | str | None = None
    memory: int | str | None = None


class _FileObjective(Struct, forbid_unknown_fields=True):
    file: str
    checkin: str | None = None


class _Attempt(Struct, forbid_unknown_fields=True):
    id: str
    scenario: str
    round: _Positive
    spec: str
    tools: bool = True


class _UserTurn(Struct):
    text: str
    offer: str | None = None


class Record(Struct, forbid_unknown_fields=True):
    runner: str = ""
    template: str | None = None
    model: str | None = None
    program: str | None = None
    objective: str | _FileObjective = ""
    base: str | None = None
    folder: str = ""
    test: str | None = None
    node: str | None = None
    expires: str = "1d"
    user: str | None = None
    capabilities: str = "23gio"
    hears: tuple[str, ...] = ()
    restrict: _Restrict = _Restrict()
    network: tuple[str, ...] = ()
    read_write: tuple[str, ...] = ()
    remote: bool = False
    sign_in: bool = False
    budget: _Budget = _Budget()
    judges: str | None = None
    words: tuple[_UserTurn, ...] = ()
    briefing: str = ""
    offer: str | None = None
    battery: _Attempt | None = None


class _Outcome(StrEnum):
    STARTED = "started"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    TIMEOUT = "timeout"
    UNENFORCED = "unenforced"
    LOST = "lost"
    REFUSED = "refused"


class _Stop(Struct):
    run: str | None = None


class _Response(Struct):
    run: str
    outcome: _Outcome
    reason: str = ""
    claim: str = ""
    instance: str = ""
    reply: str = ""
    checkin: str | None = None


class _Say(Struct):
    text: str
    run: str | None = None


class _Speech(Struct):
    text: str


class _TurnEnd(Struct, kw_only=True):
    run: str
    claim: str
    reply: str = ""
    gate: str = "pass"
    unbacked: tuple[str, ...] = ()
    details: str
    heard: str | None = None
    base: str | None = None
    checkin: str | None = None
    commit: str | None = None
    judged: str | None = None
    session: str | None = None


class _NodeStatement(Struct):
    restrictions: tuple[str, ...]
    budgets: tuple[str, ...]
    runners: tuple[str, ...]
    slots: int
    problem: str = ""
    checked: str = ""


class _Template(Struct):
    name: str
    defaults: dict[str, Any] = {}
    users: tuple[str, ...] = ()
    confirm: bool = True
    withdrawn: bool = False


class _Account(Struct):
    name: str
    role: str


class _Decision(Struct):
    run: str
    accepted: bool
    checkin: str | None = None
    overridden: tuple[str, ...] = ()
    reason: str = ""


class _Notice(Struct):
    about: str
    reason: str


class _Note(Struct):
    topic: str
    key: str = ""
    body: Any = None


TYPES: dict[str, type[Struct]] = {
    "record": Record,
    "stop": _Stop,
    "response": _Response,
    "say": _Say,
    "post": _Speech,
    "turn": _TurnEnd,
    "node": _NodeStatement,
    "template": _Template,
    "user": _Account,
    "decision": _Decision,
    "notice": _Notice,
    "note": _Note,
}


def record_fields(sent: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that a format-1 record or template sets. Raises BadInput for any that format 1 did not allow."""
    fields = records.given(sent, Record.__struct_fields__)
    try:
        record = msgspec.convert(fields, Record)
    except msgspec.ValidationError:
        record = spelling.convert(fields, Record, "The record")
    if record.runner:
        spelling.choose(record.runner, RUNNERS, "There is no runner")
    if record.words:  # the one part whose unknown keys were passed over
        fields["words"] = msgspec.to_builtins(record.words)
    return fields
