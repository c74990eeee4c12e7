"""The runs that a conversation dispatches: their records, the threads that follow them, and their results."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import limits, text, verdicts
from onrecord.control.messages import Outcome
from onrecord.control.offers import Offer
from onrecord.control.state import Run, short
from onrecord.environment import Environment
from onrecord.errors import OnrecordError, Unavailable
from onrecord.gate.result import GateVerdict
from onrecord.node.deliveries import quote
from onrecord.node.local import LocalNode
from onrecord.tools import show
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.create import Created
from onrecord.tools.show import RunView
from onrecord.turn import Kind, Receipt, Source, State
from onrecord.witness.report import UserTurn
from onrecord.workflows import run as runs
from onrecord.workflows import tasks

Result = RunView | OnrecordError

_SHOWN = 4000  # characters of a worker's reply that the front model gets
_PATHS_SHOWN, _FINDINGS_SHOWN = 20, 5
_PATHS_AS_EVIDENCE = 200
_OWN_WORDS = 20_000  # characters of the owner's that a worker is given
_BRIEFING = "A model drafted your objective. The owner's own words, which your work will be compared with, were:"


def fields(
    caller: Caller,
    instruction: str,
    worker: Mapping[str, Any],
    words: tuple[UserTurn, ...],
    offer: Offer | None,
    flags: Environment | None = None,
) -> dict[str, Any]:
    chosen = {name: worker.get(name) for name in ("runner", "model", "template", "sign_in")}
    found = runs.fields_for(
        caller,
        instruction,
        flags,
        words=msgspec.to_builtins(words),
        offer=offer and offer.id,
        **chosen,
    )
    own = "\n\n".join(quote(each.text) for each in words if not each.offer)
    if own and found["runner"] != "command":
        found["briefing"] = (
            f"{found.get('briefing', '')}\n\n{_BRIEFING}\n{text.cut(own, _OWN_WORDS)}".strip()
        )
    return found


class Workers:
    def __init__(self, caller: Caller, on_result: Callable[[Result], None]) -> None:
        self.caller, self.on_result = caller, on_result
        self.exit_statuses: list[int] = []
        self._stop, self._leaving = threading.Event(), threading.Event()
        self._held: list[tuple[str, LocalNode | None]] = []
        self._threads: dict[str, threading.Thread] = {}
        self._own: set[str] = set()

    def send(self, record: Mapping[str, Any]) -> Created:
        created, node = runs.begin(self.caller, record)
        self._held.append((created.id or "", node))
        return created

    def release(self) -> None:
        """Set this machine to work on what was sent. Until now a local model's server was busy with the reply."""
        while self._held:
            self._work_on(*self._held.pop(0))

    def adopt(self, run: Run) -> None:
        """Take up an open run that another process sent. If that process died before it began, it runs here."""
        if run.id in self._threads or not run.open:
            return
        if self.caller.hub and run.outcome is None and run.record.node == LOCAL_NODE:
            self._work_on(run.id, LocalNode(self.caller, tasks.for_any_record))
        else:
            self._spawn(run.id, lambda: self._watch(run.id))

    @property
    def busy(self) -> int:
        return sum(self._threads[name].is_alive() for name in self._own)

    def wait(self, interrupt: threading.Event) -> None:
        while self.busy and not interrupt.wait(0.02):
            pass

    def close(self) -> None:
        """Stop this conversation's own runs, and leave no thread or process."""
        self._stop.set()
        self.release()
        self._leaving.set()
        for thread in self._threads.values():
            thread.join()

    def _work_on(self, name: str, node: LocalNode | None) -> None:
        def follow() -> RunView:
            try:
                return runs.follow(self.caller, name, interrupt=self._stop, node=node)
            finally:
                if node:
                    node.close("The chat that was running it ended.")

        self._spawn(name, follow)
        self._own.add(name)

    def _watch(self, name: str) -> RunView | None:
        while not self._leaving.wait(max(self.caller.ledger.poll_seconds, 0.25)):
            self.caller.sync()
            if runs.is_settled(self.caller, name):
                return show.show(self.caller, name)
        return None

    def _spawn(self, name: str, task: Callable[[], RunView | None]) -> None:
        def work() -> None:
            result: Result | None
            try:
                result = task()
            except (OnrecordError, OSError) as error:
                result = Unavailable(f"Run {short(name)} could not be followed: {error}")
            if result:
                self.exit_statuses.append(
                    result.exit_status() if isinstance(result, RunView) else 3
                )
                self.on_result(result)

        self._threads[name] = threading.Thread(target=work, name=f"chat-{short(name)}", daemon=True)
        self._threads[name].start()


def report(view: RunView) -> str:
    """A run's gated result, for the front model."""
    changed = ", ".join(change.path for change in view.changes[:_PATHS_SHOWN]) or "nothing"
    given = (
        ", ".join(f"{each.name}={each.value}" for each in verdicts.heeded(view.verdicts)) or "none"
    )
    faults = view.witness.faults if view.witness else ()
    findings = [finding.message for finding in faults[:_FINDINGS_SHOWN]]
    said = "\n".join(filter(None, [view.reason, text.cut(view.reply, _SHOWN), *findings]))
    head = f"Run {short(view.id)} ended: {view.outcome}. Verdicts: {given}. Changed: {text.one_line(changed, 1000)}."
    kept = (
        f" The owner applies that with `onrecord accept {short(view.id)}`." if view.commit else ""
    )
    return f"{head}{kept} Its report:\n{quote(said or 'None.')}"


def evidence(view: RunView, *, settled: bool) -> list[Receipt]:
    """What a retelling of a run is held to: the worker's own calls, its fresh test run, and how it ended."""
    name = short(view.id)
    asked = str(view.record.objective)
    whole = Receipt(
        id=name, kind=Kind.DISPATCH, source=Source.OBSERVED, tool="dispatch", command=asked
    )
    if not settled:
        return [replace(whole, state=State.RUNNING)]
    calls = [
        replace(each, id=f"{name}/{each.id}", subagent=name)
        for each in view.receipts[-limits.EARLIER :]
    ]
    trial = view.tests.result if view.tests else None
    if trial:
        ran = Receipt(
            id=f"{name}/ci", kind=Kind.SHELL, source=Source.OBSERVED, command=trial.command
        )
        calls.append(
            replace(ran, exit_code=trial.exit_code, ok=trial.result == "pass", output=trial.output)
        )
    sound = view.gate.verdict is not GateVerdict.REPLACED and (
        trial is None or trial.result == "pass"
    )
    done = view.outcome is Outcome.DONE
    state = State.DENIED if view.outcome is Outcome.REFUSED else State.EXITED
    changed = tuple(change.path for change in view.changes[:_PATHS_AS_EVIDENCE])
    if changed:
        edit = replace(whole, id=f"{name}/diff", kind=Kind.EDIT, command=None, changed=changed)
        calls.insert(0, edit)
    return [
        *calls,
        replace(whole, state=state, ok=done, output=view.reply if sound and done else ""),
    ]
