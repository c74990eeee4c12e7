"""The fold with no Fossil under it: arrivals are made by hand, as seals would give them."""

import hashlib
import sqlite3

from onrecord.control import fold, messages, state, tables
from onrecord.control.messages import Order, Outcome, Response
from onrecord.ledger.arrivals import FORMAT, Arrival, CheckIn, File, Post, Role

ROLES = {
    "owner": Role.ADMIN,
    "member": Role.MEMBER,
    "other": Role.MEMBER,
    "n1": Role.NODE,
    "n2": Role.NODE,
}


class World:
    def __init__(self):
        db = sqlite3.connect(":memory:")
        db.executescript(tables.SCHEMA)
        self.state, self.position, self.now = state.ControlState(db), 0, 1000.0
        self.format = FORMAT

    def arrive(self, sender, item):
        self.position += 1
        name = hashlib.sha3_256(str(self.position).encode()).hexdigest()
        role = ROLES.get(sender, Role.AGENT)
        arrival = Arrival(
            position=self.position,
            hash=name,
            sender=sender,
            role=role,
            time=self.now,
            item=item,
            format=self.format,
        )
        fold.apply(self.state, arrival)
        return name

    def send(self, sender, message, root=None):
        return self.arrive(sender, Post(text=messages.encode("Headline", message), root=root))

    def record(self, sender="owner", **fields):
        return self.send(sender, Order({"runner": "claude", "objective": "work", **fields}))

    def answer(self, run, outcome, node="n1", claim="c1"):
        return self.send(node, Response(run=run, outcome=Outcome(outcome), claim=claim))

    def started(self, sender="owner", **fields):
        run = self.record(sender, **fields)
        self.answer(run, "started")
        assert self.outcome(run) == "started", self.state.run(run).fault
        return run

    def check_in(self, sender, **more):
        return self.arrive(sender, CheckIn(comment="work", files={"a.py": File("0" * 64)}, **more))

    def outcome(self, run):
        return self.state.run(run).outcome

    def fault(self, run):
        return self.state.run(run).fault

    def why_ignored(self, name):
        found = self.state.named(state.Unanswered, name)
        return found and found.reason
