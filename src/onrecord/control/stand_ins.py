"""What is left of a message once it is redacted: all that decides a run's course, and none of its text."""

import json
import re
from typing import Any

from onrecord.control import messages
from onrecord.control.messages import Decision, Malformed, Note, Speech

REDACTED = "[redacted]"
# A key that holds a person's or an agent's words must be listed here.
_TEXT_KEYS = (
    *("objective", "briefing", "test", "setup", "text", "reply", "reason", "note", "title"),
    *("summary", "goal", "minimize", "maximize", "output"),  # of a chat's and a loop's notes
)
_TOPICS_WITH_FACTS = ("chat", "loop")  # their notes also hold verdicts and decisions, which remain
_INHERITED = ("test", "setup")


def message(
    written: str, ledger_format: int, *, is_faulty_record: bool = False, by_agent: bool = False
) -> str:
    """It is edited as JSON, so that it keeps the format, and with it the meaning, that it had."""
    if is_faulty_record:
        return _posted({"onrecord": 1, "type": "record", "redacted": True})
    try:
        sent = messages.decode(written, ledger_format)
    except Malformed:
        return REDACTED
    opening = re.search(r"(?m)^\ufeff?[ \t]*(\{)", written)
    if isinstance(sent, Speech) or opening is None:
        return REDACTED
    fields = json.loads(written[opening.start(1) : written.rfind("}") + 1])
    if isinstance(sent, Decision):  # an override keeps its reason
        return _posted(fields)
    if isinstance(sent, Note) and sent.topic not in _TOPICS_WITH_FACTS:
        # An offer must still match the record that used it.
        return _posted(fields | {"body": {"instruction": REDACTED}})
    if by_agent:  # it must have its parent's, whether or not that is redacted too
        fields = {key: each for key, each in fields.items() if _name(key) not in _INHERITED}
    return _posted(_without_text(fields))


def _without_text(fields: dict[str, Any]) -> dict[str, Any]:
    left = dict(fields)
    for key, value in fields.items():
        name = _name(key)
        if name in _TEXT_KEYS and value and isinstance(value, str):
            left[key] = REDACTED
        elif name == "words" and value:
            left[key] = [{"text": REDACTED}]
        elif name == "findings" and value:
            left[key] = [REDACTED]
        elif name in ("body", "definition", "widen") and isinstance(value, dict):
            left[key] = _without_text(value)
    return left


def _name(key: str) -> str:
    return key.strip().lower()


def _posted(fields: dict[str, Any]) -> str:
    return f"Redacted\n\n{json.dumps(fields)}"
