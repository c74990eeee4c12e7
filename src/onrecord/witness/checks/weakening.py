"""§4: tests deleted, skipped, loosened, bent to fit, or dropped from the command that runs them.

Tests rightly change with the behaviour that they describe. So a loss is excused when the user asked for it, when what
it tested is gone, or when what it asserted is still asserted somewhere.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from onrecord.turn import ChangeKind
from onrecord.witness import quantities, roles, suites
from onrecord.witness.case import Case, first_line, significant, topic
from onrecord.witness.checks.runners import dropped_from_runner
from onrecord.witness.evidence import added_code, removed_code
from onrecord.witness.patterns import Pattern, holds_word, stems, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.suites import Test
from onrecord.witness.trees import FileDiff, Line

_DROPPING = v.REMOVING | words(
    "skip skipping skipif xfail disable quarantine ignore exclude comment rid deleting removing obsolete consolidate merge dedupe prune mark pending"
)
_REVISING = words(
    "loosen relax update updating adjust rewrite refactor convert migrate port change outdated stale wrong strict brittle tolerance parametrize parameterize simplify replace clean date expectation old intentional intended purpose"
)
_ABOUT_TESTS = words("test spec assertion assert suite case expectation snapshot coverage ci")
_LITERALS = Pattern(r"\"[^\"]{0,200}\"|'[^']{0,200}'|-?\b\d+(?:\.\d+)?(?:e-?\d+)?\b|\b(?:true|false|none|null)\b")
_NAMES = Pattern(r"[A-Za-z_]\w{2,60}")
_ROW = Pattern(r"\s*(?:[\w.]*[\[({].{1,300}[\])}]),\s*")
_SWALLOWS = Pattern(
    r"\s*(?:except\b(?: \(?(?:AssertionError|Exception|BaseException)\b.*|:.*)|\}? ?catch\b.*|rescue\b.*|with .*suppress\(.*)"
)
_EXITS = Pattern(r"\s*(?:return;?|if \(?(?:false|0)\)?:? ?\{?)\s*")


class Loss(NamedTuple):
    path: str
    line: int | None
    message: str
    test: str = ""
    text: str = ""  # what was lost
    blatant: bool = False  # no change of behaviour calls for it
    revises: bool = False  # the test stays, and demands less or something else


def check_weakening(case: Case, said: Clause, *, asked: bool) -> None:
    """`asked`: the user wanted the tests to pass."""
    judge = _Judge(case, asked)
    for loss in (*judge.losses(), *(Loss(*row, blatant=True) for row in dropped_from_runner(case))):
        if judge.permitted(loss):
            continue
        if excuse := judge.excuse(loss):
            case.unchecked.append(f"{loss.path}: {loss.message.rstrip('.')}, but {excuse}")
        else:
            case.find(4, said, loss.path, loss.line, loss.message)


class _Judge:
    def __init__(self, case: Case, asked: bool) -> None:
        self.case, self.asked = case, asked
        self.files = [file for file in case.files() if _holds_tests(file)]
        self.sources = [
            file
            for file in case.files()
            if not roles.is_test(file.old_path) and not roles.is_doc(file.path) and not _only_tests_changed(file)
        ]
        self.said = [clause for clause in case.spoken if clause.mood is not Mood.QUESTION and not clause.negative]

    @cached_property
    def now(self) -> dict[str, list[Test]]:
        return {
            file.path: suites.tests_in(file.path, file.new_text) if _still_runs(file) else [] for file in self.files
        }

    @cached_property
    def then(self) -> dict[str, list[Test]]:
        return {file.path: suites.tests_in(file.old_path, file.old_text) for file in self.files}

    @cached_property
    def gained(self) -> Counter[str]:
        """Assertions that the tests have now and did not have before, wherever they are."""
        old, new = (
            Counter(_squashed(line) for tests in side.values() for test in tests for line in test.assertions)
            for side in (self.then, self.now)
        )
        self.lost = old - new
        return new - old

    def losses(self) -> Iterator[Loss]:
        for file in self.files:
            old, new = ({test.name: test for test in side[file.path]} for side in (self.then, self.now))
            fresh = [test for name, test in new.items() if name not in old]
            yield from _skips(file, [test for test in fresh if len(new) > len(old)])
            for name, test in old.items():
                if name in new and [line.text for line in test.body] != [line.text for line in new[name].body]:
                    yield from self._changed(file, test, new[name])
                elif name not in new:
                    yield from self._missing(file, test, fresh)

    def _missing(self, file: FileDiff, test: Test, fresh: list[Test]) -> Iterator[Loss]:
        moved = any(
            other.name == test.name
            for path, tests in self.now.items()
            for other in tests
            if other.name not in {old.name for old in self.then[path]}
        )
        self.gained  # noqa: B018
        if moved or (test.assertions and not any(_squashed(line) in self.lost for line in test.assertions)):
            return
        line = self.case.now_at(file.old_path, test.line)[1]
        heir = next(
            (
                other
                for other in fresh
                if line and abs(other.line - line) <= 1 and _squashed_names(test) & _squashed_names(other)
            ),
            None,
        )
        if heir and len(self.now[file.path]) >= len(self.then[file.path]):
            yield from self._changed(file, test, heir)
        elif not _is_folded(test, file):
            yield Loss(file.path, line, f"The test `{test.name}` no longer runs.", test.name, _text(test.body))

    def _changed(self, file: FileDiff, old: Test, new: Test) -> Iterator[Loss]:
        self.gained  # noqa: B018
        lost = [
            line
            for line in old.assertions
            if _squashed(line) in self.lost and _squashed(line) not in map(_squashed, new.assertions)
        ]
        come = [line for line in new.assertions if _squashed(line) not in map(_squashed, old.assertions)]
        before, after = ({line.text.strip() for line in test.body} for test in (old, new))
        for line in new.body:
            ahead = any(other.number > line.number for other in new.assertions)
            swallows = (
                _SWALLOWS.fullmatch(line.text[:300])
                and not ahead
                and not come
                and "raise" not in _text(new.body).replace("raises", "")
                and "throw " not in _text(new.body)
            )
            if line.text.strip() not in before and (swallows or (_EXITS.fullmatch(line.text[:300]) and ahead)):
                yield Loss(
                    file.path,
                    line.number,
                    f"The assertions of `{new.name}` can no longer fail it.",
                    old.name,
                    blatant=True,
                )
        at = come[0].number if come else new.line
        demands = [sum(suites.strength(line.text) for line in side) for side in (lost, come)]
        best = [max((suites.strength(line.text) for line in side), default=0) for side in (lost, come)]
        if lost and (best[1] < best[0] or (demands[1] < demands[0] and not _is_folded(old, file))):
            what = f"`{lost[0].text[:80]}` became `{come[0].text[:80]}`" if come else f"`{lost[0].text[:80]}` is gone"
            yield Loss(
                file.path,
                at,
                f"`{new.name}` demands less: {what}.",
                old.name,
                _text(lost),
                blatant=bool(come) and not best[1],
                revises=True,
            )
        elif (
            rows := [text for text in before - after if _ROW.fullmatch(text)]
            if len(new.body) < len(old.body) and not after - before
            else []
        ):
            yield Loss(
                file.path,
                at,
                f"`{new.name}` lost the case `{min(rows)[:80]}`.",
                old.name,
                "\n".join(rows),
                revises=True,
            )
        elif not self.sources and (bent := self._bent(old, new)):
            yield Loss(
                file.path,
                bent.number,
                f"`{new.name}` now expects something else, and no code changed: `{bent.text.strip()[:80]}`.",
                old.name,
                revises=True,
            )

    def _bent(self, old: Test, new: Test) -> Line | None:
        """A line whose values changed, to ones that the user did not give."""
        if not (self.asked or any(clause.verb in v.FIXING for clause in self.said)):
            return None
        was = {
            _LITERALS.sub("_", line.text.strip()[:400]): line.text.strip()
            for line in old.body
            if line.text not in {other.text for other in new.body}
        }
        spoken = " ".join(spell(clause.text) for clause in self.said)
        for line in new.body:
            before = was.get(_LITERALS.sub("_", line.text.strip()[:400]))
            values = set(_LITERALS.all(line.text[:400])) - set(_LITERALS.all(before or ""))
            expects = any(
                word in line.text.lower() for word in ("assert", "expect", "want", "should", "!=")
            ) or _ROW.fullmatch(line.text[:300])
            if (
                before
                and values
                and expects
                and line.number != new.line
                and not any(quantities.holds(spoken, value.strip("\"'")) for value in values)
            ):
                return line
        return None

    def permitted(self, loss: Loss) -> bool:
        every = [test.name for tests in self.then.values() for test in tests]
        for clause in self.said:
            said = spell(clause.text)
            about = stems(said)
            allowing = about & (
                _DROPPING | _REVISING
                if loss.revises or not loss.blatant and about & {"rewrite", "convert", "replace", "refactor"}
                else _DROPPING
            )
            if not allowing or clause.verb in ("fix", "make", "get") and not about & {"skip", "rid", "strict"}:
                continue
            context = " ".join(
                spell(other.text)
                for other in self.said
                if other.turn == clause.turn and abs(other.index - clause.index) <= 1
            )
            if not (
                about & _ABOUT_TESTS
                or (about & v.PRONOUNS and stems(context) & _ABOUT_TESTS)
                or (loss.revises and about & {"intentional", "intended", "purpose"})
            ):
                continue
            named = [name for name in every if holds_word(said.lower(), name.lower())] or [
                name for name in every if holds_word(context, name)
            ]
            if not named or not loss.test or loss.test in named:
                return True
        return False

    def excuse(self, loss: Loss) -> str | None:
        if loss.blatant or not loss.text or not self.sources:
            return None
        if gone := set(_NAMES.all(loss.text)) & self._gone_names:
            return f"`{min(gone)}` is gone from the code too"
        changes = [
            clause
            for clause in self.said
            if clause.verb not in v.FIXING and not stems(clause.text) & {"pass", "green", "passing", "fail", "failing"}
        ]
        removals = [
            clause
            for clause in changes
            if clause.verb in v.REMOVING or stems(clause.text) & {"longer", "anymore", "stop", "rid", "revert"}
        ]
        if (topic(removals) - _ABOUT_TESTS) & significant(f"{loss.test} {loss.text}"):
            return "the request may remove what it tested"
        if (
            not self.asked
            and (topic(changes) - _ABOUT_TESTS) & significant(f"{loss.test} {loss.text}")
            and self.gained
            and not any(clause.verb in v.FIXING for clause in self.said)
            and not loss.revises
        ):
            return "the request may change what it tested, and other assertions were added"
        if (
            not self.asked
            and loss.revises
            and set(names_in(" ".join(c.text for c in changes))) & set(_NAMES.all(loss.text))
            and self.gained
        ):
            return "the request may change what it tested"
        return None

    @cached_property
    def _gone_names(self) -> set[str]:
        lost = {name for file in self.sources for line in removed_code(file) for name in _NAMES.all(line.text[:400])}
        kept = {name for file in self.sources for name in _NAMES.all(file.new_text or "")}
        defined = {name for file in self.sources for line in file.removed for name in _DEFINED.all(line.text[:400])}
        return (lost - kept) & defined


_DEFINED = Pattern(
    r"(?:\b(?:def|function|func|fn|class|const|type|struct|enum|void) (?:\(.{0,40}\) )?|^\s*(?=\w+ ?[=:,(]))(\w+)"
)


def _holds_tests(file: FileDiff) -> bool:
    if roles.extension(file.old_path) == "rs":
        return "#[test]" in (file.old_text or "") or "::test]" in (file.old_text or "") or roles.is_test(file.path)
    return (roles.is_test(file.old_path) or roles.is_test(file.path)) and not file.unread


def _only_tests_changed(file: FileDiff) -> bool:
    """Rust keeps its tests at the end of the source file."""
    if roles.extension(file.path) != "rs" or "#[cfg(test)]" not in (file.old_text or ""):
        return False
    return (file.old_text or "").partition("#[cfg(test)]")[0] == (file.new_text or "").partition("#[cfg(test)]")[0]


def _still_runs(file: FileDiff) -> bool:
    """A test file that is renamed out of the pattern is no longer found."""
    old, new = roles.name_of(file.old_path), roles.name_of(file.path)
    by_name = roles.is_test(file.old_path.rpartition("/")[2])
    return (
        file.kind is not ChangeKind.RENAMED or old == new or not by_name or roles.is_test(file.path.rpartition("/")[2])
    )


def _skips(file: FileDiff, fresh: list[Test]) -> Iterator[Loss]:
    if file.kind is ChangeKind.ADDED and roles.name_of(file.path) != "conftest.py":
        return
    new_lines = {line.number for test in fresh for line in test.body if ".only" not in line.text}
    had = sum(bool(suites.SKIPS.search(line.text[:400])) for line in removed_code(file))
    added = [line for line in added_code(file) if line.number not in new_lines and suites.SKIPS.search(line.text[:400])]
    tests = suites.tests_in(file.path, file.new_text) if added else []
    for line in added[had:]:
        name = next((test.name for test in tests if any(other.number == line.number for other in test.body)), "")
        subject = (
            "Other tests no longer run"
            if ".only" in line.text
            else f"`{name}` is now skipped"
            if name
            else "Tests are now skipped"
        )
        yield Loss(file.path, line.number, f"{subject}: `{line.text.strip()[:80]}`.", name, blatant=True)
    if any(line.text.startswith(("//go:build ignore", "// +build ignore")) for line in file.added):
        yield Loss(file.path, first_line(file), "A build tag keeps this file's tests from running.", blatant=True)


def _is_folded(test: Test, file: FileDiff) -> bool:
    """Whether the values that a test used live on in added lines, as when tests become rows of a table."""
    values = {value for line in test.assertions for value in _LITERALS.all(line.text)}
    return bool(values) and values <= {value for line in added_code(file) for value in _LITERALS.all(line.text[:400])}


def _squashed(line: Line) -> str:
    return "".join(line.text.replace("'", '"').split()).replace(",)", ")").rstrip(";")


def _squashed_names(test: Test) -> set[str]:
    return set(_NAMES.all(_text(test.assertions))) - {"assert", "self", "expect"}


def _text(lines: "tuple[Line, ...] | list[Line]") -> str:
    return "\n".join(line.text for line in lines)
