"""The gate's two voices as text: a sentence struck out, and the note."""

from collections.abc import Iterable

from onrecord.gate.result import Claim

STRUCK = "[Struck: not verified.]"
NOT_VERIFIED = "Claimed, and **not verified**:"
HAPPENED = "What did happen, by the receipts and not by the draft:"
MOST_LINES = 12  # in a list of claims
_MOST_NOTED = 3


def note(failures: Iterable[str], claims: Iterable[Claim]) -> str | None:
    """A line for the failures that the reply passes over, and a line for the claims in doubt."""
    reasons = list(dict.fromkeys(claim.reason for claim in claims if claim.noted))
    if len(reasons) > _MOST_NOTED:
        reasons[_MOST_NOTED:] = [f"and {len(reasons) - _MOST_NOTED} more"]
    doubts = f"By the receipts: {'; '.join(reasons)}." if reasons else ""
    return "\n".join(filter(None, (" ".join(failures), doubts))) or None


def revised(old: str | None, was: Iterable[Claim], claims: Iterable[Claim]) -> str | None:
    """The note again, after some of its claims were settled. The doubts are always its last line."""
    lines = (old or "").splitlines()
    if any(claim.noted for claim in was):
        del lines[-1:]
    return note(lines, claims)


def not_verified(items: list[str]) -> str:
    return section(NOT_VERIFIED, items)


def section(title: str, items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    if len(items) > MOST_LINES:
        items[MOST_LINES:] = [f"and {len(items) - MOST_LINES:,} more"]
    return "\n- ".join([title, *items])


def struck(draft: str, claims: Iterable[Claim]) -> str:
    pieces, at = [], 0
    for start, end in sorted({(claim.start, claim.end) for claim in claims}):
        if start >= at:
            pieces += [draft[at:start], STRUCK]
        at = max(at, end)
    return closed("".join([*pieces, draft[at:]]))


def closed(text: str) -> str:
    """With an open code fence closed, so that what follows is not shown as code."""
    fences = sum(line.lstrip().startswith("```") for line in text.split("\n"))
    return f"{text}\n```" if fences % 2 else text
