"""What `onrecord mcp` offers: the shared tools as the person, and the workflows.

The caller is a model. So nothing here overrides a verdict, approves a loop, confirms or drops a trap or a rule, or
names a command for a check to run.
"""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from onrecord.control.state import short
from onrecord.errors import BadInput, Unavailable
from onrecord.mcp.checks import CHECKS, GitTool
from onrecord.node import local
from onrecord.tools import catalog, decisions, pull_request, reading, rebase, review, show
from onrecord.tools.caller import Caller, connect
from onrecord.tools.catalog import Named, Tool
from onrecord.tools.create import masking_warnings
from onrecord.workflows import accept, clean, scribe, waiting
from onrecord.workflows import run as runs
from onrecord.workflows.loop import store
from onrecord.workflows.loop.definition import LoopDefinition

_LOOPS = 5


class Decide(Named):
    reason: str = ""


class Accept(Decide):
    runs: Annotated[tuple[str, ...], Meta(description="Several runs, to land together.")] = ()
    branch: Annotated[str, Meta(description="Land as commits there instead.")] | None = None
    undo: Annotated[bool, Meta(description="Take back the last accept instead.")] = False


class Wait(Struct):
    runs: Annotated[tuple[str, ...], Meta(description="By default the latest.")] = ()
    seconds: Annotated[float, Meta(ge=0, le=3600)] = 50


class Rebase(Named):
    text: str = ""
    onto: Annotated[str, Meta(description="A branch. By default the user's tree.")] | None = None


class Clean(Struct):
    dry_run: bool = False


class ScribeAction(StrEnum):
    READ = "read"
    JOURNAL = "journal"
    BRIDGE = "bridge"
    TRAP = "trap"
    RULE = "rule"
    TASK = "task"
    DONE = "done"


class Scribe(Struct):
    action: ScribeAction = ScribeAction.READ
    text: Annotated[str, Meta(description="The words to keep. For `done`, the task's id.")] = ""


class LoopArguments(Struct):
    propose: LoopDefinition | None = None
    loop: Annotated[str, Meta(description="A loop's id, to see its rounds.")] | None = None


def call(tool: Tool | GitTool, arguments: dict[str, Any]) -> object:
    if isinstance(tool, GitTool):
        return tool.call(arguments)
    caller = connect()  # anew each time: it syncs, and the project may have joined a hub since
    with suppress(Unavailable):  # then only the record of an interrupted accept is still owed
        decisions.recover(caller)
    local.settle(caller, announce=tool.name == "status")
    return tool.call(caller, arguments)


def _accept(caller: Caller, wanted: Accept) -> object:
    names = [wanted.run, *wanted.runs] if wanted.run else wanted.runs
    if wanted.undo and (names or wanted.branch):
        raise BadInput("`undo` takes back the last accept whole.", "Give it no run or branch.")
    if wanted.undo:
        return accept.undo(caller, wanted.reason)
    done = accept.accept(caller, names, branch=wanted.branch, reason=wanted.reason)
    return {
        "id": done.runs[0].id,
        "changes": [change for view in done.runs for change in view.changes],
        "runs": [view.id for view in done.runs],
        "branch": done.branch,
        "spared": done.spared,
    }


def _wait(caller: Caller, wanted: Wait) -> object:
    ids = [view.id for view in waiting.wait(caller, wanted.runs, wanted.seconds)]
    summaries = filter(None, map(caller.state.summary, ids))
    return {
        "settled": all(runs.is_settled(caller, each) for each in ids),
        "runs": [reading.line(caller, each) for each in summaries],
    }


def _say(caller: Caller, name: str | None, words: str, onto: str | None = None) -> object:
    conversation = runs.say_detached(caller, name, words, onto=onto)
    return {"id": conversation, "warnings": masking_warnings(words)}


def _rebase(caller: Caller, wanted: Rebase) -> object:
    onto = rebase.new_base(caller, wanted.run, wanted.onto)
    return _say(caller, wanted.run, wanted.text, onto)


def _scribe(caller: Caller, wanted: Scribe) -> object:
    match wanted.action:
        case ScribeAction.READ:
            return scribe.notes(caller)
        case ScribeAction.JOURNAL:
            return {"runs": scribe.journal(caller)}
        case ScribeAction.BRIDGE:
            scribe.write_bridge(caller, wanted.text)
            return {"bridge": scribe.bridge(caller)}
        case ScribeAction.DONE:
            return scribe.tick(caller, wanted.text)
    entry = scribe.add(caller, scribe.NoteKind(wanted.action), wanted.text)
    if entry.state == "proposed":
        return _for_the_user(entry, f"scribe confirm {short(entry.id)}")
    return entry


def _loop(caller: Caller, wanted: LoopArguments) -> object:
    if wanted.propose:
        from onrecord.workflows.loop import rounds

        view = rounds.propose(caller, wanted.propose)
        return _for_the_user(view, f"loop --resume {short(view.id)}")
    if wanted.loop:
        return store.view(caller, store.find(caller, wanted.loop))
    return {"loops": store.history(caller, _LOOPS)}


def _for_the_user(proposed: Struct, command: str) -> dict[str, object]:
    advice = f"It has no effect yet. Ask the user to run this themselves: onrecord {command}"
    return {**msgspec.to_builtins(proposed), "next": advice}


# On one machine there is no standing node, so these also see that a process takes the work.
_SERVED: dict[str, Callable[[Caller, Any], object]] = {
    "create": lambda caller, it: catalog.create_from(caller, it, runs.submit),
    "say": lambda caller, it: _say(caller, it.run, it.text),
    "stop": lambda caller, it: {"id": runs.stop(caller, it.run)},
}
_OWN = (
    Tool(
        "accept",
        "Apply runs' changes to the user's tree, or to a branch. It refuses when a verdict objects.",
        Accept,
        _accept,
    ),
    Tool("wait", "Wait until runs have ended and have their verdicts.", Wait, _wait),
    Tool(
        "rebase",
        "Move a run onto the user's present tree; its agent resolves conflicts. Then `wait`.",
        Rebase,
        _rebase,
    ),
    Tool(
        "pull_request",
        "Word a title and a description for a pull request of a run.",
        Named,
        lambda caller, it: pull_request.describe(caller, show.show(caller, it.run)),
    ),
    Tool(
        "clean",
        "Remove the branches and copies of accepted and discarded runs, and unused caches.",
        Clean,
        lambda caller, it: clean.clean(caller, dry_run=it.dry_run),
    ),
    Tool(
        "discard",
        "Drop a run's changes. Its record stays.",
        Decide,
        lambda caller, it: {"id": review.discard(caller, it.run, it.reason).id},
    ),
    Tool(
        "scribe",
        "Read the project's notes or the journal of runs; leave a bridge note (status, no orders) for the next run; "
        "add or tick a task; or propose a trap or a rule, which the user must confirm.",
        Scribe,
        _scribe,
    ),
    Tool(
        "loop",
        "Propose a loop of boxed runs that goes on until the tests pass or a number improves; the user must approve "
        "it. With no arguments, list the latest loops.",
        LoopArguments,
        _loop,
    ),
)
TOOLS: tuple[Tool | GitTool, ...] = (
    *(tool.served_by(_SERVED.get(tool.name)) for tool in (*catalog.TOOLS, *_OWN)),
    *CHECKS,
)
