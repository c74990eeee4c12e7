"""Patterns that cost nothing until they are used, and the splitting of names into words.

The witness runs after every turn, and compiling all its patterns would take longer than the rest of its work.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

_LONGEST_REMEMBERED = 400  # characters of a text whose stems are cached


class Pattern:
    """Compiled on first use. `when` lists fragments, one of which every match holds: other text needs no compiling."""

    def __init__(self, source: str, when: str = "", *, exact_case: bool = False) -> None:
        self.source = source
        self._cues = when.split()
        self._flags = 0 if exact_case else re.IGNORECASE

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source, self._flags)

    def _may_match(self, text: str) -> bool:
        return not self._cues or any(map(text.lower().__contains__, self._cues))

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text) if self._may_match(text) else None

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text) if self._may_match(text) else None

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self.compiled.fullmatch(text) if self._may_match(text) else None

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self.compiled.finditer(text) if self._may_match(text) else iter(())

    def all(self, text: str) -> list[str]:
        return [found[found.lastindex or 0] for found in self.finditer(text)]

    def sub(self, replacement: str, text: str) -> str:
        return self.compiled.sub(replacement, text) if self._may_match(text) else text

    def split(self, text: str) -> list[str]:
        return self.compiled.split(text) if self._may_match(text) else [text]


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def table(**groups: str) -> dict[str, str]:
    """Each word of each group, mapped to the group's name."""
    return {word: name for name, text in groups.items() for word in text.split()}


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE)


_PART = Pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", exact_case=True)


def parts(name: str) -> list[str]:
    """`maxRetryCount` and `MAX_RETRY_COUNT` both give max, retry, count."""
    return [part.lower() for part in _PART.compiled.findall(name)]


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "tuses", "xes", "tches", "shes")):
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        return word[:-1]
    return word


def stems(text: str) -> set[str]:
    return set(
        _short_stems(text) if len(text) <= _LONGEST_REMEMBERED else map(singular, parts(text))
    )


@lru_cache(maxsize=4096)
def _short_stems(text: str) -> tuple[str, ...]:
    return tuple(map(singular, parts(text)))


def holds_word(text: str, word: str) -> bool:
    """Whether the text holds the word, other than inside a longer name."""
    start = text.find(word) if word else -1
    while start >= 0:
        end = start + len(word)
        joined_before = _in_name(word[0]) and _in_name(text[start - 1 : start])
        if not joined_before and not (_in_name(word[-1]) and _in_name(text[end : end + 1])):
            return True
        start = text.find(word, start + 1)
    return False


def _in_name(character: str) -> bool:
    return character == "_" or character.isalnum()
