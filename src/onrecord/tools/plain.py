"""Check-ins that hold the files themselves, as plain `fossil commit` makes them."""

import fcntl
import os
from collections.abc import Callable

from onrecord import text
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import File

_MODES = {"": b"100644", "x": b"100755", "l": b"120000"}
_PERMISSIONS = {mode: permission for permission, mode in _MODES.items()}


def to_commit(
    repo: Repo, checkin: str, files: dict[str, File], read: Callable[[str], bytes | None]
) -> str:
    """A commit of the check-in's tree, with the same id on every machine."""
    ref = f"refs/onrecord/checkins/{checkin}"
    if found := repo.resolve(ref):
        return found
    comment = f"Check-in {checkin}\n".encode()
    stream = [
        b"commit %s\ncommitter onrecord <onrecord@localhost> 0 +0000\n" % ref.encode(),
        _data(comment),
    ]
    for name, file in files.items():
        if any(part.lower().rstrip(". ") in (".git", "git~1", "") for part in name.split("/")):
            raise BadInput(
                f"The check-in holds {text.one_line(name)!r}, which git must never write.",
                "Remove it.",
            )
        content = read(file.hash)
        if content is None:
            raise Unavailable(
                f"The check-in's file {text.one_line(name)!r} has not arrived.",
                "Sync it, then retry.",
            )
        quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(name))
        stream += [
            b'M %s inline "%s"\n' % (_MODES.get(file.permission, _MODES[""]), quoted),
            _data(content),
        ]
    lock = os.open(repo.common, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # its tests and its audit race to make this commit
        repo.run("fast-import", "--quiet", "--force", stdin=b"".join(stream))
    finally:
        os.close(lock)
    return repo.commit(ref)


def from_commit(
    repo: Repo, base: str, files: dict[str, File], commit: str
) -> tuple[dict[str, File], list[bytes]]:
    """The files of `commit`, given those of `base`, and the contents that are new."""
    files, contents = dict(files), []
    fields = repo.run("diff-tree", "-r", "-z", "--no-renames", base, commit).split(b"\0")
    for change, raw_name in zip(fields[0::2], fields[1::2], strict=False):
        _, mode, _, blob, _ = change.split()
        name = os.fsdecode(raw_name)
        files.pop(name, None)
        if mode in _PERMISSIONS:
            content = repo.run("cat-file", "blob", blob.decode())
            if artifacts.looks_like_artifact(content):
                raise BadInput(
                    f"Fossil would read the file {text.one_line(name)!r} as an artifact, not as a file.",
                    "Remove it, or add a line to it.",
                )
            files[name] = File(artifacts.name(content), _PERMISSIONS[mode])
            contents.append(content)
    return files, contents


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
