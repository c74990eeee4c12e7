"""A copy of the ledger on another machine.

A clone sends straight to the hub and stores nothing but what the hub has sealed, so it has nothing unsent to lose and
never delivers another user's artifact under its own login. Its head moves only past seals whose artifacts it holds.
"""

import os
import subprocess
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import msgspec

from onrecord import limits
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import accounts, files, fossil, protocol, redactions, seals, verify
from onrecord.ledger.arrivals import FORMAT
from onrecord.ledger.base import Ledger, Login, not_sealed
from onrecord.ledger.chain import CHAIN, START, Chain, Link, between, gone_back
from onrecord.ledger.download import Download
from onrecord.ledger.remote import Remote
from onrecord.ledger.repository import Repository, publish

FILE = "clone.fossil"
MEMBERSHIP = "hub.json"
SEAL_SECONDS = 30.0  # how long a sender waits for the hub's seal
# Seconds between looks for that seal. Once it is late, the hub is asked whether it shuns what was sent.
_LATE_PAUSE, _LONGEST_PAUSE = 0.1, 0.25
_RECHECK_SECONDS = 5  # between checks that the hub still has our head
_ACCOUNT = "onrecord-clone"  # the one account in the clone's own file
# Bytes stored at a time, so that a long catch-up keeps its progress and shares the lock.
_BATCH = 2 * limits.MB


class _Membership(msgspec.Struct, frozen=True):
    format: int
    url: str
    project_code: str  # which names the hub's public key
    login: Login
    ca_file: str | None


class Clone(Ledger):
    def __init__(self, folder: Path) -> None:
        self._membership = _read_membership(folder)
        super().__init__(Repository(folder / FILE), Chain(folder / CHAIN))
        self.project_code = self._membership.project_code
        self._remote = Remote(self._membership.url, self._membership.ca_file)
        self.url, self.ca_file = self._remote.url, self._remote.ca_file
        # Each poll pays for a TLS handshake.
        self.poll_seconds = 0.75 if self.url.startswith("https:") else 0.3
        self._recheck_at = 0.0
        self._sought: set[str] = set()  # what even a search of the whole hub did not find

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / MEMBERSHIP).exists() and (folder / FILE).exists()

    @classmethod
    def open(cls, folder: Path) -> "Clone":
        if not cls.exists(folder):
            raise Unavailable(
                f"{folder} holds no clone of a hub.", "Join one with `onrecord node`."
            )
        return cls(folder.absolute())

    @classmethod
    def join(cls, folder: Path, url: str, user: str, password: str) -> "Clone":
        """Clone a hub. In a folder that holds a clone of the same hub, this changes the address and the login."""
        folder, remote = folder.absolute(), Remote(url)
        project_code = remote.project_code()
        login = Login.from_password(project_code, user, password)
        remote.check(login)
        files.private_folder(folder)
        with files.locked(folder):
            earlier = _read_membership(folder) if (folder / MEMBERSHIP).exists() else None
            if earlier and earlier.project_code != project_code:
                raise BadInput(
                    f"{folder} holds a clone of another hub.", "Join this one in a new folder."
                )
            if not (folder / FILE).exists():
                _clone(folder, remote, user, password, project_code)
            ca_file = remote.ca_file and str(Path(remote.ca_file).absolute())
            membership = _Membership(FORMAT, remote.url, project_code, login, ca_file)
            files.write_private(folder / MEMBERSHIP, msgspec.json.encode(membership))
        clone = cls(folder)
        clone.refresh()
        return clone

    @property
    def login(self) -> Login:
        return self._membership.login

    def refresh(self) -> None:
        self.head()
        head, now = self._chain.head(), time.monotonic()
        recheck_at, self._recheck_at = self._recheck_at, 0.0  # after any failure, check at once
        recheck = now >= recheck_at and head.hash is not None
        with (
            files.explained(self.folder),
            closing(Download(self._remote, self.login, self._repository)) as download,
        ):
            for _ in download.pages(head.row if recheck else head.row + 1):
                if recheck and head.hash not in download:
                    raise gone_back(head)
            # If the file lacks our own head, the folder was copied while in use.
            if recheck and not self._repository.has(head.hash or ""):
                with files.locked(self.folder):
                    if self._chain.head() == head and not self._repository.has(head.hash or ""):
                        self._chain.clear()
                return self.refresh()
            if found := download.seals(self.project_code):
                self._take(found, download)
        if found or recheck:
            self.erase_redacted()
        self._recheck_at = now + _RECHECK_SECONDS if recheck else recheck_at
        return None

    def _deliver(self, named: dict[str, bytes], login: Login) -> None:
        self._check_hub_format()
        self._remote.exchange(login, protocol.push(login, self.project_code, named.items()))
        started, pause = time.monotonic(), 0.01
        while True:
            time.sleep(pause)
            self.refresh()
            # Another thread may have stored them and not yet moved the head.
            with files.locked(self.folder):
                missing = [hash_ for hash_ in named if not self._repository.has(hash_)]
            if not missing:
                return
            pause = min(pause * 1.3, _LONGEST_PAUSE)
            if pause > _LATE_PAUSE and (shunned := set(missing) & self._learn_shunned()):
                raise not_sealed(shunned.pop())
            if time.monotonic() > started + SEAL_SECONDS:
                raise Unavailable(
                    f"The hub at {self.url} took the message and has not sealed it.",
                    "Check that it is served by `onrecord serve`, and that its output shows no error.",
                )

    def _check_hub_format(self) -> None:
        """A hub of an earlier release would seal our messages, and every reader would then refuse them for good."""
        if self._head_format() < FORMAT:
            self.refresh()
        if (found := self._head_format()) < FORMAT:
            raise Unavailable(
                f"The hub at {self.url} has format {found}, and this release writes format {FORMAT}.",
                "Upgrade onrecord there, and start `onrecord serve` again.",
            )

    def _head_format(self) -> int:
        data = self._repository.content(self._chain.head().hash or "")
        return seals.decode(data).format if data else 0

    def _mark_format(self) -> None:
        """Keep earlier releases out of this folder: they do not check the format of seals that are already here."""
        if self._membership.format < FORMAT:
            self._membership = msgspec.structs.replace(_read_membership(self.folder), format=FORMAT)
            files.write_private(self.folder / MEMBERSHIP, msgspec.json.encode(self._membership))

    def _restore_chain(self) -> None:
        found = verify.all_seals(self._repository, self.project_code)
        with files.locked(self.folder):
            if self._chain.head().hash:
                return
            self._note_redactions(found.values())
            whole = []
            for link in between(START, verify.tip(found), found.get):
                if self._lacking(found[link.hash or ""]):
                    break
                whole.append(link)
            self._chain.extend(START, whole)

    def _note_redactions(self, found: Iterable[seals.Seal]) -> None:
        for redaction in redactions.among(found):
            with self._repository.transaction():
                redactions.note(self._repository, redaction)

    def _lacking(self, seal: seals.Seal) -> list[str]:
        held = self._repository
        return [
            entry.hash
            for entry in seal.entries
            if not held.has(entry.hash) and not held.is_shunned(entry.hash)
        ]

    def _take(self, found: dict[str, seals.Seal], download: Download) -> None:
        """Store the seals that follow the head, each with its artifacts, and move the head past them."""
        following = {
            seal.previous: hash_
            for hash_, seal in sorted(found.items(), key=lambda pair: pair[1].time)
        }
        while self._chain.head().hash in following:
            with files.locked(self.folder):
                head = self._chain.head()
                tip, links, size = head.hash, [], 0
                named: dict[str, bytes] = {}
                while size < _BATCH and (tip := following.get(tip)):
                    seal = found[tip]
                    if seal.format == FORMAT:
                        self._mark_format()
                    contents = self._gather([*self._lacking(seal), tip], seal.lowest_row, download)
                    links.append(Link(seal.last, seal.row, tip))
                    named |= contents
                    size += sum(map(len, contents.values()))
                self._store(named)
                self._note_redactions(found[link.hash or ""] for link in links)
                self._chain.extend(head, links)
        head = self._chain.head()
        latest = max(found.values(), key=lambda seal: seal.time)
        if head.hash and latest.first > head.last:
            ours = self._repository.content(head.hash or "")
            # An older one is from a fork that the hub left.
            if not ours or latest.time >= seals.decode(ours).time:
                raise self._withheld(f"the seal that follows position {head.last}")

    def _gather(self, wanted: list[str], lowest_row: int, download: Download) -> dict[str, bytes]:
        """The bytes of sealed artifacts. Those that the download lacks filled older rows, or are shunned or gone."""
        got = {hash_: download.content(hash_) for hash_ in wanted}
        missing = {hash_ for hash_, data in got.items() if data is None}
        for row in (lowest_row, 1):
            if missing and not missing <= self._sought:
                missing -= self._learn_shunned()
            if missing and (row > 1 or not missing <= self._sought):
                for _ in download.pages(row):
                    got |= {hash_: download.content(hash_) for hash_ in missing}
                    if not (missing := {hash_ for hash_ in missing if got[hash_] is None}):
                        break
        if missing and (missing := missing - self._learn_shunned()):
            self._sought |= missing
            raise self._withheld(f"artifact {min(missing)[:12]}, which it has sealed")
        return {hash_: data for hash_, data in got.items() if data is not None}

    def _learn_shunned(self) -> set[str]:
        shunned = set(self._remote.shunned(self.login))
        for hash_ in shunned:
            self._repository.query(
                "INSERT OR IGNORE INTO shun VALUES (?, strftime('%s', 'now'), NULL)", hash_
            )
        return shunned

    def _store(self, named: dict[str, bytes]) -> None:
        """Put artifacts in this copy through Fossil, so that its own tables and pages know them too."""
        secret = self._repository.value("SELECT pw FROM user WHERE login = ?", _ACCOUNT)
        login = Login(_ACCOUNT, secret or "")
        path = self._repository.path
        self._repository.expect(len(named))
        reply = protocol.read(
            fossil.exchange(path, protocol.push(login, self.project_code, named.items()))
        )
        if reply.problem:
            raise files.trouble(self.folder, reply.problem)
        files.flush(path.with_name(FILE + "-wal"))  # the chain must never be ahead of the disk

    def _withheld(self, what: str) -> Unavailable:
        return Unavailable(
            f"The hub at {self.url} does not give {what}.", "Run `onrecord verify` on the hub."
        )


class PlainClone(Ledger):
    """Any file made by `fossil clone`, for reading and verifying. Nothing is written to it or beside it."""

    poll_seconds = 0.25

    def __init__(self, path: Path) -> None:
        super().__init__(Repository(path, read_only=True), Chain(None))
        self._redactions: list[seals.Redaction] = []
        self._version: int | None = None

    @classmethod
    def open(cls, path: Path) -> "PlainClone":
        if not path.is_file():
            raise BadInput(f"{path} is not a file.", "Name a Fossil repository.")
        return cls(path.absolute())

    @property
    def login(self) -> Login:
        return Login("nobody", "")

    def redactions(self) -> list[seals.Redaction]:
        self.head()
        return self._redactions

    def refresh(self) -> None:
        """Take in what `fossil pull` has brought."""
        version = self._repository.value("PRAGMA data_version")
        if version != self._version:
            self._restore_chain()
            self._version = version

    def _restore_chain(self) -> None:
        found = verify.all_seals(self._repository, self.project_code)
        if not found:
            raise BadInput(
                f"{self._repository.path} is not a copy of an onrecord ledger.",
                "It holds no seals.",
            )
        self._redactions = redactions.among(found.values())
        with files.locked(self.folder):
            self._chain.follow(verify.tip(found), found.get)

    def _deliver(self, named: dict[str, bytes], login: Login) -> None:
        raise Denied(
            f"{self._repository.path} is open for reading only.", "Join the hub to write to it."
        )


def _read_membership(folder: Path) -> _Membership:
    try:
        with files.explained(folder):
            fields = msgspec.json.decode((folder / MEMBERSHIP).read_bytes(), type=dict[str, object])
        seals.check_format(fields.get("format", FORMAT))
        return msgspec.convert(fields, _Membership)
    except msgspec.MsgspecError as error:
        raise Unavailable(
            f"{folder / MEMBERSHIP} is damaged.", "Delete it and join the hub again."
        ) from error


def _clone(folder: Path, remote: Remote, user: str, password: str, project_code: str) -> None:
    draft = folder / (FILE + ".new")
    files.remove_database(draft)
    files.remove_database(folder / FILE)
    scheme, _, rest = remote.url.partition("://")
    address = f"{scheme}://{quote(user, safe='')}:{quote(password, safe='', errors='surrogateescape')}@{rest}"
    options = ["--once", "--no-open", "--nocompress", "--admin-user", _ACCOUNT]
    try:
        # The address goes in on standard input, where no other user of the machine can read the password.
        with fossil.start(
            folder, "clone", *options, "--args", "-", stdin=subprocess.PIPE, ca_file=remote.ca_file
        ) as process:
            said = fossil.complaint(process, os.fsencode(f"{address}\n{draft}\n"))
        if said:
            raise _not_cloned(folder, remote.url, said)
        with closing(Repository(draft)) as repository:
            if not verify.has_seal(repository, project_code):
                raise BadInput(
                    f"The Fossil repository at {remote.url} is not an onrecord hub.",
                    "Check the URL.",
                )
            with repository.transaction():
                repository.query("DELETE FROM user")  # an admin's clone is sent every user's secret
                repository.query(
                    "INSERT INTO user (login, pw, cap) VALUES (?, ?, 's')",
                    _ACCOUNT,
                    accounts.new_secret(),
                )
                for name, value in fossil.SETTINGS.items():
                    repository.set(name, value)
            repository.query("VACUUM")  # or those secrets would stay in the file's free space
        publish(draft, folder / FILE)
    finally:
        files.remove_database(draft)
    (folder / CHAIN).unlink(missing_ok=True)


def _not_cloned(folder: Path, url: str, said: str) -> Unavailable:
    if "SSL cert" in said:
        return Unavailable(
            f"Fossil does not accept the certificate of the hub at {url}.",
            "Reach the hub by a host name that its certificate lists; Fossil does not match IP addresses.",
        )
    if files.is_full(folder, said):
        return files.trouble(folder, said)
    return Unavailable(
        f"The hub at {url} could not be cloned: {said}.", "Check that it is running, and try again."
    )
