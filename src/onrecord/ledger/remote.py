"""A hub at the other end of a URL."""

import os
import ssl
import time
from urllib.parse import urlsplit

from onrecord import limits
from onrecord.box.net import client, dial
from onrecord.errors import BadInput, Unavailable
from onrecord.ledger import files, protocol
from onrecord.ledger.protocol import Login, SyncReply
from onrecord.text import one_line

TIMEOUT_SECONDS = 30  # of silence; a locked hub says so after 15
_BEYOND_ALL_ROWS = 999_999_999
_TRIES = 3


class Remote:
    def __init__(self, url: str, ca_file: str | None = None) -> None:
        try:
            self._parts = parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if (
            not usable
            or parts.query
            or parts.fragment
            or not (url.isascii() and url.isprintable())
            or " " in url
        ):
            raise BadInput(
                "That is not a hub's address.", "Give the URL that `onrecord serve` printed."
            )
        if "@" in parts.netloc:
            raise BadInput(
                "The hub's URL holds a login.", "Give the user and password on their own."
            )
        self.url = parts.geturl().rstrip("/")
        self.ca_file = ca_file or os.environ.get("SSL_CERT_FILE")

    def project_code(self) -> str:
        """Fossil tells anyone this, since a login cannot be signed without it."""
        reply = self._post(protocol.request(None, b"clone 3 %d\n" % _BEYOND_ALL_ROWS))
        for card in reply.named("push"):
            return card.words[-1]
        raise self._refusal(reply.problem or "it named no project")

    def check(self, login: Login) -> None:
        self.rows(login, _BEYOND_ALL_ROWS)

    def rows(self, login: Login, first: int) -> SyncReply:
        """A few megabytes of the hub's rows, as stored. Unlike a pull, this costs the same in a ledger of any size."""
        return self.exchange(login, protocol.request(login, b"clone 3 %d\n" % first))

    def shunned(self, login: Login) -> list[str]:
        reply = self.exchange(login, protocol.request(login, b"reqconfig /shun\n"))
        records = (
            card.content.decode("utf-8", "replace").split() for card in reply.named("config")
        )
        return [words[1].strip("'") for words in records if len(words) > 1]

    def exchange(self, login: Login, request: bytes) -> SyncReply:
        # First requests to a new server can collide; any request is safe to repeat.
        for attempt in range(_TRIES):
            reply = self._post(request)
            protocol.check_login(reply, login)
            if not reply.problem:
                return reply
            if "CONSTRAINT" not in reply.problem.upper():
                break
            time.sleep(0.05 * attempt)
        raise self._refusal(reply.problem)

    def _check_ca_file(self) -> None:
        try:
            dial.tls_context(self.ca_file)
        except OSError as error:
            raise BadInput(
                f"The certificates in {self.ca_file} cannot be read.", "Name a PEM file."
            ) from error

    def _post(self, request: bytes) -> SyncReply:
        if self._parts.scheme == "https":
            self._check_ca_file()
        try:
            with client.request(
                "POST",
                self.url,
                "/xfer",
                body=request,
                headers={"Content-Type": "application/x-fossil-uncompressed"},
                # The hub is silent while it compresses.
                timeout=TIMEOUT_SECONDS + len(request) / (2 * limits.MB),
                ca_file=self.ca_file,
                variables=dial.directly_if_possible(self._parts),
            ) as response:
                if target := response.getheader("Location"):
                    raise self._refusal(f"it has moved to {one_line(target)}")
                return protocol.read(response.read())
        except ssl.SSLCertVerificationError as error:
            raise Unavailable(
                f"The certificate of the hub at {self.url} is not trusted: {error.verify_message}.",
                "If it comes from your own authority, name that authority's file in SSL_CERT_FILE.",
            ) from error
        except client.ERRORS as error:
            raise Unavailable(
                f"The hub at {self.url} does not answer: {one_line(str(error))}.",
                "Check that `onrecord serve` is running there, and try again."
                + self._about_the_proxy(),
            ) from error

    def _refusal(self, problem: str | None) -> Unavailable:
        if files.says_locked(problem or ""):
            return Unavailable(
                f"The hub at {self.url} is locked by another program.",
                "Try again. Nothing is lost.",
            )
        if "disk is full" in (problem or ""):
            return Unavailable(
                f"The disk of the hub at {self.url} is full.",
                "Free some space there and try again.",
            )
        return Unavailable(
            f"The server at {self.url} did not answer as a hub does: {problem}.",
            "Check the URL and the hub's output." + self._about_the_proxy(),
        )

    def _about_the_proxy(self) -> str:
        parts = self._parts
        host = parts.hostname or ""
        variables = dial.directly_if_possible(parts)
        if not dial.outer_proxy(parts.scheme, host, dial.port_of(parts), variables):
            return ""
        return (
            f" {host} could not be reached directly, so it was asked through this machine's proxy."
        )
