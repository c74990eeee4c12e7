"""The one HTTP client. It uses this machine's proxy and authorities, as `dial` finds them.

No redirect is followed, so a key goes only where it was sent.
"""

import http.client
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from onrecord.box.net import dial

Response = http.client.HTTPResponse
ERRORS = (OSError, UnicodeError, http.client.HTTPException)  # what a request may raise


@contextmanager
def request(
    method: str,
    base_url: str,
    path: str,
    *,
    timeout: float,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    ca_file: str | None = None,
    variables: dial.Variables = None,
    on_connect: Callable[[socket.socket], None] = lambda _: None,
) -> Iterator[Response]:
    """One request, and its response whatever the status. `timeout` is for each silence.

    `on_connect` gets the socket before anything is sent, so that another thread can hang up.
    """
    server, target, fields = dial.to_server(urlsplit(base_url), path, ca_file, variables)
    own = dict(fields)
    with closing(http.client.HTTPConnection(own["Host"])) as connection:
        connection.sock = server
        server.settimeout(timeout)
        on_connect(server)
        connection.request(method, target, body, {**(headers or {}), **own})
        with connection.getresponse() as response:
            yield response
