"""Changing the user's files, or a branch, all or not at all, and taking that back.

A journal's folder is renamed as it goes: `pending` while files change, `applied` once they all have, and a number once
the ledger knows. Whoever finds one that was left pending rolls it back, and one that was left applied records it.
"""

import fcntl
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from onrecord.box.landing import files, journal, merge, store
from onrecord.box.landing.files import NEW_FOLDER, NOTHING, FileStep
from onrecord.box.landing.journal import Journal
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.git import Repo

KEPT = 20  # accepts that can be undone, one after another
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

Recorder = Callable[[bytes], None]  # tells the ledger; it may be given the same record twice


class Kept(Struct, frozen=True):
    folder: Path
    journal: Journal


class LockedTree:
    """A working tree that no other accept is changing. `locked` gives one."""

    def __init__(self, repo: Repo, record: Recorder) -> None:
        self.repo, self._record = repo, record
        self._folder = store.folder_of(repo.root)
        self._pending, self._applied = self._folder / store.PENDING, self._folder / store.APPLIED
        self.scratch = self._folder / "scratch"

    def change(self, wanted: Journal, sources: Mapping[str, Path]) -> None:
        """Take the steps and record them. If either fails, the tree is as it was."""
        with _signals_waiting():
            try:
                self._pending.mkdir()
                journal.write(self.repo.root, self._pending, wanted)
                journal.go_forward(self.repo, wanted, sources)
                self._pending.rename(self._applied)
                self._record(wanted.record)
            except BaseException as error:
                self._give_up(error)
                raise
            with suppress(OSError):  # it has happened; the next command tidies up
                self._keep(wanted)

    def undo(self, last: Kept, record: bytes) -> Journal:
        """Put back the bytes that an accept replaced, unless that would overwrite a later edit."""
        done = last.journal
        now = {path: files.content_at(self.repo.root, path) for path in done.ends()}
        left = {path for path, start in done.starts().items() if not now[path].matches(start)}
        ends = done.ends()
        if edited := [p for p in done.paths if p in left and not now[p].is_same_to_git(ends[p])]:
            raise BadInput(
                f"Since that accept, you have changed {merge.naming(edited)}. Nothing was changed.",
                f"Take those edits back and try again, or copy what you need from {last.folder}/replaced.",
            )
        steps = tuple(
            FileStep(step.name, now[step.path] if step.after.has_bytes else step.after, step.before)
            for step in reversed(done.steps)
            if step.path in left
        )
        restored = (step.path for step in steps if step.after != NOTHING)
        folders = {folder for path in restored for folder in files.parents(path)} - left
        gone = sorted(each for each in folders if not (self.repo.root / each).exists())
        steps = (*(FileStep(os.fsencode(each), NOTHING, NEW_FOLDER) for each in gone), *steps)
        wanted = Journal(
            record=record,
            steps=steps,
            branch=done.branch and done.branch.reversed(),
            outside_checkout=done.outside_checkout,
            undoes=last.folder.name,
        )
        self.change(
            wanted, {step.path: journal.kept_file(last.folder, step.path) for step in steps}
        )
        return wanted

    def recover(self) -> str | None:
        """Roll back or finish what was interrupted, and say which."""
        with _signals_waiting():
            if self._applied.exists() and (found := journal.read(self._applied)):
                journal.clear_stage(self.repo.root, found)
                try:
                    self._record(found.record)
                except (BadInput, Denied):  # the ledger will never take it
                    self._applied.rename(self._pending)
                else:
                    self._keep(found)
                    return "An interrupted accept was finished."
            if self._pending.exists():
                return f"An interrupted accept was rolled back.{self._roll_back()}"
        return None

    def _give_up(self, cause: BaseException) -> None:
        try:
            if self._applied.exists():
                self._applied.rename(self._pending)
            if self._pending.exists():
                self._roll_back()
        except OSError:
            raise Unavailable(
                f"The accept failed, and cannot be rolled back yet: {cause}.",
                "Fix that. The next onrecord command in this folder then puts the tree in order.",
            ) from None

    def _roll_back(self) -> str:
        found = journal.read(self._pending)
        edited = journal.go_back(self.repo, self._pending, found) if found else []
        if not edited:
            self.remove(self._pending)
            return ""
        aside = self._pending.rename(self._folder / f"interrupted-{time.time_ns()}")
        return (
            f" You have since changed {merge.naming(edited)}. Those were left alone,"
            f" and what they held before is in {aside}/replaced."
        )

    def _keep(self, done: Journal) -> None:
        journal.clear_stage(self.repo.root, done)
        if done.undoes:
            self.remove(self._folder / done.undoes)
            self.remove(self._applied)
            return
        earlier = _numbered(self._folder)
        self._applied.rename(self._folder / str(int(earlier[0].name) + 1 if earlier else 1))
        for old in earlier[KEPT - 1 :]:
            self.remove(old)

    def remove(self, folder: Path) -> None:
        """Remove a journal. It is renamed first, so that half of one is never found."""
        if folder.exists():
            shutil.rmtree(folder.rename(self.scratch / os.urandom(6).hex()))


@contextmanager
def locked(repo: Repo, record: Recorder) -> Iterator[LockedTree]:
    tree = LockedTree(repo, record)
    try:
        store.folder_of(repo.root).mkdir(0o700, exist_ok=True)
        with (store.folder_of(repo.root) / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            tree.scratch.mkdir(exist_ok=True)
            try:
                yield tree
            finally:
                shutil.rmtree(tree.scratch, ignore_errors=True)
    except OSError as error:
        state = "" if store.is_interrupted(repo.root) else " Nothing was changed."
        raise Unavailable(
            f"Cannot change your files: {error}.{state}", "Fix that, and try again."
        ) from None


def kept(repo: Repo) -> list[Kept]:
    """This working tree's accepts that can be undone, latest first."""
    folders = _numbered(store.folder_of(repo.root))
    return [Kept(folder, found) for folder in folders if (found := journal.read(folder))]


def _numbered(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*"), key=lambda each: int(each.name), reverse=True)


@contextmanager
def _signals_waiting() -> Iterator[None]:
    """Only the main thread can set handlers. A server that is ended in mid-accept leaves it to the next command."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: caught.append(number)) for each in _SIGNALS
    }
    try:
        yield
        # It is too late for Ctrl-C, and "Aborted!" would say that nothing had happened.
        caught[:] = [number for number in caught if number != signal.SIGINT]
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in caught:
            signal.raise_signal(number)
