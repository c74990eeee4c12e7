"""Settings in JSON with comments and trailing commas, as OpenCode and Gemini CLI take them."""

import json
import re
from typing import Any, TypeVar

import msgspec

from onrecord.errors import BadInput

T = TypeVar("T")

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENTS = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMAS = re.compile(_STRING + r"|,(?=\s*[\]}])")


def parse(written: str, source: object, shape: type[T]) -> T:
    """Empty text is an empty object."""
    for dropped in (_COMMENTS, _LAST_COMMAS):
        written = dropped.sub(lambda found: found[1] or "", written)
    try:
        return msgspec.convert(json.loads(written.strip() or "{}"), shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"{source} cannot be read: {error}.", "Mend it.") from None


def overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = under | over
    for key in under.keys() & over.keys():
        if isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = overlaid(under[key], over[key])
    return merged
