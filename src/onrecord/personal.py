"""A user's own settings: one file for all their projects, and one for each.

Both are in onrecord's home, which no box can reach, so they may name what onrecord.toml may not: hosts, paths,
variables and MCP servers. The more particular setting wins: all projects, then onrecord.toml, then this project, then
flags. Lists add up.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from onrecord import config, limits, project
from onrecord.config import GateSettings, GuardSettings, Settings, WitnessSettings
from onrecord.environment import Environment, read_hosts, read_mounts, read_variable
from onrecord.errors import BadInput, Unavailable

FILE_NAME = "settings.toml"
Table = dict[str, Any]


class _PersonalFile(Struct, frozen=True):
    setup: str | None = None
    test: str | None = None
    allow: tuple[str, ...] = ()
    mount: tuple[str, ...] = ()
    env: tuple[str, ...] | dict[str, str | int] = ()
    mcp: tuple[str, ...] = ()
    publish: tuple[int, ...] = ()
    gate: GateSettings = GateSettings()
    witness: WitnessSettings = WitnessSettings()
    guard: GuardSettings = GuardSettings()


def project_folder(common: Path) -> Path:
    """Where a project's ledger and settings live, given its git folder. All its worktrees share one."""
    import hashlib

    if chosen := os.environ.get("ONRECORD_PROJECT"):
        return Path(chosen).absolute()
    top = common.parent if common.name == ".git" else common
    label = re.sub(r"[^A-Za-z0-9_.-]", "_", top.name)[:40]
    digest = hashlib.sha256(os.fsencode(common)).hexdigest()[:12]
    return config.home() / "projects" / f"{label}-{digest}"


def user_file() -> Path:
    return config.home() / FILE_NAME


def project_file(folder: Path) -> Path | None:
    """The personal settings of the project that holds a folder. None outside a git repository."""
    common = _git_folder(folder)
    return project_folder(common) / FILE_NAME if common else None


def load(folder: Path) -> Settings:
    """The settings that apply in a folder, with onrecord.toml as it stands on disk."""
    return settings(folder, config.nearest(folder))


def settings(folder: Path, shared: bytes | None) -> Settings:
    """The settings for the project in a folder. `shared` is its onrecord.toml, as some commit has it."""
    project: Table = {}
    if shared is not None:
        project = config.tidy(
            config.parse_toml(shared, config.FILE_NAME), Settings, config.FILE_NAME
        )
        witness = project.get("witness")
        if isinstance(witness, dict) and witness.get("command"):
            raise BadInput(  # the files that it names would be mounted, and it can spend a key
                f"`witness.command` is personal, and cannot stand in {config.FILE_NAME}.",
                f"Move it to {user_file()}.",
            )
    merged: Table = {}
    for layer in (_read(user_file()), project, _read(project_file(folder))):
        merged = _overlaid(merged, layer)
    known = {name: merged[name] for name in Settings.__struct_fields__ if name in merged}
    return config.convert(known, Settings, config.FILE_NAME)


def environment(root: Path, flags: Environment | None = None) -> Environment:
    """What this user has chosen for the project at `root`. A `setup` or `test` of None is left to onrecord.toml."""
    chosen = environment_in(user_file(), root).widened(environment_in(project_file(root), root))
    return chosen.widened(flags) if flags else chosen


def environment_in(path: Path | None, root: Path) -> Environment:
    """What one personal file says."""
    file = config.convert(_read(path), _PersonalFile, str(path))
    variables = file.env
    if isinstance(variables, dict):
        variables = tuple(f"{name}={value}" for name, value in variables.items())
    try:
        return Environment(
            setup=file.setup,
            test=file.test,
            allow=read_hosts(file.allow),
            mount=read_mounts(file.mount, root, root),
            env=tuple(map(read_variable, variables)),
            mcp=file.mcp,
            publish=file.publish,
        )
    except BadInput as error:
        raise BadInput(f"{path}: {error.cause}", error.next_step) from None


def gate_in(path: Path) -> GateSettings:
    """What one personal file says of the gate."""
    return config.convert(_read(path), _PersonalFile, str(path)).gate


def save(path: Path, changes: Mapping[str, Any]) -> None:
    """Set some keys of a personal file, as in {"gate": {"mode": "strike"}}. None removes a key. Comments stay."""
    import tomlkit

    from onrecord import text

    _read(path)  # a file that cannot be understood is not rewritten
    written = text.decode(config.read_file(path, limits.SETTINGS)) if path.exists() else ""
    document = tomlkit.parse(written)
    _update(document, changes)
    write_private(path, tomlkit.dumps(document).encode())


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, readable by this user alone."""
    path = path.resolve()  # a link into someone's dotfiles stays a link
    fresh = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        fresh.touch(0o600)
        fresh.write_bytes(content)
        fresh.replace(path)
    except OSError as error:
        fresh.unlink(missing_ok=True)
        raise Unavailable(
            f"Cannot write {path}: {error.strerror}.", "Check that folder and the free space."
        ) from None


def _read(path: Path | None) -> Table:
    if path is None or not path.is_file():
        return {}
    written = config.parse_toml(config.read_file(path, limits.SETTINGS), str(path))
    table: Table = config.tidy(written, _PersonalFile, str(path))
    config.convert(table, _PersonalFile, str(path))
    if path == user_file() and (commands := {"setup", "test"} & table.keys()):
        raise BadInput(
            f"{path}: `{min(commands)}` belongs to one project.",
            "Remove it, and run `onrecord init` in that project.",
        )
    return table


def _overlaid(lower: Table, upper: Table) -> Table:
    merged = dict(lower)
    for key, value in upper.items():
        beneath = lower.get(key)
        if isinstance(value, dict) and isinstance(beneath, dict):
            merged[key] = _overlaid(beneath, value)
        elif isinstance(value, list) and isinstance(beneath, list):
            merged[key] = [*beneath, *(item for item in value if item not in beneath)]
        else:
            merged[key] = value
    return merged


def _update(table: Any, changes: Mapping[str, Any]) -> None:
    for name, value in changes.items():
        key = next((key for key in table if key.lower().replace("-", "_") == name), name)
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Mapping):
            _update(table.setdefault(key, {}), value)
        else:
            table[key] = list(value) if isinstance(value, tuple) else value


def _git_folder(folder: Path) -> Path | None:
    """What `git rev-parse --git-common-dir` says. The reply hook has no time to start git."""
    root = project.root(folder.resolve())
    git = root / ".git"
    if git.is_file():  # a worktree or a submodule
        git = root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
    if (git / "commondir").is_file():
        git = git / os.fsdecode((git / "commondir").read_bytes()).strip()
    return git.resolve() if git.is_dir() else None
