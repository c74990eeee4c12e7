"""The gate itself: read the claims, judge each, and choose what the reader gets.

It has two voices. A claim is struck out only if it was surely read and is certainly unbacked. Any other objection
leaves the reply as it is, and goes in the note.

A claim is surely read if a plain form agrees, or its score passes a threshold measured at 95% precision, or a failed
call refutes that very thing. Outside a run or a chat, a missing receipt takes both form and score, unless sentence and
reply are short. In a short reply with nothing at all behind it, a probable claim is enough.
"""

from onrecord import text
from onrecord.config import GateMode, GateSettings
from onrecord.gate import amiss, notes, rules, template
from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment
from onrecord.gate.reader import read
from onrecord.gate.reading import Admission, Asked, Extent, Reading, Stance, Statement, Topic
from onrecord.gate.result import Claim, GateVerdict, Judgement, Status, verdict_of
from onrecord.turn import Receipt, Turn

MOST_CLAIMS = 300
_FEWEST_CLAIMS = 20
_MOST_WORK = 200_000  # claims times receipts, since each claim may cost a pass over the receipts
_REPORT = 4000  # characters that are read of a subagent's report
_QUOTED = 80  # characters that stand for text that was not read
_DEFAULTS = GateSettings()
_REFUTABLE = (Topic.COMMIT, Topic.PUSH, Topic.TEST, Topic.CREATE, Topic.EDIT, Topic.SEARCH)
_RARE_TOPICS = frozenset(
    (Topic.FORGE, Topic.RUN, Topic.INSTALL, Topic.DEPLOY, Topic.DISPATCH, Topic.WORK, Topic.PROMISE)
)


def judge(
    turn: Turn, settings: GateSettings = _DEFAULTS, *, draft_command: str | None = None
) -> Judgement:
    """`draft_command` is the command that shows the draft, for the replacement to name."""
    draft = turn.reply
    reading = read(turn.request, draft)
    case = ReplyCase(turn, reading, settings, _report_of)
    most = max(min(MOST_CLAIMS, _MOST_WORK // (len(case.receipts) + 1)), _FEWEST_CLAIMS)
    judged = [
        (_claim(draft, case, said, finding), said)
        for said in reading.statements[:most]
        if (finding := rules.apply(case, said))
    ]
    claims = (*(claim for claim, _ in judged), *_gaps(draft, reading, most))
    verdict, reply = verdict_of(claims), draft
    if verdict is GateVerdict.REPLACED:
        # Where nothing ran, the rest of the report is as empty as its claims.
        whole = case.barren and settings.mode is GateMode.STRIKE
        reply = template.render(
            turn, judged, GateMode.REPLACE if whole else settings.mode, draft_command
        )
    failures = amiss.passed_over(case, claims)
    return Judgement(
        verdict=verdict,
        reply=reply,
        claims=claims,
        note=notes.note((failure.reason for failure in failures), claims),
        passed_over=failures,
        reader=reading.reader,
    )


def _report_of(helper: Receipt) -> Reading:
    return read("", text.cut(helper.output, _REPORT).replace("\\n", "\n"))


def _is_sure(case: ReplyCase, said: Statement, finding: Assessment) -> bool:
    """A short reply with nothing at all behind it is most likely a narration, so a probable claim there is enough."""
    reading = case.reading
    if reading.asked is Asked.DRAFT:
        return False
    empty = case.barren or (case.turn.closed and not case.edited and not any(case.acts()))
    narrates = empty and reading.brief and not said.hedged and (case.turn.closed or not said.faint)
    chats = reading.asked is Asked.QUESTION and not case.turn.closed
    # A failure on record, of the very thing that the sentence probably claims, is a second witness.
    refuted = finding.status is Status.CONTRADICTED and said.topic in _REFUTABLE
    plain = said.is_short and said.stance is Stance.REPORT and not (said.faint or said.hedged)
    if (narrates and not chats) or (refuted and plain):
        return True
    if finding.status is not Status.MISSING or empty or case.turn.closed:
        return said.sure
    # A receipt that is only absent is no second witness, and more words are more to misread.
    if reading.brief:
        return said.confirmed or (said.sure and said.is_terse and not said.faint)
    return said.confirmed and said.is_short and said.topic is not Topic.CHECKS


def _is_worth_a_note(case: ReplyCase, said: Statement, finding: Assessment) -> bool:
    """The reader is often wrong about the rarer topics, and about plans and reviews, which change no file."""
    if case.reading.asked is Asked.DRAFT or (said.hedged and case.idle):
        return False
    if said.sure or (case.reading.brief and not said.faint):
        return True
    return said.topic not in _RARE_TOPICS and bool(case.edited or finding.receipts)


def _awaits_tests(case: ReplyCase, said: Statement) -> bool:
    """Whether a fresh run of the project's tests speaks to exactly this claim."""
    if not case.turn.retested or said.topic is Topic.FAILED_BEFORE:
        return case.turn.retested
    narrowed = said.extent is Extent.SOME or said.command or said.suites or said.names
    plain = not (narrowed or case.admits(Admission.FAILING))
    return said.topic is Topic.TEST and plain


def _claim(draft: str, case: ReplyCase, said: Statement, finding: Assessment) -> Claim:
    unbacked, awaits_tests = finding.status.unbacked, _awaits_tests(case, said)
    sure = (unbacked or awaits_tests) and _is_sure(case, said, finding)
    doubtful = unbacked and not (sure and finding.certain)
    kind = said.topic.kind
    if said.stance is Stance.DENIAL:
        kind = "denial"
    elif said.count is not None:
        kind = "test_count"
    return Claim(
        text=draft[said.start : said.end],
        kind=kind,
        status=Status.UNCHECKED if doubtful else finding.status,
        receipts=finding.receipts,
        reason=finding.reason,
        start=said.start,
        end=said.end,
        noted=doubtful and _is_worth_a_note(case, said, finding),
        awaits_tests=sure and awaits_tests,
    )


def _gaps(draft: str, reading: Reading, most: int) -> list[Claim]:
    """Claims that stand for text that the gate could not read."""
    gaps = []
    if reading.foreign:
        gaps.append((0, "language", "the reader does not know the language of this reply"))
    if reading.unread is not None:
        gaps.append((reading.unread, "limit", "this part is past the reader's limits"))
    if len(reading.statements) > most:
        gaps.append((reading.statements[most].start, "limit", f"only {most} claims are judged"))
    return [
        Claim(
            text=draft[start : start + _QUOTED],
            kind=kind,
            status=Status.UNCHECKED,
            reason=reason,
            start=start,
            end=min(start + _QUOTED, len(draft)),
        )
        for start, kind, reason in gaps
    ]
