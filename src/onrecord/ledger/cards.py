"""Fossil's card grammar: which bytes are a structural artifact, and of what kind.

Where this differs from Fossil it is stricter, so nothing is believed that Fossil would store as a plain file.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

Cards = dict[str, list[list[bytes]]]  # letter -> the arguments of each such card, still escaped

_HASH = rb"(?:[0-9a-f]{64}|[0-9a-f]{40})"
_WORD = rb"[^ \0]+"
_DATE = rb"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,15})?"
_ARGUMENTS = {
    "A": rb" %s %s(?: %s)?" % (_WORD, _WORD, _HASH),
    "B": rb" " + _HASH,
    "C": rb" [^ \0]*",
    "D": rb" " + _DATE,
    "E": rb" %s %s" % (_DATE, _HASH),
    "F": rb" %s(?: %s(?: %s(?: %s)?)?)?" % (_WORD, _HASH, _WORD, _WORD),
    "G": rb" " + _HASH,
    "H": rb" [^ \0]*",
    "I": rb" " + _HASH,
    "J": rb" %s(?: [^ \0]*)?" % _WORD,
    "K": rb" [0-9a-f]{40}",
    "L": rb" " + _WORD,
    "M": rb" " + _HASH,
    "N": rb" " + _WORD,
    "P": rb"(?>(?: %s)*)" % _HASH,
    "Q": rb" [+-]%s(?: %s)?" % (_HASH, _HASH),
    "R": rb" [0-9a-f]{32}",
    "T": rb" [-+*]%s (?:\*|%s)(?: [^ \0]*)?" % (_WORD, _HASH),
    "U": rb"(?: [^ \0]*)?",
    "W": rb" \d{1,10}",
}
_REPEATABLE = frozenset("FJMQT")
_KINDS = (  # kind, cards that it must have, cards that it may have
    ("post", frozenset("DUW"), frozenset("DGHINPUW")),
    ("tags", frozenset("DTU"), frozenset("DTU")),
    ("check-in", frozenset("CDU"), frozenset("BCDFNPQRTU")),
    ("ticket", frozenset("DJKU"), frozenset("DJKU")),
    ("cluster", frozenset("M"), frozenset("M")),
    ("wiki", frozenset("DLUW"), frozenset("CDLNPUW")),
    ("attachment", frozenset("AD"), frozenset("ACDNU")),
    ("technote", frozenset("DEW"), frozenset("CDENPTUW")),
)
_ESCAPES = {
    b"\\": b"\\",
    b" ": b"s",
    b"\n": b"n",
    b"\t": b"t",
    b"\r": b"r",
    b"\f": b"f",
    b"\v": b"v",
    b"\0": b"0",
}
_PLAIN = {letter: plain for plain, letter in _ESCAPES.items()}
_CHECKSUM_LINE = 35


def escape(text: str) -> bytes:
    data = text.encode("utf-8", "replace")
    for plain, letter in _ESCAPES.items():
        data = data.replace(plain, b"\\" + letter)
    return data


def unescape(word: bytes) -> bytes:
    if b"\\" not in word:
        return word
    return re.sub(rb"(?s)\\(.)", lambda found: _PLAIN.get(found[1], found[1]), word)


def join(lines: Iterable[bytes]) -> bytes:
    body = b"".join(line + b"\n" for line in lines)
    return body + _checksum(body)


def checked_body(data: bytes) -> bytes | None:
    """The cards before a correct checksum, without the signed envelope that Fossil allows and ignores."""
    if data.startswith(
        (b"-----BEGIN PGP SIGNED MESSAGE-----", b"-----BEGIN SSH SIGNED MESSAGE-----")
    ):
        if not data.endswith(b"\n") or not (blank := re.search(rb"\n\r?\n", data)):
            return None
        end = max(
            data.rfind(b"\n-----BEGIN PGP SIGNATURE-"), data.rfind(b"\n-----BEGIN SSH SIGNATURE-")
        )
        data = data[blank.end() : end + 1 if end >= blank.end() else None]
    if not data[:1].isupper() or data[1:2] != b" ":
        return None
    body = data[:-_CHECKSUM_LINE]
    return body if data[-_CHECKSUM_LINE:] == _checksum(body) else None


def read(data: bytes) -> tuple[str, Cards] | None:
    """An artifact's kind and cards, or None for any other bytes. A W card's one argument is its text."""
    body = checked_body(data)
    cards = _split(body) if body else None
    if cards is None:
        return None
    kind = next(
        (kind for kind, needed, allowed in _KINDS if needed <= cards.keys() <= allowed), None
    )
    return (kind, cards) if kind and _in_order(cards) and _consistent(kind, cards) else None


def _checksum(body: bytes) -> bytes:
    return b"Z %s\n" % hashlib.md5(body, usedforsecurity=False).hexdigest().encode()


@cache
def _arguments_of(letter: str) -> re.Pattern[bytes]:
    """Compiled on first use: a run meets few of them."""
    return re.compile(_ARGUMENTS[letter])


def _split(body: bytes) -> Cards | None:
    cards: Cards = {}
    at, previous = 0, ""
    while at < len(body):
        letter, end = chr(body[at]), body.find(b"\n", at)
        if end < 0 or letter not in _ARGUMENTS or letter < previous:
            return None
        if letter == previous and letter not in _REPEATABLE:
            return None
        if not _arguments_of(letter).fullmatch(body, at + 1, end):
            return None
        arguments = body[at:end].split(b" ")[1:]
        if letter == "W":
            start, end = end + 1, end + 1 + int(arguments[0])
            if body[end : end + 1] != b"\n":
                return None
            arguments = [body[start:end]]
        cards.setdefault(letter, []).append(arguments)
        at, previous = end + 1, letter
    return cards


def _in_order(cards: Cards) -> bool:
    for letter in cards.keys() & "FJMT":
        if letter == "J":
            keys = [(card[0], b"") for card in cards[letter]]
        else:
            keys = [
                (unescape(card[0]), card[1] if letter == "T" else b"") for card in cards[letter]
            ]
        if any(
            first >= second or b"\0" in first[0] + second[0] for first, second in pairwise(keys)
        ):
            return False
    return True


def _consistent(kind: str, cards: Cards) -> bool:
    if kind == "post":
        placed = bool(cards.keys() & "GHI") and not ("H" in cards and "I" in cards)
        return placed and len(cards.get("P", [[]])[0]) <= 1
    for tag in cards.get("T", ()):
        if re.fullmatch(rb"[0-9a-fA-F]*", unescape(tag[0])[1:].partition(b"\0")[0]):
            return False
        if kind == "tags" and tag[1] == b"*":
            return False
    files = cards.get("F", ())
    if "B" not in cards and any(len(card) < 2 for card in files):
        return False
    return all(
        _simple(unescape(path))
        for card in (*files, *cards.get("A", ()))
        for path in (card[0], *card[3:])
    )


def _simple(path: bytes) -> bool:
    return b"\0" not in path and not {b"", b".", b".."}.intersection(path.split(b"/"))
