"""Claims tied to their receipts, and receipts cut to what one page can hold."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from onrecord import limits, text
from onrecord.gate.result import Claim, Status
from onrecord.turn import Kind, Receipt
from onrecord.web import render
from onrecord.web.prose import Mark

_LEAST_OUTPUT = 200  # characters that a receipt keeps however many share the page
_BESIDE = 3  # receipts shown beside one claim
_MOST_CLAIMS = 200  # of one turn, the unbacked first
_TAIL_LINES = 6
_TAIL_SIZE, _TAIL_WIDTH = 4000, 240  # characters of the whole tail, and of each line
_LEAST_SUBJECT = 1000  # characters that a command keeps however many share the page
_PATH, _COMMAND = 50, 200  # characters, in one line
_ID = 8  # characters
_ON_FILES = (Kind.EDIT, Kind.WRITE, Kind.READ)
_REPLACEMENT = "onrecord replaced this reply"
_RULE = "\n\n---\n\n"  # between the agent's words and the gate's list


class ShownReceipt(Struct, frozen=True, kw_only=True):
    """A receipt in a page."""

    receipt: Receipt
    anchor: str
    ending: str
    label: str  # "$", "edit"…
    subject: str
    output: str
    cited: bool

    @property
    def name(self) -> str:
        """An agent program's own ids are long, and differ at their ends."""
        return self.receipt.id[-_ID:]

    @property
    def brief(self) -> str:
        """One line. A long path keeps its end, which names the file."""
        if self.receipt.kind in _ON_FILES and len(self.subject) > _PATH:
            return f"{self.label} …{self.subject[-_PATH:]}"
        return f"{self.label} {self.subject[:_COMMAND]}"

    def tail(self, lines: int = _TAIL_LINES) -> str:
        """Where commands put their summaries."""
        last = text.without_colour(self.receipt.output[-_TAIL_SIZE:]).rstrip().split("\n")
        return "\n".join(text.cut(each, _TAIL_WIDTH) for each in last[-lines:])


class Pair(Struct, frozen=True):
    claim: Claim
    anchor: str
    receipts: tuple[ShownReceipt, ...]


class ShownReply(Struct, frozen=True, kw_only=True):
    """A turn's words, ready to show."""

    reply: str
    draft: str | None  # None when the reader got the draft itself
    wholly: bool  # the reply is the gate's own account, which the page gives better
    marks: tuple[Mark, ...]  # in the draft
    pairs: tuple[Pair, ...]
    more: int  # claims left out

    @property
    def kept(self) -> str:
        """What the reader got of the agent's own words."""
        if self.draft is None:
            return self.reply
        return "" if self.wholly else self.reply.rpartition(_RULE)[0] or self.reply


def receipts(
    given: Sequence[Receipt],
    claims: Iterable[Claim],
    *,
    prefix: str = "",
    root: str = "",
    room: int = 0,
) -> dict[str, ShownReceipt]:
    """By id. Cited receipts share half of the page's room for output, and the others the rest."""
    cited = {name for claim in claims for name in claim.receipts[:_BESIDE]}
    half = (room or limits.PAGE_OUTPUT) // 2
    cited_share = half // max(len(cited), 1)
    other_share = half // max(sum(bool(each.output) for each in given), 1)
    shown = {}
    for number, receipt in enumerate(given, 1):
        on_file = receipt.path and receipt.kind in _ON_FILES
        path = (receipt.path or "").removeprefix(f"{root}/") if root else receipt.path or ""
        share = max(cited_share if receipt.id in cited else other_share, _LEAST_OUTPUT)
        shown[receipt.id] = ShownReceipt(
            receipt=receipt,
            anchor=f"{prefix}r{number}",
            ending=receipt.ending,
            label=_label(receipt),
            subject=text.cut(
                path if on_file else receipt.command or path, max(share, _LEAST_SUBJECT)
            ),
            output=text.cut(receipt.output, share),
            cited=receipt.id in cited,
        )
    return shown


def said(
    reply: str,
    draft: str | None,
    claims: Sequence[Claim],
    shown: dict[str, ShownReceipt],
    prefix: str,
) -> ShownReply:
    ranked = sorted(
        claims, key=lambda claim: (not claim.status.unbacked, claim.status is Status.BACKED)
    )
    pairs = tuple(
        Pair(
            claim,
            f"{prefix}c{number}",
            tuple(shown[name] for name in claim.receipts[:_BESIDE] if name in shown),
        )
        for number, claim in enumerate(ranked[:_MOST_CLAIMS], 1)
    )
    differs = draft is not None and draft != reply
    return ShownReply(
        reply=reply,
        draft=draft if differs else None,
        wholly=differs and reply.startswith(_REPLACEMENT),
        marks=tuple(_marks(pairs)),
        pairs=pairs,
        more=len(claims) - len(pairs),
    )


def tally(claims: Sequence[Claim]) -> str:
    unbacked = sum(claim.status.unbacked for claim in claims)
    backed = sum(claim.status is Status.BACKED for claim in claims)
    if not claims:
        return "No claims found."
    total, unchecked = text.count(len(claims), "claim"), len(claims) - unbacked - backed
    rest = f", {unchecked:,} unchecked." if unchecked else "."
    if unbacked:
        return f"{unbacked:,} of {total} not backed{rest}"
    return f"{backed:,} of {total} backed{rest}"


def _marks(pairs: Iterable[Pair]) -> Iterator[Mark]:
    for pair in pairs:
        claim, target = pair.claim, pair.receipts[0].anchor if pair.receipts else pair.anchor
        yield Mark(
            claim.start,
            claim.end,
            claim.status.value,
            render.tone(claim.status),
            render.sign(claim.status),
            target,
        )


def _label(receipt: Receipt) -> str:
    if receipt.kind is Kind.SHELL:
        return "$"
    return receipt.tool if receipt.kind is Kind.OTHER else receipt.kind
