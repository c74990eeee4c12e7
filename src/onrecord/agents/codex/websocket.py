"""The server's end of a WebSocket, on a connection that has already been accepted."""

import socket
import threading
from collections.abc import Iterator

from websockets.frames import DATA_OPCODES, Frame
from websockets.http11 import Request
from websockets.protocol import OPEN
from websockets.server import ServerProtocol

from onrecord import limits


class WebSocket:
    def __init__(self, client: socket.socket) -> None:
        self._client = client
        self._protocol = ServerProtocol(max_size=limits.LINE)
        self._lock = threading.Lock()

    def messages(self) -> Iterator[bytes]:
        message = b""
        while data := self._client.recv(256 * limits.KB):
            with self._lock:
                self._protocol.receive_data(data)
                events = self._protocol.events_received()
                for request in (event for event in events if isinstance(event, Request)):
                    self._protocol.send_response(self._protocol.accept(request))
                self._flush()
            for event in events:
                if isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                    message += event.data
                    if event.fin:
                        yield message
                        message = b""

    def send(self, text: bytes) -> None:
        with self._lock:
            if self._protocol.state is OPEN:
                self._protocol.send_text(text)
                self._flush()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if data:
                self._client.sendall(data)
            else:
                self._client.shutdown(socket.SHUT_WR)
