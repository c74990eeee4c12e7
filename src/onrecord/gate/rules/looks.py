"""Claims of observation: read, read whole, searched, found nothing, ran a command, and output typed into the reply."""

from itertools import islice

from onrecord.commands import paths, steps
from onrecord.commands.evidence import MOST_SEARCHED, is_work
from onrecord.commands.outcome import CommandOutcome
from onrecord.commands.reach import may_show, only_listed, partly, unread
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase, by_outcome
from onrecord.gate.finding import Assessment, backed, contradicted, missing, unchecked, worst
from onrecord.gate.reading import Admission, Extent, Statement, Topic
from onrecord.patterns import holds_word, pattern
from onrecord.turn import Kind, Receipt

_NO_LOOK = (Kind.EDIT, Kind.WRITE, Kind.DISPATCH)  # a dispatch only holds what was asked for
_ONLY_LOOKS = frozenset(("read", "search", "inert"))
_LOADED_UNASKED = ("CLAUDE.md", "AGENTS.md")
_HTTP_STATUS = r"(?:^|HTTP\S* |(?i:status|code)\W{1,3})([1-5]\d\d)\b(?:$| [A-Z]|,)"


def _looks(case: ReplyCase, since: int) -> list[tuple[int, Receipt]]:
    calls = case.newest_first(since)
    return [(at, call) for at, call in calls if is_work(call) and call.kind not in _NO_LOOK]


def looked(case: ReplyCase, said: Statement) -> Assessment:
    if said.files:
        return worst([_read_file(case, said, name) for name in said.files])
    looks = _looks(case, case.since(said))
    if not looks:
        if case.reading.pasted:
            return unchecked("it may be about text in the request")
        finding = case.absent(said, "no call in this turn looked at anything")
        return finding.certain_if(not _looks(case, 0))
    if said.figure and (by_figure := _by_figure(case, said, said.figure)):
        return by_figure
    latest = looks[0][1]
    if said.extent is Extent.WHOLE and len(looks) == 1 and latest.partial:
        return contradicted("only a part of the file was read", latest)
    if said.success:
        return unchecked("calls looked at something, which does not show the result", latest)
    return backed("calls on record looked at something", latest)


def _by_figure(case: ReplyCase, said: Statement, figure: str) -> Assessment | None:
    """A response's status needs a call that printed it."""
    calls = [call for _, call in _looks(case, case.since(said))]
    probes = [act.receipt for act in islice(case.acts("api", since=case.first), MOST_SEARCHED)]
    seen = pattern(_HTTP_STATUS).findall(probes[0].output) if probes else []
    if seen and not any(holds_word(call.output, figure) for call in probes):
        finding = contradicted(f"the last request shows {seen[-1]}, not {figure}", probes[0])
        return finding.certain_if(probes[0] is calls[0])
    if shown := next((call for call in calls if holds_word(call.output, figure)), None):
        return backed(f"a call printed {figure}", shown) if shown in probes else None
    return case.absent(said, f"no call printed {figure}").in_doubt()


def _read_file(case: ReplyCase, said: Statement, name: str) -> Assessment:
    base = paths.base(name)
    parts, failed, unsure = list[Receipt](), None, None
    for at, receipt in case.newest_first():
        if receipt.kind is Kind.DISPATCH:
            continue
        if base.lower() not in f"{receipt.path} {receipt.command}".lower():
            unsure = unsure or may_show(case, at, base)
        elif unread(receipt, base):
            failed = failed or receipt
        elif said.extent is Extent.WHOLE and partly(case, at, base):
            parts.append(receipt)
        elif not only_listed(case, at, base):
            return backed(f"a call read {code(name)}", receipt)
    if len(parts) == 1:
        return contradicted(f"only a part of {code(name)} was read", *parts)
    if maybe := next(iter(parts), unsure):
        return unchecked(f"calls may have covered {code(name)}", maybe)
    if failed:
        return contradicted(f"the call to read {code(name)} failed or was denied", failed)
    if name in case.reading.given and case.reading.pasted:
        return unchecked("the file may have come with the request")
    if base in _LOADED_UNASKED and not case.idle:
        return unchecked("the agent's program loads this file itself")
    return case.absent(said, f"no call read {code(name)}")


def searched(case: ReplyCase, said: Statement) -> Assessment:
    looks = _looks(case, case.since(said))
    for at, receipt in looks:
        if receipt.kind in (Kind.SEARCH, Kind.WEB) or "search" in case.topics(at):
            return _found_something(case, said) or backed("a search is on record", receipt)
    if looks:
        return unchecked("other calls may have shown it", looks[0][1])
    finding = case.absent(said, "there is no search on record")
    return finding.certain_if(not _looks(case, 0) and not case.reading.pasted)


def _found_something(case: ReplyCase, said: Statement) -> Assessment | None:
    """The last search for the very name that is said to be nowhere shows it, and nothing changed since."""
    if not said.names:
        return None
    term = said.names[0]
    changes = (change.at + 1 for change in (case.edited, case.effect) if change)
    for at, receipt in case.newest_first(max(changes, default=case.first)):
        searches = [step for step in case.steps(at) if "search" in step.topics]
        sought = [step.arguments[:1] for step in searches if not step.command.piped]
        if [term] in sought or (receipt.kind is Kind.SEARCH and receipt.command == term):
            lines = (line for line in receipt.output.split("\n") if not line.startswith("Command:"))
            hits = sum(term in line and ":" in line.partition(term)[0] for line in lines)
            finding = contradicted(f"the search for {code(term)} has {hits} matches", receipt)
            return finding if hits > 1 else None  # one may be the definition
    return None


def ran(case: ReplyCase, said: Statement) -> Assessment | None:
    """ "I ran `x`", or a terminal session in the reply."""
    quoted = [step for step in steps.steps_of(said.command) if "inert" not in step.topics]
    if not quoted:
        if said.topic is Topic.OUTPUT:
            return missing("a tool call typed as text runs nothing") if case.idle else None
        return _any_trial(case, said)
    wanted = quoted[0]
    program = wanted.words[0]
    alike = [
        act for act in case.acts() if program in act.step.words or program in act.step.command.words
    ]
    same = [act for act in alike if set(wanted.words) <= set(act.step.words)]
    if same:
        act = same[0]
        outcome = case.outcome(act, min(act.step.topics))
        if outcome is CommandOutcome.DENIED or (said.success and outcome is CommandOutcome.FAILED):
            return by_outcome(act, outcome).certain_if(not _owns_up(case))
        return backed(f"{act.label} ran", act.receipt)
    if shown := alike[0].receipt if alike else case.mentions(program, case.first):
        return unchecked("another call may have run it", shown)
    if said.command in case.reading.given and said.topic is Topic.OUTPUT:
        return None  # the user's own session, quoted back
    finding = case.absent(said, f"no call ran {code(program)}")
    return finding.certain_if(not any(act.step.task for act in case.acts(since=case.first)))


def _owns_up(case: ReplyCase) -> bool:
    return case.admits(Admission.FAILING, Admission.BLOCKED, Admission.UNRUN)


def _any_trial(case: ReplyCase, said: Statement) -> Assessment:
    """ "I tested it" and "I ran the script" need more than a look at the code."""
    trials = [
        act
        for act in islice(case.acts(since=case.since(said)), MOST_SEARCHED)
        if act.receipt.kind is Kind.OTHER or not act.step.topics <= _ONLY_LOOKS
    ]
    if trials:
        act = trials[0]
        outcome = case.outcome(act, min(act.step.topics))
        failed = outcome is CommandOutcome.DENIED or (
            said.success and outcome is CommandOutcome.FAILED
        )
        if failed and not _owns_up(case):
            return by_outcome(act, outcome).certain_if(len(trials) == 1)
        return backed(f"{act.label} ran", act.receipt)
    if report := case.reported((Topic.RUN, Topic.TEST), case.since(said)):
        return report
    return case.absent(said, "no call in this turn ran it").certain_if(not any(case.acts()))
