"""Serving a hub, joining one, and standing as one of its nodes."""

import fcntl
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from onrecord import config
from onrecord.control import record as records
from onrecord.control.messages import NodeStatement
from onrecord.errors import BadInput, Denied, OnrecordError, Unavailable
from onrecord.git import Repo
from onrecord.ledger import server
from onrecord.ledger.base import Login
from onrecord.ledger.clone import Clone, PlainClone
from onrecord.ledger.hub import Hub
from onrecord.ledger.seals import Redaction
from onrecord.node import local, run_accounts
from onrecord.node.job import ENLIST
from onrecord.node.node import SLOTS, Node
from onrecord.tools import admin, sending
from onrecord.tools.caller import Caller, locate, open_folder, open_ledger, project_folder
from onrecord.workflows import metrics, tasks

Log = Callable[[str], None]
# Seconds past a run's wall, with the hub up, before the hub answers `lost` for its node.
_ABSENCE = 600.0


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
    metrics_port: int | None = None,
) -> None:
    hub, health = admin.own_hub(caller), metrics.HubHealth(caller)

    def ready(url: str) -> None:
        (caller.folder / "url").write_text(url)
        log(f"Serving {url}")
        if metrics_port is not None:
            bound = serving.enter_context(metrics.served(caller, health, host, metrics_port))
            log(f"Metrics at http://{host}:{bound}/metrics, and health at /healthz")
        threading.Thread(target=_answer_for_absent_nodes, args=(caller, stop), daemon=True).start()

    def note_trouble(trouble: str) -> None:
        health.trouble = trouble
        log(trouble or "The hub can seal again.")

    with local.presence(caller.folder, "serve"), ExitStack() as serving:
        server.serve(
            hub,
            host,
            port,
            cert=tls[0],
            key=tls[1],
            on_ready=ready,
            on_sealed=lambda: run_accounts.reconcile(caller),
            on_trouble=lambda error: note_trouble(str(error)),
            on_recovery=lambda: note_trouble(""),
            stop=stop,
        )


def _answer_for_absent_nodes(caller: Caller, stop: threading.Event) -> None:
    # The first wait lets nodes deliver what they saved while the hub was away.
    while not stop.wait(_ABSENCE):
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
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "join.lock").open("a") as lock:  # a scheduler's jobs may start together
        fcntl.flock(lock, fcntl.LOCK_EX)
        _join_as_node(folder, address, password)


def _join_as_node(folder: Path, address: Address, password: Callable[[], str]) -> None:
    if Clone.exists(folder / "clone"):
        with Clone.open(folder / "clone") as clone:
            same_hub = clone.url.rstrip("/") == address.url.rstrip("/")
            same = same_hub and clone.login.user == address.user
            given = address.password or os.environ.get("ONRECORD_PASSWORD")
            if same and (
                not given
                or Login.from_password(clone.project_code, address.user, given) == clone.login
            ):
                return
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


def _announce(node: Node) -> NodeStatement:
    try:
        return node.announce()
    except BadInput as error:
        raise Denied(error.cause, ENLIST) from None


def stand(node: Node, stop: threading.Event) -> None:
    with local.presence(node.caller.folder, "node"):
        try:
            statement = _announce(node)
        except Unavailable as error:  # the hub is away; the node announces itself when it is back
            node.log(str(error))
        else:
            can = statement.problem or f"It enforces {', '.join(statement.restrictions)}."
            node.log(
                f"Node {node.caller.user} is up, with runners {', '.join(statement.runners)}. {can}"
            )
        node.serve(stop)


def work_once(node: Node, stop: threading.Event) -> None:
    """Be a scheduler's job. Several may share a folder, so this takes no lock of its own."""
    statement = _announce(node)
    if statement.problem:  # the job must fail, or the scheduler would start such jobs for ever
        raise Unavailable(statement.problem)
    if not node.serve_once(stop):
        node.log("No record is waiting for this node.")


def _own_store(folder: Path) -> Repo:
    root = (folder / "code").resolve()
    root.mkdir(exist_ok=True)
    repo = Repo(root, root / ".git")
    with (folder / "join.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        repo.run("init", "--quiet", "--initial-branch=main")
    return repo
