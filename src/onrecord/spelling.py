"""The spellings that stored messages may use: of keys, choices, lengths of time, sizes and hosts.

These are frozen, and tests/control/test_spelling.py holds them so. Every reader of a ledger calls them on old records,
and one more spelling would turn a refused record into a run on upgraded nodes only. Settings and flags use them too:
to teach those a new spelling, translate it before it gets here.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec

from onrecord import text
from onrecord.errors import BadInput

T = TypeVar("T")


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


_ADDRESS = r"(?:\[([0-9a-f:.]{2,45})\]|([a-z0-9_*][a-z0-9_.-]{0,252}))(?::([0-9]{1,5}))?"


def split_address(address: str) -> tuple[str, int | None] | None:
    """A host in its one spelling, and a port; None if it is neither."""
    found = re.fullmatch(_ADDRESS, address.lower())
    if not found or (found[3] and not 0 < int(found[3]) < 65536):
        return None
    return (found[1] or found[2]).removesuffix("."), int(found[3]) if found[3] else None


def host_rule(written: str) -> tuple[str, int | None]:
    """`pypi.org`, `https://pypi.org:443/` or `*.example.com`, as a host and a port. No port means any."""
    address = written.strip().split("://", 1)[-1].removesuffix("/")
    found = split_address("[::1]" if address == "::1" else address)
    if not found or "*" in found[0].removeprefix("*."):
        raise BadInput(
            f"{text.one_line(written, 80)!r} is not a host.",
            "Write it like pypi.org, *.example.com or host:8080.",
        )
    return found
