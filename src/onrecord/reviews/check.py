"""Putting the replies in logs through the gate, after the fact.

Logs are streamed, so memory does not depend on their size. Trouble with one file or line is reported and never stops
the rest. A subagent's log is read as a part of its parent's turn, and on its own only if the parent's log is absent.

How a log becomes turns:

- A reply is the agent's last message, with no call after it. A turn that was interrupted, or ended in an API error, has
  none. Reminders, hook feedback, summaries and task notices are not the user's words.
- A command with no exit code is `unknown`. Gemini's chats and Pi write every code but 0, so there it is exit 0.
- A background command is `running` until its notice or a poll gives its result.
- A subagent's calls belong to the turn in which its parent learns that it has ended. If its log is missing, the claims
  that it might back are `unchecked`.
- In Codex's code mode, the model's script decides what is shown as output, so that is never a receipt.
- A call of which half is on a damaged line decides nothing. A damaged database or `.zst` file is read no further.
- In a database or a single JSON document, a reply's place is its message's number.
"""

import gc
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from onrecord import gate, limits, text
from onrecord.config import GateSettings
from onrecord.errors import BadInput, Unavailable
from onrecord.gate.result import GateVerdict, Judgement
from onrecord.logs import files
from onrecord.logs.files import Log
from onrecord.logs.found import Note, in_folder, of_project
from onrecord.logs.reader import Logged
from onrecord.reviews import gated
from onrecord.reviews.checked import Checked, moment_of

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_AGENTS = "Claude Code, Codex, opencode, Gemini CLI, Copilot CLI or Pi"
_WHERE = "With no path, `onrecord check` finds this project's logs."
_DAMAGE_LISTED = 20  # lines of one file
_WORKERS = 6  # at most; each needs about 25 MB
_WORKERS_SHARE = 16 * limits.MB  # of logs, below which a worker does not repay its start
_LARGE = 16 * limits.MB
_ALLOCATIONS = 50_000  # between a worker's collections of garbage, which find little
_BLOCK = 128  # results in one message


class Problem(Struct, frozen=True):
    message: str
    fatal: bool = False  # something that was named could not be checked


_Item = Checked | Problem | None


class _Terms(Struct, frozen=True):
    """Which turns are judged, and by what settings."""

    settings: GateSettings
    since: float | None

    def cover(self, logged: Logged) -> bool:
        return self.since is None or (moment_of(logged.when) or self.since) >= self.since


class LogTask(Struct, frozen=True):
    log: Log
    size: int
    rows: Iterable[bytes] | None = None  # of a pipe, which can be read only once


def gather(paths: Sequence[Path], report: Callable[[Problem], None]) -> list[LogTask]:
    """The logs at or under the paths; with none, those of the project in the current folder."""

    def note(message: str) -> None:
        report(Problem(message))

    jobs = [] if paths else _own_logs(note)
    for path in paths:
        try:
            jobs += _in_folder(path, note) if path.is_dir() else _named(path)
        except OSError as error:
            report(Problem(f"Cannot read {path}: {error.strerror}. Check the path.", fatal=True))
        except BadInput as error:
            report(Problem(str(error), fatal=True))
    distinct = {(job.log.path.resolve(), job.log.name): job for job in jobs}.values()
    sessions = {job.log.name for job in distinct if job.log.parent is None and job.log.name}
    return [job for job in distinct if job.log.parent not in sessions]


def written_since(jobs: Sequence[LogTask], since: float | None) -> list[LogTask]:
    """Without the logs that have not grown since then. A database's own time says nothing of its journal's."""

    def is_old(job: LogTask) -> bool:
        path = job.log.path
        with suppress(OSError):
            return ".jsonl" in path.suffixes and path.stat().st_mtime < (since or 0)
        return False

    return [job for job in jobs if since is None or not is_old(job)]


def check(
    jobs: Sequence[LogTask],
    settings: GateSettings,
    report: Callable[[Problem], None],
    *,
    brief: bool = False,
    since: float | None = None,
) -> Iterator[Checked]:
    """Each turn, in order, but those that are known to be from before `since`.

    With `brief`, results may be cut to `Checked.brief`, so that processes can share work.
    """
    terms = _Terms(settings, since)
    workers = min(_cores(), _WORKERS, sum(job.size for job in jobs) // _WORKERS_SHARE)
    if brief and workers > 1 and all(job.rows is None for job in jobs):
        found = _shared(jobs, terms, workers)
    else:
        found = (item for job in jobs for item in _read(job, terms))
    for item in found:
        if isinstance(item, Problem):
            report(item)
        elif item:
            yield item


def _read(
    job: LogTask, terms: _Terms, mine: Callable[[int], bool] = lambda _: True
) -> Iterator[_Item]:
    """One log's results and problems, in order. A turn whose place in that order is not `mine` gives None."""
    path, damage = str(job.log.path), _Damage(job.log.path)
    try:
        for place, logged in enumerate(files.turns_in(job.log, damage.add, job.rows)):
            yield from damage.take()
            wanted = mine(place + damage.taken) and terms.cover(logged)
            yield _checked(path, logged, terms.settings) if wanted else None
    except OSError as error:
        yield Problem(f"Cannot read {path}: {error.strerror}.", fatal=True)
    yield from damage.take()
    if damage.count > _DAMAGE_LISTED:
        yield Problem(
            f"{path}: {text.count(damage.count - _DAMAGE_LISTED, 'more damaged line')} skipped."
        )


def _checked(path: str, logged: Logged, settings: GateSettings) -> Checked:
    turn = logged.turn
    words, struck = gated.parted(turn.reply)
    if struck:  # the draft is gone, and the gate has seen what is left
        judgement = Judgement(verdict=GateVerdict.REPLACED, reply=turn.reply)
    else:
        turn = turn if words is turn.reply else replace(turn, reply=words)
        judgement = gate.judge(turn, settings)
    return Checked(
        path=path, line=logged.line, when=logged.when, turn=turn, judgement=judgement, struck=struck
    )


class _Damage:
    """The damaged lines of one log, held until they can be reported in order with its turns."""

    def __init__(self, path: Path) -> None:
        self.path, self.count, self.taken = path, 0, 0
        self._waiting: list[Problem] = []

    def add(self, line: int, why: str) -> None:
        self.count += 1
        if self.count <= _DAMAGE_LISTED:
            self._waiting.append(Problem(f"{self.path}: line {line} {why}, and was skipped."))

    def take(self) -> list[Problem]:
        waiting, self._waiting = self._waiting, []
        self.taken += len(waiting)
        return waiting


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _crew(number: int, job: LogTask, workers: int) -> Sequence[int]:
    """A small log has one worker. Every worker reads a large one, and they take turns to judge its blocks."""
    return range(workers) if job.size > _LARGE else [number % workers]


def _shared(jobs: Sequence[LogTask], terms: _Terms, workers: int) -> Iterator[_Item]:
    import multiprocessing

    context = multiprocessing.get_context("spawn")
    pipes, processes = [], []
    try:
        for worker in range(workers):
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(
                target=_work, args=(jobs, terms, worker, workers, theirs), daemon=True
            )
            process.start()
            processes.append(process)
            theirs.close()
            pipes.append(ours)
        for number, job in enumerate(jobs):
            waiting = deque(_crew(number, job, workers))
            while waiting:
                if items := pipes[waiting[0]].recv():
                    yield from items
                    waiting.rotate(-1)
                else:
                    waiting.popleft()
    except EOFError:
        raise Unavailable(
            "A process that was reading logs ended early.", "Check fewer logs at once."
        ) from None
    finally:
        for process in processes:
            process.terminate()


def _work(
    jobs: Sequence[LogTask], terms: _Terms, worker: int, workers: int, pipe: "Connection"
) -> None:
    """Send this worker's blocks of each log, and then an empty one."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    gc.set_threshold(_ALLOCATIONS)
    with suppress(BrokenPipeError):
        for number, job in enumerate(jobs):
            if worker in (crew := _crew(number, job, workers)):
                for block in _blocks(job, terms, crew.index(worker), len(crew)):
                    pipe.send(block)
                pipe.send([])


def _blocks(job: LogTask, terms: _Terms, first: int, step: int) -> Iterator[list[_Item]]:
    items = _read(job, terms, lambda place: place // _BLOCK % step == first)
    briefs = (item.brief() if isinstance(item, Checked) else item for item in items)
    return islice(iter(lambda: list(islice(briefs, _BLOCK)), []), first, None, step)


def _own_logs(note: Note) -> list[LogTask]:
    if logs := of_project(Path.cwd(), note):
        return _jobs(logs)
    raise BadInput(
        f"No log of this project is where {_AGENTS} keeps them.",
        "Go to a project in which you used one of them, or name a file or folder.",
    )


def _named(path: Path) -> list[LogTask]:
    size = path.stat().st_size
    if not path.is_file():
        log, rows = files.peeked(path)
        if log:
            return [LogTask(log, size, rows)]
    elif logs := files.logs_in(path):
        return _jobs(logs)
    elif not size or logs is not None:
        raise BadInput(f"{path} is empty, so it is not a log.", _WHERE)
    raise BadInput(
        f"{path} is not a log of {_AGENTS}.",
        f"Most logs have one JSON object a line, with no array around them. {_WHERE}",
    )


def _in_folder(folder: Path, note: Note) -> list[LogTask]:
    if logs := in_folder(folder, note):
        return _jobs(logs)
    raise BadInput(f"{folder} holds no log of {_AGENTS}.", _WHERE)


def _jobs(logs: Sequence[Log]) -> list[LogTask]:
    """The sessions of a store share its size."""
    sharing = Counter(log.path for log in logs)
    return [LogTask(log, log.path.stat().st_size // sharing[log.path]) for log in logs]
