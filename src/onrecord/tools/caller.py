"""Who is calling, on which ledger. Every tool takes one, and can do only what that user may."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import config, masking, personal
from onrecord.control import messages
from onrecord.control import record as records
from onrecord.control.messages import Message
from onrecord.control.record import Restrict
from onrecord.control.state import ControlState, Person, Place, Run
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import CheckIn, Post, Role, Tags, TicketChange
from onrecord.ledger.base import Ledger, Login
from onrecord.ledger.hub import Hub
from onrecord.tools.index import Index
from onrecord.tools.keys import refuse_keys

LOCAL_NODE = records.LOCAL_NODE
_PLACE_NOTE = "onrecord-place"
_KEYS_IN_HOME = (
    *(".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials"),
    *(".claude", ".claude.json", ".codex", ".gemini", ".copilot"),
    *(".config/opencode", ".local/share/opencode"),
)
_MOVING_KEYS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME")  # variables that name a folder


class Caller(Struct, frozen=True, kw_only=True):
    ledger: Ledger
    index: Index
    login: Login
    repo: Repo | None = None
    cwd: Path | None = None
    run: Run | None = None  # set when the caller is that run's agent
    sender: Callable[..., None] | None = None  # a node's own way to send for its agent

    @property
    def user(self) -> str:
        return self.login.user

    @property
    def state(self) -> ControlState:
        return self.index.state

    @property
    def folder(self) -> Path:
        return self.ledger.folder.parent

    @property
    def hub(self) -> Hub | None:
        return self.ledger if isinstance(self.ledger, Hub) else None

    @property
    def restrict(self) -> Restrict:
        return self.run.record.restrict if self.run else Restrict()

    @property
    def own_thread(self) -> str | None:
        """The only thread that it may read, if it is held to one."""
        return self.run.place.thread if self.run and self.restrict.own_thread else None

    @property
    def role(self) -> Role:
        if self.run:
            return Role.AGENT
        if known := self.state.named(Person, self.user):
            return known.role
        return Role.ADMIN if self.hub and self.login == self.hub.login else Role.MEMBER

    @property
    def project(self) -> Repo:
        if self.repo is None:
            raise BadInput("This needs a git repository.", "Go to your project's folder.")
        return self.repo

    @property
    def private(self) -> tuple[Path, ...]:
        """What no box may reach: ledgers, keys, and the git folder whose hooks run outside it."""
        moved = (Path(os.environ[name]) for name in _MOVING_KEYS if os.environ.get(name))
        own = [self.repo.common] if self.repo else []
        return (
            self.folder,
            config.home(),
            *(Path.home() / name for name in _KEYS_IN_HOME),
            *moved,
            *own,
            Path("/proc"),
        )

    def sync(self) -> int:
        self.ledger.refresh()
        return self.index.catch_up()

    def build(self, item: Post | TicketChange | Tags | CheckIn) -> bytes:
        return artifacts.build(item, self.user)

    def compose(self, headline: str, message: Message, place: Place | None = None) -> bytes:
        return self.build(placed(headline, message, place))

    def send(self, *built: bytes) -> str:
        """Send artifacts in one request. Returns the last one's name."""
        if self.sender:
            self.sender(*built)
        else:
            self.ledger.send(*built, login=self.login)
        self.index.catch_up()
        return artifacts.name(built[-1])

    def tell(self, headline: str, message: Message, place: Place | None = None) -> str:
        """Send a message, and raise the reason if readers will ignore it."""
        refuse_keys(msgspec.json.encode(message).decode())
        name = self.send(self.compose(headline, message, place))
        event = self.state.event(name)
        if event and event.kind == "ignored":
            raise BadInput(event.text)
        return name


def placed(headline: str, message: Message, place: Place | None) -> Post | TicketChange:
    """A message as a new thread, a reply or a ticket change, with its tokens masked."""
    headline = masking.mask(headline)
    plain = msgspec.to_builtins(message)
    written = messages.encode(headline, msgspec.convert(masking.mask_within(plain), type(message)))
    if place is None:
        return Post(text=written, title=messages.plain_title(headline))
    if place.ticket:
        return TicketChange(
            ticket=place.thread, fields={"icomment": written, "mimetype": "text/plain"}
        )
    return Post(text=written, root=place.thread, parent=place.thread)


def project_folder(repo: Repo) -> Path:
    """Where a project's ledger lives. All its worktrees share one."""
    return personal.project_folder(repo.common)


def connect(cwd: Path | None = None) -> Caller:
    """The person at the keyboard, on this project's ledger. A hub is made on first use."""
    return open_folder(*locate(cwd))


def connect_if_used(cwd: Path) -> Caller | None:
    """The project's ledger as it was last seen, if it has one. None is made, and no hub is asked."""
    from onrecord.ledger.clone import Clone

    try:
        repo = Repo.find(cwd)
    except BadInput:
        repo = None
    if repo and (repo.common / _PLACE_NOTE).exists():
        folder = locate(cwd)[0]  # which follows a project that has moved
    elif repo:
        folder = project_folder(repo)
    elif os.environ.get("ONRECORD_PROJECT"):
        folder = locate(cwd)[0]
    else:
        return None
    if not (Hub.exists(folder / "hub") or Clone.exists(folder / "clone")):
        return None
    ledger = open_ledger(folder)
    index = Index(ledger, folder)
    index.catch_up()
    return Caller(ledger=ledger, index=index, login=ledger.login, repo=repo, cwd=cwd)


def locate(cwd: Path | None = None) -> tuple[Path, Repo | None, Path | None]:
    """The ledger's folder, the project, and the place in it. ONRECORD_PROJECT needs no git repository."""
    cwd = (cwd or Path.cwd()).resolve()
    try:
        repo = Repo.find(cwd)
    except BadInput:
        if not os.environ.get("ONRECORD_PROJECT"):
            raise
        return Path(os.environ["ONRECORD_PROJECT"]).absolute(), None, None
    folder = project_folder(repo)
    if (
        folder.resolve().is_relative_to(repo.root)
        and repo.attempt("check-ignore", "-q", str(folder)) is None
    ):
        raise BadInput(
            f"The ledger would be inside the project, in {folder}.",
            "Set ONRECORD_HOME to another folder.",
        )
    if not os.environ.get("ONRECORD_PROJECT"):
        with suppress(OSError):  # a git folder that cannot be written is merely not followed
            _follow_move(repo, folder)
    return folder, repo, cwd


def _follow_move(repo: Repo, folder: Path) -> None:
    """A ledger's folder is named for its project's path. So the git folder notes that path, and takes the note along.

    If the old path is still there, this project is a copy, and starts a ledger of its own.
    """
    note, here = repo.common / _PLACE_NOTE, os.fsencode(repo.common)
    noted = note.read_bytes() if note.exists() else b""
    if noted == here:
        return
    before = Path(os.fsdecode(noted))
    if noted and not before.exists() and not folder.exists():
        ledger = personal.project_folder(before)
        if ledger.is_dir():
            folder.symlink_to(ledger.resolve().name)  # not renamed: a node may be using it
    note.write_bytes(here)


def open_folder(folder: Path, repo: Repo | None = None, cwd: Path | None = None) -> Caller:
    ledger = open_ledger(folder)
    caller = Caller(
        ledger=ledger, index=Index(ledger, folder), login=ledger.login, repo=repo, cwd=cwd
    )
    try:
        ledger.refresh()
    # What is already sealed can still be read; a write will say why it cannot.
    except Unavailable as error:
        print(f"onrecord: showing what was last seen. {error}", file=sys.stderr)
    caller.index.catch_up()
    return caller


def open_ledger(folder: Path) -> Ledger:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / "clone").exists():
        from onrecord.ledger.clone import Clone

        if Clone.exists(folder / "clone"):
            return Clone.open(folder / "clone")
    return Hub.open(folder / "hub", _owner())


def _owner() -> str:
    import getpass

    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        return "owner"
    return "owner" if name == LOCAL_NODE or name.startswith("agent-") else name
