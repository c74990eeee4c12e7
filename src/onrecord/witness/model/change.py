"""The change as a model reads it: numbered as it must cite, and split into parts that fit. Nothing is cut unsaid."""

import json
from collections.abc import Iterator

from onrecord import text
from onrecord.trees import roles
from onrecord.trees.diff import Diff, FileDiff, lines_of
from onrecord.turn import ChangeKind

PART = 120_000  # characters in one question
PARTS = 8  # the files beyond them are listed as unchecked
CONTEXT = 5  # unchanged lines on each side of a change
_ROW = 2_000  # characters; a longer line goes on in further rows
_NAMED = 300  # changed files named in each part
_OF_A_DELETED_FILE = 60  # lines
_LEGEND = "Numbers are lines of the file as it is now; + is added and - removed."
_ONE_PART = "This is part {} of {} of the diff. What it does not show may be in another part, and is undecidable."


def parts_of(diff: Diff) -> tuple[list[str], list[str]]:
    """The parts, of which there is at least one, and the changed files that they do not hold in full."""
    parts: list[list[str]] = [[]]
    size = 0
    # Code first, so that what is left out of a very large change is its data and documents.
    files = sorted(
        diff.files.values(), key=lambda file: roles.extension(file.path) not in roles.CODE
    )
    for at, file in enumerate(files):
        title = f"=== {_title(file)}"
        for row in (title, *_rows(diff, file)):
            if size + len(row) > PART:
                if len(parts) == PARTS:
                    return _opened(parts, diff), [rest.path for rest in files[at:]]
                parts.append([] if row is title else [f"{title}, continued"])
                size = 0
            parts[-1].append(row)
            size += len(row) + 1
    return _opened(parts, diff), []


def why_hidden(path: str) -> str | None:
    """Why a file's lines are never sent to a model, if they are not."""
    if roles.is_lock(path):
        return "a lock file"
    name = roles.name_of(path)
    is_sample = name.endswith(("example", "sample", "template", "dist"))
    if (name.startswith(".env") and not is_sample) or roles.extension(path) in ("pem", "key"):
        return "it may hold secrets"
    return None


def _opened(parts: list[list[str]], diff: Diff) -> list[str]:
    if not diff.files:
        return ["No file was changed."]
    if len(parts) == 1:
        return ["\n".join([_LEGEND, *parts[0]])]
    named = ", ".join(_title(file) for file in list(diff.files.values())[:_NAMED])
    if len(diff.files) > _NAMED:
        named += f", and {len(diff.files) - _NAMED:,} more"
    return [
        "\n".join(
            [_ONE_PART.format(number, len(parts)), f"All changed files: {named}.", _LEGEND, *rows]
        )
        for number, rows in enumerate(parts, 1)
    ]


def _title(file: FileDiff) -> str:
    return f"{json.dumps(file.path, ensure_ascii=False)} ({file.kind.value})"


def _rows(diff: Diff, file: FileDiff) -> Iterator[str]:
    if file.old_path != file.path:
        yield f"(was {json.dumps(file.old_path, ensure_ascii=False)})"
    old, new = diff.before.entries.get(file.old_path), diff.after.entries.get(file.path)
    if old and new and old.mode != new.mode:
        yield f"(its mode went from {old.mode} to {new.mode})"
    if why := file.unread or why_hidden(file.path):
        yield f"(not shown: {why})"
    elif file.kind is ChangeKind.DELETED:
        for line in file.removed[:_OF_A_DELETED_FILE]:
            yield from _wrapped("- ", line.text)
        if (more := len(file.removed) - _OF_A_DELETED_FILE) > 0:
            yield f"(and {text.count(more, 'more line')})"
    else:
        yield from _hunks(file)


def _hunks(file: FileDiff) -> Iterator[str]:
    lines = lines_of(file.new_text)
    next_starts = [*(hunk.at for hunk in file.hunks[1:]), len(lines) + 1]
    shown = 0
    for hunk, next_start in zip(file.hunks, next_starts, strict=False):
        for number in range(max(shown + 1, hunk.at - CONTEXT), hunk.at):
            yield from _wrapped(f"{number}  ", lines[number - 1])
        for line in hunk.removed:
            yield from _wrapped("- ", line.text)
        for line in hunk.added:
            yield from _wrapped(f"{line.number} + ", line.text)
        shown = hunk.at + len(hunk.added) - 1
        for number in range(shown + 1, min(shown + CONTEXT + 1, next_start)):
            yield from _wrapped(f"{number}  ", lines[number - 1])
            shown = number


def _wrapped(mark: str, line: str) -> Iterator[str]:
    yield mark + line[:_ROW]
    for start in range(_ROW, len(line), _ROW):
        yield f"(the same line) {line[start : start + _ROW]}"
