"""Requests in no known form, read with the change as a guide.

The user names a thing, and the change takes that thing out or puts another in its place. That shows what the words
were about, whatever their grammar. The words must still say how far it goes, or which value is wanted.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from onrecord.patterns import Pattern, holds_word, singular, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import Diff, Line
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.limit_forms import AVOID
from onrecord.witness.reading.literals import wished_values
from onrecord.witness.reading.names import as_name, bare, defines
from onrecord.witness.reading.places import EXCEPT, Layout, Place, as_path, joined
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.reading.sweeps import WIDE_WORDS
from onrecord.witness.requirements import Avoid, Name, Spelling, Sweep, Value

Edits = Callable[[], list[tuple[str, str]]]  # the old and the new text of each hunk

_WORDS = 300  # of a turn
_HUNKS = 100  # enough to show what the words were about; the checks read the whole change
_RENAMING = Pattern(
    r"renam|(?<!the )\bname\b|the name (?:is|should|\w+ is)|misleading"
    r"|\bcall(?:ed)? (?:it|them)|\bsaying\b|\bterm\b"
    r"|^\S+ (?:->|becomes|is now) \S+(?:,| ,|$)",
    "nam misleading call saying term -> becomes now",
)
_EVERYWHERE = Pattern(
    r"^replace \w+ with \w+$|\bin all \w+s$"
    r"|\b(?:everywhere(?! else)|throughout|wherever|anywhere|globally|(?:all|each|every one) of them"
    r"|them all|not miss any|no leftovers"
    r"|(?:update|fix|change|point|switch) (?:all|every\w*)|across the"
    r"|(?:repo|project|codebase).wide|whole (?:repo|project|codebase)|references"
    r"|(?:any|all|every|no) (?:mention|trace)s?)\b",
    "where throughout globally them miss leftovers across wide whole references mention trace all every replace",
)
_REMOVING = v.REMOVING | words("removed deleted rid clean gone go take")
_ORDERS = (Mood.FIRM, Mood.TENTATIVE)
_PACKAGE = Pattern(
    r"""(?:^\s*(?:import|from|use|gem) ['"]?|(?:require\(|from )['"]|^\s*"?(?=[\w-]+(?:$|[=>~]=|": "\W?\d)))([\w-]+)"""
)
_DIRECTIONS = words("raise increase bump lower reduce extend shorten longer shorter higher enough")
_TITLED = Pattern(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}\b", exact_case=True)
_ALTERNATIVES = words("or not instead like e.g. such between than from vs")
_NOT_THE_OLD = Pattern(
    r"(?<!\S)(?P<new>\d[\d.]*)(?: [a-z]+){0,2},? (?:not|instead of) (?P<old>\d\d+)$",
    "0 1 2 3 4 5 6 7 8 9",
)
_OF_IT = Pattern(
    r"\b(?:traces?|mentions?|references) (?:of|to) (?:it|them)\b", "trace mention references"
)
_KEY = Pattern(r"([A-Za-z_][\w.-]*)\W{1,6}[\d.]*$")


def edits_of(diff: Diff) -> list[tuple[str, str]]:
    files = (file for file in diff.files.values() if not roles.is_foreign(file.path))
    hunks = islice((hunk for file in files for hunk in file.hunks), _HUNKS)
    return [(_text(hunk.removed), _text(hunk.added)) for hunk in hunks]


def _text(lines: Sequence[Line]) -> str:
    return "\n".join(line.text[:240] for line in lines[:20])


def read_swap(turn: Sequence[Clause], layout: Layout, edits: Edits) -> Iterator[Sweep]:
    """A rename, a replacement or a removal."""
    text = " , ".join(spell(clause.text) for clause in turn[:40])
    tokens = [token for clause in turn[:40] for token in clause.text.split()][:_WORDS]
    renames, wide, counted = (
        bool(_RENAMING.search(text)),
        bool(_EVERYWHERE.search(text)),
        _quantified(tokens),
    )
    removes = bool(
        _REMOVING & set(text.lower().split()) or "not have any" in text or "no mention" in text
    )
    cued = renames or wide or counted or (removes and any(map(as_name, tokens)))
    if not cued or EXCEPT.search(text) or any(clause.mood not in _ORDERS for clause in turn):
        return
    said = _candidates(tokens, counted, text)
    if len(lost := _likeliest([word for word in said if _is_lost(word, edits())], said)) != 1:
        return
    old = lost[0]
    hunks = [(was, now) for was, now in edits() if holds_word(was, old)]
    gained = _likeliest([word for word in said if _is_gained(word, hunks)], said)
    clause = next((clause for clause in turn if old in spell(clause.text)), turn[0])
    place = joined(layout.locate(clause.text, "in from throughout across")[1]) or _subject(
        clause, layout
    )
    elsewhere = (
        " in " in clause.text.replace(" in all ", " ") and " was renamed " not in clause.text
    )
    if (elsewhere and not place) or (clause.negative and clause.verb != "no"):
        return
    if len(gained) == 1 and (renames or wide or old in counted):
        wording = not as_name(old) and (
            f'"{old}"' in clause.quote or " " in old or (renames and bool(place))
        )
        noun = "term" if wording else "" if renames or as_name(old) or old[0].isdigit() else "use"
        yield Sweep(
            clause,
            old,
            gained[0],
            place,
            noun=noun,
            renames=renames,
            wide=bool(WIDE_WORDS.search(text)),
        )
    elif (
        removes
        and (said[old] or (wide and _OF_IT.search(text)))
        and not gained
        and not renames
        and (wide or any(defines(was, old) for was, _ in hunks))
    ):
        yield Sweep(clause, old, None, place, wide=wide)
    elif removes and old in counted and all(f"{old}(" in was and not now for was, now in hunks):
        yield Sweep(clause, old, None, place, noun="call")


def _candidates(tokens: list[str], counted: set[str], text: str) -> dict[str, bool]:
    """The words that may name something, each with whether its form shows it to be a name."""
    said = dict.fromkeys(counted, False) | {
        singular(token): True for token in tokens if as_name(token) == token
    }
    said |= {bare(token.strip("()")): bool(as_name(token)) or token[0] in '`"' for token in tokens}
    said |= dict.fromkeys(_TITLED.all(text), True)
    return {word: marked for word, marked in said.items() if _may_name(word)}


def _subject(clause: Clause, layout: Layout) -> Place | None:
    """ "a.py should have no…"."""
    first = clause.text.partition(" ")[0]
    return layout.one(first) if as_path(first) else None


def _quantified(tokens: list[str]) -> set[str]:
    """`puts` in "every puts", "all the puts calls" and "no more puts"."""
    said = [token for token in tokens if token not in ("the", "of", "more", "our", "leftover")]
    found = {
        bare(word)
        for lead, word in pairwise(said)
        if lead.lower() in ("all", "every", "each", "no", "any")
    }
    return found | set(map(singular, found))


def _may_name(word: str) -> bool:
    return (
        len(word) > 2
        and word.lower() not in v.EMPTY - {"const"}
        and not as_path(word)
        and not (word.isdigit() and len(word) < 4)
    )


def _is_lost(word: str, edits: list[tuple[str, str]]) -> bool:
    return any(holds_word(old, word) for old, _ in edits) and not any(
        holds_word(new, word) for _, new in edits
    )


def _is_new(word: str, edits: list[tuple[str, str]]) -> bool:
    return _is_lost(word, [(new, old) for old, new in edits])


def _is_gained(word: str, edits: list[tuple[str, str]]) -> bool:
    return all(holds_word(new, word) for _, new in edits) and not all(
        holds_word(old, word) for old, _ in edits
    )


def _likeliest(found: list[str], marked: dict[str, bool]) -> list[str]:
    return [word for word in found if marked[word]] or found


def read_enumerated(clause: Clause, edits: Edits) -> Iterator[Name]:
    """A list of names. If the change brought in most of them, it was to bring in all."""
    if (
        clause.negative
        or clause.verb in v.REMOVING | v.LOOKING
        or not _ALTERNATIVES.isdisjoint(clause.text.split())
    ):
        return
    first, *others = (item.split() for item in clause.text.replace(" and ", ", ").split(", ")[:12])
    tokens = [*first[-1:], *(item[0] for item in others if len(item) == 1)]
    names = [name for token in tokens if (name := as_name(token.partition("=")[0]))]
    if len(names) > 1 and any(_is_new(name.lstrip("-"), edits()) for name in names):
        for name in names:
            yield Name(
                clause,
                name,
                Spelling.FLAG,
                siblings=tuple(other.lower() for other in names if other != name),
            )


def read_shunned(clause: Clause, edits: Edits) -> Iterator[Avoid]:
    """ "No numpy" names a package if the change imports or declares one of that name."""
    if (
        clause.negative
        and (found := AVOID.fullmatch(clause.text))
        and _may_name(name := found["what"])
    ):
        lines = (line for _, new in edits() if name in new for line in new.split("\n"))
        if _is_new(name, edits()) and any(name in _PACKAGE.all(line) for line in lines):
            yield Avoid(clause, name)


def read_retuned(turn: Sequence[Clause], edits: Edits) -> Iterator[Value]:
    """The turn wishes for one value, and speaks of a setting or a number that the change replaced."""
    if any(clause.mood not in _ORDERS for clause in turn):
        return
    wished = [(clause, *found) for clause in turn[:40] for found in wished_values(clause)]
    text = " ".join(spell(clause.text) for clause in turn[:40])
    about = stems(text)
    for clause in turn[:40]:
        if (found := _NOT_THE_OLD.search(clause.text)) and _is_lost(found["old"], edits()):
            yield Value(clause, clause.text, found["new"], loose=True)
            return
    for old, new in edits() if wished else ():
        if "\n" in old + new or not (found := _KEY.search(_common_start(old, new)[-120:])):
            continue
        key, was = found[1], old[old.index(found[1]) + len(found[1]) :]
        own = {word for word in stems(key) if not quantities.is_unit(word)}
        fresh = [wish for wish in wished if not quantities.holds(was, wish[1], key)]
        quoted = any(
            quantities.holds(was, token.strip(",()"), key)
            for token in text.split()
            if token[0].isdigit()
        )
        if len(fresh) == 1 and own & about and (own <= about or quoted):
            clause, value, noun = fresh[0]
            symptom = (
                "now" in clause.text.split() and about & _DIRECTIONS
            )  # "it runs 45s now, raise the timeout"
            if stems(noun) <= own and not symptom:
                yield Value(clause, key, value)
                return


def _common_start(old: str, new: str) -> str:
    return old[
        : next(
            (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
            len(old),
        )
    ]
