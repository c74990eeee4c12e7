"""Ports of a box that the user can open. Each is a listener on this machine's loopback, and leads only inward."""

import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from onrecord.box.net import wire
from onrecord.errors import Unavailable

_LISTENING = "0A"  # a socket's state in /proc/net/tcp


class PublishedPorts:
    """`commands` gives the ids of the box's live commands, each of which has a loopback of its own."""

    def __init__(self, commands: Callable[[], Iterable[int]]) -> None:
        self._commands = commands
        self._listeners: list[socket.socket] = []

    def add(self, port: int, outside: int) -> int:
        """Lead a port of this machine to one of the box. Returns the first, which the system chooses if it is 0."""
        try:
            listener = socket.create_server(("127.0.0.1", outside))
        except OSError as error:
            raise Unavailable(
                f"Port {outside} cannot be published: {error.strerror}.",
                "End what is using it, or choose another.",
            ) from None
        self._listeners.append(listener)
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()
        return int(listener.getsockname()[1])

    def listening(self) -> set[int]:
        """The ports on which something in the box waits, its own services included."""
        return {port for pid in self._commands() for port in listening_ports(str(pid))}

    def close(self) -> None:
        wire.hang_up(*self._listeners)

    def _accept(self, listener: socket.socket, port: int) -> None:
        with listener, suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._pass_on, args=(client, port), daemon=True).start()

    def _pass_on(self, client: socket.socket, port: int) -> None:
        from onrecord.box.sandbox.namespaces import connect_inside

        with client, suppress(OSError):
            for pid in self._commands():
                if server := connect_inside(pid, port):
                    with server, client.makefile("rb") as reader:
                        wire.tunnel(client, reader, server)
                    return


def listening_ports(process: str) -> set[int]:
    """The TCP ports on which something waits, in the network of a process as /proc names it."""
    ports = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            lines = Path(f"/proc/{process}/net/{table}").read_text().splitlines()[1:]
            rows = [row for row in map(str.split, lines) if row[3] == _LISTENING]
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows}
    return ports
