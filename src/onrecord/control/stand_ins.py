"""What is left of a message once it is redacted: all that decides a run's course, and none of its text."""

import json
import re
from typing import Any

from onrecord.control import messages
from onrecord.control.messages import Decision, Malformed, Note, Speech

REDACTED = "[redacted]"
# A key that holds a person's or an agent's words must be listed here.
_TEXT_KEYS = ("objective", "briefing", "test", "text", "reply", "reason", "note", "title")


def message(written: str, ledger_format: int, *, is_faulty_record: bool = False) -> str:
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
    for key, value in fields.items():
        name = key.strip().lower()
        if name in _TEXT_KEYS and value and isinstance(value, str):
            fields[key] = REDACTED
        elif name == "words" and value:
            fields[key] = [{"text": REDACTED}]
        elif name == "body" and isinstance(sent, Note):
            fields[key] = {
                "instruction": REDACTED
            }  # an offer must still match the record that used it
    return _posted(fields)


def _posted(fields: dict[str, Any]) -> str:
    return f"Redacted\n\n{json.dumps(fields)}"
