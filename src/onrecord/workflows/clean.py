"""`clean`: what onrecord left on this machine and no longer needs. The ledger and undecided runs are not touched."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from onrecord.box import folders
from onrecord.box.environment import cache
from onrecord.box.landing import transaction
from onrecord.box.workspace import clean_checkouts
from onrecord.node import local
from onrecord.node.run_folder import RunFolder, runs_with_a_folder
from onrecord.tools import branches, decisions, reading
from onrecord.tools.caller import Caller

_DAY = 86400
_CACHE_DAYS = 1  # unused for so long, an installed environment goes; `setup` makes it again
_UNDO_DAYS = 14  # after that, only the last accept can still be undone


class Cleaned(Struct, frozen=True, kw_only=True):
    branches: tuple[str, ...]  # of accepted and discarded runs
    copies: tuple[str, ...]  # paths
    caches: tuple[str, ...]  # paths
    size: int  # bytes in their folders
    kept: tuple[str, ...]  # branches of such runs that a person has committed on or checked out


class _Leftover(Struct, frozen=True):
    path: Path
    remove: Callable[[], object]


def clean(caller: Caller, *, dry_run: bool = False) -> Cleaned:
    local.settle(caller)
    spare, kept = _branches(caller)
    copies = [*_copies(caller), *_typed_values(caller), *_old_accepts(caller)]
    caches = [_Leftover(path, partial(cache.remove, path)) for path in cache.unused(_CACHE_DAYS)]
    caches += [
        _Leftover(path, partial(clean_checkouts.remove, path)) for path in clean_checkouts.unused()
    ]
    size = sum(found.st_size for each in (*copies, *caches) for _, found in folders.walk(each.path))
    if not dry_run:
        for conversation in spare.values():
            branches.delete(caller, conversation)
        for each in (*copies, *caches):
            each.remove()
    return Cleaned(
        branches=tuple(spare),
        copies=tuple(str(each.path) for each in copies),
        caches=tuple(str(each.path) for each in caches),
        size=size,
        kept=tuple(kept),
    )


def _is_decided(caller: Caller, conversation: str) -> bool:
    summary = caller.state.summary(conversation)
    return bool(summary and summary.decision and not caller.state.open_runs(conversation))


def _branches(caller: Caller) -> tuple[dict[str, str], list[str]]:
    """Those that can go, each with its run, and those that are now a person's."""
    repo = caller.project
    patterns = ("refs/heads/onrecord/*", "refs/heads/onrecord-*")
    listed = repo.line("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", *patterns)
    in_use = branches.checked_out(repo)
    spare, kept = {}, []
    for tip, name in (line.split(" ", 1) for line in listed.splitlines()):
        run = branches.run_of(caller, name)
        if run is None or not _is_decided(caller, run):
            continue
        if name in in_use or not branches.is_the_runs_own(caller, run, tip):
            kept.append(name)
        else:
            spare[name] = run
    return spare, kept


def _copies(caller: Caller) -> Iterator[_Leftover]:
    """Agents' own memory of decided runs, and copies of the project that a crash left."""
    node = caller.folder / "node"
    homes = (home for home in node.glob("homes/*") if _is_decided(caller, home.name))
    for path in (*homes, *node.glob("trash/*")):
        yield _Leftover(path, partial(folders.remove, path))
    for name in runs_with_a_folder(node):
        if (run := caller.state.run(name)) and not run.open:
            yield _Leftover(node / "runs" / name, partial(_clear_run_folder, node, name))


def _typed_values(caller: Caller) -> Iterator[_Leftover]:
    """What was typed with `--env`, unless a run that is still undecided has it."""
    files = list(caller.folder.glob("variables/*"))
    runs = [line.id for line in reading.runs(caller, reading.MOST)] if files else []
    needed = {
        turn.record.env_values
        for run in runs
        if not _is_decided(caller, run)
        for turn in caller.state.runs_of(run)
    }
    used = {turn.record.env_values for run in runs for turn in caller.state.runs_of(run)}
    return (_Leftover(path, path.unlink) for path in files if path.name in used - needed)


def _clear_run_folder(node: Path, run: str) -> None:
    if folder := RunFolder.take(node, run):
        folder.release(clear=True)


def _old_accepts(caller: Caller) -> Iterator[_Leftover]:
    for kept in transaction.kept(caller.project)[1:]:
        if time.time() - kept.folder.stat().st_mtime > _UNDO_DAYS * _DAY:
            yield _Leftover(kept.folder, partial(_forget, caller, kept.folder))


def _forget(caller: Caller, folder: Path) -> None:
    with decisions.locked_tree(caller) as tree:
        tree.remove(folder)
