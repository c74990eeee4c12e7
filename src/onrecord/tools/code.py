"""Between git commits and check-ins.

Code stays in git: a check-in names a commit and holds it as a thin bundle, beside its patch. A check-in made with plain
`fossil commit` holds files instead, and stands for a commit that every machine derives from it alike.
"""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from onrecord import limits, masking, text
from onrecord.box.workspace import bundles, parts, real
from onrecord.control import messages
from onrecord.control.state import CheckInKind, CheckInRow, short
from onrecord.errors import BadInput, OnrecordError, Unavailable
from onrecord.git import IDENTITY, Repo
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import CheckIn, File
from onrecord.tools import details, plain
from onrecord.tools.caller import Caller

BASE_BRANCH = "onrecord-bases"
_SHORTEST_PREFIX = 4
_FOLDER = "onrecord-commits"
_EPOCH = {"GIT_AUTHOR_DATE": "@0 +0000", "GIT_COMMITTER_DATE": "@0 +0000"}


def find_checkin(caller: Caller, prefix: str) -> CheckInRow | None:
    name = caller.state.expand_checkin(prefix) if len(prefix) >= _SHORTEST_PREFIX else None
    return caller.state.checkin(name) if name else None


def commit_of(caller: Caller, name: str) -> str:
    """The commit that a commit id or a check-in stands for, fetched into the caller's repository if need be."""
    repo, row = caller.project, find_checkin(caller, name)
    if row and row.kind is CheckInKind.PLAIN:
        return plain.to_commit(repo, row.hash, files_of(caller, row), caller.ledger.content)
    commit = row.commit if row and row.commit else name
    if found := repo.resolve(commit) or _fetch(caller, repo, commit, set()):
        return found
    raise Unavailable(
        f"The commit {text.one_line(commit, 12)} is neither on this machine nor in the ledger.",
        "Fetch it with git, or send the record with `onrecord create`, which stores its base.",
    )


def empty_commit(repo: Repo) -> str:
    return repo.line("commit-tree", repo.line("mktree"), "-m", "Nothing yet", env=IDENTITY | _EPOCH)


def before(caller: Caller, row: CheckInRow) -> str:
    """The commit that a check-in's changes start from."""
    start = row.base or row.parent
    return commit_of(caller, start) if start else empty_commit(caller.project)


def patch_of(caller: Caller, row: CheckInRow) -> bytes:
    if row.kind is CheckInKind.PLAIN:
        return _bounded(caller.project.patch(before(caller, row), commit_of(caller, row.hash)))
    stored = (file for name, file in files_of(caller, row).items() if name.endswith(".patch"))
    return next((details.stored(caller.ledger, file.hash) for file in stored), b"")


def files_of(caller: Caller, row: CheckInRow) -> dict[str, File]:
    for arrival in caller.ledger.read(row.position - 1):
        if arrival.hash == row.hash and isinstance(arrival.item, CheckIn):
            return arrival.item.files
        break
    raise Unavailable(
        f"The check-in {short(row.hash)} is missing from the ledger.", "Run `onrecord verify`."
    )


def check_in(
    caller: Caller, base: str, commit: str, *, branch: str, comment: str, parent: str | None = None
) -> list[bytes]:
    """The artifacts that store base..commit. The check-in is the last."""
    patch = f"{base}..{commit}.patch"
    contents = {patch: b""}
    if base != commit:
        contents[patch] = _bounded(real.patch(caller.project, base, commit))
        contents[f"{commit}.bundle"] = bundles.bundle(caller.project, commit, [base])
        contents |= _parts(caller.project, commit, base)
    return _manifest(caller, contents, branch, comment, parent)


def store_base(caller: Caller, commit: str) -> list[bytes]:
    """The artifacts that let other nodes start from a commit: whole once, then increments. None if they can already."""
    repo, bases = caller.project, caller.state.bases()
    have = _present(repo, [row.commit for row in bases if row.commit])
    wanted = "".join([f"{commit}\n", *(f"^{stored}\n" for stored in have)])
    if not repo.run("rev-list", "-1", "--stdin", stdin=wanted.encode()):
        return []
    contents = {f"{commit}.bundle": bundles.bundle(repo, commit, have)}
    contents |= _parts(repo, commit, have[-1] if have else None)
    return _manifest(
        caller, contents, BASE_BRANCH, f"Base {short(commit)}", bases[-1].hash if bases else None
    )


def _parts(repo: Repo, commit: str, have: str | None) -> dict[str, bytes]:
    packed = parts.pack(repo, commit, have)
    return {f"{commit}.parts": packed} if packed else {}


def _manifest(
    caller: Caller, contents: dict[str, bytes], branch: str, comment: str, parent: str | None
) -> list[bytes]:
    if (size := sum(map(len, contents.values()))) > limits.BUNDLE:
        raise BadInput(
            f"The commits take {size // limits.MB} MB, over the limit of {limits.BUNDLE // limits.MB} MB.",
            "Keep large files out of git, or run on the hub's own node, which needs no stored base.",
        )
    blobs = {f"{_FOLDER}/{name}": artifacts.wrap(data) for name, data in contents.items()}
    files = {name: File(artifacts.name(blob)) for name, blob in blobs.items()}
    item = CheckIn(
        comment=messages.plain_title(masking.mask(comment)),
        files=files,
        parents=(parent,) if parent else (),
        branch=branch,
    )
    return [*blobs.values(), caller.build(item)]


def _bounded(patch: bytes) -> bytes:
    """A patch is for reading. The bundle beside it has the real bytes."""
    if len(patch) > limits.DIFF:
        patch = patch[: patch.rfind(b"\n", 0, limits.DIFF) + 1] + f"{text.CUT}\n".encode()
    return masking.mask_bytes(patch)


def _present(repo: Repo, commits: Sequence[str]) -> list[str]:
    answers = repo.line(
        "cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in commits).encode()
    )
    return [line.split()[0] for line in answers.splitlines() if " commit " in line]


def _fetch(caller: Caller, repo: Repo, commit: str, tried: set[str]) -> str | None:
    if not tried:
        bases = caller.state.bases()
        have = set(_present(repo, [row.commit for row in bases if row.commit]))
        for row in bases:
            if row.commit not in have:
                _unbundle(caller, repo, row)
    tried.add(commit)
    for row in caller.state.checkins_of(commit):
        if found := repo.resolve(commit):
            return found
        if row.base and row.base not in tried and not repo.resolve(row.base):
            _fetch(caller, repo, row.base, tried)
        _unbundle(caller, repo, row)
    return repo.resolve(commit)


def _unbundle(caller: Caller, repo: Repo, row: CheckInRow) -> None:
    # Anyone may name a commit. A bundle that does not yield it is passed over; git's ids cannot be forged.
    files = files_of(caller, row)
    for ending, unpack in ((".bundle", bundles.unbundle), (".parts", parts.unpack)):
        for name, file in files.items():
            if name.endswith(ending) and row.commit:
                with suppress(OnrecordError, ValueError, msgspec.DecodeError):
                    unpack(repo, details.stored(caller.ledger, file.hash), row.commit)
