"""One repository's private copy: its files at a commit, and a new .git that borrows the user's objects read-only.

The .git is written here, not cloned, so none of the user's remotes, hooks, filters or credentials can be in it.
"""

import os
import re
from pathlib import Path

from msgspec import Struct

from onrecord.box.folders import through_link
from onrecord.box.plan import Mount
from onrecord.box.workspace import ignored
from onrecord.box.workspace.snapshot import GITLINK, parent_if_snapshot
from onrecord.errors import Unavailable
from onrecord.git import GitError, Repo

STORES = Path(
    "/run/onrecord/objects"
)  # inside a box; each object store is below it, at its own path
_SETTINGS = r"^(user\.name|user\.email|core\.excludesfile)$"
_GITLINK_MODE = int(GITLINK, 8).to_bytes(4)


class Checkout(Struct, kw_only=True):
    repo: Repo  # the user's
    tree: Path
    trusted: (
        Path  # a second .git, which no agent sees: the index as checked out, and what to exclude
    )
    start: str  # HEAD as the agent found it
    known: list[str]  # objects that were there before the agent
    stores: list[Path]
    overlays: list[str]
    submodules: dict[
        str, "Checkout | None"
    ]  # None: left empty, because its commit is not on this machine
    tip: str  # the latest commit collected; at first the base


class Result(Struct, frozen=True):
    commit: str  # descends from the base; the base itself if nothing changed
    commits: tuple[str, ...] = ()  # those that the agent made, oldest first
    uncommitted: bool = False  # whether it left changes outside them
    left_out: tuple[str, ...] = ()  # what could not be collected, each as a sentence for the user


def check_out(
    repo: Repo, base: str, tree: Path, trusted: Path, *, on_branch: bool = True
) -> Checkout:
    if (commit := repo.attempt("cat-file", "commit", base)) is None:
        raise Unavailable(f"Commit {base[:12]} is not in {repo.root}.", "Fetch it first.")
    start = parent_if_snapshot(commit) or base
    settings = _settings(repo)
    refs, branch = _refs(repo)
    stores = _stores(repo.common / "objects")
    files = {"HEAD": start + "\n", "config": _config(base, settings)}
    if (repo.common / "shallow").exists():
        files["shallow"] = (repo.common / "shallow").read_text()
    _write(trusted, files)
    tree.mkdir(exist_ok=True)
    copy = Repo(tree, trusted)
    env = _isolated(repo, tree, trusted)
    try:
        copy.run("-c", "checkout.workers=0", "read-tree", "--reset", "-u", base, env=env)
    except GitError as error:
        advice = "Check the free space. In a partial clone, check that commit out once, so that git fetches its files."
        raise Unavailable(f"Cannot copy the project: {error.cause}", advice) from None
    if branch and on_branch:
        files["HEAD"], refs[branch] = f"ref: {branch}\n", start
    files["packed-refs"] = "".join(f"{target} {name}\n" for name, target in refs.items())
    files["objects/info/alternates"] = "".join(f"{inside(store)}\n" for store in stores)
    _write(tree / ".git", files)
    # The agent finds a snapshot's work as the user left it: in the files, and not committed.
    index = (trusted / "index").read_bytes()
    if start == base:
        (tree / ".git/index").write_bytes(index)
        written = (trusted / "index").stat()
        os.utime(tree / ".git/index", ns=(written.st_atime_ns, written.st_mtime_ns))
    else:
        copy.run("read-tree", start, env=env | {"GIT_INDEX_FILE": str(tree / ".git/index")})
    links = _gitlinks(copy, env) if _GITLINK_MODE in index else {}
    overlays, copied = ignored.bring(repo, tree) if repo.root != repo.common else ([], [])
    excluded = [
        *ignored.JUNK,
        *_users_excludes(repo, settings),
        *map(ignored.pattern_for, (*overlays, *copied)),
    ]
    for folder in (trusted, tree / ".git"):
        _write(folder, {"info/exclude": "\n".join(excluded) + "\n"})
    return Checkout(
        repo=repo,
        tree=tree,
        trusted=trusted,
        start=start,
        known=list(dict.fromkeys([base, start, *refs.values()])),
        stores=stores,
        overlays=overlays,
        submodules={
            path: _submodule(repo, path, target, tree / path, trusted / f"submodule-{number}")
            for number, (path, target) in enumerate(links.items())
        },
        tip=base,
    )


def inside(store: Path) -> Path:
    return STORES / store.relative_to("/")


def store_mounts(copy: Checkout) -> list[Mount]:
    """The user's objects. A borrowed store also appears at its own path, where the borrower's git looks for it."""
    return [
        *(Mount(store, inside(store)) for store in copy.stores),
        *(Mount(store, store) for store in copy.stores[1:]),
    ]


def submodule_repo(repo: Repo, path: str) -> Repo | None:
    """The user's repository for a submodule. A worktree may lack one that the main checkout has."""
    if not through_link(repo.root, path) and (repo.root / path / ".git").exists():
        return Repo.find(repo.root / path)
    stored = repo.common / "modules" / path
    return Repo(stored, stored) if (stored / "objects").is_dir() else None


def _submodule(outer: Repo, path: str, commit: str, tree: Path, trusted: Path) -> Checkout | None:
    repo = submodule_repo(outer, path)
    return (
        check_out(repo, commit, tree, trusted, on_branch=False)
        if repo and repo.resolve(commit)
        else None
    )


def _isolated(repo: Repo, tree: Path, trusted: Path) -> dict[str, str]:
    """The commit may be an agent's, so its .gitattributes must find no filter to run."""
    return {
        "GIT_DIR": str(trusted),
        "GIT_WORK_TREE": str(tree),
        "GIT_INDEX_FILE": str(trusted / "index"),
        "GIT_OBJECT_DIRECTORY": str(repo.common / "objects"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_COUNT": "0",
    }


def _gitlinks(copy: Repo, env: dict[str, str]) -> dict[str, str]:
    entries = (
        entry.split("\t", 1)
        for entry in os.fsdecode(copy.run("ls-files", "-sz", env=env)).split("\0")[:-1]
    )
    return {path: about.split()[1] for about, path in entries if about.startswith(GITLINK)}


def _settings(repo: Repo) -> dict[str, str]:
    entries = os.fsdecode(repo.attempt("config", "-z", "--get-regexp", _SETTINGS) or b"").split(
        "\0"
    )
    return {key: value for key, _, value in (entry.partition("\n") for entry in entries) if value}


def _refs(repo: Repo) -> tuple[dict[str, str], str | None]:
    """Branches and tags, which `git describe` and `git diff main` need; and the current branch."""
    listed = repo.run(
        "for-each-ref",
        "--format=%(HEAD)%(objectname) %(refname)",
        "refs/heads",
        "refs/tags",
        "refs/remotes",
    )
    rows = [(line[0], *line[1:].split(" ", 1)) for line in os.fsdecode(listed).split("\n")[:-1]]
    refs = {name: target for _, target, name in rows if not name.startswith("refs/heads/onrecord/")}
    return refs, next((name for mark, _, name in rows if mark == "*"), None)


def _stores(first: Path) -> list[Path]:
    stores = [first.resolve()]
    for store in stores:
        if (borrowed := store / "info/alternates").exists():
            others = (
                (store / line).resolve() for line in borrowed.read_text().splitlines() if line
            )
            stores += [other for other in others if other not in stores and other.is_dir()]
    return stores


def _config(commit: str, settings: dict[str, str]) -> str:
    lines = [
        "[core]",
        "repositoryformatversion = 1",
        "bare = false",
        "[gc]",
        "auto = 0",
        "[maintenance]",
        "auto = 0",
    ]
    if len(commit) == 64:
        lines += ["[extensions]", "objectformat = sha256"]
    lines.append("[user]")
    for key in ("name", "email"):
        if value := settings.get(f"user.{key}"):
            escaped = re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", " ")
            lines.append(f'{key} = "{escaped}"')
    return "\n".join(lines) + "\n"


def _users_excludes(repo: Repo, settings: dict[str, str]) -> list[str]:
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    files = (
        repo.root / Path(settings.get("core.excludesfile", default)).expanduser(),
        repo.common / "info/exclude",
    )
    return [
        os.fsdecode(file.read_bytes())
        for file in files
        if os.access(file, os.R_OK) and file.is_file()
    ]


def _write(folder: Path, files: dict[str, str]) -> None:
    (folder / "refs").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(content))
