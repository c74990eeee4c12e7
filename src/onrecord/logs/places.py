"""Where the agent programs keep their settings and logs."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from onrecord import project


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def project_logs(folder: Path) -> Iterator[Path]:
    """The logs of sessions that started in the folder's project: its git repository, or else the folder."""
    from onrecord.logs.files import identify

    root = project.root(folder)
    # Claude Code's folder names are lossy (/a/b-c and /a/b/c share one), so each log's own word decides.
    named = re.sub(r"[^A-Za-z0-9]", "-", str(root))[:200]
    claude = claude_home().glob(f"projects/{named}*/*.jsonl")
    codex = (
        path
        for name in ("sessions", "archived_sessions")
        for path in (codex_home() / name).rglob("*.jsonl")
    )
    for path in sorted([*claude, *codex], key=_changed_at):
        try:
            log = identify(path)
        except OSError:
            continue
        if log and log.parent is None and log.cwd and Path(log.cwd).is_relative_to(root):
            yield path


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
