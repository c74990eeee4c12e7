"""Requests and replies of Fossil's sync protocol. No I/O."""

import hashlib
import os
import re
from collections.abc import Iterable

from msgspec import Struct, field

from onrecord.errors import Denied
from onrecord.ledger import artifacts, cards
from onrecord.text import one_line

_WITH_CONTENT = (b"file", b"cfile", b"config")
_SIZE_DIGITS = 11


class Login(Struct, frozen=True):
    user: str
    secret: str  # what Fossil keeps in user.pw; enough to sync, and not to log in to its pages

    @classmethod
    def from_password(cls, project_code: str, user: str, password: str) -> "Login":
        joined = f"{project_code}/{user}/{password}".encode("utf-8", "surrogateescape")
        return cls(user, hashlib.sha1(joined).hexdigest())

    def __repr__(self) -> str:
        return f"Login({self.user!r}, ...)"


class Card(Struct, frozen=True):
    words: list[str]
    content: bytes = b""


class SyncReply(Struct):
    cards: list[Card] = field(default_factory=list)
    problem: str | None = None

    def named(self, *names: str) -> list[Card]:
        return [card for card in self.cards if card.words[0] in names]


def request(login: Login | None, *lines: bytes) -> bytes:
    """Fossil's own client makes its nonce with SHA-1. Ours is SHA-3, which tells the sealer that the request is whole.

    The random comment is there because the hub stores a nonce once only.
    """
    body = b"".join(
        [b"pragma client-version 22100\n# %s\n" % os.urandom(12).hex().encode(), *lines]
    )
    if login is None:
        return body
    nonce = artifacts.name(body)
    signature = hashlib.sha1((nonce + login.secret).encode()).hexdigest()
    return b"login %s %s %s\n%s" % (
        cards.escape(login.user),
        nonce.encode(),
        signature.encode(),
        body,
    )


def push(login: Login, project_code: str, named: Iterable[tuple[str, bytes]]) -> bytes:
    parts = (
        part
        for hash_, data in named
        for part in (b"file %s %d\n" % (hash_.encode(), len(data)), data)
    )
    return request(login, b"push 0 %s\n" % project_code.encode(), *parts)


def read(body: bytes) -> SyncReply:
    """Anything but a whole reply without errors has a `problem`. Fossil reports some faults as a web page."""
    reply, at, whole = SyncReply(), 0, False
    while (end := body.find(b"\n", at)) >= 0:
        line, at = body[at:end], end + 1
        words = line.split(b" ")
        if line.startswith(b"<"):
            break
        if words[0] == b"error":
            reply.problem = (
                one_line(cards.unescape(line[6:]).decode("utf-8", "replace"), 300) or "an error"
            )
            return reply
        size = 0
        if words[0] in _WITH_CONTENT and words[-1].isdigit() and len(words[-1]) <= _SIZE_DIGITS:
            size = int(words[-1])
        if line:
            whole = line.startswith(b"# timestamp ") and line.endswith(b" errors 0")
            reply.cards.append(
                Card(line.decode("utf-8", "replace").split(" "), body[at : at + size])
            )
        at += size
    if not whole:
        reply.problem = _gist(body)
    return reply


def check_login(reply: SyncReply, login: Login) -> None:
    if reply.problem and reply.problem.startswith("login failed"):
        raise Denied(
            f"The hub refused the login of {login.user}.", "Check the user's name and password."
        )
    if reply.problem and reply.problem.startswith("not authorized"):
        raise Denied(
            f"User {login.user} is {reply.problem} on the hub.",
            "Ask an admin for the Fossil capabilities: `i` to write, `g` and `o` to fetch.",
        )


def _gist(page: bytes) -> str:
    text = page[-20_000:].decode("utf-8", "replace")
    if found := re.search(r"SQLITE_[A-Z]+|[Dd]atabase (?:error|is|or)", text):
        text = text[found.start() :]
    return one_line(re.sub(r"<[^<>]*>", " ", text), 200) or "no reply"
