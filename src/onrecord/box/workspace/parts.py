"""What a commit needs and its bundle lacks: its submodules' commits and its LFS content. Needs only git."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from onrecord import limits, text
from onrecord.box.workspace import bundles, lfs, real, submodules
from onrecord.box.workspace.snapshot import keep
from onrecord.box.workspace.submodules import GITLINK
from onrecord.errors import BadInput
from onrecord.git import Repo


class _Submodule(Struct, frozen=True):
    bundle: bytes
    parts: "_Parts"


class _Parts(Struct, frozen=True):
    submodules: dict[str, _Submodule] = {}  # by commit
    lfs: list[bytes] = []


def pack(repo: Repo, commit: str, have: str | None) -> bytes | None:
    """For a reader who has all of the commit `have`. None if there is nothing to add."""
    parts = _gather(repo, commit, have)
    return msgspec.msgpack.encode(parts) if parts.submodules or parts.lfs else None


def unpack(repo: Repo, data: bytes, commit: str) -> None:
    """The commit must be here. It alone says where a submodule's commits go."""
    _store(repo, msgspec.msgpack.decode(data, type=_Parts), commit)


def changed_submodules(repo: Repo, base: str, commit: str) -> Iterator[tuple[Repo, str, str]]:
    """At any depth: each one's repository, with its old and new commits."""
    if not submodules.may_have_any(repo):
        return
    for row in real.rows(repo, base, commit):
        inner = row.modes == (GITLINK, GITLINK) and submodules.submodule_repo(repo, row.path)
        if inner and all(map(inner.resolve, row.ids)):
            yield inner, *row.ids
            yield from changed_submodules(inner, *row.ids)


def changed_lfs(repo: Repo, base: str, commit: str) -> list[bytes]:
    return _lfs_content(repo, real.rows(repo, base, commit)) if lfs.storage(repo).exists() else []


def _gather(repo: Repo, commit: str, have: str | None) -> _Parts:
    has_lfs = lfs.storage(repo).exists()
    if not (has_lfs or submodules.may_have_any(repo)):
        return _Parts()
    changed = real.rows(repo, have or repo.line("mktree"), commit)
    found = {}
    for row in changed:
        inner = row.modes[1] == GITLINK and submodules.submodule_repo(repo, row.path)
        if inner and inner.resolve(new := row.ids[1]):
            old = inner.resolve(row.ids[0]) if row.modes[0] == GITLINK else None
            bundle = bundles.bundle(inner, new, [old] if old else [])
            found[new] = _Submodule(bundle, _gather(inner, new, old))
    return _Parts(found, _lfs_content(repo, changed) if has_lfs else [])


def _lfs_content(repo: Repo, changed: Sequence[real.ChangedPath]) -> list[bytes]:
    paths = {row.ids[1]: row.path for row in changed if row.modes[1].startswith("100")}
    files = {
        paths[blob]: lfs.content_file(repo, oid) for blob, oid in lfs.oids(repo, paths).items()
    }
    sizes = {path: file.stat().st_size for path, file in files.items() if file.exists()}
    if sum(sizes.values()) > limits.BUNDLE:
        raise BadInput(
            f"The files under Git LFS are over the limit of {limits.BUNDLE // limits.MB} MB, "
            f"so they cannot be stored. The largest is {text.one_line(max(sizes, key=sizes.__getitem__))}.",
            "Run on the hub's own node, which stores only the files that a run changes.",
        )
    return [files[path].read_bytes() for path in sizes]


def _store(repo: Repo, parts: _Parts, commit: str) -> None:
    for content in parts.lfs:
        lfs.store(repo, content)
    if not parts.submodules:
        return
    for row in real.rows(repo, repo.line("mktree"), commit):
        if row.modes[1] == GITLINK and (sent := parts.submodules.get(row.ids[1])):
            inner = submodules.receiving_repo(repo, row.path, commit)
            bundles.unbundle(inner, sent.bundle, row.ids[1])
            keep(inner, row.ids[1])
            _store(inner, sent.parts, row.ids[1])
