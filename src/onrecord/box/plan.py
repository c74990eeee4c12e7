"""What a box holds and may reach. Plain values, importable on any system."""

import re
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

from msgspec import Struct

# Ports on the box's own loopback.
MODEL_PORT = 47801
PROXY_PORT = 47802
TOOLS_PORT = 47803
HUB_PORT = 47804
INTERFACE_PORT = 47805  # where a terminal interface reaches the node
OWN_PORTS = (MODEL_PORT, PROXY_PORT, TOOLS_PORT, HUB_PORT, INTERFACE_PORT)
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
PLACEHOLDER = "onrecord-placeholder"  # stands for the credential inside
_CREDENTIAL_HEADER = re.compile("auth|key|token|secret|password", re.IGNORECASE)


class Layer(Struct, frozen=True, kw_only=True):
    """A folder that many may share, under a writable layer that is one workspace's own."""

    root: Path  # where the two appear as one, in `namespace` only
    view: Path  # the same, by a path that works here while the layer is mounted
    lower: Path
    upper: Path
    namespace: int  # the descriptor of a mount namespace

    def seen(self, path: Path) -> Path:
        return self.view / path.relative_to(self.root)


class Mount(Struct, frozen=True):
    source: Path
    target: Path
    mode: str = "ro"  # "ro", "rw", or "overlay": writable, and thrown away
    layer: Layer | None = None  # the one that the source is in
    growing: bool = False  # it is read-only, and the box must see the files that are added to it

    @property
    def seen(self) -> Path:
        """The source's files, for a process outside the box."""
        return self.layer.seen(self.source) if self.layer else self.source


class Watcher(Protocol):
    """Sees a request's body and its response as they pass, and changes neither."""

    def request(self, pieces: Iterable[bytes]) -> Iterator[bytes]: ...

    def response(self, pieces: Iterable[bytes]) -> Iterator[bytes]: ...


class Upstream(Struct, frozen=True):
    """The model's endpoint. A request to MODEL_URL + path goes to url + path, with the header added outside."""

    url: str
    header: str = "Authorization"
    prefix: str = "Bearer "
    secret: str | None = None
    fields: tuple[tuple[str, str], ...] = ()  # further headers, which a gateway may want
    # Proxies and certificates that the agent program's own settings name. They outrank this process's.
    variables: dict[str, str] = {}
    pages: dict[str, str] = {}  # further paths that may be fetched, each with its whole address
    renewed: "Callable[[], Upstream] | None" = None  # gives this with a key that has not run out
    watcher: Watcher | None = None

    @property
    def secrets(self) -> tuple[str, ...]:
        named = (value for name, value in self.fields if _CREDENTIAL_HEADER.search(name))
        keys = (key.strip().removeprefix("Bearer ") for key in (self.secret or "", *named))
        return tuple(dict.fromkeys(filter(None, keys)))

    def __repr__(self) -> str:
        return f"Upstream({self.url!r})"


class HostRequest(Struct, frozen=True):
    host: str
    port: int
    allowed: bool
    count: int = 1


class CommandGrants(Struct, frozen=True, kw_only=True):
    """What one command of a box has, and the others cannot reach."""

    mounts: tuple[Mount, ...] = ()  # on top of the plan's; no command may be able to move a source
    services: dict[int, Callable[[socket.socket], None]] = {}


class Plan(Struct, frozen=True, kw_only=True):
    cwd: Path  # inside the box
    home: Path | None = None  # a folder outside that becomes HOME; None for a throwaway one
    mounts: tuple[Mount, ...] = ()
    toolchains: bool = True  # whether the user's compilers and interpreters appear, read-only
    venvs: tuple[Path, ...] = ()  # of the user's, unmounted, whose interpreters must appear too
    first_on_path: tuple[Path, ...] = ()  # inside the box
    hidden: tuple[Path, ...] = ()  # never visible, even below a mount
    env: dict[str, str] = {}
    model: Upstream | None = None
    hosts: tuple[str, ...] = ()
    published: tuple[int, ...] = ()  # ports that the user can open, by the same numbers
    # By port. Each handles one connection, on a thread of its own.
    services: dict[int, Callable[[socket.socket], None]] = {}
    memory: int | None = None  # bytes
    disk: int | None = None
