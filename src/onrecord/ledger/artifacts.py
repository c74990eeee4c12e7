"""Posts, ticket changes, tags and check-ins as the bytes that Fossil stores, and back."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator

from onrecord.errors import BadInput
from onrecord.ledger import cards
from onrecord.ledger.arrivals import CheckIn, File, Item, Other, Post, Tag, Tags, TicketChange
from onrecord.ledger.cards import Cards, escape

_WRAPPER = b"blob\n"
_RULES = {
    Post: "A post has a title, or the hash of the thread that it replies to, and not both.",
    TicketChange: "A ticket change has an id of 40 hexadecimal digits and one or more fields with plain names.",
    Tags: "Each tag has a full hash as its target and a name that is not hexadecimal, and appears once.",
    CheckIn: "Its paths are relative, without `.` or `..`, and its files and parents are named by full hashes.",
}


def name(data: bytes) -> str:
    return hashlib.sha3_256(data).hexdigest()


def is_named(data: bytes, hash_: str) -> bool:
    """Fossil also accepts SHA-1 names, which older clients give."""
    return hash_ == (hashlib.sha1(data).hexdigest() if len(hash_) == 40 else name(data))


def wrap(data: bytes) -> bytes:
    """Fossil takes any stored bytes that parse as an artifact for one. Wrapped bytes never do."""
    return _WRAPPER + data


def unwrap(data: bytes) -> bytes:
    if not data.startswith(_WRAPPER):
        raise BadInput(
            f"Artifact {name(data)[:12]} was not stored by onrecord.",
            "Check the hash that names it.",
        )
    return data[len(_WRAPPER) :]


def looks_like_artifact(data: bytes) -> bool:
    """True of everything that Fossil could take for an artifact, and of a little more."""
    return cards.checked_body(data) is not None


def build(
    item: Post | TicketChange | Tags | CheckIn, user: str, when: float | None = None
) -> bytes:
    """The same bytes for the same `when`. Without it, no two calls give the same bytes."""
    seconds, millisecond = divmod(round((time.time() if when is None else when) * 1000), 1000)
    date = b"D %s.%03d" % (
        time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)).encode(),
        millisecond,
    )
    if when is None:
        # Fossil ignores digits past the millisecond. The first sender of some bytes keeps the credit for them, so
        # another process must not be able to make the same ones, by chance or by guessing.
        date += b"%012d" % (int.from_bytes(os.urandom(8)) % 10**12)
    lines = [date, b"U " + escape(user), *_lines(item)]
    data = cards.join(sorted(lines, key=lambda line: line[0]))
    if cards.read(data) is None:  # Fossil would acknowledge it and store it as a plain file
        raise BadInput("Fossil cannot store this artifact.", _RULES[type(item)])
    return data


def parse(data: bytes, fetch: Callable[[str], bytes | None] = lambda _: None) -> Item | None:
    """What the bytes say, or None for a plain file. `fetch` supplies the baseline of a delta manifest."""
    found = cards.read(data)
    if found is None:
        return None
    kind, held = found
    if kind == "post":
        text = held["W"][0][0].decode("utf-8", "replace")
        return Post(
            text=text,
            title=_one(held, "H"),
            root=_one(held, "G"),
            parent=_one(held, "I"),
            edits=_one(held, "P"),
        )
    if kind == "ticket":
        fields = {
            card[0].decode("utf-8", "replace"): _text(b"".join(card[1:])) for card in held["J"]
        }
        return TicketChange(ticket=_text(held["K"][0][0]), fields=fields)
    if kind == "tags":
        return Tags(_tags(held))
    return _check_in(held, fetch) if kind == "check-in" else Other(kind)


def _card(letter: bytes, *arguments: str) -> bytes:
    """Empty arguments at the end are left out."""
    return b" ".join([letter, *map(escape, arguments)]).rstrip(b" ")


def _lines(item: Post | TicketChange | Tags | CheckIn) -> Iterator[bytes]:
    if isinstance(item, Post):
        named = {
            b"G": item.root or item.parent,
            b"H": item.title,
            b"I": item.parent,
            b"P": item.edits,
        }
        if item.title is None and item.parent is None:
            named[b"I"] = item.root
        yield from (
            letter + b" " + escape(value) for letter, value in named.items() if value is not None
        )
        text = item.text.encode("utf-8", "replace")
        yield from (b"N text/plain", b"W %d\n%s" % (len(text), text))
    elif isinstance(item, TicketChange):
        yield from (
            _card(b"J", field, item.fields[field]) for field in sorted(item.fields, key=escape)
        )
        yield _card(b"K", item.ticket)
    elif isinstance(item, Tags):
        tags = sorted((tag.operation + tag.name, tag.target, tag.value) for tag in item.tags)
        yield from (_card(b"T", *tag) for tag in tags)
    else:
        yield b"C " + escape(item.comment)
        yield from (
            _card(b"F", path, file.hash, file.permission)
            for path, file in sorted(item.files.items())
        )
        if item.parents:
            yield _card(b"P", *item.parents)
        if item.branch:
            yield from (
                _card(b"T", "*branch", "*", item.branch),
                _card(b"T", "*sym-" + item.branch, "*"),
            )


def _text(word: bytes) -> str:
    return cards.unescape(word).decode("utf-8", "replace")


def _one(held: Cards, letter: str) -> str | None:
    return _text(held[letter][0][0]) if letter in held and held[letter][0] else None


def _tags(held: Cards) -> tuple[Tag, ...]:
    return tuple(
        Tag(_text(card[0][1:]), _text(card[1]), _text(b"".join(card[2:])), chr(card[0][0]))
        for card in held.get("T", ())
    )


def _check_in(held: Cards, fetch: Callable[[str], bytes | None]) -> CheckIn | Other:
    listed = held.get("F", [])
    if baseline := _one(held, "B"):
        found = cards.read(fetch(baseline) or b"")
        if found is None or found[0] != "check-in" or "B" in found[1]:
            return Other("check-in without its baseline")
        listed = found[1].get("F", []) + listed
    latest = {_text(card[0]): card for card in listed}
    branches = [
        tag.value
        for tag in _tags(held)
        if (tag.name, tag.target) == ("branch", "*") and tag.operation != "-"
    ]
    return CheckIn(
        comment=_one(held, "C") or "",
        files={
            path: File(card[1].decode(), _permission(card))
            for path, card in latest.items()
            if len(card) > 1
        },
        parents=tuple(parent.decode() for parent in held.get("P", [[]])[0]),
        branch=next(iter(branches), "") or None,
    )


def _permission(card: list[bytes]) -> str:
    letters = b"".join(card[2:3])
    if b"x" in letters:
        return "x"
    return "l" if b"l" in letters else ""
