"""Which hosts a box may reach: `pypi.org`, `pypi.org:443`, `*.example.com`."""

import re

from msgspec import Struct

from onrecord import text
from onrecord.errors import BadInput

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDRESS = r"(?:\[([0-9a-f:.]{2,45})\]|([a-z0-9_*][a-z0-9_.-]{0,252}))(?::([0-9]{1,5}))?"


def split(address: str) -> tuple[str, int | None] | None:
    """A host in its one spelling, and a port; None if it is neither."""
    found = re.fullmatch(_ADDRESS, address.lower())
    if not found or (found[3] and not 0 < int(found[3]) < 65536):
        return None
    return (found[1] or found[2]).removesuffix("."), int(found[3]) if found[3] else None


class Rule(Struct, frozen=True):
    host: str
    port: int | None = None  # None: any

    @classmethod
    def parse(cls, written: str) -> "Rule":
        address = written.strip().split("://", 1)[-1].removesuffix("/")
        found = split("[::1]" if address == "::1" else address)
        if not found or "*" in found[0].removeprefix("*."):
            raise BadInput(
                f"{text.one_line(written, 80)!r} is not a host.",
                "Write it like pypi.org, *.example.com or host:8080.",
            )
        return cls(*found)

    def covers(self, other: "Rule") -> bool:
        """Whether it allows all that the other does."""
        same_machine = self.host in LOOPBACK and other.host in LOOPBACK
        named = same_machine or Rule(self.host).allows(other.host, 0)
        return named and self.port in (None, other.port)

    def allows(self, host: str, port: int) -> bool:
        named = host.endswith(self.host[1:]) if self.host.startswith("*.") else host == self.host
        return named and self.port in (None, port)
