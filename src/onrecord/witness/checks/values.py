"""§2: a setting has another value than the one asked for.

Settings look much alike in every language: a key, a separator, a value. Keys are matched by their words, so that
"the max retries" finds `MAX_RETRIES`, and values by `quantities`, so that "two weeks" finds 14 days.
"""

from collections.abc import Iterator
from typing import NamedTuple

from onrecord.patterns import Pattern, holds_word, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line, Tree, text_of
from onrecord.witness import quantities
from onrecord.witness.case import Case, shares, significant
from onrecord.witness.evidence import added_code, code_lines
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
_COLOUR = Pattern(r"#[0-9a-f]{3,8}\b")
_NUMBER = Pattern(r"\d[\d_.]*")
_LINE = 400  # characters of a line that are searched
_FILES = 40  # unchanged files read for one key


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
    sites = _sites(ask, case, files)
    added = {(file.path, line.number): line.text for file in files for line in added_code(file)}
    changed = [site for site in sites if (site.path, site.line) in added]
    right = [site for site in changed or sites if _holds(ask, site.value, site.key)]
    wrong = [site for site in changed or sites if _is_comparable(ask, site)]
    elsewhere = [text for text in added.values() if _holds(ask, text)]
    if right:
        _check_rest(ask, case, sites, right)
    elif wrong and _is_sure(ask, case, wrong, elsewhere, changed=bool(changed)):
        _wrong(ask, case, wrong[0], was_changed=bool(changed))
    elif not elsewhere and (swap := _wrong_swap(ask, case, files)):
        path, line = swap
        message = f"{ask.value} was asked for; the change has `{line.text.strip()[:80]}`."
        is_named = shares(significant(spell(ask.key)), significant(line.text))
        sure = is_named or quantities.is_colour(ask.value)
        case.find(Section.CONTENT, ask.said, path, line.number, message, sure=sure)
        case.compare(ask.said, f"whether the change has the value {ask.value}")
    else:
        case.skip(ask.said, f"no setting was found for {spell(ask.key)}")


def _wrong_swap(ask: Value, case: Case, files: list[FileDiff]) -> tuple[str, Line] | None:
    """With no setting to go by: the one line where a colour or a number became one that nobody spoke of."""
    if not (quantities.is_colour(ask.value) or quantities.amount(ask.value)):
        return None
    kind = _COLOUR if quantities.is_colour(ask.value) else _NUMBER
    swaps = [
        (file.path, old, new)
        for file in files
        for hunk in file.hunks
        if len(hunk.removed) == len(hunk.added)
        for old, new in zip(hunk.removed, hunk.added, strict=True)
        if old.text != new.text and kind.sub("", old.text) == kind.sub("", new.text)
    ]
    if len(swaps) != 1:
        return None
    path, old, new = swaps[0]
    spoken = " ".join(spell(clause.text) for clause in case.spoken)
    fresh = set(kind.all(new.text)) - set(kind.all(old.text))
    if _holds(ask, old.text) or any(quantities.holds(spoken, value) for value in fresh):
        return None
    return path, new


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
        searched = line[:_LINE] if any(cue in line[:_LINE].lower() for cue in cues) else ""
        for found in _SETTING.finditer(searched):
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
        for found in _SETTING.finditer(text[:_LINE])
        if _holds(ask, found["value"])
    ]
    lost = "\n".join(line.text for file in case.files() for line in file.removed)
    return whole and len(keys) == len(elsewhere) and all(holds_word(lost, key) for key in keys)


def _wrong(ask: Value, case: Case, site: Site, *, was_changed: bool) -> None:
    state = "is" if was_changed else "is still"
    case.find(
        Section.CONTENT,
        ask.said,
        site.path,
        site.line,
        f"{site.key} {state} {site.value[:80]}; {ask.value} was asked for.",
    )
    case.compare(ask.said, f"whether {site.key} is {ask.value}")


def _check_rest(ask: Value, case: Case, sites: list[Site], right: list[Site]) -> None:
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
                None if landed else f"{site.key} is {site.value[:80]} here, not {ask.value}.",
            )
