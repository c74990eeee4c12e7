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

from onrecord import personal, text
from onrecord.errors import Unavailable
from onrecord.hooks import store
from onrecord.hooks.store import Json, Session, Shown

if TYPE_CHECKING:
    from onrecord.gate.result import Claim, Judgement
    from onrecord.turn import Turn

PATIENCE = (
    18.0  # seconds. Claude Code ends a hook at 30, and the text that it held back is then lost
)
_NOTED = 8  # claims in one note


def shown_for(
    session: Session, draft: str, turn: "Callable[[], Turn]", *, maybe_more: bool = False
) -> str:
    """What the reader gets. With `maybe_more`, a call may follow this text, so a promise in it is no fault yet."""
    late = Unavailable(f"The gate took more than {PATIENCE:g} seconds.")
    reply = f"{draft}\n\n{store.unchecked(late)}"

    def gate() -> None:
        nonlocal reply
        try:
            judgement = _judge(session, whole := turn(), maybe_more=maybe_more)
            earlier = _note("earlier in this turn", _in_asides(session, whole))
            reply = "\n\n".join(filter(None, [judgement.reply if judgement else draft, earlier]))
        except Exception as error:
            reply = f"{draft}\n\n{store.unchecked(error)}"

    (worker := threading.Thread(target=gate, daemon=True)).start()
    worker.join(PATIENCE)
    shown = reply
    with suppress(OSError):
        session.save("gated", Shown(draft, shown))
    return shown


def on_reply(session: Session, event: Json) -> Json:
    """From the Claude Code mod."""
    draft = str(event.get("draft"))

    def turn() -> "Turn":
        from onrecord.hooks import receipts

        return receipts.from_events(session, draft, event["events"], bool(event.get("complete")))

    reply = shown_for(session, draft, turn, maybe_more=bool(event.get("unfinished")))
    return {"reply": None if reply == draft else reply}


def on_stop(session: Session, event: Json, *, quiet: bool) -> Json | None:
    """The reply is on the screen. Note what is unbacked in it, unless the gate has seen it. Never block."""
    said = reply if isinstance(reply := event.get("last_assistant_message"), str) else ""
    gated = None
    with suppress(OSError):  # the note needs no files
        gated = store.load(session.path("gated"), Shown)
        gated = (
            gated if gated and said.strip() in (gated.draft.strip(), gated.reply.strip()) else None
        )
        session.path("gated").unlink(missing_ok=True)
        session.save("last", gated.reply if gated else said)
        session.path("ended").touch()
    if quiet or gated or not said.strip():
        return None
    from onrecord.hooks import receipts

    turn = receipts.from_log(session, said, lambda log: log.has_said(said))
    judgement = _judge(session, turn)
    unbacked = [claim for claim in judgement.claims if claim.status.unbacked] if judgement else []
    notes = (
        _note("in the reply above", unbacked),
        _note("earlier in this turn", _in_asides(session, turn)),
    )
    return {"systemMessage": "\n".join(filter(None, notes))} if any(notes) else None


def _note(where: str, unbacked: "list[Claim]") -> str:
    lines = (
        f"- “{text.one_line(c.text, 160)}” ({c.status}): {text.one_line(c.reason, 200)}"
        for c in unbacked
    )
    listed = list(dict.fromkeys(lines))  # one sentence can make several claims
    more = [f"- and {len(listed) - _NOTED} more"] if len(listed) > _NOTED else []
    return (
        "\n".join([f"onrecord: not verified {where}:", *listed[:_NOTED], *more]) if listed else ""
    )


def _in_asides(session: Session, turn: "Turn") -> "list[Claim]":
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


def _judge(session: Session, turn: "Turn", *, maybe_more: bool = False) -> "Judgement | None":
    """The judgement, if it changes anything for the reader."""
    from onrecord import gate
    from onrecord.hooks import drafts

    judgement = gate.judge(turn, personal.load(session.cwd).gate, draft_command=drafts.COMMAND)
    faults = {claim.kind for claim in judgement.claims if claim.status.unbacked}
    if maybe_more and faults == {"promise"}:
        return None
    if faults:
        drafts.keep(
            session, turn.reply, judgement.claims
        )  # if this fails, the reader gets the draft itself
    return judgement if faults or judgement.reply != turn.reply else None
