"""Claims made by saying where the work is: "The fix is in `a.py`", "**New flag** (`cli.py:12`)", "- `9be41c7` Fix it".

Most are not firm, since the same words can tell of anyone's work.
"""

from collections.abc import Iterator

from onrecord.commands import paths
from onrecord.gate import names
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en
from onrecord.patterns import pattern
from onrecord.patterns import words as _words

_CHANGES = _words("change changes changed fix fixes edit edits updates")
_WRITINGS = _words("plan report spec summary write-up writeup")
TRIGGERS = _CHANGES | _WRITINGS
_LINKS = _words("is are was were made i itself all both now written")
_AFTER_A_LABEL = _words(") : - — , now changes covers adds")
_NOT_DONE = en.NEGATION | en.MODAL | en.CONDITION
_NOT_A_CHANGE = _NOT_DONE | en.ORDERS | en.NO_CHANGE


def read(sentence: Sentence) -> Iterator[Said]:
    words, line = sentence.words, sentence.line
    nouns = (
        []
        if TRIGGERS.isdisjoint(words)
        else [at for at, word in enumerate(words[:20]) if word in TRIGGERS]
    )
    if said := next(filter(None, (_located(sentence, at) for at in nouns)), None):
        yield said
    elif sentence.start != line.start or line.row:
        return
    elif (name := names.hash_in(words[0])) and words[0][0] == "`":
        yield Said(topic="commit", names=(name,), cited=True, firm=False)
    elif line.of_changes and (path := _labelled(sentence)):
        yield Said(topic="edit", names=(path,), firm=False, part=True, cited=True)


def _located(sentence: Sentence, at: int) -> Said | None:
    """ "The main change is in `a.py`", "a summary of the edits made to `a.py`:", "The plan is at `plan.md`"."""
    words = sentence.words
    place = next(
        (place for place in range(at + 1, len(words)) if words[place] not in _LINKS), len(words)
    )
    if (
        place + 1 >= len(words)
        or words[place] not in ("in", "to", "at")
        or not at + (words[at] != "fix")
    ):
        return None
    path, before = paths.path_in(sentence.spelt[place + 1]), words[:place]
    pointed = before[:2] in (["you'll", "find"], ["you", "can"]) and "find" in before
    if not path or not (pointed or _NOT_DONE.isdisjoint(before)) or "your" in before:
        return None
    if words[at] in ("plan", "spec") and words[at + 1 : place] == ["is", "written"]:
        return Said(topic="create", names=(path,), firm=sentence.line.paragraph == 0)
    if words[at] in _WRITINGS:
        fresh = pointed or (
            place > at + 1 and not {"revised", "updated", "new", "full"}.isdisjoint(before)
        )
        firm = sentence.line.paragraph == 0
        return (
            Said(topic="create", names=(path,), firm=firm)
            if fresh and words[place] != "to"
            else None
        )
    introduces = words[-1] == ":" and len(words) < place + 5
    if not en.PLAN.isdisjoint(before) or not (
        introduces or (place > at + 1 and words[place] == "in") or "now" in words[place:]
    ):
        return None
    return Said(topic="edit", names=(path,), firm="made" in before, cited="made" not in before)


def _labelled(sentence: Sentence) -> str | None:
    """The file in "**New flag** (`cli.py:12`)", an item in an account of changes."""
    words = sentence.words
    for at, word in enumerate(words[:10]):
        if word in ("-", "—") and len(words) == at + 2:
            return paths.path_in(sentence.spelt[-1])
        if word in en.NEGATION or word in en.NO_CHANGE or word in en.BE or word in ("-", "—", ","):
            break
        if (not at or words[at - 1] in ("(", "in")) and (path := paths.path_in(sentence.spelt[at])):
            otherwise = not _NOT_A_CHANGE.isdisjoint(words[at + 1 : at + 4])
            return (
                path
                if _AFTER_A_LABEL.issuperset(words[at + 1 : at + 2]) and not otherwise
                else None
            )
    return None


def of_the_reply(lines: list[Line]) -> Iterator[tuple[int, int, Said]]:
    """ "Done. The limit is now 100." reports a change, though no sentence of it has a verb of change."""
    if not lines or lines[0].fenced or not lines[0].text.startswith(en.OPENS_WELL):
        return
    text = lines[0].text[:300] + "".join(
        f" {line.text[:200]}" for line in lines[1:2] if not line.fenced
    )
    if pattern(en.TELLS_OF_A_CHANGE).search(text) and "?" not in lines[0].text[:120]:
        yield lines[0].start, lines[0].start + len(lines[0].text), Said(topic="edit", opening=True)
