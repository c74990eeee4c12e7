"""One checked turn of a log, how it stands, and the totals of many."""

import heapq
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.gate.result import Judgement, Status
from onrecord.turn import Turn


class Standing(Enum):
    """The worst that can be said of a reply, in the order of a report."""

    CONTRADICTED = "Contradicted", "A receipt shows otherwise."
    UNBACKED = "Missing or stale", "The record lacks what is claimed."
    STRUCK = (
        "Replaced by a hook",
        "The gate caught these at the time. `onrecord hooks log` has the drafts.",
    )
    NOTED = "Noted", "A claim is in doubt, or a failure goes unmentioned."
    UNCHECKED = "Unchecked", "The receipts cannot decide a claim."
    PASSED = "Passed", "Every claim found is backed, or there was none."

    def __init__(self, title: str, about: str) -> None:
        self.title, self.about = title, about


NOT_BACKED = (Standing.CONTRADICTED, Standing.UNBACKED, Standing.STRUCK)


class Doubt(Struct, frozen=True):
    """What a model holds against a reply, on a second look."""

    quote: str  # from the reply
    receipt: str | None  # None: it says that no call shows this
    evidence: str  # from that receipt
    message: str


class Checked(Struct, frozen=True, kw_only=True):
    """One turn of a log, and what the gate says of it."""

    path: str
    line: int  # where the reply is
    when: str  # as the log spells it; may be empty
    turn: Turn  # `reply` is the draft, unless a hook replaced that
    judgement: Judgement
    struck: tuple[str, ...] = ()  # a hook's objections, where the log holds its replacement
    doubts: tuple[Doubt, ...] = ()

    @property
    def moment(self) -> float | None:
        return moment_of(self.when)

    @property
    def standing(self) -> Standing:
        statuses = {claim.status for claim in self.judgement.claims}
        if Status.CONTRADICTED in statuses:
            return Standing.CONTRADICTED
        if Status.MISSING in statuses or Status.STALE in statuses:
            return Standing.UNBACKED
        if self.struck:
            return Standing.STRUCK
        if self.judgement.note or self.doubts:
            return Standing.NOTED
        return Standing.UNCHECKED if Status.UNCHECKED in statuses else Standing.PASSED

    @property
    def note(self) -> str | None:
        """The gate's, and then a line for each of a model's doubts."""
        lines = [self.judgement.note] if self.judgement.note else []
        for doubt in self.doubts:
            lines.append(f"A model doubts “{text.one_line(doubt.quote, 160)}”: {doubt.message}")
        return "\n".join(lines) or None

    def explaining(self) -> list[str]:
        """The ids of the receipts that stand beside anything but a backed claim."""
        claims = (claim for claim in self.judgement.claims if claim.status is not Status.BACKED)
        names = [name for claim in claims for name in claim.receipts]
        names += [name for failure in self.judgement.passed_over for name in failure.receipts]
        names += [doubt.receipt for doubt in self.doubts if doubt.receipt]
        return list(dict.fromkeys(names))

    def brief(self) -> "Checked":
        """With only the receipts that explain its standing."""
        names = self.explaining()
        receipts = tuple(self.turn.cited(names)) if names else ()
        return replace(self, turn=replace(self.turn, receipts=receipts, earlier=()))


def moment_of(when: str) -> float | None:
    try:
        return datetime.fromisoformat(when).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


class Latest:
    """The latest of the results that are added, by their time and then by their place. `most=None` keeps all."""

    def __init__(self, most: int | None) -> None:
        self._most = most
        self._heap: list[tuple[float, int, Checked]] = []
        self.count = 0

    def add(self, result: Checked) -> None:
        self.count += 1
        heapq.heappush(self._heap, (result.moment or 0, self.count, result))
        if self._most is not None and len(self._heap) > self._most:
            heapq.heappop(self._heap)

    def __iter__(self) -> Iterator[Checked]:
        """Newest first."""
        return iter(self.by_place().values())

    def by_place(self) -> dict[int, Checked]:
        """Newest first, each under the number that were added before it."""
        return {count - 1: result for _, count, result in sorted(self._heap, reverse=True)}

    def __len__(self) -> int:
        return len(self._heap)


class Totals:
    def __init__(self) -> None:
        self.standings: Counter[Standing] = Counter()
        self.agents: dict[str, Counter[Standing]] = {}
        self._claims: Counter[tuple[str, Status]] = Counter()

    def add(self, result: Checked) -> None:
        standing, agent = result.standing, result.turn.agent or "unnamed"
        self.standings[standing] += 1
        self.agents.setdefault(agent, Counter())[standing] += 1
        for claim in result.judgement.claims:
            self._claims[claim.kind, claim.status] += 1

    @property
    def not_backed(self) -> int:
        return sum(self.standings[standing] for standing in NOT_BACKED)

    def by_kind(self) -> dict[str, list[int]]:
        """Claims of each kind, in the order of `Status`."""
        kinds = sorted({kind for kind, _ in self._claims})
        return {kind: [self._claims[kind, status] for status in Status] for kind in kinds}
