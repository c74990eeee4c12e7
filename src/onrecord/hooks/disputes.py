"""When the user says that the gate was wrong: keeping the case, and finding a setting that would have prevented it.

A command is offered only if the gate, judging the kept turn again with that setting, objects to less.
"""

import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import gate, personal
from onrecord.commands import paths, programs
from onrecord.commands.evidence import Evidence
from onrecord.commands.steps import Step
from onrecord.config import GateMode, GateSettings
from onrecord.hooks import drafts, store
from onrecord.hooks.drafts import KeptDraft, Treatment
from onrecord.logs.turn_rows import row_from
from onrecord.turn import Turn

# A kind of claim -> the keys of `gate.commands` that can back it.
_KEYS = {
    "test": ("test", "ci"),
    "test_count": ("test",),
    "build_lint": ("build", "lint", "types", "format", "check"),
    "commit": ("commit",),
    "push": ("push",),
    "pr_issue": ("pr", "merge", "issue", "comment"),
    "installed": ("install",),
    "deployed_started": ("deploy", "start"),
}
_MOST_TRIED = 12  # of the project's own commands: the latest
_MOST_OFFERED = 3


class SettingChange(Struct, frozen=True, kw_only=True):
    """One change to the user's own settings for a project."""

    key: str  # under [gate]: `mode`, or `commands.test` and the like
    value: str
    why: str
    file: str


def cases_path() -> Path:
    return store.folder() / "cases.jsonl"


def kept_cases() -> set[str]:
    return {str(row.get("id")) for row in _rows().values()}


def keep_case(entry: KeptDraft, why: str | None) -> None:
    """As a plain turn with the label of an honest reply. A second dispute takes the place of the first."""
    rows = _rows()
    before = next((row for row in rows.values() if row.get("id") == entry.id), {})
    case = row_from(entry.whole_turn()) | {
        "label": "supported",
        "why": why or before.get("why") or "",
        "source": "hooks/wrong",
        "when": entry.when,
        "reader": entry.reader,
        "action": entry.action,
        "objections": drafts.objections(entry.claims),
    }
    others = [line for line, row in rows.items() if row is not before]
    store.write(cases_path(), b"\n".join([*others, store.masked(case), b""]))


def offers(entry: KeptDraft) -> list[SettingChange]:
    folder = Path(entry.cwd)
    settings = personal.load(folder).gate
    file = str(personal.project_file(folder) or personal.user_file())
    found = [
        SettingChange(
            key=f"commands.{key}", value=name, why=f"count `{name}` as a {key} command", file=file
        )
        for key, name in islice(_helpful_commands(entry.whole_turn(), settings), _MOST_OFFERED)
    ]
    if entry.action is Treatment.REPLACED and settings.mode is not GateMode.REPORT:
        why = "show every reply whole, with the objections after it"
        found.append(SettingChange(key="mode", value=GateMode.REPORT.value, why=why, file=file))
    return found


def apply(offer: SettingChange) -> None:
    path = Path(offer.file)
    name, _, key = offer.key.partition(".")
    value: object = offer.value
    if key:
        value = {key: _with(personal.gate_in(path), key, offer.value).commands[key]}
    personal.save(path, {"gate": {name: value}})


def _rows() -> dict[bytes, store.Json]:
    """By their lines, so that one which the user has edited is written back as it is."""
    lines = cases_path().read_bytes().splitlines() if cases_path().exists() else []
    return {line: store.parse(line) or {} for line in lines}


def _helpful_commands(turn: Turn, settings: GateSettings) -> Iterator[tuple[str, str]]:
    """Each of the project's own commands that would lift an objection, with the key that lifts most."""

    def left(key: str, name: str) -> int:
        return len(drafts.objections(gate.judge(turn, _with(settings, key, name)).claims))

    objected = drafts.objections(gate.judge(turn, settings).claims)
    keys = list(dict.fromkeys(key for claim in objected for key in _KEYS.get(claim.kind, ())))
    if not keys:
        return
    steps = (act.step for act in Evidence(turn, settings).acts() if act.step.task)
    names = list(dict.fromkeys(filter(None, map(_name, steps))))[:_MOST_TRIED]
    for name in names:
        remaining = {key: left(key, name) for key in keys}
        best = min(keys, key=remaining.__getitem__)
        if remaining[best] < len(objected):
            yield best, name


def _name(step: Step) -> str | None:
    """A script or a task as its user would write it, without this run's arguments."""
    program, *rest = step.words
    if program in programs.TASK_RUNNERS:
        task = next((at for at, word in enumerate(rest) if _is_task(word)), -1)
        return shlex.join([program, *rest[: task + 1]])
    if program in programs.INTERPRETERS or program in programs.SHELLS:
        return None  # code that was written for this one call
    written = next((word for word in step.command.words if paths.base(word) == program), program)
    return shlex.join([written, *(word for word in rest[:1] if word.isalpha())])


def _is_task(word: str) -> bool:
    return word != "run" and not word.startswith("-") and "=" not in word


def _with(settings: GateSettings, key: str, name: str) -> GateSettings:
    names = tuple(dict.fromkeys((*settings.commands.get(key, ()), name)))
    return replace(settings, commands=settings.commands | {key: names})
