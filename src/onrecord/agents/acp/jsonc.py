"""Settings in JSON with comments and trailing commas, as OpenCode and Gemini CLI take them."""

import json
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from onrecord.agents import settings_files
from onrecord.errors import BadInput

T = TypeVar("T")

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENTS = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMAS = re.compile(_STRING + r"|,(?=\s*[\]}])")


def load(path: Path, shape: type[T]) -> T:
    return parse(settings_files.read(path), path, shape)


def parse(written: str, source: object, shape: type[T]) -> T:
    """Empty text is an empty object."""
    for dropped in (_COMMENTS, _LAST_COMMAS):
        written = dropped.sub(lambda found: found[1] or "", written)
    try:
        return msgspec.convert(json.loads(written.strip() or "{}"), shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"{source} cannot be read: {error}.", "Mend it.") from None
