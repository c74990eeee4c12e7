"""Messages: a readable first line, then JSON with a format version.

Record, stop and response drive a run. The others state facts that readers need. Text with no such JSON is a plain post.

A field that is added needs a default that means what messages meant without it. `format1` keeps it from old ones.
"""

import re
from enum import StrEnum
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from onrecord import limits, spelling, text
from onrecord.control import format1
from onrecord.control.widening import Widening
from onrecord.errors import BadInput
from onrecord.ledger.arrivals import FORMAT


class Outcome(StrEnum):
    STARTED = "started"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    TIMEOUT = "timeout"
    UNENFORCED = "unenforced"
    LOST = "lost"
    REFUSED = "refused"


class Order(Struct, frozen=True):
    """A record's fields as they were sent."""

    fields: dict[str, Any]
    onrecord: int = FORMAT  # the format that they were written in


class Stop(Struct, frozen=True, kw_only=True):
    run: str | None = None  # None: the run whose thread or ticket this is in


class Response(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run: str
    outcome: Outcome
    reason: str = ""
    claim: str = ""  # random, so that a node knows its own `started` from a copy's
    instance: str = ""  # the folder that the node runs from
    reply: str = ""
    checkin: str | None = None


class HandBack(Struct, frozen=True, kw_only=True):
    """A node gives up its claim on a record that it has not begun. The record waits again."""

    run: str
    claim: str


class Say(Struct, frozen=True, kw_only=True):
    """The owner's next turn. A live run takes it; otherwise it runs by itself, within the same record."""

    text: str
    run: str | None = None
    widen: Widening | None = None
    terminal: bool = False  # no text: the next turns are typed into the agent's own interface
    onto: str | None = None  # a commit to move the run to first; the text may then be empty


class Speech(Struct, frozen=True, kw_only=True):
    """A post whose text is wrapped, so that it cannot be read as another message."""

    text: str


class TurnEnd(Struct, frozen=True, kw_only=True):
    run: str
    claim: str
    reply: str = ""
    gate: str = "pass"
    unbacked: tuple[str, ...] = ()  # the kind of each claim that was not backed
    details: str  # the wrapped artifact that holds receipts, claims and the draft
    heard: str | None = None  # the post, check-in or say that began this turn
    also_heard: tuple[str, ...] = ()  # the posts and says that reached the agent during it
    title: str = ""  # what was typed in a terminal session; the first stands for its objective
    base: str | None = None  # where the conversation began: a commit or a check-in
    checkin: str | None = None
    commit: str | None = None  # None: the conversation has changed nothing
    judged: str | None = None  # the check-in that this turn wrote a verdict on
    session: str | None = None
    tokens: int | None = None  # None: only the details have them
    cost: float | None = None  # in US dollars, as the agent program reports it


class NodeStatement(Struct, frozen=True, kw_only=True):
    restrictions: tuple[str, ...]
    budgets: tuple[str, ...]
    runners: tuple[str, ...]
    slots: int
    problem: str = ""  # why it can run nothing
    checked: str = ""  # identifies the boot and programs that the self-check saw


class Template(Struct, frozen=True, kw_only=True):
    name: str
    defaults: dict[str, Any] = {}
    users: tuple[str, ...] = ()  # who may use it besides admins; "*" is every member
    confirm: bool = True  # whether `chat` needs a confirmation to run it
    withdrawn: bool = False


class Account(Struct, frozen=True, kw_only=True):
    name: str
    role: str


class Decision(Struct, frozen=True, kw_only=True):
    run: str
    accepted: bool  # False: discarded
    checkin: str | None = None
    overridden: tuple[str, ...] = ()
    reason: str = ""
    branch: str | None = None  # where it landed, if not in the sender's working tree
    undone: bool = False  # the sender's accept is taken back, and the run is undecided again


class Notice(Struct, frozen=True, kw_only=True):
    """Why a message other than a record had no effect."""

    about: str
    reason: str


class Note(Struct, frozen=True, kw_only=True):
    """A fact that a workflow keeps. Nodes never act on one."""

    topic: str
    key: str = ""
    body: Any = None


Message = (
    Order
    | Stop
    | Response
    | HandBack
    | Say
    | Speech
    | TurnEnd
    | NodeStatement
    | Template
    | Account
    | Decision
    | Notice
    | Note
)
TYPES: dict[str, type[Message]] = {
    "record": Order,
    "stop": Stop,
    "response": Response,
    "handback": HandBack,
    "say": Say,
    "post": Speech,
    "turn": TurnEnd,
    "node": NodeStatement,
    "template": Template,
    "user": Account,
    "decision": Decision,
    "notice": Notice,
    "note": Note,
}
_NAMES = {kind: name for name, kind in TYPES.items()}
_TYPED_BY_PEOPLE = (Stop, Say, Speech, Template)
_S = TypeVar("_S", bound=Struct)
_DEEPEST = 32
_OPENING = re.compile(r"^[ \t]*\{", re.MULTILINE)


class Malformed(BadInput):
    def __init__(self, cause: str, next_step: str = "", *, kind: str = "record") -> None:
        super().__init__(cause, next_step)
        self.kind = kind  # what it was meant to be; a record when that cannot be told


def encode(headline: str, message: Message) -> str:
    if isinstance(message, Order):
        version, body = message.onrecord, message.fields
    else:
        version, body = FORMAT, msgspec.to_builtins(message)
    data = msgspec.json.encode({"onrecord": version, "type": _NAMES[type(message)], **body})
    if len(data) > limits.RECORD:
        raise BadInput(
            f"The message is over the limit of {limits.RECORD // limits.MB} MB.", "Shorten it."
        )
    return f"{plain_title(headline)}\n\n{msgspec.json.format(data, indent=1).decode()}"


def plain_title(words: str) -> str:
    """One line that Fossil's timeline, which renders titles as wiki text, shows as it is."""
    return text.one_line(words, 120).translate(str.maketrans("<>[]{}&", "‹›()()+")) or "Untitled"


def decode(post: str, ledger_format: int = FORMAT) -> Message:
    """`ledger_format` is that of the post's seal. A message of a later format was refused then, and stays so."""
    post = post.removeprefix("\ufeff")
    if not re.search(r"""["“']onrecord["”']\s{0,9}:""", post, re.IGNORECASE):
        return Speech(text=text.cut(post, limits.REQUEST))
    if not (opening := _OPENING.search(post)):
        raise Malformed(
            "The message's JSON does not begin a line.",
            "Send it again, with the JSON below the first line.",
        )
    if len(post) > 2 * limits.RECORD:  # room for indentation
        raise Malformed(
            f"The message is over the limit of {limits.RECORD // limits.MB} MB.", "Shorten it."
        )
    try:
        loose = msgspec.json.decode(
            post[opening.start() : post.rfind("}") + 1], type=dict[str, Any]
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Malformed(
            f"The message's JSON cannot be read ({error}).", "Send it again, corrected."
        ) from None
    if _nested_past(loose, _DEEPEST):
        raise Malformed(f"The message's JSON is nested over {_DEEPEST} deep.", "Flatten it.")
    fields = {
        key.lower() if key.lower() in ("onrecord", "type") else key: value
        for key, value in loose.items()
    }
    written, name = fields.pop("onrecord", None), str(fields.pop("type", "")).strip().lower()
    version = format_of(written)
    if version is None or version > ledger_format:
        found = text.one_line(repr(written), 20)
        raise Malformed(
            f"The message has format {found}, and this release reads format {ledger_format}.",
            "Correct `onrecord`, or upgrade onrecord.",
            kind=name or "record",
        )
    try:
        return _typed(name, fields, version)
    except (BadInput, msgspec.ValidationError, RecursionError) as error:
        raise Malformed(str(error), kind=name or "record") from None


def format_of(written: object) -> int | None:
    """The format that a message's `onrecord` key names, if this release knows it."""
    return next((known for known in range(1, FORMAT + 1) if written in (known, str(known))), None)


def _nested_past(value: dict[str, Any] | list[Any], levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return levels < 0 or any(
        _nested_past(each, levels - 1) for each in inner if isinstance(each, dict | list)
    )


def _typed(name: str, fields: dict[str, Any], version: int) -> Message:
    name = spelling.choose(
        name, format1.TYPES if version == 1 else TYPES, "There is no type of message"
    )
    kind = TYPES[name]
    if kind is Order:
        return Order(fields, version)
    by_hand = kind in _TYPED_BY_PEOPLE
    if version == 1:
        fields = msgspec.to_builtins(_convert(fields, format1.TYPES[name], by_hand))
        if kind is Template:
            fields["defaults"] = format1.record_fields(fields["defaults"])
    return _convert(fields, kind, by_hand)


def _convert(fields: dict[str, Any], kind: type[_S], by_hand: bool) -> _S:
    # A person's misspelt key must not pass; a later release's extra key must.
    if by_hand and not fields.keys() <= set(kind.__struct_fields__):
        return spelling.convert(fields, kind, "The message")
    return msgspec.convert(fields, kind)
