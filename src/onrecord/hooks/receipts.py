"""The turn that a live reply ends.

Only the end of the log is read, so the cost depends on the turn and not on the conversation. Claude Code's log can lag
behind, so there this turn's calls come from events, and the log adds what came before. Codex's hooks have no exit
codes, so its calls come from its rollout, once that has caught up.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from onrecord import limits
from onrecord.errors import Unavailable
from onrecord.hooks.store import HookSession, Json
from onrecord.logs import files, injected
from onrecord.logs.reader import Reader
from onrecord.turn import Turn

_PATIENCE = 2.0  # seconds for a log to catch up


def from_events(
    session: HookSession, draft: str, events: Sequence[Json], complete: bool = True
) -> Turn:
    from onrecord.logs import claude
    from onrecord.logs.events import replay

    log = _log(session)
    reader = files.end_of(log, limits.LOG_END) if log else claude.SessionLog(lambda _: None)
    assert isinstance(reader, claude.SessionLog)
    calls = reader.calls
    calls.earlier_complete &= bool(log) or not session.path("last").exists()
    if not any(event.get("hook_event_name") == "UserPromptSubmit" for event in events):
        calls.complete = False  # the events began in the middle of the turn
    else:
        for event in events:
            calls.drop(str(event.get("tool_use_id")))
        by_hand = [receipt for receipt in calls.receipts if receipt.id.startswith("user-")]
        calls.next_turn()
        for receipt in by_hand:
            calls.put(receipt)
    request = reader.request
    for event in events:
        replay(calls, event)
        if event.get("hook_event_name") == "Aside":
            reader.overhear(str(event.get("text")))
        request = injected.from_claude(str(event.get("prompt") or "")) or request
    # A subagent that ran on between turns made calls that are in no event.
    while log and calls.ended_agents:
        agent = calls.ended_agents.pop()
        calls.adopt(reader.subagents(agent) or (), agent)
    calls.complete &= complete
    reader.request, reader.reply, session.asides = request, draft, reader.asides
    return reader.turn()


def from_journal(session: HookSession, draft: str) -> Turn:
    return from_events(session, draft, session.journalled(), session.journal_is_whole())


def from_log(session: HookSession, draft: str, caught_up: Callable[[Reader], bool]) -> Turn:
    reader, current = open_turn(session, caught_up)
    if reader is None:
        raise Unavailable("This session keeps no log, so there are no receipts.")
    if reader.cwd and session.agent == "codex":
        session.cwd = Path(reader.cwd)  # Codex may have been started with -C
    between_turns = not (reader.reply or reader.request)
    if between_turns and reader.last and reader.last.reply.strip() == draft.strip():
        return reader.last  # the log has closed the turn already
    reader.reply, session.asides = draft, reader.asides
    turn = reader.turn()
    return turn if current else replace(turn, complete=False)


def open_turn(
    session: HookSession, caught_up: Callable[[Reader], bool]
) -> tuple[Reader | None, bool]:
    """A reader of the whole of the log's last turn, and whether the log caught up in time."""
    deadline, span = time.monotonic() + _PATIENCE, limits.LOG_END
    while True:
        log = _log(session)
        reader = files.end_of(log, span) if log else None
        available = min(log.path.stat().st_size, limits.LOG_TURN) if log else 0
        if reader and not reader.count and span < available:
            span *= 8  # the turn began before this part
        elif reader and caught_up(reader):
            return reader, True
        elif session.log is None or time.monotonic() > deadline:
            return reader, False
        else:
            time.sleep(0.03)


def _log(session: HookSession) -> files.Log | None:
    if session.log is None or not session.log.is_file():
        return None
    return files.Log(
        session.log, files.Format.CODEX if session.agent == "codex" else files.Format.CLAUDE
    )
