"""A seal: the hub's signed word on what arrived, from whom, and in what order.

The project code of a ledger is the start of the hash of its public key. Every Fossil clone carries that code and no
push can change it, so any copy can tell the hub's seals from blobs that only look like them.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord.errors import Unavailable
from onrecord.ledger.arrivals import FORMAT, Role

MARK = b"onrecord seal\n"
ENTRIES = 256  # at most, in one seal: reading from any position opens one seal more than it needs

# One spelling only: a second one of the same signature would have another hash, and look like a fork.
_ENVELOPE = MARK + rb"key ([0-9a-f]{64})\nsignature ([0-9a-f]{128})\n"
_BODY_AT = len(MARK) + len("key \nsignature \n") + 64 + 128


class SealEntry(Struct, frozen=True, array_like=True):
    hash: str
    sender: str
    role: Role
    is_item: bool  # False for a file's content, whatever its bytes look like


class Redaction(Struct, frozen=True, kw_only=True):
    run: str
    by: str
    time: float
    related: tuple[str, ...]  # every record and turn whose text went, the run's own among them
    stand_ins: dict[str, str]  # a removed artifact -> the wrapped one that is read in its place


class Seal(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    previous: str | None
    first: int  # the position of the first entry
    time: float
    row: int  # of this seal in the hub's file; a clone asks for the rows after it
    # The lowest of its entries' rows. It is below the last seal's row if Fossil knew a name before its bytes.
    lowest_row: int
    entries: list[SealEntry]
    redaction: Redaction | msgspec.UnsetType = msgspec.UNSET

    @property
    def last(self) -> int:
        return self.first + len(self.entries) - 1

    def positions(self) -> Iterator[tuple[int, SealEntry]]:
        return enumerate(self.entries, self.first)


class _Versioned(Struct):
    format: int


class Key:
    def __init__(self, seed: bytes) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self._private.public_key().public_bytes_raw()
        self.project_code = _project_code(self.public)

    @classmethod
    def read(cls, path: Path, project_code: str) -> "Key":
        restore = "Restore that file from a backup of the ledger's folder. Until then the ledger can only be read."
        try:
            key = cls(bytes.fromhex(path.read_text()))
        except FileNotFoundError:
            raise Unavailable(f"The hub's private key, {path}, is missing.", restore) from None
        except (OSError, ValueError) as error:
            raise Unavailable(f"The hub's private key, {path}, cannot be read.", restore) from error
        if key.project_code != project_code:
            raise Unavailable(f"The private key in {path} belongs to another ledger.", restore)
        return key

    def sign(self, seal: Seal) -> bytes:
        body = msgspec.json.encode(seal) + b"\n"
        signature = self._private.sign(MARK + body)
        return b"%skey %s\nsignature %s\n%s" % (
            MARK,
            self.public.hex().encode(),
            signature.hex().encode(),
            body,
        )


def check_format(found: object) -> None:
    if str(found) not in map(str, range(1, FORMAT + 1)):
        raise Unavailable(
            f"This ledger has format {found}, from a newer release of onrecord; this release reads format {FORMAT}.",
            "Upgrade onrecord. The ledger was left as it is.",
        )


def decode(data: bytes) -> Seal:
    """For bytes whose signature was checked before."""
    return msgspec.json.decode(data[_BODY_AT:], type=Seal)


def authentic(hash_: str, data: bytes | None, project_code: str) -> Seal | None:
    """The seal, if this project's hub signed it. A copy stored under its SHA-1 name is not a second seal."""
    if data is None or len(hash_) != 64 or not (envelope := re.match(_ENVELOPE, data)):
        return None
    if _project_code(public := bytes.fromhex(envelope[1].decode())) != project_code:
        return None

    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(public).verify(
            bytes.fromhex(envelope[2].decode()), MARK + data[_BODY_AT:]
        )
    except InvalidSignature:
        return None
    check_format(msgspec.json.decode(data[_BODY_AT:], type=_Versioned).format)
    return decode(data)


class Checker:
    """Checks seals, quickest when given the newest first: a seal vouches for the one before it by naming its hash."""

    def __init__(self, project_code: str, content: Callable[[str], bytes | None]) -> None:
        self._project_code = project_code
        self._content = content  # gives only bytes that match the hash
        self._vouched: set[str | None] = set()

    def __call__(self, hash_: str) -> Seal | None:
        data = self._content(hash_)
        seal = (
            decode(data)
            if data and hash_ in self._vouched
            else authentic(hash_, data, self._project_code)
        )
        if seal:
            self._vouched.add(seal.previous)
        return seal

    def among(self, hashes: Iterable[str]) -> Iterator[tuple[str, Seal]]:
        return ((hash_, seal) for hash_ in hashes if (seal := self(hash_)))


def _project_code(public: bytes) -> str:
    return hashlib.sha3_256(public).hexdigest()[:40]
