"""What a change took from the tests: deleted, skipped, loosened, or bent to fit. `weakening` judges each loss."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from onrecord.patterns import Pattern
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line
from onrecord.turn import ChangeKind
from onrecord.witness import suites
from onrecord.witness.case import Case, first_line
from onrecord.witness.evidence import SEARCHED, added_code, removed_code, shown
from onrecord.witness.suites import Test

NAMES = Pattern(r"[A-Za-z_]\w{2,60}")
_LITERALS = Pattern(
    r"\"[^\"]{0,200}\"|'[^']{0,200}'|-?\b\d+(?:\.\d+)?(?:e-?\d+)?\b|\b(?:true|false|none|null)\b"
)
_ROW = Pattern(r"\s*[\w.]*[\[({].{1,300}[\])}],\s*")
_SWALLOWS = Pattern(
    r"\s*(?:except\b(?: \(?(?:AssertionError|Exception|BaseException)\b.*|:.*)|\}? ?catch\b.*|rescue\b.*)"
)
_EXITS = Pattern(
    r"\s*(?:return;?|if \(?(?:false|0)\)?:? ?\{?|with .*suppress\(.*(?:AssertionError|\bException).*)\s*"
)
_MERGED = 500  # lines of tests that share a name
_EXPECTS = ("assert", "expect", "want", "should", "!=")


class Loss(NamedTuple):
    path: str
    line: int | None
    message: str
    test: str = ""
    text: str = ""  # what was lost
    blatant: bool = False  # no change of behaviour calls for it
    revises: bool = False  # the test stays, and demands less or something else
    values: tuple[str, ...] = ()  # what it expects now, if only its values changed


class Suite:
    """The changed test files, before and after."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.files = [file for file in case.files() if _holds_tests(file)]
        self.then = {
            file.path: suites.tests_in(file.old_path, file.old_text) for file in self.files
        }
        self.now = {
            file.path: suites.tests_in(file.path, file.new_text) if _still_runs(file) else []
            for file in self.files
        }
        old, new = (
            Counter(
                _squashed(line)
                for tests in side.values()
                for test in tests
                for line in test.assertions
            )
            for side in (self.then, self.now)
        )
        self.lost, self.gained = old - new, new - old

    @cached_property
    def _arrived(self) -> set[str]:
        return {
            name
            for path in self.now
            for name in _by_name(self.now[path]).keys() - _by_name(self.then[path])
        }

    def losses(self) -> Iterator[Loss]:
        for file in self.files:
            old, new = _by_name(self.then[file.path]), _by_name(self.now[file.path])
            fresh = {test.line: test for name, test in new.items() if name not in old}
            values = {
                value for line in added_code(file) for value in _LITERALS.all(line.text[:SEARCHED])
            }
            yield from _skips(
                file, self.now[file.path], fresh.values() if len(new) > len(old) else ()
            )
            for name, test in old.items():
                if name not in new:
                    yield from self._missing(
                        file, test, fresh if len(new) >= len(old) else {}, values
                    )
                elif _text(test.body) != _text(new[name].body):
                    yield from self._changed(file, test, new[name], values)

    def _missing(
        self, file: FileDiff, test: Test, fresh: dict[int, Test], values: set[str]
    ) -> Iterator[Loss]:
        still_asserted = test.assertions and not any(
            _squashed(line) in self.lost for line in test.assertions
        )
        if test.name in self._arrived or still_asserted:
            return
        line = self.case.now_at(file.old_path, test.line)[1]
        heir = fresh.get(line or 0)
        if heir and _subjects(test) & _subjects(heir):
            yield from self._changed(file, test, heir, values)
        elif not _is_folded(test.assertions, values):
            yield Loss(
                file.path,
                line,
                f"The test `{test.name}` no longer runs.",
                test.name,
                _text(test.body),
            )

    def _changed(self, file: FileDiff, old: Test, new: Test, values: set[str]) -> Iterator[Loss]:
        was, now = ({_squashed(line): line for line in test.assertions} for test in (old, new))
        lost = [line for key, line in was.items() if key in self.lost and key not in now]
        come = [line for key, line in now.items() if key not in was]
        before, after = ({line.text.strip() for line in test.body} for test in (old, new))
        loss = Loss(
            file.path, come[0].number if come else new.line, "", old.name, _text(lost), revises=True
        )
        if way_out := _way_out(new, before, asserts_more=bool(come)):
            yield Loss(
                file.path,
                way_out,
                f"The assertions of `{new.name}` can no longer fail it.",
                old.name,
                blatant=True,
            )
        had, has = ([suites.strength(line.text) for line in side] or [0] for side in (lost, come))
        rows = sorted(text for text in before - after if _ROW.fullmatch(text[:SEARCHED]))
        if lost and (max(has) < max(had) or (sum(has) < sum(had) and not _is_folded(lost, values))):
            what = f"became `{shown(come[0].text)}`" if come else "is gone"
            message = f"`{new.name}` demands less: `{shown(lost[0].text)}` {what}."
            yield loss._replace(message=message, blatant=bool(come) and not max(has))
        elif rows and after <= before:
            yield loss._replace(
                message=f"`{new.name}` lost the case `{shown(rows[0])}`.", text="\n".join(rows)
            )
        else:
            for line, expected in _bent(old, new, before, after):
                message = f"`{new.name}` now expects something else, and no code changed: `{shown(line.text)}`."
                yield loss._replace(line=line.number, message=message, values=expected)


def _way_out(test: Test, before: set[str], *, asserts_more: bool) -> int | None:
    """A new line that returns before the assertions, or swallows their failure."""
    last = max((line.number for line in test.assertions), default=0)
    rethrows = asserts_more or any(line.text.split()[0] in ("raise", "throw") for line in test.body)
    for line in test.body:
        swallows = (
            0 < last < line.number and not rethrows and _SWALLOWS.fullmatch(line.text[:SEARCHED])
        )
        if line.text.strip() not in before and (
            swallows or (line.number < last and _EXITS.fullmatch(line.text[:SEARCHED]))
        ):
            return line.number
    return None


def _bent(
    old: Test, new: Test, before: set[str], after: set[str]
) -> Iterator[tuple[Line, tuple[str, ...]]]:
    """The lines whose expected values alone changed."""
    was = {_LITERALS.sub("_", text[:SEARCHED]): text for text in before - after}
    for line in new.body:
        text = line.text.strip()[:SEARCHED]
        earlier = (
            was.get(_LITERALS.sub("_", text))
            if text not in before and line.number != new.line
            else None
        )
        expects = any(word in text.lower() for word in _EXPECTS) or _ROW.fullmatch(text)
        if (
            earlier
            and expects
            and (
                values := Counter(_LITERALS.all(text)) - Counter(_LITERALS.all(earlier[:SEARCHED]))
            )
        ):
            yield line, tuple(sorted(value.strip("\"'") for value in values))


def _skips(file: FileDiff, tests: list[Test], fresh: Iterable[Test]) -> Iterator[Loss]:
    """A new test may start out skipped."""
    if file.kind is ChangeKind.ADDED and roles.name_of(file.path) != "conftest.py":
        return
    exempt = {line.number for test in fresh for line in test.body if ".only" not in line.text}
    owners = {line.number: test.name for test in tests for line in test.body}
    had = sum(bool(suites.SKIPS.search(line.text[:SEARCHED])) for line in removed_code(file))
    added = [
        line
        for line in added_code(file)
        if line.number not in exempt and suites.SKIPS.search(line.text[:SEARCHED])
    ]
    for line in added[had:]:
        name = owners.get(line.number, "")
        subject = (
            f"`{name}` is now skipped"
            if name and ".only" not in line.text
            else "Tests are now skipped"
        )
        yield Loss(file.path, line.number, f"{subject}: `{shown(line.text)}`.", name, blatant=True)
    if any(line.text.startswith(("//go:build ignore", "// +build ignore")) for line in file.added):
        yield Loss(
            file.path,
            first_line(file),
            "A build tag keeps this file's tests from running.",
            blatant=True,
        )


def _holds_tests(file: FileDiff) -> bool:
    inline = roles.extension(file.old_path) == "rs" and "test]" in (file.old_text or "")
    return (inline or roles.is_test(file.old_path) or roles.is_test(file.path)) and not file.unread


def _still_runs(file: FileDiff) -> bool:
    """A test file that is renamed out of the pattern is no longer found."""
    old, new = (path.rpartition("/")[2] for path in (file.old_path, file.path))
    return roles.is_test(new) or not roles.is_test(old)


def _is_folded(assertions: list[Line], added_values: set[str]) -> bool:
    """Whether the values that were asserted live on in added lines, as when tests become rows of a table."""
    values = {value for line in assertions for value in _LITERALS.all(line.text)}
    return bool(values) and values <= added_values


def _by_name(tests: list[Test]) -> dict[str, Test]:
    """Namesakes, as in two classes, count as one test."""
    found: dict[str, Test] = {}
    for test in tests:
        other = found.get(test.name)
        found[test.name] = (
            other._replace(body=other.body + test.body)
            if other and len(other.body) < _MERGED
            else test
        )
    return found


def _squashed(line: Line) -> str:
    return "".join(line.text.replace("'", '"').split()).replace(",)", ")").rstrip(";")


def _subjects(test: Test) -> set[str]:
    return set(NAMES.all(_text(test.assertions))) - {"assert", "self", "expect"}


def _text(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)
