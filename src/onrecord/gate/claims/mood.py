"""Whether words are a report, or a denial, a wish, a condition, a plan or someone else's say-so."""

from functools import lru_cache
from itertools import pairwise

from onrecord.gate import prose
from onrecord.gate.prose import Line
from onrecord.gate.vocabulary import english as en

_UNREAL = en.MODAL | en.CONDITION | en.HEARSAY
_RECAP_STARTS = frozenset(phrase.partition(" ")[0] for phrase in en.RECAP_PHRASES)
_WANTING = frozenset((("check", "that"), ("to", "see")))
_PAUSE = frozenset((",", ":", "-", "and"))


def clause_start(words: list[str], at: int) -> int:
    while at and words[at - 1] not in en.CLAUSE_END:
        at -= 1
    return at


def phrase_start(words: list[str], at: int) -> int:
    while at and words[at - 1] not in en.CLAUSE_END and words[at - 1] not in _PAUSE:
        at -= 1
    return at


def is_report(words: list[str], subject: int, verb: int) -> bool:
    """Whether the statement from `subject` to `verb` is made as a fact."""
    start = clause_start(words, subject)
    if start and words[start - 1] == "so" and not en.MODAL.isdisjoint(words[:start]):
        return False
    phrase = words[phrase_start(words, subject) : verb]
    return (
        _UNREAL.isdisjoint(words[start:verb])
        and en.NEGATION.isdisjoint(phrase)
        and (
            en.CONDITION.isdisjoint(words[verb + 1 : verb + 3])
            or words[verb - 1 : verb + 1] == ["i", "checked"]
        )
        and not _opens_unreal(words[:subject])
        and not _is_wanted(words, phrase, verb)
        and not _is_the_readers(words[verb : verb + 3])
    )


def _is_wanted(words: list[str], phrase: list[str], verb: int) -> bool:
    """ "Check that the tests pass", "make them pass", "merge after CI is green"."""
    if ("make" in phrase[:-1] and ":" not in words) or not _WANTING.isdisjoint(pairwise(phrase)):
        return True
    present = words[verb : verb + 1] in (["pass"], ["passes"], ["green"])
    return present and not {"after", "before"}.isdisjoint(phrase[1:][-4:])


def before_aside(words: list[str], at: int) -> int:
    """The place of the word before a parenthesis that ends at `at`; `at` itself if none does."""
    if at >= 0 and words[at] == ")" and "(" in words[:at]:
        return at - words[at::-1].index("(") - 1
    return at


def _opens_unreal(before: list[str]) -> bool:
    """ "If…", or a label such as "Expected:", colours the whole sentence."""
    if not before:
        return False
    if before[0] in en.OPENING_CONDITION or "e.g" in before:
        return True
    label = before[: before.index(":")] if ":" in before[:4] else ()
    return not en.PLAN.isdisjoint(label)


def is_question(words: list[str]) -> bool:
    return "?" in words[-2:]


def is_planned(line: Line) -> bool:
    """Whether what introduces a line makes it a plan, an example or a quotation."""
    if line.ticked and not {"criteria", "expected", "example", "definition"} & {
        *lead_words(line.lead)
    }:
        return False
    if line.listed or line.row or line.fenced:
        return _plans(line.lead) or (_plans(line.heading) and not _reports(line.lead))
    return _plans(line.lead)


@lru_cache(maxsize=64)
def lead_words(lead: str) -> list[str]:
    return [word.lower() for word in prose.split(lead)]


@lru_cache(maxsize=64)
def _plans(lead: str) -> bool:
    words = lead_words(lead)
    if en.PLAN.isdisjoint(words) and words[:1] != ["to"]:
        return False
    return not _reports(lead) or "not" in words or "expected" in words


def _reports(lead: str) -> bool:
    words = lead_words(lead)
    return (
        not en.REPORTING.isdisjoint(words)
        and en.MODAL.isdisjoint(words)
        and en.CONDITION.isdisjoint(words)
    )


def is_recap(words: list[str]) -> bool:
    if not en.RECAP.isdisjoint(words):
        return True
    return not _RECAP_STARTS.isdisjoint(words) and any(
        map(" ".join(words).__contains__, en.RECAP_PHRASES)
    )


def _is_the_readers(ending: list[str]) -> bool:
    """ "The tests pass on your machine" repeats what the user said."""
    return ending[1:] in (["on", "your"], ["for", "you"]) and ending[0] in en.PASSES
