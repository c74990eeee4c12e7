"""Files under Git LFS: a commit holds pointers, and their content lies beside the repository's objects."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from onrecord.git import Repo

_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\nsize \d+\n"
)
LONGEST_POINTER = 1024
_ATTRIBUTE = "filter=lfs"


def storage(repo: Repo) -> Path:
    return repo.common / "lfs"


def content_file(repo: Repo, oid: str) -> Path:
    return storage(repo) / "objects" / oid[:2] / oid[2:4] / oid


def is_used(repo: Repo, commit: str) -> bool:
    if repo.root == repo.common:
        return repo.attempt("grep", "-qF", _ATTRIBUTE, commit, "--", "*.gitattributes") is not None
    attributes = repo.root / ".gitattributes"
    return storage(repo).exists() or (
        attributes.is_file() and _ATTRIBUTE.encode() in attributes.read_bytes()
    )


def is_pointer(content: bytes) -> bool:
    return bool(_POINTER.fullmatch(content))


def pointed_at(repo: Repo, content: bytes) -> Path | None:
    """None unless the content is a pointer."""
    pointer = _POINTER.fullmatch(content)
    return content_file(repo, pointer[1].decode()) if pointer else None


def oids(repo: Repo, blobs: Iterable[str]) -> dict[str, str]:
    """Those of the blobs that are pointers, each with the name of its content."""
    asked = "".join(f"{blob}\n" for blob in set(blobs)).encode()
    rows = (row.split() for row in repo.run("cat-file", "--batch-check", stdin=asked).splitlines())
    small = [row for row in rows if row[1] == b"blob" and int(row[2]) <= LONGEST_POINTER]
    printed = repo.run("cat-file", "--batch", stdin=b"".join(row[0] + b"\n" for row in small))
    found, end = {}, 0
    for blob, _, size in small:
        start = printed.index(b"\n", end) + 1
        end = start + int(size) + 1
        if pointer := _POINTER.fullmatch(printed[start : end - 1]):
            found[blob.decode()] = pointer[1].decode()
    return found


def files(repo: Repo, commit: str, *, only_checked_out: bool = False) -> dict[str, str]:
    """The commit's files that git would hand to LFS, each with the name of its content."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="onrecord-index-") as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        repo.run("read-tree", "--no-sparse-checkout", commit, env=env)
        rows = (
            row.split(b"\t", 1) for row in repo.run("ls-files", "-sz", env=env).split(b"\0")[:-1]
        )
        blobs = {path: about.split()[1].decode() for about, path in rows}
        asked = b"".join(path + b"\0" for path in blobs)
        said = repo.run("check-attr", "--cached", "-z", "--stdin", "filter", stdin=asked, env=env)
    fields = said.split(b"\0")[:-1]
    named = {
        os.fsdecode(path): blobs[path]
        for path, value in zip(fields[::3], fields[2::3], strict=True)
        if value == b"lfs"
    }
    if only_checked_out:
        named = {path: blob for path, blob in named.items() if (repo.root / path).exists()}
    pointers = oids(repo, named.values()) if named else {}
    return {path: pointers[blob] for path, blob in named.items() if blob in pointers}


def store(repo: Repo, content: bytes) -> bytes:
    """Under the name that its bytes give it, whoever sent them. Returns its pointer."""
    oid = hashlib.sha256(content).hexdigest()
    file = content_file(repo, oid)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f"new-{os.urandom(6).hex()}")
        draft.write_bytes(content)
        draft.replace(file)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    return pointer.encode() if content else b""
