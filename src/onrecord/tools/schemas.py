"""JSON Schemas of the messages and the tools, made from the types that read them."""

from typing import Any

from onrecord.control import messages
from onrecord.control.record import RUNNERS, Record
from onrecord.ledger.arrivals import FORMAT
from onrecord.tools import catalog, rpc

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, dict[str, Any]]:
    return {
        "messages": {name: _message(name, kind) for name, kind in messages.TYPES.items()},
        "tools": {tool.name: _DIALECT | tool.schema() for tool in catalog.TOOLS},
    }


def _message(name: str, kind: type) -> dict[str, Any]:
    """The usual spelling. Readers forgive some others, such as keys in capitals."""
    found = rpc.schema_of(Record if kind is messages.Order else kind)
    if kind is messages.Order:
        found["properties"]["runner"] = {"enum": list(RUNNERS)}
        found["properties"]["hears"].pop("default")  # it is the sender
    envelope = {"onrecord": {"enum": list(range(1, FORMAT + 1))}, "type": {"const": name}}
    found["properties"] = envelope | found["properties"]
    found["required"] = [*envelope, *found.get("required", ())]
    return _DIALECT | found
