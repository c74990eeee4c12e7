"""Finding logs: in a folder, or a project's in each agent's usual places. Whatever cannot be read is named.

Every agent here keeps its logs under the home folder, by the same names on Linux, macOS and Windows.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

from msgspec.structs import replace

from onrecord import project, text
from onrecord.logs import files, places
from onrecord.logs.formats import Format, Log, Unsupported

Note = Callable[[str], None]

_LOG_SUFFIXES = (".jsonl", ".ndjson", ".zst", ".db", ".sqlite", ".sqlite3")
_SUFFIXES = (*_LOG_SUFFIXES, ".json", ".log", ".txt")
_NEVER_ENTERED = frozenset({".git", "node_modules", ".venv", "__pycache__", "tool-results"})
_UNREAD_LISTED = 20  # logs, each with its reason
_NAMES_LISTED = 3  # of files that share one reason
_CLAUDE_NAME = 200  # characters of a project's path that Claude Code keeps in its folder's name


def in_folder(folder: Path, note: Note) -> list[Log]:
    candidates, others = [], []
    for path in _walk(folder, note):
        if path.suffix.lower() in _SUFFIXES and path.is_file():
            candidates.append(path)
        else:
            others.append(path)
    logs, unknown = _read(candidates, note)
    if others := unknown + others:
        names = _some([path.name for path in others])
        note(f"{folder}: skipped {text.count(len(others), 'file')} that held no log ({names}).")
    return logs


def of_project(folder: Path, note: Note) -> list[Log]:
    """The sessions that started in the folder's project: its git repository, or else the folder."""
    root = project.root(folder)
    gemini = dict(_gemini_chats(folder, root))
    logs, unknown = _read(sorted({*gemini, *_stored(root)}, key=_age), note)
    logs = [replace(log, cwd=gemini.get(log.path, log.cwd)) for log in logs if log.parent is None]
    # A transcript that names no folder has no message either.
    homeless = [log.path for log in logs if not log.cwd and log.format is not Format.CLAUDE]
    if unplaced := [str(path) for path in unknown + homeless]:
        note(
            f"Skipped {text.count(len(unplaced), 'log')} whose project is not known "
            f"({_some(unplaced)}). Name a log to check it."
        )
    return [log for log in logs if log.cwd and is_within(log.cwd, root)]


def is_within(cwd: str, root: PurePath) -> bool:
    """Whether a folder, as a log spells it, lies in the project. Codex may write Windows's long form."""
    return type(root)(cwd.removeprefix("\\\\?\\")).is_relative_to(root)


def _stored(root: Path) -> Iterator[Path]:
    """Folder names are lossy (/a/b-c and /a/b/c share one), so each log's own word decides afterwards."""
    named = re.sub(r"[^A-Za-z0-9]", "-", str(root))
    yield from places.claude_home().glob(f"projects/{named[:_CLAUDE_NAME]}*/*.jsonl")
    for name in ("sessions", "archived_sessions"):
        for pattern in ("*.jsonl", "*.jsonl.zst"):
            yield from (places.codex_home() / name).rglob(pattern)

    copilot = places.folder("COPILOT_HOME", "~/.copilot") / "session-state"
    yield from (*copilot.glob("*/events.jsonl"), *copilot.glob("*.jsonl"))

    pi = places.folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"
    pi = places.folder("PI_CODING_AGENT_SESSION_DIR", str(pi))
    for sessions in (pi, Path.home() / ".omp/agent/sessions"):
        yield from (*sessions.glob("*.jsonl"), *sessions.glob("*/*.jsonl"))

    opencode = places.folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    chosen = opencode / os.environ.get("OPENCODE_DB", "")
    stores = [*opencode.glob("opencode*.db"), *filter(Path.is_file, [chosen])]
    yield from stores or opencode.glob("storage/session/*/*.json")

    # These two have no reader, and are looked for so that they can be named.
    yield from places.folder("QWEN_HOME", "~/.qwen").glob(f"projects/{named}/chats/*.jsonl")
    cursor = Path.home() / ".cursor/projects" / re.sub("-+", "-", named).strip("-")
    yield from cursor.glob("agent-transcripts/**/*.jsonl")


def _gemini_chats(folder: Path, root: Path) -> Iterator[tuple[Path, str]]:
    """Each chat with its folder, which is in a file beside the chats. Older versions give only its hash."""
    hashes = {
        hashlib.sha256(os.fsencode(place)).hexdigest(): str(place) for place in (folder, root)
    }
    for chats in places.folder("GEMINI_CLI_HOME", "~").glob(".gemini/tmp/*/chats"):
        try:
            cwd = text.decode(chats.with_name(".project_root").read_bytes()).strip()
        except OSError:
            cwd = hashes.get(chats.parent.name, "")
        if cwd and is_within(cwd, root):
            for pattern in ("session-*.json", "session-*.jsonl"):
                yield from ((path, cwd) for path in chats.glob(pattern))


def _read(paths: list[Path], note: Note) -> tuple[list[Log], list[Path]]:
    """The logs in these files, and the files that are not worth a note each: they are empty or need be no log."""
    logs: list[Log] = []
    unknown, unread = [], []
    for path in _current(paths):
        try:
            if (held := files.logs_in(path)) is not None:
                logs += held
            elif path.suffix.lower() in _LOG_SUFFIXES and path.stat().st_size:
                unread.append(f"{path} is in no format that onrecord knows, and was skipped.")
            else:
                unknown.append(path)
        except Unsupported as error:
            unread.append(str(error))
        except OSError as error:
            unread.append(f"Cannot read {path}: {error.strerror}.")
    for message in unread[:_UNREAD_LISTED]:
        note(message)
    if more := unread[_UNREAD_LISTED:]:
        note(f"{text.count(len(more), 'more file')} could not be read.")
    return logs, unknown


def _current(paths: list[Path]) -> Iterable[Path]:
    """Resuming leaves an older copy beside the log: Codex's compressed one, or Gemini CLI's document."""
    plain = [path for path in paths if path.suffix == ".jsonl"]
    older = {path.with_suffix(".jsonl.zst") for path in plain}
    older |= {path.with_suffix(".json") for path in plain if path.parent.name == "chats"}
    return (path for path in paths if path not in older)


def _walk(folder: Path, note: Note) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        note(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(set(folders) - _NEVER_ENTERED)
        yield from (Path(parent, name) for name in sorted(names))


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_LISTED]) + (", …" if len(names) > _NAMES_LISTED else "")


def _age(path: Path) -> tuple[float, Path]:
    try:
        return path.stat().st_mtime, path
    except OSError:
        return 0, path
