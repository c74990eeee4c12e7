"""Writing a commit's files into a folder, with a git that has none of the user's settings.

The commit may be an agent's, so its .gitattributes must find no filter to run but LFS's, and LFS must fetch nothing.
"""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct

from onrecord import system, text
from onrecord.box.plan import Layer
from onrecord.box.workspace import ignored, lfs
from onrecord.errors import Unavailable
from onrecord.git import GitError, Repo

_NAMED = 5  # files in one message
_LFS_FILTER = ('[filter "lfs"]', "process = git-lfs filter-process", "required = true")


class CheckoutShape(Struct, frozen=True, kw_only=True):
    """What decides a checkout's files, besides its commit."""

    partial: bool = False  # a partial clone, which lacks some objects
    sparse: str = ""  # the patterns of the files that a sparse, partial clone has
    cone: bool = False  # how git reads those
    lfs: bool = False
    pointers: tuple[str, ...] = ()  # files under LFS whose content the user has not fetched either


def shape_of(repo: Repo, commit: str, settings: dict[str, str]) -> CheckoutShape:
    """`settings` are the user's, for git."""
    is_partial = any(key.endswith((".promisor", ".partialclone")) for key in settings)
    sparse = ""
    if is_partial and settings.get("core.sparsecheckout") == "true":
        patterns = repo.root / repo.line("rev-parse", "--git-path", "info/sparse-checkout")
        sparse = os.fsdecode(patterns.read_bytes()) if patterns.exists() else ""
    uses_lfs = lfs.is_used(repo, commit)
    return CheckoutShape(
        partial=is_partial,
        sparse=sparse,
        cone=bool(sparse) and settings.get("core.sparsecheckoutcone") == "true",
        lfs=uses_lfs and bool(shutil.which("git-lfs")),
        pointers=_unfetched(repo, commit, is_sparse=bool(sparse)) if uses_lfs else (),
    )


def git_files(shape: CheckoutShape, commit: str) -> dict[str, str]:
    """Those of a .git that suits the shape, but for HEAD."""
    lines = ["[core]", "repositoryformatversion = 1", "bare = false"]
    if shape.sparse:
        lines += ["sparseCheckout = true", f"sparseCheckoutCone = {shape.cone}"]
    lines += ["[gc]", "auto = 0", "[maintenance]", "auto = 0"]
    if len(commit) == 64:
        lines += ["[extensions]", "objectformat = sha256"]
    if shape.partial:  # so that git expects objects to be missing; there is nowhere to fetch from
        lines += ['[remote "origin"]', "promisor = true", "url = /dev/null"]
    if shape.lfs:
        lines += [*_LFS_FILTER, "[lfs]", "url = file:///dev/null"]
    files = {"config": "\n".join(lines) + "\n"}
    if shape.sparse:
        files["info/sparse-checkout"] = shape.sparse
    if shape.pointers:
        patterns = (ignored.pattern_for(path).replace("\\ ", "?") for path in shape.pointers)
        files["info/attributes"] = "".join(f"{pattern} -filter\n" for pattern in patterns)
    return files


def write_git(folder: Path, files: dict[str, str]) -> None:
    (folder / "refs").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(content))


class Unpacker(Struct, frozen=True):
    repo: Repo  # the user's, which has the objects
    tree: Path
    git: Path  # holds the index, and what `git_files` gave
    layer: Layer | None = None  # that `tree` lies in

    def run(self, *args: str, index: Path | None = None) -> bytes:
        env = {
            "GIT_DIR": str(self.git),
            "GIT_WORK_TREE": str(self.tree),
            "GIT_INDEX_FILE": str(index or self.git / "index"),
            "GIT_OBJECT_DIRECTORY": str(self.repo.common / "objects"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": "checkout.workers",
            "GIT_CONFIG_VALUE_0": "0",
            "GIT_CONFIG_KEY_1": "lfs.storage",
            "GIT_CONFIG_VALUE_1": str(lfs.storage(self.repo)),
            "GIT_LFS_SKIP_SMUDGE": "0",
        }
        return Repo(self.tree, self.git).run(*args, env=env, before_start=self._way_in())

    def unpack(self, commit: str) -> None:
        try:
            self.run("read-tree", "--reset", "-u", commit)
        except GitError as error:
            advice = (
                "Check the free space. "
                "In a partial clone, check that commit out once, so that git fetches its files."
            )
            raise Unavailable(f"Cannot copy the project: {error.cause}", advice) from None

    def move(self, old: str, new: str) -> None:
        """From one commit to another, looking only at the files that differ."""
        try:
            self.run("read-tree", "-m", "-u", old, new)
        except GitError:  # a file's status is not as the index has it
            self.unpack(new)

    def _way_in(self) -> Callable[[], None] | None:
        if self.layer is None:
            return None
        from onrecord.box.sandbox import namespaces

        return partial(namespaces.enter, self.layer.namespace)


def _unfetched(repo: Repo, commit: str, *, is_sparse: bool) -> tuple[str, ...]:
    """The files that stay pointers, as they are for the user. Any other must have its content."""
    named = lfs.files(repo, commit, only_checked_out=is_sparse)
    absent = [path for path, oid in named.items() if not lfs.content_file(repo, oid).exists()]
    if len(absent) < len(named) and not shutil.which("git-lfs"):
        raise Unavailable(
            f"The project has files under Git LFS ({_some(sorted(named.keys() - absent))}), "
            "and git-lfs is not installed.",
            f"Install it: {system.install_command('git-lfs')}",
        )
    if absent and repo.root == repo.common:
        raise Unavailable(
            f"This node lacks the content of files under Git LFS: {_some(absent)}.",
            "Run `git lfs pull` in your checkout, and send the run again.",
        )
    return tuple(absent)


def _some(paths: list[str]) -> str:
    shown = [text.one_line(path) for path in paths[:_NAMED]]
    return ", ".join([*shown, "…"] if len(paths) > _NAMED else shown)
