"""Others' words in Markdown: in a code span or block, where no link, mention or tag can act."""

import re
from itertools import count

from onrecord import limits, text

_TICKS = re.compile(r"`+")
_LONGEST_RUN = 40  # of backticks; parsers stop counting at 80
_BLOCK = limits.MARKDOWN // 12


def span(words: str, width: int = 160) -> str:
    shown = _tamed(text.one_line(words, width)) or "(empty)"
    taken = {len(run) for run in _TICKS.findall(shown)}
    fence = "`" * next(length for length in count(1) if length not in taken)
    return f"{fence} {shown} {fence}" if taken else f"`{shown}`"


def block(words: str) -> str:
    shown = _tamed(text.cut(text.printable(text.cut(words, _BLOCK)), _BLOCK)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in _TICKS.findall(shown))])
    return f"{fence}text\n{shown}\n{fence}"


def _tamed(words: str) -> str:
    return _TICKS.sub(
        lambda run: run[0] if len(run[0]) <= _LONGEST_RUN else f"```{text.CUT}", words
    )
