"""The subject's box: the system, Fossil and a scratch folder. No toolchain, since onrecord is installed in one."""

from collections.abc import Iterator
from pathlib import Path

from onrecord.box.folders import below
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox import toolchains
from onrecord.ledger import fossil
from onrecord.tools.caller import Caller

FOLDER = Path("/scratch")
_FOSSIL = Path("/opt/fossil")
_PREFIXES = (Path("/usr"), Path("/usr/local"))
_INSTALLED = ("lib*/python3*/*-packages/onrecord*", "bin/onrecord")


def plan(caller: Caller, folder: Path) -> Plan:
    mounts = tuple(_fossil())
    prefixes = (*_PREFIXES, *(mount.source.parent for mount in mounts if mount.source.is_dir()))
    private = (
        *_copies(prefixes),
        caller.folder,
        *((caller.repo.root, caller.repo.common) if caller.repo else ()),
    )
    return Plan(
        cwd=FOLDER,
        mounts=(Mount(folder, FOLDER, "rw"), *mounts),
        toolchains=False,
        # A project or a checkout may be under /usr, or may be / itself, which cannot be hidden.
        hidden=tuple(
            path for path in private if not any(below(kept / "bin", path) for kept in prefixes)
        ),
        env={"PATH": ":".join((*([f"{_FOSSIL}/bin"] if mounts else ()), *toolchains.SYSTEM_PATH))},
    )


def _copies(prefixes: tuple[Path, ...]) -> Iterator[Path]:
    """This package, the checkout that it runs from, and any other copy in the system's Pythons."""
    yield (package := Path(__file__).resolve().parents[2])
    if package.parent.name == "src" and (package.parents[1] / "pyproject.toml").exists():
        yield package.parents[1]
    yield from package.parent.glob("onrecord-*")
    yield from (
        found for prefix in prefixes for pattern in _INSTALLED for found in prefix.glob(pattern)
    )


def _fossil() -> Iterator[Mount]:
    program = Path(fossil.program()).resolve()
    if str(program.parent) not in toolchains.SYSTEM_PATH:
        yield Mount(program, _FOSSIL / "bin/fossil")
        if (program.parents[1] / "conda-meta").is_dir():  # its libraries are beside it
            yield Mount(program.parents[1] / "lib", _FOSSIL / "lib")
