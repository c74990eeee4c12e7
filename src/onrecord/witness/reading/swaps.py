"""A rename in no known form: the user names two words, and the change puts one in the place of the other."""

from collections.abc import Callable, Sequence

from onrecord.witness import roles
from onrecord.witness.patterns import Pattern, holds_word
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.places import EXCEPT, Layout, joined
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.reading.sweeps import WIDE_WORDS
from onrecord.witness.requirements import Sweep
from onrecord.witness.trees import Diff

Swaps = Callable[[], set[tuple[str, str]]]

_RENAMING = Pattern(
    r"renam|\bname\b|misleading|\bcall(?:ed)? (?:it|them)|\bsaying\b|\bterm\b", "nam misleading call saying term"
)
_WORD = Pattern(r"\w+")


def swapped_words(diff: Diff) -> set[tuple[str, str]]:
    """Old and new, from lines that kept their number of words."""
    found = set()
    for file in diff.files.values():
        for hunk in file.hunks[:200] if not roles.is_foreign(file.path) else ():
            for old, new in zip(hunk.removed[:50], hunk.added, strict=False):
                was, now = _WORD.all(old.text[:400]), _WORD.all(new.text[:400])
                found |= {pair for pair in zip(was, now, strict=False) if pair[0] != pair[1] and len(was) == len(now)}
    return found


def read_swap(turn: Sequence[Clause], layout: Layout, swaps: Swaps) -> list[Sweep]:
    firm = [clause for clause in turn[:40] if clause.mood is Mood.FIRM]
    text = " , ".join(spell(clause.text) for clause in firm)
    renames, wide = bool(_RENAMING.search(text)), bool(WIDE_WORDS.search(text) and " instead of " in text)
    if not (renames or wide) or EXCEPT.search(text) or len(firm) < len(turn):
        return []
    pairs = [pair for pair in swaps() if min(map(len, pair)) > 2 and all(holds_word(text, word) for word in pair)]
    if len(pairs) != 1 or pairs[0][0].isdigit():
        return []
    old, new = pairs[0]
    said = next(clause for clause in firm if holds_word(spell(clause.text), old))
    place = joined(layout.locate(said.text, "in throughout across")[1])
    if not place and " in " in said.text:
        return []
    wording = not as_name(old) and (bool(place) or f'"{old}"' in said.quote)
    return [
        Sweep(said, old, new, place, noun="term" if wording else "", renames=True, wide=bool(WIDE_WORDS.search(text)))
    ]
