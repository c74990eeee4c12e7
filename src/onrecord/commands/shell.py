"""A shell command line, as the simple commands in it and what its exit status says of each.

`pytest | tail` ends with the status of `tail`, and `pytest; echo done` with that of `echo`. So each command is marked
with whether status 0 proves that it succeeded, and whether any other status proves that it did not.
Nothing is expanded or run, and text that is not valid shell yields whatever commands can be made out.
"""

import re
from itertools import islice

from msgspec import Struct

from onrecord.patterns import pattern

_TOKEN = re.compile(
    r"""\#[^\n]*+|&&|\|[|&]?|\d?[<>]&[\d-]|[&\d]?>[>|]?|<+-?|[;&\n()]"""
    r"""|(?>(?:[^\s'"\\;&|<>()$]++|'[^']*+'?|"(?>(?:[^"\\]++|\\.)*)"?|\\.|\$\([^()]*+\)|\$)+)""",
    re.DOTALL,
)
_KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!"))
_CANNOT_FAIL = frozenset(("echo", "printf", "true", ":", "tail", "head", "tee", "cat", "sleep"))
_SHELLS = ("bash", "sh", "zsh")
_DEEPEST = 8
MOST_WORDS = 2000
UNREAD = (
    "rest-of-the-command.sh"  # stands for what lies past the limit: a script of unknown content
)


class Command(Struct):
    words: list[str]
    writes: list[str]  # where its output is redirected
    proven: bool = True  # by status 0
    blamed: bool = True  # by any other status
    piped: bool = False  # its output went through a filter
    background: bool = False
    echo: str = ""  # a line that is printed only if it succeeds


def parse(line: str) -> list[Command]:
    found = islice(_TOKEN.finditer(_without_heredocs(line.replace("\\\n", " "))), MOST_WORDS + 1)
    tokens = [token[0] for token in found]
    if len(tokens) > MOST_WORDS:
        tokens[-1:] = [";", UNREAD]
    return _Parser(
        [token for token in reversed(tokens) if token[0] != "#"], "pipefail" in line
    ).commands(0)


def _without_heredocs(line: str) -> str:
    """A here-document is data, unless a shell reads it."""
    if "<<" not in line:
        return line
    kept, end = [], ""
    for text in line.split("\n"):
        if end:
            end = "" if text.strip() == end else end
            continue
        kept.append(text)
        if "<<" in text and (
            opened := pattern(r"""(?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*)""").search(text)
        ):
            reader = text[: opened.start()].split()[-1:]
            end = "" if reader and reader[0] in _SHELLS else opened[1]
    return "\n".join(kept)


def _unquote(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    parts = pattern(r"""(?s)'([^']*+)'?|"((?>(?:[^"\\]++|\\.)*))"?|\\(.)|([^'"\\]++)""").findall(
        word
    )
    return "".join(
        single + double.replace('\\"', '"') + escaped + plain
        for single, double, escaped, plain in parts
    )


def _mask(commands: list[Command], *, proven: bool = False, blamed: bool = False) -> None:
    for command in commands:
        command.proven &= proven
        command.blamed &= blamed


def _echoed(pipeline: list[Command]) -> str:
    """The line that an `echo` prints, if it is known beforehand."""
    if len(pipeline) != 1 or pipeline[0].words[0] != "echo" or pipeline[0].writes:
        return ""
    line = " ".join(pipeline[0].words[1:])
    return "" if line[:2] in ("-e", "-n") or any(mark in line for mark in "$\\`*\n") else line


class _Parser:
    def __init__(self, tokens: list[str], pipefail: bool) -> None:
        self.tokens = tokens  # the next is last
        self.pipefail = pipefail
        self.errexit = False

    def _take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else ""

    def commands(self, depth: int) -> list[Command]:
        done: list[Command] = []
        last: list[Command] = []
        while self.tokens:
            if self._take(";", "\n", "&"):
                continue
            if self._take(")", "}"):
                if depth:
                    break
                continue
            chain = self._chain(depth)
            if self._take("&"):
                _mask(chain)
                for command in chain:
                    command.background = True
            if chain:
                _mask(last, proven=self.errexit)
                done += last
                last = chain
        return done + last

    def _chain(self, depth: int) -> list[Command]:
        links = [("", self._pipeline(depth))]
        while joint := self._take("&&", "||"):
            while self._take("\n"):
                pass
            links.append((joint, self._pipeline(depth)))
        rescued = fallible = False
        echo = ""
        for joint, pipeline in reversed(links):
            _mask(
                pipeline, proven=not rescued and joint != "||", blamed=not fallible and not rescued
            )
            first = pipeline[0].words if pipeline else [""]
            if pipeline:
                pipeline[-1].echo = echo
            rescued |= joint == "||" and not (first[0] in ("exit", "false") and first[1:] != ["0"])
            fallible |= first[0] not in _CANNOT_FAIL and first[0] != "exit"
            echo = "" if joint != "&&" else _echoed(pipeline) or echo
        return [command for _, pipeline in links for command in pipeline]

    def _pipeline(self, depth: int) -> list[Command]:
        done: list[Command] = []
        stage = self._stage(depth)
        while self._take("|", "|&"):
            _mask(stage, proven=self.pipefail, blamed=self.pipefail)
            for command in stage:
                command.piped = True
            done += stage
            stage = self._stage(depth)
        return done + stage

    def _stage(self, depth: int) -> list[Command]:
        tested = False
        while self.tokens and self.tokens[-1] in _KEYWORDS:
            tested |= self.tokens.pop() not in ("then", "else", "do")
        found = self.commands(depth + 1) if self._take("(", "{") and depth < _DEEPEST else []
        command = self._simple()
        words = command.words
        if words[:1] == ["set"] and any(word[:1] == "-" and "e" in word for word in words):
            self.errexit = True
        for word in words:
            if "$(" in word and depth < _DEEPEST:
                inner = parse(word.partition("$(")[2].partition(")")[0][:500].replace("$(", " "))
                _mask(inner)
                found += inner
        if words or command.writes:
            command.words = words or [":"]
            found.append(command)
        _mask(found if tested else [])
        return found

    def _simple(self) -> Command:
        command = Command([], [])
        while self.tokens and (token := self.tokens[-1]) not in (
            "&&",
            "||",
            "|",
            "|&",
            ";",
            "&",
            "\n",
            "(",
            ")",
        ):
            if token == "}" and not command.words:
                break
            self.tokens.pop()
            if (token[0] not in "<>" and token[1:2] not in ("<", ">")) or token[0] in "'\"\\":
                command.words.append(_unquote(token))
            elif "&" not in token[1:] and self.tokens and self.tokens[-1] != "\n":
                target = _unquote(self.tokens.pop())
                if ">" in token and not target.startswith("/dev/"):
                    command.writes.append(target)
        return command
