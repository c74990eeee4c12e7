"""What a user can be understood to have asked for: a closed vocabulary, with one check for each word of it."""

from enum import Enum, StrEnum, auto

from msgspec import Struct

from onrecord.turn import ChangeKind
from onrecord.witness.reading.places import NamedPaths
from onrecord.witness.reading.prose import Clause


class Requirement(Struct, frozen=True):
    said: Clause


class SetAside(Struct, frozen=True):
    """In place of a requirement that no longer stands, or is not to be checked."""

    why: str


class Limit(Requirement, frozen=True):
    """Says what must not happen. It stands until a later turn lifts it."""


class Ask(Requirement, frozen=True):
    """Says what must happen."""


class Ban(Limit, frozen=True):
    place: NamedPaths | None  # None: every file
    kinds: frozenset[ChangeKind] = frozenset(ChangeKind)
    spared: frozenset[str] = frozenset()


class Only(Limit, frozen=True):
    label: str
    allowed: frozenset[str]
    names: tuple[str, ...] = ()  # a change to a line with one of these is allowed anywhere
    soft: bool = False  # "just…": what follows from the allowed change is allowed too
    is_spelt_out: bool = True  # False for "and nothing else", which has no label of its own


class Within(Limit, frozen=True):
    """A limiter inside files: "just the colour"."""

    thing: str
    place: NamedPaths | None


class NoDependencies(Limit, frozen=True):
    pass


class Part(StrEnum):
    DEFINITION = "definition"
    SIGNATURE = "signature"
    NAME = "name"


class Keep(Limit, frozen=True):
    name: str
    part: Part = Part.DEFINITION
    place: NamedPaths | None = None


class Avoid(Limit, frozen=True):
    text: str


class Touch(Ask, frozen=True):
    place: NamedPaths
    firm: bool = True  # False for "fix the crash in X", whose cause may lie elsewhere


class Create(Ask, frozen=True):
    path: str


class Name(Ask, frozen=True):
    name: str
    exact: bool  # False: in whichever case and punctuation the language needs
    place: NamedPaths | None = None


class Value(Ask, frozen=True):
    key: str  # empty for "make it 60", until it is tied to an earlier value
    value: str
    place: NamedPaths | None = None
    others: tuple[str, ...] = ()  # what later turns may have meant instead
    each: bool = False  # wherever it is set


class Sweep(Ask, frozen=True):
    """A rename, a replacement or, with no `new`, a removal."""

    old: str
    new: str | None
    place: NamedPaths | None = None
    spared: frozenset[str] = frozenset()
    everywhere: bool = True  # False: one occurrence may have been meant
    noun: str = ""  # "function", "call", "term"…
    renames: bool = False
    wide: bool = False  # "everywhere" was said, not only implied
    may_stay: bool = False  # the user also asked for something that keeps the old name
    # The user asked to leave something alone, which may be text that has the old name.
    code_only: bool = False


class Move(Ask, frozen=True):
    """A file or folder to rename or, with no `new`, to delete."""

    old: NamedPaths
    new: str | None
    spared: frozenset[str] = frozenset()
    may_stay: bool = False


class Members(Enum):
    FILES = auto()
    CALLS = auto()
    DEFINITIONS = auto()


class Every(Ask, frozen=True):
    members: Members
    name: str  # of the call, or the kind of definition: "function", "method" or "class"
    thing: str  # what each must have, in the user's words
    place: NamedPaths | None = None
    spared: tuple[str, ...] = ()  # words that name exceptions
