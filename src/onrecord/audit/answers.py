"""A model's answers, kept by the hash of their question. Losing one costs only another call."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from onrecord import config, masking

_KEPT = 7 * 86400  # seconds


def folder() -> Path:
    return config.home() / "answers"


def find(key: str) -> str | None:
    try:
        path = folder() / key
        return None if _has_expired(path) else path.read_text(encoding="utf-8")
    except (OSError, ValueError):
        return None


def keep(key: str, answer: str) -> None:
    with suppress(OSError):
        config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().mkdir(mode=0o700, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=folder())
        with os.fdopen(handle, "w", encoding="utf-8", errors="replace") as file:
            file.write(masking.mask(answer))
        Path(name).replace(folder() / key)
        for old in folder().iterdir():
            if _has_expired(old):
                old.unlink()


def _has_expired(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - _KEPT
