"""The commit gate: before `git commit` runs, the witness compares the work with the user's turns.

Only rules run here, with no model and no tests. A finding counts if it is about a file in the commit, or about
something that was asked for and is nowhere in the working tree. An override is a prompt that the user types; no tool
call is one, and the agent program's own log must agree that the user typed it.
"""

from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.git import Repo
from onrecord.hooks import index, staging, store, words
from onrecord.hooks.store import Json, Session
from onrecord.witness.report import Finding, UserTurn

_LISTED = 12


class Override(Struct, frozen=True, kw_only=True):
    when: str
    agent: str
    session: str
    repository: str
    said: str
    findings: tuple[Finding, ...]


def overrides() -> list[Override]:
    path = store.folder() / "overrides.jsonl"
    rows = map(store.parse, path.read_bytes().splitlines() if path.exists() else ())
    return [msgspec.convert(row, Override) for row in rows if row]


def on_command(session: Session, event: Json) -> Json | None:
    given = event.get("tool_input")
    line = given.get("command") if isinstance(given, dict) else None
    if (
        not isinstance(line, str)
        or "commit" not in line
        or not (job := words.job_of(session))
        or not job.turns
    ):
        return None
    answer = None
    for planned in staging.commits_in(line, session.cwd):
        found = _findings(session, job, planned)
        blocking = [finding for finding in found if finding.check != 3]
        if blocking and not _overridden(session, job, planned.repo, blocking):
            job.blocked, job.override = [_key(finding) for finding in blocking], None
            session.save("job", job)
            return _denial(blocking)
        if found:
            verdict = "BLOCK, overridden" if blocking else "WARN"
            answer = {"systemMessage": "\n".join([f"onrecord witness: {verdict}.", *_lines(found)])}
    return answer


def _findings(session: Session, job: words.Job, planned: staging.Planned) -> list[Finding]:
    from onrecord.audit.witness import audit

    repo, scratch = planned.repo, session.path("objects")
    turns = [UserTurn(said.text, said.offer) for said in job.turns]
    with index.objects_in(scratch, repo):
        head, tree = index.head_of(repo), staging.tree_of(planned, scratch)
        before = job.base if job.root == str(repo.root) else head
        with index.Index(repo, scratch, head) as work:
            work.take_from_disk(index.uncommitted(repo))
            work.take_from(tree, committed := index.differing(repo, head, tree))
            after = work.tree()
        if merged := repo.resolve("MERGE_HEAD"):
            committed &= index.differing(repo, merged, tree)
        found = audit(repo, before, after, turns).findings
        changed = index.differing(repo, before, after)
        absences = (
            {_key(finding) for finding in audit(repo, before, before, turns).findings}
            if found
            else set()
        )
    all_is_here = planned.certain and job.root in (None, str(repo.root))

    def counts(finding: Finding) -> bool:
        if _key(finding) in absences or finding.file not in changed:
            return all_is_here and bool(committed)
        if (
            not planned.certain
        ):  # the content of a file that the line is about to write is a stand-in
            return finding.file in committed and finding.check == 1
        return finding.file in committed and not _predates(repo.root / str(finding.file), job)

    return list(filter(counts, found))


def _predates(path: Path, job: words.Job) -> bool:
    """The user's own change, which was too large to copy."""
    return index.changed_at(path) < job.began - 1


def _overridden(session: Session, job: words.Job, repo: Repo, blocking: list[Finding]) -> bool:
    from onrecord.hooks import receipts

    if (said := job.override) is None or not {_key(finding) for finding in blocking} <= set(
        job.blocked
    ):
        return False
    log, agrees = receipts.open_turn(session, lambda log: said.strip() in log.request)
    if log is not None and not agrees:
        return False
    record = Override(
        when=store.now(),
        agent=session.agent,
        session=session.id,
        repository=str(repo.root),
        said=said,
        findings=tuple(blocking),
    )
    store.append(store.folder() / "overrides.jsonl", record)
    return True


def _denial(blocking: list[Finding]) -> Json:
    reason = [
        "onrecord witness: BLOCK. This commit does not match what the user asked for, so the command was not run.",
        *_lines(blocking),
        f'Correct the work, or tell the user. Only the user can override this, by typing "{words.OVERRIDE}".',
    ]
    decision = {"permissionDecision": "deny", "permissionDecisionReason": "\n".join(reason)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _lines(findings: list[Finding]) -> list[str]:
    lines = []
    for finding in findings[:_LISTED]:
        place = "".join(
            [
                finding.file or "",
                f":{finding.line}" if finding.line else "",
                ": " if finding.file else "",
            ]
        )
        lines.append(
            text.one_line(
                f'- §{finding.check} {place}{finding.message} The user said: "{finding.quote}"', 500
            )
        )
    return lines + ([f"- and {len(findings) - _LISTED} more"] if len(findings) > _LISTED else [])


def _key(finding: Finding) -> str:
    return f"{finding.check} {finding.file} {finding.quote}"
