"""The simple commands of a command line, and what its exit status says of each.

`pytest | tail` ends with the status of `tail`, and `pytest; echo done` with that of `echo`. So each command is marked
with whether status 0 proves that it succeeded, and whether any other status proves that it did not. Where the answer
depends on what happened as the line ran, the status proves nothing.
"""

from msgspec import Struct
from msgspec.structs import replace

from onrecord.commands import bash
from onrecord.commands.bash import Group, Grouping, Pipeline, ShellStatement, Simple

_CANNOT_FAIL = frozenset(("echo", "printf", "true", ":", "tail", "head", "tee", "cat", "sleep"))


class Command(Struct):
    words: list[str]
    writes: list[str]  # where its output is redirected
    proven: bool = True  # by status 0
    blamed: bool = True  # by any other status
    piped: bool = False  # its output went through a filter
    background: bool = False
    echo: str = ""  # a line that is printed only if it succeeds


class _Shell(Struct):
    """What is known of one shell process at a point in the line."""

    errexit: bool = False  # surely on
    pipefail: bool = False  # surely on
    maybe_pipefail: bool = False
    maybe_ended_well: bool = False  # an `exit` may have given status 0 before this point


def parse(line: str) -> list[Command]:
    script = bash.read(line)
    commands = _sequence(script.statements, _Shell(), tested=False)
    if not script.sound:
        _mask(commands)
    return commands


def _mask(commands: list[Command], *, proven: bool = False, blamed: bool = False) -> None:
    for command in commands:
        command.proven &= proven
        command.blamed &= blamed


def _sequence(statements: list[ShellStatement], shell: _Shell, tested: bool) -> list[Command]:
    """`tested`: the status is being tested, as left of `&&`, where bash ignores `set -e`."""
    commands = []
    for statement in statements:
        errexit = shell.errexit and not tested
        found = _chain(statement.links, replace(shell) if statement.background else shell, tested)
        if statement.background:
            _mask(found)
            for command in found:
                command.background = True
        elif statement is not statements[-1]:
            _mask(found, proven=_failure_ends_shell(statement, errexit))
        commands += found
    return commands


def _failure_ends_shell(statement: ShellStatement, errexit: bool) -> bool:
    last = statement.links[-1]
    if last.joint == "||" and _exits_badly(last):
        return True
    # `set -e` overlooks a failure left of `&&`, and that of braces which end in such a chain.
    braces = isinstance(last.stages[0], Group) and last.stages[0].kind is Grouping.BRACES
    return errexit and len(statement.links) == 1 and not braces


def _chain(links: list[Pipeline], shell: _Shell, tested: bool) -> list[Command]:
    found: list[list[Command]] = []
    sure = shell
    for link in links:
        if link.joint == "||":  # what came before may have been skipped
            _forget_options(shell, sure)
        before = replace(shell)
        found.append(_pipeline(link, shell, tested or link is not links[-1]))
        if link is links[0]:
            sure = replace(shell)
        elif link.joint == "||":
            _forget_options(shell, before)
    _forget_options(shell, sure)
    _weigh_links(links, found)
    return [command for commands in found for command in commands]


def _weigh_links(links: list[Pipeline], found: list[list[Command]]) -> None:
    rescued = False  # a later `||` can turn a failure into status 0
    fallible = False  # a later `&&` can fail by itself
    echo = ""
    for link, commands in zip(reversed(links), reversed(found), strict=True):
        _mask(commands, proven=not rescued and link.joint != "||", blamed=not (rescued or fallible))
        if commands and isinstance(link.stages[-1], Simple) and not link.negated:
            commands[-1].echo = "" if link.joint == "||" else echo
        if link.joint == "||":
            rescued |= not (_exits_badly(link) or _words(link) == ["false"])
            echo = ""
        else:
            fallible |= not _cannot_fail(link)
            echo = _echoed(link) or echo


def _forget_options(shell: _Shell, sure: _Shell) -> None:
    """After a part that may not have run, an option is on only if it is on either way."""
    shell.errexit &= sure.errexit
    shell.pipefail &= sure.pipefail


def _pipeline(pipeline: Pipeline, shell: _Shell, tested: bool) -> list[Command]:
    stages, tested = pipeline.stages, tested or pipeline.negated
    commands = []
    for stage in stages:
        found = _stage(stage, shell if len(stages) == 1 else replace(shell), tested)
        others_hold = all(_is_infallible(other) for other in stages if other is not stage)
        if stage is stages[-1]:
            _mask(found, proven=True, blamed=others_hold or not shell.maybe_pipefail)
        else:
            _mask(found, proven=shell.pipefail, blamed=shell.pipefail and others_hold)
            for command in found:
                command.piped = True
        commands += found
    if pipeline.negated:
        _mask(commands)
    return commands


def _stage(stage: Simple | Group, shell: _Shell, tested: bool) -> list[Command]:
    if isinstance(stage, Group):
        return _group(stage, shell, tested)
    commands = _sequence(stage.substitutions, replace(shell), tested)
    _mask(commands)
    commands.append(Command(stage.words, stage.writes, proven=not shell.maybe_ended_well))
    if stage.words[0] == "set":
        _set_options(shell, stage.words[1:])
    elif stage.words[0] in ("exit", "return") and not _is_failing_exit(stage):
        shell.maybe_ended_well = True
    return commands


def _group(group: Group, shell: _Shell, tested: bool) -> list[Command]:
    before = replace(shell)
    commands = _sequence(group.body, before if group.kind is Grouping.SUBSHELL else shell, tested)
    if group.kind is Grouping.BRANCHES:
        _mask(commands)
        shell.errexit &= before.errexit and not _sets_options(commands)
        shell.pipefail &= before.pipefail and not _sets_options(commands)
    if group.writes:
        commands.append(Command([":"], group.writes, proven=False, blamed=False))
    return commands


def _sets_options(commands: list[Command]) -> bool:
    return any(command.words[0] == "set" for command in commands)


def _set_options(shell: _Shell, words: list[str]) -> None:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--":
            return
        if not word.startswith(("-", "+")):
            continue
        named = following if "o" in word else ""
        if "e" in word or named == "errexit":
            shell.errexit = word[0] == "-"
        if named == "pipefail":
            shell.pipefail = word[0] == "-"
            shell.maybe_pipefail |= shell.pipefail


def _words(pipeline: Pipeline) -> list[str]:
    """Those of a lone simple command."""
    stage = pipeline.stages[0]
    lone = len(pipeline.stages) == 1 and not pipeline.negated
    return stage.words if lone and isinstance(stage, Simple) else []


def _is_failing_exit(command: Simple) -> bool:
    status = "".join(command.words[1:2])
    return command.words[0] == "exit" and status.isdigit() and status.strip("0") != ""


def _exits_badly(pipeline: Pipeline) -> bool:
    """`exit 1`, or braces such as `{ echo no; exit 1; }`."""
    stage = pipeline.stages[0]
    if len(pipeline.stages) > 1 or pipeline.negated:
        return False
    if isinstance(stage, Simple):
        return _is_failing_exit(stage)
    if stage.kind is not Grouping.BRACES or not stage.body:
        return False
    plain = all(len(each.links) == 1 and not each.background for each in stage.body)
    *leading, last = (each.links[0] for each in stage.body)
    return plain and all(map(_cannot_fail, leading)) and _exits_badly(last)


def _is_infallible(stage: Simple | Group) -> bool:
    if isinstance(stage, Group):
        return False
    return stage.words[0] in _CANNOT_FAIL or stage.words == ["exit", "0"]


def _cannot_fail(pipeline: Pipeline) -> bool:
    return not pipeline.negated and all(map(_is_infallible, pipeline.stages))


def _echoed(pipeline: Pipeline) -> str:
    """The line that an `echo` prints, if it is known beforehand."""
    words = _words(pipeline)
    if words[:1] != ["echo"] or pipeline.stages[0].writes:
        return ""
    line = " ".join(words[1:])
    return "" if line[:2] in ("-e", "-n") or any(mark in line for mark in "$\\`*\n") else line
