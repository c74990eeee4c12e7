"""Reading the settings files in which an agent program may name its endpoint."""

from pathlib import Path
from typing import Any

from onrecord import config, limits, text


def read(path: Path) -> str:
    """Empty if it is missing. One that cannot be read is an error: skipping it could send code elsewhere."""
    return text.decode(config.read_file(path, limits.SETTINGS)) if path.is_file() else ""


def overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables are joined by key. Any other value of `over` replaces that of `under`."""
    merged = under | over
    for key in under.keys() & over.keys():
        if isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = overlaid(under[key], over[key])
    return merged
