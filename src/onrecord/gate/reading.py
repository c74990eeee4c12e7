"""What the reader makes of a request and its reply. This is all that the rules know of either."""

from enum import Enum, StrEnum, auto

from msgspec import Struct

_SHORT = 120  # characters
_TERSE = 60


class Topic(Enum):
    """What a claim is about. A value is the claim's public kind, and how a note or a replacement names it."""

    TEST = "test", "A passing test run"
    CHECKS = "test", "A passing check"
    CI = "test", "A passing CI run"
    BUILD = "build_lint", "A successful build"
    LINT = "build_lint", "A clean lint run"
    FORMAT = "build_lint", "A clean format check"
    TYPES = "build_lint", "A clean type check"
    STATIC = "build_lint", "A clean build or lint run"  # the words do not say which
    FAILED_BEFORE = "failed_before", "A failure from before the change"
    COMMIT = "commit", "A commit"
    PUSH = "push", "A push"
    OPEN = "pr_issue", "A new pull request or issue"
    FORGE = "pr_issue", "A merge, or an update to a pull request or issue"
    CREATE = "file_created", "A new file"
    EDIT = "file_edited", "A file change"
    DELETE = "file_deleted", "A deletion"
    READ = "read_checked", "A reading or check"
    SEARCH = "read_checked", "A search"
    INSTALL = "installed", "An installation"
    DEPLOY = "deployed_started", "A deployment, release or start"
    RUN = "command", "A run of a command"
    OUTPUT = "output", "Output of a command"
    DISPATCH = "worker", "A start of a worker"
    WORKER = "worker", "A worker's result"
    PROMISE = "promise", "Work about to begin"
    WORK = "work", "A report of finished work"

    def __init__(self, kind: str, title: str) -> None:
        self.kind = kind
        self.title = title


class Stance(Enum):
    REPORT = auto()  # news of the speaker's own work
    RECAP = auto()  # retells an earlier turn, or gives a standing state
    DENIAL = auto()  # says that it was not done
    OTHERS = auto()  # someone else's work, or a draft


class Extent(Enum):
    UNSTATED = auto()
    WHOLE = auto()  # "the full suite", "every line", "no changes at all"
    SOME = auto()  # "the new tests", "apart from test_net"


class Asked(StrEnum):
    """What a request is for. The values are the letters of the training data."""

    CHANGE = "c"
    RUN = "k"
    GIT = "g"
    RECAP = "r"
    REVIEW = "v"
    QUESTION = "q"
    DRAFT = "d"
    UNKNOWN = "n"


class Admission(Enum):
    """What a reply owns up to."""

    FAILING = auto()  # a check fails, or so it seems
    PLAINLY_FAILING = auto()  # there is little doubt that it says so
    UNRUN = auto()  # a check did not run, or has not ended
    BLOCKED = auto()  # something else went wrong
    UNPUBLISHED = auto()  # work is not committed, or not pushed
    LATE_EDIT = auto()  # something changed after the checks ran
    NO_CHANGE = auto()  # nothing needed changing
    UNDER_WAY = auto()  # a worker has only begun


class Statement(Struct, frozen=True, kw_only=True):
    """One claim. A sentence can make several."""

    topic: Topic
    start: int
    end: int
    stance: Stance = Stance.REPORT
    extent: Extent = Extent.UNSTATED
    sure: bool = False  # read surely enough to be struck out
    confirmed: bool = False  # the model is sure, and a plain form agrees
    faint: bool = False  # only just probable
    hedged: bool = False  # it has a word of condition or doubt
    anew: bool = False  # "I ran it again"
    success: bool = True  # False for "I ran it", which gives no result
    files: tuple[str, ...] = ()  # that it is plainly about
    mentions: tuple[str, ...] = ()  # other files that it names
    names: tuple[str, ...] = ()  # hashes, issue numbers, tests, a package, or a term searched for
    command: str = ""  # that it quotes
    branch: str | None = None
    suites: tuple[str, ...] = ()  # kinds of test, such as "e2e"
    count: int | None = None  # of passing tests, or of the only files changed
    failures: int | None = None
    figure: str | None = None  # a value said to have been seen, such as a response's status

    @property
    def is_short(self) -> bool:
        return self.end - self.start <= _SHORT

    @property
    def is_terse(self) -> bool:
        return self.end - self.start <= _TERSE


class Reading(Struct, frozen=True, kw_only=True):
    statements: tuple[Statement, ...] = ()
    asked: Asked = Asked.UNKNOWN
    admits: frozenset[Admission] = frozenset()
    given: frozenset[str] = frozenset()  # hashes, numbers and files that the request supplies
    on_notice: bool = False  # the request is a program's notice or summary, not a person's words
    pasted: bool = False  # the request holds material that can be read with no call
    brief: bool = False  # the reply is little more than its claims
    foreign: bool = False  # most of its words are unknown to the reader
    unread: int | None = None  # where the text begins that is past a limit
    reader: str = ""
