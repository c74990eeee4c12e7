"""One repository's private copy: its files at a commit, and a new .git that borrows the user's objects read-only.

The .git is written here, not cloned, so none of the user's remotes, hooks, filters or credentials can be in it.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from onrecord.box.plan import Layer, Mount
from onrecord.box.workspace import ignored, lfs
from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.box.workspace.snapshot import parent_if_snapshot
from onrecord.box.workspace.submodules import GITLINK, submodule_repo
from onrecord.box.workspace.unpacking import CheckoutShape, Unpacker, git_files, shape_of, write_git
from onrecord.errors import Unavailable
from onrecord.git import Repo

# Inside a box. Each object store is below it, at its own path.
STORES = Path("/run/onrecord/objects")
_SETTINGS = (
    r"^(user\.(name|email)|core\.(excludesfile|sparsecheckout(cone)?)"
    r"|remote\..*\.promisor|extensions\.partialclone)$"
)
_GITLINK_MODE = int(GITLINK, 8).to_bytes(4)
_GITLINK_ENTRY = re.compile(rb"\x00%b (\w+) 0\t([^\0]+)" % GITLINK.encode())


class Checkout(Struct, kw_only=True):
    repo: Repo  # the user's
    tree: Path
    # A second .git, which no agent sees: the index as checked out, and what to exclude.
    trusted: Path
    shape: CheckoutShape
    start: str  # HEAD as the agent found it
    known: list[str]  # objects that were there before the agent
    stores: list[Path]
    overlays: list[str]
    given: set[str]  # ignored paths that were put there for the box
    submodules: dict[str, "Checkout | None"]  # None: left empty, as its commit is not here
    tip: str  # the latest commit collected; at first the base


class Collected(Struct, frozen=True):
    commit: str  # descends from the base; the base itself if nothing changed
    commits: tuple[str, ...] = ()  # those that the agent made, oldest first
    uncommitted: bool = False  # whether it left changes outside them
    left_out: tuple[str, ...] = ()  # what could not be collected, each as a sentence for the user
    ignored: tuple[IgnoredFile, ...] = ()  # its work in paths that git ignores


def check_out(
    repo: Repo,
    base: str,
    tree: Path,
    trusted: Path,
    *,
    on_branch: bool = True,
    layer: Layer | None = None,
    make_layer: Callable[[CheckoutShape], Layer | None] = lambda _: None,
) -> Checkout:
    """`layer` is one that `tree` lies in. `make_layer` may make one at `tree`, with the files and their index."""
    if (commit := repo.attempt("cat-file", "commit", base)) is None:
        raise Unavailable(f"Commit {base[:12]} is not in {repo.root}.", "Fetch it first.")
    start = parent_if_snapshot(commit) or base
    settings = _settings(repo)
    shape = shape_of(repo, base, settings)
    refs, branch = _refs(repo)
    stores = _stores(repo.common / "objects")
    files = {"HEAD": start + "\n", **git_files(shape, base)}
    files["config"] += _identity(settings)
    if (repo.common / "shallow").exists():
        files["shallow"] = (repo.common / "shallow").read_text()
    write_git(trusted, files)
    (layer.seen(tree) if layer else tree).mkdir(parents=True, exist_ok=True)
    unpacker = Unpacker(repo, tree, trusted, layer)
    if made := make_layer(shape):
        layer = made
        # A box has another user id than the index holds, so its git would read every file again.
        files["config"] += "[core]\ncheckStat = minimal\n"
    else:
        unpacker.unpack(base)
    seen = layer.seen(tree) if layer else tree
    if branch and on_branch:
        files["HEAD"], refs[branch] = f"ref: {branch}\n", start
    files["packed-refs"] = "".join(f"{target} {name}\n" for name, target in refs.items())
    files["objects/info/alternates"] = "".join(f"{inside(store)}\n" for store in stores)
    write_git(seen / ".git", files)
    index = (trusted / "index").read_bytes()
    _give_index(unpacker, index, None if start == base else start, seen / ".git/index")
    links = _gitlinks(unpacker) if _GITLINK_MODE in index else {}
    overlays, copied = ignored.bring(repo, seen) if repo.root != repo.common else ([], [])
    excluded = [
        *ignored.JUNK,
        *_users_excludes(repo, settings),
        *map(ignored.pattern_for, (*overlays, *copied)),
    ]
    for folder in (trusted, seen / ".git"):
        write_git(folder, {"info/exclude": "\n".join(excluded) + "\n"})
    return Checkout(
        repo=repo,
        tree=tree,
        trusted=trusted,
        shape=shape,
        start=start,
        known=list(dict.fromkeys([base, start, *refs.values()])),
        stores=stores,
        overlays=overlays,
        given={*overlays, *copied},
        submodules={
            path: _submodule(
                repo, path, target, tree / path, trusted / f"submodule-{number}", layer
            )
            for number, (path, target) in enumerate(links.items())
        },
        tip=base,
    )


def inside(store: Path) -> Path:
    return STORES / store.relative_to("/")


def store_mounts(copy: Checkout) -> list[Mount]:
    """The user's objects. A borrowed store also appears at its own path, where the borrower's git looks for it."""
    mounts = [
        *(Mount(store, inside(store), growing=True) for store in copy.stores),
        *(Mount(store, store, growing=True) for store in copy.stores[1:]),
    ]
    if copy.shape.lfs and (content := lfs.storage(copy.repo) / "objects").is_dir():
        # LFS looks for content beside the objects that a repository borrows.
        mounts.append(Mount(content, inside(copy.stores[0].parent / "lfs/objects"), growing=True))
    return mounts


def _give_index(unpacker: Unpacker, index: bytes, head: str | None, place: Path) -> None:
    """The agent finds a snapshot's work as the user left it: in the files, and not on top of `head`."""
    source = unpacker.git / "index"
    written = source.stat()
    dates = (written.st_atime_ns, written.st_mtime_ns)  # git rereads files as new as their index
    if head:
        (draft := source.with_name("index-for-agent")).write_bytes(index)
        os.utime(draft, ns=dates)
        unpacker.run("read-tree", "--reset", "-i", head, index=draft)
        index = draft.read_bytes()
        draft.unlink()
    place.write_bytes(index)
    os.utime(place, ns=dates)


def _submodule(
    outer: Repo, path: str, commit: str, tree: Path, trusted: Path, layer: Layer | None
) -> Checkout | None:
    repo = submodule_repo(outer, path)
    if not (repo and repo.resolve(commit)):
        return None
    return check_out(repo, commit, tree, trusted, on_branch=False, layer=layer)


def _gitlinks(unpacker: Unpacker) -> dict[str, str]:
    found = _GITLINK_ENTRY.findall(b"\0" + unpacker.run("ls-files", "-sz"))
    return {os.fsdecode(path): commit.decode() for commit, path in found}


def _settings(repo: Repo) -> dict[str, str]:
    listed = os.fsdecode(repo.attempt("config", "-z", "--get-regexp", _SETTINGS) or b"")
    entries = (entry.partition("\n") for entry in listed.split("\0"))
    return {key: value for key, _, value in entries if value}


def _refs(repo: Repo) -> tuple[dict[str, str], str | None]:
    """Branches and tags, which `git describe` and `git diff main` need; and the current branch."""
    kinds = ("refs/heads", "refs/tags", "refs/remotes")
    listed = repo.run("for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", *kinds)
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


def _identity(settings: dict[str, str]) -> str:
    lines = ["[user]"]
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
