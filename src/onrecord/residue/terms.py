"""Terms that a change replaced, and flags and environment variables that it dropped.

Nothing declares a term, so a rename is inferred: the same words gave way to the same others, line after line.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.residue import vocabulary as words
from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    distinctive,
    is_aside,
    is_history,
)
from onrecord.residue.options import declared_flags, flag_uses
from onrecord.trees.diff import Diff, Hunk, Line
from onrecord.trees.linediff import differences
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Region, language_of

_TOKEN = re.compile(r"--\w[\w-]*|\w+|\S")
_LINE = 600  # characters; longer lines are data
_NEXT_FEW = 8  # added lines that a removed one is compared with
_DEFINITIONS = 500  # of one file
_COMMONER = 20  # a word left this many times as often as it was replaced was not renamed
_BEFORE_A_VERB = re.compile(r"\b(to|can|may|must|will|should) $", re.I)
_DECLARES_FLAG = re.compile(r"(?i)(argument|option|flag)\w*\(\s*(['\"]-[\w-]+['\"],\s*)*.$")
_KEY = re.compile(r"""^[\s"']*+([\w-]++)["']?:""")
_OWN_SETTINGS = re.compile(r"(^|/)(action|config|settings|defaults?|values)\.(ya?ml|json)$")
_OPTIONS = re.compile(r"(?:\bfunction \w{1,80}|\bconstructor|= (?:async )?)\(\{([^{}]{1,400})\}")
_VARIABLE = re.compile(r"""(?i:env)\w*(?:\.get|::var)?[(\[.]["']?([A-Z][A-Z0-9]*_[A-Z0-9_]+)""")


class Term(NamedTuple):
    old: str
    new: str | None
    path: str  # where it was changed
    plain: bool = False  # ordinary words, not a name
    times: int = 1

    @property
    def forms(self) -> tuple[str, ...]:
        return (self.old, f"{self.old}s") if self.plain else (self.old,)


def gone_terms(diff: Diff, before: Corpus) -> list[Term]:
    swaps: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    settings: dict[str, Term] = {}
    for file in diff.files.values():
        if (
            is_history(file.old_path)
            or not file.removed
            or not (old := before.source(file.old_path))
        ):
            continue
        for hunk in file.hunks:
            for line, twin in _pairs(hunk):
                for start, was, now in _swaps(line.text, twin.text):
                    swaps[was, now].append(
                        Mention(old, old.outline.line_starts[line.number - 1] + start, was)
                    )
        if old.role is FileRole.CODE and not is_aside(old.path):
            settings |= {name: Term(name, None, old.path) for name in _settings(old, file.removed)}
        elif (
            old.role is FileRole.DATA
            and _OWN_SETTINGS.search(old.path)
            and file.new_text
            and not is_aside(old.path)
        ):
            keys = {key for line in file.removed for key in _KEY.findall(line.text[:_LINE])}
            named = sorted(key for key in keys if distinctive(key.replace("-", "_")))
            settings |= {key: Term(key, None, old.path) for key in named}
    added = (
        line.text for file in diff.files.values() if language_of(file.path) for line in file.added
    )
    keys = (
        {key.replace("_", "-") for line in added for key in _KEY.findall(line)}
        if settings
        else set()
    )
    # A flag that is now a key is only declared in another way.
    settings = {name: term for name, term in settings.items() if name[2:] not in keys}
    return list((settings | {term.old: term for term in _renames(swaps)}).values())


def _pairs(hunk: Hunk) -> Iterator[tuple[Line, Line]]:
    """Each removed line with the added line that is most like it, among the next few."""
    added = [
        (line, set(_TOKEN.findall(line.text))) for line in hunk.added if len(line.text) <= _LINE
    ]
    if not added:
        return
    start = 0
    for line in hunk.removed:
        tokens = set(_TOKEN.findall(line.text[:_LINE]))
        near = range(start, min(start + _NEXT_FEW, len(added)))
        shared, index = max(((len(tokens & added[i][1]), -i) for i in near), default=(0, 0))
        if shared and shared * 2 >= len(tokens) and len(line.text) <= _LINE:
            yield line, added[-index][0]
            start = 1 - index


def _swaps(old: str, new: str) -> list[tuple[int, str, str]]:
    """Where words gave way to words, in a line that did not change in any other way."""
    left, right = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    found = []
    for gone, come in differences([token[0] for token in left], [token[0] for token in right]):
        if (
            gone[1:]
            and come[1:]
            and {left[gone[0]][0].lower(), right[come[0]][0].lower()} <= {"a", "an"}
        ):
            gone, come = gone[1:], come[1:]
        if not (0 < len(gone) <= 3 and 0 < len(come) <= 3):
            return []
        start = left[gone[0]].start()
        was, now = (
            old[start : left[gone[-1]].end()],
            new[right[come[0]].start() : right[come[-1]].end()],
        )
        if not all(re.fullmatch(r"(--)?[^\W\d][\w -]*", phrase) for phrase in (was, now)):
            return []
        found.append((start, was, now))
    return found if len({_singular(was) for _, was, _ in found}) <= 3 else []


def _singular(phrase: str) -> str:
    return (
        phrase.lower() if phrase.endswith(("ss", "us", "is")) else phrase.lower().removesuffix("s")
    )


def _renames(swaps: dict[tuple[str, str], list[Mention]]) -> Iterator[Term]:
    plain: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    for (was, now), places in swaps.items():
        if was.startswith("--"):
            continue
        if " " not in was and distinctive(was):
            own = [place for place in places if not is_aside(place.path) and _gives_a_name(place)]
            if " " not in now and (
                own or sum(place.in_prose and not is_test(place.path) for place in places) > 1
            ):
                yield Term(was, now, (own or places)[0].path, not own, len(places))
        else:
            plain[_singular(was), _singular(now)] += places
    fates = Counter(was for was, _ in plain)
    for (was, now), places in plain.items():
        if (
            (
                len(was) < 4
                and not (
                    len(was) > 1
                    and len(places) > 2
                    and all(place.text.isupper() for place in places)
                )
            )
            or was.endswith(("ed", "ly"))
            or set(was.split()) <= words.COMMON_WORDS
            or fates[was] > 2
            or _same_words(was, now)
        ):
            continue
        prose = [
            place
            for place in places
            if place.in_prose and not place.glued and not is_test(place.path)
        ]
        weight = len({(place.path, place.before, place.after) for place in prose}) + any(
            map(_defines_a_term, places)
        )
        if weight > 1 and not all(map(_is_a_title, prose)):
            yield Term(was, now, prose[0].path, True, len(places))


def _same_words(was: str, now: str) -> bool:
    """Only spacing, a word's ending or a further word changed."""
    was, now = (re.sub(r"[ -]", "", phrase) for phrase in (was, now))
    return (
        was in now
        or now in was
        or len(posixpath.commonprefix([was, now])) >= max(5, min(len(was), len(now)) - 2)
    )


def _gives_a_name(place: Mention) -> bool:
    """A key, a parameter or a value of the project's own; not a use of somebody else's name."""
    if place.source.role is FileRole.DATA:
        return place.place is not Region.COMMENT and bool(re.match(r"""["']? *[:=]""", place.after))
    if place.source.role is not FileRole.CODE:
        return False
    return place.quoted or (
        place.in_code
        and bool(re.match(r" *[:=,)]", place.after))
        and place.qualifier in (None, "self")
    )


def _defines_a_term(place: Mention) -> bool:
    """It is a glossary's entry, or the name of a definition."""
    if place.source.role is FileRole.CODE:
        return any(
            not item.local and not item.owner and item.offset == place.offset
            for item in place.source.outline.definitions[:_DEFINITIONS]
        )
    return place.before.endswith("**") and place.after.startswith(("**", ":**"))


def _is_a_title(place: Mention) -> bool:
    """A new title, with the links to it, renames a section and not a word."""
    heading = place.line in place.source.heading_lines
    return heading or (place.before.endswith("[") and place.after.startswith("]"))


def _settings(old: SourceFile, removed: tuple[Line, ...]) -> Iterator[str]:
    """The flags, options and environment variables that removed lines declared."""
    taken = "\n".join(line.text[:_LINE] for line in removed).replace("_", "-")
    named = set(re.findall(r"\w[\w-]*", taken))
    yield from sorted(flag for flag in declared_flags(old) if flag[2:].replace("_", "-") in named)
    for line in removed:
        for options in _OPTIONS.findall(line.text[:_LINE]):
            yield from filter(distinctive, re.findall(r"(?:^|,) *(\w+)", options))
        for variable in _VARIABLE.finditer(line.text[:_LINE]):
            if not words.STOCK_VARIABLES.match(variable[1]):
                yield variable[1]


def term_words(terms: list[Term]) -> set[str]:
    fields = {term.old[2:].replace("-", "_") for term in terms if term.old.startswith("--")}
    return fields | {form for term in terms for form in term.forms}


def stale_terms(terms: list[Term], diff: Diff, after: Corpus) -> Iterator[Residue]:
    written = (
        {path: {line.number for line in file.added} for path, file in diff.files.items()}
        if terms
        else {}
    )
    for term in terms:
        mentions = [
            mention for form in term.forms for mention in after.find(form, ignore_case=term.plain)
        ]
        mentions = flag_uses(term.old, term.path, after) if term.old.startswith("--") else mentions
        left = (
            _plain_leftovers(term, mentions, written)
            if term.plain
            else _name_leftovers(term, mentions, written)
        )
        fate = f"was replaced by `{term.new}` in" if term.new else "was removed from"
        for mention in left:
            if not mention.tells_of_the_past and not mention.beside(term.new):
                yield mention.residue(
                    mention.kind(ResidueKind.TERMINOLOGY),
                    term.old,
                    f"`{term.old}` {fate} {term.path}.",
                )


def _plain_leftovers(
    term: Term, mentions: list[Mention], written: dict[str, set[int]]
) -> list[Mention]:
    if len(mentions) > _COMMONER * term.times:
        return []
    prose = [
        m for m in mentions if m.in_prose and not m.tells_of_the_past and not m.beside(term.new)
    ]
    prose = [m for m in prose if not m.glued and not _BEFORE_A_VERB.search(m.before)]
    still_written = any(m.line in written.get(m.path, ()) for m in prose)
    still_defined = any(
        m.in_code and (distinctive(m.text) or (m.text[0].isupper() and m.text in m.source.defined))
        for m in mentions
    )
    # A word that mostly stayed was not renamed: some sentences were reworded.
    return [] if still_written or still_defined or len(prose) > term.times + 1 else prose


def _name_leftovers(
    term: Term, mentions: list[Mention], written: dict[str, set[int]]
) -> list[Mention]:
    own = [m for m in mentions if m.source.role is FileRole.CODE and not is_test(m.path)]
    used = [
        m for m in own if m.in_code or m.quoted or (m.place is Region.STRING and not m.in_prose)
    ]
    used = [
        m
        for m in used
        if not words.EXAMPLE_PATH.search(m.path)
        and m.kind(ResidueKind.TERMINOLOGY) is not ResidueKind.TEMPLATE
    ]
    if any(
        m.line in written.get(m.path, ()) and not m.tells_of_the_past and not m.beside(term.new)
        for m in mentions
    ):
        return []
    from_settings = (
        not any(term.path.endswith(end) for end in (".json", ".xml"))
        and SourceFile(term.path, "").role is FileRole.DATA
    )
    if from_settings and not term.new:  # code may know the key still, and have a default for it
        return [] if own or any(m.source.role is FileRole.DATA for m in mentions) else mentions
    if from_settings:
        # A key was renamed in a settings file, so code that still reads the old one is stale.
        keyed = any(
            m.source.role is FileRole.DATA and _gives_a_name(m) and m.path == term.path
            for m in mentions
        )
        return (
            []
            if keyed
            else [m for m in mentions if not m.in_code or m.before.endswith(("env.", "$", "${"))]
        )
    if used:
        return []
    mentions = [
        m
        for m in mentions
        if m.source.role is not FileRole.CODE or not _DECLARES_FLAG.search(m.before)
    ]
    return [
        m
        for m in mentions
        if m.source.role is not FileRole.CODE or not is_test(m.path) or not term.new
    ]
