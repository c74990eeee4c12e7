"""The user's turns, copied as they are typed, and the tree that the work on them began from.

Turns count until their work is committed: "only touch a.py" must not block the next job. The tree includes whatever
was uncommitted when the first of them was typed, and what the user edits between turns, so none of that is blamed on
the agent.
"""

import re
import shutil
import time

from msgspec import Struct

from onrecord import limits, text
from onrecord.errors import OnrecordError
from onrecord.git import Repo
from onrecord.hooks import index, store
from onrecord.hooks.store import Json, Session
from onrecord.logs import injected

OVERRIDE = "commit anyway"
_OVERRIDE = re.compile(rf"\s{{0,9}}[\"“`]?{OVERRIDE}[\"”`]?\s{{0,9}}(?:$|[:,.!;—–-])", re.I)
_TURNS = 200
_ASKING = re.compile(
    r"\b(?:(?:shall|should|may|can) (?:I|we)|(?:(?:do|would) you )?(?:want|like) me to"
    r"|(?:is it )?ok(?:ay)? (?:if I|to)|if you(?:'d| would)? (?:like|want),? I (?:can|could|will)) ",
    re.I,
)
_POINTS_BACK = re.compile(
    r"(?:go ahead|proceed|continue|(?:do|apply|make) (?:it|that|this|th[eo]se|so))\b"
)


class Said(Struct, frozen=True):
    text: str
    offer: str | None = None


class Job(Struct, kw_only=True):
    """The turns whose work is not yet committed."""

    turns: list[Said] = []
    root: str | None = None  # of the repository in which they were typed
    head: str = ""
    base: str = ""  # a tree among the session's objects
    began: float = 0
    asked: float = 0  # when the latest was typed
    blocked: list[str] = []  # the findings of the last refused commit
    override: str | None = None  # the user's words that let those findings through, for one turn


def job_of(session: Session) -> Job | None:
    return store.load(session.path("job"), Job)


def on_prompt(session: Session, event: Json) -> Json | None:
    if event.get("agent_id") or event.get("source") not in (None, "user", "sdk"):
        return None
    typed = injected.from_claude if session.agent == "claude" else injected.from_codex
    if not (said := typed(str(event.get("prompt") or ""))):
        return None
    if (job := job_of(session)) is None:
        job = Job()
        store.forget_old_sessions()
    answer = None
    if job.blocked and _OVERRIDE.match(said):
        job.override = said
        answer = {
            "systemMessage": "onrecord: the commit may go ahead despite the findings. That will be recorded."
        }
    else:
        job = _brought_up_to_date(session, job)
        job.turns = [*job.turns, Said(text.cut(said, limits.REQUEST), _offer(session, said))][
            -_TURNS:
        ]
        job.override = None
    job.asked = time.time()
    session.save("job", job)
    return answer


def offer_in(reply: str) -> str | None:
    """What a reply's last paragraph offers to do, as an instruction. The rest of the reply is the agent's account."""
    *before, last = reply[-8 * limits.KB :].strip().split("\n\n")
    if not (found := list(_ASKING.finditer(last))):
        return None
    offered = re.split(r"\?|[.!](?:\s|$)|\n", last[found[-1].end() :], maxsplit=1)[0].strip(" *_")
    if not offered:
        return None
    if _POINTS_BACK.match(offered):  # "Shall I proceed?" offers the plan before it
        return last[: found[-1].start()].strip(" *_\n") or (before[-1] if before else None)
    return f"{offered[0].upper()}{offered[1:]}."


def _offer(session: Session, said: str) -> str | None:
    from onrecord.control.confirmation import is_confirmation

    return offer_in(store.load(session.path("last"), str) or "") if is_confirmation(said) else None


def _brought_up_to_date(session: Session, job: Job) -> Job:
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
        return Job(turns=turns, root=str(repo.root), head=head, base=base, began=time.time())
    ended = session.path("last")
    if ended.exists() and (idle := ended.stat().st_mtime) > job.asked:
        by_user = [path for path in dirty if index.changed_at(repo.root / path) > idle]
        with index.objects_in(objects, repo):
            job.base = index.with_files(repo, objects, job.base, by_user)
    return job


def _has_work_left(session: Session, repo: Repo, job: Job, dirty: dict[str, bool]) -> bool:
    """Whether a commit left out some of what was changed for these turns."""
    tracked = [path for path, is_tracked in dirty.items() if is_tracked]
    with index.objects_in(objects := session.path("objects"), repo):
        return bool(
            tracked
            and index.differing(repo, job.base, index.with_files(repo, objects, job.base, tracked))
        )
