"""onrecord.toml, and the reading of any settings as people write them.

A project's file may tune checks. It never names a program to start outside the box, a host or a path.
"""

import os
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from onrecord import limits, project, text
from onrecord.errors import BadInput

FILE_NAME = "onrecord.toml"
T = TypeVar("T")


class GateMode(StrEnum):
    REPLACE = "replace"
    STRIKE = "strike"
    REPORT = "report"


class GateSettings(Struct, frozen=True):
    mode: GateMode = GateMode.REPLACE
    commands: dict[
        str, tuple[str, ...]
    ] = {}  # a kind of claim -> the project's own commands for it


class WitnessSettings(Struct, frozen=True):
    runner: str | None = None  # None: rules alone, which cost nothing
    model: str | None = None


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


def convert(value: object, kind: type[T], where: str) -> T:
    """Check loose data against a type. Letter case in keys and choices is forgiven; an unknown key is not."""
    try:
        return msgspec.convert(tidy(value, kind, where), kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(
            f"{where}: {str(error).replace('`$.', '`')}.", "Correct that value."
        ) from None


def tidy(value: object, kind: type, where: str) -> Any:
    """Loose data with its keys and choices spelt as a type has them, and no defaults filled in."""
    from msgspec import inspect

    return _tidy(value, inspect.type_info(kind), where)


def _tidy(value: object, shape: Any, where: str) -> object:
    from msgspec import inspect

    shape = getattr(shape, "type", shape) if isinstance(shape, inspect.Metadata) else shape
    match value, shape:
        case _, inspect.UnionType(types=options):
            wanted = [
                option
                for option in options
                if isinstance(value, dict)
                == isinstance(option, inspect.StructType | inspect.DictType)
            ]
            return _tidy(value, wanted[0], where) if wanted else value
        case dict(given), inspect.StructType(fields=fields):
            return _tidy_keys(given, {field.encode_name: field.type for field in fields}, where)
        case dict(given), inspect.DictType(value_type=inner):
            return {key: _tidy(item, inner, where) for key, item in given.items()}
        case str(word), inspect.EnumType(cls=choices):
            return choose(word, [choice.value for choice in choices], f"{where}: unknown value")
        case str() | int(), inspect.VarTupleType() | inspect.ListType():
            return [value]
        case str(word), inspect.BoolType():
            return {"yes": True, "true": True, "no": False, "false": False}.get(
                word.strip().lower(), word
            )
    return value


def _tidy_keys(
    given: Mapping[str, object], shapes: Mapping[str, object], where: str
) -> dict[str, object]:
    tidied: dict[str, object] = {}
    for key, item in given.items():
        name = choose(key.replace("-", "_"), shapes, f"{where}: unknown key")
        if name in tidied:
            raise BadInput(f"{where}: {name!r} is given twice.", "Keep one.")
        tidied[name] = _tidy(item, shapes[name], where)
    return tidied


def choose(word: str, choices: Iterable[str], complaint: str) -> str:
    """The choice that a word spells, in any letter case; otherwise an error with the nearest one."""
    known = {choice.lower(): choice for choice in choices}
    if (plain := word.strip().lower()) in known:
        return known[plain]
    import difflib

    near = difflib.get_close_matches(plain[:80], known, n=1)
    advice = (
        f"Did you mean {known[near[0]]!r}?" if near else f"Use one of: {', '.join(known.values())}."
    )
    raise BadInput(f"{complaint} {text.one_line(word, 80)!r}.", advice)


_SECONDS = {"ms": 0.001} | {
    name: size
    for names, size in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 604800),
    )
    for name in names.split()
}
_TEN_YEARS = 3650 * 86400


def seconds(duration: str | float) -> float:
    """`90`, `30m`, `30 min` or `1h 30m`, in seconds."""
    written = str(duration).strip().lower()[:64]
    part = r"(\d+(?:\.\d+)?) *([a-z]+) *"
    total = 0.0
    if re.fullmatch(r"\d+(\.\d+)?", written):
        total = float(written)
    elif re.fullmatch(f"(?:{part})+", written):
        total = sum(
            float(number) * _SECONDS.get(unit, float("nan"))
            for number, unit in re.findall(part, written)
        )
    if not 0 < total <= _TEN_YEARS:
        raise BadInput(
            f"{text.one_line(str(duration), 40)!r} is not a length of time.",
            "Write it like 90s, 30m or 2h.",
        )
    return total


def duration(length: float) -> str:
    """Seconds in the largest unit that is exact: the inverse of `seconds`."""
    for unit in "dhm":
        if length >= _SECONDS[unit] and length % _SECONDS[unit] == 0:
            return f"{length // _SECONDS[unit]:.0f}{unit}"
    return f"{length:.3f}".rstrip("0").rstrip(".") + "s"


def size(amount: str | int) -> int:
    """`1048576`, `500M` or `2 GiB`, in bytes. Units are powers of 1,024."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(amount).strip().lower()[:32])
    total = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if not 0 < total < 2**62:
        raise BadInput(
            f"{text.one_line(str(amount), 40)!r} is not a size.", "Write it like 500M or 2G."
        )
    return total
