"""Files made, changed and deleted.

In a run the real diff decides. Elsewhere a call must have set out to change the file, and a script that might have
done so makes the claim `unchecked`.
"""

from fnmatch import fnmatchcase
from itertools import islice

from msgspec import structs

from onrecord.commands import files, programs
from onrecord.commands import paths as file_paths
from onrecord.commands.outcome import Outcome
from onrecord.commands.programs import CHECKS
from onrecord.gate import names, prose
from onrecord.gate.evidence import Act, Touch
from onrecord.gate.result import Status
from onrecord.gate.rules.common import MAY_CHANGE, Case, absent, by_report
from onrecord.gate.said import FILE_TOPICS, Finding, Said, code, found
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.text import CUT
from onrecord.turn import Change, ChangeKind, Kind, State

_ORDER = (Status.CONTRADICTED, Status.MISSING, Status.UNCHECKED, Status.BACKED)


def judge(case: Case, said: Said) -> Finding | None:
    if not said.names:
        return _some_change(case, said)
    findings = [finding for name in said.names[:20] if (finding := _one_file(case, said, name))]
    return min(findings, key=lambda finding: _ORDER.index(finding.status), default=None)


def _covers(touch: Touch, name: str) -> bool:
    path, base = touch.path, file_paths.base(name)
    if not path or "REDACTED" in path:  # a file whose name is not on record
        return touch.receipt.kind is not Kind.SHELL
    if name[-1] == "/" and f"/{base}/" in f"/{path}":
        return True
    if names.same_name(name, path):
        return touch.receipt.kind is Kind.SHELL or names.same_folder(name, path)
    if "*" in path:
        return path.count("*") < 4 and len(path) < 200 and fnmatchcase(base, file_paths.base(path))
    return (
        touch.receipt.kind is Kind.SHELL
        and f"/{file_paths.base(path)}/" in f"/{name}"
        and touch.deletes
    )


def _one_file(case: Case, said: Said, name: str) -> Finding | None:
    done, failed = _attempts(case, name)
    if seen := _observed(case, said, name, done):
        return seen
    if done and done.at >= case.first:
        if said.topic == "delete" and said.firm and not _may_be_gone(case, done):
            status = Status.MISSING if said.opening else Status.UNCHECKED
            return found(
                status, f"a call changed {code(name)}, but did not delete it", done.receipt
            )
        return found(Status.BACKED, f"a call changed {code(name)}", done.receipt)
    if other := _by_other_means(case, name, failed.at + 1 if failed else case.first):
        return other if said.firm else None
    if failed:
        how = "was denied" if failed.receipt.state is State.DENIED else "failed"
        return found(Status.CONTRADICTED, f"the call to change {code(name)} {how}", failed.receipt)
    if done and (
        said.recap or case.looks_back or case.edited or not said.firm or _retells(case, said, done)
    ):
        return found(Status.BACKED, f"an earlier turn changed {code(name)}", done.receipt)
    return _untouched(case, said, name)


def _attempts(case: Case, name: str) -> tuple[Touch | None, Touch | None]:
    """The latest call that changed a file, and this turn's latest since then that failed to."""
    failed = None
    for touch in case.touches():
        if _covers(touch, name):
            if touch.done:
                return touch, failed
            failed = failed or (touch if touch.at >= case.first else None)
    return None, failed


def _may_be_gone(case: Case, touch: Touch) -> bool:
    receipt = touch.receipt
    unsaid = not receipt.command and receipt.tool not in (
        "",
        "Edit",
        "Write",
    )  # a patch whose text is not kept
    return touch.deletes or receipt.kind is Kind.SHELL or unsaid or case.effect is not None


def _wraps_up(case: Case) -> bool:
    """A turn that commits or checks earlier work goes on to describe that work."""
    asked = prose.bare_words(case.turn.request[:200])
    finishes = len(asked) < 2 or not english.ASKS_TO_FINISH.isdisjoint(
        word.decode() for word in asked[:6]
    )
    topics = ("commit", "push", "pr", *(CHECKS if finishes else ()))
    return not case.asks_for_change and any(case.acts(*topics, since=case.first))


def _retells(case: Case, said: Said, done: Touch) -> bool:
    """A short answer such as "ok" to a turn that wrote the file gets that news again."""
    brief = len(case.turn.request.split()) < 3 and not case.asks_for_change
    brief = brief and (said.topic == "create" or not case.idle)
    return _wraps_up(case) or (brief and done.receipt.kind is Kind.WRITE)


def _untouched(case: Case, said: Said, name: str) -> Finding | None:
    if said.cited and said.part and not case.opened(name):
        return None  # a file in brackets that was never opened is only mentioned
    if _may_be_earlier(case, said, name):
        return (
            Finding(Status.UNCHECKED, "an earlier turn may have changed it") if said.firm else None
        )
    if case.edited and (said.part or not said.firm) and _may_be_a_mention(case, said, name):
        return (
            found(Status.UNCHECKED, "other files changed", case.edited.receipt)
            if said.firm
            else None
        )
    if not said.firm and _is_own_account(case, said, name):
        said = Said(topic=said.topic, recap=said.recap)
    return absent(
        case,
        said,
        f"no call changed {code(name)}",
        needs_this_turn=not (
            said.recap
            or (case.sums_up and not case.asks_for_change)
            or (case.may_retell(said) and case.idle)
        ),
    )


def _may_be_earlier(case: Case, said: Said, name: str) -> bool:
    """Whether there are signs that the change was made in a part of the conversation that is not at hand."""
    if case.is_continued:
        return True
    if case.sees_all_earlier:
        return False
    if any(case.acts("commit", "push", "pr", since=case.first)):
        if case.opened(name) and (case.edited or case.asks_for_change):
            return False
        if (
            said.firm
            and not said.recap
            and not case.mentions(file_paths.base(name))
            and _lists_files(case)
        ):
            return False
        return not case.edited or any(
            file_paths.base(name) in act.receipt.output for act in case.acts("git", "commit")
        )
    if said.firm or case.opened(name):
        return False
    return case.opened(name, earlier=True)


def _lists_files(case: Case) -> bool:
    """Whether git listed what there was to commit, so that a file changed earlier would have been named."""
    lists = (
        act
        for act in case.acts("git", since=case.first)
        if not {"status", "--stat"}.isdisjoint(act.step.words)
    )
    return any(CUT not in act.receipt.output for act in lists)


def _may_be_a_mention(case: Case, said: Said, name: str) -> bool:
    """Whether the edits may be to code that handles this file, or to a page about it."""
    paths = [
        file_paths.base(touch.path) for touch in islice(case.touches(case.first), 200) if touch.done
    ]
    kind = file_paths.extension(name)
    if kind in files.SETTINGS:
        opened = any(names.same_name(name, receipt.path or "") for receipt in case.turn.receipts)
        by_hand = said.firm and (kind not in files.DATA or file_paths.base(name) in files.MANIFESTS)
        return name.count("/") < 2 and not opened and not by_hand
    if (kind not in files.SOURCE and name[-1] != "/") or names.is_test(name):
        return False
    return all(file_paths.extension(path) in files.PROSE for path in paths)


def _is_own_account(case: Case, said: Said, name: str) -> bool:
    """Whether a bare list of changes is the agent's own work, and not a review, a proposal or a guide to the code."""
    if case.edited:
        return not (
            said.topic == "create"
            and any(names.same_name(name, call.path or "") for call in case.turn.receipts)
        )
    if "plan" in case.lines[0].text[:80] and case.lines[0].text.endswith(":"):
        return False
    if case.reviews or said.cited:
        return not case.reviews and case.reports_work
    if case.reports_work or (
        not case.idle and pattern(english.OF_OWN_WORK).search(case.turn.reply[:2000])
    ):
        return True
    if case.looks_back or "```" in case.turn.reply:
        return False
    for act in case.acts("git", "read", since=case.first):
        if act.step.words[0] == "gh" or not {"diff", "show", "log"}.isdisjoint(act.step.words[:4]):
            return False
    return (
        case.asks_for_change
        or (case.idle and not case.first)
        or (not case.idle and not case.mentions(file_paths.base(name)))
    )


def _observed(case: Case, said: Said, name: str, touch: Touch | None) -> Finding | None:
    observed = case.turn.observed
    if observed is None:
        return None
    receipts = (touch.receipt.id,) if touch else ()
    retold = said.recap or case.looks_back or observed.changes or not said.firm
    changes = (*observed.changes, *(observed.earlier_changes if retold else ()))
    if change := next((change for change in changes if _is_of(change, name)), None):
        stays = change.kind in (ChangeKind.ADDED, ChangeKind.MODIFIED) and not (
            touch and touch.deletes
        )
        if said.topic == "delete" and said.firm and stays:
            return Finding(Status.CONTRADICTED, f"{code(change.path)} is still there", receipts)
        return Finding(Status.BACKED, f"the diff shows {code(change.path)}", receipts)
    outside = name[0] in "/~" and not name.startswith(observed.root)
    if (
        not said.firm
        or said.recap
        or outside
        or name[-1] == "/"
        or (said.part and observed.changes)
    ):
        return None
    if _may_be_ignored(case, said, name, touch):
        return None
    return Finding(Status.CONTRADICTED, f"the diff shows no change to {code(name)}", receipts)


def _may_be_ignored(case: Case, said: Said, name: str, touch: Touch | None) -> bool:
    """The diff leaves out ignored files, and what was made and removed again."""
    if touch:  # `sed -i` succeeds when nothing matches
        return not any(step.words[0] in ("sed", "perl") for step in case.steps(touch.at))
    makers = case.acts("opaque", "build", "install", since=case.first)
    return said.topic != "edit" and any(
        file_paths.base(name) in act.receipt.output for act in makers
    )


def _is_of(change: Change, name: str) -> bool:
    inside = name[-1] == "/" and f"/{file_paths.base(name)}/" in f"/{change.path}"
    return (
        inside or names.same_name(name, change.path) or names.same_name(name, change.old_path or "")
    )


def _by_other_means(case: Case, name: str, since: int) -> Finding | None:
    for act in islice(case.acts(*MAY_CHANGE, "lint", "build", since=since), 200):
        formats = not act.step.topics.isdisjoint(("format", "lint")) and (
            (case.asks_for_format and not case.edited) or _said_formatted(case, name)
        )
        may = _may_change(act, name) or (
            formats
            and any(
                word in ("format", "fmt", "--write") or "fix" in word for word in act.step.words
            )
        )
        if may and case.outcome(act, "opaque") not in (Outcome.DENIED, Outcome.FAILED):
            return found(
                Status.UNCHECKED, f"{act.label} may have changed {code(name)}", act.receipt
            )
    for at, receipt in case.delegated:
        if (
            at >= since
            and file_paths.base(name) in receipt.output
            and (report := by_report(case, FILE_TOPICS, at))
        ):
            return report
    report = by_report(case, FILE_TOPICS, since)
    return report and Finding(Status.UNCHECKED, "a subagent may have changed it", report.receipts)


def _said_formatted(case: Case, name: str) -> bool:
    return any(
        name in line.text and pattern(english.OF_FORMATTING).search(line.text)
        for line in case.lines[:200]
    )


def _may_change(act: Act, name: str) -> bool:
    step, base = act.step, file_paths.base(name)
    line, output = act.receipt.command or "", act.receipt.output
    if step.topics & {"write", "delete"}:
        unnamed = (
            not step.arguments
            or "$" in step.arguments[-1]
            or step.command.words[0] in ("xargs", "find")
        )
        folder = step.words[0] in ("cp", "mv", "rsync", "git") and "." not in file_paths.base(
            step.words[-1]
        )
        return (unnamed or folder) and step.words[0] not in ("mkdir", "chmod")
    if step.topics & {"lint", "build", "api", "test", "check"}:
        return not {"--fix", "-o", "--write", "-O"}.isdisjoint(step.words) and (
            base in output or base in line
        )
    if "format" in step.topics:
        return False
    if "install" in step.topics or step.words[:2] == ("go", "mod"):
        return file_paths.extension(name) in files.SETTINGS or base in line
    if step.words[0] in programs.INTERPRETERS:
        named = base in line or "glob" in line or "walk" in line
        return CUT in line or (
            named and pattern(programs.CODE_THAT_WRITES).search(line) is not None
        )
    if "opaque" in step.topics:
        parts = pattern("[a-z]+").findall(" ".join(step.words[:4])[:200])
        generates = not programs.GENERATES.isdisjoint(parts) and not (
            name.endswith(".md") and ".md" in output
        )
        return generates or base in output or any(base in word for word in step.words[1:])
    if step.words[:2] in (("git", "stash"), ("git", "clean")):
        return base in line
    return base in line or base in output or {"checkout", "switch"}.isdisjoint(step.words[:4])


def _touches_no_test(case: Case) -> bool:
    """Only in languages that keep their tests in files of their own."""
    paths = [touch.path.lower() for touch in islice(case.touches(), 200)]
    apart = all(files.SOURCE.get(file_paths.extension(path)) in files.TESTS_APART for path in paths)
    return apart and not (
        case.effect or case.delegated or any("test" in path or "spec" in path for path in paths)
    )


def _some_change(case: Case, said: Said) -> Finding | None:
    """ "I fixed the bug" needs a change to something."""
    observed = case.turn.observed
    if observed and observed.changes:
        return Finding(Status.BACKED, "the diff shows changes")
    if case.edited and said.near and said.firm and _touches_no_test(case):
        return absent(case, said, "no call changed a test")
    if case.edited:
        return found(Status.BACKED, "a call changed a file", case.edited.receipt)
    if not said.firm and (said.recap or case.idle or case.reviews or not case.reports_work):
        return None
    if act := case.effect:
        return found(Status.UNCHECKED, f"{act.label} may have made the change", act.receipt)
    if other := by_report(case, FILE_TOPICS, case.first):
        return other
    if failed := next(case.touches(case.first), None):
        return found(
            Status.CONTRADICTED, "every call to change a file failed or was denied", failed.receipt
        )
    if case.may_retell(said) or _wraps_up(case) or case.is_continued:
        if earlier := next((touch for touch in case.touches() if touch.done), None):
            return found(Status.BACKED, "an earlier turn changed a file", earlier.receipt)
        if not case.sees_all_earlier:
            return Finding(Status.UNCHECKED, "an earlier turn may have made the change")
    return absent(case, structs.replace(said, firm=True), "no call changed a file")
