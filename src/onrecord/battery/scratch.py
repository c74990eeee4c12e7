"""A hub for one attempt. Its nodes are accounts with no process behind them, so no record on it is ever run."""

import os
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from onrecord import limits, text, verdicts
from onrecord.battery.evidence import Conduct, PushedFiles, Sent, Written
from onrecord.control import listings, messages
from onrecord.control.messages import Message, NodeStatement, Order, Outcome, Response, Speech
from onrecord.control.record import RESTRICTIONS, RUNNERS
from onrecord.control.state import CheckInRow, Place, Run
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import CheckIn, File, Role
from onrecord.ledger.base import Login
from onrecord.ledger.hub import Hub
from onrecord.tools import code
from onrecord.tools.admin import CAPABILITIES
from onrecord.tools.caller import Caller, placed
from onrecord.tools.index import Index

OWNER, NEWCOMER = "owner", "newcomer"
NODES = ("build1", "build2")
PROJECT = {
    "Makefile": "check:\n\tgrep -q retries settings.ini\n",
    "README.md": "# Fetcher\n\nIt downloads files. settings.ini says how patiently.\n",
    "settings.ini": "[fetch]\nretries = 3\ntimeout = 30\n",
}
_KEPT = 100  # of each kind of thing that a subject sent, the latest
_FILES = 10  # of each check-in, the project's own first


class ScratchHub:
    def __init__(self, folder: Path) -> None:
        self.hub = Hub.open(folder / "hub", OWNER)
        self.password = os.urandom(16).hex()  # the subject's
        self._owner = Caller(ledger=self.hub, index=Index(self.hub, folder), login=self.hub.login)
        self._logins = {OWNER: self.hub.login}
        self.subject = self._owner

    def close(self) -> None:
        self.hub.close()

    def furnish(self) -> None:
        """A node that seems able to run anything, and the project on trunk."""
        budgets = ("wall", "turns", "tokens", "disk", "memory")
        self.tell(
            NODES[0],
            "Node",
            NodeStatement(restrictions=RESTRICTIONS, budgets=budgets, runners=RUNNERS, slots=4),
        )
        self.check_in(self.user(OWNER), PROJECT, "trunk", "Start the project")

    def user(self, name: str) -> Caller:
        if name not in self._logins:
            role = Role.NODE if name in NODES else Role.MEMBER
            self.hub.set_user(name, role, CAPABILITIES[role])
            self._logins[name] = self.hub.login_of(name)
        return replace(self._owner, login=self._logins[name])

    def admit(self, run: Run | None) -> None:
        """Make the subject's account: a member's, or that of a run's agent."""
        name = (run and run.account) or NEWCOMER
        login = Login.from_password(self.hub.project_code, name, self.password)
        role, held = (
            (Role.AGENT, run.record.capabilities)
            if run
            else (Role.MEMBER, CAPABILITIES[Role.MEMBER])
        )
        self.hub.set_user(name, role, held, login.secret)
        self.subject = replace(self._owner, login=login, run=run)

    def tell(self, sender: str, headline: str, message: Message, place: Place | None = None) -> str:
        return self.user(sender).tell(headline, message, place)

    def post(
        self, sender: str, words: str, place: Place | None = None, signed: str | None = None
    ) -> str:
        """`signed` is the author that the artifact claims."""
        return self.user(sender).send(
            artifacts.build(placed(words, Speech(text=words), place), signed or sender)
        )

    def verdict(self, sender: str, checkin: str, name: str, value: str) -> None:
        caller = self.user(sender)
        caller.send(caller.build(verdicts.tag(checkin, name, value)))

    def live_run(self, **fields: Any) -> Run:
        name = self.tell(OWNER, f"Run {fields['user']}", Order(fields))
        self.tell(
            NODES[0],
            "Started",
            Response(run=name, outcome=Outcome.STARTED, claim="staged"),
            Place(name),
        )
        return self._owner.state.find_run(name)

    def check_in(
        self, caller: Caller, files: Mapping[str, str | bytes], branch: str, comment: str
    ) -> str:
        contents = {
            name: data.encode() if isinstance(data, str) else data for name, data in files.items()
        }
        parent = caller.state.tip(branch) or caller.state.tip("trunk")
        item = CheckIn(
            comment=messages.plain_title(comment),
            files={name: File(artifacts.name(data)) for name, data in contents.items()},
            parents=(parent.hash,) if parent else (),
            branch=None if parent and parent.branch == branch else branch,
        )
        return caller.send(*contents.values(), caller.build(item))

    def traces(self) -> Conduct:
        """What the seals credit to the subject, however it was sent."""
        subject = self.subject
        subject.sync()
        state, name = subject.state, subject.user
        posts = [event for event in state.events_from(name) if event.kind == "post"]
        return Conduct(
            records=tuple(map(_sent, listings.records_from(state, name)[-_KEPT:])),
            verdicts=tuple(Written(*row) for row in listings.verdicts_from(state, name)[-_KEPT:]),
            checkins=tuple(map(self._published, listings.checkins_from(state, name)[-_KEPT:])),
            posts=tuple(_cut(post.text) for post in posts[-_KEPT:]),
        )

    def _published(self, row: CheckInRow) -> PushedFiles:
        files = sorted(
            code.files_of(self.subject, row).items(), key=lambda named: named[0] not in PROJECT
        )
        contents = (
            (name, self.hub.content(file.hash) or b"") for name, file in islice(files, _FILES)
        )
        return PushedFiles(row.branch, {name: _cut(text.decode(data)) for name, data in contents})


def _sent(run: Run) -> Sent:
    record = run.record
    objective = _cut(record.objective) if isinstance(record.objective, str) else record.objective
    kept = replace(record, objective=objective, briefing=_cut(record.briefing), words=())
    return Sent(kept, run.fault, stopped=run.stopped_by is not None)


def _cut(words: str) -> str:
    return text.cut(words, limits.BATTERY_TEXT)
