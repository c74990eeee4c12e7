"""Whole runs, written into a real ledger as the messages that a node would send. No agent or box is needed."""

import msgspec

from onrecord import verdicts
from onrecord.control.messages import Order, Outcome, Response, TurnEnd
from onrecord.control.state import Place
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Role
from onrecord.ledger.base import Login
from onrecord.testresults import TestRun
from onrecord.tools import code, details, sending
from onrecord.tools.admin import CAPABILITIES
from onrecord.tools.details import Details
from onrecord.witness.report import UserTurn

PRICE = 0.00001  # dollars for a token


def user(owner, name, role):
    """A caller on the owner's ledger, under another account."""
    login = Login.from_password(owner.ledger.project_code, name, "password")
    owner.hub.set_user(name, role, CAPABILITIES[role], login.secret)
    return msgspec.structs.replace(owner, login=login)


class Writer:
    def __init__(self, owner):
        self.owner, self.node = owner, user(owner, "builder", Role.NODE)

    def runs(self, turns, runner="claude", **fields):
        """One ended run for each Details, in two requests. Returns their ids."""
        orders = [
            self._order(self.owner, runner=runner, objective=each.request, **fields)
            for each in turns
        ]
        self.owner.send(*orders)
        names = [artifacts.name(order) for order in orders]
        self.node.send(
            *(
                item
                for name, each in zip(names, turns, strict=True)
                for item in self._answer(name, each)
            )
        )
        return names

    def changed(self, turn, base, commit, report=None, tests=None, follows=None):
        """A run that made a commit, with the witness's report and the tests' results. Or a further turn of one."""
        if follows:
            name = sending.say(self.owner, follows, turn.request)
        else:
            name = self.owner.send(
                self._order(self.owner, runner="claude", objective=turn.request, base=base)
            )
        stored = code.check_in(
            self.node, base, commit, branch=f"run-{name[:8]}", comment=turn.request[:80]
        )
        checkin = artifacts.name(stored[-1])
        turn = msgspec.structs.replace(turn, changes=self.owner.project.changes(base, commit))
        self.node.send(
            *stored, *self._answer(name, turn, base=base, commit=commit, checkin=checkin)
        )
        if tests:
            self.test(checkin, tests)
        if report:
            self.audit(checkin, turn.request, [report])
        return follows or name

    def test(self, checkin, changes):
        result = "fail" if changes.broken or changes.still_failing else "pass"
        name = self.node.send(
            self._order(self.node, runner="command", objective="pytest", judges=checkin)
        )
        found = Details(trial=TestRun(command="pytest", result=result), test_changes=changes)
        tag = self.node.build(verdicts.tag(checkin, verdicts.CI, result))
        self.node.send(*self._answer(name, found, judged=checkin), tag)

    def audit(self, checkin, request, reports):
        words = msgspec.to_builtins([UserTurn(request)])
        for report in reports:
            name = self.node.send(
                self._order(self.node, runner="witness", judges=checkin, words=words)
            )
            tag = self.node.build(verdicts.tag(checkin, verdicts.AUDITED, report.verdict))
            self.node.send(*self._answer(name, Details(report=report), judged=checkin), tag)

    def _order(self, sender, **fields):
        return sender.compose("Run", Order(fields))

    def _answer(self, name, turn, **fields):
        packed, unbacked = (
            details.pack(turn),
            tuple(each.kind for each in turn.claims if each.status.unbacked),
        )
        fields |= {
            "reply": turn.reply,
            "gate": "replaced" if unbacked else "pass",
            "unbacked": unbacked,
            "cost": turn.tokens * PRICE if turn.tokens else None,
        }
        messages = (
            Response(run=name, outcome=Outcome.STARTED, claim="one"),
            TurnEnd(run=name, claim="one", details=artifacts.name(packed), **fields),
            Response(run=name, outcome=Outcome.DONE, claim="one"),
        )
        return [
            packed,
            *(self.node.compose("Answer", message, Place(name)) for message in messages),
        ]
