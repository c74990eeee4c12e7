"""The user's uncommitted work as a commit, made without touching their index or files. Needs only git."""

import os
from pathlib import Path

from onrecord import config
from onrecord.box.workspace.ignored import JUNK, excluding, is_secret, pattern_for
from onrecord.box.workspace.submodules import GITLINK as GITLINK
from onrecord.git import IDENTITY, Repo

_MESSAGE = "Snapshot of uncommitted work"


def snapshot(repo: Repo) -> str:
    """HEAD if nothing is uncommitted; otherwise a commit on top of it. The same content gives the same commit."""
    status = repo.run(
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "-unormal",
    )
    entries = os.fsdecode(status).split("\0")[:-1]
    head = entries[0].removeprefix("# branch.oid ")
    if head == "(initial)":
        return repo.commit()  # raises, with the next step
    if all(entry.startswith("# ") for entry in entries):
        return head
    changed = [entry.split(" ", 8) for entry in entries if entry.startswith("1 ")]
    tree = _working_tree(
        repo, [fields[8] for fields in changed if fields[2][0] == "S" and fields[2][2:] != ".."]
    )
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


def _private(repo: Repo) -> list[str]:
    """Never taken, even if not ignored: the ledger with its keys, when that is kept inside the project."""
    state = config.home().resolve()
    if not state.is_relative_to(repo.root):
        return []
    return [pattern_for(str(state.relative_to(repo.root)))]


def _working_tree(repo: Repo, dirty_submodules: list[str]) -> str:
    real = Path(repo.line("rev-parse", "--path-format=absolute", "--git-path", "index"))
    index = (
        Path(os.environ.get("TMPDIR") or "/tmp").absolute()
        / f"onrecord-index-{os.urandom(8).hex()}"
    )
    env = {"GIT_INDEX_FILE": str(index)}
    try:
        if real.exists():
            written = real.stat()
            index.write_bytes(real.read_bytes())
            os.utime(
                index, ns=(written.st_atime_ns, written.st_mtime_ns)
            )  # git rereads files as new as its index
        repo.run("-c", "core.safecrlf=false", "add", "--update", env=env)
        new = repo.run(
            "ls-files", "-z", "--others", *excluding(*JUNK, *_private(repo)), env=env
        ).split(b"\0")[:-1]
        files = b"".join(
            name + b"\0"
            for name in new
            if not name.endswith(b"/") and not is_secret(os.fsdecode(name))  # or another repository
        )
        if files:
            repo.run(
                "-c",
                "core.safecrlf=false",
                "update-index",
                "--add",
                "--remove",
                "-z",
                "--stdin",
                stdin=files,
                env=env,
            )
        for path in dirty_submodules:
            inner = Repo.find(repo.root / path)
            keep(inner, commit := snapshot(inner))
            repo.run("update-index", "--cacheinfo", GITLINK, commit, path, env=env)
        return repo.line("write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)
