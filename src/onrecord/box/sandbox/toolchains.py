"""The user's compilers and interpreters, found from PATH and shown at their own paths.

A version manager's folder also holds settings and tokens, so only its named parts are mounted.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from onrecord import config
from onrecord.box.folders import below
from onrecord.box.plan import Mount, Plan

SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store")
)
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
CACHE = "cache"  # a mount's mode: an overlay where the kernel has them, else read-only, since a copy would be huge


class _Manager(Struct, frozen=True):
    variable: str  # names its folder, outside and inside
    folder: str  # the default, from HOME
    parts: str
    caches: str = ""


_ENV_STYLE = "bin libexec plugins shims versions version completions pyenv.d rbenv.d"
_MANAGERS = (
    _Manager("PYENV_ROOT", ".pyenv", _ENV_STYLE),
    _Manager("RBENV_ROOT", ".rbenv", _ENV_STYLE),
    _Manager("NODENV_ROOT", ".nodenv", _ENV_STYLE),
    _Manager("GOENV_ROOT", ".goenv", _ENV_STYLE),
    _Manager("NVM_DIR", ".nvm", "versions alias nvm.sh nvm-exec"),
    _Manager("VOLTA_HOME", ".volta", "bin tools layout.v3 layout.v4"),
    _Manager("ASDF_DATA_DIR", ".asdf", "bin lib libexec installs plugins shims version.txt"),
    _Manager("MISE_DATA_DIR", ".local/share/mise", "installs plugins shims"),
    _Manager("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."),
    _Manager("CARGO_HOME", ".cargo", "bin", "registry git/db git/checkouts"),
    _Manager("RUSTUP_HOME", ".rustup", "toolchains settings.toml"),
    _Manager("GOPATH", "go", "bin", "pkg/mod"),
    _Manager("BUN_INSTALL", ".bun", "bin install/global/node_modules"),
    _Manager("SDKMAN_DIR", ".sdkman", "candidates"),
    _Manager("COREPACK_HOME", ".cache/node/corepack", "", "."),
    _Manager("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "."),
)
_CHOICES = (
    "PYENV_VERSION",
    "RBENV_VERSION",
    "NODENV_VERSION",
    "RUSTUP_TOOLCHAIN",
    "JAVA_HOME",
    "GOROOT",
)
_CREDENTIALS = (
    ".env",
    ".npmrc",
    ".netrc",
    ".pypirc",
    ".git-credentials",
    ".git/config",
    "pip.conf",
    "etc/npmrc",
)
_LINKS_FOLLOWED = 8  # from a venv's python
_WIDE = ("/tmp", "/etc", "/run", "/var/lib")
# What lies beside a `bin` folder and belongs to its programs.
_BESIDE_BIN = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
# A file that marks a folder as one toolchain -> its further parts.
_KITS = {
    "pkg/tool": ("pkg", "src", "api", "go.env", "VERSION"),
    "conda-meta": ("share", "ssl"),
    "lib/modules": ("conf", "jmods", "release"),
    "Cellar": ("Cellar", "opt", "share"),
}


class Toolchains(Struct):
    mounts: list[Mount] = []
    hidden: list[Path] = []
    env: dict[str, str] = {}


def find(plan: Plan) -> Toolchains:
    home = Path.home()
    found = _managed(home)
    absolute = (entry for entry in os.get_exec_path() if entry.startswith("/"))
    search = list(dict.fromkeys(Path(os.path.normpath(entry)) for entry in absolute))
    planned = [mount.target for mount in plan.mounts]
    covered = [*SYSTEM, *planned, *(mount.target for mount in found.mounts)]
    wanted = [home / ".tool-versions"]
    for folder in search:
        if not _within(folder, covered):
            wanted += [*_installation(folder), *_linked_from(folder)]
            found.hidden += [
                place / name for place in (folder, folder.parent) for name in _CREDENTIALS
            ]
    wanted += [path for venv in plan.venvs for path in _interpreter(venv)]
    for mount in plan.mounts:
        if mount.mode == "overlay" and (mount.source / "pyvenv.cfg").is_file():
            # A box wrote the links of a venv that `setup` made, and could aim them anywhere.
            if not below(mount.source, config.home()):
                wanted += _interpreter(mount.source)
            if below(plan.cwd, mount.target.parent) and _is_the_projects(mount.target, found.env):
                search.insert(0, mount.target / "bin")
                found.env["VIRTUAL_ENV"] = str(mount.target)
    found.mounts += [
        Mount(path, path) for path in dict.fromkeys(wanted) if not _within(path, covered)
    ]
    wide = [home.resolve() / ".config", home.resolve() / ".local/share", *map(Path, _WIDE)]
    found.mounts = [mount for mount in found.mounts if _is_fit(mount.source, wide, planned)]
    search = [*plan.first_on_path, *search]
    found.env["PATH"] = os.pathsep.join(dict.fromkeys([*map(str, search), *SYSTEM_PATH]))
    return found


def _managed(home: Path) -> Toolchains:
    found = Toolchains(env={name: os.environ[name] for name in _CHOICES if name in os.environ})
    for manager in _MANAGERS:
        root = Path(
            os.environ.get(manager.variable, "").split(os.pathsep)[0] or home / manager.folder
        )
        if root.is_absolute() and os.access(root, os.X_OK):
            found.env[manager.variable] = str(root)
            for names, mode in ((manager.parts, "ro"), (manager.caches, CACHE)):
                found.mounts += [Mount(root / name, root / name, mode) for name in names.split()]
    if os.access(home / ".local/lib", os.X_OK):
        found.env["PYTHONUSERBASE"] = str(home / ".local")
    return found


def _within(path: Path, tops: list[Path]) -> bool:
    return any(below(path, top) for top in tops)


def _is_the_projects(venv: Path, env: dict[str, str]) -> bool:
    """The venv that the user has activated, or else one with a usual name."""
    active = os.environ.get("VIRTUAL_ENV")
    return str(venv) == active or (
        venv.name in (".venv", "venv") and env.get("VIRTUAL_ENV", "") != active
    )


def _is_fit(path: Path, wide: list[Path], planned: list[Path]) -> bool:
    """Whether a path exists, and is not HOME or another place that holds everything."""
    if not os.access(path, os.R_OK):
        return False
    if _within(path, planned) and not path.is_dir():
        return False  # its mount point would be a new file in the project
    real = path.resolve()
    return not any(below(place, real) for place in wide)


def _installation(folder: Path) -> Iterator[Path]:
    """A folder of programs, and what they need beside it."""
    yield folder
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name == "bin":
        prefix = folder.parent
        yield from (prefix / name for name in _BESIDE_BIN if prefix != Path.home())
        yield from (
            prefix / name
            for mark, names in _KITS.items()
            if os.access(prefix / mark, os.F_OK)
            for name in names
        )
        yield from _interpreter(prefix)


def _linked_from(folder: Path) -> Iterator[Path]:
    """Where the links in a folder of programs lead, as those of pipx, uv and npm do."""
    links: list[Path] = []
    with suppress(OSError), os.scandir(folder) as entries:
        links = [
            Path(entry) for entry in entries if entry.is_symlink() and os.access(entry, os.X_OK)
        ]
    seen = {folder}
    for link in links:
        program = Path(os.path.normpath(folder / link.readlink()))
        if program.parent not in seen and program.is_file():
            if program.parent.name == "bin" or "node_modules" in program.parts:
                seen.add(program.parent)
                yield from _installation(program.parent)
            else:
                yield program


def _interpreter(venv: Path) -> Iterator[Path]:
    """The Python that a venv was made from, at each path that its links pass through."""
    program = venv / "bin/python"
    for _ in range(_LINKS_FOLLOWED):
        try:
            program = Path(os.path.normpath(program.parent / program.readlink()))
        except OSError:
            return
        prefix = program.parent.parent
        if prefix != venv and any(prefix.glob("lib/p*/os.py")):
            yield from (prefix / name for name in _BESIDE_BIN)
        elif prefix != venv and program.is_file() and os.access(program, os.X_OK):
            yield program
