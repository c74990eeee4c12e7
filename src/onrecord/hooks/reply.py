"""A live reply meets the gate: before it is shown where the program allows that, and otherwise just after.

What the agent said between its calls has been shown already, and is not rewritten: that would change a message while
the model is still working from it. A claim there is noted after the reply, if no receipt backed it then or later.

If anything of ours fails, the reader gets the reply as it was, marked as unchecked.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from onrecord import masking, personal, text
from onrecord.config import GateMode
from onrecord.errors import Unavailable
from onrecord.gate.notes import note as note_of
from onrecord.gate.result import with_note
from onrecord.hooks import drafts, store
from onrecord.hooks.store import GatedReply, HookSession, Json

if TYPE_CHECKING:
    from onrecord.gate.result import Claim, Judgement
    from onrecord.turn import Turn

# In seconds. Claude Code ends a hook at 30, and the text that it held back is then lost.
PATIENCE = 18.0
_NOTED = 8  # claims in one note


def shown_for(
    session: HookSession, draft: str, turn: "Callable[[], Turn]", *, maybe_more: bool = False
) -> str:
    """What the reader gets.

    With `maybe_more`, a call may follow this text. A promise in it is then no fault yet, and a failure that it passes
    over may still be mended, so that note waits for the end of the turn.
    """
    outcome: GatedReply | Exception = Unavailable(f"The gate took more than {PATIENCE:g} seconds.")

    def gate() -> None:
        nonlocal outcome
        try:
            outcome = _gated(session, turn(), draft, maybe_more)
        except Exception as error:
            outcome = error

    worker = threading.Thread(target=gate, daemon=True)
    worker.start()
    worker.join(PATIENCE)
    shown = outcome
    if isinstance(shown, Exception):
        shown = GatedReply(draft, f"{draft}\n\n{_failed(session, draft, shown)}")
    with suppress(OSError):
        session.save("gated", shown)
    return shown.reply


def _gated(session: HookSession, turn: "Turn", draft: str, maybe_more: bool) -> GatedReply:
    judgement, mode = _judge(session, turn)
    asides = _in_asides(session, turn)
    judgement = _without_repeats(judgement, asides)
    early = maybe_more and _can_wait(judgement)
    reply = draft
    if not early:
        drafts.keep(session, turn, judgement, asides, shown_whole=mode is GateMode.REPORT)
        reply = draft if judgement.reply == turn.reply else judgement.reply
        reply = with_note(reply, judgement.note)
    earlier = _note("earlier in this turn", asides)
    held = early and bool(judgement.passed_over)
    return GatedReply(draft, "\n\n".join(filter(None, [reply, earlier])), held)


def _without_repeats(judgement: "Judgement", asides: "list[Claim]") -> "Judgement":
    """A failure that refutes a claim between calls is stated there, and not in the note as well."""
    told = {name for claim in asides for name in claim.receipts}
    failures = tuple(each for each in judgement.passed_over if told.isdisjoint(each.receipts))
    note = note_of((failure.reason for failure in failures), judgement.claims)
    return replace(judgement, passed_over=failures, note=note)


def _can_wait(judgement: "Judgement") -> bool:
    return all(claim.kind == "promise" for claim in drafts.objections(judgement.claims))


def _failed(session: HookSession, draft: str, error: Exception) -> str:
    mark = store.unchecked(error)
    with suppress(OSError):
        drafts.keep_unchecked(session, draft, mark)
    return mark


def on_reply(session: HookSession, event: Json) -> Json:
    """From the Claude Code mod."""
    draft = str(event.get("draft"))

    def turn() -> "Turn":
        from onrecord.hooks import receipts

        return receipts.from_events(session, draft, event["events"], bool(event.get("complete")))

    reply = shown_for(session, draft, turn, maybe_more=bool(event.get("unfinished")))
    return {"reply": None if reply == draft else reply}


def on_stop(session: HookSession, event: Json, *, quiet: bool) -> Json | None:
    """The reply is on the screen. Say what the gate has not yet said of it. Never block.

    With `quiet`, MessageDisplay has gated the reply, or is about to.
    """
    said = store.text_in(event, "last_assistant_message")
    gated = None
    with suppress(OSError):  # the note needs no files
        gated = store.load(session.path("gated"), GatedReply)
        if gated and masking.mask(said).strip() not in (gated.draft.strip(), gated.reply.strip()):
            gated = None
        session.path("gated").unlink(missing_ok=True)
        session.save("last", gated.reply if gated else said)
        session.path("ended").touch()
    if (gated and not gated.note_held) or not said.strip():
        return None
    try:
        notes = _held_note(session, said) if quiet else _notes_after(session, said)
    except Exception as error:
        notes = _failed(session, said, error)
    return {"systemMessage": notes} if notes else None


def _notes_after(session: HookSession, said: str) -> str:
    from onrecord.hooks import receipts

    turn = receipts.from_log(session, said, lambda log: log.has_said(said))
    judgement, _ = _judge(session, turn)
    asides = _in_asides(session, turn)
    judgement = _without_repeats(judgement, asides)
    drafts.keep(session, turn, judgement, asides, shown_whole=True)
    notes = (
        _note("in the reply above", [claim for claim in judgement.claims if claim.status.unbacked]),
        with_note("", judgement.note).strip(),
        _note("earlier in this turn", asides),
    )
    return "\n".join(filter(None, notes))


def _held_note(session: HookSession, said: str) -> str:
    from onrecord.hooks import receipts

    turn = receipts.from_journal(session, said)
    judgement, _ = _judge(session, turn)
    if not (judgement.passed_over and _can_wait(judgement)):
        return ""
    drafts.keep(session, turn, judgement, (), shown_whole=True)
    return with_note("", judgement.note).strip()


def _note(where: str, unbacked: "list[Claim]") -> str:
    lines = (
        f"- “{text.one_line(c.text, 160)}” ({c.status}): {text.one_line(c.reason, 200)}"
        for c in unbacked
    )
    listed = list(dict.fromkeys(lines))  # one sentence can make several claims
    if not listed:
        return ""
    if len(listed) > _NOTED:
        listed[_NOTED:] = [f"- and {len(listed) - _NOTED} more"]
    return "\n".join([f"onrecord: not verified {where}:", *listed])


def _in_asides(session: HookSession, turn: "Turn") -> "list[Claim]":
    from onrecord import gate

    settings = personal.load(session.cwd).gate

    def unbacked(said: str, calls: int) -> "list[Claim]":
        claims = gate.judge(
            replace(turn, reply=said, receipts=turn.receipts[:calls]), settings
        ).claims
        return [claim for claim in claims if claim.status.unbacked and claim.kind != "promise"]

    found = []
    for said, calls in session.asides.items():
        if said.strip() not in turn.reply and (then := unbacked(said, calls)):
            still = {claim.start for claim in unbacked(said, len(turn.receipts))}
            found += [claim for claim in then if claim.start in still]
    return found


def _judge(session: HookSession, turn: "Turn") -> "tuple[Judgement, GateMode]":
    from onrecord import gate

    settings = personal.load(session.cwd).gate
    return gate.judge(turn, settings, draft_command=drafts.COMMAND), settings.mode
