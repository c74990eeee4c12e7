"""The copy of the ledger that takes writes. It needs no daemon: whoever writes, seals."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from onrecord import limits
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import accounts, artifacts, files, fossil, protocol, redactions, sealer, seals
from onrecord.ledger.arrivals import FORMAT, Role
from onrecord.ledger.base import SALT, Ledger, Login, not_sealed
from onrecord.ledger.chain import CHAIN, START, Chain, Link
from onrecord.ledger.repository import Repository, publish

if TYPE_CHECKING:
    import socket

FILE = "hub.fossil"
KEY = "hub.key"
REQUEST_SECONDS = 600  # for one connection given to answer_http
# Waking up costs more than looking, so a quiet hub is looked at less often.
_BUSY_POLL, _IDLE_POLL = 0.015, 0.06
_BUSY_SECONDS = 1.0


class Hub(Ledger):
    poll_seconds = _IDLE_POLL

    def __init__(self, folder: Path) -> None:
        repository = Repository(folder / FILE)
        try:
            _check_format(repository)
        except Unavailable:
            repository.close()
            raise
        super().__init__(repository, Chain(folder / CHAIN))
        self.path = repository.path
        self._owner = repository.setting("onrecord-owner") or ""
        # Its own connection, so that waiting for a lock blocks no reader.
        self._writer: Repository | None = None
        self._signer: seals.Key | None = None
        self._version: int | None = None  # of the file, when there was last nothing to seal
        self._changed = 0.0

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE).exists()

    @classmethod
    def open(cls, folder: Path, owner: str) -> "Hub":
        """`owner` matters on first use only, when it becomes the setup user and the default sender."""
        folder = folder.absolute()
        if not cls.exists(folder):
            files.private_folder(folder)
            with files.locked(folder):
                if not cls.exists(folder):
                    _create(folder, accounts.usable_name(owner))
        return cls(folder)

    @property
    def login(self) -> Login:
        return self.login_of(self._owner)

    def refresh(self, *, must_seal: bool = False) -> None:
        version = self._repository.value("PRAGMA data_version")
        if version != self._version:
            self._changed = time.monotonic()
        self.poll_seconds = (
            _BUSY_POLL if time.monotonic() < self._changed + _BUSY_SECONDS else _IDLE_POLL
        )
        if version == self._version:
            return
        if sealer.last_seal(self._repository) != self._chain.head().hash:
            self._restore_chain()
        if sealer.has_work(self._repository):
            if not must_seal and not (self.folder / KEY).exists():
                return  # what is sealed can still be read; writing and verify say what is wrong
            self.seal()
        self._version = version

    def seal(self) -> None:
        """Like refresh, but raises unless the hub can be written to."""
        with self._writing():
            pass

    def login_of(self, user: str) -> Login:
        secret = self._repository.value("SELECT pw FROM user WHERE login = ?", user)
        if not secret or user in accounts.PUBLIC:
            raise Denied(
                f"The hub has no user {user!r} who can log in.", "Add one with `onrecord user`."
            )
        return Login(user, secret)

    def set_user(self, name: str, role: Role, capabilities: str, secret: str | None = None) -> None:
        """Create or update. With no secret, a new user gets a random one and an old user keeps theirs."""
        if name == self._owner and role is not Role.AGENT and not set(capabilities) & set("as"):
            raise Denied(f"{name} owns this hub and stays an admin.", "Add another user instead.")
        with self._writing() as writer:
            accounts.put(writer, name, role, capabilities, secret)

    def withdraw(self, name: str) -> None:
        if name == self._owner:
            raise Denied(
                f"{name} owns this hub and stays an admin.", "Change the password instead."
            )
        with self._writing() as writer:
            accounts.grant(writer, name, "")

    def users(self) -> list[tuple[str, Role, str]]:
        return accounts.everyone(self._repository)

    def active_agents(self) -> list[str]:
        return accounts.active_agents(self._repository)

    def public_capabilities(self) -> str:
        return accounts.public_capabilities(self._repository)

    def answer_http(self, connection: "socket.socket") -> None:
        """Let Fossil answer the one request on a connection, and seal what it brought. The caller closes it."""
        self.seal()
        connection.setblocking(True)
        handle = connection.fileno()
        with fossil.answer(
            self.path, "box", stdin=handle, stdout=handle, stderr=subprocess.DEVNULL
        ) as process:
            limit = threading.Timer(REQUEST_SECONDS, process.kill)
            limit.daemon = True
            limit.start()
        limit.cancel()
        self.refresh()

    def redact(
        self, run: str, by: str, related: tuple[str, ...], stand_ins: dict[str, bytes]
    ) -> None:
        """Remove artifacts for good. Readers get the bytes given for each in its place."""
        self.seal()
        key = self._key()
        with files.locked(self.folder):
            writer = self._writer = self._writer or _open_writer(self.path)
            with writer.transaction():
                head = self._follow(writer)
                # Salted, so that nobody can have sent the same bytes before, or can redact them by chance.
                names = {
                    hash_: sealer.insert(writer, artifacts.wrap(os.urandom(SALT) + data))
                    for hash_, data in stand_ins.items()
                }
                made = seals.Redaction(
                    run=run, by=by, time=round(time.time(), 3), related=related, stand_ins=names
                )
                links = sealer.seal(writer, key, head, made)
                redactions.note(writer, made)
            self._chain.extend(head, links)
        self.erase_redacted()

    def backup(self, target: Path) -> None:
        """Copy the hub, while it is in use, into a new or empty folder. That folder is a hub."""
        target = target.absolute()
        with files.explained(target):
            if target.exists() and (not target.is_dir() or any(target.iterdir())):
                raise BadInput(
                    f"{target} is not an empty folder.", "Name a new folder for the backup."
                )
            self._key()
            self.refresh()
            self.erase_redacted()
            files.private_folder(target)
            draft = target / (FILE + ".new")
            try:
                self._repository.copy_to(draft)
                files.write_private(target / KEY, (self.folder / KEY).read_bytes())
                publish(draft, target / FILE)
            finally:
                files.remove_database(draft)
        with Hub(target) as copy:
            copy.head()

    def verify(self) -> list[str]:
        from onrecord.ledger import verify

        return super().verify() + verify.hub_problems(
            self._repository, self.folder / KEY, self.project_code
        )

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        super().close()

    def _key(self) -> seals.Key:
        if self._signer is None or not (self.folder / KEY).exists():
            self._signer = seals.Key.read(self.folder / KEY, self.project_code)
        return self._signer

    def _deliver(self, named: dict[str, bytes], login: Login) -> None:
        # This fails first if the key is gone, or the ledger is locked or rolled back.
        with self._writing() as writer:
            writer.expect(len(named))
        reply = protocol.read(
            fossil.exchange(self.path, protocol.push(login, self.project_code, named.items()))
        )
        protocol.check_login(reply, login)
        if reply.problem:
            raise files.trouble(self.folder, reply.problem)
        self.seal()
        for hash_ in named:
            if not sealer.is_sealed(self._repository, hash_) or self._repository.is_shunned(hash_):
                raise not_sealed(hash_)

    def _restore_chain(self) -> None:
        with files.locked(self.folder):
            self._follow(self._repository)

    def _follow(self, repository: Repository) -> Link:
        return self._chain.follow(
            sealer.last_seal(repository), seals.Checker(self.project_code, repository.content)
        )

    @contextmanager
    def _writing(self) -> Iterator[Repository]:
        """A transaction that starts by sealing, so that earlier arrivals keep the roles that they came with."""
        key = self._key()
        with files.locked(self.folder):
            writer = self._writer = self._writer or _open_writer(self.path)
            with writer.transaction():
                found = _check_format(writer)
                head = self._follow(writer)
                if found < FORMAT:
                    sealer.raise_format(writer)
                links = sealer.seal(writer, key, head) if sealer.has_work(writer) else []
                yield writer
            self._chain.extend(head, links)


def _open_writer(path: Path) -> Repository:
    writer = Repository(path)
    writer.query("PRAGMA journal_mode = WAL")  # `fossil backup` does not keep it
    # Fossil's commits need not wait for the disk; ours flush both.
    writer.query("PRAGMA synchronous = FULL")
    writer.query(f"PRAGMA journal_size_limit = {16 * limits.MB}")
    return writer


def _check_format(repository: Repository) -> int:
    found = repository.setting("onrecord-format")
    if found is None:
        raise Unavailable(
            f"{repository.path} is not a hub that onrecord made.", "Restore a backup of the hub."
        )
    seals.check_format(found)
    return int(found)


def _create(folder: Path, owner: str) -> None:
    if (folder / CHAIN).exists():
        raise Unavailable(
            f"The hub's file, {folder / FILE}, is missing.",
            "Restore it from a backup, or move the folder away to start a new ledger.",
        )
    draft = folder / (FILE + ".new")
    files.remove_database(draft)
    files.remove_database(folder / FILE)
    try:
        with fossil.start(folder, "init", "--admin-user", owner, draft) as process:
            seed = os.urandom(32)
            key = seals.Key(seed)
            # A crash or half a restore may have left a key, and none is ever destroyed.
            if (folder / KEY).exists():
                (folder / KEY).rename(folder / f"{KEY}.{os.urandom(4).hex()}")
            files.write_private(folder / KEY, seed.hex().encode() + b"\n")
            if said := fossil.complaint(process):
                raise files.trouble(folder, said)
        repository = Repository(draft)
        try:
            # Nobody sees the file before it is flushed and renamed.
            repository.query("PRAGMA synchronous = OFF")
            with repository.transaction():
                _set_up(repository, key, owner)
                links = sealer.seal(repository, key, START)
        finally:
            repository.close()
        publish(draft, folder / FILE)
    finally:
        files.remove_database(draft)
    Chain(folder / CHAIN).extend(START, links)


def _set_up(repository: Repository, key: seals.Key, owner: str) -> None:
    for statement in (*accounts.SCHEMA, *sealer.SCHEMA):
        repository.query(statement)
    settings = {
        "onrecord-format": FORMAT,
        "onrecord-owner": owner,
        "project-code": key.project_code,
        "project-name": "onrecord",
    }
    for name, value in (settings | fossil.SETTINGS).items():
        repository.set(name, value)
    for name in accounts.PUBLIC:
        accounts.grant(repository, name, "")
    accounts.put(repository, owner, Role.ADMIN, "s", accounts.new_secret())
