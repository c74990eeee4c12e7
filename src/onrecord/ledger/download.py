"""Rows fetched from the hub, set aside on disk until a seal vouches for them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from onrecord.ledger import artifacts, deltas, seals
from onrecord.ledger.protocol import Login
from onrecord.ledger.remote import Remote
from onrecord.ledger.repository import Repository


class Download:
    def __init__(self, remote: Remote, login: Login, repository: Repository) -> None:
        self._remote, self._login, self._repository = remote, login, repository
        self._folder: Path = repository.path.parent
        self._file: IO[bytes] | None = None  # an idle poll makes none
        # Name -> source of the delta, offset, size.
        self._rows: dict[str, tuple[str | None, int, int]] = {}
        self._maybe_seals: list[str] = []

    def __contains__(self, hash_: str | None) -> bool:
        return hash_ in self._rows

    def close(self) -> None:
        if self._file:
            self._file.close()

    def pages(self, row: int) -> Iterator[None]:
        """Fetch from a row to the last, pausing after each request."""
        while row:
            reply = self._remote.rows(self._login, row)
            for card in reply.named("cfile"):
                self._keep(
                    card.words[1], card.words[2] if len(card.words) == 5 else None, card.content
                )
            following = [card.words[-1] for card in reply.named("clone_seqno")]
            row = int(following[0]) if following and following[0].isdecimal() else 0
            yield

    def seals(self, project_code: str) -> dict[str, seals.Seal]:
        return dict(seals.Checker(project_code, self.content).among(reversed(self._maybe_seals)))

    def content(self, hash_: str) -> bytes | None:
        layers: dict[str, bytes] = {}
        source: str | None = hash_
        while source in self._rows and source not in layers and self._file:
            name = source or ""
            source, offset, size = self._rows[name]
            self._file.seek(offset)
            layers[name] = self._file.read(size)
        try:
            data = (
                self._repository.content(source) if source else deltas.expand(layers.popitem()[1])
            )
            while layers and data is not None:
                data = deltas.apply(data, deltas.expand(layers.popitem()[1]))
        except ValueError:
            return None
        return data if data is not None and artifacts.is_named(data, hash_) else None

    def _keep(self, hash_: str, source: str | None, stored: bytes) -> None:
        if self._file is None:
            self._file = tempfile.SpooledTemporaryFile(1 << 20, dir=str(self._folder))  # noqa: SIM115
        self._rows[hash_] = (source, self._file.seek(0, 2), len(stored))
        self._file.write(stored)
        if source or deltas.peek(stored[:600], len(seals.MARK)) == seals.MARK:
            self._maybe_seals.append(hash_)
