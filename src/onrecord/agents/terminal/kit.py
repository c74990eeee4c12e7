"""The files that a terminal session adds to its box: the programs of `inside`, and the interface's own folder."""

import sys
from pathlib import Path

from onrecord.agents.terminal import inside
from onrecord.box.plan import Mount

BIN = Path("/opt/onrecord-terminal")
PRIVATE = Path(inside.SOCKET).parent  # seen by the interface alone
# The interface runs git, and a repository's settings can make git run anything. So its git is a stub too.
INTERFACE_PATH = f"{BIN}/stubs:/usr/local/bin:/usr/bin:/bin"

_PROGRAMS = ("attach", "executor", "shell", "stubs/git")
_SYSTEM_PREFIXES = ("/usr", "/usr/local")


class Kit:
    def __init__(self, folder: Path) -> None:
        self._bin, self.private = folder / "bin", folder / "private"
        self.nothing = folder / "nothing"  # an empty folder, to cover another with
        for made in (self._bin / "stubs", self._bin / "spare", self.private, self.nothing):
            made.mkdir(parents=True)
        # A project need not have Python, so ours is lent. Under this name `pkill python` spares it.
        python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        (self._bin / "interpreter").symlink_to(python)
        source = f"#!{BIN}/interpreter -IS\n{Path(inside.__file__).read_text()}"
        for name in _PROGRAMS:
            (self._bin / name).write_text(source)
            (self._bin / name).chmod(0o755)
        prefix = python.parent.parent
        lent = () if str(prefix) in _SYSTEM_PREFIXES else (python, prefix / "lib")
        self.mounts = (*(Mount(path, path) for path in lent), Mount(self._bin, BIN))

    def offer(self, name: str, program: Path) -> None:
        """Give commands a program by this name, if their PATH has none."""
        (self._bin / "spare" / name).symlink_to(program)
