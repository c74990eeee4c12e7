"""What an agent is told: its standing instructions, its objective, and other users' words, quoted."""

import re

from msgspec import Struct

from onrecord import text
from onrecord.control.record import FileObjective, Record, check_request
from onrecord.control.state import Event, Run
from onrecord.errors import BadInput, OnrecordError
from onrecord.tools import code
from onrecord.tools.caller import Caller
from onrecord.witness.report import UserTurn

_PATCH = 60_000  # characters of a check-in's patch; the `diff` tool has the rest


class Prompt(Struct, frozen=True):
    text: str
    # None for a delivery: the witness never takes one for the owner's turn.
    words: tuple[UserTurn, ...] = ()
    heard: str | None = None  # the say, post or check-in that it comes from


def instructions(run: Run) -> str:
    hosts = ", ".join(run.record.network) or "no host but the model"
    return (
        f"You are the user {run.account} in onrecord run {run.conversation}. You work on a private copy "
        f"of the project, in a sandbox that reaches {hosts}. Whatever you leave in the copy is checked in when your "
        "turn ends; you need not commit. "
        "Every call leaves a receipt, and a reply that claims what no receipt shows is withheld, so report "
        "only what you did and saw. A message that begins `Post HASH from USER` or `Check-in HASH on BRANCH by USER` "
        "quotes another user, not the owner. Others hear you only through the onrecord tools `post` and `push`."
    )


def objective(caller: Caller, record: Record, commit: str) -> str:
    wanted = record.objective
    if not isinstance(wanted, FileObjective):
        return wanted
    if wanted.checkin:
        commit = code.commit_of(caller, wanted.checkin)
    content = caller.project.file(commit, wanted.file)
    if content is None:
        raise BadInput(
            f"The objective's file, {text.one_line(wanted.file)}, is not in that check-in.",
            "Add it.",
        )
    check_request(written := text.decode(content))
    return written


def prompt(caller: Caller, event: Event) -> Prompt:
    if event.kind == "say" and (said := caller.state.run(event.hash)):
        words = str(said.record.objective)
        return Prompt(words, (UserTurn(words),), event.hash)
    checkin = caller.state.checkin(event.hash)
    if checkin is None:
        return Prompt(
            f"Post {event.hash} from {text.one_line(event.sender)}\n{quote(event.text)}",
            heard=event.hash,
        )
    try:
        patch = text.cut(code.patch_of(caller, checkin).decode(errors="replace"), _PATCH)
    except (OnrecordError, ValueError) as error:
        patch = f"Its changes cannot be shown: {error}"
    heading = (
        f"Check-in {event.hash} on {text.one_line(checkin.branch)} by {text.one_line(event.sender)}"
    )
    return Prompt(heading + "\n" + quote(f"{checkin.comment}\n\n{patch}"), heard=event.hash)


def quote(words: str) -> str:
    """Every line marked, and inert: models trust their programs' own tags."""
    inert = re.sub(
        r"<(?=/?(?:system|task-notification|command-|user|environment_context))",
        r"\\<",
        text.printable(words),
    )
    return "\n".join(f"> {line}" for line in inert.splitlines())
