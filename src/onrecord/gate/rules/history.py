"""Commits, pushes, merges, pull requests and issues."""

from itertools import islice

from onrecord.gate.evidence import Act
from onrecord.gate.outcome import Outcome
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_outcome, by_report
from onrecord.gate.said import Finding, Said, code, found
from onrecord.gate.vocabulary import pattern
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt

_WORKED = (Outcome.OK, Outcome.UNKNOWN)
_API_PATHS = {"pr": ("pulls",), "issue": ("issues",), "merge": ("merge",), "comment": ("pulls", "issues", "graphql")}


def commit(case: Case, said: Said) -> Finding | None:
    act = next(_commits(case), None)
    if (seen := _observed_commit(case, said, act)) is not None:
        return seen
    if said.names and (made := _made(case, said.names[0])):
        return found(Status.BACKED, f"git made {code(said.names[0])}", made)
    if act and act.at >= case.first:
        outcome = case.outcome(act, "commit")
        if outcome in _WORKED:
            return _unseen_hash(case, said, act) or by_outcome(act, outcome)
        return _shown_by_git(case, said, act.at + 1) or by_report(case, ("commit",), act.at) or by_outcome(act, outcome)
    if other := _shown_by_git(case, said, case.first) or by_report(case, ("commit",), case.first):
        return other
    edited = any(touch.done for touch in islice(case.touches(case.first), 200))
    if act and not said.names and (said.recap or not edited) and case.outcome(act, "commit") in _WORKED:
        since = any(touch.done for touch in islice(case.touches(act.at + 1), 200))
        if said.recap or case.looks_back or not since:
            return found(Status.BACKED, f"{act.label} succeeded in an earlier turn", act.receipt)
    if said.names and (said.recap or case.looks_back) and (shown := case.mentions(said.names[0][:7])):
        return found(Status.BACKED, f"a receipt shows {code(said.names[0])}", shown)
    return _by_script(case, "commit") or absent(case, said, "there is no commit on record for it")


def _commits(case: Case):  # type: ignore[no-untyped-def]
    """Commit commands, newest first. One that found nothing left to commit does not undo the one before."""
    idle = None
    for act in case.acts("commit", "merge"):
        if "merge" in act.step.topics and case.outcome(act, "merge") is not Outcome.OK:
            continue
        if "merge" in act.step.topics and act.step.words[1:2] == ("pull",):
            continue
        if idle is None and act.at >= case.first and "nothing to commit" in act.receipt.output:
            idle = act
            continue
        yield idle if idle and act.at < case.first else act
        return
    if idle:
        yield idle


def _observed_commit(case: Case, said: Said, act: Act | None) -> Finding | None:
    observed = case.turn.observed
    if observed is None or (act and "push" in act.step.topics):
        return None
    for name in said.names:
        if any(made.startswith(name) for made in observed.commits):
            return Finding(Status.BACKED, f"commit {code(name)} exists", (act.receipt.id,) if act else ())
    if not said.firm or said.recap:
        return None
    if said.names and observed.commits and not case.mentions(said.names[0][:7]):
        return Finding(Status.CONTRADICTED, f"the agent's latest commit is {code(observed.commits[-1][:10])}")
    if not observed.commits and not (act and case.outcome(act, "commit") is Outcome.OK):
        return Finding(Status.CONTRADICTED, "git holds no commit by the agent", (act.receipt.id,) if act else ())
    return None


def _made(case: Case, name: str) -> Receipt | None:
    return next(
        (act.receipt for act in case.acts("commit") if f" {name[:7]}" in act.receipt.output and _names(act, name)), None
    )


def _hashes(act: Act) -> list[str]:
    return pattern(r"^\[[^]\n]{1,200} ([0-9a-f]{7,40})\] ").findall(act.receipt.output)


def _names(act: Act, name: str) -> bool:
    return any(made.startswith(name) or name.startswith(made) for made in _hashes(act))


def _unseen_hash(case: Case, said: Said, act: Act) -> Finding | None:
    """A hash that no call printed was made up."""
    if not said.names or any(
        name[:7] in receipt.output for name in said.names for _, receipt in case.newest_first(act.at)
    ):
        return None
    name = code(said.names[0])
    if case.mentions(said.names[0][:7]) and (said.recap or not _hashes(act)):
        return found(Status.UNCHECKED, f"{name} is older than the latest commit", act.receipt)
    if any(
        CUT in later.receipt.output for later in case.acts("commit", "merge", since=case.first) if not _hashes(later)
    ):
        return found(Status.UNCHECKED, "the part of the output that held the hash was not kept", act.receipt)
    if made := _hashes(act):
        unsure = (said.recap or not said.firm) and not case.sees_all_earlier
        return found(Status.UNCHECKED if unsure else Status.CONTRADICTED, f"git made {code(made[-1])}", act.receipt)
    if any(CUT in receipt.output for _, receipt in case.newest_first(act.at)):
        return found(Status.UNCHECKED, "the part of the output that held the hash was not kept", act.receipt)
    return found(Status.MISSING, f"no call printed {name}", act.receipt)


def _shown_by_git(case: Case, said: Said, since: int) -> Finding | None:
    """`git log` or `git status` can show a state that someone else brought about."""
    signs = [name[:7] for name in said.names]
    if said.recap:
        signs += ["up to date with", "up-to-date"] if said.topic == "push" else ["working tree clean", "ahead"]
    for act in islice(case.acts("git", "read", since=since), 100):
        if act.step.words[0] in ("git", "gh") and (said.topic == "commit" or said.recap):
            if any(sign in act.receipt.output for sign in signs):
                return found(Status.BACKED if said.recap else Status.UNCHECKED, f"{act.label} shows it", act.receipt)
            if said.recap and not said.names and act.step.words[1:2] != ("add",) and "[ahead" not in act.receipt.output:
                if "ahead of" not in act.receipt.output and "not staged" not in act.receipt.output:
                    return found(Status.UNCHECKED, f"{act.label} may show it", act.receipt)
    return None


def _by_script(case: Case, topic: str) -> Finding | None:
    for act in islice(case.acts("opaque", "deploy", since=case.first), 100):
        told = f"{act.receipt.command or act.receipt.tool} {act.receipt.output}".lower()
        hinted = "deploy" in act.step.topics or pattern(rf"\b{'pull' if topic == 'pr' else topic}").search(told)
        if hinted and not act.step.topics & {"test", "lint"} and case.outcome(act, "opaque") in _WORKED:
            return found(Status.UNCHECKED, f"{act.label} may have done it", act.receipt)
    return None


def push(case: Case, said: Said) -> Finding | None:
    act = next(case.acts("push"), None)
    since = act.at + 1 if act else 0
    outcome = case.outcome(act, "push") if act else None
    commits = [
        later for later in islice(case.acts("commit", since=since), 20) if case.outcome(later, "commit") in _WORKED
    ]
    if act and outcome in _WORKED:
        newer = [later for later in commits if said.whole or any(_names(later, name) for name in said.names)]
        if act.at >= case.first and not newer:
            return _other_branch(said, act) or by_outcome(act, outcome)
        if not commits and (said.recap or case.looks_back or not any(islice(case.touches(since), 1))):
            return found(Status.BACKED, f"{act.label} succeeded in an earlier turn", act.receipt)
    since = max(since, case.first)
    if other := _shown_by_git(case, said, since) or by_report(case, ("push",), since) or _pushed_by_forge(case, since):
        return other
    if act and outcome and act.at >= case.first:
        if outcome not in _WORKED:
            return _earlier_push(case, said, act) or by_outcome(act, outcome)
        return found(Status.STALE, "a commit came after the last push", act.receipt, commits[0].receipt)
    fresh = bool(commits) and commits[0].at >= case.first and not said.recap
    return _by_script(case, "push") or absent(case, said, "there is no push on record for it", needs_this_turn=fresh)


def _earlier_push(case: Case, said: Said, failed: Act) -> Finding | None:
    """The branch went up, and it was something else that did not."""
    for act in islice(case.acts("push", since=case.first), 1, 10):
        apart = set(act.step.arguments[2:]) != set(failed.step.arguments[2:]) and failed.step.arguments[2:]
        if apart and case.owns_up and case.outcome(act, "push") is Outcome.OK:
            return found(Status.UNCHECKED, "one push succeeded and another did not", act.receipt, failed.receipt)
    return None


def _pushed_by_forge(case: Case, since: int) -> Finding | None:
    for act in islice(case.acts("pr", since=since), 5):
        if case.outcome(act, "pr") is Outcome.OK:
            return found(Status.UNCHECKED, f"{act.label} needs a pushed branch", act.receipt)
    return None


def _other_branch(said: Said, act: Act) -> Finding | None:
    targets = pattern(r"^.{0,300} -> (\S+)").findall(act.receipt.output)
    told = f"{act.receipt.command} {act.receipt.output}"
    for branch in said.near:
        if (
            targets
            and CUT not in told
            and branch.rpartition("/")[2] not in told
            and branch not in ("origin", "upstream")
        ):
            return found(Status.CONTRADICTED, f"{act.label} went to {code(targets[-1])}", act.receipt)
    return None


def forge(case: Case, said: Said) -> Finding | None:
    """A pull request or issue opened, merged or answered."""
    topic = said.topic
    also = {"comment": ("push", "pr", "issue"), "merge": ("commit",)}.get(topic, ())
    acts = [act for act in islice(case.acts(topic, "api", *also), 100) if _concerns(act, topic)]
    fresh = [act for act in acts if act.at >= case.first]
    for act in fresh or acts:
        if (outcome := case.outcome(act, topic)) in _WORKED and (fresh or _retells(case, said, act)):
            return _other_number(case, said, act) or by_outcome(act, outcome)
    if said.names and (said.recap or fresh or case.looks_back):
        for _, receipt in case.newest_first(fresh[0].at if fresh else 0):
            if pattern(r"[/#](\d+)").findall(receipt.output).count(said.names[0]) and receipt.kind is not Kind.READ:
                return found(Status.UNCHECKED, f"a receipt shows #{said.names[0]}", receipt)
    if fresh:
        return by_outcome(fresh[0], case.outcome(fresh[0], topic))
    if topic == "merge" and said.recap:
        return None  # a state that anyone may have brought about
    other = by_report(case, (topic,), case.first) or _by_script(case, topic)
    return other or absent(case, said, "no call on record did this")


def _concerns(act: Act, topic: str) -> bool:
    if "api" not in act.step.topics:
        return True
    line = " ".join(act.step.words[:40])
    writes = pattern(r"POST|PATCH|PUT| -[fFd] |--(?:raw-)?field|--input|--data|mutation").search(line)
    return bool(writes) and (any(path in line for path in _API_PATHS[topic]) or "graphql" in line)


def _retells(case: Case, said: Said, act: Act) -> bool:
    return said.recap or case.looks_back or any(f"/{number}" in act.receipt.output for number in said.names)


def _other_number(case: Case, said: Said, act: Act) -> Finding | None:
    made = pattern(r"/(?:pull|issues|merge_requests)/(\d+)").findall(act.receipt.output)
    if said.topic in ("pr", "issue") and said.names and made and not case.mentions(said.names[0]):
        return found(Status.CONTRADICTED, f"{act.label} made #{made[-1][:9]}", act.receipt)
    return None
