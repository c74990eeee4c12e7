"""A loose reading, for claims that the exact readers miss: what a sentence names and approves of, whatever its grammar.

A hint is too weak to be listed as a claim. It counts only where the receipts speak against it: see `rules/implied.py`.
"""

from collections.abc import Iterator

from onrecord.commands import paths
from onrecord.gate import prose
from onrecord.gate.claims import mood, results, subjects
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import FILE_TOPICS
from onrecord.gate.vocabulary import english as en
from onrecord.patterns import pattern

_NOT_A_REPORT = en.NEGATION | en.MODAL | en.CONDITION | en.HEARSAY | en.RECAP | en.NO_CHANGE
_OPENS_A_LABEL = frozenset(("(", ":", "-", "—"))
_AFTER_A_CHECK = en.LINK | en.AND | en.APPROVES | en.OF_TESTS | {"("}
_BEFORE_AN_ADJECTIVE = en.BE | {"the", "a"}
_MOST_SENTENCES = 200


def sentences(lines: list[Line], needle: str) -> Iterator[Sentence]:
    """The sentences that match a pattern, outside plans and questions."""
    wanted, left = pattern(needle), _MOST_SENTENCES
    for line in lines:
        if line.fenced or not wanted.search(line.text) or _is_planned(line):
            continue
        for start, text in prose.spans(line):
            if wanted.search(text):
                if not (left := left - 1):
                    return
                sentence = prose.sentence(start, text, line)
                if sentence.words and not mood.is_question(sentence.words):
                    yield sentence


def is_plain(words: list[str]) -> bool:
    return _NOT_A_REPORT.isdisjoint(words)


def changed_files(sentence: Sentence) -> Iterator[tuple[str, bool]]:
    """Each file that heads an item, labels it or follows a verb of change; and whether such a verb came first."""
    words, line = sentence.words, sentence.line
    opens = sentence.start == line.start
    told, last = False, -9
    for at, word in enumerate(words[:60]):
        if word in _NOT_A_REPORT or word in en.POINTS_ELSEWHERE:
            return
        told = told or _tells_of_a_change(sentence, at)
        if not (path := paths.path_in(sentence.spelt[at])):
            continue
        before, after = words[:at], words[at + 1 : at + 5]
        goes_on = at - last < 4 and en.AND.issuperset(words[last + 1 : at])
        if not is_plain(after) or (
            after and after[0].isalpha() and after[0] not in en.AFTER_A_CHANGED_FILE
        ):
            continue
        if not en.ORDERS.isdisjoint(after[:2]) and (line.row or not line.of_changes):
            continue
        heads = (
            opens
            and at < 4
            and not any(other.isalpha() and other not in ("file", "in") for other in before)
        )
        labels = (
            opens
            and 0 < at < 9
            and before[-1] in _OPENS_A_LABEL
            and not line.row
            and en.BE.isdisjoint(before)
        )
        labels = labels and en.PLACE.isdisjoint(before[-2:])  # "maps to: `a.md`"
        labels = labels and not (
            after[:1] == [")"] and "".join(after[1:2]).isalpha()
        )  # an aside in mid-sentence
        placed = told and at > 0 and before[-1] in en.LEADS_TO_A_FILE
        if heads or labels or placed or goes_on:
            last = at
            yield path, told


def _tells_of_a_change(sentence: Sentence, at: int) -> bool:
    """ "Added…", "I then moved…", "- Task list saved…", "- New module…", "The fix was…"."""
    words, line = sentence.words, sentence.line
    if line.row or at > 6:
        return False
    if words[at] in ("is", "was") and 0 < at < 4 and words[at - 1] in ("fix", "change"):
        return True
    if at and words[at - 1] == ":":
        return _is_change_verb(words[at])
    if at > 4 or not _BEFORE_AN_ADJECTIVE.isdisjoint(words[:at]):
        return False
    if words[at] == "new":
        return line.listed and not at
    return _is_change_verb(words[at]) and (
        line.listed or not at or words[0] in ("i", "i've", "also", "✅")
    )


def _is_change_verb(word: str) -> bool:
    return en.VERBS.get(word) in FILE_TOPICS and word not in en.ALSO_AN_ORDER


def _is_planned(line: Line) -> bool:
    """An item that opens with a verb in the past is a report, even under a title such as "Plan and checklist"."""
    if not mood.is_planned(line):
        return False
    reports = line.listed and _is_change_verb(line.text[:20].partition(" ")[0].lower())
    return not (reports and en.QUOTES_A_TEXT.isdisjoint(mood.lead_words(line.lead)))


def pointed_at(sentence: Sentence) -> Iterator[str]:
    """The files in "The guide lives at `a.md`", "Output: `a.md`" and "Built `a.md`"."""
    words = sentence.words
    if words[0] in en.ORDERS or not is_plain(words[2:] if words[:2] == ["you", "can"] else words):
        return
    for at, spelt in enumerate(sentence.spelt[1:30], 1):
        if words[at - 1] in en.AT_RUN_TIME or words[at] in en.GIVEN_BY_USER:
            return
        made = at < 3 or not en.MADE_THINGS.isdisjoint(words[:at])
        if made and words[at - 1] in en.POINTS_AT and (path := paths.path_in(spelt)):
            yield path


def speaks_of(sentence: Sentence, topic: str) -> bool:
    """Whether a sentence names a check as having run, and not as a thing that was edited or is to be run."""
    words = sentence.words
    if (
        not is_plain(words)
        or words[0] in en.ORDERS | en.ASKS_TO_RUN
        or any(map(_is_change_verb, words))
    ):
        return False
    lead = mood.lead_words(sentence.line.lead) if sentence.line.listed else []
    shown = not en.TELLS_OF_A_RUN.isdisjoint(words + lead)
    return shown and any(
        subjects.topic_of(sentence, at) == topic for at in range(min(len(words), 30))
    )


def passed_checks(sentence: Sentence) -> set[str]:
    """The checks that share a sentence with a word of success."""
    words = sentence.words
    if (
        not is_plain(words)
        or not en.FAILS.isdisjoint(words)
        or words[0] in en.ORDERS
        or words[0] in en.ASKS_TO_RUN
    ):
        return set()
    topics: set[str | None] = set()
    for at, word in enumerate(words):
        if (
            word in en.APPROVES
            and results.ends(words, at)
            and words[at - 1] not in en.DETERMINER - {"all", "both"}
        ):
            near = range(max(at - 6, mood.clause_start(words, at)), at)
            topics.update(
                subjects.topic_of(sentence, place)
                for place in near
                if words[place + 1] in _AFTER_A_CHECK
            )
    return {topic for topic in topics if topic}
