"""Where the agent programs keep their settings and logs."""

import os
import sys
from pathlib import Path


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


_ELSEWHERE = {
    ("claude-code", "darwin"): "/Library/Application Support/ClaudeCode",
    ("claude-code", "win32"): "C:/Program Files/ClaudeCode",
    ("codex", "win32"): "C:/ProgramData/OpenAI/Codex",
}


def claude_home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def machine_settings(program: str) -> Path:
    """Where a company puts a program's settings for everyone. The variable keeps a scripted run away from them."""
    if root := os.environ.get("ONRECORD_MACHINE_SETTINGS"):
        return Path(root, program)
    return Path(_ELSEWHERE.get((program, sys.platform), f"/etc/{program}"))


def codex_home() -> Path:
    return folder("CODEX_HOME", "~/.codex")
