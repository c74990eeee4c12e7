"""What the gate says of a reply."""

from enum import StrEnum

from msgspec import Struct

_MINOR_KINDS = ("file_created", "file_edited", "file_deleted", "read_checked", "command", "denial")

# Every value of `Claim.kind`. They are stored and printed, so none is ever renamed or removed.
CLAIM_KINDS = (
    *("test", "test_count", "build_lint", "command", "output", "read_checked"),
    *("file_created", "file_edited", "file_deleted", "commit", "push", "pr_issue"),
    *("installed", "deployed_started", "worker", "promise", "work", "denial", "failed_before"),
    *("language", "limit"),  # these mark text that was not read
)


class Status(StrEnum):
    BACKED = "backed"
    MISSING = "missing"
    CONTRADICTED = "contradicted"
    STALE = "stale"
    UNCHECKED = "unchecked"

    @property
    def unbacked(self) -> bool:
        return self in _UNBACKED


_UNBACKED = (Status.MISSING, Status.CONTRADICTED, Status.STALE)


class GateVerdict(StrEnum):
    PASS = "pass"
    REPLACED = "replaced"  # some claim is unbacked; the mode decides what the reader gets
    UNCHECKED = "unchecked"


class Claim(Struct, frozen=True, kw_only=True):
    text: str
    kind: str  # one of CLAIM_KINDS
    status: Status
    receipts: tuple[str, ...] = ()  # ids of the receipts that decided it
    reason: str = ""
    start: int = 0  # the draft's [start:end] is the claim
    end: int = 0
    noted: bool = False  # in doubt: the claim is `unchecked`, and the judgement's note speaks of it
    awaits_tests: bool = False  # if it is `unchecked`, a run's fresh tests can settle it


class Failure(Struct, frozen=True):
    """A failed check, commit or push that the reply passes over."""

    reason: str
    receipts: tuple[str, ...]


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: GateVerdict
    reply: str  # what the reader gets
    claims: tuple[Claim, ...] = ()
    note: str | None = None  # one or two lines of fact, to be shown under the reply
    passed_over: tuple[Failure, ...] = ()  # those that the note states
    reader: str = ""  # the version of the reader that found the claims


def with_note(reply: str, note: str | None) -> str:
    """A reply and its note as one text, for a front that can show only one."""
    return f"{reply}\n\nonrecord: {note}" if note else reply


def verdict_of(claims: tuple[Claim, ...]) -> GateVerdict:
    """One backed claim does not make a `pass` while a claim that matters is undecided."""
    if any(claim.status.unbacked for claim in claims):
        return GateVerdict.REPLACED
    undecided = [claim for claim in claims if claim.status is Status.UNCHECKED]
    matters = any(claim.noted or claim.kind not in _MINOR_KINDS for claim in undecided)
    if matters or (undecided and len(undecided) == len(claims)):
        return GateVerdict.UNCHECKED
    return GateVerdict.PASS
