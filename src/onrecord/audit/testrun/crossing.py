"""The two crossed trees of a change: the new code with the old tests, and the old code with the new tests.

Test files are tests, helpers, fixtures, snapshots, expected files, the runners' settings, a script that the command
names, and a file that only tests mention. A manifest, a Makefile or a Rust module is taken apart, so that only its
test sections cross over. Doc tests, and Rust tests nested in another inline module, cannot be parted from their code.
"""

import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from msgspec import Struct

from onrecord.git import IDENTITY, Repo
from onrecord.trees import roles, testside

_NO_FILE = "000000"
_PLAIN_FILES = ("100644", "100755", _NO_FILE)


class _Version(Struct, frozen=True):
    mode: str
    blob: str


class Crossing:
    def __init__(self, repo: Repo, before: str, after: str, command: str, folder: str) -> None:
        """`command` is the test command, and `folder` is where it runs."""
        self._repo, self._before, self._after = repo, before, after
        self._old_tests: dict[str, _Version] = {}  # what to put in the new tree
        self._new_tests: dict[str, _Version] = {}  # and in the old one
        self.added: list[str] = []
        self.source_files: list[str] = []  # that changed, and could not be taken apart
        for path, old, new in self._changes():
            if old.mode == _NO_FILE:
                self.added.append(path)
            if testside.is_wholly_tests(path, command, folder) or self._serves_tests(path, old):
                self._old_tests[path], self._new_tests[path] = old, new
            elif not self._take_apart(path, old, new):
                self.source_files.append(path)

    @property
    def test_files(self) -> tuple[str, ...]:
        """Those that changed."""
        return tuple(self._old_tests)

    @cached_property
    def new_code_with_old_tests(self) -> str:
        return self._commit(self._after, self._old_tests)

    @cached_property
    def old_code_with_new_tests(self) -> str:
        return self._commit(self._before, self._new_tests)

    def _changes(self) -> Iterator[tuple[str, _Version, _Version]]:
        listed = self._repo.run("diff-tree", "-r", "-z", "--no-renames", self._before, self._after)
        fields = os.fsdecode(listed).split("\0")[:-1]
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = about.removeprefix(":").split()
            yield path, _Version(old_mode, old_blob), _Version(new_mode, new_blob)

    def _serves_tests(self, path: str, old: _Version) -> bool:
        """A helper or a file of answers, wherever it lies, that the base's tests name and its code does not."""
        if old.mode not in _PLAIN_FILES or old.mode == _NO_FILE:
            return False
        if not testside.looks_like_support(path, lambda: self._content(old)):
            return False
        stem = PurePosixPath(path).stem
        found = self._repo.attempt("grep", "-lzIwF", "-e", stem, self._before) or b""
        users = [name.partition(":")[2] for name in os.fsdecode(found).split("\0")[:-1]]
        users = [user for user in users if user != path and not roles.is_doc(user)]
        # A test that is named after a file tests it.
        is_tested = any(stem in PurePosixPath(user).stem for user in users)
        return bool(users) and all(map(roles.is_test, users)) and not is_tested

    def _take_apart(self, path: str, old: _Version, new: _Version) -> bool:
        """Cross a file that holds both code and tests. Returns whether its tests changed."""
        is_plain = old.mode in _PLAIN_FILES and new.mode in _PLAIN_FILES
        if not (is_plain and testside.may_hold_tests(path)):
            return False
        was, now = self._content(old), self._content(new)
        with_old_tests = testside.with_tests_of(path, code=now, tests=was)
        with_new_tests = testside.with_tests_of(path, code=was, tests=now)
        if with_old_tests is None or with_new_tests is None:
            return False
        # Half a manifest is no use where the code has none, so the whole of the other side's stands in.
        self._old_tests[path] = old if new.mode == _NO_FILE else self._store(new, with_old_tests)
        self._new_tests[path] = new if old.mode == _NO_FILE else self._store(old, with_new_tests)
        return True

    def _content(self, version: _Version) -> bytes:
        return b"" if version.mode == _NO_FILE else self._repo.run("cat-file", "blob", version.blob)

    def _store(self, like: _Version, content: bytes) -> _Version:
        return _Version(like.mode, self._repo.line("hash-object", "-w", "--stdin", stdin=content))

    def _commit(self, code: str, tests: dict[str, _Version]) -> str:
        """A commit on no branch, which git will collect in time. A mode of zero deletes a path."""
        rows = "".join(f"{it.mode} {it.blob}\t{path}\0" for path, it in tests.items())
        with tempfile.TemporaryDirectory(prefix="onrecord-index-") as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self._repo.run("read-tree", code, env=index)
            self._repo.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=index)
            tree = self._repo.line("write-tree", "--missing-ok", env=index)
        return commit_of_tree(self._repo, tree, code, "Code and tests from two sides of a change")


def commit_of_tree(repo: Repo, tree: str, parent: str | None, message: str) -> str:
    parents = ["-p", parent] if parent else []
    return repo.line("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree, env=IDENTITY)
