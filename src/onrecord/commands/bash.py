"""A command line as statements, pipelines and commands, read with tree-sitter's grammar for bash.

The grammar nests redirections and operators in its own way: it takes `a && b 2>&1 | c` for `(a && b) | c`. So its
tree is read as a row of commands and operators, and bash's precedence is applied to that row.
Nothing is expanded or run.
"""

import re
from enum import Enum, auto
from itertools import islice

from ast_grep_py import SgNode, SgRoot
from msgspec import Struct

from onrecord import patterns
from onrecord.commands.programs import SHELLS

MOST_CHARACTERS = 100_000
MOST_WORDS = 2000
UNREAD = "rest-of-the-command.sh"  # stands for what lies past a limit: a script of unknown content
_DEEPEST = 12
# The grammar's time to recover from an error grows with the square of what is still open.
_OPENINGS, _MOST_OPENINGS = re.compile(r"[|&(<]"), 2000

_ROWS = frozenset(("list", "pipeline", "redirected_statement", "negated_command"))
_OPERATORS = frozenset(("&&", "||", "|", "|&", "&", "!"))
_SIMPLE = frozenset(("command", "declaration_command", "unset_command", "variable_assignments"))
_BRANCHING = frozenset(
    """if_statement elif_clause else_clause case_statement case_item for_statement c_style_for_statement
    while_statement do_group function_definition""".split()  # noqa: SIM905
)
_RESERVED = frozenset(("do", "done", "then", "else", "fi", "esac", "{", "}"))
_KEYWORDS = _RESERVED | patterns.words(
    "if elif for while until case select function export local declare typeset readonly unset"
)
# Many lines are one command of bare words, which needs no grammar.
_BARE_WORDS = re.compile(r"[a-z][\w.-]{0,40}+(?: [\w./:=@,+-]{1,300}+){0,50}", re.ASCII)
_SUBSTITUTIONS = frozenset(("command_substitution", "process_substitution", "subshell"))
_WRITES = re.compile(r"[&\d]?>(?!&)")
_QUOTED = re.compile(r"""'([^']*)'?|"([^"\\]*(?:\\.[^"\\]*)*)"?|\\(.)""", re.DOTALL)


class Grouping(Enum):
    BRACES = auto()
    SUBSHELL = auto()
    BRANCHES = auto()  # a loop, a condition or a function, whose parts may run any number of times


class Simple(Struct):
    words: list[str]
    writes: list[str] = []  # where its output is redirected
    substitutions: "list[ShellStatement]" = []  # what `$(…)` runs for it


class Group(Struct):
    kind: Grouping
    body: "list[ShellStatement]"
    writes: list[str] = []


class Pipeline(Struct):
    joint: str = ""  # `&&` or `||` before it
    negated: bool = False
    stages: list[Simple | Group] = []


class ShellStatement(Struct):
    links: list[Pipeline]
    background: bool = False


class Script(Struct):
    statements: list[ShellStatement]
    sound: bool  # False: the grammar could not read all of it, so its shape is a guess


def read(line: str) -> Script:
    if _BARE_WORDS.fullmatch(line) and (words := line.split())[0] not in _KEYWORDS:
        return Script([ShellStatement([Pipeline(stages=[Simple(words)])])], sound=True)
    return by_grammar(line)


def by_grammar(line: str) -> Script:
    kept = line[:MOST_CHARACTERS]
    if excess := next(islice(_OPENINGS.finditer(kept), _MOST_OPENINGS, None), None):
        kept = kept[: excess.start()]
    reader = _Reader(kept)
    statements = reader.statements(reader.root.children(), 0)
    if reader.cut or len(kept) < len(line):
        statements.append(ShellStatement([Pipeline(stages=[Simple([UNREAD])])]))
    return Script(statements, reader.sound)


class _Row:
    """Gathers commands and operators, left to right, into statements."""

    def __init__(self) -> None:
        self.statements: list[ShellStatement] = []
        self.last: Simple | Group | None = None
        self._joint, self._negated = "", False

    def operator(self, token: str) -> None:
        if token == "!":
            self._negated = not self._negated
        elif token != "&":
            self._joint = token
        elif self.statements:
            self.statements[-1].background = True

    def add(self, stage: Simple | Group) -> None:
        if not self.statements or not self._joint:
            self.statements.append(ShellStatement([Pipeline("", self._negated)]))
        elif self._joint in ("&&", "||"):
            self.statements[-1].links.append(Pipeline(self._joint, self._negated))
        self.statements[-1].links[-1].stages.append(stage)
        self.last, self._joint, self._negated = stage, "", False


class _Reader:
    def __init__(self, line: str) -> None:
        self._line = line
        self._words = 0
        self.sound, self.cut = True, False
        # All of bash's syntax is ASCII, and so the tree's offsets are those of the line.
        self.root = SgRoot(line.encode("ascii", "replace").decode(), "bash").root()

    def statements(self, nodes: list[SgNode], depth: int) -> list[ShellStatement]:
        row = _Row()
        self.cut |= depth > _DEEPEST
        waiting = nodes[::-1]  # a long chain is a deep tree, so this does not recurse
        while waiting and not self.cut:
            node = waiting.pop()
            kind = node.kind()
            if kind in _ROWS or kind == "ERROR":
                self.sound &= kind != "ERROR"
                self._open_row(node, row, waiting)
            elif kind in _OPERATORS:
                row.operator(kind)
            elif kind == "heredoc_redirect":
                waiting += self._heredoc(node, row)[::-1]
            elif kind == "file_redirect" and row.last:
                self._redirect(node, row.last, depth)
            elif stage := self._stage(node, kind, depth):
                row.add(stage)
        return row.statements

    def _open_row(self, node: SgNode, row: _Row, waiting: list[SgNode]) -> None:
        children = node.children()
        if children and children[0].kind() == "file_redirect":  # `> file`, with no command
            row.add(Simple([":"]))
        waiting += children[::-1]

    def _stage(self, node: SgNode, kind: str, depth: int) -> Simple | Group | None:
        if kind in _SIMPLE:
            return self._simple(node.children(), depth)
        if kind == "variable_assignment":
            return self._simple([node], depth)
        if kind == "test_command" or (kind == "compound_statement" and node.text()[:2] == "(("):
            return Simple(["test"], substitutions=self._substitutions(node, depth))
        if kind == "compound_statement":
            return Group(Grouping.BRACES, self.statements(node.children(), depth + 1))
        if kind in _SUBSTITUTIONS:
            return Group(Grouping.SUBSHELL, self.statements(node.children(), depth + 1))
        if kind in _BRANCHING:
            return Group(Grouping.BRANCHES, self.statements(node.children(), depth + 1))
        return None

    def _simple(self, parts: list[SgNode], depth: int) -> Simple:
        command = Simple([])
        for part in parts:
            kind = part.kind()
            if kind == "file_redirect":
                self._redirect(part, command, depth)
            elif kind == "ERROR":
                self.sound = False
            elif kind not in ("herestring_redirect", "comment"):
                self._add_word(part, command, depth)
        command.words = command.words or [":"]
        self.sound &= command.words[0] not in _RESERVED  # the grammar took a keyword for a program
        return command

    def _add_word(self, node: SgNode, command: Simple, depth: int) -> None:
        self._words += 1
        self.cut |= self._words > MOST_WORDS
        if self.cut:
            return
        written = self._text(node)
        command.words.append(_unquoted(written))
        if "(" in written or "`" in written:
            command.substitutions += self._substitutions(node, depth)

    def _substitutions(self, node: SgNode, depth: int) -> list[ShellStatement]:
        found, waiting = [], [node]
        while waiting:
            part = waiting.pop()
            if part.kind() in _SUBSTITUTIONS:
                found += self.statements(part.children(), depth + 1)
            else:
                waiting += part.children()[::-1]
        return found

    def _redirect(self, node: SgNode, stage: Simple | Group, depth: int) -> None:
        parts = node.children()
        operands = [part for part in parts if part.is_named() and part.kind() != "file_descriptor"]
        if operands and _WRITES.match(node.text()):
            target = _unquoted(self._text(operands[0]))
            if not target.startswith(("/dev/", ">(")):
                stage.writes.append(target)
        for extra in operands[1:]:  # `a > file b` gives `b` to `a`
            if extra.kind() == "ERROR":
                self.sound = False
                break
            if isinstance(stage, Simple):
                self._add_word(extra, stage, depth)

    def _heredoc(self, node: SgNode, row: _Row) -> list[SgNode]:
        """What follows it on its line. Its body is data, unless a shell reads it."""
        parts = node.children()
        body = next((part for part in parts if part.kind() == "heredoc_body"), None)
        if body and isinstance(row.last, Simple) and row.last.words[-1] in SHELLS:
            row.last.words += ["-c", self._text(body)]
        return parts

    def _text(self, node: SgNode) -> str:
        if self._line.isascii():
            return node.text()
        span = node.range()
        return self._line[span.start.index : span.end.index]


def _unquoted(word: str) -> str:
    def inner(quoted: re.Match[str]) -> str:
        single, double, escaped = quoted.groups("")
        return single + double.replace('\\"', '"') + escaped.strip("\n")

    return _QUOTED.sub(inner, word)
