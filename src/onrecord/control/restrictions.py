"""What a run's restrictions forbid its tools, and whether a node can hold a record to its boundary."""

import os
from collections.abc import Iterable
from pathlib import Path

from onrecord.control.messages import NodeStatement
from onrecord.control.record import Record, Restrict
from onrecord.errors import Denied


def check_push(restrict: Restrict, branch: str) -> None:
    if restrict.branch and branch != restrict.branch:
        raise Denied(f"This run may check in on {restrict.branch!r} only.", "Leave `branch` out.")


def check_tag(restrict: Restrict) -> None:
    if restrict.branch:
        raise Denied(
            "This run has the `branch` restriction, so it changes no tags.",
            "Post what you found instead.",
        )


def check_thread(restrict: Restrict, own: str, wanted: str | None) -> None:
    """`wanted` is None for a new thread."""
    if restrict.own_thread and wanted != own:
        raise Denied("This run reads and posts in its own thread only.", "Leave `thread` out.")


def exposure(record: Record, private: Iterable[Path]) -> str | None:
    """Why a path in `read_write` may not be mounted on this machine, as its links stand now."""
    for path in record.read_write:
        real = Path(os.path.realpath(path))
        for hidden in (Path(os.path.realpath(each)) for each in private):
            if real.is_relative_to(hidden) or hidden.is_relative_to(real):
                return f"`read_write` path {path} would expose the ledger or a key ({hidden})."
    return None


def shortfall(node: NodeStatement, record: Record) -> str | None:
    """The first thing that the record needs and the node lacks."""
    if missing := [name for name in record.restrict.names if name not in node.restrictions]:
        why = f": {node.problem}" if node.problem else ""
        return f"cannot enforce the restriction `{missing[0]}`{why}"
    if node.problem and record.runner != "witness":
        return f"cannot make a box: {node.problem}"
    for name in ("tokens", "disk", "memory"):
        if getattr(record.budget, name) and name not in node.budgets:
            return f"cannot enforce a `{name}` budget"
    if record.runner not in node.runners and not record.program:
        return f"does not have the runner `{record.runner}`"
    return None
