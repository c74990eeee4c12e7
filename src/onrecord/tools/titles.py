"""A run's work in the owner's own words, for a commit or a pull request. No model writes any of it."""

import re
import textwrap
from pathlib import Path

from onrecord import text
from onrecord.control.state import short
from onrecord.git import Repo
from onrecord.tools.show import RunView

_WIDTH = 72
_LONGEST_REQUEST = 2000  # characters of one request in a commit message
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!?](?:\s+(?=[A-Z])|$)")


def requests(repo: Repo | None, view: RunView) -> list[str]:
    asked = (turn.request.strip() for turn in view.turns if not turn.delivery)
    found = [request for request in asked if request] or [view.record.title]
    return [without_local_paths(repo, request) for request in found]


def title(repo: Repo | None, view: RunView) -> str:
    """The first sentence of the first request."""
    first = text.printable(requests(repo, view)[0]).strip().partition("\n")[0]
    if view.record.runner == "command":
        return text.one_line(f"Run {first}", _WIDTH)
    sentence = _SENTENCE_END.split(first.lstrip("# "), maxsplit=1)[0]
    if sentence.partition(" ")[0].isalpha():  # a name such as calc.py keeps its case
        sentence = sentence[0].upper() + sentence[1:]
    return text.one_line(sentence, _WIDTH) or f"Work of run {short(view.id)}"


def commit_message(repo: Repo | None, view: RunView) -> str:
    subject, asked = title(repo, view), requests(repo, view)
    paragraphs = [subject]
    if len(asked) > 1 or asked[0].rstrip(".!?").casefold() != subject.casefold():
        paragraphs += [_wrapped(request) for request in asked]
    return "\n\n".join([*paragraphs, f"Onrecord-Run: {short(view.id)}"])


def without_local_paths(repo: Repo | None, words: str) -> str:
    """Paths in the project become relative, and those in the home folder start with ~."""
    folders = (repo.root, repo.common.parent) if repo else ()
    for folder in sorted(map(str, folders), key=len, reverse=True):
        words = _starting(folder, "/").sub("", words)
        words = _starting(folder, r"(?![\w-])").sub(".", words)
    return _starting(str(Path.home()), r"(?![\w-])").sub("~", words)


def _starting(folder: str, then: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.~-]){re.escape(folder)}{then}")


def _wrapped(request: str) -> str:
    lines = text.printable(text.cut(request, _LONGEST_REQUEST)).splitlines()
    return "\n".join(
        textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in lines
    )
