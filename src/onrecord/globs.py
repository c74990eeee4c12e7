"""Patterns for a project's files: as in .gitignore, and also as people type them in a shell or on Windows."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from onrecord import text
from onrecord.errors import BadInput

_MOST_SPELLINGS = 256  # of one pattern with {braces}
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_SEPARATOR = re.compile(r"\\(?![\[\]#! ?])")  # any other backslash is .gitignore's escape
_ELSEWHERE = re.compile(r"~/|[A-Za-z]:/|(.*/)?\.\.(/|$)")
_REGULAR_EXPRESSION = re.compile(r"^\^|\$$|\.\*\\\.|\(.*\|.*\)")


def matcher(patterns: Iterable[str], where: str) -> Callable[[str], bool]:
    """`where` names the setting, for an error."""
    lines = [line for pattern in patterns for line in _spellings(pattern, where)]
    if not lines:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines).match_file
    except ValueError as error:
        raise BadInput(f"{where}: {error}.", "Write globs as in .gitignore.") from None


def from_root(pattern: str, root: Path) -> str:
    """A whole path into the project, as a shell completes it, spelt from the project's root."""
    return pattern.removeprefix(str(root)) if pattern.startswith(f"{root}/") else pattern


def unmatched(patterns: Iterable[str], paths: Collection[str], where: str) -> list[str]:
    """A warning for each pattern that no file has."""
    return [
        f"{where}: {text.one_line(pattern, 80)} matches no file of the project."
        for pattern in patterns
        if not any(map(matcher([pattern.strip().removeprefix("!")], where), paths))
    ]


def _spellings(written: str, where: str) -> list[str]:
    shown = f"{where}: {text.one_line(written, 80)!r}"
    pattern = written.strip()
    if _REGULAR_EXPRESSION.search(pattern):
        raise BadInput(
            f"{shown} looks like a regular expression.", "Write a glob, such as src/*.py."
        )
    negation = "!" if pattern.startswith("!") else ""
    pattern = re.sub("/+", "/", _SEPARATOR.sub("/", pattern.removeprefix("!")))
    spellings = []
    for expanded in _without_braces(pattern, shown):
        for part in dict.fromkeys([expanded, *re.split(r"\s*,\s*", expanded)]):
            if _ELSEWHERE.match(part):
                raise BadInput(
                    f"{shown} is outside the project.", "Write it from the project's root."
                )
            anchored = re.sub(r"^(\./)+", "/", part)
            spellings.append(negation + ("*" if anchored in (".", "/") else anchored))
    return [spelling for spelling in spellings if spelling != negation]


def _without_braces(pattern: str, shown: str) -> list[str]:
    waiting, done = [pattern], []
    while waiting:
        current = waiting.pop()
        if found := _BRACES.search(current):
            before, after = current[: found.start()], current[found.end() :]
            waiting += [before + choice.strip() + after for choice in found[1].split(",")]
        else:
            done.append(current)
        if len(waiting) + len(done) > _MOST_SPELLINGS:
            raise BadInput(f"{shown} stands for over {_MOST_SPELLINGS} patterns.", "Use * instead.")
    return done
