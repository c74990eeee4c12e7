"""What the hub and its clones share: reading artifacts in sealed order, with the senders that the seals give."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from onrecord.errors import BadInput, CheckFailed, Denied
from onrecord.ledger import artifacts, deltas, files, redactions, seals
from onrecord.ledger.arrivals import Arrival, Item, Other
from onrecord.ledger.chain import Chain
from onrecord.ledger.protocol import Login
from onrecord.ledger.repository import Repository

__all__ = ["SALT", "SHUNNED", "Ledger", "Login", "not_sealed"]

SALT = 16  # random bytes before a stand-in's own
# Stands in for an item that an admin has withdrawn with Fossil's shun list.
SHUNNED = Other("shunned")


class Ledger(ABC):
    """Any number of threads and processes may use one ledger at once. Do not carry one across a fork."""

    poll_seconds: float

    def __init__(self, repository: Repository, chain: Chain) -> None:
        self.folder = repository.path.parent
        self.project_code = repository.setting("project-code") or ""
        self._repository = repository
        self._chain = chain

    @property
    @abstractmethod
    def login(self) -> Login:
        """The default sender."""

    @abstractmethod
    def refresh(self) -> None:
        """Take in what others wrote. Nearly free when there is nothing."""

    @abstractmethod
    def _deliver(self, named: dict[str, bytes], login: Login) -> None: ...

    @abstractmethod
    def _restore_chain(self) -> None:
        """List the seals that the Fossil file holds beyond the chain's head."""

    def send(self, *items: bytes, login: Login | None = None) -> None:
        """Store all or none. On return they are durable, sealed and readable. After an error, send the same bytes."""
        if (size := sum(map(len, items))) > deltas.LARGEST:
            raise BadInput(
                f"The ledger takes {deltas.LARGEST >> 20} MB at a time, and this is {size >> 20} MB.",
                "Send less.",
            )
        named = {artifacts.name(data): data for data in items}
        # Bytes that were redacted stay so, as when a later run makes the very same patch.
        named = {name: data for name, data in named.items() if self._stand_in(name) is None}
        if named:
            self._deliver(named, login or self.login)

    def head(self) -> int:
        """The last sealed position."""
        last = self._chain.head().last
        if not last:  # every ledger has a first seal, so the list was deleted
            self._restore_chain()
        return last or self._chain.head().last

    def read(self, after: int = 0) -> Iterator[Arrival]:
        """Every item after a position, up to the head as it is now."""
        if self.head() <= after:
            return
        for seal in self._seals(after):
            for position, entry in seal.positions():
                if position > after and entry.is_item:
                    item = self._item(entry.hash, position)
                    yield Arrival(
                        position=position,
                        hash=entry.hash,
                        sender=entry.sender,
                        role=entry.role,
                        time=seal.time,
                        item=item,
                        format=seal.format,
                    )

    def contents_from(self, sender: str) -> set[str]:
        """The hashes of the artifacts, other than items, that a user was the first to send."""
        entries = (entry for seal in self._seals(0) for _, entry in seal.positions())
        return {entry.hash for entry in entries if entry.sender == sender and not entry.is_item}

    def _seals(self, after: int) -> Iterator[seals.Seal]:
        for link in self._chain.after(after):
            data = self._repository.content(link.hash or "")
            if data is None:
                raise _lost(f"The seal of position {link.last}")
            yield seals.decode(data)

    def content(self, hash_: str, /) -> bytes | None:
        data = None if self._repository.is_shunned(hash_) else self._repository.content(hash_)
        return self._stand_in(hash_) if data is None else data

    def redactions(self) -> list[seals.Redaction]:
        return redactions.noted(self._repository)

    def is_redacted(self, run: str) -> bool:
        return any(run in each.related for each in self.redactions())

    def erase_redacted(self) -> None:
        """Finish any redaction whose bytes may still be in this copy's file."""
        if redactions.is_unfinished(self._repository):
            with files.locked(self.folder):
                redactions.erase(self._repository)

    def _stand_in(self, hash_: str) -> bytes | None:
        for redaction in self.redactions():
            name = redaction.stand_ins.get(hash_)
            if name and (data := self._repository.content(name)):
                return artifacts.unwrap(data)[SALT:]
        return None

    def verify(self) -> list[str]:
        """Check every seal and artifact afresh. Each problem is a sentence."""
        from onrecord.ledger import verify

        return verify.problems(self._repository.path, self.project_code, self._chain.head())

    def sealed_redactions(self) -> list[seals.Redaction]:
        from onrecord.ledger import verify

        return verify.redactions_in(self._repository.path, self.project_code)

    def close(self) -> None:
        self._repository.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _item(self, hash_: str, position: int) -> Item:
        data = self.content(hash_)
        if data is None and self._repository.is_shunned(hash_):
            return SHUNNED
        if data is None:
            raise _lost(f"Artifact {hash_[:12]}, sealed at position {position},")
        return artifacts.parse(data, self.content) or Other("unknown")


def not_sealed(hash_: str) -> Denied:
    return Denied(
        f"The hub did not seal artifact {hash_[:12]}: it is shunned, or is stored there in a form that cannot be read.",
        "Run `onrecord verify` on the hub.",
    )


def _lost(what: str) -> CheckFailed:
    return CheckFailed(
        f"{what} is missing from the ledger or was altered.",
        "Run `onrecord verify`, and restore a backup.",
    )
