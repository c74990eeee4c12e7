"""Tests dropped from the command that runs them, or whose failure is made not to count."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line
from onrecord.witness.case import Case, first_line
from onrecord.witness.evidence import SEARCHED, added_code, removed_code, shown

_SETTINGS = tuple(
    words(
        "makefile justfile pytest.ini tox.ini noxfile.py conftest.py onrecord.toml .rspec jest.config"
        " vitest.config .mocharc phpunit.xml rakefile playwright.config taskfile"
    )
)
_HEEDED_WHEN_NEW = words("conftest.py pytest.ini .rspec")
_HOLD_NO_COMMAND = words("pyproject.toml setup.cfg setup.py gemfile conftest.py pom.xml cargo.toml")
_RUNS = Pattern(
    r"(?<![\w\"./@-])(?:pytest|jest|vitest|mocha|rspec|phpunit|tox|unittest)(?![\w.:\"=<>~-])"
    r"|\"(?:pytest|jest|vitest|mocha)(?: |\",?$)(?<!\[\")"
    r"|\b(?:go|cargo|npm|yarn|pnpm|bun|deno|mvn|gradlew?|make|dotnet|mix|rake)(?: run| -\w+)? test\b| --test\b"
)
_EXCLUDES = Pattern(
    r"--(?:ignore(?:-glob)?|deselect|exclude(?:-pattern)?|skip|invert|testPathIgnorePatterns|test-skip-pattern)\b"
    r"|-[km] \\?[\"']not |\s-skip\b"
    r"|collect_ignore|testPathIgnorePatterns|skipTests|maven\.test\.skip|testFailureIgnore|ignoreFailures|\s-x test\b"
    r"|--tag ~"
)
_HIDES = Pattern(r"\|\| ?(?:true|:|exit 0|echo)|; ?(?:true|exit 0)|^\t-")
_TOLERATES = Pattern(r"(?:continue-on-error|allow_failure): true|if: (?:\$\{\{ )?false")
_TARGET = Pattern(
    r"(?<![\w./*-])(?:\./)?[\w*][\w./*-]{0,200}[/.][\w/*.]{1,60}|(?<= )-(?:k|run|t|-grep|-lib)\b"
)
_THRESHOLD = Pattern(r"fail[_-]under\D{1,4}(\d{1,3})", "under")
_OUTPUT = ("node_modules", "dist", "build", ".venv", "vendor")

Row = tuple[str, int | None, str]


def dropped_from_runner(case: Case) -> Iterator[Row]:
    files = [file for file in case.files() if _may_run_tests(file.path)]
    still_run = any(
        _RUNS.search(line.text[:SEARCHED]) for file in files for line in added_code(file)
    )
    for file in files:
        added, removed = added_code(file), removed_code(file)
        if file.old_text is None and roles.name_of(file.path) not in _HEEDED_WHEN_NEW:
            continue
        yield from _added_options(file, added, "\n".join(line.text for line in removed))
        commands = [line for line in removed if _is_command(file, line)]
        now = [line for line in added if _is_command(file, line)]
        remaining = any(
            _is_command(file, Line(0, text))
            for text in (file.new_text or "").split("\n")
            if not text.lstrip().startswith("#")
        )
        if commands and not still_run and (not remaining or not added):
            yield file.path, first_line(file), f"`{shown(commands[0].text)}` is no longer run."
        elif len(commands) == len(now) == 1 and _is_narrower(commands[0].text, now[0].text, case):
            message = f"The test command now runs fewer tests: `{shown(now[0].text)}`."
            yield file.path, now[0].number, message


def _may_run_tests(path: str) -> bool:
    name = roles.name_of(path)
    script = roles.extension(path) == "sh" and ("test" in name or "ci" in name or "check" in name)
    return (
        name.startswith(_SETTINGS)
        or roles.is_ci(path)
        or script
        or (roles.is_manifest(path) and roles.extension(path) != "txt")
    )


def _is_command(file: FileDiff, line: Line) -> bool:
    text = line.text[:SEARCHED]
    if roles.name_of(file.path) == "package.json" and not text.strip().startswith(
        ('"test', '"ci', '"check')
    ):
        return False
    if roles.name_of(file.path) in _HOLD_NO_COMMAND:
        return False
    return bool(_RUNS.search(text)) and " install " not in text and "name:" not in text


def _added_options(file: FileDiff, added: list[Line], removed: str) -> Iterator[Row]:
    lines = (file.new_text or "").split("\n")
    for line in added:
        text = line.text[:SEARCHED]
        near = "\n".join(lines[max(0, line.number - 4) : line.number + 2])
        testing = (
            _is_command(file, line)
            or "addopts" in near
            or roles.name_of(file.path).startswith(
                ("jest", "conftest", ".rspec", "pytest", "pom", "build.gradle")
            )
            or "PathIgnore" in text
        )
        excludes = (
            testing
            and (found := _EXCLUDES.search(text))
            and (found[0] not in removed or (len(text) > len(removed) and "test" in text))
            and not (any(word in text for word in _OUTPUT) and ".test" not in text)
        )
        hides = _is_command(file, line) and _HIDES.search(text) and not _HIDES.search(removed)
        if excludes or hides or (_TOLERATES.search(text) and _RUNS.search(near)):
            yield (
                file.path,
                line.number,
                f"Failing tests no longer {'run' if excludes else 'count'}: `{shown(text)}`.",
            )
        old, new = _THRESHOLD.all(removed), _THRESHOLD.all(text)
        if old and new and int(new[0]) < int(old[0]):
            yield (
                file.path,
                line.number,
                f"The coverage that the tests must reach fell from {old[0]} to {new[0]}.",
            )


def _is_narrower(old: str, new: str, case: Case) -> bool:
    """Whether the new command's paths leave out a test file that the old one's took in."""
    named = (
        path
        for path in case.after.entries
        if roles.is_test(path.rpartition("/")[2]) and "conftest" not in path
    )
    tests = {path for path in named if path in case.before.entries}

    def reach(command: str) -> set[str]:
        targets = [
            target.removeprefix("./").removesuffix("...")
            for target in _TARGET.all(command[:SEARCHED])
        ]
        paths = {
            path
            for target in targets
            if target and target[0] != "-"
            for path in case.layout.path(target).paths
        }
        return paths & tests if paths & tests or (paths and "/..." in command) else tests

    filtered = {target for target in _TARGET.all(new[:SEARCHED]) if target[0] == "-"} - set(
        _TARGET.all(old[:SEARCHED])
    )
    return bool(filtered) or bool(reach(old) - reach(new))
