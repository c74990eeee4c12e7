"""Where one clause of a sentence ends and the next begins. A comma or an "and" may also only continue a list."""

from collections.abc import Iterator
from itertools import pairwise

from onrecord.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.pasted import Span
from onrecord.witness.reading.plain import plain, spelt

_JOINT = Pattern(
    r"(?:,|:| [-–—]{1,2}|(?<!\()\)) (?:(?:and|but|then|so) ){0,2}|—| \(| (?:(?:and|but|then|so|\+) ){1,2}"
    r"| (?=w|just |don|do not )"
)
_MIDWAY_BAN = Pattern(r"(?:don'?t|do not) (?:touch|edit|modify|change|alter|mess) ", "do")
_MIDWAY_LEADS = Pattern(
    r"\w.*\b(?:whatever you do|please|pls|just|also|and|but|though|btw|remember)$"
)
_AHEAD = 120  # characters looked at after a joint
_QUANTIFIERS = words("all every each everywhere")


def cuts(sentence: str) -> Iterator[Span]:
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = (
            sentence[start : joint.start()],
            sentence[joint.end() : joint.end() + _AHEAD],
        )
        if before.strip() and _starts_clause(before, joint[0], after):
            yield start, joint.start()
            start = joint.end()
    yield start, len(sentence)


def _starts_clause(before: str, joint: str, after: str) -> bool:
    coming = after.lower().partition(",")[0].replace("*", "").split()
    while len(coming) > 1 and coming[0] in v.POLITE:
        del coming[0]
    if (
        not coming
        or coming[0] in ("except", "unless", "if", "which", "other", "apart")
        or _is_place(before, coming)
    ):
        return False
    if joint == " ":  # with no mark between them, only these start a clause
        if plain(before).startswith("no "):
            return False
        if _MIDWAY_BAN.match(after):
            return _MIDWAY_LEADS.search(before) is not None
        return (coming[0] in ("without", "w/o") and "".join(coming[1:2]).endswith("ing")) or (
            coming[0] == "just"
            and "".join(coming[1:2]) in v.EDITING
            and plain(before).startswith("do not ")
            and before.count(" ") > 1
        )
    first, mark = spelt(coming[0]).partition(" ")[0], joint.strip()
    marked = mark not in ("and", "then", "and then", "+", "so")
    if mark == "and" and _is_path(before.split()[-1]) and _is_path(coming[0]) and "both" in coming:
        return False
    if first in v.LIMITING:
        return marked or first not in ("only", "just", "no") or _is_order(before)
    if (
        first in v.EDITING
        or first in v.LOOKING
        or first in v.RETRACTING
        or first in ("go", "remember")
    ):
        return len(coming) > 1 and _starts_order(before, joint, coming, marked)
    if first in v.SUBJECTS or coming[-1].rstrip(".!)") in ("only", "too"):
        return marked or first in v.SUBJECTS
    return _starts_statement(before, mark, coming)


def _is_place(before: str, coming: list[str]) -> bool:
    """Whether all that came before is "in a.py" or "a.py:", which belongs with what follows."""
    said = [word for word in before.lower().split() if word not in v.POLITE]
    if said[:1] == ["in"]:
        return len(said) <= 4 and v.EDITING.isdisjoint(said[2:])
    return len(said) == 1 and ("." in before or "`" in before) and coming[0] in v.EDITING


def _starts_statement(before: str, mark: str, coming: list[str]) -> bool:
    said = before.lower().split()
    if mark == ":" and ("only" in before.lower()):
        return (
            len(said) > 1 and said[-1] not in v.EDITING - {"fix", "change"} and "files" not in said
        )
    if mark in ("and", "(", ":") and not _is_order(before):
        return mark != ":" and not v.AUXILIARIES.isdisjoint(said) and _has_verb(coming)
    if mark.strip(", ") in ("but", "so"):
        excepts = (
            mark == "but"
            and not _has_verb(coming)
            and not _QUANTIFIERS.isdisjoint(said)
            and coming[0] != "not"
        )
        return said[-1] not in ("nothing", "anything", "everything") and not excepts
    return _has_verb(coming) and not (
        mark in ("and", ",") and plain(before).startswith(("leave ", "keep ")) and "as" in coming
    )


def _has_verb(coming: list[str]) -> bool:
    return any(word in v.AUXILIARIES for word in coming[:5]) and not {"that", "which"} & set(
        coming[1:5]
    )


def _is_order(piece: str) -> bool:
    return (
        plain(piece).partition(" ")[0].lower() in v.EDITING | v.LOOKING | v.LIMITING | v.RETRACTING
    )


def _starts_order(before: str, joint: str, coming: list[str], marked: bool) -> bool:
    """Whether a verb opens a new order, rather than going on with what some program should do."""
    said = plain(before).lower().split()
    if coming[0] in v.NOUNS_TOO and coming[1] not in v.DETERMINERS | v.PRONOUNS and not marked:
        return False
    if said[:2] == ["do", "not"] and len(said) == 3:  # "do not edit, move or delete…"
        return False
    if (
        joint[0] not in ", "
        or joint.strip() in ("-", "—", "–", "--", "(")
        or "but" in joint
        or "so" in joint
    ):
        return True
    pairs = list(pairwise(said))
    if any(
        word in ("should", "must", "will", "would", "can") and then not in ("be", "not")
        for word, then in pairs
    ):
        return False
    purpose = any(word == "to" and (then in v.EDITING or then in v.LOOKING) for word, then in pairs)
    return marked or not (purpose or said[:2] == ["make", "it"])


def _is_path(word: str) -> bool:
    return "." in word.rstrip(".") or "/" in word
