"""Bringing an agent's work into the user's repository, as a commit.

Every file of the copy is hostile: a link, a hook or a filter may be waiting for git. So git reads the copy only inside
a box of its own, and all that comes out is a pack, which is checked as a stranger's push would be.
"""

import os
import re
import shutil
import signal
import stat
import threading
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.box.folders import through_link, walk
from onrecord.box.plan import Layer, Mount, Plan
from onrecord.box.sandbox.box import Box
from onrecord.box.sandbox.toolchains import SYSTEM_PATH
from onrecord.box.workspace import bundles, ignored_work, lfs
from onrecord.box.workspace.checkout import Checkout, Collected, inside, store_mounts
from onrecord.box.workspace.snapshot import LEFT_UNCOMMITTED, keep
from onrecord.box.workspace.submodules import GITLINK
from onrecord.errors import BadInput, Unavailable
from onrecord.git import IDENTITY, GitError

_EVERYWHERE = {".": True}
# Prints "HEAD TREE", a line of git's complaints, and a pack. Its arguments cover every path that may have changed.
# It leaves the names of ignored files, and new LFS content, in /out.
_SCRIPT = r"""
exec 2>/tmp/complaints
fail() { echo; head -c 2000 /tmp/complaints | tr '\n' '\t'; exit 1; }
head=$(git --git-dir=.git rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) && [ -z "$SKIP_HISTORY" ] || head=$START
mkdir -p /tmp/objects/info /tmp/git && cp -Rp /trusted/* /tmp/git || fail
export GIT_DIR=/tmp/git GIT_WORK_TREE=/tree GIT_OBJECT_DIRECTORY=/tmp/objects GIT_LITERAL_PATHSPECS=1
export GIT_ALTERNATE_OBJECT_DIRECTORIES=/tree/.git/objects
printf %s "$STORES" >/tmp/objects/info/alternates
printf '[lfs]\nstorage = /out/lfs\n' >>/tmp/git/config

[ ! -s /trusted/links ] || git update-index -z --index-info </trusted/links
[ ! -s /trusted/fixed ] || git update-index -z --assume-unchanged --stdin </trusted/fixed
if [ -n "$REMOVALS" ]; then
    git diff-files -z --name-only --diff-filter=D -- "$@" | git update-index -z --force-remove --stdin
fi
if [ -s /trusted/present ]; then
    # git takes a repository that the agent made for a submodule, unless the index has a file in it.
    for _ in 1 2 3 4 5 6 7 8; do
        git ls-files --others --exclude-standard -- "$@" | sed -n 's|/\("\{0,1\}\)$|/.onrecord\1|p' >/tmp/nested
        [ -s /tmp/nested ] || break
        sed "s/^/100644 $(git hash-object /dev/null)\t/" /tmp/nested | git update-index --index-info
    done
    git -c core.safecrlf=false add --all --ignore-errors $ADDING \
        --pathspec-file-nul --pathspec-from-file=/trusted/present
    [ $? -le 1 ] || fail
    # Ignored files that the agent added on purpose.
    GIT_INDEX_FILE=.git/index git ls-files -z --cached --ignored --exclude-standard -- "$@" 2>/dev/null >/tmp/forced
    [ ! -s /tmp/forced ] || git update-index -z --add --remove --stdin </tmp/forced 2>/dev/null
    git ls-files -z --others --ignored --exclude-standard --directory -- "$@" >/out/ignored 2>/dev/null
fi
tree=$(git write-tree $WRITING) || fail
echo "$head $tree"
grep -E '^(error|warning: (could not|unable))' /tmp/complaints | head -c 2000 | tr '\n' '\t'
echo
{ echo "$head"; echo "$tree"; cat /tmp/git/known; } | git pack-objects -q --revs --stdout
"""


class _Scan(Struct, frozen=True, kw_only=True):
    """One reading of a copy."""

    layer: Layer | None  # that the copy lies in
    links: dict[str, str]  # the submodules' commits
    paths: dict[str, bool]  # where to look, each with whether anything is there
    history: bool = True  # whether to take the agent's commits


def collect(copy: Checkout, layer: Layer | None = None, *, everywhere: bool = False) -> Collected:
    """Of a copy that is a layer, only what the layer holds is read, unless `everywhere`."""
    files = layer.seen(copy.tree) if layer else copy.tree
    links, notes, inner = {}, list(_edited_pointers(copy, files)), {}
    for path, submodule in copy.submodules.items():
        if through_link(files, path) or not (files / path).is_dir():
            continue  # removed or replaced, which the outer commit shows
        if submodule:
            inner[path] = collect(submodule, layer, everywhere=True)
            links[path] = submodule.tip
            if submodule.tip not in submodule.known:
                keep(submodule.repo, submodule.tip)
        elif not os.access(files / path, os.R_OK) or any((files / path).iterdir()):
            notes.append(
                f"Files in {text.one_line(path)} were left out: that submodule is not initialised."
            )
    out, problem = copy.trusted.with_name(f"{copy.trusted.name}-out"), ""
    for scan in _scans(copy, layer, links, everywhere):
        try:
            head, tree, complaints = _fetch(copy, scan, out)
            break
        except _Unsound as error:
            problem = str(error)
    else:
        raise Unavailable(f"The agent's work cannot be collected: {problem}", "Run it again.")
    if not scan.history:
        notes.append(f"The agent's commits were left out, and only its files kept: {problem}")
    if copy.shape.lfs:
        _keep_lfs_content(copy, files, out)
    listed = os.fsdecode((out / "ignored").read_bytes()).split("\0")[:-1]
    ignored = list(ignored_work.read(files, listed, copy.given))
    for path, result in inner.items():
        ignored += [replace(file, path=f"{path}/{file.path}") for file in result.ignored]
    notes += [f"A file was left out: {text.one_line(complaint, 200)}" for complaint in complaints]
    commits = _agents_commits(copy, head)
    head_tree, base_tree, tip_tree = copy.repo.line(
        "rev-parse", *(f"{commit}^{{tree}}" for commit in (head, copy.known[0], copy.tip))
    ).split()
    parents = _parents(copy, head)
    if len(parents) == 1 and tree == (tip_tree if parents == [copy.tip] else head_tree):
        copy.tip = parents[0]
    else:
        options = [word for parent in parents for word in ("-p", parent)]
        copy.tip = copy.repo.line(
            "commit-tree", "--no-gpg-sign", *options, "-m", LEFT_UNCOMMITTED, tree, env=IDENTITY
        )
    return Collected(
        copy.tip,
        (*commits, *(commit for result in inner.values() for commit in result.commits)),
        tree != head_tree and (tree != base_tree or head != copy.start),
        (*notes, *(note for result in inner.values() for note in result.left_out)),
        tuple(ignored),
    )


def _agents_commits(copy: Checkout, head: str) -> list[str]:
    if head == copy.start:
        return []
    wanted = "\n".join([head, *(f"^{known}" for known in copy.known)]).encode()
    return copy.repo.line("rev-list", "--reverse", "--stdin", stdin=wanted).split()


def _scans(
    copy: Checkout, layer: Layer | None, links: dict[str, str], everywhere: bool
) -> list[_Scan]:
    """Each is tried if the one before fails."""
    scans = [_Scan(layer=layer, links=links, paths=_EVERYWHERE)]
    scans.append(replace(scans[0], history=False))
    if layer and not everywhere:
        from onrecord.box.workspace.layered import touched

        if (paths := touched(layer, copy.submodules)) is not None:
            scans.insert(0, replace(scans[0], paths=paths))
    return scans


def _edited_pointers(copy: Checkout, files: Path) -> Iterator[str]:
    for path in copy.shape.pointers:
        content = ignored_work.read_file(files, path, lfs.LONGEST_POINTER)
        if not lfs.is_pointer(content or b""):
            yield (
                f"The change to {text.one_line(path)} was left out: it is under Git LFS, and its "
                "content is not on this machine. Run `git lfs pull`, and ask again."
            )


def _keep_lfs_content(copy: Checkout, files: Path, out: Path) -> None:
    """Store the LFS content of the files as they are now, and of the agent's own commits."""
    room = limits.BUNDLE
    for top, store in ((out, "lfs/objects"), (files, ".git/lfs/objects")):
        for name, status in walk(top / store):
            known = lfs.content_file(copy.repo, Path(name).name)
            if not stat.S_ISREG(status.st_mode) or known.exists():
                continue
            if (room := room - status.st_size) < 0:
                raise _too_large()
            path = str(Path(name).relative_to(top))
            if content := ignored_work.read_file(top, path, status.st_size):
                lfs.store(copy.repo, content)


def _parents(copy: Checkout, head: str) -> list[str]:
    """The fewest parents that keep both the last commit collected and the agent's own in the history."""
    if head in (copy.start, copy.tip):
        return [copy.tip]
    independent = copy.repo.line("merge-base", "--independent", copy.tip, head).split()
    return [commit for commit in (copy.tip, head) if commit in independent]


class _Unsound(Exception):
    """What came out of the box cannot be used."""


def _fetch(copy: Checkout, scan: _Scan, out: Path) -> tuple[str, str, list[str]]:
    """The agent's HEAD and the tree of its files, both now in the user's repository; and git's complaints."""
    known = [*copy.known, copy.tip, f"{copy.tip}^{{tree}}"]
    (copy.trusted / "known").write_text("".join(f"^{name}\n" for name in known))
    lists = {
        "links": [f"{GITLINK} {commit}\t{path}" for path, commit in scan.links.items()],
        "fixed": [*scan.links, *copy.shape.pointers],
        "present": [path for path, is_there in scan.paths.items() if is_there],
    }
    for name, entries in lists.items():
        (copy.trusted / name).write_bytes(os.fsencode("".join(f"{each}\0" for each in entries)))
    out.mkdir(exist_ok=True)
    (out / "ignored").write_bytes(b"")
    first, _, rest = _read_in_box(copy, scan, out).partition(b"\n")
    complaints, _, pack = rest.partition(b"\n")
    if not (found := re.fullmatch(rb"([0-9a-f]{40,64}) ([0-9a-f]{40,64})", first)):
        raise _Unsound(text.one_line(text.decode(complaints), 400) or "git gave no answer.")
    try:
        bundles.receive(copy.repo, pack)
    except GitError as error:
        raise _Unsound(error.cause) from None
    lines = [
        line
        for line in text.decode(complaints).split("\t")
        if line and "unable to index" not in line
    ]
    return found[1].decode(), found[2].decode(), lines


def _read_in_box(copy: Checkout, scan: _Scan, out: Path) -> bytes:
    env = {
        "START": copy.start,
        "STORES": "".join(f"{inside(store)}\n" for store in copy.stores),
        "SKIP_HISTORY": "" if scan.history else "1",
        "REMOVALS": "" if all(scan.paths.values()) else "1",
        "ADDING": "--sparse" if copy.shape.sparse else "",
        "WRITING": "--missing-ok" if copy.shape.partial else "",
        "LC_ALL": "C",
    }
    mounts = (
        Mount(copy.tree, Path("/tree"), layer=scan.layer),
        Mount(copy.trusted, Path("/trusted")),
        Mount(out, Path("/out"), "rw"),
        *store_mounts(copy),
    )
    programs = ("git", "git-lfs") if copy.shape.lfs else ("git",)
    elsewhere = not all(shutil.which(name, path=os.pathsep.join(SYSTEM_PATH)) for name in programs)
    with Box(Plan(cwd=Path("/tree"), mounts=mounts, toolchains=elsewhere, env=env)) as box:
        process = box.spawn(["/bin/sh", "-c", _SCRIPT, "collect", *scan.paths], merged=True)
        timer = threading.Timer(limits.COLLECTING, box.kill)
        timer.daemon = True
        timer.start()
        try:
            process.stdin.close()
            output = bytearray()
            while len(output) <= limits.BUNDLE and (piece := process.stdout.read1(limits.MB)):
                output += piece
            if len(output) <= limits.BUNDLE and process.wait() == 128 + signal.SIGKILL:
                cause = box.breach or f"it took over {limits.COLLECTING} seconds"
                raise Unavailable(
                    f"The agent's work cannot be collected: {cause}.",
                    "Ask it to leave fewer files.",
                )
        finally:
            timer.cancel()
            process.close()
    if len(output) > limits.BUNDLE:
        raise _too_large()
    return bytes(output)


def _too_large() -> BadInput:
    return BadInput(
        f"The agent's changes are over the limit of {limits.BUNDLE // limits.MB} MB.",
        "Add the large files that it makes to .gitignore.",
    )
