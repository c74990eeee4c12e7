"""One record on one node, from the claim to the response.

A job runs its record only if the first sealed `started` carries its own random claim. It sends one ending response,
after every process is gone. If the hub is away, that is saved and sent later, so finished work is not called `lost`.
"""

import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.control.messages import HandBack, Outcome, Response, TurnEnd
from onrecord.control.state import Event, Run, short
from onrecord.control.widening import environment_of
from onrecord.errors import Denied, OnrecordError, Unavailable
from onrecord.ledger import artifacts
from onrecord.ledger.base import Login
from onrecord.node import run_accounts
from onrecord.node.run_folder import PendingSend, RunFolder
from onrecord.tools import details, keys
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details

T = TypeVar("T")

ENLIST = "Make its account with `onrecord user add NAME --role node`."
_GRANT_SECONDS = 10  # for a served hub to give a new run's user its capabilities
_RETRY_SECONDS = 0.3
# What one message holds, in characters or claims. A turn's details have the whole.
_LONGEST_REPLY, _LONGEST_REASON, _MOST_UNBACKED = 200_000, 4000, 1000


class NodeContext(Struct, frozen=True, kw_only=True):
    """What a node's jobs share."""

    caller: Caller  # the node's own user
    folder: Path
    instance: str
    mount: Path  # where the project appears in a box
    standing: bool  # it outwaits an absent hub; a node inside one command reports the error instead
    closing: threading.Event
    wake: threading.Event


class Ending(Struct, frozen=True):
    """How a job ended: what its response will say."""

    outcome: Outcome
    reason: str = ""
    reply: str = ""
    checkin: str | None = None

    @classmethod
    def after(cls, error: Exception) -> "Ending":
        """Whatever went wrong, even a fault of ours, must still end in a response."""
        if isinstance(error, OnrecordError | OSError):
            return cls(Outcome.FAILED, str(error))
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"in {place.name}, line {place.lineno}"
        return cls(Outcome.FAILED, f"A fault in onrecord, {where}: {error!r}")


class Killable(Protocol):
    def kill(self) -> None: ...

    def exposes(self, path: Path) -> bool: ...


class Job:
    def __init__(self, context: NodeContext, run: Run, folder: RunFolder) -> None:
        self.context, self.run, self.folder, self.caller = context, run, folder, context.caller
        self.record = run.record
        self.claim = os.urandom(12).hex()
        self.deadline: float | None = None  # on the monotonic clock, once the claim has won
        self.ending: Ending | None = None
        self.begun = False  # whether any of what the record asks for may have been done
        self.box: Killable | None = None
        self.secrets = set(keys.held().values())  # a project's own files can hold one
        self.sent: set[str] = set()  # what the node has sent as the run's user
        self.heard = run.position  # of the latest post or check-in that was delivered
        self.watched = run.position  # up to which its user's messages are known to be the node's
        self.taken: set[str] = set()  # the events that were delivered
        self.may_serve: Callable[[Run], bool] = lambda _: True  # asked of another user's `say`
        self._unsent: list[PendingSend] = []
        self._news = threading.Event()

    @property
    def won(self) -> bool:
        """Whether its claim was the one that counted."""
        return self.deadline is not None

    @property
    def password(self) -> str:
        return run_accounts.password(self.caller.login, self.run.id)

    @property
    def login(self) -> Login | None:
        """That of the run's own user, if it has one."""
        if self.run.account is None:
            return None
        return Login.from_password(self.caller.ledger.project_code, self.run.account, self.password)

    def as_agent(self) -> Caller:
        login = self.login or self.caller.login
        return replace(
            self.caller,
            login=login,
            run=self.run,
            sender=lambda *built: self.send(self.own(built, node_may_send=False)),
        )

    def own(self, built: Sequence[bytes], *, node_may_send: bool = True) -> PendingSend:
        """Artifacts to be sent as the run's user."""
        self.sent.update(map(artifacts.name, built))
        lacking = node_may_send and "i" not in self.record.capabilities
        return PendingSend(tuple(built), None if lacking else self.login, node_may_send)

    def start(self) -> bool:
        """Claim the record. True if this job is the one to run it."""
        claim = self.response(Outcome.STARTED, instance=self.context.instance)
        self.send(PendingSend((claim,)))
        if (event := self.caller.state.event(artifacts.name(claim))) and event.kind == "ignored":
            raise Denied(event.text, ENLIST)
        sealed = self.caller.state.run(self.run.id)
        # The claim was void, as when the hub's clock says that the record has lapsed.
        if sealed and sealed.outcome is None:
            self.context.closing.wait(1)
        if sealed is None or sealed.claim != self.claim or not sealed.open:
            return False
        self.run, self.deadline = sealed, time.monotonic() + self.record.budget.seconds
        if self.caller.hub and sealed.account:
            run_accounts.reconcile(self.caller)
        return True

    def take_over(self, run: Run) -> None:
        """Answer under the claim of the process that died."""
        self.claim = run.claim

    def hand_back(self) -> None:
        """Give up the claim, so that another node can run the record."""
        message = HandBack(run=self.run.id, claim=self.claim)
        headline = f"Handed back: {short(self.run.id)}"
        self.deliver([PendingSend((self.caller.compose(headline, message, self.run.place),))])

    def end(self, outcome: Outcome, reason: str) -> None:
        """From any thread. The first cause stands."""
        self.ending = self.ending or Ending(outcome, reason)
        if box := self.box:
            box.kill()
        self._news.set()

    def attach_box(self, box: Killable) -> None:
        """`end` kills this box from now on, and at once if the job has already been ended."""
        self.box = box
        if self.ending:
            box.kill()

    def detach_box(self) -> None:
        self.box = None

    def nudge(self) -> None:
        self._news.set()

    def upcoming(self) -> Event | None:
        """The next thing to deliver: the earliest say, post or check-in that this run has not had."""
        state, run = self.caller.state, self.run
        found = [
            state.event(said.id)
            for said in state.open_runs(run.conversation)
            if self._is_next_say(said)
        ]
        kinds: tuple[str, ...] = ()
        if run.gives_verdicts:
            kinds = ("check-in",)
        elif self.record.runner != "command":
            kinds = ("post", "check-in")
        if kinds and not self.record.judges:
            others = [name for name in self.record.hears if name != run.account]
            found.append(state.next_from(others, kinds, self.heard))
        return min(filter(None, found), key=lambda event: event.position, default=None)

    def receive(self) -> Event | None:
        """Take the next delivery. A run that listens waits for one; None means that the run is to end."""
        while not self.ending:
            self._news.clear()
            if event := self.upcoming():
                self.taken.add(event.hash)
                self.heard = self.heard if event.kind == "say" else event.position
                return event
            if not self.run.listens or self.record.judges:
                break
            if not self.ending:
                self._news.wait()
        return None

    def note_turn(self, found: Details, **fields: object) -> None:
        """Add a turn to what the next request will carry."""
        found = self.redact(found)
        packed = details.pack(found)
        reply = text.cut(found.reply, _LONGEST_REPLY)
        unbacked = tuple(claim.kind for claim in found.claims if claim.status.unbacked)
        fields["unbacked"] = unbacked[:_MOST_UNBACKED]
        end = replace(
            TurnEnd(run=self.run.id, claim=self.claim, reply=reply, details=artifacts.name(packed)),
            **fields,
        )
        headline = "Reply replaced" if end.unbacked else "Turn"
        message = self.caller.compose(f"{headline}: {short(self.run.id)}", end, self.run.place)
        self.queue(PendingSend((packed, message)))

    def queue(self, *sends: PendingSend) -> None:
        """Send these with the next `flush`, or with the response."""
        self._unsent.extend(sends)

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def flush(self) -> None:
        sending = list(self._unsent)  # a tool call may add to it meanwhile
        self.send(*sending)
        del self._unsent[: len(sending)]

    def finish(self, ending: Ending) -> None:
        """Send what is queued, and then the response that ends the run."""
        reason = text.cut(self.redact(ending.reason), _LONGEST_REASON)
        reply = text.cut(self.redact(ending.reply), _LONGEST_REPLY)
        response = self.response(ending.outcome, reason=reason, reply=reply, checkin=ending.checkin)
        self.deliver([*self._unsent, PendingSend((response,))])

    def deliver(self, last: list[PendingSend]) -> None:
        """Send a job's last messages. They are saved first if the hub is away."""
        try:
            self.send(*last, on_absence=lambda: self.folder.keep(last))
        except Denied as error:  # the run's own user may not write its verdict, and never will
            self.send(PendingSend((self.response(Outcome.FAILED, reason=str(error)),)))
        if self.caller.hub and self.run.account:
            run_accounts.reconcile(self.caller)

    def send(self, *sends: PendingSend, on_absence: Callable[[], None] | None = None) -> None:
        for pending in _merged(sends):
            while True:
                try:
                    self._send_as(pending)
                    break
                except Unavailable:
                    if on_absence:
                        with suppress(OSError):
                            on_absence()
                            on_absence = None
                    if not self.context.standing or self.context.closing.wait(_RETRY_SECONDS):
                        raise
        self.caller.index.catch_up()
        self.context.wake.set()

    def response(self, outcome: Outcome, **fields: object) -> bytes:
        message = replace(Response(run=self.run.id, outcome=outcome, claim=self.claim), **fields)
        return self.caller.compose(
            f"{outcome.capitalize()}: {short(self.run.id)}", message, self.run.place
        )

    def guard_secrets(self, *secrets: str) -> None:
        self.secrets.update(secret for secret in secrets if len(secret) >= keys.SHORTEST)

    def redact(self, value: T) -> T:
        """The value without any credential that this job knows of."""
        if not self.secrets:
            return value
        data = clean = msgspec.json.encode(value)
        for secret in self.secrets:
            clean = clean.replace(msgspec.json.encode(secret)[1:-1], b"[credential]")
        return value if data == clean else msgspec.json.decode(clean, type=type(value))

    def _send_as(self, pending: PendingSend) -> None:
        patience = time.monotonic() + (
            0 if self.caller.hub or not pending.login else _GRANT_SECONDS
        )
        while True:
            try:
                return self.caller.ledger.send(
                    *pending.artifacts, login=pending.login or self.caller.login
                )
            except Denied:
                if time.monotonic() < patience:
                    time.sleep(_RETRY_SECONDS)
                elif pending.login and pending.node_may_send:
                    return self.caller.ledger.send(*pending.artifacts, login=self.caller.login)
                else:
                    raise

    def _is_next_say(self, said: Run) -> bool:
        waiting = said.outcome is None and not (said.fault or said.stopped_by)
        # A widened turn needs a new box, so it waits for this run to end.
        waiting = waiting and environment_of(said.record) == environment_of(self.record)
        waiting = waiting and (said.sender == self.run.sender or self.may_serve(said))
        return waiting and said.position > self.run.position and said.id not in self.taken


Task = Callable[[Job], Ending]  # the work that a record asks for


def _merged(sends: tuple[PendingSend, ...]) -> list[PendingSend]:
    """Neighbours that are sent in the same way, joined into one request."""
    merged: list[PendingSend] = []
    for pending in sends:
        if merged and replace(merged[-1], artifacts=()) == replace(pending, artifacts=()):
            pending = replace(pending, artifacts=merged.pop().artifacts + pending.artifacts)
        merged.append(pending)
    return merged
