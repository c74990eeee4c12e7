"""Bringing an agent's work into the user's repository, as a commit.

Every file of the copy is hostile: a link, a hook or a filter may be waiting for git. So git reads the copy only inside
a box of its own, and all that comes out is a pack, which is checked as a stranger's push would be.
"""

import os
import re
import signal
import threading
from pathlib import Path

from onrecord import limits, text
from onrecord.box.folders import through_link
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox.box import Box
from onrecord.box.sandbox.toolchains import SYSTEM_PATH
from onrecord.box.workspace import bundles
from onrecord.box.workspace.checkout import Checkout, Result, inside, store_mounts
from onrecord.box.workspace.snapshot import GITLINK, keep
from onrecord.errors import BadInput, Unavailable
from onrecord.git import IDENTITY, GitError

_MESSAGE = "Work as the agent left it"
# Prints "HEAD TREE", a line of git's complaints, and a pack. Reads the submodules' entries from stdin.
_SCRIPT = r"""
exec 2>/tmp/complaints
fail() { echo; head -c 2000 /tmp/complaints | tr '\n' '\t'; exit 1; }
head=$(git --git-dir=.git rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) && [ -z "$SKIP_HISTORY" ] || head=$START
mkdir /tmp/objects /tmp/git && cp -Rp /trusted/* /tmp/git || fail
export GIT_DIR=/tmp/git GIT_WORK_TREE=/tree GIT_OBJECT_DIRECTORY=/tmp/objects
export GIT_ALTERNATE_OBJECT_DIRECTORIES=/tree/.git/objects
mkdir /tmp/objects/info && printf %s "$STORES" >/tmp/objects/info/alternates

# git takes a repository that the agent made for a submodule, unless the index has a file in it.
empty=$(git hash-object /dev/null)
for _ in 1 2 3 4 5 6 7 8; do
    git ls-files --others --exclude-standard | sed -n 's|/\("\{0,1\}\)$|/.onrecord\1|p' >/tmp/nested
    [ -s /tmp/nested ] || break
    sed "s/^/100644 $empty\t/" /tmp/nested | git update-index --index-info
done
cat >/tmp/links
git update-index -z --index-info </tmp/links
[ $# = 0 ] || git update-index --assume-unchanged -- "$@"
git -c core.safecrlf=false add --all --ignore-errors
[ $? -le 1 ] || fail
# Ignored files that the agent added on purpose.
GIT_INDEX_FILE=.git/index git ls-files -z --cached --ignored --exclude-standard 2>/dev/null |
    git update-index -z --add --remove --stdin 2>/dev/null
tree=$(git write-tree) || fail
echo "$head $tree"
grep -E '^(error|warning: (could not|unable))' /tmp/complaints | head -c 2000 | tr '\n' '\t'
echo
{ echo "$head"; echo "$tree"; cat /tmp/git/known; } | git pack-objects -q --revs --stdout
"""


def collect(copy: Checkout) -> Result:
    links, notes, inner = {}, [], []
    for path, submodule in copy.submodules.items():
        if through_link(copy.tree, path) or not (copy.tree / path).is_dir():
            continue  # removed or replaced, which the outer commit shows
        if submodule:
            inner.append(collect(submodule))
            links[path] = submodule.tip
            if submodule.tip not in submodule.known:
                keep(submodule.repo, submodule.tip)
        elif not os.access(copy.tree / path, os.R_OK) or any((copy.tree / path).iterdir()):
            notes.append(
                f"Files in {text.one_line(path)} were left out: that submodule is not initialised."
            )
    try:
        head, tree, complaints = _fetch(copy, links, history=True)
    except _Unsound as error:
        try:
            head, tree, complaints = _fetch(copy, links, history=False)
        except _Unsound:
            raise Unavailable(
                f"The agent's work cannot be collected: {error}", "Run it again."
            ) from None
        notes.append(f"The agent's commits were left out, and only its files kept: {error}")
    notes += [f"A file was left out: {text.one_line(complaint, 200)}" for complaint in complaints]
    wanted = "\n".join([head, *(f"^{known}" for known in copy.known)]).encode()
    commits = (
        copy.repo.line("rev-list", "--reverse", "--stdin", stdin=wanted).split()
        if head != copy.start
        else []
    )
    head_tree, base_tree, tip_tree = copy.repo.line(
        "rev-parse", *(f"{commit}^{{tree}}" for commit in (head, copy.known[0], copy.tip))
    ).split()
    parents = _parents(copy, head)
    if len(parents) == 1 and tree == (tip_tree if parents == [copy.tip] else head_tree):
        copy.tip = parents[0]
    else:
        options = [word for parent in parents for word in ("-p", parent)]
        copy.tip = copy.repo.line(
            "commit-tree", "--no-gpg-sign", *options, "-m", _MESSAGE, tree, env=IDENTITY
        )
    return Result(
        copy.tip,
        (*commits, *(commit for result in inner for commit in result.commits)),
        tree != head_tree and (tree != base_tree or head != copy.start),
        (*notes, *(note for result in inner for note in result.left_out)),
    )


def _parents(copy: Checkout, head: str) -> list[str]:
    """The fewest parents that keep both the last commit collected and the agent's own in the history."""
    if head in (copy.start, copy.tip):
        return [copy.tip]
    independent = copy.repo.line("merge-base", "--independent", copy.tip, head).split()
    return [commit for commit in (copy.tip, head) if commit in independent]


class _Unsound(Exception):
    """What came out of the box cannot be used."""


def _fetch(copy: Checkout, links: dict[str, str], *, history: bool) -> tuple[str, str, list[str]]:
    """The agent's HEAD and the tree of its files, both now in the user's repository; and git's complaints."""
    known = [*copy.known, copy.tip, f"{copy.tip}^{{tree}}"]
    (copy.trusted / "known").write_text("".join(f"^{name}\n" for name in known))
    env = {"START": copy.start, "SKIP_HISTORY": "" if history else "1", "LC_ALL": "C"}
    env["STORES"] = "".join(f"{inside(store)}\n" for store in copy.stores)
    entries = b"".join(
        os.fsencode(f"{GITLINK} {commit}\t{path}\0") for path, commit in links.items()
    )
    first, _, rest = _read_in_box(copy, env, list(links), entries).partition(b"\n")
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


def _read_in_box(copy: Checkout, env: dict[str, str], arguments: list[str], stdin: bytes) -> bytes:
    mounts = [
        Mount(copy.tree, Path("/tree")),
        Mount(copy.trusted, Path("/trusted")),
        *store_mounts(copy),
    ]
    elsewhere = not any(os.access(f"{folder}/git", os.X_OK) for folder in SYSTEM_PATH)
    with Box(Plan(cwd=Path("/tree"), mounts=tuple(mounts), toolchains=elsewhere, env=env)) as box:
        process = box.spawn(["/bin/sh", "-c", _SCRIPT, "collect", *arguments], merged=True)
        timer = threading.Timer(limits.COLLECTING, box.kill)
        timer.daemon = True
        timer.start()
        try:
            with process.stdin:
                process.stdin.write(stdin)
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
        raise BadInput(
            f"The agent's changes are over the limit of {limits.BUNDLE // limits.MB} MB.",
            "Add the large files that it makes to .gitignore.",
        )
    return bytes(output)
