"""Terms that a change replaced, settings that it dropped, and values that it took off a list.

Nothing declares a term, so a rename is inferred: the same words gave way to the same others, line after line.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.witness import residue_words as words
from onrecord.witness.linediff import differences
from onrecord.witness.residue_corpus import (
    Corpus,
    Kind,
    Mention,
    Residue,
    Role,
    Source,
    distinctive,
    holds,
    is_history,
    is_test,
)
from onrecord.witness.syntax import Definition, Place
from onrecord.witness.trees import Diff, Hunk, Line

_TOKEN = re.compile(r"--\w[\w-]*|\w+|\S")
_LINE = 600  # characters; longer lines are data
_FLAG = re.compile(r"""["'/](--[a-z][\w-]+)(?=["'/ =])""")
_DECLARES_FLAG = re.compile(r"(?i)(argument|option|flag)\w*\(\s*(['\"]-[\w-]+['\"],\s*)*.$")
_VARIABLE = re.compile(r"""(?i:env)\w*(?:\.get|::var)?[(\[.]["']?([A-Z][A-Z0-9]*_[A-Z0-9_]+)""")
_VALUE = re.compile(r"""(["'])([A-Za-z][\w.+-]{0,39})\1""")


class Term(NamedTuple):
    old: str
    new: str | None
    path: str  # where it was changed
    plain: bool = False  # ordinary words, not a name
    times: int = 1


def gone_terms(diff: Diff, before: Corpus) -> list[Term]:
    swaps: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    settings: dict[str, Term] = {}
    for file in diff.files.values():
        if is_history(file.old_path) or not file.removed or not (old := before.source(file.old_path)):
            continue
        for hunk in file.hunks:
            for line, twin in _pairs(hunk):
                for start, was, now in _swaps(line.text, twin.text):
                    swaps[was, now].append(Mention(old, old.outline.line_starts[line.number - 1] + start, was))
        if old.role is Role.CODE and not is_test(old.path):
            settings |= {name: Term(name, None, old.path) for name in _settings(old, file.removed)}
    return list((settings | {term.old: term for term in _renames(swaps)}).values())


def _pairs(hunk: Hunk) -> Iterator[tuple[Line, Line]]:
    """Each removed line with the added line that is most like it, among the next few."""
    added = [(line, set(_TOKEN.findall(line.text))) for line in hunk.added if len(line.text) <= _LINE]
    start = 0
    for line in hunk.removed if added else ():
        tokens = set(_TOKEN.findall(line.text[:_LINE]))
        near = range(start, min(start + 8, len(added)))
        shared, index = max(((len(tokens & added[i][1]), -i) for i in near), default=(0, 0))
        if shared and shared * 2 >= len(tokens) and len(line.text) <= _LINE:
            yield line, added[-index][0]
            start = 1 - index


def _swaps(old: str, new: str) -> Iterator[tuple[int, str, str]]:
    left, right = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    changes = list(differences([token[0] for token in left], [token[0] for token in right]))
    for gone, come in changes if len(changes) <= 3 else ():
        if gone and come and left[gone[0]][0].lower() in ("a", "an") and right[come[0]][0].lower() in ("a", "an"):
            gone, come = gone[1:], come[1:]
        if 0 < len(gone) <= 3 and 0 < len(come) <= 3:
            start = left[gone[0]].start()
            was, now = old[start : left[gone[-1]].end()], new[right[come[0]].start() : right[come[-1]].end()]
            if all(re.fullmatch(r"(--)?[^\W\d][\w -]*\w", phrase) for phrase in (was, now)):
                yield start, was, now


def _singular(phrase: str) -> str:
    return phrase.lower() if phrase.endswith(("ss", "us", "is")) else phrase.lower().removesuffix("s")


def _renames(swaps: dict[tuple[str, str], list[Mention]]) -> Iterator[Term]:
    plain: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    for (was, now), places in swaps.items():
        if was.startswith("--"):
            continue
        if " " not in was and distinctive(was):
            own = [place for place in places if not is_test(place.path) and _gives_a_name(place)]
            if " " not in now and (own or sum(place.in_prose for place in places) > 1):
                yield Term(was, now, (own or places)[0].path, not own, len(places))
        else:
            plain[_singular(was), _singular(now)] += places
    fates = Counter(was for was, _ in plain)
    for (was, now), places in plain.items():
        if len(was) < 4 or set(was.split()) <= words.COMMON_WORDS or fates[was] > 2 or _same_words(was, now):
            continue
        prose = [place for place in places if place.in_prose]
        weight = len({(place.path, place.before, place.after) for place in prose}) + any(map(_defines_a_term, places))
        if prose and weight > 1:
            yield Term(was, now, prose[0].path, True, len(places))


def _same_words(was: str, now: str) -> bool:
    """Only spacing, a word's ending or a further word changed."""
    was, now = (re.sub(r"[ -]", "", phrase) for phrase in (was, now))
    return was in now or now in was or len(posixpath.commonprefix([was, now])) >= max(5, min(len(was), len(now)) - 2)


def _gives_a_name(place: Mention) -> bool:
    """A key, a parameter or a value of the project's own; not a use of somebody else's name."""
    if place.source.role is Role.DATA:
        return place.place is not Place.COMMENT and bool(re.match(r"""["']? *[:=]""", place.after))
    if place.source.role is not Role.CODE:
        return False
    return place.quoted or (
        place.in_code and bool(re.match(r" *[:=,)]", place.after)) and place.qualifier in (None, "self")
    )


def _defines_a_term(place: Mention) -> bool:
    """It is a heading, a glossary's entry, or a type's name."""
    if place.source.role is Role.CODE:
        return any(
            item.kind == "type" and item.offset == place.offset for item in place.source.outline.definitions[:500]
        )
    bold = place.before.endswith("**") and place.after.startswith(("**", ":**"))
    return bold or (place.before.startswith("#") and not place.before.strip("# ") and not place.after.strip())


def _settings(old: Source, removed: tuple[Line, ...]) -> Iterator[str]:
    """The flags and environment variables that removed lines declared."""
    for line in removed:
        start = old.outline.line_starts[line.number - 1]
        for flag in _FLAG.finditer(line.text[:_LINE]):
            at = start + flag.start(1)
            if _DECLARES_FLAG.search(old.content[max(0, at - 120) : at]):
                yield flag[1]
        for variable in _VARIABLE.finditer(line.text[:_LINE]):
            if not words.STOCK_VARIABLES.match(variable[1]):
                yield variable[1]


def term_words(terms: list[Term]) -> set[str]:
    return {form for term in terms for form in (term.old, term.old + "s" * term.plain)}


def stale_terms(terms: list[Term], diff: Diff, after: Corpus) -> Iterator[Residue]:
    written = {path: {line.number for line in file.added} for path, file in diff.files.items()} if terms else {}
    for term in terms:
        forms = dict.fromkeys((term.old, term.old + "s" * term.plain))
        mentions = [mention for form in forms for mention in after.find(form, ignore_case=term.plain)]
        mentions = [m for m in mentions if not m.after.startswith("-") or not term.old.startswith("--")]
        left = _plain_leftovers(term, mentions, written) if term.plain else _name_leftovers(term, mentions, written)
        fate = f"was replaced by `{term.new}` in" if term.new else "was removed from"
        for mention in left:
            if not mention.tells_of_the_past and not mention.beside(term.new):
                yield mention.residue(mention.kind(Kind.TERMINOLOGY), term.old, f"`{term.old}` {fate} {term.path}.")


def _plain_leftovers(term: Term, mentions: list[Mention], written: dict[str, set[int]]) -> list[Mention]:
    if len(mentions) > 20 * term.times:
        return []
    prose = [m for m in mentions if m.in_prose and not m.tells_of_the_past and not m.beside(term.new)]
    prose = [m for m in prose if not re.search(r"[/.#_-]$", m.before) and not re.match(r"[/(_-]|\.\w", m.after)]
    still_written = any(m.line in written.get(m.path, ()) for m in prose)
    still_defined = any(m.in_code and m.text in m.source.defined and m.text[0].isupper() for m in mentions)
    # A word that mostly stayed was not renamed: some sentences were reworded.
    return [] if still_written or still_defined or len(prose) > term.times + 1 else prose


def _name_leftovers(term: Term, mentions: list[Mention], written: dict[str, set[int]]) -> list[Mention]:
    own = [m for m in mentions if m.source.role is Role.CODE and not is_test(m.path)]
    used = [m for m in own if m.in_code or m.quoted or (m.place is Place.STRING and not m.in_prose)]
    used = [m for m in used if not words.EXAMPLE_PATH.search(m.path) and m.kind(Kind.TERMINOLOGY) is not Kind.TEMPLATE]
    if any(m.line in written.get(m.path, ()) and not m.tells_of_the_past and not m.beside(term.new) for m in mentions):
        return []
    from_settings = (
        not any(term.path.endswith(end) for end in (".json", ".xml")) and Source(term.path, "").role is Role.DATA
    )
    if from_settings:  # a key was renamed in a settings file: code that still reads the old one is stale
        keyed = any(m.source.role is Role.DATA and _gives_a_name(m) and m.path == term.path for m in mentions)
        return [] if keyed else [m for m in mentions if not m.in_code or m.before.endswith(("env.", "$", "${"))]
    if used:
        return []
    return [m for m in mentions if m.source.role is not Role.CODE or not is_test(m.path) or not term.new]


class Member(NamedTuple):
    value: str
    siblings: frozenset[str]  # those that stay
    of: str


def gone_members(diff: Diff, before: Corpus, after: Corpus, paths: dict[str, str | None]) -> list[Member]:
    found = list(_gone_from_folders(paths, after))
    written: set[str] = set()
    for file in diff.files.values():
        old, new = before.source(file.old_path), after.source(file.path)
        if not new or new.role is not Role.CODE or is_test(new.path) or is_history(new.path):
            continue
        written.update(value[2] for line in file.added for value in _VALUE.finditer(line.text[:_LINE]))
        if not old or not file.removed:
            continue
        has = _collections(new)
        for name, values in _collections(old).items():
            if siblings := frozenset(values & has.get(name, set())):
                found += [Member(value, siblings, f"`{name}` in {file.path}") for value in sorted(values - has[name])]
    return [member for member in found if member.value not in written]


def _collections(source: Source) -> dict[str, set[str]]:
    """The members of each enum, and the short strings in each constant or union of literals."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in source.outline.definitions:
        if item.kind == "member" and item.owner:
            found[item.owner] |= {item.name, *_values(source, item)}
        elif (
            not item.local and item.kind != "function" and not item.name.startswith("__") and _is_assigned(source, item)
        ):
            found[item.name] |= _values(source, item)
    for choices in re.finditer(
        r"""["'](--[\w-]+)["'][^()\[]{0,200}(?:choices=|Choice\()([^\])]{1,600})""", source.outline.code
    ):
        found[choices[1]] = {value[2] for value in _VALUE.finditer(choices[2])}
    return found


def _is_assigned(source: Source, item: Definition) -> bool:
    return item.kind == "variable" or source.content[item.offset + len(item.name) :][:3].lstrip().startswith("=")


def _values(source: Source, item: Definition) -> set[str]:
    text = source.outline.code[item.offset : min(item.end, item.offset + 20_000)]
    keys = {value[2] for value in _VALUE.finditer(text) if text[value.end() : value.end() + 1] == ":"}
    return keys or {value[2] for value in _VALUE.finditer(text)}


def _gone_from_folders(paths: dict[str, str | None], after: Corpus) -> Iterator[Member]:
    """A folder of plug-ins, skills or commands is a list too."""
    stems = defaultdict(set)
    for path in after.resolver.paths | after.resolver.folders if paths else ():
        stems[posixpath.dirname(path)].add(posixpath.basename(path).partition(".")[0])
    every = set().union(*stems.values())
    siblings = {folder: frozenset(names) for folder, names in stems.items()}
    for path in paths:
        folder, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
        if folder and folder in siblings and len(stem) > 2 and stem not in every and not is_test(path):
            yield Member(stem, siblings[folder], f"{folder}/")


def stale_members(members: list[Member], after: Corpus) -> Iterator[Residue]:
    for member in members:
        mentions = after.find(member.value, ignore_case=True)
        siblings = {name.lower() for name in member.siblings} - {member.value.lower()}
        of_a_folder = member.of.endswith("/")
        if of_a_folder and any(m.source.role is Role.CODE and m.text in m.source.defined for m in mentions):
            continue
        for mention in mentions:
            if _listed(mention, siblings, of_a_folder) and not mention.tells_of_the_past:
                kind = Kind.TEMPLATE if mention.source.role is Role.TEMPLATE else Kind.ENUM
                yield mention.residue(kind, member.value, f"`{member.value}` was removed from {member.of}.")


def _listed(mention: Mention, siblings: set[str], of_a_folder: bool) -> bool:
    """It stands among its old siblings, in a table, a list or a run of names."""
    source = mention.source
    if mention.in_code or is_test(mention.path) or re.match(r"[-/]\w|\.\w", mention.after):
        return False
    if source.role in (Role.DOC, Role.TEMPLATE) and mention.heads_an_item:
        if not re.match(r"[`*_\"'\]]|\s*([|:(—–-]|$)", mention.after):
            return False
        around = source.listing(mention.line)
    elif of_a_folder:
        return False
    elif source.role is Role.DATA and re.fullmatch(r"\s*- [\"']?", mention.before):
        around = source.listing(mention.line)
    elif mention.quoted and not mention.before[:-1].strip():
        around = "\n".join(line[:_LINE] for line in source.lines[max(0, mention.line - 6) : mention.line + 5])
    elif re.search(r"([,|/]|\b(or|and)) ?[`'\"*]*$", mention.before[-10:]) or re.match(
        r"[`'\"*]*( ?[,|/]| or | and )", mention.after
    ):
        around = f"{mention.before} {mention.after}"
    else:
        return False
    present = {
        word
        for word in re.findall(r"\w+(?:[.+-]\w+)*", around.lower())
        if word in siblings and holds(around.lower(), word)
    }
    needed = 2 if of_a_folder else min(len(siblings), max(2, len(siblings) // (2 if source.role is Role.CODE else 4)))
    return len(present) >= max(1, min(needed, 6))
