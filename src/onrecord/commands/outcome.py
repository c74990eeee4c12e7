"""How one step of a command line came out, from the exit status where that speaks for it and from its output."""

from enum import Enum
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from onrecord import text
from onrecord.commands import summaries as known
from onrecord.commands.programs import CHECKS
from onrecord.commands.steps import Step
from onrecord.patterns import pattern
from onrecord.turn import Receipt, State

_HEAD_LINES = 10  # what `head` shows unless told
_BLANK_LINES = 2  # that an agent program may trim from an output's ends
_READ = 32_000  # characters from each end of an output
_MOST_SUSPECTS = 20
_ECHOED_STATUS = r"(?i)^.{0,20}?(?:exit|rc|status|code)\w{0,6}[ =:]{1,3}(\d{1,3})\W{0,5}$"


class CommandOutcome(Enum):
    """The value completes a sentence that starts with the command."""

    OK = "succeeded"
    FAILED = "shows a failure"
    EMPTY = "ran no tests"
    DENIED = "was denied"
    KILLED = "was cut short"
    RUNNING = "had not ended"
    UNKNOWN = "does not show how it ended"


class PrintedSummary(Struct):
    good: bool = False
    bad: bool = False
    empty: bool = False
    ends_well: bool = False
    # No line that passed speaks of tests, only of a build that may have run some.
    only_built: bool = True
    passed: list[int] = []
    failed: int = 0
    skipped: int = 0


def plain(output: str) -> str:
    output = text.cut(output, 2 * _READ).replace(text.CUT, "\n" + text.CUT)
    return (text.without_colour(output) if "\x1b" in output else output).replace("\r", "\n")


@lru_cache(maxsize=64)
def summary(topic: str, output: str) -> PrintedSummary:
    output = plain(output)
    rows = {
        (source, meaning)
        for needle, source, meaning in known.SUMMARIES.get(topic, ())
        if needle in output
    }
    lines = [
        (line, meaning)
        for source, meaning in rows
        for line in pattern(known.PREFIX + source).finditer(output)
    ]
    result = PrintedSummary()
    for line, meaning in sorted(lines, key=lambda found: (found[0].start(), found[1])):
        if meaning == known.TALLY:
            counts = _tally(line[0])
        else:
            counts = {name: int(number) for name, number in line.groupdict().items() if number}
        failed = counts.get("failed", 0) + counts.get("errors", 0)
        skipped = counts.get("skipped", 0)
        passed = counts["total"] - failed - skipped if "total" in counts else counts.get("passed")
        if passed is not None:
            result.passed.append(passed)
        result.failed += failed
        result.skipped += skipped
        if meaning == known.FAIL or failed:
            result.bad, result.ends_well = True, False
        elif meaning == known.EMPTY or passed == 0 or (skipped and not passed):
            result.empty = True
        elif meaning != known.TALLY or passed:
            result.good = result.ends_well = True
            result.only_built &= meaning == known.BUILT
    return result


def _tally(line: str) -> dict[str, int]:
    meanings = {"pass": "passed", "fail": "failed", "error": "errors", "skip": "skipped"}
    found = pattern(r"(\d{1,9}) (?:tests? )?(pass|fail|error|skip)").findall(line)
    counts = {meanings[word]: int(number) for number, word in found}
    return {} if counts.keys() == {"errors"} else counts


def status_of(receipt: Receipt) -> bool | None:
    """Whether the whole call ended well. A harness's "ok" stands in when there is no exit code."""
    if receipt.state is not State.EXITED:
        return None
    if receipt.ok is False and not receipt.exit_code:
        return False
    return receipt.ok if receipt.exit_code is None else receipt.exit_code == 0


def outcome(receipt: Receipt, step: Step, topic: str, steps: tuple[Step, ...]) -> CommandOutcome:
    if receipt.state is State.DENIED:
        return CommandOutcome.DENIED
    status, command = status_of(receipt), step.command
    proven = bool(status) and command.proven and (receipt.exit_code == 0 or not _swallowed(steps))
    if proven and topic != "test" and not step.task:
        return CommandOutcome.OK
    shown = summary(topic, receipt.output)
    told = _by_summary(shown, topic, steps, proven)
    if told and not (told is CommandOutcome.OK and _overruled(receipt, step, topic, steps)):
        return told
    if receipt.state in (State.RUNNING, State.KILLED):
        return CommandOutcome.RUNNING if receipt.state is State.RUNNING else CommandOutcome.KILLED
    if proven or (command.echo and command.echo in receipt.output):
        return CommandOutcome.OK
    if (
        command.echo
        and _fallible(steps) == [step]
        and receipt.output.strip()
        and text.CUT not in receipt.output
    ):
        return CommandOutcome.FAILED
    if status is False and (command.blamed or _only_suspect(step, steps, receipt)):
        return CommandOutcome.FAILED
    return _by_signs(receipt, step, steps)


def _swallowed(steps: tuple[Step, ...]) -> bool:
    """Claude Code reports status 1 from a final `grep` as success, even if an earlier command gave it."""
    return len(steps) > 1 and steps[-1].words[0] in ("grep", "rg", "diff")


def _by_summary(
    shown: PrintedSummary, topic: str, steps: tuple[Step, ...], proven: bool
) -> CommandOutcome | None:
    if shown.bad and shown.good:
        # `git status` after a commit, or a test that prints a failure on purpose.
        if topic == "commit" or (proven and shown.ends_well):
            return CommandOutcome.OK
        if shown.ends_well and sum(topic in step.topics for step in steps) > 1:
            return CommandOutcome.UNKNOWN  # run before and after a change
    if shown.bad:
        return CommandOutcome.FAILED
    if shown.good and not (shown.empty and shown.only_built):
        return CommandOutcome.OK
    return CommandOutcome.EMPTY if shown.empty else None


def _overruled(receipt: Receipt, step: Step, topic: str, steps: tuple[Step, ...]) -> bool:
    """A passing line counts for little if the run went on, or then failed."""
    if receipt.state in (State.RUNNING, State.KILLED):
        return "test" in step.topics
    if topic == "test" and _only_its_start_is_shown(receipt, step, steps):
        return True
    alone = step.topics - {"opaque"} == {topic} and len(_fallible(steps)) == 1
    return status_of(receipt) is False and step.command.blamed and alone


def _only_its_start_is_shown(receipt: Receipt, step: Step, steps: tuple[Step, ...]) -> bool:
    """Whether `head` cut the output before any line that sums up the run."""
    reader = next((after for before, after in pairwise(steps) if before is step), None)
    if not step.command.piped or reader is None or reader.words[0] != "head":
        return False
    count = pattern(r"\d{1,6}").search(" ".join(reader.words))
    asked = int(count[0]) if count else _HEAD_LINES
    filled = len(receipt.output.splitlines()) >= asked - _BLANK_LINES
    return filled and not summary("test", receipt.output).passed


def _fallible(steps: tuple[Step, ...]) -> list[Step]:
    """The steps that may be what failed: not `cd`, `echo`, `git add` or a filter."""
    return [
        step
        for at, step in enumerate(steps)
        if "inert" not in step.topics
        and step.words[:2] != ("git", "add")
        and not (at and steps[at - 1].command.piped)
    ]


def _only_suspect(step: Step, steps: tuple[Step, ...], receipt: Receipt) -> bool:
    """Whether a failed chain shows no sign of having got past this step."""
    suspects = _fallible(steps)
    place = next((at for at, suspect in enumerate(suspects) if suspect is step), None)
    if not step.command.proven or place is None:
        return False
    later = suspects[place + 1 :]
    if any(other.topics & {"opaque", "search", "api", "start"} for other in later[:_MOST_SUSPECTS]):
        return False
    topics = {topic for other in later for topic in other.topics}
    if any((shown := summary(topic, receipt.output)).bad or shown.good for topic in topics):
        return False
    return not topics & {"test", "lint", "build", "types", "check"} or "commit" in step.topics


def _by_signs(receipt: Receipt, step: Step, steps: tuple[Step, ...]) -> CommandOutcome:
    output = plain(receipt.output)
    line = receipt.command or ""
    if "$?" in line or "PIPESTATUS" in line:
        codes = pattern(_ECHOED_STATUS).findall(output)
        if codes and (not step.command.piped or "PIPESTATUS" in line):
            if all(code == "0" for code in codes):
                return CommandOutcome.OK
            if "0" not in codes:
                return CommandOutcome.FAILED
    if step.command.background:
        return CommandOutcome.RUNNING
    rivals = [
        other for other in _fallible(steps) if other is not step and _could_complain(other, step)
    ]
    if rivals:
        return CommandOutcome.UNKNOWN
    checks = ("test", "lint", "types", "build") if not step.topics.isdisjoint(CHECKS) else ()
    troubled = pattern(known.PREFIX + known.TROUBLE).search(output) or any(
        summary(it, output).bad for it in checks
    )
    return CommandOutcome.FAILED if troubled else CommandOutcome.UNKNOWN


def _could_complain(other: Step, step: Step) -> bool:
    """Whether an error in the output may be another step's, with this one having succeeded."""
    if other.words == ("cat",) or other.topics <= {"git", "format"}:
        return False
    # These announce their success, unless they are told to be quiet.
    if step.topics & {"commit", "push", "pr", "issue"}:
        quiet = "-q" in step.words or "--quiet" in step.words
        return quiet or other.topics.isdisjoint(("commit", "push", "pr"))
    return "build" not in step.topics or other.topics.isdisjoint(("test", "build"))
