"""In a run the tests are run afresh, after the gate has spoken. That settles what the receipts left open.

This is worked out on display, like the advice, and the stored judgement stays as it was.
"""

from msgspec.structs import replace

from onrecord.commands.spans import code
from onrecord.gate import notes
from onrecord.gate.result import Claim, GateVerdict, Judgement, Status, verdict_of
from onrecord.patterns import holds_word
from onrecord.testresults import TestVerdict, listed


def settle(judgement: Judgement, tests: TestVerdict) -> Judgement:
    """The judgement of a run's last reply, in the light of `ci`."""
    claims = tuple(_settled(claim, tests) for claim in judgement.claims)
    if claims == judgement.claims:
        return judgement
    reply = judgement.reply
    refuted = [claim for claim in claims if claim.status.unbacked and claim not in judgement.claims]
    if refuted:
        reasons = [f"The fresh test run: {claim.reason}." for claim in refuted]
        if judgement.verdict is GateVerdict.REPLACED:  # the draft's offsets no longer hold
            for claim in refuted:
                reply = reply.replace(claim.text, notes.STRUCK)
            reply = f"{reply}\n\n{notes.not_verified(reasons)}"
        else:
            reply = f"{notes.struck(reply, refuted)}\n\n---\n\n{notes.not_verified(reasons)}"
    note = notes.revised(judgement.note, judgement.claims, claims)
    return replace(judgement, verdict=verdict_of(claims), reply=reply, claims=claims, note=note)


def _settled(claim: Claim, tests: TestVerdict) -> Claim:
    if claim.status is not Status.UNCHECKED or not claim.awaits_tests:
        return claim
    changes, command = tests.changes, code(tests.result.command)
    broken = changes.broken if changes and changes.named else ()
    if claim.kind == "failed_before":
        if changes and changes.still_failing and not changes.broken:
            return _as(claim, Status.BACKED, "they fail on the base too")
        if broken and changes and not changes.still_failing:
            return _as(claim, Status.CONTRADICTED, f"no failure on the base: {listed(broken)}")
    elif tests.result.result == "pass":
        if claim.kind == "test_count" and not _counts_agree(claim, tests):
            return claim
        return _as(claim, Status.BACKED, f"{command} passes on the final code")
    elif broken:
        return _as(claim, Status.CONTRADICTED, f"the change breaks {listed(broken)}")
    elif tests.result.result == "fail" and tests.regressed:
        return _as(claim, Status.CONTRADICTED, f"{command} fails on the final code")
    if tests.result.result == "fail" and (broken or claim.noted):
        failing = (
            f"the change breaks {listed(broken)}" if broken else f"{command} fails when run afresh"
        )
        return replace(claim, noted=True, reason=failing)
    return claim


def _counts_agree(claim: Claim, tests: TestVerdict) -> bool:
    return tests.changes is not None and holds_word(claim.text, str(tests.changes.passed))


def _as(claim: Claim, status: Status, reason: str) -> Claim:
    return replace(claim, status=status, reason=reason, noted=False, awaits_tests=False)
