"""One examination: what every check reads, and where it writes what it found."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from onrecord.patterns import stems
from onrecord.trees.diff import Diff, FileDiff, lines_of, text_of
from onrecord.witness.evidence import code_lines
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.cues import asks_for_work
from onrecord.witness.reading.places import ProjectPaths
from onrecord.witness.reading.prose import Clause, Mood, clauses_of, spell
from onrecord.witness.report import (
    FROM_AN_OFFER,
    Basis,
    Coverage,
    Fault,
    Finding,
    Section,
    UserTurn,
)

_OPENING = 120  # characters quoted of a turn that holds no clause
MOST_FINDINGS = 20  # of one clause; the rest are counted


class Case:
    def __init__(self, turns: Sequence[UserTurn], diff: Diff) -> None:
        self.turns, self.diff, self.before, self.after = turns, diff, diff.before, diff.after
        self.layout = ProjectPaths(lambda: {**diff.before.entries, **diff.after.entries})
        self.clauses = clauses_of(turns)
        self.findings: list[Fault] = []
        self.coverage: list[Coverage] = []
        self.checked: list[str] = []
        self.unchecked: list[str] = []
        self.skipped: list[str] = []  # why parts of the request were not compared
        self.compared: set[int] = set()  # clauses, by index
        self.explained: set[int] = set()  # those with a line in `skipped`
        self._added: dict[str, frozenset[int]] = {}
        self._removed: dict[str, frozenset[int]] = {}
        self._lines: dict[str, tuple[list[str], list[str]]] = {}
        self._starts: dict[str, list[int]] = {}  # of each hunk, in the old file
        self._counts: dict[tuple[int, int], int] = {}

    @cached_property
    def spoken(self) -> list[Clause]:
        """What the user said in their own voice."""
        return [
            clause for clause in self.clauses if clause.mood not in (Mood.BACKGROUND, Mood.UNREAD)
        ]

    @cached_property
    def task(self) -> Clause:
        """The words to cite where no words speak of the matter: the first request for work."""
        if self.clauses:
            return next(filter(asks_for_work, self.spoken), self.clauses[0])
        number, said = next(
            (number, said)
            for number, turn in enumerate(self.turns, 1)
            if (said := turn.text.strip() or turn.offer)
        )
        return Clause(number, -1, said.partition("\n")[0][:_OPENING], "")

    def files(self, paths: frozenset[str] | None = None) -> Iterator[FileDiff]:
        """The changed files, or those of them among the paths."""
        for file in self.diff.files.values():
            if paths is None or file.path in paths or file.old_path in paths:
                yield file

    def added_lines(self, path: str) -> frozenset[int]:
        if path not in self._added:
            self._added[path] = frozenset(line.number for line in self.diff.added(path))
        return self._added[path]

    def removed_lines(self, old_path: str) -> frozenset[int]:
        if old_path not in self._removed:
            file = self._by_old_path.get(old_path)
            removed = file.removed if file else ()
            self._removed[old_path] = frozenset(line.number for line in removed)
        return self._removed[old_path]

    @cached_property
    def _by_old_path(self) -> dict[str, FileDiff]:
        return {file.old_path: file for file in self.files()}

    def now_at(self, old_path: str, old_line: int) -> tuple[str, int | None]:
        """Where a line of the old tree is in the new one, or where it was taken out."""
        file = self._by_old_path.get(old_path)
        if not file or not file.new_text:
            return (file.path, None) if file else (old_path, old_line)
        if old_path not in self._starts:
            shifts = accumulate(
                (len(hunk.added) - len(hunk.removed) for hunk in file.hunks), initial=0
            )
            self._starts[old_path] = [
                hunk.at - shift for hunk, shift in zip(file.hunks, shifts, strict=False)
            ]
        line = old_line
        if at := bisect_right(self._starts[old_path], old_line):
            hunk, into = file.hunks[at - 1], old_line - self._starts[old_path][at - 1]
            beyond = into - len(hunk.removed)
            if beyond >= 0:
                line = hunk.at + len(hunk.added) + beyond
            else:
                line = hunk.at + min(into, max(len(hunk.added) - 1, 0))
        return file.path, max(1, min(line, len(self.lines(file.path)[1])))

    def lines(self, path: str) -> tuple[list[str], list[str]]:
        """A file of the new tree, without and with its comments."""
        if path not in self._lines:
            content = text_of(self.after, path)
            self._lines[path] = code_lines(path, content), lines_of(content)
        return self._lines[path]

    def land(self, said: Clause, file: str, line: int | None, missed: str | None) -> None:
        """One place that a principle had to reach. `missed` says how it did not."""
        self.coverage.append(
            Coverage(turn=said.turn, quote=said.quote, file=file, line=line, landed=not missed)
        )
        if missed:
            self.find(Section.SCOPE, said, file, line, missed)

    def find(
        self,
        check: Section,
        said: Clause,
        file: str | None,
        line: int | None,
        message: str,
        *,
        sure: bool = True,
        basis: Basis = Basis.RULES,
    ) -> None:
        count = self._counts[check, said.index] = self._counts.get((check, said.index), 0) + 1
        if count == MOST_FINDINGS + 1:
            self.unchecked.append(
                f"{said.cited}: only the first {MOST_FINDINGS} findings are listed"
            )
        if count > MOST_FINDINGS:
            return
        self.findings.append(
            Finding(
                check=check,
                turn=said.turn,
                quote=said.quote,
                file=file,
                line=line,
                message=message + (FROM_AN_OFFER if said.offered else ""),
                sure=sure,
                basis=basis,
            )
        )

    def compare(self, said: Clause, what: str) -> None:
        self.compared.add(said.index)
        self.checked.append(f"{said.cited}: {what}")

    def skip(self, said: Clause, why: str) -> None:
        self.explained.add(said.index)
        self.skipped.append(f"{said.cited}: {why}")


def first_line(file: FileDiff) -> int | None:
    """A line of the new file at which the change can be seen."""
    if not file.hunks or not file.new_text:
        return None
    return min(file.hunks[0].at, file.new_text.removesuffix("\n").count("\n") + 1)


def topic(clauses: Iterable[Clause]) -> set[str]:
    """The words that say what some clauses are about."""
    return significant(" ".join(spell(clause.text) for clause in clauses))


def significant(said: str) -> set[str]:
    return {
        stem for stem in stems(said) if stem not in v.EMPTY and (len(stem) > 2 or stem.isdigit())
    }


def changed_text(file: FileDiff) -> str:
    return "\n".join(line.text for line in (*file.removed, *file.added))


def shares(wanted: set[str], present: set[str]) -> bool:
    """Whether two sets of words have one in common, counting "log" and "logging" as one."""
    starts = {word[:4] for word in present}
    return any(
        word[:4] in starts
        or word[:3] in present
        or (len(word) == 3 and any(start[:3] == word for start in starts))
        for word in wanted
    )
