"""A battery in the ledger: a note that says what is to be tried, and one record for each attempt."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from onrecord import config, text
from onrecord.control.record import Positive
from onrecord.control.state import NoteRow, Run
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.ledger.arrivals import Role
from onrecord.tools import caller as callers
from onrecord.tools.caller import Caller

TOPIC = "battery"
_ID = "json_extract(CAST(body AS TEXT), '$.record.battery.id')"

Slot = tuple[int, str]  # a round and a scenario


class Design(Struct, frozen=True, kw_only=True):
    subject: dict[str, Any]  # the fields that its records share
    spec: str
    tools: bool
    scenarios: tuple[str, ...]
    runs: Positive
    summary: str = ""


class Battery(Struct, frozen=True):
    id: str
    design: Design
    sender: str
    time: float
    position: int

    @property
    def slots(self) -> list[Slot]:
        return [(number + 1, name) for number in range(self.design.runs) for name in self.design.scenarios]


def connect(cwd: Path | None = None) -> Caller:
    """The project's ledger. Outside a project, or in one with no commit and no ledger, one that batteries share."""
    own = config.home() / "battery"
    try:
        folder, repo, cwd = callers.locate(cwd)
    except BadInput:
        if _in_repository(cwd):
            raise
        return callers.open_folder(own)
    unborn = repo is not None and repo.resolve("HEAD") is None and not folder.exists()
    return callers.open_folder(own) if unborn else callers.open_folder(folder, repo, cwd)


def every(caller: Caller) -> list[Battery]:
    return [found for note in caller.state.notes(TOPIC) if (found := _read(note))]


def find(caller: Caller, prefix: str) -> Battery:
    start = prefix.strip().lower()
    found = [battery for battery in every(caller) if start and battery.id.startswith(start)]
    if len(found) != 1:
        cause = "More than one battery begins with" if found else "There is no battery"
        raise BadInput(f"{cause} {text.one_line(prefix, 70)!r}.", "`onrecord battery --list` shows them.")
    return found[0]


def attempts(caller: Caller, battery: Battery) -> dict[Slot, list[Run]]:
    """Its records, oldest first. Anybody can send one that names it, so only its sender's count."""
    found: dict[Slot, list[Run]] = {slot: [] for slot in battery.slots}
    query = f"runs WHERE position > ? AND {_ID} = ? ORDER BY position"
    for run in caller.state.each(Run, query, battery.position, battery.id):
        if (attempt := run.record.battery) and run.sender == battery.sender:
            found.get((attempt.round, attempt.scenario), []).append(run)
    return found


def _read(note: NoteRow) -> Battery | None:
    try:
        design = msgspec.convert(note.body, Design)
    except msgspec.ValidationError:
        return None
    is_sound = note.role in (Role.ADMIN, Role.MEMBER) and 0 < design.runs * len(design.scenarios) <= 100_000
    return Battery(note.hash, design, note.sender, note.time, note.position) if is_sound else None


def _in_repository(cwd: Path | None) -> bool:
    try:
        return bool(Repo.find(cwd or Path.cwd()))
    except BadInput:
        return False
