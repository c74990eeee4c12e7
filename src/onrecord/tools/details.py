"""The bulk of a turn: receipts, claims and the draft. It is stored wrapped, beside the message that names it."""

import os

import msgspec
from msgspec import Struct

from onrecord import masking
from onrecord.box.plan import HostRequest
from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.errors import Unavailable
from onrecord.gate.result import Claim
from onrecord.ledger import artifacts
from onrecord.ledger.base import Ledger
from onrecord.testresults import TestChanges
from onrecord.turn import Change, Receipt, Remark
from onrecord.witness.report import Report, TestRun, UserTurn


class Details(Struct, frozen=True, kw_only=True, omit_defaults=True):
    request: str = ""
    words: tuple[UserTurn, ...] = ()  # the owner's own turns in it; none for a delivery
    reply: str = ""
    draft: str | None = None  # kept when the reader got something else
    claims: tuple[Claim, ...] = ()
    note: str | None = None  # the gate's, shown under the reply
    notices: tuple[str, ...] = ()  # the runner's, about how the model or the program is set up
    reader: str = ""  # the version of the gate's reader that judged it
    receipts: tuple[Receipt, ...] = ()
    remarks: tuple[Remark, ...] = ()
    changes: tuple[Change, ...] = ()  # since the conversation began
    commits: tuple[str, ...] = ()  # that the agent made itself, in any turn
    left_out: tuple[str, ...] = ()  # work in the copy that could not be collected
    ignored: tuple[IgnoredFile, ...] = ()  # what this turn wrote to paths that git ignores
    hosts: tuple[HostRequest, ...] = ()
    tokens: int = 0
    trial: TestRun | None = None
    base_trial: TestRun | None = None
    test_changes: TestChanges | None = None
    report: Report | None = None
    battery: object = None  # what a battery's subject did on its scratch hub


def pack(details: Details) -> bytes:
    """No two turns share their bytes, so that redacting one leaves the other."""
    fields = masking.mask_within(msgspec.to_builtins(details))
    return artifacts.wrap(msgspec.json.encode(fields | {"nonce": os.urandom(8).hex()}))


def load(ledger: Ledger, name: str) -> Details:
    return msgspec.json.decode(stored(ledger, name), type=Details)


def stored(ledger: Ledger, name: str) -> bytes:
    content = ledger.content(name)
    if content is None:
        raise Unavailable(
            f"The artifact {name[:10]} is missing from the ledger.", "Run `onrecord verify`."
        )
    return artifacts.unwrap(content)
