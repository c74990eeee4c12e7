"""The commit gate: before `git commit` runs, the witness compares the work with the user's turns.

The model is asked if the user has switched it on, and no tests are run. A finding counts if it is about a file in the
commit, or about something that was asked for and is nowhere in the working tree. An override is a prompt that the user
types; no tool call is one, and the agent program's own log must agree that the user typed it.
"""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import config, masking, personal, text
from onrecord.git import Repo
from onrecord.hooks import index, staging, store, words
from onrecord.hooks.store import HookSession, Json
from onrecord.witness.report import Basis, Fault, Finding, Report, RuleFinding, Section

_LISTED = 12
_HERE_STRING = re.compile(r"@(['\"])\r?\n.*?\n\1@", re.DOTALL)
_CHANGE_OF_FOLDER = re.compile(r"\b(?:Set|Push)-Location(?: -(?:Literal)?Path)?", re.IGNORECASE)
_CALL_OPERATOR = re.compile(r"(^|[;{\n]|&&)\s*&(?!&)")
_MODEL_WALL = 90  # seconds; the agent program gives the hook 120


class Override(Struct, frozen=True, kw_only=True):
    when: str
    agent: str
    session: str
    repository: str
    said: str
    findings: tuple[Finding, ...]
    rule_findings: tuple[RuleFinding, ...] = ()


def overrides() -> list[Override]:
    path = store.folder() / "overrides.jsonl"
    rows = map(store.parse, path.read_bytes().splitlines() if path.exists() else ())
    return [msgspec.convert(row, Override) for row in rows if row]


def on_command(session: HookSession, event: Json) -> Json | None:
    given = event.get("tool_input")
    line = given.get("command") if isinstance(given, dict) else None
    if not isinstance(line, str) or "commit" not in line:
        return None
    job = words.job_of(session)
    if job is None or not job.turns:
        return None
    if event.get("tool_name") == "PowerShell":
        line = _as_posix(line)
    answer = None
    for planned in staging.commits_in(line, session.cwd):
        if job.ban:
            return _denial(
                f'onrecord: the user said "{text.one_line(job.ban, 200)}", so the command was not run.',
                "Leave the work uncommitted, and tell the user. A later prompt of theirs can allow the commit.",
            )
        words.settle_override(session, job)
        report, found = _examine(session, job, planned)
        blocking = [fault for fault in found if fault.blocks]
        refused = [fault for fault in blocking if _key(fault) not in job.overridden]
        if refused:
            job.blocked = [_key(fault) for fault in refused]
        else:
            _record_override(session, job, planned.repo, blocking)
        session.save("job", job)
        if refused:
            return _denial(
                "onrecord witness: BLOCK. This commit does not match what the user asked for, "
                "so the command was not run.",
                *described(refused),
                f'Correct the work, or tell the user. Only the user can override this, by typing "{words.OVERRIDE}".',
            )
        if notice := _notice(report, found):
            answer = {"systemMessage": notice}
    return answer


def _as_posix(powershell: str) -> str:
    """Close enough for a POSIX reader to find its commits, and their folders and files."""
    line = _HERE_STRING.sub("message", powershell).replace("\\", "/").replace("`", "\\")
    return _CALL_OPERATOR.sub(r"\1", _CHANGE_OF_FOLDER.sub("cd", line))


def _examine(
    session: HookSession, job: words.PendingWork, planned: staging.Planned
) -> tuple[Report, list[Fault]]:
    """The report on all the work, and those of its findings that count against this commit."""
    from onrecord.audit.witness import audit

    repo, scratch = planned.repo, session.path("objects")
    began_here = job.root == str(repo.root)
    with index.objects_in(scratch, repo):
        head, tree = index.head_of(repo), staging.tree_of(planned, scratch)
        before = job.base if began_here else head
        committed = index.differing(repo, head, tree)
        with index.CommitIndex(repo, scratch, head) as work:
            work.take_from_disk(index.uncommitted(repo))
            work.take_from(tree, committed)
            after = work.tree()
        if merged := repo.resolve("MERGE_HEAD"):
            committed &= index.differing(repo, merged, tree)
        # Where the line itself writes files, their content here is a stand-in, which would mislead a model.
        settings = config.WitnessSettings()
        if planned.certain and committed:
            settings = personal.settings(repo.root, repo.file(before, config.FILE_NAME)).witness
        report = audit(
            repo,
            before,
            after,
            job.turns,
            committed=job.head if began_here else None,
            settings=settings,
            wall=_MODEL_WALL,
        )
        changed = index.differing(repo, before, after)
        absences: set[str] = set()
        if report.faults:
            absences = {_key(fault) for fault in audit(repo, before, before, job.turns).faults}
    all_is_here = planned.certain and (began_here or job.root is None)

    def counts(fault: Fault) -> bool:
        if _key(fault) in absences or fault.file not in changed:
            return all_is_here and bool(committed)
        if not planned.certain:
            return fault.file in committed and fault.check == Section.SCOPE
        return fault.file in committed and not _predates(repo.root / str(fault.file), job)

    return report, list(filter(counts, report.faults))


def _predates(path: Path, job: words.PendingWork) -> bool:
    """The user's own change, which was too large to copy."""
    return index.changed_at(path) < job.began - 1


def _record_override(
    session: HookSession, job: words.PendingWork, repo: Repo, blocking: list[Fault]
) -> None:
    fresh = [fault for fault in blocking if _key(fault) not in job.recorded]
    if not fresh:
        return
    record = Override(
        when=store.now(),
        agent=session.agent,
        session=session.id,
        repository=str(repo.root),
        said=job.overridden[_key(fresh[0])],
        findings=tuple(fault for fault in fresh if isinstance(fault, Finding)),
        rule_findings=tuple(fault for fault in fresh if isinstance(fault, RuleFinding)),
    )
    store.append(store.folder() / "overrides.jsonl", record)
    job.recorded = [*job.recorded, *map(_key, fresh)]


def _notice(report: Report, found: list[Fault]) -> str:
    """What the user is told of a commit that goes ahead."""
    lines = []
    if report.model_error:
        why = text.one_line(report.model_error, 300)
        lines.append(f"onrecord witness: the model did not check this commit. {why}")
    if found:
        verdict = "BLOCK, overridden" if any(fault.blocks for fault in found) else "WARN"
        lines += [f"onrecord witness: {verdict}.", *described(found)]
    return "\n".join(lines)


def _denial(*reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": "\n".join(reason)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def described(faults: list[Fault]) -> list[str]:
    """A line for each, with the words that it goes against."""
    lines = []
    for fault in faults[:_LISTED]:
        place = f"{fault.place}: " if fault.file else ""
        who = f"{fault.rule_file} says" if isinstance(fault, RuleFinding) else "The user said"
        lines.append(
            text.one_line(f'- §{fault.check} {place}{fault.message} {who}: "{fault.quote}"', 500)
        )
    if len(faults) > _LISTED:
        lines.append(f"- and {len(faults) - _LISTED} more")
    return lines


def _key(fault: Fault) -> str:
    """A model may quote other words, or name another section, for the same fault the next time."""
    if fault.basis is Basis.MODEL:
        return f"{fault.file} {fault.source}"
    return masking.mask(f"{fault.check} {fault.file} {fault.quote}")  # as the job stores it
