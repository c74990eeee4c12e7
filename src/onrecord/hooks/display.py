"""Claude Code without mods: its MessageDisplay hook decides what the screen shows.

A message arrives in pieces, each in a process of its own, and these overlap. Every piece but the last is put aside and
shown as nothing; the last waits for the others and shows the whole, or its replacement.
"""

import time
from typing import TYPE_CHECKING

import msgspec

from onrecord import text
from onrecord.hooks import store
from onrecord.hooks.store import HookSession, Json

if TYPE_CHECKING:
    from onrecord.turn import Turn

_PATIENCE = 10.0  # seconds for earlier pieces; the hook's own limit is longer


def on_display(session: HookSession, event: Json) -> Json:
    message = store.file_name(str(event.get("message_id")))
    index, delta = int(event["index"]), str(event.get("delta") or "")
    if not event.get("final"):
        # Not masked: it is still to be shown, and is deleted then.
        store.write(session.path(f"piece-{message}-{index}"), msgspec.json.encode(delta))
        return _showing("")
    deadline = time.monotonic() + _PATIENCE
    earlier = [_piece(session, f"piece-{message}-{number}", deadline) for number in range(index)]
    draft = "".join([*earlier, delta])
    if event.get("agent_id") or not draft.strip():
        return _showing(draft)
    from onrecord.hooks import receipts, reply

    def turn() -> "Turn":
        return receipts.from_journal(session, draft)

    return _showing(reply.shown_for(session, draft, turn, maybe_more=True))


def _piece(session: HookSession, name: str, deadline: float) -> str:
    while (piece := store.load(session.path(name), str)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    session.path(name).unlink(missing_ok=True)
    return f"{text.CUT}\n" if piece is None else piece


def _showing(content: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "MessageDisplay", "displayContent": content}}
