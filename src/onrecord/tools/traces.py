"""Copies of a run's text that a machine keeps outside the ledger, and must lose when the run is redacted."""

from collections.abc import Iterable
from pathlib import Path

from onrecord import config
from onrecord.box import folders


def remove(folder: Path, runs: Iterable[str], index: Path) -> None:
    """`folder` is the project's, and `index` the one in use. Caches go whole: their keys name no run."""
    node = folder / "node"
    own = [node / kind / run for run in runs for kind in ("homes", "runs")]
    caches = [config.home() / "answers", config.home() / "cache" / "tests"]
    for path in (*own, *caches, *(node / "trash").glob("*")):
        if path.is_dir():
            folders.remove(path)
    for path in folder.glob("index-*.sqlite*"):
        if not path.name.startswith(index.name):  # an earlier release's
            path.unlink(missing_ok=True)
    if (folder / "node.log").exists():
        (folder / "node.log").write_bytes(b"")
