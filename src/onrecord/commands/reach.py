"""Which files a call changed or showed, or may have without plainly naming them."""

from fnmatch import fnmatchcase

from onrecord.commands import files, paths, programs
from onrecord.commands.evidence import Act, Evidence, FileTouch
from onrecord.commands.outcome import status_of
from onrecord.patterns import pattern
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt, State

_LONGEST_GLOB = 200
_MOST_STARS = 3
_MOST_STEPS = 100
_LISTS = ("ls", "find", "tree", "fd", "stat", "wc", "du")
_WRITING_OPTIONS = frozenset(("--fix", "-o", "--write", "-O"))
_DEFAULT_LINES = 10  # of `head` and `tail`


def covers(touch: FileTouch, name: str) -> bool:
    path, base = touch.path, paths.base(name)
    if not path or "REDACTED" in path:  # a file whose name is not on record
        return touch.receipt.kind is not Kind.SHELL
    if name.endswith("/") and f"/{base}/" in f"/{path}/":
        return True
    if paths.is_same_file(name, path):
        return True
    if touch.receipt.kind is not Kind.SHELL:
        return False
    if "*" in path:
        simple = path.count("*") <= _MOST_STARS and len(path) < _LONGEST_GLOB
        return simple and fnmatchcase(base, paths.base(path))
    whole_folder = touch.deletes and f"/{paths.base(path)}/" in f"/{name}"
    return whole_folder or paths.base(path) == base  # the shell may have been in any folder


def may_change(act: Act, name: str) -> bool:
    step, base = act.step, paths.base(name)
    line, output = act.receipt.command or "", act.receipt.output
    if step.topics & {"write", "delete"}:
        last = step.words[-1]
        unnamed = "$" in last or step.command.words[:1] in (["xargs"], ["find"])
        folder = step.words[0] in ("cp", "mv", "rsync", "git") and "." not in paths.base(last)
        return (unnamed or folder) and step.words[0] not in ("mkdir", "chmod")
    if step.topics & {"lint", "build", "api", "format"}:
        writes = "format" in step.topics or not _WRITING_OPTIONS.isdisjoint(step.words)
        return writes and (base in output or base in line)
    if "install" in step.topics or step.words[:2] == ("go", "mod"):
        return paths.extension(name) in files.SETTINGS or base in line
    if step.words[0] in programs.INTERPRETERS:
        named = base in line or "glob" in line or "walk" in line
        return CUT in line or (named and bool(pattern(programs.CODE_THAT_WRITES).search(line)))
    if "opaque" in step.topics:
        if paths.base(step.words[0]) == base:
            return False  # running a script does not write it
        generates = not programs.GENERATES.isdisjoint(pattern("[a-z]+").findall(act.label))
        return generates or base in output or any(base in word for word in step.words[1:])
    return (
        base in line
        or base in output
        or not {"merge", "rebase", "pull", "apply"}.isdisjoint(step.words)
    )


def unread(receipt: Receipt, base: str) -> bool:
    if receipt.state is State.DENIED or f"{base}: No such file" in receipt.output:
        return True
    return receipt.kind is Kind.READ and status_of(receipt) is False


def only_listed(evidence: Evidence, at: int, base: str) -> bool:
    naming = [step for step in evidence.steps(at) if any(base in word for word in step.words)]
    return bool(naming) and all(
        step.words[0] in _LISTS and not step.command.piped for step in naming
    )


def may_show(evidence: Evidence, at: int, base: str) -> Receipt | None:
    """A diff, a search, a glob or a subagent can show a file without naming it."""
    receipt = evidence.receipts[at]
    shows = base in receipt.output and receipt.kind in (Kind.SUBAGENT, Kind.SEARCH, Kind.OTHER)
    for step in evidence.steps(at)[:_MOST_STEPS]:
        if step.words[0] not in _LISTS and step.topics & {"read", "git", "search", "opaque"}:
            globbed = any("*" in word or "$" in word for word in step.arguments)
            shows |= base in receipt.output or (at >= evidence.first and globbed)
    return receipt if shows else None


def partly(evidence: Evidence, at: int, base: str) -> bool:
    receipt, line = evidence.receipts[at], evidence.steps(at)
    if receipt.kind is not Kind.SHELL:
        return receipt.partial or receipt.kind is Kind.SEARCH
    for step, following in zip(line, (*line[1:], line[-1]), strict=True):
        if not any(base in word for word in step.words):
            continue
        reader = following if step.command.piped else step
        if reader.words[0] in ("head", "tail", "sed"):
            sizes = pattern(r"(\d{1,9})p?$").findall("\n".join(reader.words[1:]))
            asked = int(sizes[0]) if sizes else _DEFAULT_LINES
            if receipt.output.count("\n") + 1 < asked:
                return False  # it asked for more lines than there were
        elif reader.words[0] not in ("grep", "rg", *_LISTS):
            return False
    return True


def attempts_on(evidence: Evidence, name: str) -> tuple[FileTouch | None, FileTouch | None]:
    """The latest call that changed a file, and this turn's latest since then that failed to."""
    failed = None
    for touch in evidence.touches():
        if not covers(touch, name):
            continue
        if touch.done:
            return touch, failed
        if failed is None and touch.at >= evidence.first:
            failed = touch
    return None, failed
