"""What each command in a command line does, seen through wrappers such as `uv run`, `bash -lc` and `make`."""

from functools import lru_cache
from itertools import dropwhile

from msgspec import Struct

from onrecord.commands import bash, paths, shell
from onrecord.commands import programs as known
from onrecord.commands.programs import CHECKS
from onrecord.commands.shell import Command
from onrecord.patterns import pattern

_DEEPEST = 6
_LONGEST_REMEMBERED = 4000  # characters of a command line
_LONGEST_QUOTED = 500
_LONGEST_TASK = 80
_MOST_QUOTED = 8  # steps of a quoted command
_MOST_TASKS = 8
_KEY_WORDS = 4  # in a key of the tables of programs
_KEY_REACH = 12  # words of a command in which those are looked for
_INLINE_CODE = frozenset(("-c", "-e", "-lc", "-ic", "-p", "--test", "-", "-n"))
_QUOTED_CHECKS = ("test", "lint", "types", "build", "format", "check")
_OPAQUE = frozenset(("opaque",))


class Step(Struct, frozen=True):
    topics: frozenset[str]
    words: tuple[str, ...]  # from the program on, without wrappers
    command: Command
    task: bool = False  # a project's task or script, whose content is unknown

    @property
    def arguments(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


def steps_of(line: str) -> tuple[Step, ...]:
    return _remembered(line) if len(line) < _LONGEST_REMEMBERED else _steps(line, 0)


@lru_cache(maxsize=4096)
def _remembered(line: str) -> tuple[Step, ...]:
    return _steps(line, 0)


def _steps(line: str, depth: int) -> tuple[Step, ...]:
    found: list[Step] = []
    for command in shell.parse(line):
        words = _unwrapped(command.words)
        script = _script(words)
        if script is None or depth >= _DEEPEST:
            found.append(_step(words, command))
            continue
        if len(found) >= bash.MOST_WORDS:
            break
        for step in _steps(script, depth + 1):
            step.command.proven &= command.proven
            step.command.blamed &= command.blamed
            step.command.piped |= command.piped
            step.command.background |= command.background
            found.append(step)
    return tuple(found)


def _script(words: list[str]) -> str | None:
    """The text after `bash -lc`."""
    if words and words[0] in known.SHELLS:
        for at, word in enumerate(words[1:-1], 1):
            if word[:1] == "-" and word[:2] != "--" and word.endswith(("c", "Command")):
                return words[at + 1]
    return None


def _program(word: str) -> str:
    name = paths.base(word).removesuffix(".exe").removesuffix(".cmd").partition("@")[0] or word
    return "python" if name.startswith("python") else name


def _keys(words: list[str]) -> list[tuple[str, int]]:
    """`go`, `go.test`… each with the number of words that it covers, longest first."""
    keys = [(words[0], 1)]
    at = 1
    while at < min(len(words), _KEY_REACH) and len(keys) < _KEY_WORDS:
        if words[at] in known.OPTIONS_WITH_VALUE:
            at += 1
        elif words[at][:1] not in "-+":
            keys.append((f"{keys[-1][0]}.{words[at]}", at + 1))
        at += 1
    return keys[::-1]


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _unwrapped(words: list[str]) -> list[str]:
    for _ in range(_DEEPEST):
        words = list(dropwhile(_is_assignment, words))
        if not words:
            return [":"]
        words[0] = _program(words[0])
        inner = _inner(words)
        if not inner:
            break
        words = inner
    return words


def _inner(words: list[str]) -> list[str]:
    """The command that a wrapper runs."""
    program = words[0]
    if program in known.INTERPRETERS or program in known.SHELLS:
        return _interpreted(words)
    for key, covered in _keys(words):
        rest = words[covered:]
        if key in known.WRAPPERS:
            only_finds = program == "command" and "-v" in rest[:1]
            return [] if only_finds else _after_options(rest, program)
        if key in known.REMOTE:
            runs = (at for at, word in enumerate(rest) if at and _is_known(word))
            return rest[next(runs, len(rest)) :]
    if program == "find" and "-exec" in words:
        return words[words.index("-exec") + 1 :]
    if program in ("yarn", "pnpm", "bun") and len(words) > 1 and words[1] not in known.TASK_WORDS:
        return words[1:] if known.PROGRAMS.get(words[1]) in CHECKS else []
    return []


def _interpreted(words: list[str]) -> list[str]:
    """The module or the script file that an interpreter runs, with its arguments."""
    if words[0] == "python" and "-m" in words[:5]:
        return words[words.index("-m") + 1 :]
    script = next((at for at, word in enumerate(words) if at and word[:1] != "-"), 0)
    inline = not _INLINE_CODE.isdisjoint(words[:script]) or _script(words) is not None
    return words[script:] if script and not inline and words[0] != "perl" else []


def _is_known(word: str) -> bool:
    tables = (known.TASK_RUNNERS, known.SHELLS, known.INTERPRETERS, known.COMPILES)
    return known.PROGRAMS.get(word) in CHECKS or any(word in programs for programs in tables)


def _after_options(words: list[str], wrapper: str) -> list[str]:
    if "--" in words[:4] and wrapper in ("mise", "dotenv", "direnv"):
        return words[words.index("--") + 1 :]
    at = 0
    while at < len(words) and (words[at][:1] == "-" or words[at][:1].isdigit()):
        at += 2 if words[at] in known.OPTIONS_WITH_VALUE else 1
    return words[at:]


def _step(words: list[str], command: Command) -> Step:
    program = words[0]
    if not known.RUNS_NOTHING.isdisjoint(words):
        only = "build" if "--no-run" in words else "inert"
        return Step(frozenset((only,)), tuple(words), command)
    by_name = (known.PROGRAMS[key] for key, _ in _keys(words) if key in known.PROGRAMS)
    topic = _by_option(words) or next(by_name, None)
    if topic and not (program in ("test", "build", "install") and "/" in command.words[0]):
        return Step(frozenset((topic,)), tuple(words), command)
    if program in known.TASK_RUNNERS:
        tasks = words[1 : words.index("--")] if "--" in words else words[1:]
        topics = _task_topics(
            [word for word in tasks if word[:1] != "-" and "=" not in word and "/" not in word]
        )
        if not known.BUILDS_AND_TESTS.isdisjoint(f"{program}.{word}" for word in tasks):
            topics = frozenset(("build", "test"))
        if pattern(known.SKIPS_TESTS).search(" ".join(words)):
            topics = frozenset(("build",))
        default = frozenset(("build", "opaque")) if program == "make" else _OPAQUE
        return Step(topics or default, tuple(words), command, task=True)
    inline = program in known.INTERPRETERS or program in known.SHELLS
    names = [] if inline else [word for word in words[:2] if word[:1] != "-"]
    return Step(_OPAQUE | _task_topics(names), tuple(words), command, task=True)


def _by_option(words: list[str]) -> str | None:
    """Programs whose options change what they are."""
    program = words[0]
    if program in ("sed", "perl") and any(
        word[:1] == "-" and "i" in word[:4] for word in words[1:4]
    ):
        return "write"
    if program in ("node", "tsx") and "--test" in words:
        return "test"
    checks_syntax = program in ("node", *known.SHELLS) and words[1:2] in (["--check"], ["-n"])
    if checks_syntax or words[:3] == ["git", "diff", "--check"]:
        return "lint"
    if program == "xcodebuild" and "test" in words:
        return "test"
    return "delete" if program == "find" and "-delete" in words else None


def _task_topics(tasks: list[str]) -> frozenset[str]:
    found: set[str] = set()
    for task in tasks[:_MOST_TASKS]:
        parts = pattern("[A-Z]?[a-z0-9]+").findall(task[:_LONGEST_TASK])
        topics = {
            known.TASK_WORDS[part.lower()] for part in parts if part.lower() in known.TASK_WORDS
        }
        found |= topics - {"check"} if len(topics) > 1 else topics  # `test:ci` runs tests
    return frozenset(found)


def selects_tests(step: Step) -> bool:
    """Whether a test command names only some of the tests."""
    words = step.words[1:]
    if step.task and "--" in words:
        words = words[words.index("--") + 1 :]
    elif step.task:
        words = tuple(word for word in words if "/" in word or word.startswith("-"))
    if "./..." in words and "-run" not in words:
        return False
    for at, word in enumerate(words):
        if word.partition("=")[0] in known.SELECTS_TESTS and not (
            word == "--run" or (word == "-p" and "pytest" in step.words)
        ):
            return True
        is_value = at > 0 and words[at - 1].startswith("--") and "=" not in words[at - 1]
        is_path = (
            "/" in word
            or "::" in word
            or paths.path_in(word)
            or (step.words[0] == "unittest" and "." in word)
        )
        if is_path and word[:1] != "-" and word not in known.WHOLE_TREE and not is_value:
            return True
    return False


def checks_in(text: str) -> list[tuple[str, str]]:
    """(kind of check, command) for each check in a command line that a reply quotes."""
    if " " not in text and text not in known.PROGRAMS and not text.startswith("./"):
        return []
    found = []
    for step in steps_of(text[:_LONGEST_QUOTED])[:_MOST_QUOTED]:
        topic = next((topic for topic in _QUOTED_CHECKS if topic in step.topics), None)
        if topic and (
            "opaque" not in step.topics or "/" in step.command.words[0] or "." in step.words[0]
        ):
            words = (
                f"'{word}'" if pattern(r"[\s|&;()<>]").search(word) else word
                for word in step.command.words
            )
            found.append(("lint" if topic == "format" else topic, " ".join(words)))
    return found
