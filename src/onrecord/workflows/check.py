"""Putting the replies in logs through the gate, after the fact.

Logs are streamed, so memory does not depend on their size. Trouble with one file or line is reported and never stops
the rest. A subagent's log is read as a part of its parent's turn, and on its own only if the parent's log is absent.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import gate, text
from onrecord.agents.logs import files
from onrecord.agents.logs.files import Log
from onrecord.config import GateSettings
from onrecord.errors import BadInput
from onrecord.gate.result import GateVerdict, Judgement, Status
from onrecord.turn import Receipt, Turn

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".log", ".txt")
_NEVER_ENTERED = frozenset({".git", "node_modules", ".venv", "__pycache__", "tool-results"})
_DAMAGE_LISTED = 20  # lines of one file
_DRAFT_COMMAND = "onrecord check"


class Checked(Struct, frozen=True, kw_only=True):
    """One turn of a log, and what the gate says of it."""

    path: str
    line: int  # where the reply is
    when: str  # as the log spells it; may be empty
    turn: Turn  # `reply` is the draft
    judgement: Judgement

    def cited(self, ids: Iterable[str]) -> list[Receipt]:
        known = {receipt.id: receipt for receipt in (*self.turn.earlier, *self.turn.receipts)}
        return [known[name] for name in ids if name in known]

    def brief(self) -> "Checked":
        """Only what explains the verdict: of the receipts, those that unbacked claims cite."""
        claims = self.judgement.claims
        cited = self.cited(dict.fromkeys(name for claim in claims if claim.status.unbacked for name in claim.receipts))
        return replace(self, turn=replace(self.turn, receipts=tuple(cited), earlier=()))


class Problem(Struct, frozen=True):
    message: str
    fatal: bool = False  # something that was named could not be checked


class Totals:
    def __init__(self) -> None:
        self.verdicts: Counter[GateVerdict] = Counter()
        self.claims: Counter[tuple[str, Status]] = Counter()

    def add(self, judgement: Judgement) -> None:
        self.verdicts[judgement.verdict] += 1
        for claim in judgement.claims:
            self.claims[claim.kind, claim.status] += 1


class Job(Struct, frozen=True):
    log: Log
    size: int
    rows: Iterable[bytes] | None = None  # of a pipe, which can be read only once


def gather(paths: Sequence[Path], report: Callable[[Problem], None]) -> list[Job]:
    """The logs at or under the paths; with none, those of the project in the current folder."""
    found: dict[Path, Job] = {}
    for path in paths or _own_logs():
        try:
            jobs = _in_folder(path, report) if path.is_dir() else [_named(path)]
        except OSError as error:
            report(Problem(f"Cannot read {path}: {error.strerror}. Check the path.", fatal=True))
        except BadInput as error:
            report(Problem(str(error), fatal=True))
        else:
            found |= {job.log.path.resolve(): job for job in jobs}
    sessions = {job.log.name for job in found.values() if job.log.parent is None and job.log.name}
    return [job for job in found.values() if job.log.parent not in sessions]


def check(jobs: Iterable[Job], settings: GateSettings, report: Callable[[Problem], None]) -> Iterator[Checked]:
    for job in jobs:
        try:
            yield from _check(job, settings, report)
        except OSError as error:
            report(Problem(f"Cannot read {job.log.path}: {error.strerror}.", fatal=True))


def _check(job: Job, settings: GateSettings, report: Callable[[Problem], None]) -> Iterator[Checked]:
    path, damaged = str(job.log.path), 0

    def on_damage(line: int, why: str) -> None:
        nonlocal damaged
        damaged += 1
        if damaged <= _DAMAGE_LISTED:
            report(Problem(f"{path}: line {line} {why}, and was skipped."))

    for logged in files.turns_in(job.log, on_damage, job.rows):
        judgement = gate.judge(logged.turn, settings, draft_command=_DRAFT_COMMAND)
        yield Checked(path=path, line=logged.line, when=logged.when, turn=logged.turn, judgement=judgement)
    if damaged > _DAMAGE_LISTED:
        report(Problem(f"{path}: {text.count(damaged - _DAMAGE_LISTED, 'more damaged line')} skipped."))


def _own_logs() -> list[Path]:
    from onrecord.agents.logs import places

    if found := list(places.project_logs(Path.cwd())):
        return found
    raise BadInput(
        f"No log of this project is in {places.claude_home()} or {places.codex_home()}.",
        "Go to a project in which you used Claude Code or Codex, or name a file or folder.",
    )


def _named(path: Path) -> Job:
    size, rows = path.stat().st_size, None
    if path.is_file():
        log = files.identify(path)
    else:
        log, rows = files.peeked(path)
    if log is None:
        raise BadInput(
            f"{path} is {'empty, so it is ' if not size and rows is None else ''}not a Claude Code or Codex log.",
            "A log has one JSON object a line; look in ~/.claude/projects or ~/.codex/sessions.",
        )
    return Job(log, size, rows)


def _in_folder(folder: Path, report: Callable[[Problem], None]) -> list[Job]:
    jobs, others = [], []
    for path in _walk(folder, report):
        try:
            log = files.identify(path) if path.suffix.lower() in _SUFFIXES and path.is_file() else None
            if log is None:
                others.append(path.name)
            else:
                jobs.append(Job(log, path.stat().st_size))
        except OSError as error:
            report(Problem(f"Cannot read {path}: {error.strerror}."))
    if not jobs:
        raise BadInput(
            f"{folder} holds no Claude Code or Codex log.", "Look in ~/.claude/projects or ~/.codex/sessions."
        )
    if others:
        named = ", ".join(others[:3]) + (", …" if len(others) > 3 else "")
        report(Problem(f"{folder}: skipped {text.count(len(others), 'file')} that held no log ({named})."))
    return jobs


def _walk(folder: Path, report: Callable[[Problem], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        report(Problem(f"Cannot read {error.filename}: {error.strerror}."))

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(set(folders) - _NEVER_ENTERED)
        yield from (Path(parent, name) for name in sorted(names))
