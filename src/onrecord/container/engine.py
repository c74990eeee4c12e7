"""Podman or Docker."""

import shutil
import subprocess

from msgspec import Struct

from onrecord import text
from onrecord.container.choices import ENGINES
from onrecord.errors import Unavailable

# What bubblewrap needs to make namespaces, name a box's host and mount its /proc. None adds a capability.
_UNCONFINED = ("seccomp=unconfined", "apparmor=unconfined", "label=disable")
_UNMASKED = {"podman": "unmask=ALL", "docker": "systempaths=unconfined"}
_OUTER_MACHINE = {"podman": "host.containers.internal", "docker": "host.docker.internal"}
_HOW_TO_START = {
    "podman": "On a Mac or Windows, start it with `podman machine start`.",
    "docker": "Start Docker, and check that you may use it.",
}


class Engine(Struct, frozen=True):
    name: str
    program: str

    @property
    def security_options(self) -> tuple[str, ...]:
        return (*_UNCONFINED, _UNMASKED[self.name])

    @property
    def outer_machine(self) -> str:
        """The name by which a container in a virtual machine reaches the computer around that."""
        return _OUTER_MACHINE[self.name]

    def has_image(self, image: str) -> bool:
        return self._ask("image", "inspect", image).returncode == 0

    def check_answers(self) -> None:
        if (done := self._ask("ps", "--quiet")).returncode:
            said = text.one_line(text.decode(done.stderr), 300)
            raise Unavailable(f"{self.name} does not answer: {said}", _HOW_TO_START[self.name])

    def _ask(self, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(
            [self.program, *arguments], stdin=subprocess.DEVNULL, capture_output=True
        )


def installed(wanted: str | None = None) -> Engine | None:
    for name in ENGINES:
        if wanted in (None, name) and (program := shutil.which(name)):
            return Engine(name, program)
    return None


def find(wanted: str | None = None) -> Engine:
    if engine := installed(wanted):
        return engine
    raise Unavailable(
        f"{wanted} is not installed." if wanted else "Neither Podman nor Docker is installed.",
        "Get Podman from podman.io, or Docker from docker.com.",
    )
