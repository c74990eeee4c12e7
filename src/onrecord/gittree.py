"""Git's trees as the checks read them: a commit, what is staged, or the working tree.

The last two are written as tree objects through a copy of the index, so the user's own index is never touched.
"""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path

from onrecord import git, limits
from onrecord.errors import BadInput
from onrecord.git import GitError, Repo, is_whole_id
from onrecord.trees.diff import SUBMODULE, Diff, Entry, holding

_KEPT = 64 * limits.MB  # of file content, for each tree
_PATTERN = 8 * limits.KB  # of words in one search; PCRE refuses a much larger pattern
# UTF-16 text, which git cannot search: it is decoded and searched here.
_WIDE = rb"^\xff\xfe|^\xfe\xff"
_LONGEST_KEY = 200  # characters of a word that git searches for; the whole is then looked for here
_GREP = (
    *("-c", "grep.fullName=true", "-c", "submodule.recurse=false"),
    *("grep", "--no-color", "-a", "-l", "-z"),
)
_ADD = ("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "-A")


class GitTree:
    """A `Tree` that reads a file only when asked. Its git processes end with it, or at `close`."""

    def __init__(self, repo: Repo, revision: str) -> None:
        self.repo, self.revision = repo, revision
        self._contents, self._sizes = _CatFile(repo, "--batch"), _CatFile(repo, "--batch-check")
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        listing = _remembered_listing if is_whole_id(self.revision) else _listing
        return listing(self.repo, self.revision)

    def read(self, path: str) -> bytes | None:
        if (content_id := self._blob(path)) is None:
            return None
        if (data := self._kept.get(content_id)) is None:
            _, data = self._contents.ask(content_id)
            if len(data) <= min(self._room, limits.FILE):
                self._kept[content_id] = data
                self._room -= len(data)
        return data

    def size(self, path: str) -> int:
        if (content_id := self._blob(path)) is None:
            return 0
        if content_id in self._kept:
            return len(self._kept[content_id])
        return self._sizes.ask(content_id)[0]

    def search(self, words: Iterable[str], *, ignore_case: bool = False) -> list[str]:
        wanted = sorted({word for word in words if word})
        keys = sorted({_ascii_part(word) for word in wanted})
        if b"" in keys:
            return holding(self, self.entries, wanted, ignore_case)
        candidates = {path for batch in _batches(keys) for path in self._grep(batch, ignore_case)}
        return holding(self, candidates, wanted, ignore_case)

    def close(self) -> None:
        self._contents.close()
        self._sizes.close()

    def _blob(self, path: str) -> str | None:
        entry = self.entries.get(path)
        return entry.id if entry and entry.mode != SUBMODULE else None

    def _grep(self, keys: list[bytes], ignore_case: bool) -> list[str]:
        # One alternation is scanned once, where -F scans once for each word. Not every git is built with PCRE.
        alternation = b"|".join(
            [_WIDE, *(b"\\Q%b\\E" % key.replace(b"\\E", b"\\E\\\\E\\Q") for key in keys)]
        )
        for flag, patterns in (
            ("-P", alternation),
            ("-F", b"\n".join([b"\xff\xfe", b"\xfe\xff", *keys])),
        ):
            case = "--ignore-case" if ignore_case else "--no-ignore-case"
            command = ["git", *_GREP, flag, case, "-f", "-", self.revision, "--"]
            done = subprocess.run(
                command,
                cwd=self.repo.root,
                input=patterns,
                capture_output=True,
                env=git.environment(),
            )
            if done.returncode in (0, 1):
                return [
                    row[len(self.revision) + 1 :] for row in _name(done.stdout).split("\0")[:-1]
                ]
        raise GitError(
            f"git grep failed: {_name(done.stderr)[:400].strip()}", "Check the repository: git fsck"
        )


def _listing(repo: Repo, revision: str) -> Mapping[str, Entry]:
    entries = {}
    for row in _name(repo.run("ls-tree", "-r", "-z", "--full-tree", revision)).split("\0")[:-1]:
        about, _, path = row.partition("\t")
        mode, _, content_id = about.split(" ")
        entries[path] = Entry(content_id, mode)
    return entries


# The witness and then guard read the two sides of one change, and listing a large project is most of their work.
_remembered_listing = lru_cache(maxsize=2)(_listing)


def _name(raw: bytes) -> str:
    """Undecodable bytes are spelt out, so that names stay distinct and fit in JSON."""
    return raw.decode(errors="backslashreplace")


def _ascii_part(word: str) -> bytes:
    """The longest part of a word whose bytes are the same whatever the file's encoding and line ends."""
    return max(re.split("[^ -~]", word), key=len)[:_LONGEST_KEY].encode()


def _batches(keys: list[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    length = 0
    for key in keys:
        if length > _PATTERN:
            yield batch
            batch, length = [], 0
        batch.append(key)
        length += len(key) + 4
    if batch:
        yield batch


class _CatFile:
    """One `git cat-file`, started at the first question."""

    def __init__(self, repo: Repo, mode: str) -> None:
        self._root, self._mode = repo.root, mode
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def ask(self, content_id: str) -> tuple[int, bytes]:
        with self._lock:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                process.stdin.write(content_id.encode() + b"\n")
                process.stdin.flush()
            header = process.stdout.readline().split()
            if len(header) != 3:
                raise GitError(
                    f"git cannot read object {content_id}.", "Check the repository: git fsck"
                )
            size = int(header[2])
            return size, process.stdout.read(size + 1)[:-1] if self._mode == "--batch" else b""

    def close(self) -> None:
        if self._process:
            self._finish()
            self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        self._process = subprocess.Popen(
            ["git", "cat-file", self._mode],
            cwd=self._root,
            env=git.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._finish = weakref.finalize(self, _end, self._process)
        return self._process


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def between(repo: Repo, before: str, after: str) -> Diff:
    """The difference between two commits or trees."""
    return Diff(GitTree(repo, before), GitTree(repo, after))


def empty_tree(repo: Repo) -> str:
    return repo.line("hash-object", "-t", "tree", "--stdin")


def base_of(repo: Repo, revision: str | None = None) -> str:
    """The commit that was named, or else HEAD, which before the first commit is the empty tree."""
    if revision not in (None, "HEAD"):
        return repo.commit(revision)
    return repo.resolve("HEAD") or empty_tree(repo)


def staged_tree(repo: Repo) -> str:
    """The id of the tree that `git commit` would record. Inside a hook, that is the index in GIT_INDEX_FILE."""
    with _index_copy(repo) as env:
        if (tree := repo.attempt("write-tree", env=env)) is not None:
            return tree.decode().strip()
        if repo.run("ls-files", "--unmerged", env=env):
            raise BadInput(
                "Some files have unresolved conflicts.", "Resolve them and `git add` them."
            )
        return repo.line("write-tree", env=env)


def working_tree(repo: Repo) -> str:
    """The id of the tree that the files on disk make. New files count, and ignored ones do not."""
    with _index_copy(repo) as env:
        rows = repo.run("ls-files", "-v", "-z", env=env).split(b"\0")
        if assumed := b"".join(row[2:] + b"\0" for row in rows if row[:1].islower()):
            repo.run(
                "update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=assumed, env=env
            )
        # git refuses a nested repository that has no commit.
        if repo.attempt(*_ADD, env=env) is None:
            listing = repo.run("ls-files", "--others", "--exclude-standard", "-z", env=env)
            others = listing.split(b"\0")
            nested = [
                f":(exclude,literal){os.fsdecode(path)}" for path in others if path.endswith(b"/")
            ]
            repo.run(*_ADD, "--", ".", *nested, env=env)
        return repo.line("write-tree", env=env)


@contextmanager
def _index_copy(repo: Repo) -> Iterator[dict[str, str]]:
    index = repo.root / repo.line("rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory(prefix="onrecord-index-") as folder:
        copy = Path(folder) / "index"
        with suppress(FileNotFoundError):
            # The copy keeps its time, by which git knows the entries that it must look at again.
            shutil.copy2(index, copy)
        yield {"GIT_INDEX_FILE": str(copy)}
