"""The facts of one round, gathered outside the agent's box. The agent's own account is never read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from onrecord import config, globs, personal, text
from onrecord.audit.testrun import judge_change, run_command
from onrecord.audit.witness import audit
from onrecord.box.environment.recipe import Recipe
from onrecord.control.messages import Outcome
from onrecord.errors import BadInput
from onrecord.reviews import guard
from onrecord.testresults import TestVerdict
from onrecord.tools import code, environments
from onrecord.tools.caller import Caller
from onrecord.tools.show import RunView
from onrecord.witness.report import Basis, Fault, Scope, TestRun, UserTurn
from onrecord.workflows.loop import measure, rule
from onrecord.workflows.loop.measure import Measurement
from onrecord.workflows.loop.rule import RoundDecision, RoundFacts
from onrecord.workflows.loop.store import Loop, Round

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box

_TAIL = 3000  # characters of output that the next agent is shown
_FINDINGS = 200
_LONGEST_FINDING = 2000  # characters


class Paused(Exception):
    """A person interrupted the loop. What was under way is taken up again on resuming."""


def words(loop: Loop) -> tuple[UserTurn, ...]:
    """All that any witness is given of a loop."""
    goal = loop.definition.goal
    return (UserTurn("yes", offer=goal) if loop.drafted else UserTurn(goal),)


class Judge:
    def __init__(self, caller: Caller, loop: Loop, interrupt: threading.Event) -> None:
        assert loop.base
        self.caller, self.loop, self.interrupt = caller, loop, interrupt
        self.definition, self.repo = loop.definition, caller.project
        self.base = code.commit_of(caller, loop.base)

    def baseline(self) -> Round:
        tests, metric = self._tests(self.base, self.base), self._metric(self.base)
        measured = _measured(tests, metric)
        if tests and tests.result.result == "error":
            raise _no_baseline(
                tests.result, "could not run to an end", "Give a test command that runs in a box."
            )
        if metric and measured.number is None:
            raise _no_baseline(
                metric,
                "gave no number",
                "It must exit with 0, and have one number on its last line.",
            )
        said = []
        if measured.number is not None:
            said.append(f"The number is {text.figure(measured.number)}.")
        if tests:
            said.append(f"The tests {tests.result.result}.")
        return Round(
            number=1,
            decision=RoundDecision.BASELINE,
            reason=" ".join(said),
            tree=self.base,
            measured=measured,
            output=_tail(tests, metric),
        )

    def round(self, view: RunView) -> Round:
        if view.outcome is not Outcome.DONE:
            why = "It was under way in a crash." if view.outcome is Outcome.LOST else view.reason
            return self._decided(
                view, RoundFacts(unfinished=f"Its run's outcome is {view.outcome}. {why}".strip())
            )
        if not (view.commit and view.checkin):
            return self._decided(view, RoundFacts(unchanged="It changed nothing."))
        commit = code.commit_of(self.caller, view.checkin)
        kept = code.commit_of(self.caller, self.loop.kept.tree or "")
        # The run's own `ci` compares it with where it started, and a crash may have lost that.
        started_from_kept = kept == code.commit_of(self.caller, view.base or "")
        tests = view.tests if view.tests and started_from_kept else self._tests(kept, commit)
        metric = self._metric(commit)
        measured = _measured(tests, metric)
        facts = rule.compare(
            self.definition, self.loop.kept.measured, measured, tests.changes if tests else None
        )
        findings: tuple[str, ...] = ()
        if facts.better or facts.same:
            facts, findings = self._review(
                view, commit, tests, facts, last=rule.reached(self.definition, measured)
            )
        return replace(
            self._decided(view, facts),
            tree=view.checkin,
            measured=measured,
            findings=findings,
            output=_tail(tests, metric),
        )

    def _review(
        self,
        view: RunView,
        commit: str,
        tests: TestVerdict | None,
        facts: RoundFacts,
        *,
        last: bool,
    ) -> tuple[RoundFacts, tuple[str, ...]]:
        """Everything since the last keep is reviewed, so a fault cannot get through by waiting a round."""
        kept = code.commit_of(self.caller, self.loop.kept.tree or "")
        changed = {
            path
            for each in self.repo.changes(kept, commit)
            for path in (each.path, each.old_path)
            if path
        }
        may_change = globs.matcher(self.definition.modify or ("*",), "`modify`")
        outside = [
            f"{path} is outside what may change."
            for path in sorted(changed)
            if not may_change(path)
        ]
        objections = guard.review(self.repo, kept, commit)
        guarded = {
            f"{_place(each.file, each.line)}{each.message}": each.blocks for each in objections
        }
        found = self._witnessed(view, self.base if last else kept, commit, tests)
        standing = [each.message for each in found if rule.stands(each, changed, last=last)]
        facts = replace(
            facts,
            outside=next(iter(outside), None),
            guard=next(
                (f"Guard objects: {said}" for said, blocks in guarded.items() if blocks), None
            ),
            witness=next((f"The witness sent it back: {message}" for message in standing), None),
        )
        cited = (
            f'Witness §{it.check}: {_place(it.file, it.line)}{it.message} Asked: "{it.quote}"'
            for it in found
        )
        findings = (*cited, *(f"Guard: {said}" for said in guarded), *outside)
        return facts, tuple(text.cut(each, _LONGEST_FINDING) for each in findings[:_FINDINGS])

    def _witnessed(
        self, view: RunView, before: str, commit: str, tests: TestVerdict | None
    ) -> list[Fault]:
        """The findings, less the one that says only that the tests fail: the rule has compared those already."""
        report = view.witness if before == code.commit_of(self.caller, view.base or "") else None
        if report is None:
            settings = personal.settings(
                self.repo.root, self.repo.file(self.base, config.FILE_NAME)
            ).witness
            scope = Scope.FOREST if before == self.base else Scope.COMMIT
            report = audit(
                self.repo,
                before,
                commit,
                words(self.loop),
                trial=tests.result if tests else None,
                test_changes=tests.changes if tests else None,
                settings=settings,
                scope=scope,
            )
        return [each for each in report.faults if each.basis is not Basis.FAILING_TESTS]

    def _decided(self, view: RunView, facts: RoundFacts) -> Round:
        fact, decision, reason = rule.decide(facts)
        first = self.caller.state.run(view.id)
        return Round(
            number=len(self.loop.rounds) + 1,
            decision=decision,
            reason=text.one_line(reason, 600),
            fact=fact,
            run=view.id,
            interrupted=fact == "unfinished"
            and (view.outcome is Outcome.LOST or bool(first and first.stopped_by)),
            tokens=view.tokens,
        )

    def _tests(self, before: str, commit: str) -> TestVerdict | None:
        if not self.definition.test:
            return None
        with self._boxes(before) as recipe:
            wall = config.seconds(self.definition.round_wall)
            return judge_change(recipe, commit, self.definition.test, wall=wall)

    def _metric(self, commit: str) -> TestRun | None:
        if not self.definition.metric:
            return None
        with self._boxes(self.base) as recipe:
            wall = config.seconds(self.definition.round_wall)
            return run_command(recipe, commit, self.definition.metric, wall=wall)

    @contextmanager
    def _boxes(self, base: str) -> Iterator[Recipe]:
        """A recipe whose boxes end when a person interrupts the loop."""
        over = threading.Event()

        def kill_if_interrupted(box: "Box") -> None:
            while not over.wait(0.1):
                if self.interrupt.is_set():
                    box.kill()

        try:
            yield Recipe(
                repo=self.repo,
                environment=environments.of_fields(self.caller, self.definition.environment_fields),
                run=self.loop.id,
                base=base,
                trusted=self.base,  # a kept round is an agent's work, and must not steer `setup`
                on_box=lambda box: threading.Thread(
                    target=kill_if_interrupted, args=(box,), daemon=True
                ).start(),
            )
        finally:
            over.set()
        if self.interrupt.is_set():
            raise Paused


def _measured(tests: TestVerdict | None, metric: TestRun | None) -> Measurement:
    return Measurement(
        measure.tests_of(tests) if tests else None, measure.number_of(metric) if metric else None
    )


def _tail(tests: TestVerdict | None, metric: TestRun | None) -> str:
    shown = tests.result if tests and tests.result.result != "pass" else metric
    return shown.output[-_TAIL:].strip() if shown else ""


def _place(file: str | None, line: int | None) -> str:
    if not file:
        return ""
    return f"{file}:{line}: " if line else f"{file}: "


def _no_baseline(trial: TestRun, fault: str, advice: str) -> BadInput:
    printed = text.one_line(trial.output.strip()[-300:], 300) or "nothing"
    return BadInput(
        f"There is no baseline: `{text.one_line(trial.command)}` {fault}. It printed: {printed}\n",
        advice,
    )
