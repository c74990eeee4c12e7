"""Commits as bytes, in git's bundle format, and checking the objects that come in. Needs only git."""

import os
import re
from collections.abc import Mapping, Sequence

from onrecord import limits
from onrecord.errors import BadInput
from onrecord.git import GitError, Repo, is_whole_id

# Flaws of old but honest histories. Every other finding of git's fsck, a path through .git among them, refuses a pack.
_HARMLESS = (
    *("zeroPaddedFilemode", "zeroPaddedDate", "badTimezone", "badDate", "badEmail", "badName"),
    *("missingEmail", "missingNameBeforeEmail", "missingSpaceBeforeEmail"),
    *("missingSpaceBeforeDate", "badFilemode"),
)
_STRICT = "--strict=" + ",".join(f"{flaw}=ignore" for flaw in _HARMLESS)
_SHALLOW = "refs/shallow/"  # the format cannot say where a shallow history ends, so names do
_FEW_OBJECTS = 100  # stored loose, as git does, so that small packs do not pile up


def bundle(repo: Repo, commit: str, have: Sequence[str] = ()) -> bytes:
    """`commit`, for a reader who has the commits in `have`. With none, its whole history."""
    commit = repo.commit(commit)
    known = filter(None, map(repo.resolve, have))
    wanted = "".join([f"{commit}\n", *(f"^{name}\n" for name in known)]).encode()
    listed = repo.line("rev-list", "--boundary", "--stdin", stdin=wanted).split() or [f"-{commit}"]
    shallow = repo.common / "shallow"
    ends = sorted(set(shallow.read_text().split()).intersection(listed)) if shallow.exists() else []
    is_sha1 = len(commit) == 40
    head = ["# v2 git bundle"] if is_sha1 else ["# v3 git bundle", "@object-format=sha256"]
    head += [name for name in listed if name.startswith("-")]
    head += [f"{commit} HEAD", *(f"{end} {_SHALLOW}{end}" for end in ends)]
    pack = repo.run(
        "pack-objects", "-q", "--revs", "--thin", "--delta-base-offset", "--stdout", stdin=wanted
    )
    _check_size(pack)
    return "\n".join([*head, "", ""]).encode() + pack


def unbundle(repo: Repo, data: bytes, commit: str) -> None:
    """Store a bundle's objects, and make sure that `commit` is then whole. No branch or file changes."""
    _check_size(data)
    head, _, pack = data.partition(b"\n\n")
    is_bundle = head.startswith((b"# v2 git bundle\n", b"# v3 git bundle\n"))
    if not (is_bundle and is_whole_id(commit)):
        raise BadInput(
            "The stored commits are not a git bundle.", "Check the ledger with `onrecord verify`."
        )
    lines = head.decode(errors="replace")
    for needed in re.findall(r"^-([0-9a-f]{40,64})", lines, re.MULTILINE):
        if not repo.resolve(needed):
            raise BadInput(
                f"These commits build on {needed[:12]}, which is not here.",
                "Fetch it, then try again.",
            )
    ends = re.findall(rf"^([0-9a-f]{{40,64}}) {_SHALLOW}", lines, re.MULTILINE)
    try:
        _receive_shallow(repo, pack, [end for end in ends if not repo.resolve(end)])
        repo.run("rev-list", "--quiet", "--objects", f"{commit}^{{commit}}", "--not", "--all")
    except GitError as error:
        raise BadInput(
            f"The bundle for {commit[:12]} is unsound: {error.cause}",
            "Check the ledger with `onrecord verify`.",
        ) from None


def receive(repo: Repo, pack: bytes, env: Mapping[str, str] | None = None) -> None:
    """Store a stranger's objects if they pass git's checks and all that they name is here."""
    if int.from_bytes(pack[8:12]) < _FEW_OBJECTS:
        repo.run("unpack-objects", "-q", _STRICT, stdin=pack, env=env)
    else:
        repo.run("index-pack", "--stdin", "--fix-thin", _STRICT, stdin=pack, env=env)


def _receive_shallow(repo: Repo, pack: bytes, ends: list[str]) -> None:
    if not ends:
        return receive(repo, pack)
    shallow = repo.common / "shallow"
    draft = shallow.with_name(f"shallow-{os.urandom(6).hex()}")
    try:
        draft.write_text(
            (shallow.read_text() if shallow.exists() else "") + "".join(f"{end}\n" for end in ends)
        )
        receive(repo, pack, {"GIT_SHALLOW_FILE": str(draft)})
        draft.replace(shallow)
    finally:
        draft.unlink(missing_ok=True)
    return None


def _check_size(data: bytes) -> None:
    if len(data) > limits.BUNDLE:
        raise BadInput(
            f"These commits are over the limit of {limits.BUNDLE // limits.MB} MB.",
            "Keep large files out of git.",
        )
