"""Where the agent programs keep their settings and logs."""

import os
from pathlib import Path


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def claude_home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_home() -> Path:
    return folder("CODEX_HOME", "~/.codex")
