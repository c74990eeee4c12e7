"""A record: what to run, and its whole boundary.

`complete` fills in every default and spells every value one way. The sender and each reader call it, so a record
typed into Fossil's web page means the same as one made by `create`.

A field that is added needs a default that means what records meant without it. `format1` keeps it from old records.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import limits, spelling, text
from onrecord.environment import check_mount, check_variable_name
from onrecord.errors import BadInput
from onrecord.witness.report import UserTurn

AGENTS = ("claude", "codex", "opencode", "gemini", "copilot", "openai", "acp")
RUNNERS = (*AGENTS, "command", "witness")
ANY_NODE = "any"
LOCAL_NODE = "local"  # the node on the hub's own machine
# The last four are Fossil's.
RESERVED_NAMES = (ANY_NODE, LOCAL_NODE, "nobody", "anonymous", "reader", "developer")
RESTRICTIONS = ("no_password", "branch", "own_thread")
CAPABILITIES = "234cghijkmnortwz"  # Fossil's, less those that administer, moderate or inherit

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}"
_BRANCH = r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,99}"
_NULLABLE = ("tokens", "disk", "memory", "branch")  # there, null means no limit

Positive = Annotated[int, Meta(gt=0, lt=2**62)]
Port = Annotated[int, Meta(gt=0, lt=2**16)]


class Restrict(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    no_password: bool = False
    branch: str | None = None
    own_thread: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in RESTRICTIONS if getattr(self, name))


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    wall: str | float = "30m"
    turns: Positive = 50
    tokens: Positive | None = None
    disk: int | str | None = None
    memory: int | str | None = None

    @property
    def seconds(self) -> float:
        return spelling.seconds(self.wall)

    @property
    def disk_bytes(self) -> int | None:
        return None if self.disk is None else spelling.size(self.disk)

    @property
    def memory_bytes(self) -> int | None:
        return None if self.memory is None else spelling.size(self.memory)


class FileObjective(Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    checkin: str | None = None  # None: the base, or the check-in being judged


class Attempt(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One scenario of a battery, tried once. The record's runner is the subject."""

    id: str  # of the battery
    scenario: str
    round: Positive
    spec: str  # the wrapped artifact that holds the specification
    tools: bool = True  # False: the control


class Record(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    runner: str = ""
    template: str | None = None
    model: str | None = None
    program: str | None = None
    arguments: tuple[str, ...] = ()  # of `program`, for the runner `acp`
    objective: str | FileObjective = ""
    base: str | None = None
    folder: str = ""
    test: str | None = None
    node: str | None = None
    expires: str = "1d"
    user: str | None = None
    capabilities: str = "23gio"
    hears: tuple[str, ...] = ()
    restrict: Restrict = Restrict()
    network: tuple[str, ...] = ()
    setup: str | None = None
    mount: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # names, and never values
    env_values: str | None = None  # names a private file on the sender's machine
    mcp: tuple[str, ...] = ()
    publish: tuple[Port, ...] = ()
    read_write: tuple[str, ...] = ()
    remote: bool = False
    terminal: bool = False  # its turns are typed into the program's own interface
    sign_in: bool = False
    budget: Budget = Budget()
    judges: str | None = None  # the check-in that this record writes a verdict on
    words: tuple[UserTurn, ...] = ()  # the owner's own turns, when the objective is not theirs
    briefing: str = ""  # for the agent, and never for the witness
    offer: str | None = None  # the offer that it confirms, and uses up
    battery: Attempt | None = None  # it works on a scratch hub, and gets nothing of the project

    def listens(self, sender: str) -> bool:
        return any(name != sender for name in self.hears)

    def lapses(self, arrival: float) -> float:
        moment = _moment(self.expires)
        return moment.timestamp() if moment else arrival + spelling.seconds(self.expires)

    @property
    def title(self) -> str:
        asked = self.objective
        if isinstance(asked, FileObjective):
            asked = f"Do what {asked.file} says"
        goal = text.one_line(self.words[0].offer or self.words[0].text, 80) if self.words else ""
        # A script that is headed by its goal is named by that line.
        if goal and self.runner == "command" and asked.startswith(f"# {goal}"):
            asked = asked[2:].partition("\n")[0]
        if self.terminal and not asked:
            return "A terminal session"
        return text.one_line(asked or (self.words[0].text if self.words else ""), 120)


def given(
    fields: Mapping[str, Any], names: Sequence[str] = Record.__struct_fields__
) -> dict[str, Any]:
    """The fields that are set, under their proper names. Null means the default, as does `any` for `node`."""
    named: dict[str, Any] = {}
    for key, value in fields.items():
        name = spelling.choose(key.replace("-", "_"), names, "The record has an unknown field")
        if name in named:
            raise BadInput(f"The record gives {name!r} twice.", "Keep one.")
        if isinstance(value, dict) and name in ("budget", "restrict"):
            value = {
                inner: each
                for inner, each in value.items()
                if each is not None or inner in _NULLABLE
            }
        if value is not None and not (name == "node" and str(value).lower() == ANY_NODE):
            named[name] = value
    return named


def with_defaults(fields: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**defaults, **fields}
    if isinstance(fields.get("budget"), dict) and isinstance(defaults.get("budget"), dict):
        merged["budget"] = defaults["budget"] | fields["budget"]
    return merged


def read(fields: Mapping[str, Any]) -> Record:
    """Checked and tidied, but with no need to be whole: a template's defaults pass."""
    try:
        record = msgspec.convert(fields, Record)
    except msgspec.ValidationError:
        record = spelling.convert(dict(fields), Record, "The record")
    restrict, budget = record.restrict, record.budget
    _matching(record.user, _NAME, "`user`")
    _matching(record.node, _NAME, "`node`")
    _matching(record.template, _NAME, "`template`")
    _matching(record.judges, "[0-9a-f]{4,64}", "`judges`")
    check_branch(restrict.branch)
    return replace(
        with_tidy_environment(record),
        runner=record.runner and spelling.choose(record.runner, RUNNERS, "There is no runner"),
        folder=_inside(record.folder),
        expires=_expiry(record.expires),
        capabilities=_capabilities(record.capabilities),
        hears=tuple(dict.fromkeys(record.hears)),
        restrict=replace(restrict, no_password=bool(restrict.names)),
        read_write=tuple(dict.fromkeys(_absolute(path) for path in record.read_write)),
        budget=replace(
            budget,
            wall=spelling.duration(budget.seconds),
            disk=budget.disk_bytes,
            memory=budget.memory_bytes,
        ),
    )


def with_tidy_environment(record: Record) -> Record:
    for name in record.env:
        if "=" in name:
            raise BadInput("`env` holds names, and never values.", "Use `--env NAME=VALUE`.")
        check_variable_name(name)
    _matching(record.env_values, "[0-9a-f]{16}", "`env_values`")
    return replace(
        record,
        network=tuple(dict.fromkeys(map(_host, record.network))),
        mount=tuple(dict.fromkeys(map(check_mount, record.mount))),
        env=tuple(dict.fromkeys(record.env)),
        mcp=tuple(dict.fromkeys(record.mcp)),
        publish=tuple(dict.fromkeys(record.publish)),
    )


def complete(fields: Mapping[str, Any], sender: str) -> Record:
    record = read({"hears": [sender], **fields})
    if not record.runner:
        raise BadInput(
            "The record names no runner.", f"Set `runner` to one of: {', '.join(RUNNERS)}."
        )
    if isinstance(record.objective, FileObjective):
        _inside(record.objective.file)
    else:
        check_request(record.objective, may_be_empty=record.runner == "witness" or record.terminal)
    _check_command(record)
    if record.judges and record.runner in AGENTS:
        raise BadInput(
            "Only a `command` or `witness` record can have `judges`.",
            "Remove it, or change the runner.",
        )
    if record.battery and (
        record.judges or record.listens(sender) or record.runner == "witness" or record.user
    ):
        raise BadInput(
            "A `battery` record judges nothing, hears nobody and has no `user`.",
            "Use `onrecord battery`.",
        )
    if record.runner == "witness" and not (record.judges or record.listens(sender)):
        raise BadInput(
            "The witness has nothing to audit.", "Name a check-in in `judges`, or users in `hears`."
        )
    return record


def _check_command(record: Record) -> None:
    if record.runner == "acp" and not record.program:
        raise BadInput(
            "The runner `acp` needs its agent's command.", "Set `program` and `arguments`."
        )
    if record.arguments and record.runner != "acp":
        raise BadInput("Only the runner `acp` takes `arguments`.", "Remove them.")
    if any("\0" in word for word in (record.program or "", *record.arguments)):
        raise BadInput("The command holds a NUL character.", "Send text.")


def check_request(request: str, *, may_be_empty: bool = False) -> None:
    if len(request) > limits.REQUEST:
        raise BadInput(
            f"The request is over the limit of {limits.REQUEST // limits.MB} MB.",
            "Put it in a file and name the file.",
        )
    if "\0" in request:
        raise BadInput("The request holds a NUL character.", "Send text.")
    if not (request.strip() or may_be_empty):
        raise BadInput("The request is empty.", "Say what to do; in a record, that is `objective`.")


def check_name(name: str, what: str) -> None:
    _matching(name, _NAME, what)


def check_branch(branch: str | None) -> None:
    _matching(branch, _BRANCH, "The branch")


def _matching(value: str | None, pattern: str, what: str) -> None:
    if value is not None and not re.fullmatch(pattern, value):
        raise BadInput(
            f"{what} cannot be {text.one_line(value, 60)!r}.",
            "Use letters, digits, dots and dashes.",
        )


def _moment(written: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(written.strip()) if "-" in written else None
    except ValueError:
        return None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def _expiry(written: str) -> str:
    moment = _moment(written)
    return moment.isoformat() if moment else spelling.duration(spelling.seconds(written))


def _capabilities(letters: str) -> str:
    if extra := set(letters) - set(CAPABILITIES):
        raise BadInput(
            f"An agent cannot hold the capabilities {text.one_line(''.join(sorted(extra)), 30)!r}.",
            f"Choose from {CAPABILITIES}.",
        )
    return "".join(sorted(set(letters)))


def _host(written: str) -> str:
    host, port = spelling.host_rule(written)
    name = f"[{host}]" if ":" in host else host
    return f"{name}:{port}" if port else name


def _absolute(path: str) -> str:
    if not path.startswith("/") or ".." in PurePosixPath(path).parts or "\0" in path:
        raise BadInput(
            f"`read_write` cannot hold {text.one_line(path)!r}.",
            "Give an absolute path with no `..`.",
        )
    return str(PurePosixPath(path))


def _inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if path.startswith("/") or ".." in parts or "\0" in path:
        raise BadInput(
            f"{text.one_line(path)!r} is not inside the project.",
            "Give a path from the project's root.",
        )
    return "/".join(parts)
