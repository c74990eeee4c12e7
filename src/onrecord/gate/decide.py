"""The gate itself: read the claims, judge each, and choose what the reader gets."""

from itertools import chain, islice

from onrecord.config import GateSettings
from onrecord.gate import claims, prose, rules
from onrecord.gate.claims import foreign
from onrecord.gate.result import Claim, GateVerdict, Judgement, Status
from onrecord.gate.rules import implied
from onrecord.gate.rules.common import Case
from onrecord.gate.said import TOPICS, Finding, Said
from onrecord.turn import Turn

MOST_CLAIMS = 300
_MOST_WORK = 200_000  # claims times receipts, since each claim may cost a pass over the receipts
_DEFAULTS = GateSettings()


def judge(
    turn: Turn, settings: GateSettings = _DEFAULTS, *, draft_command: str | None = None
) -> Judgement:
    """`draft_command` is the command that shows the draft, for the replacement to name."""
    draft = turn.reply
    lines = prose.lines(draft)
    case = Case(turn, settings, lines)
    sample = foreign.sample(lines)
    vague = case.idle or case.fruitless or case.only_dispatched
    placed = chain(claims.read(lines, vague=vague), foreign.read(lines, sample) if sample else ())
    most = max(min(MOST_CLAIMS, _MOST_WORK // (len(case.receipts) + 1)), 20)
    judged = [
        (_claim(draft, start, end, said, finding), said)
        for start, end, said in islice(placed, most)
        if (finding := rules.apply(case, said))
    ]
    judged += _implied(case, judged)
    gaps = [_gap(draft, 0, "language", foreign.limits_of(sample))] if sample else []
    gaps += [
        _gap(draft, start, "limit", f"only the first {most} claims are judged")
        for start, _, _ in islice(placed, 1)
    ]
    listed = (*(claim for claim, _ in judged), *gaps)
    statuses = {claim.status for claim in listed}
    if any(status.unbacked for status in statuses):
        from onrecord.gate.template import render

        reply = render(turn, judged, settings.mode, draft_command)
        return Judgement(verdict=GateVerdict.REPLACED, reply=reply, claims=listed)
    undecided = gaps or statuses == {Status.UNCHECKED}
    return Judgement(
        verdict=GateVerdict.UNCHECKED if undecided else GateVerdict.PASS, reply=draft, claims=listed
    )


def _implied(case: Case, judged: list[tuple[Claim, Said]]) -> list[tuple[Claim, Said]]:
    """What the reply implies against the receipts, in sentences that are not unbacked already."""
    read = {said.topic for _, said in judged if said.firm and said.success}
    taken = [(claim.start, claim.end) for claim, _ in judged if claim.status.unbacked]
    found = []
    for start, end, said, finding in implied.judge(case, read):
        if not any(start < until and since < end for since, until in taken):
            taken.append((start, end))
            found.append((_claim(case.turn.reply, start, end, said, finding), said))
    return found


def _claim(draft: str, start: int, end: int, said: Said, finding: Finding) -> Claim:
    return Claim(
        text=draft[start:end],
        kind="test_count" if said.count is not None else TOPICS[said.topic][0],
        status=finding.status,
        receipts=finding.receipts,
        reason=finding.reason,
        start=start,
        end=end,
    )


def _gap(draft: str, start: int, kind: str, reason: str) -> Claim:
    """Stands for text that the gate could not read."""
    text = draft[start : start + 80]
    return Claim(
        text=text,
        kind=kind,
        status=Status.UNCHECKED,
        reason=reason,
        start=start,
        end=start + len(text),
    )
