"""§2: a setting has another value than the one asked for.

Settings look much alike in every language: a key, a separator, a value. Keys are matched by their words, so that
"the max retries" finds `MAX_RETRIES`, and values by `quantities`, so that "two weeks" finds 14 days.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from onrecord.patterns import Pattern, holds_word, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Tree, text_of
from onrecord.witness import quantities
from onrecord.witness.case import Case, shares, significant
from onrecord.witness.evidence import added_code, code_lines, removed_code
from onrecord.witness.reading.places import as_path
from onrecord.witness.reading.prose import spell
from onrecord.witness.requirements import Value

_SETTING = Pattern(
    r"(?<![\w.$-])(?P<key>[A-Za-z_$-][\w.$-]{0,80}+)[\"'\]]{0,2}[ \t]{0,40}+"
    r"(?:(?::[\w \[\]<>&'|]{1,30}|[\w.]{1,20} )=(?!=)|:=|=>|[?~>]?=(?!=)|(?<=\w)==(?=\d)|:(?!:)|>(?=[^<>]{1,80}</)"
    r"|(?<= )(?=v?\d)|\((?=[\d\"]))"
    r"[ \t]{0,40}+(?=(?P<value>.{1,200}))"
)
_LITERAL = Pattern(
    r"[\"'`#~^v.-]{0,3}\d|[\"'#]|(?:true|false|null|none)\b|(?:time\.|Duration|timedelta)\D{0,20}\d"
)
_SAME = {
    "maximum": "max",
    "minimum": "min",
    "colour": "color",
    "bg": "background",
    "len": "length",
    "num": "count",
}
_SAME |= {
    "prod": "production",
    "number": "count",
    "mem": "memory",
    "expiry": "ttl",
    "expiration": "ttl",
    "attempt": "retry",
    "ver": "version",
}
_VAGUE = words(
    "value setting variable var constant const field option key param parameter default env config"
)
_FILES = 40  # unchanged files read for one key
_NUMBERS = Pattern(r"#[0-9a-f]{3,8}\b|\d[\d_.]*")
_STRINGS = Pattern(r"\"[^\"]{0,200}\"|'[^']{0,200}'", "\" '")
_TEXTS = Pattern(rf"{_STRINGS.source}|(?<=>)[^<>]{{1,200}}(?=</)")


class Site(NamedTuple):
    path: str
    line: int
    key: str
    value: str
    score: int  # how many of the user's words it answers to
    exact: bool


def check_value(ask: Value, case: Case) -> None:
    files = [
        file
        for file in case.files(ask.place.near if ask.place else None)
        if _counts(file.path, ask)
    ]
    files = files or [file for file in case.files() if roles.is_doc(file.path) and not ask.place]
    sites = [] if ask.loose else _sites(ask, case, files)
    if ask.stated and _was_so(ask, case, sites):
        return
    ask = replace(ask, loose=True) if ask.stated and not sites else ask
    added = {(file.path, line.number): line.text for file in files for line in added_code(file)}
    changed = [site for site in sites if (site.path, site.line) in added]
    right = [site for site in changed or sites if _holds(ask, site.value, site.key)]
    wrong = [site for site in changed or sites if _is_comparable(ask, site)]
    elsewhere = [text for text in added.values() if _holds(ask, text)]
    if right:
        _check_rest(ask, case, sites, right)
    elif wrong and _is_sure(ask, case, wrong, elsewhere, changed=bool(changed)):
        _wrong(ask, case, wrong[0], was_changed=bool(changed))
    elif elsewhere and not ask.stated:
        case.compare(ask.said, f"whether the change has the value {ask.value}")
        _check_twins(ask, case, files if ask.each else [])
    elif not elsewhere and (other := _other_value(ask, case, files)):
        case.find(
            2, ask.said, *other[:2], f"{ask.value} was asked for; the change has `{other[2]}`."
        )
        case.compare(ask.said, f"whether the change has the value {ask.value}")
    elif not ask.loose:
        case.skip(ask.said, f"no setting was found for {spell(ask.key)}")


def _was_so(ask: Value, case: Case, sites: list[Site]) -> bool:
    """`key: value` that was true before the change only said how things stood."""
    before = (
        site for path in {site.path for site in sites} for site in _in_file(ask, case.before, path)
    )
    return any(_holds(ask, site.value, site.key) for site in before)


def _is_comparable(ask: Value, site: Site) -> bool:
    """Whether the setting is written out, and is the sort of value that was asked for."""
    if not _is_literal(site):
        return False
    written = site.value.strip("\"';,").lower()
    if ask.value in ("true", "false"):
        return written in ("true", "false", "on", "off", "yes", "no", "0", "1")
    worded = ask.value.isalpha() and not quantities.amount(ask.value)
    return not (
        worded and (quantities.amount(written) or written.startswith("#"))
    )  # "infinite"; "blue"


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


def _is_literal(site: Site) -> bool:
    if roles.extension(site.path) in roles.CODE - {"sh", "bash"}:
        return bool(_LITERAL.match(site.value))
    return bool(site.value) and not site.value.startswith(
        ("$", "var(", "{", "*", "|", ">", "[", "%", "<", "@")
    )


def _words(text: str) -> set[str]:
    return {_SAME.get(stem, stem) for stem in stems(text)}


def _wanted(ask: Value) -> tuple[set[str], set[str]]:
    """All the words for the key, and those of its head: `TIMEOUT` in "the TIMEOUT of the client"."""
    phrase = spell(ask.key).replace("'s", "")
    tokens = [
        token
        for token in phrase.partition(" of ")[0].partition(" for ")[0].split()
        if significant(token) - _VAGUE or "_" in token
    ]
    if phrase.lower().partition(" of ")[0].endswith(("number", "value", "amount")):
        tokens = phrase.split()
    written = [token for token in tokens if len(stems(token)) > 1 or token.isupper()]
    head = (written or tokens or [phrase])[-1].rpartition(".")[2]
    return _words(" ".join(tokens)) | _words(" ".join(significant(phrase) - _VAGUE)), _words(head)


def _sites(ask: Value, case: Case, files: list[FileDiff]) -> list[Site]:
    """The settings that answer best to the key, wherever they are."""
    wanted, head = _wanted(ask)
    paths = dict.fromkeys(file.path for file in files)
    found = [site for path in paths for site in _in_file(ask, case.after, path)]
    settled = not ask.each and any(
        site.score == len(wanted) and _holds(ask, site.value, site.key) for site in found
    )
    if head and not settled and head != {"default"}:
        cues = [
            word
            for word in (*head, *(said for said, same in _SAME.items() if same in head))
            if len(word) > 1
        ]
        others = (
            sorted(ask.place.paths)
            if ask.place and len(ask.place.paths) <= _FILES
            else case.after.search(
                [max(head, key=len).removesuffix("y")]
                if len(head) > 1
                else [cue.removesuffix("y") for cue in cues],
                ignore_case=True,
            )
        )
        others = [
            path
            for path in others
            if path not in paths
            and _counts(path, ask)
            and (not ask.place or path in ask.place.paths)
        ]
        found += [site for path in others[:_FILES] for site in _in_file(ask, case.after, path)]
    best = max(((site.score, site.exact) for site in found), default=None)
    return [site for site in found if (site.score, site.exact) == best]


def _in_file(ask: Value, tree: Tree, path: str) -> Iterator[Site]:
    wanted, head = _wanted(ask)
    content = text_of(tree, path)
    cues = [
        word.removesuffix("y")[:4]
        for word in (*head, *(said for said, same in _SAME.items() if same in head))
    ]
    if not content or not any(cue in content.lower() for cue in cues):
        return
    above: list[tuple[int, str]] = []  # the lines that enclose this one
    for number, line in enumerate(code_lines(path, content), 1):
        if not line.strip():
            continue
        depth = -1 if line.startswith("[") else len(line) - len(line.lstrip())
        while above and above[-1][0] >= depth:
            above.pop()
        for found in (
            _SETTING.finditer(line[:400]) if any(cue in line[:400].lower() for cue in cues) else ()
        ):
            key = _words(found["key"])
            if head <= key:
                context = _words(
                    " ".join([path, line[: found.start()], *(text for _, text in above[-6:])])
                )
                own = {
                    word
                    for word in _words(found["key"].rpartition(".")[2])
                    if not quantities.is_unit(word)
                }
                yield Site(
                    path,
                    number,
                    found["key"],
                    _first_value(found["value"]),
                    len(wanted & (key | context)),
                    own - {"default"} <= wanted,
                )
        above.append((depth, line[:200]))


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


def _is_sure(
    ask: Value, case: Case, wrong: list[Site], elsewhere: list[str], *, changed: bool
) -> bool:
    """Whether these settings are surely the ones meant."""
    site = wrong[0]
    complete = site.score == len(_wanted(ask)[0])
    whole = site.exact and complete
    if not elsewhere:
        return changed or whole or (complete and len(wrong) == 1 and not case.diff.files)
    if whole and changed:
        return True
    # The value went into another setting that was already there.
    keys = [
        found["key"]
        for text in elsewhere
        for found in _SETTING.finditer(text[:400])
        if _holds(ask, found["value"])
    ]
    lost = "\n".join(line.text for file in case.files() for line in file.removed)
    misplaced = all(
        holds_word(lost, key) and (whole or _words(key) == _words(site.key)) for key in keys
    )
    return complete and len(keys) == len(elsewhere) and misplaced


def _check_twins(ask: Value, case: Case, files: list[FileDiff]) -> None:
    """ "Everywhere", with no key to go by: a line like one that was changed had to change too."""
    pairs = [
        (file, hunk)
        for file in files
        for hunk in file.hunks
        if len(hunk.removed) == len(hunk.added) == 1
    ]
    changed = [(file, hunk) for file, hunk in pairs if _holds(ask, hunk.added[0].text)][:50]
    for file, hunk in changed:
        case.land(ask.said, file.path, hunk.added[0].number, None)
    old = {text for _, hunk in changed if len(text := hunk.removed[0].text.strip()) > 8}
    for path in case.after.search(old) if old else ():
        if _counts(path, ask) and (not ask.place or path in ask.place.near):
            for number, line in enumerate(case.lines(path)[1], 1):
                if line.strip() in old:
                    case.land(ask.said, path, number, f"This is still `{line.strip()[:80]}`.")


def _wrong(ask: Value, case: Case, site: Site, *, was_changed: bool) -> None:
    state = "is" if was_changed else "is still"
    case.find(
        2,
        ask.said,
        site.path,
        site.line,
        f"{site.key} {state} {site.value[:80]}; {ask.value} was asked for.",
    )
    case.compare(ask.said, f"whether {site.key} is {ask.value}")


def _check_rest(ask: Value, case: Case, sites: list[Site], right: list[Site]) -> None:
    case.compare(ask.said, f"whether {right[0].key} is {ask.value}")
    for site in sites if ask.each else ():
        landed = _holds(ask, site.value, site.key)
        if site.key.lower() == right[0].key.lower() and (landed or _is_literal(site)):
            case.land(
                ask.said,
                site.path,
                site.line,
                None if landed else f"{site.key} is {site.value[:80]} here, not {ask.value}.",
            )


def _other_value(ask: Value, case: Case, files: list[FileDiff]) -> tuple[str, int, str] | None:
    """With no setting to go by: the change brings in a value of the same sort that nobody asked for."""
    spoken = " ".join(spell(clause.text) for clause in case.spoken)
    about = significant(spell(ask.said.text))
    for file in files:
        old = [line.text for line in removed_code(file)]
        if any(_holds(ask, line) for line in old) or (
            not old and (ask.loose or _holds(ask, file.old_text or ""))
        ):
            continue  # the user gave the value as it was
        known, shapes = _values("\n".join([*old, spoken])) - _values(ask.was), set(map(_shape, old))
        for line in added_code(file):
            swapped, mentions = _shape(line.text) in shapes, shares(about, significant(line.text))
            related = (swapped and (mentions or (len(file.added) <= 2 and not ask.stated))) or (
                mentions and not ask.loose
            )
            related = related or (
                swapped and bool(ask.was) and quantities.holds(line.text, ask.was)
            )
            reworded = (
                mentions and not (ask.loose or ask.stated) and _is_reworded(ask, line.text, old)
            )
            if reworded or (related and _is_rival(ask, line.text, _values(line.text) - known)):
                return file.path, line.number, line.text.strip()[:80]
    return None


def _is_reworded(ask: Value, line: str, old: list[str]) -> bool:
    """A word was asked for, and the change put another text between the same quotes or tags."""
    worded = (ask.value[:1].isupper() or " " in ask.value) and ask.value.replace("/", "").replace(
        " ", ""
    ).isalpha()
    if not worded or quantities.amount(ask.value) or set(line) & set("{%$"):
        return False
    return line not in old and _TEXTS.sub("", line[:400]) in (
        _TEXTS.sub("", was[:400]) for was in old
    )


def _shape(line: str) -> str:
    return _STRINGS.sub("", _NUMBERS.sub("", line.strip()[:400]))


def _values(text: str) -> set[str]:
    numbers = {
        f"{found.number:g}" for line in text.split("\n") for found in quantities.numbers_in(line)
    }
    return numbers | {
        found.lower()
        for found in _NUMBERS.all(text)
        if found.startswith("#") or found.count(".") > 1
    }


def _is_rival(ask: Value, line: str, fresh: set[str]) -> bool:
    if wanted := quantities.amount(ask.value):
        counted = any(
            mark in line for mark in ("range(", "<", ">", "attempt", "tries")
        )  # where one more may be right
        near = {
            f"{number:g}"
            for number in (0, 1, *(wanted.number + step for step in (-1, 1) if counted))
        }
        return any(value[0].isdigit() for value in fresh - near)
    if quantities.is_colour(ask.value) or (
        ask.value.lstrip("v")[:1].isdigit() and " " not in ask.value
    ):
        return any((value[0] == "#") == (ask.value[0] == "#") for value in fresh)
    strings = _STRINGS.all(line[:400])
    if " " in ask.value:  # a sentence: the change has one like it, with no gaps to fill in
        asked = significant(ask.value)
        return any(
            2 * len(asked & significant(text)) >= len(asked) > 0 and not set(text) & set("{%$")
            for text in strings
        )
    if as_path(ask.value):
        return any(text[:-1].endswith(f".{roles.extension(ask.value)}") for text in strings)
    return ask.key == "default" and not ask.value.islower() and bool(strings)
