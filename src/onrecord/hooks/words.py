"""The user's turns, copied as they are typed, and the tree that the work on them began from.

Turns count until their work is committed: "only touch a.py" must not block the next job. The tree includes whatever
was uncommitted when the first of them was typed, and what the user edits between turns, so none of that is blamed on
the agent.
"""

import re
import shutil
import time
from typing import TYPE_CHECKING

from msgspec import Struct

from onrecord import limits, masking, text
from onrecord.audit.offers import answering
from onrecord.errors import OnrecordError
from onrecord.git import Repo
from onrecord.hooks import index, store
from onrecord.hooks.store import HookSession, Json
from onrecord.logs import injected
from onrecord.witness.report import UserTurn

if TYPE_CHECKING:
    from onrecord.logs.reader import Reader

OVERRIDE = "commit anyway"
_OVERRIDE = re.compile(rf"\s{{0,9}}[\"“`]?{OVERRIDE}[\"”`]?\s{{0,9}}(?:$|[:,.!;—–-])", re.I)
_TURNS = 200


class PendingWork(Struct, kw_only=True):
    """The turns whose work is not yet committed."""

    turns: list[UserTurn] = []
    root: str | None = None  # of the repository in which they were typed
    head: str = ""
    base: str = ""  # a tree among the session's objects
    began: float = 0
    asked: float = 0  # when the latest was typed
    blocked: list[str] = []  # the findings of the last refused commit
    # The user's words that let those findings through, until the log is checked.
    override: str | None = None
    overridden: dict[str, str] = {}  # each finding that was let through, and by which words
    recorded: list[str] = []  # those of them that are in the log of overrides
    ban: str | None = None  # the user's words that forbid any commit


def job_of(session: HookSession) -> PendingWork | None:
    return store.load(session.path("job"), PendingWork)


def on_prompt(session: HookSession, event: Json) -> Json | None:
    if event.get("agent_id") or event.get("source") not in (None, "user", "sdk"):
        return None
    typed = injected.from_claude if session.agent == "claude" else injected.from_codex
    if not (said := typed(str(event.get("prompt") or ""))):
        return None
    if (job := job_of(session)) is None:
        job = PendingWork()
        store.forget_old_sessions()
    settle_override(session, job)
    turn = answering(store.load(session.path("last"), str) or "", text.cut(said, limits.REQUEST))
    job.ban = _ban_after(turn, job.ban)
    job = _brought_up_to_date(session, job)
    answer = None
    if job.blocked and _OVERRIDE.match(said):
        job.override = said
        answer = {
            "systemMessage": "onrecord: the commit may go ahead despite the findings. That will be recorded."
        }
    else:
        job.turns = [*job.turns, turn][-_TURNS:]
    job.asked = time.time()
    session.save("job", job)
    return answer


def settle_override(session: HookSession, job: PendingWork) -> None:
    """Let the refused findings through from now on, if the agent program's log agrees that the user typed the words."""
    if (said := job.override) is None:
        return
    from onrecord.hooks import receipts  # reading logs is slow to import, and seldom needed

    def has_them(log: "Reader") -> bool:
        requests = (log.request, log.last.request if log.last else "")
        return any(masking.mask(said).strip() in masking.mask(request) for request in requests)

    log, agrees = receipts.open_turn(session, has_them)
    if log is None or agrees:
        job.overridden = job.overridden | dict.fromkeys(job.blocked, said)
        job.blocked = []
    job.override = None


def _ban_after(turn: UserTurn, ban: str | None) -> str | None:
    if ban is None and "commit" not in turn.text.lower():
        return None
    from onrecord.witness.reading.committing import ban_after  # as above

    return ban_after(turn, ban)


def _brought_up_to_date(session: HookSession, job: PendingWork) -> PendingWork:
    try:
        repo = Repo.find(session.cwd)
    except OnrecordError:
        return job
    head, dirty, objects = index.head_of(repo), index.uncommitted(repo), session.path("objects")
    if job.root != str(repo.root) or (
        head != job.head and not _has_work_left(session, repo, job, dirty)
    ):
        shutil.rmtree(objects, ignore_errors=True)
        with index.objects_in(objects, repo):
            base = index.with_files(repo, objects, head, dirty)
        turns = job.turns if job.root is None else []
        return PendingWork(
            turns=turns, ban=job.ban, root=str(repo.root), head=head, base=base, began=time.time()
        )
    ended = session.path("last")
    if ended.exists() and (idle := ended.stat().st_mtime) > job.asked:
        by_user = [path for path in dirty if index.changed_at(repo.root / path) > idle]
        with index.objects_in(objects, repo):
            job.base = index.with_files(repo, objects, job.base, by_user)
    return job


def _has_work_left(
    session: HookSession, repo: Repo, job: PendingWork, dirty: dict[str, bool]
) -> bool:
    """Whether a commit left out some of what was changed for these turns."""
    tracked = [path for path, is_tracked in dirty.items() if is_tracked]
    if not tracked:
        return False
    objects = session.path("objects")
    with index.objects_in(objects, repo):
        on_disk = index.with_files(repo, objects, job.base, tracked)
        return bool(index.differing(repo, job.base, on_disk))
