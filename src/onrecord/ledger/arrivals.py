"""What readers get from the ledger: artifacts in sealed order, each with the sender that the hub saw."""

from enum import StrEnum

from msgspec import Struct

FORMAT = 2  # of the seals and messages that this release writes. It reads every earlier one


class Role(StrEnum):
    """What the sender's account was when the artifact arrived."""

    ADMIN = "admin"  # Fossil's admin or setup capability
    NODE = "node"
    MEMBER = "member"
    AGENT = "agent"  # made for a run


class Post(Struct, frozen=True, kw_only=True):
    text: str
    title: str | None = None  # of a new thread
    root: str | None = None  # of a reply: its thread's first post
    parent: str | None = None
    edits: str | None = None  # the post that this one claims to edit


class TicketChange(Struct, frozen=True, kw_only=True):
    ticket: str
    fields: dict[str, str]


class Tag(Struct, frozen=True):
    name: str
    target: str
    value: str = ""
    operation: str = "+"  # "+" adds, "-" cancels, "*" propagates


class Tags(Struct, frozen=True):
    tags: tuple[Tag, ...]


class File(Struct, frozen=True):
    hash: str
    permission: str = ""  # "x" for executable, "l" for a symbolic link


class CheckIn(Struct, frozen=True, kw_only=True):
    comment: str
    files: dict[str, File]  # the whole tree, even when stored as a delta manifest
    parents: tuple[str, ...] = ()
    branch: str | None = None  # None: its first parent's


class Other(Struct, frozen=True):
    """An artifact with no meaning here, such as a wiki page or an attachment."""

    kind: str


Item = Post | TicketChange | Tags | CheckIn | Other


class Arrival(Struct, frozen=True, kw_only=True):
    position: int  # in the sealed order, from 1; the same in every copy
    hash: str
    sender: str
    role: Role
    time: float  # the hub's clock when it sealed; never a D card
    item: Item
    format: int = FORMAT  # of its seal
