"""What the gate knows of languages, programs and their output. Tables only: the rules are elsewhere.

Most tables are sets of words, which cost nothing to load. Patterns are compiled when first used.
"""

import re
from functools import cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(**groups: str) -> dict[str, str]:
    """Each word of each group, mapped to the group's name."""
    return {word: name for name, text in groups.items() for word in text.split()}


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE)
