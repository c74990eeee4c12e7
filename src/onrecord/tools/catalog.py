"""The tools as a model meets them: names, descriptions and arguments. MCP clients and boxes get the same ones."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import config, text
from onrecord.control.record import RUNNERS, Record, given
from onrecord.errors import BadInput
from onrecord.tools import code, create, reading, sending, show
from onrecord.tools.caller import Caller
from onrecord.tools.rpc import schema_of

_LONGEST_DIFF = 200_000
# What `show` gives a model: the latest turns and receipts, and characters of each output.
_SHOWN_TURNS, _SHOWN_RECEIPTS, _SHOWN_OUTPUT = 20, 100, 600
# Fields that one command fills in, and no model.
_SET_BY = {"offer": "chat", "battery": "battery", "terminal": "claude"}
_RECORD_FIELDS = {
    "runner": "command: a shell command. witness: audits check-ins. Any other: an agent.",
    "template": "An admin's named defaults for the other fields.",
    "model": "The agent's model; by default its program's own.",
    "program": "The path of the agent's program. Admins only.",
    "arguments": "That program's, for the runner acp.",
    "objective": 'What to do; for `command`, the shell command. Or {"file": PATH}.',
    "base": "The commit or check-in to work on.",
    "folder": "The folder to start in, from the project's root.",
    "test": "The test command for its `ci` verdict; by default the project's.",
    "node": "The one node that may run it; by default any.",
    "expires": "When it lapses if unclaimed, such as 2h.",
    "user": "The name of the NEW agent's own account, never yours. Leave it out to have one made.",
    "capabilities": "That account's Fossil capabilities.",
    "hears": "Users whose posts and check-ins it is given; by default you. "
    "With others it listens until it is stopped or reaches its wall.",
    "restrict": "no_password: it holds no Fossil login. branch: it checks in on that branch only, and writes no tags. "
    "own_thread: it reads and posts in its own thread only. {} is no restriction.",
    "network": "Hosts that it may reach besides the model.",
    "setup": "The command that installs its dependencies. By default the project's.",
    "mount": "Paths of the node that it may read: absolute, or from the project's root.",
    "env": "Names of the node's variables that it gets.",
    "env_values": "Set by `--env NAME=VALUE`.",
    "mcp": "Names of the node's MCP servers that run in its sandbox.",
    "publish": "Its ports that the node's user may open.",
    "read_write": "Further paths that it may write.",
    "remote": "The agent program's own remote control. A node refuses it.",
    "sign_in": "Whether the agent program's stored sign-in is used.",
    "budget": "wall (such as 30m), turns, tokens, disk and memory.",
    "judges": "A check-in for a command or witness record to write one verdict on.",
    "words": "The owner's own turns, for the witness, when someone else drafted the objective.",
    "briefing": "Notes for the agent that the witness never sees.",
}

RunName = Annotated[
    str, Meta(description="A run's id, or the start of one. By default your own or your latest.")
]
CheckInName = Annotated[str, Meta(description="A check-in's hash, or the start of one.")]
Thread = Annotated[str, Meta(description="The hash of a run or of a post in that thread.")]


class Named(Struct):
    run: RunName | None = None


class Listing(Struct):
    limit: int = 20


class Activity(Listing):
    thread: Thread | None = None


class SayArguments(Struct):
    text: str
    run: RunName | None = None


class PostArguments(Struct):
    text: str
    thread: Thread | None = None


class PushArguments(Struct):
    branch: str | None = None
    comment: str | None = None


class VerdictArguments(Struct):
    checkin: CheckInName
    name: Annotated[str, Meta(description="ci or audited")]
    value: Annotated[
        str,
        Meta(
            description="ci: pass, fail, error. audited: PASS, WARN, BLOCK, INSUFFICIENT_GROUND_TRUTH."
        ),
    ]


class OfCheckIn(Struct):
    checkin: CheckInName


class Tool(Struct, frozen=True):
    name: str
    description: str
    arguments: type
    function: Callable[[Caller, Any], object]

    def call(self, caller: Caller, arguments: dict[str, Any]) -> object:
        if self.arguments is Record:
            return self.function(caller, arguments)
        return self.function(
            caller, config.convert(arguments, self.arguments, f"The tool {self.name}")
        )

    def served_by(self, function: Callable[[Caller, Any], object] | None) -> "Tool":
        return replace(self, function=function or self.function)

    def schema(self) -> dict[str, Any]:
        found = schema_of(self.arguments)
        if self.arguments is Record:
            for name in _SET_BY:
                del found["properties"][name]
            for name, described in found["properties"].items():
                described.pop("default", None)
                described["description"] = _RECORD_FIELDS[name]
            found["properties"]["runner"]["enum"] = list(RUNNERS)
            found["properties"]["dry_run"] = {
                "type": "boolean",
                "description": "Show the whole record; send nothing.",
            }
        return found


def create_from(
    caller: Caller, arguments: dict[str, Any], send: Callable[..., object] = create.create
) -> object:
    fields = dict(arguments)
    dry_run = config.convert(fields.pop("dry_run", None) or False, bool, "`dry_run`")
    for name in _SET_BY.keys() & given(fields).keys():
        raise BadInput(f"Only `onrecord {_SET_BY[name]}` sets `{name}`.", "Leave it out.")
    return send(caller, fields, dry_run=dry_run)


def _diff(caller: Caller, wanted: OfCheckIn) -> str:
    patch = code.patch_of(caller, reading.find_checkin(caller, wanted.checkin))
    return text.cut(patch.decode(errors="replace"), _LONGEST_DIFF)


def _show(caller: Caller, wanted: Named) -> show.RunView:
    """Without the words of any replaced claim, and with little output: this goes into a model's context."""
    view = show.show(caller, wanted.run)

    def withheld(gate: show.GateView) -> show.GateView:
        return replace(
            gate,
            claims=tuple(
                replace(each, text="") if each.status.unbacked else each for each in gate.claims
            ),
        )

    return replace(
        view,
        gate=withheld(view.gate),
        turns=tuple(replace(turn, gate=withheld(turn.gate)) for turn in view.turns[-_SHOWN_TURNS:]),
        receipts=tuple(
            replace(receipt, output=text.cut(receipt.output, _SHOWN_OUTPUT))
            for receipt in view.receipts[-_SHOWN_RECEIPTS:]
        ),
    )


TOOLS = (
    Tool(
        "create",
        "Send a record: start an agent or a command, or have one test check-ins.",
        Record,
        create_from,
    ),
    Tool("stop", "End a run.", Named, lambda caller, it: {"id": sending.stop(caller, it.run)}),
    Tool(
        "say",
        "Give a run that you sent its next turn.",
        SayArguments,
        lambda caller, it: {"id": sending.say(caller, it.run, it.text)},
    ),
    Tool(
        "post",
        "Post a message. It is delivered to every live run that hears you.",
        PostArguments,
        lambda caller, it: {"post": sending.post(caller, it.text, it.thread)},
    ),
    Tool(
        "push",
        "Publish the project's files, as you have changed them, as a check-in.",
        PushArguments,
        lambda caller, it: {"checkin": sending.push(caller, it.branch, it.comment)},
    ),
    Tool(
        "verdict",
        "Write a verdict on a check-in, under your own name.",
        VerdictArguments,
        lambda caller, it: {"tag": sending.verdict(caller, it.checkin, it.name, it.value)},
    ),
    Tool(
        "verdicts",
        "Read every verdict on a check-in, each with its sender. They are never combined.",
        OfCheckIn,
        lambda caller, it: reading.waiting(caller, reading.find_checkin(caller, it.checkin)),
    ),
    Tool(
        "status",
        "List the nodes with what they enforce, and the runs.",
        Listing,
        lambda caller, it: reading.status(caller, it.limit),
    ),
    Tool(
        "queue",
        "List the check-ins that await a verdict or acceptance.",
        Listing,
        lambda caller, it: {"checkins": reading.queue(caller, it.limit)},
    ),
    Tool(
        "activity",
        "List what happened, newest first; with `thread`, read that thread.",
        Activity,
        lambda caller, it: {"events": reading.activity(caller, it.limit, thread=it.thread)},
    ),
    Tool("show", "Show a run: its record, outcome, reply, receipts and verdicts.", Named, _show),
    Tool("diff", "Show a check-in's changes as a patch.", OfCheckIn, _diff),
)
