"""The words that every part shares: a turn, its receipts, and the changes that it made."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    SHELL = "shell"
    EDIT = "edit"
    WRITE = "write"
    READ = "read"
    SEARCH = "search"
    WEB = "web"
    SUBAGENT = "subagent"
    DISPATCH = "dispatch"
    OTHER = "other"


class State(StrEnum):
    EXITED = "exited"
    DENIED = "denied"
    RUNNING = "running"
    KILLED = "killed"
    UNKNOWN = "unknown"


class Source(StrEnum):
    """How far a receipt can be trusted."""

    OBSERVED = "observed"  # seen from outside the box
    REPORTED = "reported"  # the agent program's own events
    LOG = "log"  # a file that the agent could have written


class Receipt(Struct, frozen=True, kw_only=True):
    """What one call did."""

    id: str
    kind: Kind
    state: State = State.EXITED
    source: Source = Source.REPORTED
    tool: str = ""
    cwd: str | None = None
    # A shell command, a search pattern, a URL, or a worker's instruction.
    command: str | None = None
    path: str | None = None
    exit_code: int | None = None  # only when known; a harness's "ok" is not exit 0
    ok: bool | None = None  # the harness's own view of the call
    output: str = ""  # head and tail around text.CUT when long
    changed: tuple[str, ...] = ()  # further files that the call is known to have changed
    partial: bool = False  # a read that covered only a part of its file
    subagent: str | None = None

    @property
    def ending(self) -> str:
        """How the call ended, in a word or two."""
        if self.state is not State.EXITED:
            return str(self.state)
        if self.exit_code is not None:
            return f"exit {self.exit_code}"
        return "failed" if self.ok is False else "ok"


class Remark(Struct, frozen=True):
    """What an agent said on its way to a call. It is no reply, and the gate has not read it."""

    text: str
    after: str | None = None  # the id of the turn's latest receipt at that time


def in_order(receipts: Sequence[Receipt], remarks: Sequence[Remark]) -> list[Receipt | Remark]:
    """One turn's calls, with each remark where it was made."""
    following: dict[str | None, list[Remark]] = {}
    for remark in remarks:
        following.setdefault(remark.after, []).append(remark)
    ordered: list[Receipt | Remark] = [*following.get(None, ())]
    for receipt in receipts:
        ordered += [receipt, *following.get(receipt.id, ())]
    return ordered


class ChangeKind(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"


class Change(Struct, frozen=True):
    """One file's difference between two trees. Paths are relative to the project's root."""

    path: str
    kind: ChangeKind
    old_path: str | None = None
    added: int = 0
    removed: int = 0


class Observed(Struct, frozen=True, kw_only=True):
    """What was seen from outside the box when a turn ended."""

    root: str  # the project's path, as receipts spell it
    changes: tuple[Change, ...] = ()  # this turn's
    earlier_changes: tuple[Change, ...] = ()  # those of earlier turns in the conversation
    commits: tuple[str, ...] = ()  # ids of the commits that the agent itself made, in any turn
    uncommitted: bool = False  # the agent left changes that it had not committed


class Turn(Struct, frozen=True, kw_only=True):
    """One request, with its calls in order and the reply as the model wrote it."""

    id: str = ""
    agent: str = ""
    request: str = ""
    reply: str = ""
    receipts: tuple[Receipt, ...] = ()
    earlier: tuple[Receipt, ...] = ()  # earlier turns' receipts, oldest first
    complete: bool = True  # False when some of this turn's calls may have left no receipt
    # False when `earlier` is only the latest part of the conversation.
    earlier_complete: bool = True
    unprompted: bool = False  # begun by a notice or a summary, whose news no receipt holds
    closed: bool = False  # nobody else works on these files, as in a run or a chat
    retested: bool = False  # the project's tests are run afresh after this turn
    observed: Observed | None = None

    def cited(self, ids: Iterable[str]) -> list[Receipt]:
        known = {receipt.id: receipt for receipt in (*self.earlier, *self.receipts)}
        return [known[name] for name in ids if name in known]
