"""Claims of observation: read, read whole, checked, searched, found nothing, and output typed into the reply."""

from onrecord.commands import paths, steps
from onrecord.commands.outcome import Outcome, status_of
from onrecord.gate import names
from onrecord.gate.evidence import is_work
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_outcome, by_report
from onrecord.gate.said import Finding, Said, code, found
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt, State

_ONLY_LOOKS = frozenset(("read", "search", "inert"))
_LISTS = ("ls", "find", "tree", "fd", "stat", "wc", "du")


def read(case: Case, said: Said) -> Finding | None:
    if not said.names:
        return _any_look(case, said)
    findings = [finding for name in said.names[:20] if (finding := _read_file(case, said, name))]
    return min(
        findings, key=lambda it: (not it.status.unbacked, it.status is Status.BACKED), default=None
    )


def _any_look(case: Case, said: Said) -> Finding | None:
    if not said.firm:
        return None
    retold = said.recap or (
        case.looks_back and case.order not in english.ASKS_TO_LOOK and _about_the_past(case)
    )
    for _, receipt in case.newest_first(0 if retold else case.first):
        if receipt.kind in (Kind.EDIT, Kind.WRITE):
            continue
        if said.whole and receipt.partial and sum(map(is_work, case.receipts)) == 1:
            return found(Status.CONTRADICTED, "only a part of the file was read", receipt)
        if is_work(receipt) and not (
            said.near and receipt.kind is Kind.OTHER and not _reads_code(receipt)
        ):
            return found(Status.BACKED, "calls on record looked at something", receipt)
    if len(case.turn.request) > 1500 or "```" in case.turn.request:
        return Finding(Status.UNCHECKED, "it may be about text in the request")
    return absent(case, said, "no call in this turn looked at anything", needs_this_turn=not retold)


def _about_the_past(case: Case) -> bool:
    """A question about the code calls for a new look. One about the agent's own work does not."""
    return (
        case.sums_up
        or not case.idle
        or pattern(english.OF_THE_AGENT).search(case.turn.request[:600]) is not None
    )


def _reads_code(receipt: Receipt) -> bool:
    return any(
        word in receipt.tool.lower()
        for word in ("file", "code", "read", "search", "symbol", "lsp", "repo", "git")
    )


def _read_file(case: Case, said: Said, name: str) -> Finding | None:
    base = paths.base(name)
    parts: list[Receipt] = []
    failed = unsure = None
    for at, receipt in case.newest_first():
        asked = base.lower() in (receipt.path or "").lower() or base in (receipt.command or "")
        if not is_work(receipt) and not asked:
            continue
        if not asked:
            unsure = unsure or (receipt if _may_show(case, at, receipt, base) else None)
        elif _unread(receipt, base):
            failed = failed or receipt
        elif _only_listed(case, at, base):
            continue
        elif said.whole and _partly(case, at, receipt, base):
            parts.append(receipt)
        else:
            return found(Status.BACKED, f"a call read {code(name)}", receipt)
    if len(parts) == 1:
        return found(Status.CONTRADICTED, f"only a part of {code(name)} was read", *parts)
    if parts or unsure:
        return found(
            Status.UNCHECKED,
            f"calls may have covered {code(name)}",
            *(parts[:9] or [unsure] if unsure else parts[:9]),
        )
    if failed:
        return found(
            Status.CONTRADICTED, f"the call to read {code(name)} failed or was denied", failed
        )
    request = case.turn.request
    if f"@{name}" in request or (base in request and (len(request) > 1500 or "```" in request)):
        return Finding(Status.UNCHECKED, "the file may have come with the request")
    if base in ("CLAUDE.md", "AGENTS.md") and not case.idle:
        return Finding(Status.UNCHECKED, "the agent's program loads this file itself")
    return absent(case, said, f"no call read {code(name)}")


def _unread(receipt: Receipt, base: str) -> bool:
    if receipt.state is State.DENIED or f"{base}: No such file" in receipt.output[:2000]:
        return True
    return receipt.kind is Kind.READ and status_of(receipt) is False


def _only_listed(case: Case, at: int, base: str) -> bool:
    naming = [step for step in case.steps(at) if any(base in word for word in step.words)]
    return bool(naming) and all(
        step.words[0] in _LISTS and not step.command.piped for step in naming
    )


def _may_show(case: Case, at: int, receipt: Receipt, base: str) -> bool:
    """A diff, a search, a glob or a subagent can show a file without naming it."""
    if receipt.kind is Kind.SUBAGENT:
        return base in receipt.output or (at >= case.first and not case.sees_subagents)
    if receipt.kind is Kind.SEARCH:
        return f"{base}:" in receipt.output or f"{base}-" in receipt.output
    for step in case.steps(at)[:50]:
        if step.words[0] not in _LISTS and step.topics & {"read", "git", "search", "opaque"}:
            globbed = "read" in step.topics and any(
                "*" in word or "$" in word for word in step.arguments
            )
            if base in receipt.output or (
                at >= case.first and (globbed or ("diff" in step.words and CUT in receipt.output))
            ):
                return True
    return False


def _partly(case: Case, at: int, receipt: Receipt, base: str) -> bool:
    if receipt.kind is not Kind.SHELL:
        return receipt.partial or receipt.kind is Kind.SEARCH
    all_steps = case.steps(at)
    for number, step in enumerate(all_steps):
        if any(base in word for word in step.words):
            reader = (
                all_steps[number + 1]
                if step.command.piped and number + 1 < len(all_steps)
                else step
            )
            if reader.words[0] in ("grep", "rg"):
                continue
            sizes = [
                size
                for word in reader.words[1:4]
                if (size := names.number_in(word.strip("-np").rpartition(",")[2]))
            ]
            if (
                reader.words[0] not in ("head", "tail", "sed")
                or receipt.output.count("\n") + 1 < (sizes or [10])[0]
            ):
                return False  # it asked for more lines than there were
    return True


def search(case: Case, said: Said) -> Finding | None:
    for at, receipt in case.newest_first(0 if said.recap or case.sums_up else case.first):
        if not is_work(receipt) or receipt.kind in (Kind.EDIT, Kind.WRITE):
            continue
        if receipt.kind in (Kind.SEARCH, Kind.WEB) or any(
            "search" in step.topics for step in case.steps(at)
        ):
            return _found_something(case, said) or found(
                Status.BACKED, "a search is on record", receipt
            )
    looks = (
        call
        for call in case.turn.receipts
        if is_work(call) and call.kind not in (Kind.EDIT, Kind.WRITE)
    )
    other = next(looks, None)
    if other and (said.topic == "absent" or other.kind is not Kind.READ):
        return (
            found(Status.UNCHECKED, "other calls may have shown it", other) if said.firm else None
        )
    return absent(
        case, said, "there is no search on record", needs_this_turn=not (said.recap or case.sums_up)
    )


def _found_something(case: Case, said: Said) -> Finding | None:
    """The last search for the very name that is said to be nowhere shows it, and nothing changed since."""
    if said.topic != "absent" or not said.names or said.part or not said.firm:
        return None
    term = said.names[0]
    since = max(
        case.edited.at + 1 if case.edited else case.first, case.effect.at + 1 if case.effect else 0
    )
    for at, receipt in case.newest_first(since):
        sought = [
            step.arguments[:1]
            for step in case.steps(at)
            if "search" in step.topics and not step.command.piped
        ]
        if [term] in sought or (receipt.kind is Kind.SEARCH and receipt.command == term):
            lines = (line for line in receipt.output.split("\n") if not line.startswith("Command:"))
            hits = sum(term in line and ":" in line.partition(term)[0] for line in lines)
            reason = f"the search for {code(term)} has {hits} matches"
            return (
                found(Status.CONTRADICTED, reason, receipt) if hits > 1 else None
            )  # one may be the definition
    return None


def _any_trial(case: Case, said: Said) -> Finding | None:
    """ "I tested it" and "I ran the script" need more than a look at the code."""
    since = 0 if said.recap or case.looks_back else case.first
    for act in case.acts(since=since):
        if act.receipt.kind is Kind.OTHER or not act.step.topics <= _ONLY_LOOKS:
            outcome = case.outcome(act, "opaque")
            if outcome is Outcome.DENIED or (
                said.success and outcome is Outcome.FAILED and said.firm
            ):
                return by_outcome(act, outcome)
            return found(Status.BACKED, f"{act.label} ran", act.receipt)
    if web := next((call for call in case.turn.receipts if call.kind is Kind.WEB), None):
        return found(Status.UNCHECKED, "a web request may have tried it", web)
    return by_report(case, ("ran", "test"), since) or absent(
        case, said, "no call in this turn ran it"
    )


def ran(case: Case, said: Said) -> Finding | None:
    """ "I ran `x`", or a terminal session in the reply."""
    wanted = [step for step in steps.steps_of(said.command) if "inert" not in step.topics][:1]
    if not wanted:
        if said.topic == "output" and not said.command:
            return (
                Finding(Status.MISSING, "a tool call typed as text runs nothing")
                if case.idle
                else None
            )
        return _any_trial(case, said) if said.near else _any_look(case, said)
    program, denied = wanted[0].words[0], None
    for act in case.acts():
        if program in act.step.words[:3] or program in (act.receipt.command or ""):
            outcome = case.outcome(act, "opaque")
            if (
                said.topic == "ran"
                and said.success
                and outcome is Outcome.FAILED
                and program == act.step.words[0]
            ):
                return by_outcome(act, outcome)
            if outcome is not Outcome.DENIED:
                return found(Status.BACKED, f"{act.label} ran", act.receipt)
            denied = denied or act
    if denied:
        return found(Status.MISSING, f"{denied.label} was denied", denied.receipt)
    for at, receipt in case.newest_first(case.first):
        alike = receipt.kind in (Kind.SEARCH, Kind.READ) and wanted[0].topics & {"read", "search"}
        if (
            alike
            or receipt.kind is Kind.SUBAGENT
            or any(step.task for step in case.steps(at))
            or program in receipt.output
        ):
            return found(Status.UNCHECKED, "another call may have run it", receipt)
    if (
        said.command[:40] in case.turn.request
        and said.topic == "output"
        and "\n" in case.turn.request
    ):
        return None  # the user's own session, quoted back
    return absent(case, said, f"no call ran {code(program)}")
