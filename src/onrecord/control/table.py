"""What a node does on each message, as one table.

A node works out which facts hold for a run and takes the first row whose facts all do. Facts come from the ledger's
present state, not from having seen a message go by, so a node that was away or killed misses nothing.
"""

from collections.abc import Mapping
from enum import Flag, StrEnum, auto
from typing import NamedTuple


class Fact(Flag):
    UNCLAIMED = auto()
    FAULTY = auto()  # malformed, or its sender may not send it
    LAPSED = auto()
    NAMES_THIS_NODE = auto()
    OPEN_TO_THIS_NODE = auto()  # names this node, or none
    UNENFORCEABLE = auto()
    READY = auto()  # enforceable, with a free slot and nothing to wait for
    STOP_ASKED = auto()
    RUNNING_HERE = auto()
    ABANDONED_HERE = auto()  # this node started it, and no process has it now
    BREACHED = auto()
    OVERDUE = auto()
    HEARD = auto()
    ENDED = auto()


class Action(StrEnum):
    REFUSE = "answers `refused`, naming the first cause"
    CANCEL = "answers `stopped`"
    CLAIM = "answers `started`, and runs it only if that answer is the first one sealed"
    STOP = "ends the whole process tree, then answers `stopped`"
    UNENFORCE = "ends the whole process tree, then answers `unenforced`"
    TIME_OUT = "ends the whole process tree, then answers `timeout`"
    DELIVER = "delivers it once, in sealed order, quoted and with its sender"
    DROP = "ends the whole process tree"
    RECOVER = "sends the response that it had saved, or else answers `lost`"


class Row(NamedTuple):
    on: str
    facts: Fact
    action: Action


TABLE = (
    Row(
        "record, malformed or not allowed to its sender",
        Fact.UNCLAIMED | Fact.FAULTY,
        Action.REFUSE,
    ),
    Row("stop, for an unclaimed record", Fact.UNCLAIMED | Fact.STOP_ASKED, Action.CANCEL),
    Row("record, unclaimed past `expires`", Fact.UNCLAIMED | Fact.LAPSED, Action.REFUSE),
    Row(
        "record naming it, that it cannot enforce",
        Fact.NAMES_THIS_NODE | Fact.UNENFORCEABLE,
        Action.REFUSE,
    ),
    Row(
        "record naming it or no node, that it can enforce",
        Fact.OPEN_TO_THIS_NODE | Fact.READY,
        Action.CLAIM,
    ),
    Row("response that ends a run it still has", Fact.RUNNING_HERE | Fact.ENDED, Action.DROP),
    Row(
        "a restriction of its run no longer holds",
        Fact.RUNNING_HERE | Fact.BREACHED,
        Action.UNENFORCE,
    ),
    Row(
        "stop, from the record's sender or an admin",
        Fact.RUNNING_HERE | Fact.STOP_ASKED,
        Action.STOP,
    ),
    Row("its run reaches `wall`", Fact.RUNNING_HERE | Fact.OVERDUE, Action.TIME_OUT),
    Row(
        "post or check-in by a user in its run's `hears`",
        Fact.RUNNING_HERE | Fact.HEARD,
        Action.DELIVER,
    ),
    Row("its own `started`, after a crash", Fact.ABANDONED_HERE, Action.RECOVER),
)


def facts_that(holding: Mapping[Fact, object]) -> Fact:
    """Those of the facts whose value is true."""
    return Fact(sum(fact.value for fact, holds in holding.items() if holds))


def action_for(facts: Fact) -> Action | None:
    return next((row.action for row in TABLE if row.facts in facts), None)
