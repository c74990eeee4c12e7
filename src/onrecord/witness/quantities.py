"""When a value in words and a value in code are the same: "two weeks", `14`, `"336h"`, `14 * 24 * 3600`."""

import math
from collections.abc import Iterator

from msgspec import Struct

from onrecord.patterns import Pattern, holds_word, parts, words

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_WORDS: dict[str, float] = {word: number for number, word in enumerate(_NUMBERS.split())}
_WORDS |= {"fourteen": 14, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_WORDS |= {"sixty": 60, "ninety": 90, "a hundred": 100, "a thousand": 1000, "a dozen": 12}
_WORDS |= {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5}
_SEARCHED = 2000  # characters of code in which numbers are looked for
_NEAR_THE_KEY = 200  # characters of code in which a unit is
_SCALES: dict[str, dict[str, float]] = {
    "time": {
        "ms milli millis millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86400,
        "w week weeks": 604800,
        "fortnight": 1209600,
        "month months": 2592000,
        "year years": 31536000,
    },
    "size": {
        "b byte bytes": 1,
        "kb kib ki": 2**10,
        "mb mib mi meg megs": 2**20,
        "gb gib gi g gig gigs": 2**30,
    },
    "share": {"% percent pct": 0.01},
}
_UNITS = {
    name: (measure, size)
    for measure, scale in _SCALES.items()
    for names, size in scale.items()
    for name in names.split()
}
_YES, _NO = words("true yes on enabled"), words("false no off disabled")
_COLOURS = {"white": "#ffffff", "black": "#000000", "red": "#ff0000", "blue": "#0000ff"}

_AMOUNT = Pattern(
    r"[$€£]?(-?\d[\d,_]{0,20}(?:\.\d{1,9})?|\.\d{1,9}|(?:half )?an?(?: hundred| thousand| dozen)?|[a-z]{3,8})"
    r"(?:[ -]?([a-z]{1,12}|%))?"
)
_FACTOR = r"(?:\d[\d_]{0,20}(?:\.\d{1,9})?|\.\d{1,9})"
_WRITTEN = Pattern(
    rf"(?<![\w.#])({_FACTOR}(?: ?(?:\*\*?|<<) ?{_FACTOR}){{0,6}})(?!\.?\d)(%|[a-z]{{0,3}}\b)"
)
_HEX = Pattern(r"#[0-9a-f]{3,8}\b", "#")


class Amount(Struct, frozen=True):
    number: float
    unit: str = ""


def amount(said: str) -> Amount | None:
    found = _AMOUNT.fullmatch(said.lower())
    if said.lower() in _WORDS and said.lower() not in ("a", "an"):
        return Amount(_WORDS[said.lower()])
    if not found:
        return None
    written, unit = found[1], found[2] or ""
    if written[-1].isalpha():
        known = written in _WORDS and (len(unit) > 2 or not written.endswith(("a", "an")))
        return (
            Amount(_WORDS[written], unit)
            if known and (unit in _UNITS or written not in ("a", "an"))
            else None
        )
    number = float(written.replace(",", "").replace("_", ""))
    return Amount(number * 1000) if unit == "k" else Amount(number, unit)


def is_unit(word: str) -> bool:
    return word.lower() in _UNITS or word.lower() in ("px", "rem", "em", "pt", "x")


def is_colour(said: str) -> bool:
    return bool(_HEX.fullmatch(said))


def numbers_in(code: str) -> Iterator[Amount]:
    """Each number in a piece of code, with products worked out."""
    for found in _WRITTEN.finditer(code[:_SEARCHED]):
        product = 1.0
        for factor in (
            found[1]
            .replace(" ", "")
            .replace("_", "")
            .replace("**", "^")
            .replace("<<", "*2^")
            .split("*")
        ):
            base, _, power = factor.partition("^")
            product *= float(base) ** min(
                float(power.partition("^")[0] or 1), 12 if float(base) > 10 else 64
            )
        yield Amount(product, found[2].lower())


def holds(code: str, said: str, key: str = "") -> bool:
    """Whether a piece of code holds the value that was said. `key` is the setting's name, which may give its unit."""
    if wanted := amount(said):
        named = [
            part
            for part in parts(f"{key} {code[:_NEAR_THE_KEY]}")
            if part in _UNITS and (len(part) > 1 or part == "s")
        ]
        return any(_same(wanted, found, named) for found in numbers_in(code))
    lowered, code = said.lower(), code.lower()
    for truth, digit in ((_YES, "1"), (_NO, "0")):
        if lowered in truth:
            return any(holds_word(code, word) for word in (*truth, digit))
    if is_colour(said) or lowered in _COLOURS:
        return _full(_COLOURS.get(lowered, lowered)) in map(_full, _HEX.all(code)) or holds_word(
            code, lowered
        )
    if lowered.lstrip("v^~>=")[:1].isdigit() and "." in lowered and " " not in lowered:
        return _holds_version(code, lowered.lstrip("v^~>="))
    return (
        holds_word(code, lowered)
        or (lowered == "warn" and "warning" in code)
        or (lowered == "warning" and holds_word(code, "warn"))
    )


def _holds_version(code: str, version: str) -> bool:
    return any(holds_word(code, prefix + version) for prefix in ("", "v"))


def _full(colour: str) -> str:
    return "#" + "".join(digit * 2 for digit in colour[1:]) if len(colour) == 4 else colour


def _same(wanted: Amount, found: Amount, named: list[str]) -> bool:
    number = abs(wanted.number)
    if wanted.unit not in _UNITS:
        if (
            wanted.unit in ("px", "rem", "em")
            and found.unit in ("px", "rem", "em")
            and wanted.unit != found.unit
        ):
            return math.isclose(
                number * (1 if wanted.unit == "px" else 16),
                found.number * (1 if found.unit == "px" else 16),
            )
        in_ms = any(_UNITS[unit][1] == 0.001 for unit in named)
        return math.isclose(number, found.number) or (
            in_ms and number < 1000 and math.isclose(number * 1000, found.number)
        )
    if wanted.unit == found.unit:
        return math.isclose(number, found.number)
    measure, size = _UNITS[
        "mb" if wanted.unit == "m" and found.unit in ("mi", "mb") else wanted.unit
    ]
    if measure == "share":
        return any(
            math.isclose(option, found.number)
            for option in (number, number / 100, 1 + number / 100, 1 - number / 100)
        )
    units = (
        ["mb" if found.unit == "m" and measure == "size" else found.unit]
        if found.unit in _UNITS
        else named
    )
    sizes = [_UNITS[unit][1] for unit in units if _UNITS[unit][0] == measure] or list(
        _SCALES[measure].values()
    )
    decimal = measure == "size" and found.unit not in ("ki", "mi", "gi")
    options = [number * size / other for other in sizes]
    options += [number * 1000 ** round(math.log(size / other, 1024)) for other in sizes if decimal]
    return any(
        math.isclose(
            option, found.number, rel_tol=0.04 if size >= 2592000 and measure == "time" else 1e-9
        )
        for option in options
    )
