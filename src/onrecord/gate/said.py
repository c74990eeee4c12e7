"""A claim as it was read from a reply, and what a rule found about it."""

from msgspec import Struct

from onrecord.gate.result import Status
from onrecord.text import one_line
from onrecord.turn import Receipt

# topic -> (the claim's public kind, how the replacement names it)
TOPICS = {
    "test": ("test", "A passing test run"),
    "build": ("build_lint", "A successful build"),
    "lint": ("build_lint", "A clean lint run"),
    "types": ("build_lint", "A clean type check"),
    "check": ("test", "A passing check"),
    "ci": ("test", "A passing CI run"),
    "ran": ("command", "A run of a command"),
    "commit": ("commit", "A commit"),
    "push": ("push", "A push"),
    "pr": ("pr_issue", "A new pull request"),
    "issue": ("pr_issue", "A new issue"),
    "merge": ("pr_issue", "A merge or rebase"),
    "comment": ("pr_issue", "An update to a pull request or issue"),
    "create": ("file_created", "A new file"),
    "edit": ("file_edited", "A file change"),
    "delete": ("file_deleted", "A deletion"),
    "read": ("read_checked", "A reading or check"),
    "search": ("read_checked", "A search"),
    "absent": ("read_checked", "A search with no result"),
    "install": ("installed", "An installation"),
    "deploy": ("deployed_started", "A deployment or release"),
    "start": ("deployed_started", "A start of a service"),
    "dispatch": ("worker", "A start of a worker"),
    "worker": ("worker", "A worker's result"),
    "output": ("output", "Output of a command"),
    "promise": ("promise", "Work about to begin"),
    "work": ("work", "A report of finished work"),
}
FILE_TOPICS = ("create", "edit", "delete")


class Said(Struct, frozen=True, kw_only=True):
    topic: str
    firm: bool = (
        True  # plainly the speaker's own report; "- Added x" in a list may describe anyone's work
    )
    recap: bool = False  # worded as being about an earlier time, or as a state ("is pushed")
    names: tuple[
        str, ...
    ] = ()  # what it is about: files, hashes, test names, a pull request's number
    near: tuple[str, ...] = ()  # what else it mentions: other files, a branch, a kind of test
    command: str = ""
    count: int | None = None
    failures: int | None = None  # how many failing tests the sentence owns up to
    whole: bool = False  # "the full suite", "read in full", "everything is pushed"
    part: bool = False  # "the new tests", "the other tests"
    cited: bool = False  # a hash or a link is given, with no word on who made it
    opening: bool = False  # the reply starts with it, so it is the news of this turn
    success: bool = True  # False for "I ran the tests", which says nothing of the result


class Finding(Struct, frozen=True):
    status: Status
    reason: str
    receipts: tuple[str, ...] = ()


def found(status: Status, reason: str, *receipts: Receipt) -> Finding:
    return Finding(status, reason, tuple({receipt.id: None for receipt in receipts}))


def code(text: str, width: int = 70) -> str:
    """Untrusted text as one Markdown code span."""
    return f"`{one_line(text, width).replace('`', chr(39)) or ' '}`"
