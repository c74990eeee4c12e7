"""The parts of each check that code can decide."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from onrecord.residue.corpus import Corpus, SourceFile
from onrecord.reviews.inspect.dependents import Dependents
from onrecord.reviews.inspect.triggers import Concern, EditedLines, Trigger
from onrecord.turn import ChangeKind

_DESTROYS = re.compile(
    r"(?i:\b(drop (table|column|database|schema)|truncate table)\b|\bdelete from [\w.\"]{1,80} ?;)"
    r"|(?i:^ {0,40}truncate [\w.\"]{1,80} ?;)"
    r"|(?i:\balter table [\w.\"]{1,80} drop (?!constraint|index|key)[\w\"]{1,80}(?= ?[;,]))"
    r"|\b(drop_?(table|column|Table|Column)|remove_column|RemoveField|DeleteModel)\b"
)
_NEEDS_A_DEFAULT = re.compile(
    r"(?i)\badd[ _]column\b.{0,200}(\bnot null\b|nullable=False|null: false)"
)
_UP = re.compile(
    r"\b(def|function|async|func) up(grade)?\b|\bexports\.up\b|\+(goose|migrate) Up|migrate:up"
)
_DOWN = re.compile(
    r"\b(def|function|async|func) down(grade)?\b|\bexports\.down\b|\+(goose|migrate) Down|migrate:down"
)
_EMPTY_DOWN = re.compile(r"def downgrade\(\)[^:\n]{0,20}:\s{1,400}(pass|\.\.\.|raise)")
_REQUIRED_VARIABLE = re.compile(
    r"""(?:os\.environ\[|ENV\.fetch\()["'](\w{1,80})["'][\])](?! *=[^=])"""
)
_LONGEST_SIGNATURE = 2000  # characters
_DEEPEST_BRACKETS = 3  # within a list of parameters


class Risk(Struct, frozen=True, kw_only=True):
    check: Concern
    severity: Literal["critical", "moderate", "informational"]
    file: str
    line: int | None = None
    message: Annotated[str, Meta(min_length=1, max_length=2000)]


def data_risks(
    edits: Sequence[EditedLines], fired: Sequence[Trigger], before: Corpus, after: Corpus
) -> Iterator[Risk]:
    kinds = {(trigger.name, trigger.file) for trigger in fired}
    for edit in edits:
        path = edit.file.path
        if not (source := after.source(path)):
            continue
        if ("migration", path) in kinds or ("schema", path) in kinds:
            yield from _losses(edit, source)
        if ("migration", path) in kinds:
            yield from _no_way_back(edit, source, after)
        if ("environment", path) in kinds:
            yield from _new_variables(edit, before)


def _losses(edit: EditedLines, source: SourceFile) -> Iterator[Risk]:
    if re.search(r"\bdown\.sql$", source.path):
        return
    up, down = _UP.search(source.content), _DOWN.search(source.content)
    undoing = None  # the line from which the migration is reversed
    if down and (not up or up.start() < down.start()):
        undoing = source.outline.line_at(down.start())
    for number, line in edit.added:
        if undoing and number >= undoing:
            return
        if found := _DESTROYS.search(line):
            message = f"`{found[0]}` destroys data that a rollback cannot bring back."
            yield Risk(
                check=Concern.ROLLBACK,
                severity="critical",
                file=source.path,
                line=number,
                message=message,
            )
        if _NEEDS_A_DEFAULT.search(line) and "default" not in line.lower():
            message = "A required column with no default cannot be added to a table that has rows."
            yield Risk(
                check=Concern.SIDE_EFFECTS,
                severity="moderate",
                file=source.path,
                line=number,
                message=message,
            )


def _no_way_back(edit: EditedLines, source: SourceFile, after: Corpus) -> Iterator[Risk]:
    path, code = source.path, source.outline.code
    lone_file = (
        path.endswith(".up.sql")
        and path.removesuffix("up.sql") + "down.sql" not in after.tree.entries
    )
    if (
        lone_file
        or (_UP.search(source.content) and not _DOWN.search(source.content))
        or _EMPTY_DOWN.search(code)
    ):
        yield Risk(
            check=Concern.ROLLBACK,
            severity="moderate",
            file=path,
            message="This migration has no way down.",
        )
    if edit.file.kind is ChangeKind.MODIFIED and re.search(r"(^|/)V?\d+[^/]*$", path):
        message = (
            "An existing migration was edited. Databases that already ran it will not run it again."
        )
        yield Risk(check=Concern.SIDE_EFFECTS, severity="moderate", file=path, message=message)


def _new_variables(edit: EditedLines, before: Corpus) -> Iterator[Risk]:
    read = [
        (number, name) for number, line in edit.added for name in _REQUIRED_VARIABLE.findall(line)
    ]
    before.expect(name for _, name in read)
    for number, name in read:
        if not before.find(name):
            message = f"{name} is new and has no default: it must be set wherever this runs."
            yield Risk(
                check=Concern.SIDE_EFFECTS,
                severity="moderate",
                file=edit.file.path,
                line=number,
                message=message,
            )


def caller_risks(
    edits: Sequence[EditedLines], depending: Sequence[Dependents], before: Corpus, after: Corpus
) -> Iterator[Risk]:
    """Calls that stayed as they were while their function's parameters changed."""
    files = {edit.file.path: edit.file for edit in edits}
    written = {(edit.file.path, line.number) for edit in edits for line in edit.added}
    for entry in depending:
        old = _signatures(before.source(files[entry.file].old_path))
        new = _signatures(after.source(entry.file))
        for use in entry.uses:
            if (use.file, use.line) in written or use.name not in old:
                continue
            if use.name in new and not _compatible(old[use.name], new[use.name]):
                message = (
                    f"The parameters of `{use.name}` changed in {entry.file}, and this use did not."
                )
                yield Risk(
                    check=Concern.DEPENDENCIES,
                    severity="moderate",
                    file=use.file,
                    line=use.line,
                    message=message,
                )


def _signatures(source: SourceFile | None) -> dict[str, list[str]]:
    if source is None:
        return {}
    found = {}
    for name, items in source.defined.items():
        if len(items) == 1 and items[0].kind == "function":
            start = items[0].offset
            head = source.outline.bare_code[start : start + _LONGEST_SIGNATURE].partition("(")[2]
            for _ in range(_DEEPEST_BRACKETS):
                head = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", "", head)
            found[name] = [
                part for part in "".join(head.partition(")")[0].split()).split(",") if part
            ]
    return found


def _compatible(old: list[str], new: list[str]) -> bool:
    """The same parameters, followed by optional ones."""
    was, now = ([re.split("[:=]", part)[0] for part in parts] for parts in (old, new))
    return now[: len(was)] == was and all(
        re.search(r"=|\?|^\*|\.\.\.", part) for part in new[len(old) :]
    )
