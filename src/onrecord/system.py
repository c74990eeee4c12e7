"""What differs between operating systems: which commands can run, and how a program is installed."""

import os
import sys

from onrecord.errors import Unavailable

_MANAGERS = {
    "apt-get": "sudo apt-get install",
    "dnf": "sudo dnf install",
    "zypper": "sudo zypper install",
    "pacman": "sudo pacman -S",
    "apk": "sudo apk add",
}
_ELSEWHERE = {"darwin": "brew install", "win32": "winget install"}


def has_boxes() -> bool:
    return sys.platform.startswith("linux") and has_file_locks()


def has_file_locks() -> bool:
    """A ledger needs POSIX's, which Windows lacks."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        return False
    return True


def needs_linux(what: str) -> Unavailable:
    return Unavailable(
        f"{what} needs Linux, and this is {sys.platform}.",
        "Use `onrecord container`, WSL 2 or a virtual machine. "
        "`onrecord check`, `witness`, `guard`, `mcp` and the hooks work here.",
    )


def install_command(package: str) -> str:
    folders = [*os.get_exec_path(), "/usr/bin", "/sbin"]
    present = (
        command
        for name, command in _MANAGERS.items()
        if any(os.access(f"{folder}/{name}", os.X_OK) for folder in folders)
    )
    return f"{_ELSEWHERE.get(sys.platform) or next(present, _MANAGERS['apt-get'])} {package}"
