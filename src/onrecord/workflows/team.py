"""Serving a hub, joining one, and standing as one of its nodes."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from onrecord import config
from onrecord.control import record as records
from onrecord.errors import BadInput, Denied, OnrecordError
from onrecord.git import Repo
from onrecord.ledger.base import Login
from onrecord.ledger.clone import Clone, PlainClone
from onrecord.ledger.hub import Hub
from onrecord.ledger.seals import Redaction
from onrecord.node import local, run_accounts
from onrecord.node.job import ENLIST
from onrecord.node.node import SLOTS, Node
from onrecord.tools import admin, sending
from onrecord.tools.caller import Caller, locate, open_folder, open_ledger, project_folder
from onrecord.workflows import tasks

Log = Callable[[str], None]
_ABSENCE = (
    600.0  # seconds past a run's wall, with the hub up, before the hub answers `lost` for its node
)


class Address(Struct, frozen=True):
    url: str
    user: str
    password: str | None

    @classmethod
    def parse(cls, written: str) -> "Address":
        try:
            parts = urlsplit(written)
            user, host = parts.username, parts.netloc.rpartition("@")[2]
        except ValueError:
            user = None
        if not user or parts.scheme not in ("http", "https"):
            raise BadInput(
                "That is not a hub's address with a user.",
                "Write it like https://NAME@hub.example:8080",
            )
        password = parts.password and unquote(parts.password)
        return cls(parts._replace(netloc=host).geturl(), unquote(user), password)


def serve(
    caller: Caller,
    host: str,
    port: int,
    tls: tuple[Path | None, Path | None],
    log: Log,
    stop: threading.Event,
) -> None:
    from onrecord.ledger import server

    hub = admin.own_hub(caller)

    def ready(url: str) -> None:
        (caller.folder / "url").write_text(url)
        log(f"Serving {url}")
        threading.Thread(target=_answer_for_absent_nodes, args=(caller, stop), daemon=True).start()

    with local.presence(caller.folder, "serve"):
        server.serve(
            hub,
            host,
            port,
            cert=tls[0],
            key=tls[1],
            on_ready=ready,
            on_sealed=lambda: run_accounts.reconcile(caller),
            on_trouble=lambda error: log(str(error)),
            stop=stop,
        )


def _answer_for_absent_nodes(caller: Caller, stop: threading.Event) -> None:
    while not stop.wait(
        _ABSENCE
    ):  # the first wait lets nodes deliver what they saved while the hub was away
        with suppress(OnrecordError):
            for run in caller.state.live_runs():
                sending.give_up(caller, run, _ABSENCE)


def join(cwd: Path, address: Address, password: str) -> Caller:
    """Make a team's hub this project's ledger. One that the project had on this machine is kept, unused."""
    repo = Repo.find(cwd)
    folder = project_folder(repo)
    if Hub.exists(folder / "hub") and local.is_up(folder, "serve"):
        raise BadInput(
            "This project serves a hub of its own.",
            "Join from another checkout, or end `onrecord serve`.",
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    Clone.join(folder / "clone", address.url, address.user, password).close()
    return open_folder(folder, repo, cwd)


def node_folder(name: str) -> Path:
    records.check_name(name, "A node's name")
    return config.home() / "nodes" / name


def enlist(folder: Path, address: Address, password: Callable[[], str]) -> None:
    """Join as a node. One that has joined already starts with the same command, even while the hub is away."""
    if Clone.exists(folder / "clone"):
        with Clone.open(folder / "clone") as clone:
            same = (clone.url.rstrip("/"), clone.login.user) == (
                address.url.rstrip("/"),
                address.user,
            )
            given = address.password or os.environ.get("ONRECORD_PASSWORD")
            if same and (
                not given
                or Login.from_password(clone.project_code, address.user, given) == clone.login
            ):
                return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    Clone.join(folder / "clone", address.url, address.user, password()).close()


def last_url(caller: Caller) -> str:
    served = caller.folder / "url"
    return served.read_text() if served.exists() else "http://127.0.0.1:8080"


def verify(clone: Path | None, backup: Path | None) -> tuple[list[str], list[Redaction]]:
    """The problems, and the redactions. It opens no index, which a damaged ledger could not build."""
    if clone and backup:
        raise BadInput("Only the hub can be backed up.", "Leave out the file, or --backup.")
    with PlainClone.open(clone) if clone else open_ledger(locate()[0]) as ledger:
        if isinstance(ledger, Clone):
            ledger.refresh()
        problems = ledger.verify()
        if backup and not isinstance(ledger, Hub):
            raise Denied(
                "This project has joined a hub elsewhere.", "Back it up on the hub's machine."
            )
        if backup and isinstance(ledger, Hub) and not problems:
            ledger.backup(backup)
        return problems, ledger.sealed_redactions()


def joined_node(folder: Path, project: Path | None, slots: int, log: Log) -> Node:
    """With a checkout of the project, boxes get its dependency folders; without, code comes from the ledger alone."""
    if not Clone.exists(folder / "clone"):
        raise BadInput(
            f"No node has joined from {folder}.", "Give the hub's address: onrecord node URL"
        )
    repo = Repo.find(project.resolve()) if project else _own_store(folder)
    mount = None if project else Path("/project")
    return Node(open_folder(folder, repo), tasks.for_any_record, slots=slots, mount=mount, log=log)


def own_node(caller: Caller, slots: int = SLOTS, log: Log = lambda _: None) -> Node:
    """A standing node on the hub's own machine."""
    return Node(local.account(caller), tasks.for_any_record, slots=slots, log=log)


def stand(node: Node, stop: threading.Event) -> None:
    with local.presence(node.caller.folder, "node"):
        try:
            statement = node.announce()
        except BadInput as error:
            raise Denied(error.cause, ENLIST) from None
        except OnrecordError as error:  # the hub is away; the node announces itself when it is back
            node.log(str(error))
        else:
            can = statement.problem or f"It enforces {', '.join(statement.restrictions)}."
            node.log(
                f"Node {node.caller.user} is up, with runners {', '.join(statement.runners)}. {can}"
            )
        node.serve(stop)


def _own_store(folder: Path) -> Repo:
    root = (folder / "code").resolve()
    root.mkdir(exist_ok=True)
    repo = Repo(root, root / ".git")
    repo.run("init", "--quiet", "--initial-branch=main")
    return repo
