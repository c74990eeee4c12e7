"""Whether this machine can make a box, and what to do if not."""

import os
from pathlib import Path

from onrecord import system, text
from onrecord.box.sandbox import seccomp
from onrecord.errors import Unavailable

_USUAL_PLACE = "/usr/bin/bwrap"
_APPARMOR = (
    "Ubuntu lets only programs with an AppArmor profile make user namespaces. Give bubblewrap one: "
    f"echo 'abi <abi/4.0>, profile bwrap {_USUAL_PLACE} flags=(unconfined) {{ userns, }}' "
    "| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
)
_CONTAINER = (
    "This is a container that forbids it. Start the container with --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined, or run onrecord outside it."
)
# A kernel setting, the value that forbids a box, and the remedy.
_SETTINGS = (
    (
        "user/max_user_namespaces",
        "0",
        "Allow user namespaces: sudo sysctl -w user.max_user_namespaces=15000",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "Allow them: sudo sysctl -w kernel.unprivileged_userns_clone=1",
    ),
    ("kernel/apparmor_restrict_unprivileged_userns", "1", _APPARMOR),
)
_REFUSALS = ("namespace", "not permitted", "Permission denied", "uid map")


def bubblewrap() -> str:
    """The program's path."""
    if not system.has_boxes():
        raise system.needs_linux("A box")
    if (machine := os.uname().machine) not in seccomp.MACHINES:
        raise Unavailable(
            f"There is no system-call filter for {machine}.", "Use an x86-64 or 64-bit ARM machine."
        )
    for folder in os.get_exec_path():
        if folder.startswith("/") and os.access(program := f"{folder}/bwrap", os.X_OK):
            return program
    raise Unavailable(
        "bubblewrap is not installed.", f"Install it: {system.install_command('bubblewrap')}"
    )


def diagnose(complaint: str, root: Path = Path("/")) -> Unavailable:
    """Why a box failed to start, from bubblewrap's words and the settings of the machine at `root`."""
    cause = f"Cannot make a box: {text.one_line(complaint, 400).rstrip('.') or 'bubblewrap ended without a word'}."
    if not any(word in complaint for word in _REFUSALS):
        return Unavailable(
            cause, "A box needs Linux 5.3 and bubblewrap 0.4, or later; see `onrecord doctor`."
        )
    if any(
        (root / mark).exists()
        for mark in (".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io")
    ):
        return Unavailable(cause, _CONTAINER)
    for name, forbidding, remedy in _SETTINGS:
        setting = root / "proc/sys" / name
        if os.access(setting, os.R_OK) and setting.read_text().strip() == forbidding:
            program = Path(bubblewrap()).resolve()  # a profile holds for one path
            return Unavailable(cause, remedy.replace(_USUAL_PLACE, str(program)))
    return Unavailable(
        cause, "Allow user namespaces here; if this is a container or a sandbox, run outside it."
    )
