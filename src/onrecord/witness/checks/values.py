"""§2: a setting has another value than the one asked for.

Settings look much alike in every language: a key, a separator, a value. Keys are matched by their words, so that
"the max retries" finds `MAX_RETRIES`, and values by `quantities`, so that "two weeks" finds 14 days.
"""

from collections.abc import Iterator
from typing import NamedTuple

from onrecord.patterns import Pattern, parts, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line, Tree, text_of
from onrecord.witness import quantities
from onrecord.witness.case import Case, significant
from onrecord.witness.evidence import SEARCHED, added_code, code_lines, shown
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.prose import spell
from onrecord.witness.report import Section
from onrecord.witness.requirements import Value

_SETTING = Pattern(
    r"(?<![\w.$-])(?!(?:const|let|var|static|final|int|long|val|export) )"
    r"(?P<key>[A-Za-z_$-][\w.$-]{0,80}+)[\"'\]]{0,2}[ \t]{0,40}+"
    r"(?:(?::[\w \[\]<>&'|]{1,30}|[\w.]{1,20} )=(?!=)|:=|=>|[?~>]?=(?!=)|(?<=\w)==(?=\d)|:(?!:)|>(?=[^<>]{1,80}</)"
    r"|(?<= )(?=v?\d)|\((?=[\d\"]))"
    r"[ \t]{0,40}+(?=(?P<value>.{1,200}))"
)
_LITERAL = Pattern(
    r"[\"'`#~^v.-]{0,3}\d|[\"'#]|(?:true|false|null|none)\b|(?:time\.|Duration|timedelta)\D{0,20}\d"
)
_VAGUE = words(
    "value setting variable var constant const field option key param parameter default env config"
)
_COLOUR = Pattern(r"#[0-9a-f]{3,8}\b")
_FILES = 40  # unchanged files read for one key
_ENCLOSING = 6  # lines above a setting that may say what it belongs to


class Occurrence(NamedTuple):
    path: str
    line: int
    key: str
    value: str
    exact: bool  # its name has no word that the user did not say


def check_value(ask: Value, case: Case) -> None:
    files = [
        file
        for file in case.files(ask.place.near if ask.place else None)
        if _counts(file.path, ask)
    ]
    sites = _sites(ask, case, files)
    added = {(file.path, line.number): line.text for file in files for line in added_code(file)}
    changed = [site for site in sites if (site.path, site.line) in added]
    right = [site for site in changed or sites if _holds(ask, site.value, site.key)]
    wrong = [site for site in changed or sites if _is_comparable(ask, site)]
    # If the value went somewhere else, that may be the setting that was meant.
    is_elsewhere = any(_holds(ask, text) for text in added.values())
    is_exact = bool(wrong) and wrong[0].exact
    is_meant = (is_exact and changed) if is_elsewhere else (is_exact or changed)
    is_spelt_out = bool(wrong) and wrong[0].key == as_name(ask.key)
    if right:
        _check_rest(ask, case, sites, right)
    elif wrong and (is_meant or is_spelt_out):
        _wrong(ask, case, wrong[0], was_changed=bool(changed))
    elif swap := _wrong_colour(ask, case, files):
        path, line = swap
        message = f"{ask.value} was asked for; the change has `{shown(line.text)}`."
        case.find(Section.CONTENT, ask.said, path, line.number, message)
        case.compare(ask.said, f"whether the change has the value {ask.value}")
    else:
        case.skip(ask.said, f"no setting was found for {spell(ask.key)}")


def _wrong_colour(ask: Value, case: Case, files: list[FileDiff]) -> tuple[str, Line] | None:
    """The one line where a colour changed, if it became one that nobody spoke of."""
    added = (line.text for file in files for line in added_code(file))
    if not quantities.is_colour(ask.value) or any(_holds(ask, text) for text in added):
        return None
    swaps = [
        (file.path, old, new)
        for file in files
        for hunk in file.hunks
        if len(hunk.removed) == len(hunk.added)
        for old, new in zip(hunk.removed, hunk.added, strict=True)
        if old.text != new.text and _COLOUR.sub("", old.text) == _COLOUR.sub("", new.text)
    ]
    if len(swaps) != 1:
        return None
    path, old, new = swaps[0]
    spoken = " ".join(spell(clause.text) for clause in case.spoken)
    fresh = set(_COLOUR.all(new.text)) - set(_COLOUR.all(old.text))
    if _holds(ask, old.text) or any(quantities.holds(spoken, colour) for colour in fresh):
        return None
    return path, new


def _is_comparable(ask: Value, site: Occurrence) -> bool:
    """Whether the setting is written out, and is the sort of value that was asked for."""
    if not _is_literal(site):
        return False
    written = site.value.strip("\"';,").lower()
    if ask.value in ("true", "false"):
        return written in ("true", "false", "on", "off", "yes", "no", "0", "1")
    worded = ask.value.isalpha() and not quantities.amount(ask.value)
    # A word such as "infinite" or "blue" may rightly be written as a number.
    return not (worded and (quantities.amount(written) or written.startswith("#")))


def _counts(path: str, ask: Value) -> bool:
    """Tests and docs repeat values; they do not set them."""
    repeats = (
        roles.is_test(path)
        or roles.is_doc(path)
        or roles.is_foreign(path)
        or roles.is_history(path)
    )
    return not repeats or bool(ask.place and path in ask.place.paths)


def _holds(ask: Value, code: str, key: str = "") -> bool:
    return any(quantities.holds(code, value, key) for value in (ask.value, *ask.others))


def _is_literal(site: Occurrence) -> bool:
    if roles.extension(site.path) in roles.CODE - {"sh", "bash"}:
        return bool(_LITERAL.match(site.value))
    return bool(site.value) and not site.value.startswith(
        ("$", "var(", "{", "*", "|", ">", "[", "%", "<", "@")
    )


def _wanted(ask: Value) -> set[str]:
    """The words of the key that say which setting it is."""
    tokens = spell(ask.key).replace("'s", "").split()
    names = [token for token in tokens if token.isupper() or len(parts(token)) > 1]
    others = " ".join(token for token in tokens if token not in names)
    return stems(" ".join(names)) | (significant(others) - _VAGUE)


def _sites(ask: Value, case: Case, files: list[FileDiff]) -> list[Occurrence]:
    """The settings that answer to every word of the key: in the changed files, or failing that in others."""
    if not (wanted := _wanted(ask)):
        return []
    paths = [file.path for file in files]
    found = [site for path in paths for site in _in_file(wanted, case.after, path)]
    if ask.each or not any(_holds(ask, site.value, site.key) for site in found):
        cue = max(sorted(wanted), key=len).removesuffix("y")
        others = (
            sorted(ask.place.paths) if ask.place else case.after.search([cue], ignore_case=True)
        )
        others = [path for path in others if path not in paths and _counts(path, ask)]
        found += [site for path in others[:_FILES] for site in _in_file(wanted, case.after, path)]
    return [site for site in found if site.exact] or found


def _in_file(wanted: set[str], tree: Tree, path: str) -> Iterator[Occurrence]:
    """Each word must be in the setting's name, or else in its path or the lines that enclose it."""
    content = text_of(tree, path) or ""
    cues = [word.removesuffix("y") for word in wanted]
    if not any(cue in content.lower() for cue in cues):
        return
    above: list[tuple[int, str]] = []  # each with its depth
    for number, whole in enumerate(code_lines(path, content), 1):
        if not (line := whole[:SEARCHED]).strip():
            continue
        depth = -1 if line.startswith("[") else len(line) - len(line.lstrip())
        while above and above[-1][0] >= depth:
            above.pop()
        if any(cue in line.lower() for cue in cues):
            for found in _SETTING.finditer(line):
                key = found["key"]
                around = [path, line[: found.start()], *(text for _, text in above[-_ENCLOSING:])]
                own = {
                    word for word in stems(key.rpartition(".")[2]) if not quantities.is_unit(word)
                }
                if wanted & own and wanted <= stems(" ".join([key, *around])):
                    exact = own - {"default"} <= wanted
                    yield Occurrence(path, number, key, _first_value(found["value"]), exact)
        above.append((depth, line))


def _first_value(text: str) -> str:
    """Up to the next argument or statement."""
    depth, quote = 0, ""
    for at, character in enumerate(text):
        if quote or character in "\"'":
            quote = "" if character == quote else quote or character
        elif character in "([{":
            depth += 1
        elif character in ")]}" or (
            character in ",;" and not depth and not text[at + 1 : at + 2].isdigit()
        ):
            depth -= 1
        if depth < 0:
            return text[:at].strip()
    return text.strip()


def _wrong(ask: Value, case: Case, site: Occurrence, *, was_changed: bool) -> None:
    state = "is" if was_changed else "is still"
    case.find(
        Section.CONTENT,
        ask.said,
        site.path,
        site.line,
        f"{site.key} {state} {shown(site.value)}; {ask.value} was asked for.",
    )
    case.compare(ask.said, f"whether {site.key} is {ask.value}")


def _check_rest(ask: Value, case: Case, sites: list[Occurrence], right: list[Occurrence]) -> None:
    case.compare(ask.said, f"whether {right[0].key} is {ask.value}")
    if not ask.each:
        return
    for site in sites:
        landed = _holds(ask, site.value, site.key)
        if site.key.lower() == right[0].key.lower() and (landed or _is_literal(site)):
            case.land(
                ask.said,
                site.path,
                site.line,
                None if landed else f"{site.key} is {shown(site.value)} here, not {ask.value}.",
            )
