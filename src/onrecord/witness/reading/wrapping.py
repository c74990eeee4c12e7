"""Telling a line that an editor wrapped from one that the user ended. People often end an order with no full stop."""

from collections.abc import Iterator

from onrecord.patterns import words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.pasted import BULLET, Span, typed_lines
from onrecord.witness.reading.plain import spelt

_JOINING = words(
    "except unless and or but to in with of for from on into under apart that which as is are"
)
# No order ends in one of these.
_DANGLING = (
    (_JOINING - {"is", "that"})
    | (v.DETERMINERS - v.PRONOUNS)
    | (v.LIMITING - {"only", "nothing"})
    | (v.EDITING - v.NOUNS_TOO)
    | words("not new existing needs should must")
)
_OPENING = (
    v.EDITING
    | v.LOOKING
    | v.LIMITING
    | v.RETRACTING
    | v.POLITE
    | v.SUBJECTS
    | words("every each all the")
)
_OF_A_LINE = 80  # characters looked at on each side of a break


def unwrapped(source: str) -> Iterator[Span]:
    """The lines that the user typed, rejoined where they were wrapped."""
    held: Span | None = None
    for start, end in typed_lines(source):
        if held and start == held[1] + 1:
            before = source[max(held[0], held[1] - _OF_A_LINE) : held[1]]
            if _goes_on(before.rpartition("\n")[2], source[start : min(end, start + _OF_A_LINE)]):
                held = held[0], end
                continue
        if held:
            yield held
        held = start, end
    if held:
        yield held


def _goes_on(line: str, following: str) -> bool:
    if not line.strip() or not following.strip() or BULLET.match(following):
        return False
    if line.lstrip().startswith(("# ", "##")) or following.lstrip().startswith(("# ", "##")):
        return False
    last, first = line.split()[-1], following.split()[0]
    if last[-1] in ".!?:;*":
        return False
    ending, opening = (spelt(word.lower().strip(",")) for word in (last, first))
    if last[-1] == "," or opening in _JOINING or ending.rpartition(" ")[2] in _DANGLING:
        return opening != "do not" or ending in ("and", "but") or last[-1] == ","
    if opening == "do not" or (first[0].isupper() and first[1:].islower()):
        return False
    if len(line.split()) == 1 and ("." in line or "/" in line):
        return opening == "alone"  # a list of paths, one a line
    return opening not in _OPENING - v.NOUNS_TOO - {"nothing"} or following.strip() in (
        "it",
        "only",
    )
