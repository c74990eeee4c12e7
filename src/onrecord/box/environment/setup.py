"""Running `setup` in a box of its own, keeping what it added, and giving that to other boxes.

It may have run a dependency's scripts, or an agent's. So no link that it leaves is followed, and no git is run there.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from onrecord import config, limits, text
from onrecord.box import folders
from onrecord.box.environment import cache
from onrecord.box.net.dial import authority, is_inward
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox.layout import HOME
from onrecord.box.workspace.private_copy import Workspace

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box

VENVS = (".venv", "venv")

_ONLY_OTHER_LANGUAGES = re.compile(
    r"((npm|pnpm|yarn|bun|cargo|go|bundle|composer|mix|mvn) [^&;|]*(&& *)?)+"
)
_BUILDS_ON_NODE_MODULES = re.compile(r"\b(npm (install|i)|yarn|bun)\b")
_INSTALLS_FOR_PYTHON = re.compile(r"\b(pip3?|poetry|pdm|pipenv)\b")
_CHOOSES_ITS_PLACE = re.compile(r"-m +venv|virtualenv|uv (venv|sync)|--(target|user|prefix)\b| -t ")
# Where pip would write to the user's own Python, it gets a venv that sees everything which that Python has.
_STAND_IN_VENV = r"""PATH=${PATH#*:}
python3 -m venv --without-pip .venv || exit
python3 -c 'import sys
for path in sys.path:
    if path.endswith("-packages"):
        print(f"import site; site.addsitedir({path!r})")' >"$(echo .venv/lib/*/site-packages)/zz_onrecord.pth"
for name in pip pip3 pytest; do
    python3 -c "import importlib.util; exit(not importlib.util.find_spec('${name%3}'))" || continue
    printf '#!/bin/sh\nexec "${0%%/*}/python" -m %s "$@"\n' "${name%3}" >.venv/bin/$name
    chmod +x .venv/bin/$name
done
PATH=$PWD/.venv/bin:$PATH
"""
# Installers that keep packages outside the project are pointed into HOME, which is kept.
_KEPT_IN_HOME = {
    "CARGO_HOME": (".cargo", ".cargo/registry"),
    "GOMODCACHE": ("go/pkg/mod", "go/pkg/mod"),
    "PYTHONUSERBASE": (".local", ".local/lib"),
    "GEM_HOME": (".gem", ".gem/gems"),
}
_PNPM_STORE = ".local/share/pnpm/store"
_DOWNLOADS = (".npm", ".cache/pip", ".cache/uv", ".cache/pnpm", ".cache/yarn", _PNPM_STORE)
_SETTINGS_FOLDERS = (".config", ".claude", ".codex", ".agents", ".gemini")

# In the words of pip, uv, poetry, npm, pnpm, yarn, cargo and Go.
_NO_SUCH_PACKAGE = re.compile(
    r"No matching (distribution|version)|No solution found|ResolutionImpossible|version solving failed"
    r"|\b(E404|ETARGET|ERESOLVE|ERR_PNPM_FETCH_404)\b|: Not found|Couldn't find (any versions|package)"
    r"|no matching package|failed to select a version|unknown revision"
)
_NETWORK_TROUBLE = re.compile(
    r"Bad Gateway|Service Unavailable|Unauthorized|Forbidden|Retrying \(|timed out|CERTIFICATE_VERIFY"
    r"|\b(ECONN[A-Z]+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E40[13]|E50[0-4])\b"
    r"|[Cc]onnection (refused|reset|error)|error sending request|attempts to connect"
)


class Failed(Struct, frozen=True, kw_only=True):
    command: str
    why: str
    output: str
    refused: tuple[str, ...]  # hosts, as --allow takes them
    ran_to_its_end: bool

    @property
    def may_be_the_networks_fault(self) -> bool:
        return bool(_NETWORK_TROUBLE.search(self.output))

    @property
    def found_no_such_package(self) -> bool:
        return bool(_NO_SUCH_PACKAGE.search(self.output))


def run(
    command: str,
    plan: Plan,
    workspace: Workspace,
    folder: Path,
    on_box: "Callable[[Box], None] | None",
) -> cache.Made | Failed:
    """Run the command in a new workspace, and move what it added into `folder`."""
    from onrecord.box.sandbox.box import Box

    tree, at, home = workspace.tree, workspace.at, folder / "home"
    theirs = [mount for mount in workspace.mounts if _is_dependency_folder(mount, at)]
    for mount in theirs:
        (tree / mount.target.relative_to(at)).rmdir()
    before = _listing(tree)
    seeds = _seeds(command, theirs, at)
    for mount in seeds:
        folders.copy(mount.source, tree / mount.target.relative_to(at))
    venv = next((name for name in VENVS if (tree / name / "pyvenv.cfg").is_file()), None)
    stands_in = not venv and _needs_venv(command, tree)
    lasting = _pnpm_variables(tree)
    variables = {name: str(HOME / place) for name, (place, _) in _KEPT_IN_HOME.items()}
    if not _CHOOSES_ITS_PLACE.search(command):
        del variables["PYTHONUSERBASE"]  # the user's own packages stay in sight
    variables |= {
        "CI": "1",
        "UV_LINK_MODE": "copy",
        "POETRY_VIRTUALENVS_IN_PROJECT": "1",
        **lasting,
    }
    if not plan.hosts:
        variables["PIP_RETRIES"] = "0"
    if venv or stands_in:
        variables["VIRTUAL_ENV"] = str(at / (venv or ".venv"))
    plan = replace(
        plan,
        cwd=at,
        home=home,
        mounts=tuple(mount for mount in plan.mounts if mount not in theirs),
        env=variables | {name: plan.env[name] for name in plan.env if name != "UV_NO_SYNC"},
        venvs=tuple(mount.source for mount in seeds),
        first_on_path=(at / (venv or ".venv") / "bin", HOME / ".local/bin"),
    )
    script = _STAND_IN_VENV + command if stands_in else command
    with Box(plan) as box:
        if on_box:
            on_box(box)
        done = box.run([box.SHELL, "-c", script], timeout=limits.SETUP)
    if done.exit_code != 0:
        late = f"did not end within {config.duration(limits.SETUP)}"
        killed = late if done.timed_out else f"was stopped ({box.breach or 'by its owner'})"
        return Failed(
            command=command,
            why=killed if done.exit_code is None else f"exited with {done.exit_code}",
            output=done.output,
            refused=refused_hosts(box),
            ran_to_its_end=done.exit_code is not None,
        )
    points = {mount.target for mount in plan.mounts}
    added = [name for name in _added(tree, before) if at / name not in points]
    for name in added:
        (folder / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        workspace.move_out(name, folder / "tree" / name)
    for name, (_, proof) in _KEPT_IN_HOME.items():
        if name in variables and os.path.lexists(home / proof):
            lasting[name] = variables[name]
    # Programs of the user's own Python, such as its `coverage`, must find the packages too.
    if stands_in:
        packages = (folder / "tree").glob(".venv/lib/*/site-packages")
        lasting["PYTHONPATH"] = ":".join(str(at / p.relative_to(folder / "tree")) for p in packages)
    return cache.Made(tree=tuple(added), home=_kept_of(home, points), variables=lasting)


def apply(entry: cache.CacheEntry, plan: Plan, workspace: Workspace) -> Plan:
    """The plan with a result of `setup` in it. Its folders take the place of the checkout's own."""
    at, made = workspace.at, entry.made
    mounts, given = [], []
    for name in made.tree:
        source, place = entry.folder / "tree" / name, workspace.tree / name
        if not _is_free(workspace.tree, name):
            continue
        given.append(name)
        if source.is_dir() and not source.is_symlink():
            place.mkdir(exist_ok=True)
            mounts.append(Mount(source, at / name, "overlay"))
        elif not place.exists():
            shutil.copy2(source, place, follow_symlinks=False)
    workspace.exclude(given)
    for name in made.home:
        source = entry.folder / "home" / name
        mounts.append(Mount(source, HOME / name, "overlay" if source.is_dir() else "ro"))
    targets = {mount.target for mount in mounts}
    replaced = [m for m in plan.mounts if m.target in targets and m.mode == "overlay"]
    variables = dict(made.variables)
    if ".venv" in given:
        variables["UV_NO_SYNC"] = "1"  # or `uv run` would rebuild it, and need the network
    return replace(
        plan,
        mounts=(*mounts, *(mount for mount in plan.mounts if mount not in replaced)),
        env=variables | plan.env,
        venvs=(*plan.venvs, *(mount.source for mount in replaced)),
        first_on_path=(HOME / ".local/bin",) if ".local" in made.home else (),
    )


def refused_hosts(box: "Box") -> tuple[str, ...]:
    refused = [one for one in box.hosts if not one.allowed and one.port]
    spelt = (authority(one.host, one.port) if is_inward(one.host) else one.host for one in refused)
    return tuple(dict.fromkeys(spelt))


def _is_dependency_folder(mount: Mount, at: Path) -> bool:
    return mount.mode == "overlay" and mount.target != at


def _seeds(command: str, theirs: Sequence[Mount], at: Path) -> list[Mount]:
    """The checkout's folders that the command would add to. It starts from a copy, as it would start from them."""
    seeds = []
    if not _ONLY_OTHER_LANGUAGES.fullmatch(command):
        seeds += [mount for mount in theirs if str(mount.target.relative_to(at)) in VENVS]
    if _BUILDS_ON_NODE_MODULES.search(command):
        seeds += [mount for mount in theirs if mount.target.name == "node_modules"]
    return seeds


def _needs_venv(command: str, tree: Path) -> bool:
    """A script of the project's own counts for what it says."""
    said = command
    for word in re.findall(r"(?<![\w./-])(?:\./)?(\w[\w/-]*(?:\.sh)?)(?!\S)", command):
        if not folders.through_link(tree, word) and (tree / word).is_file():
            said += text.decode((tree / word).read_bytes())
    return bool(_INSTALLS_FOR_PYTHON.search(said)) and not _CHOOSES_ITS_PLACE.search(said)


def _pnpm_variables(tree: Path) -> dict[str, str]:
    """pnpm would put its store in the project, which is a file system of its own in a box."""
    if not any(os.path.lexists(tree / name) for name in ("pnpm-lock.yaml", "pnpm-workspace.yaml")):
        return {}
    return {f"{program}_config_store_dir": str(HOME / _PNPM_STORE) for program in ("npm", "pnpm")}


def _listing(tree: Path) -> set[str]:
    return {path for path, _ in folders.walk(tree)}


def _added(folder: Path, before: set[str], prefix: str = "") -> Iterator[str]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name in (".git", "__pycache__") or not entry.name.isprintable():
            continue
        if entry.path not in before:
            if is_folder or entry.is_symlink() or entry.is_file():
                yield prefix + entry.name
        elif is_folder:
            yield from _added(Path(entry), before, f"{prefix}{entry.name}/")


def _kept_of(home: Path, mount_points: set[Path]) -> tuple[str, ...]:
    """Packages and programs, and nothing that would steer an agent's program."""
    for name in _DOWNLOADS:
        if not folders.through_link(home, name):
            folders.remove(home / name)
    kept = []
    for path in sorted(home.iterdir()):
        if path.is_symlink() or HOME / path.name in mount_points or not path.name.isprintable():
            continue
        if path.is_dir() and path.name not in _SETTINGS_FOLDERS:
            if any(not Path(name).is_dir() for name, _ in folders.walk(path)):
                kept.append(path.name)
        elif path.is_file() and not path.name.startswith("."):
            kept.append(path.name)
    return tuple(kept)


def _is_free(tree: Path, name: str) -> bool:
    """Whether the copy has the folder that holds this path, and at most a mount point at the path itself."""
    place = tree / name
    if folders.through_link(tree, name) or not place.parent.is_dir():
        return False
    return not place.exists() or (place.is_dir() and not any(place.iterdir()))
