"""Results of test runs, kept by tree, command and environment.

No box can see this folder, and each result is filed under the tree that was run. So what an agent's code does while it
is tested can change only what is believed of that same code.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from onrecord import config, limits, masking
from onrecord.audit.testrun.results import Results

_FORMAT = 1  # raise it when the probes or the readers would say something else of the same run


def folder() -> Path:
    return config.home() / "cache" / "tests"


def key(*parts: str) -> str:
    return hashlib.sha256(ascii((_FORMAT, *parts)).encode()).hexdigest()


def find(name: str) -> Results | None:
    path = folder() / name
    try:
        if _has_expired(path):
            return None
        return msgspec.json.decode(path.read_bytes(), type=Results)
    except (OSError, msgspec.DecodeError):
        return None


def keep(name: str, results: Results) -> None:
    """A result that cannot be kept only costs another run."""
    with suppress(OSError):
        config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        fresh = folder() / f"{name}.{os.urandom(4).hex()}"
        fresh.write_bytes(msgspec.json.encode(masking.mask_within(msgspec.to_builtins(results))))
        fresh.replace(folder() / name)
        for path in folder().iterdir():
            if _has_expired(path):
                path.unlink()


def _has_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > limits.TEST_CACHE
