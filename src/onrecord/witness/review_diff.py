"""The change as a model reads it: numbered as it must cite, and split into parts that fit. Nothing is cut unsaid."""

import json
from collections.abc import Iterator

from onrecord import text
from onrecord.trees import roles
from onrecord.trees.diff import Diff, FileDiff, lines_of
from onrecord.witness.evidence import added_code

PART = 60_000  # characters in one question
PARTS = 20  # the files beyond them are listed as unchecked
_LINE = 2_000
_CONTEXT = 6
_NAMED = 300  # changed files named in each part
_LEGEND = "The diff. Numbers are lines of the file in `after`; + is added, - removed, and +# an added comment."


def parts_of(diff: Diff) -> tuple[list[str], list[str]]:
    """The parts, of which there is at least one, and notes on what no part holds."""
    parts: list[list[str]] = [[]]
    unsent: list[str] = []
    size = 0
    for file in diff.files.values():
        title = f"=== {json.dumps(file.path)} ({file.kind.value})"
        for row in (title, *_rows(file)) if not unsent else ():
            if size + len(row) > PART and len(parts) == PARTS:
                unsent.append(file.path)
                break
            if size + len(row) > PART:
                parts.append([] if row is title else [f"{title}, continued"])
                size = 0
            parts[-1].append(row)
            size += len(row) + 1
        if unsent and unsent[-1] != file.path:
            unsent.append(file.path)
    names = [
        f"{json.dumps(file.path)} ({file.kind.value})"
        for file in list(diff.files.values())[:_NAMED]
    ]
    more = f", and {len(diff.files) - _NAMED} more" if len(diff.files) > _NAMED else ""
    opening = f"Changed files: {', '.join(names) or 'none'}{more}.\n"
    if len(parts) > 1:
        opening += (
            "This is one part of the diff. Look in `after` before you call anything absent.\n"
        )
    notes = (
        [f"model: the diff was too large from {unsent[0]} on, {text.count(len(unsent), 'file')}"]
        if unsent
        else []
    )
    return [f"{opening}\n{_LEGEND}\n" + "\n".join(rows) for rows in parts], notes


def _rows(file: FileDiff) -> Iterator[str]:
    if file.old_path != file.path:
        yield f"(was {json.dumps(file.old_path)})"
    if file.unread or roles.is_lock(file.path):
        yield f"(not shown: {file.unread or 'a lock file'})"
        return
    lines, code = lines_of(file.new_text), {line.number for line in added_code(file)}
    shown = 0
    for hunk, following in zip(
        file.hunks, [*(hunk.at for hunk in file.hunks[1:]), len(lines) + 1], strict=False
    ):
        for number in range(max(shown + 1, hunk.at - _CONTEXT), hunk.at):
            yield from _wrapped(f"{number}  ", lines[number - 1])
        for line in hunk.removed:
            yield from _wrapped("- ", line.text)
        for line in hunk.added:
            comment = line.number not in code and line.text.strip()
            yield from _wrapped(f"{line.number} +{'#' if comment else ''} ", line.text)
        shown = hunk.at + len(hunk.added) - 1
        for number in range(shown + 1, min(shown + _CONTEXT + 1, following)):
            yield from _wrapped(f"{number}  ", lines[number - 1])
            shown = number


def _wrapped(mark: str, line: str) -> Iterator[str]:
    yield mark + line[:_LINE]
    for start in range(_LINE, len(line), _LINE):
        yield f"(the same line) {line[start : start + _LINE]}"
