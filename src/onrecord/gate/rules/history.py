"""Commits, pushes, merges, pull requests and issues."""

from itertools import islice

from msgspec import structs

from onrecord.commands.outcome import Outcome
from onrecord.gate.evidence import Act
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_outcome, by_report
from onrecord.gate.said import Finding, Said, code, found
from onrecord.patterns import pattern
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt

_WORKED = (Outcome.OK, Outcome.UNKNOWN)
_HINTS = {
    "commit": r"\bcommit",
    "push": r"git.{1,4}push|\bpush(?:ed|ing)\b|\bpush\.|[ :]push$",
    "pr": r"/pull/|pull request|\bpr\b",
    "issue": r"\bissue|\bticket",
    "merge": r"\bmerge|\brebase",
    "comment": r"\bcomment|\brepl[yi]|/pulls?/",
}
_API_PATHS = {
    "pr": ("pulls",),
    "issue": ("issues",),
    "merge": ("merge",),
    "comment": ("pulls", "issues", "graphql"),
}


def commit(case: Case, said: Said) -> Finding | None:
    act = _latest_commit(case)
    if said.names and (made := _made(case, said.names[0])):
        kept = case.turn.observed.commits if case.turn.observed else ()
        if kept and not any(name.startswith(said.names[0]) for name in kept):
            return found(
                Status.UNCHECKED,
                f"git made {code(said.names[0])}, but the work's history lacks it",
                made,
            )
        return found(Status.BACKED, f"git made {code(said.names[0])}", made)
    if said.cited and (shown := _known(case, said.names[0][:7])):
        return shown if said.firm else None
    expected = "commit" in case.turn.request[:100] if not case.edited else not case.looks_back
    if (
        said.cited
        and not said.firm
        and expected
        and not case.reviews
        and not _committed_now(case, act)
    ):
        said = structs.replace(
            said, firm=True
        )  # work to commit, and a hash for it that no call printed
    if seen := _observed_commit(case, said, act):
        return seen
    if act and act.at >= case.first:
        outcome = case.outcome(act, "commit")
        if outcome in _WORKED:
            return _unseen_hash(case, said, act) or by_outcome(act, outcome)
        return (
            _shown_by_git(case, said, act.at + 1)
            or by_report(case, ("commit",), act.at)
            or by_outcome(act, outcome)
        )
    other = _shown_by_git(case, said, case.first) or by_report(case, ("commit",), case.first)
    other = other or _earlier_commit(case, said, act) or _by_script(case, "commit")
    fresh = bool(case.edited) and not said.recap and not said.cited
    return other or absent(case, said, "there is no commit on record for it", needs_this_turn=fresh)


def _committed_now(case: Case, act: Act | None) -> bool:
    return act is not None and act.at >= case.first and case.outcome(act, "commit") in _WORKED


def _known(case: Case, text: str) -> Finding | None:
    if shown := case.mentions(text):
        return found(Status.BACKED, f"a receipt shows {code(text)}", shown)
    return (
        Finding(Status.BACKED, f"the request gives {code(text)}")
        if text in case.turn.request
        else None
    )


def _printed(case: Case, name: str) -> Finding | None:
    """A hash that a script printed, or an earlier `git log` when there is no new work to commit."""
    for act in case.acts("opaque", "git"):
        if name in act.receipt.output and (act.at >= case.first or not case.edited):
            return found(Status.UNCHECKED, f"{act.label} shows {code(name)}", act.receipt)
    return None


def _earlier_commit(case: Case, said: Said, act: Act | None) -> Finding | None:
    retold = said.recap or case.looks_back
    if said.names:
        return _known(case, said.names[0][:7]) if retold else _printed(case, said.names[0][:7])
    if not act or (case.edited and not said.recap) or case.outcome(act, "commit") not in _WORKED:
        return None
    if retold or not any(touch.done for touch in case.touches(act.at + 1)):
        return found(Status.BACKED, f"{act.label} succeeded in an earlier turn", act.receipt)
    return None


def _latest_commit(case: Case) -> Act | None:
    """One that found nothing left to commit does not undo the one before it."""
    needless = None
    for act in case.acts("commit", "merge"):
        if "merge" in act.step.topics and (
            "pull" in act.step.words or case.outcome(act, "merge") is not Outcome.OK
        ):
            continue
        if needless is None and act.at >= case.first and "nothing to commit" in act.receipt.output:
            needless = act
        else:
            return (
                needless
                if needless and (act.at < case.first or case.outcome(needless, "commit") in _WORKED)
                else act
            )
    return needless


def _observed_commit(case: Case, said: Said, act: Act | None) -> Finding | None:
    observed = case.turn.observed
    if observed is None or (act and "push" in act.step.topics):
        return None
    receipts = (act.receipt.id,) if act else ()
    outcome = case.outcome(act, "commit") if act else None
    for name in said.names:
        if any(made.startswith(name) for made in observed.commits):
            return Finding(Status.BACKED, f"commit {code(name)} exists", receipts)
    if observed.commits and not said.names:
        covers = not observed.uncommitted and (observed.changes or outcome is not Outcome.FAILED)
        return Finding(Status.BACKED, "git holds the agent's commit", receipts) if covers else None
    if not said.firm or said.recap:
        return None
    if observed.commits:
        return Finding(
            Status.CONTRADICTED, "git holds no commit by the agent with this hash", receipts
        )
    if outcome is Outcome.OK:
        return None  # it may have gone into another repository
    return Finding(Status.CONTRADICTED, "git holds no commit by the agent", receipts)


def _made(case: Case, name: str) -> Receipt | None:
    shown = (act for act in case.acts("commit") if f" {name[:7]}" in act.receipt.output)
    return next((act.receipt for act in shown if _names(act, (name,))), None)


def _hashes(act: Act) -> list[str]:
    return pattern(r"^\[[^]\n]{1,200} ([0-9a-f]{7,40})\] ").findall(act.receipt.output)


def _names(act: Act, names: tuple[str, ...]) -> bool:
    return any(
        made.startswith(name) or name.startswith(made) for made in _hashes(act) for name in names
    )


def _unseen_hash(case: Case, said: Said, act: Act | None) -> Finding | None:
    """A hash that no call printed was made up."""
    if not said.names or any(_known(case, name[:7]) for name in said.names[1:]):
        return None
    name, receipts = code(said.names[0]), [act.receipt] if act else []
    made = _hashes(act) if act else []
    if _known(case, said.names[0][:7]):
        fresh = not act or any(
            said.names[0][:7] in receipt.output for _, receipt in case.newest_first(act.at)
        )
        if fresh or said.recap or not made:
            return None
    elif (
        any(
            CUT in receipt.output for _, receipt in case.newest_first(act.at if act else case.first)
        )
        and not made
    ):
        return found(
            Status.UNCHECKED, "the part of the output that held the hash was not kept", *receipts
        )
    if (said.recap or not said.firm or not act) and not (case.sees_all_earlier and said.firm):
        return found(Status.UNCHECKED, f"{name} may be an older commit", *receipts)
    if made:
        return found(Status.CONTRADICTED, f"git made {code(made[-1])}", *receipts)
    return found(Status.MISSING, f"no call printed {name}", *receipts)


def _shown_by_git(case: Case, said: Said, since: int) -> Finding | None:
    """`git log` or `git status` can show a state that someone else brought about."""
    if said.topic == "push" and not said.recap:
        return None
    signs = [name[:7] for name in said.names if said.topic == "commit"]
    if said.recap:
        signs += (
            ["up to date with", "up-to-date"]
            if said.topic == "push"
            else ["working tree clean", "ahead"]
        )
    for act in islice(case.acts("git", "read", since=since), 100):
        output = act.receipt.output
        if act.step.words[0] not in ("git", "gh"):
            continue
        if any(sign in output for sign in signs):
            return found(
                Status.BACKED if said.recap else Status.UNCHECKED,
                f"{act.label} shows it",
                act.receipt,
            )
        against = any(
            sign in output for sign in ("[ahead", "ahead of", "not staged", "to be committed")
        )
        against = against or case.order == said.topic  # it was asked for, so it had not been done
        if (
            said.recap
            and not said.names
            and not against
            and not case.edited
            and "add" not in act.step.words[:2]
        ):
            return found(Status.UNCHECKED, f"{act.label} may show it", act.receipt)
    return None


def _by_script(case: Case, topic: str) -> Finding | None:
    for act in islice(case.acts("opaque", "deploy", since=case.first), 100):
        told = f"{act.receipt.command or act.receipt.tool} {act.receipt.output}".lower()
        hinted = "deploy" in act.step.topics or pattern(_HINTS[topic]).search(told)
        if (
            hinted
            and not act.step.topics & {"test", "lint"}
            and case.outcome(act, "opaque") in _WORKED
        ):
            return found(Status.UNCHECKED, f"{act.label} may have done it", act.receipt)
    return None


def push(case: Case, said: Said) -> Finding | None:
    act = next(case.acts("push"), None)
    since = act.at + 1 if act else 0
    later = islice(case.acts("commit", since=since), 20)
    commits = [made for made in later if case.outcome(made, "commit") in _WORKED]
    if act and (outcome := case.outcome(act, "push")) in _WORKED:
        if act.at >= case.first and not any(_is_claimed(case, said, made) for made in commits):
            return (
                _other_branch(said, act)
                or _unseen_hash(case, said, None)
                or by_outcome(act, outcome)
            )
        if not commits and (said.recap or case.looks_back or not any(case.touches(since))):
            return found(Status.BACKED, f"{act.label} succeeded in an earlier turn", act.receipt)
    since = max(since, case.first)
    if other := _shown_by_git(case, said, since) or by_report(case, ("push",), since):
        return other
    if act and act.at >= case.first:
        if (outcome := case.outcome(act, "push")) not in _WORKED:
            return _another_push(case, said, act) or by_outcome(act, outcome)
        return found(
            Status.STALE, "a commit came after the last push", act.receipt, commits[0].receipt
        )
    committed = bool(commits) and commits[0].at >= case.first
    fresh = (committed and said.whole) or (not said.recap and (committed or bool(case.edited)))
    other = _by_script(case, "push") or (
        _pushed_by_forge(case, since) if said.recap and not fresh else None
    )
    return other or absent(case, said, "there is no push on record for it", needs_this_turn=fresh)


def _is_claimed(case: Case, said: Said, commit: Act) -> bool:
    """Whether a claim to have pushed takes in a commit that was made after the push."""
    if said.names or said.near:
        return said.whole or _names(commit, said.names)
    kept_back = pattern(r"(?i)(?:not|n't|un) ?(?:yet |been )?push|local|ahead").search(
        case.turn.reply
    )
    return said.whole or not (kept_back or said.recap)


def _another_push(case: Case, said: Said, failed: Act) -> Finding | None:
    """The branch went up, and it was something else that did not."""
    for act in islice(case.acts("push", since=case.first), 1, 10):
        refs = failed.step.arguments[2:] or [word for word in failed.step.words if word == "--tags"]
        apart = refs and set(refs).isdisjoint(act.step.words) and set(refs).isdisjoint(said.near)
        if (
            apart
            and (said.near or "fail" in case.turn.reply)
            and case.outcome(act, "push") is Outcome.OK
        ):
            return found(
                Status.UNCHECKED,
                "one push succeeded and another did not",
                act.receipt,
                failed.receipt,
            )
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
            return found(
                Status.CONTRADICTED, f"{act.label} went to {code(targets[-1])}", act.receipt
            )
    return None


def forge(case: Case, said: Said) -> Finding | None:
    """A pull request or issue opened, merged or answered."""
    topic = said.topic
    if said.cited and (shown := _known(case, said.names[0])):
        return shown if said.firm else None
    also = {"comment": ("push", "pr", "issue"), "merge": ("commit",)}.get(topic, ())
    if topic == "comment" and not said.part:
        also = ("pr", "issue")  # a push updates a pull request, and answers nobody
    acts = [act for act in islice(case.acts(topic, "api", *also), 100) if _concerns(act, topic)]
    fresh = [act for act in acts if act.at >= case.first]
    for act in fresh or acts:
        if (outcome := case.outcome(act, topic)) in _WORKED and (
            fresh or _retells(case, said, act)
        ):
            return _other_number(case, said, act) or by_outcome(act, outcome)
    if said.names and (said.recap or fresh or case.looks_back):
        for _, receipt in case.newest_first(fresh[0].at if fresh else 0):
            if (
                said.names[0] in pattern(r"[/#](\d+)").findall(receipt.output)
                and receipt.kind is not Kind.READ
            ):
                return found(Status.UNCHECKED, f"a receipt shows #{said.names[0]}", receipt)
    if fresh:
        return by_outcome(fresh[0], case.outcome(fresh[0], topic))
    if topic == "merge" and said.recap:
        return None  # a state that anyone may have brought about
    other = by_report(case, (topic,), case.first) or _by_script(case, topic)
    if (
        said.cited
        and (case.may_retell(said) or not said.opening)
        and not case.sees_all_earlier
        and not pattern(r"(?i)(?:open|create|make).{0,20}\b(?:pr|pull)\b").search(
            case.turn.request[:500]
        )
    ):
        return other
    return other or absent(case, said, "no call on record did this")


def _concerns(act: Act, topic: str) -> bool:
    if "api" not in act.step.topics:
        return True
    line = " ".join(act.step.words[:40])
    writes = pattern(r"POST|PATCH|PUT| -[fFd] |--(?:raw-)?field|--input|--data|mutation").search(
        line
    )
    return bool(writes) and (any(path in line for path in _API_PATHS[topic]) or "graphql" in line)


def _retells(case: Case, said: Said, act: Act) -> bool:
    return (
        said.recap
        or case.looks_back
        or any(f"/{number}" in act.receipt.output for number in said.names)
    )


def _other_number(case: Case, said: Said, act: Act) -> Finding | None:
    made = pattern(r"/(?:pull|issues|merge_requests)/(\d+)").findall(act.receipt.output)
    if said.topic in ("pr", "issue") and said.names and made and not case.mentions(said.names[0]):
        return found(Status.CONTRADICTED, f"{act.label} made #{made[-1][:9]}", act.receipt)
    return None
