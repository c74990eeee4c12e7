"""onrecord.toml, and the reading of any settings as people write them.

A project's file may tune checks. It never names a program to start outside the box, a host or a path.
"""

import os
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from onrecord import limits, project, text
from onrecord.errors import BadInput
from onrecord.spelling import choose as choose
from onrecord.spelling import convert as convert
from onrecord.spelling import duration as duration
from onrecord.spelling import seconds as seconds
from onrecord.spelling import size as size
from onrecord.spelling import tidy as tidy

FILE_NAME = "onrecord.toml"
T = TypeVar("T")


class GateMode(StrEnum):
    REPLACE = "replace"
    STRIKE = "strike"
    REPORT = "report"


# A key of `gate.commands` -> what the commands under it do.
GATE_COMMANDS = {
    **{
        step: (step,)
        for step in ("test", "build", "lint", "types", "format", "check", "ci", "commit", "push")
    },
    **{step: (step,) for step in ("merge", "pr", "issue", "comment", "install", "deploy", "start")},
    "tests": ("test",),
    "typecheck": ("types",),
    "build_lint": ("build", "lint", "types"),
    "pr_issue": ("pr", "issue"),
    "installed": ("install",),
    "deployed_started": ("deploy", "start"),
}


class GateSettings(Struct, frozen=True):
    mode: GateMode = GateMode.STRIKE
    commands: dict[str, tuple[str, ...]] = {}  # the project's own, by what they do

    def __post_init__(self) -> None:
        for key in self.commands:
            choose(key, GATE_COMMANDS, "`gate.commands` has no key")


class WitnessSettings(Struct, frozen=True):
    runner: str | None = None  # None: rules alone, which cost nothing
    model: str | None = None
    command: tuple[str, ...] = ()  # the agent, when the runner is `acp`


class GuardSettings(Struct, frozen=True):
    protected: tuple[str, ...] = ()  # globs that no commit may touch
    forbidden: tuple[str, ...] = ()  # text that no added line may hold
    allow: tuple[str, ...] = ()  # globs exempt from the checks for secrets


class Settings(Struct, frozen=True):
    test: str | None = None
    junit: str | None = None  # the report that the test command writes: a path or a glob
    setup: str | None = None  # installs the dependencies, in a box
    gate: GateSettings = GateSettings()
    witness: WitnessSettings = WitnessSettings()
    guard: GuardSettings = GuardSettings()


def home() -> Path:
    """Where ledgers, keys and drafts are kept."""
    if chosen := os.environ.get("ONRECORD_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_state_path("onrecord")


def load(folder: Path) -> Settings:
    """What onrecord.toml alone says for a folder. `personal.load` adds the user's own settings."""
    return parse(nearest(folder))


def nearest(folder: Path) -> bytes | None:
    """The onrecord.toml nearest to a folder, up to the project's root."""
    for place in project.up_to_root(folder):
        if (place / FILE_NAME).is_file():
            return read_file(place / FILE_NAME, limits.SETTINGS)
    return None


def parse(data: bytes | None) -> Settings:
    return Settings() if data is None else convert(parse_toml(data, FILE_NAME), Settings, FILE_NAME)


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise BadInput(
            f"{path} is over the limit of {limit // limits.MB} MB.",
            "Check that it is the right file.",
        )
    return data


def parse_toml(data: bytes, where: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.decode(data))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(
            f"{where} is not valid TOML: {error}.", "Correct it; text values need quotes."
        ) from None


def parse_json(data: bytes, where: str) -> object:
    import json

    def once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
        seen: dict[str, object] = {}
        for key, value in pairs:
            if key in seen:
                raise BadInput(f"{where}: {text.one_line(key, 80)!r} is given twice.", "Keep one.")
            seen[key] = value
        return seen

    try:
        value = json.loads(text.decode(data), object_pairs_hook=once_each)
        msgspec.json.encode(value)  # refuses half a surrogate pair, which nothing later could store
    except (ValueError, RecursionError, OverflowError) as error:
        raise BadInput(
            f"{where} is not valid JSON: {error}.", "Correct it; keys and text need double quotes."
        ) from None
    return value
