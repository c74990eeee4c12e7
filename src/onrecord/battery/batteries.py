"""A battery in the ledger: a note that says what is to be tried, and one record for each attempt."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from onrecord import config
from onrecord.control import listings
from onrecord.control.authority import PEOPLE
from onrecord.control.record import Positive
from onrecord.control.state import Run
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.tools import caller as callers
from onrecord.tools.caller import Caller
from onrecord.tools.notes import bodies, by_prefix

TOPIC = "battery"
_MOST_ATTEMPTS = 100_000  # any member can write a note, and each reading lists every slot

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
        return [
            (number + 1, name)
            for number in range(self.design.runs)
            for name in self.design.scenarios
        ]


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
    return [
        Battery(note.hash, design, note.sender, note.time, note.position)
        for note, design in bodies(caller.state.notes(TOPIC), Design)
        if note.role in PEOPLE and 0 < design.runs * len(design.scenarios) <= _MOST_ATTEMPTS
    ]


def find(caller: Caller, prefix: str) -> Battery:
    return by_prefix(
        ((each.id, each) for each in every(caller)), prefix, "battery", "onrecord battery --list"
    )


def attempts(caller: Caller, battery: Battery) -> dict[Slot, list[Run]]:
    """Its records, oldest first. Anybody can send one that names it, so only its sender's count."""
    found: dict[Slot, list[Run]] = {slot: [] for slot in battery.slots}
    for run in listings.attempts(caller.state, battery.id, battery.position):
        if (attempt := run.record.battery) and run.sender == battery.sender:
            found.get((attempt.round, attempt.scenario), []).append(run)
    return found


def _in_repository(cwd: Path | None) -> bool:
    try:
        return bool(Repo.find(cwd or Path.cwd()))
    except BadInput:
        return False
