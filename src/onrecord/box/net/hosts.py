"""Which hosts a box may reach: `pypi.org`, `pypi.org:443`, `*.example.com`."""

from msgspec import Struct

from onrecord import spelling

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Rule(Struct, frozen=True):
    host: str
    port: int | None = None  # None: any

    @classmethod
    def parse(cls, written: str) -> "Rule":
        return cls(*spelling.host_rule(written))

    def covers(self, other: "Rule") -> bool:
        """Whether it allows all that the other does."""
        same_machine = self.host in LOOPBACK and other.host in LOOPBACK
        named = same_machine or Rule(self.host).allows(other.host, 0)
        return named and self.port in (None, other.port)

    def allows(self, host: str, port: int) -> bool:
        named = host.endswith(self.host[1:]) if self.host.startswith("*.") else host == self.host
        return named and self.port in (None, port)
