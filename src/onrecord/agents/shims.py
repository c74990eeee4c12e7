"""The program behind a name on PATH. A package manager's shim would not work in the box, away from its manager."""

import os
import re
import subprocess
from pathlib import Path

from onrecord import limits

# What a shim links to -> what can say where the program is.
_MANAGERS = {"mise": "mise", "volta-shim": "volta"}
_MANAGED = re.compile(r"""^exec (?:"[^"\n]{0,300}/|\S{0,300}/)?(asdf|nodenv)"? exec """, re.M)
_HERE = re.compile(r'\$basedir|\$\{basedir\}|\$\(dirname "?\$0"?\)')
_WORD = re.compile(r""""([^"\n]{1,1000})"|'([^'\n]{1,1000})'|([^\s"']{1,1000})""")
_HOPS = 4


def real_program(found: Path, name: str) -> Path:
    real = found.resolve()
    for _ in range(_HOPS):
        if not (behind := _behind(real, name)):
            break
        real = behind.resolve()
    return real


def _behind(shim: Path, name: str) -> Path | None:
    if shim.name in _MANAGERS:
        return _ask(str(shim.with_name(_MANAGERS[shim.name])), name)
    try:
        with shim.open("rb") as file:
            script = os.fsdecode(file.read(8 * limits.KB))
    except OSError:
        return None
    if not (script.startswith("#!") and script.partition("\n")[0].rstrip().endswith("sh")):
        return None
    if managed := _MANAGED.search(script):
        return _ask(managed[1], name)
    lines = "\n".join(line for line in script.splitlines() if line.lstrip().startswith("exec "))
    words = map("".join, _WORD.findall(_HERE.sub(lambda _: str(shim.parent), lines)))
    paths = (Path(os.path.expandvars(word)) for word in words if name in word)
    return next((path for path in paths if path.stem in (name, "cli") and _is_program(path)), None)


def _ask(manager: str, name: str) -> Path | None:
    """Asked from HOME, so that a project's files have no say in which program runs."""
    try:
        said = subprocess.run(
            [manager, "which", name],
            cwd=Path.home(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    path = Path(os.fsdecode(said.stdout).strip())
    return path if _is_program(path) else None


def _is_program(path: Path) -> bool:
    return path.is_absolute() and os.access(path, os.X_OK) and path.is_file()
