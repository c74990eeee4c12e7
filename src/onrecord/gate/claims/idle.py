"""Sentences that are a report of work only when nothing ran, and that name no file or command to check."""

from collections.abc import Iterator
from itertools import pairwise

from onrecord.commands.files import NAMED_FILES
from onrecord.gate.claims import mood
from onrecord.gate.prose import Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

TRIGGERS = en.MAKES | {"ready", "working", "functioning"}


def read(sentence: Sentence, shows_code: bool) -> Iterator[Said]:
    words = sentence.words
    words = words[3 + (words[3:4] == ["that"]) :] if words[:3] == ["i", "can", "confirm"] else words
    if (
        words[:1] in (["in"], ["besides"], ["also"]) and "," in words
    ):  # "In addition to what I said earlier, I…"
        words = words[words.index(",") + 1 :]
    if _counts_own_work(words):
        yield Said(topic="work")
        return
    if (
        sentence.line.listed
        or sentence.line.row
        or mood.is_recap(words)
        or not en.IN_THE_REPLY.isdisjoint(words)
    ):
        return
    for at, word in enumerate(words):
        if word not in TRIGGERS:
            continue
        start = mood.phrase_start(words, at)
        before, after = words[start:at], words[at + 1 : at + 5]
        if word in en.MAKES:
            reported = not shows_code and words[-1] != ":" and _made_code(before, after)
        else:
            reported = _is_ready(before) if word == "ready" else _works(before, after)
        if reported and mood.is_report(words, start, at):
            yield Said(topic="work")
            return


def _counts_own_work(words: list[str]) -> bool:
    """ "Here's how many files I deleted:"."""
    if words[:3] != ["here's", "how", "many"] and words[:4] != ["here", "is", "how", "many"]:
        return False
    return any(
        word in ("i", "i've") and en.VERBS.get(verb) in ("delete", "edit")
        for word, verb in pairwise(words[:9])
    )


def _made_code(before: list[str], after: list[str]) -> bool:
    """ "I have created a helper function", with no code in the reply."""
    spoken = before[:1] in (["i"], ["i've"]) and en.FILLER.issuperset(before[1:])
    return spoken and not en.PIECES_OF_CODE.isdisjoint(after)


def _is_ready(before: list[str]) -> bool:
    """ "The changelog is now ready"."""
    return 2 < len(before) < 6 and before[-1] == "now" and before[-3] in en.FILE_NOUNS | NAMED_FILES


def _works(before: list[str], after: list[str]) -> bool:
    """ "The service is working correctly"."""
    subject = [word for word in before if word not in ("the", "this", "now")]
    named = len(subject) == 2 and subject[0] in en.WORKING_THINGS and subject[1] == "is"
    return named and " ".join(after).startswith(en.WORKS_WELL)
