"""The user's uncommitted work as a commit, made without touching their index or files. Needs only git."""

import os
from pathlib import Path

from onrecord import config
from onrecord.box.workspace.ignored import JUNK, excluding, is_secret, pattern_for
from onrecord.box.workspace.submodules import GITLINK
from onrecord.git import IDENTITY, Repo

LEFT_UNCOMMITTED = "Work as the agent left it"  # the message of a commit that holds such work
_MESSAGE = "Snapshot of uncommitted work"


def snapshot(repo: Repo) -> str:
    """HEAD if nothing is uncommitted; otherwise a commit on top of it. The same content gives the same commit."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-unormal")
    status = repo.run("status", *options)
    entries = os.fsdecode(status).split("\0")[:-1]
    head = entries[0].removeprefix("# branch.oid ")
    if head == "(initial)":
        return repo.commit()  # raises, with the next step
    if all(entry.startswith("# ") for entry in entries):
        return head
    tree = _working_tree(repo, _dirty_submodules(entries))
    head_tree, date = repo.line(
        "show", "-s", "--no-show-signature", "--format=%T %ct", head, "--"
    ).split()
    if tree == head_tree:
        return head
    dates = {f"GIT_{role}_DATE": f"@{date or 0} +0000" for role in ("AUTHOR", "COMMITTER")}
    return repo.line(
        "commit-tree", "--no-gpg-sign", "-p", head, "-m", _MESSAGE, tree, env=IDENTITY | dates
    )


def parent_if_snapshot(commit: bytes) -> str | None:
    """The commit that a snapshot was taken on, given what `git cat-file commit` prints."""
    head, _, message = commit.decode(errors="replace").partition("\n\n")
    parents = [line.split()[1] for line in head.split("\n") if line.startswith("parent ")]
    ours = message.strip() == _MESSAGE and f"<{IDENTITY['GIT_COMMITTER_EMAIL']}>" in head
    return parents[0] if ours and len(parents) == 1 else None


def keep(repo: Repo, commit: str) -> None:
    """Guard a submodule's commit from git's garbage collection: no branch of the outer project does."""
    repo.run("update-ref", f"refs/onrecord/{commit}", commit)


def _dirty_submodules(status: list[str]) -> list[str]:
    """Those with edited or new files. Git marks a submodule S, then its commit, edits and new files."""
    changed = (entry.split(" ", 8) for entry in status if entry.startswith("1 "))
    return [path for _, _, marks, *_, path in changed if marks[0] == "S" and marks[2:] != ".."]


def _private(repo: Repo) -> list[str]:
    """Never taken, even if not ignored: the ledger with its keys, when that is kept inside the project."""
    state = config.home().resolve()
    if not state.is_relative_to(repo.root):
        return []
    return [pattern_for(str(state.relative_to(repo.root)))]


def _working_tree(repo: Repo, dirty_submodules: list[str]) -> str:
    real = Path(repo.line("rev-parse", "--path-format=absolute", "--git-path", "index"))
    temporary = Path(os.environ.get("TMPDIR") or "/tmp").absolute()
    index = temporary / f"onrecord-index-{os.urandom(8).hex()}"
    env = {"GIT_INDEX_FILE": str(index)}
    try:
        if real.exists():
            written = real.stat()
            index.write_bytes(real.read_bytes())
            # Git rereads files as new as its index.
            os.utime(index, ns=(written.st_atime_ns, written.st_mtime_ns))
        repo.run("-c", "core.safecrlf=false", "add", "--update", env=env)
        new = repo.run("ls-files", "-z", "--others", *excluding(*JUNK, *_private(repo)), env=env)
        files = b"".join(
            name + b"\0"
            for name in new.split(b"\0")[:-1]
            if not name.endswith(b"/") and not is_secret(os.fsdecode(name))  # or another repository
        )
        if files:
            add = ("update-index", "--add", "--remove", "-z", "--stdin")
            repo.run("-c", "core.safecrlf=false", *add, stdin=files, env=env)
        for path in dirty_submodules:
            inner = Repo.find(repo.root / path)
            keep(inner, commit := snapshot(inner))
            repo.run("update-index", "--cacheinfo", GITLINK, commit, path, env=env)
        return repo.line("write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)
