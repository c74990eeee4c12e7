"""Sending hook events as an agent program would, without one."""

import json

from onrecord.hooks import entry

SESSION = "session-1"


def send(name, *, agent="claude", display=False, **fields):
    """In this process, for tests with the `inside` fixture. Gives the hook's answer."""
    event = {"session_id": SESSION, "hook_event_name": name, **fields}
    answer = entry.answer(agent, json.loads(json.dumps(event)), display=display)
    return answer or {}
