"""Driving a loop: the baseline, a run for each round, and one last run that gathers what was kept.

Before a run is sent, the ledger is searched for it, so a loop that was killed at any point starts none twice. The
gathering run has the loop's base and the last kept tree. It is an ordinary run, so a node tests and witnesses the
whole change, and `accept` heeds those verdicts.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import config, globs, personal, text
from onrecord.audit.testrun import test_command
from onrecord.box.workspace.snapshot import snapshot
from onrecord.control import authority, listings
from onrecord.control.messages import Outcome
from onrecord.control.stand_ins import REDACTED
from onrecord.control.state import short
from onrecord.environment import Environment
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.node import local
from onrecord.tools import code, review, show
from onrecord.tools.caller import Caller
from onrecord.tools.keys import refuse_keys
from onrecord.tools.show import RunView
from onrecord.workflows import run as runs
from onrecord.workflows import scribe
from onrecord.workflows.feed import Phase, Watcher
from onrecord.workflows.loop import briefing, judge, rule, store
from onrecord.workflows.loop.definition import LoopDefinition, checked
from onrecord.workflows.loop.judge import Judge, Paused
from onrecord.workflows.loop.rule import RoundDecision
from onrecord.workflows.loop.store import Approval, End, Loop, LoopView, Round, RoundView


def complete(caller: Caller, definition: LoopDefinition) -> LoopDefinition:
    """With the runner and the test command filled in, so that the user approves them and no round can change them."""
    definition, repo = checked(definition), caller.project
    named = personal.environment(repo.root, Environment(test=definition.test)).test
    test = test_command(repo, snapshot(repo)) if named is None else named.strip()
    if not (test or definition.metric):
        raise BadInput(
            "The loop has nothing to measure.", "Give it `test`, `minimize` or `maximize`."
        )
    refuse_keys(msgspec.json.encode(definition).decode())
    runner = runs.fields_for(caller, definition.goal, runner=definition.runner)["runner"]
    return replace(definition, test=test or "", runner=runner)


def rooted(caller: Caller, definition: LoopDefinition) -> tuple[LoopDefinition, list[str]]:
    """With `modify` spelt from the project's root, and a warning for each pattern that matches no file."""
    repo = caller.project
    modify = tuple(globs.from_root(each, repo.root) for each in definition.modify)
    files = repo.line("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return replace(definition, modify=modify), globs.unmatched(modify, files, "--modify")


def propose(caller: Caller, definition: LoopDefinition) -> LoopView:
    """Keep a model's draft for a person to approve. Nothing runs."""
    return store.view(caller, store.propose(caller, complete(caller, definition), drafted=True))


def approve(caller: Caller, loop: Loop) -> None:
    """Its base is the caller's tree as it stands now."""
    if caller.role not in authority.PEOPLE or not authority.may_direct(
        caller.user, caller.role, loop.owner
    ):
        raise Denied(f"Only {loop.owner} or an admin may approve loop {short(loop.id)}.")
    store.record(caller, loop, Approval(snapshot(caller.project)))


def drive(
    caller: Caller,
    name: str,
    on_round: Callable[[RoundView], None] = lambda _: None,
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
) -> LoopView:
    """Take an approved loop to its end, from wherever it is. Setting `interrupt` pauses it."""
    with local.presence(caller.folder, store.lock_name(store.find(caller, name))):
        caller.sync()
        loop = store.find(caller, name)  # read under the lock: another process may have moved it on
        if loop.base is None:
            raise Denied(
                f"Loop {short(loop.id)} is not approved.",
                f"Run `onrecord loop --resume {short(loop.id)}`.",
            )
        if loop.owner != caller.user:
            raise Denied(
                f"Only {loop.owner} may resume loop {short(loop.id)}.", "Start one of your own."
            )
        for earlier in loop.rounds:
            on_round(store.round_view(loop, earlier))
        if not loop.end and loop.definition.goal == REDACTED:
            raise BadInput(f"Loop {short(loop.id)} lost its goal to `redact`.", "Start a new one.")
        if not loop.end:
            local.settle(caller)
            with suppress(Paused):
                _Driver(caller, loop, watcher, interrupt or threading.Event()).finish(on_round)
    return store.view(caller, loop)


def why_stop(loop: Loop) -> str | None:
    definition, played = loop.definition, loop.rounds[1:]
    if rule.reached(definition, loop.kept.measured):
        goal = "The number reached its target" if definition.metric else "The tests pass"
        return goal + ("." if played else " at the baseline, so no round ran.")
    if sum(not each.interrupted for each in loop.rounds[loop.kept.number :]) >= definition.patience:
        return f"{text.count(definition.patience, 'round')} in a row kept nothing."
    if len(played) >= definition.rounds:
        return f"It used its budget of {text.count(definition.rounds, 'round')}."
    if _seconds_left(loop) < 1:
        return f"It reached its wall of {definition.wall}."
    if definition.tokens and sum(each.tokens for each in played) >= definition.tokens:
        return f"It used its budget of {text.count(definition.tokens, 'token')}."
    return None


def _seconds_left(loop: Loop) -> float:
    return config.seconds(loop.definition.wall) - sum(each.seconds for each in loop.rounds)


class _Driver:
    def __init__(
        self, caller: Caller, loop: Loop, watcher: Watcher, interrupt: threading.Event
    ) -> None:
        self.caller, self.loop, self.watcher, self.interrupt = caller, loop, watcher, interrupt
        self.definition, self.judge = loop.definition, Judge(caller, loop, interrupt)

    def finish(self, on_round: Callable[[RoundView], None]) -> None:
        loop, reason = self.loop, None
        while not (loop.rounds and (reason := why_stop(loop))):
            began = time.monotonic()
            ended = self._round() if loop.rounds else self._baseline()
            seconds = round(ended.seconds + time.monotonic() - began, 2)
            store.record(self.caller, loop, replace(ended, seconds=seconds))
            on_round(store.round_view(loop, loop.rounds[-1]))
            if ended.decision is RoundDecision.DISCARD:
                self._take_off_queue(ended.run, ended.reason)
        end = self._end(reason or "")
        for each in loop.rounds:
            self._take_off_queue(
                each.run, f"Loop {short(loop.id)} ended, and its result holds what was kept."
            )
        store.record(self.caller, loop, end)
        if loop.rounds[1:] and not scribe.bridge(self.caller):
            scribe.write_bridge(self.caller, briefing.bridge(loop))

    def _baseline(self) -> Round:
        self.watcher(Phase("Measuring the baseline"))
        return self.judge.baseline()

    def _round(self) -> Round:
        loop, definition = self.loop, self.definition
        earlier = 0.0  # what a run took before this process took it up
        if view := self._sent(f"round {len(loop.rounds) + 1}"):
            if view.outcome is not Outcome.LOST and view.started and view.ended:
                earlier = view.ended - view.started
        else:
            budget: dict[str, object] = {
                "wall": min(config.seconds(definition.round_wall), _seconds_left(loop))
            }
            if definition.tokens:
                budget["tokens"] = definition.tokens - sum(each.tokens for each in loop.rounds)
            view = self._send(
                definition.goal,
                runner=definition.runner,
                model=definition.model,
                sign_in=definition.sign_in or None,
                base=loop.start.tree,
                budget=budget,
                briefing=briefing.for_round(
                    loop, code.commit_of(self.caller, loop.kept.tree or "")
                ),
            )
        self.watcher(Phase("Measuring the round"))
        return replace(self.judge.round(view), seconds=earlier)

    def _end(self, reason: str) -> End:
        kept, definition = self.loop.kept, self.definition
        improved = kept.decision is RoundDecision.KEEP
        has_no_target = bool(definition.metric) and definition.target is None
        met = rule.reached(definition, kept.measured) or (improved and has_no_target)
        result = self._gather(kept) if improved else None
        objections = result.advice.refusals if result else ()
        if not met:
            state = "unmet"
        elif objections:
            state = "blocked"
        else:
            state = "met"
        return End(
            state=state,
            reason=" ".join([reason, *objections]),
            result=result.id if result else None,
        )

    def _gather(self, kept: Round) -> RunView:
        repo, commit = self.caller.project, code.commit_of(self.caller, kept.tree or "")
        view = self._sent("the result")
        # It calls no model, so it can be sent anew.
        if not view or view.outcome is not Outcome.DONE or view.awaits:
            self._take_off_queue(view.id if view else None, "It was cut short, and is sent anew.")
            title = f"# {text.one_line(self.definition.goal, 80)} (result of loop {short(self.loop.id)})"
            view = self._send(
                f"{title}\ngit read-tree {self.judge.base} && git read-tree --reset -u {commit}",
                runner="command",
                base=self.loop.base,
                node=show.show(self.caller, kept.run).node,  # it has the commit
                budget={"wall": self.definition.round_wall},
                briefing=briefing.heading(self.loop, "the result"),
            )
        gathered = code.commit_of(self.caller, view.checkin) if view.checkin else self.judge.base
        if view.outcome is not Outcome.DONE or repo.changes(commit, gathered):
            raise Unavailable(
                f"Run {short(view.id)} could not gather what the loop kept. {view.reason}",
                f"Resume the loop to try again, or merge commit {short(commit)} with git.",
            )
        return view

    def _sent(self, part: str) -> RunView | None:
        """The run already sent for this part of the loop, followed to its end."""
        caller, heading = self.caller, briefing.heading(self.loop, part)
        for run in listings.conversations_begun(caller.state, self.loop.position):
            if run.sender == caller.user and run.record.briefing.startswith(heading):
                view = runs.work_off(caller, run.id, self.interrupt, self.watcher)
                self._pause_if(self.interrupt.is_set())
                return view
        return None

    def _send(self, objective: str, **chosen: Any) -> RunView:
        self._pause_if(self.interrupt.is_set())
        shared = {"test": self.definition.test, "folder": "", **self.definition.environment_fields}
        fields = runs.fields_for(
            self.caller,
            objective,
            words=msgspec.to_builtins(judge.words(self.loop)),
            **shared,
            **chosen,
        )
        view = runs.run(self.caller, fields, self.watcher, self.interrupt)
        first = self.caller.state.run(view.id)
        self._pause_if(self.interrupt.is_set() or bool(first and first.stopped_by))
        return view

    def _take_off_queue(self, run: str | None, reason: str) -> None:
        summary = self.caller.state.summary(run or "")
        if summary and summary.commit and not summary.decision:
            with suppress(BadInput):  # someone has given it another turn
                review.discard(self.caller, summary.id, reason)

    @staticmethod
    def _pause_if(asked: bool) -> None:
        if asked:
            raise Paused
