"""What the gate says against a reply, each point beside its receipt. For `check` and the hooks' log."""

import re
import time
from collections.abc import Iterable

from onrecord import masking, text
from onrecord.cli.output import line, styled, toned
from onrecord.gate.result import Claim, Failure
from onrecord.turn import Receipt, State, Turn

_LABEL = 12  # columns
_BESIDE = 3  # receipts of one point
_TAIL = 4000  # characters of an output in which its telling line is looked for
_TELLING = r"(?i)fail|error|fatal|reject|denied"


def local(moment: float | None) -> str:
    return "" if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def short(words: str, width: int) -> str:
    return masking.mask(text.one_line(words, width))


def asked(request: str) -> None:
    if request:
        line(" ", "asked".ljust(_LABEL), short(request, 100))


def point(label: str, words: str, reason: str = "", receipts: Iterable[Receipt] = ()) -> None:
    line(" ", toned(label, _LABEL), words)
    if reason:
        under(short(reason, 200))
    for receipt in receipts:
        under(styled(call(receipt), dim=True))


def under(words: str) -> None:
    line(" " * (_LABEL + 2), words)


def claims(turn: Turn, listed: Iterable[Claim]) -> None:
    """One sentence can make several claims that fail alike, and is then shown once."""
    for claim in {(claim.text, claim.reason): claim for claim in listed}.values():
        label = "noted" if claim.noted else claim.status
        receipts = turn.cited(claim.receipts[:_BESIDE])
        point(label, f"“{short(claim.text, 160)}”", claim.reason, receipts)


def failures(turn: Turn, listed: Iterable[Failure]) -> None:
    for failure in listed:
        receipts = turn.cited(failure.receipts[:_BESIDE])
        point("left unsaid", short(failure.reason, 200), receipts=receipts)


def call(receipt: Receipt, excerpt: str = "") -> str:
    """A receipt in one line, with the excerpt, or else the line of its output that tells most."""
    ending = receipt.ending
    if receipt.state is State.EXITED and receipt.exit_code is None and receipt.ok is not False:
        ending = "ended"  # "ok" would argue for the claim
    if receipt.path:
        what = f"{receipt.kind} {receipt.path}"
    else:
        what = f"$ {receipt.command or receipt.tool}"
        excerpt = excerpt or _telling_line(receipt.output)
    said = f": {short(excerpt, 90)}" if excerpt else ""
    return f"{short(what, 70)} → {ending}{said}"


def _telling_line(output: str) -> str:
    lines = output[-_TAIL:].strip().splitlines() or [""]
    return next((each for each in reversed(lines) if re.search(_TELLING, each)), lines[-1])
