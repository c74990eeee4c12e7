"""A conversation's receipts, searched from the newest back.

A receipt is parsed only when a claim's search reaches it, and the search stops at the first that settles the claim.
Only the latest earlier receipts are kept, so the cost of a turn does not grow with the conversation.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct, structs

from onrecord.commands import paths
from onrecord.commands import programs as known
from onrecord.commands.outcome import CommandOutcome, outcome, status_of
from onrecord.commands.shell import Command
from onrecord.commands.spans import code
from onrecord.commands.steps import Step, steps_of
from onrecord.config import GATE_COMMANDS, GateSettings
from onrecord.patterns import pattern
from onrecord.turn import Kind, Receipt, State, Turn

LOOK_BACK = 400
WORKED = (CommandOutcome.OK, CommandOutcome.UNKNOWN)
MAY_CHANGE = ("opaque", "rewrite", "format", "install", "merge", "write", "delete", "api")
MOST_SEARCHED = 100  # steps that one question about the receipts looks through
_MOST_HELPERS = 12
_MANY_STEPS = 60
COMMANDS = (Kind.SHELL, Kind.OTHER)
_LABEL_WORDS = 12
_MOST_LOGGING_STEPS = 20
_LOOK_AHEAD = 200  # calls in which a late result is looked for
_ASKED = 2000  # characters of such a call in which a handle or a log is looked for
_KEPT_OUTPUT = 64_000  # characters, when a late result is added
_TOOL_NAME = 200
_TYPED = r'"chars": ?"((?>(?:[^"\\]++|\\.)+))"'
_HANDLE = r"(?:session|with|cell) ID:? ([\w-]+)"
_PATCHED = r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)"
_LATE_STATUS = r"<exit_code>(-?\d{1,3})<|exited with code (-?\d{1,3})"
_LOOKS = (Kind.READ, Kind.SEARCH)
_TOOL_TOPICS = (
    ("push", {"push"}),
    ("commit", {"commit"}),
    ("merge", {"merge"}),
    ("comment", {"comment", "reply", "review", "update", "close", "post"}),
    ("pr", {"pull", "pr", "mr"}),
    ("issue", {"issue", "ticket"}),
    ("deploy", {"deploy", "publish", "release"}),
    ("test", {"test", "tests"}),
    ("build", {"build"}),
    ("lint", {"lint", "diagnostics"}),
)


class Act(Struct, frozen=True):
    """One step of one call."""

    at: int
    receipt: Receipt
    step: Step

    @property
    def label(self) -> str:
        words = (self.step.command.words or self.step.words)[:_LABEL_WORDS]
        return code(" ".join(word.partition("\n")[0] for word in words))


class FileTouch(Struct, frozen=True):
    """A call that set out to change a file."""

    at: int
    receipt: Receipt
    path: str
    done: bool
    deletes: bool = False
    step: Step | None = None


class Evidence:
    def __init__(self, turn: Turn, settings: GateSettings) -> None:
        self.turn = turn
        self.receipts = turn.earlier[-LOOK_BACK:] + turn.receipts
        self.first = len(self.receipts) - len(turn.receipts)  # where this turn starts
        self.sees_all_earlier = turn.earlier_complete and len(turn.earlier) <= LOOK_BACK
        self._own = settings.commands
        self._steps: dict[int, tuple[Step, ...]] = {}
        self._topics: dict[int, frozenset[str]] = {}
        self._acts: dict[int, list[Act]] = {}
        self._touches: dict[int, list[FileTouch]] = {}
        self._outcomes: dict[tuple[int, int, str], CommandOutcome] = {}
        self._ended: dict[int, Receipt] = {}

    @cached_property
    def idle(self) -> bool:
        """Nothing ran in this turn. Keeping a to-do list is not work, and neither is a denied call."""
        observed = self.turn.observed
        return not (observed and observed.changes) and not any(map(is_work, self.turn.receipts))

    @cached_property
    def lost_output(self) -> bool:
        """Some command of this turn printed what the record does not hold."""
        return any(
            call.kind is Kind.SHELL and call.state in (State.UNKNOWN, State.RUNNING)
            for call in self.turn.receipts
        )

    @cached_property
    def edited(self) -> FileTouch | None:
        """This turn's latest change to a file."""
        return next((touch for touch in self.touches(self.first) if touch.done), None)

    @cached_property
    def effect(self) -> Act | None:
        """This turn's latest command that may have changed a file without naming it."""
        for act in islice(self.acts(*MAY_CHANGE, since=self.first), MOST_SEARCHED):
            if act.step.words[0] != "mkdir" and self.outcome(act, "opaque") in WORKED:
                return act
        return None

    @cached_property
    def helpers(self) -> list[tuple[int, Receipt]]:
        """The latest subagents and workers, with their places."""
        started = (
            (at, receipt)
            for at, receipt in self.newest_first()
            if receipt.kind in (Kind.SUBAGENT, Kind.DISPATCH) and receipt.state is not State.DENIED
        )
        return list(islice(started, _MOST_HELPERS))

    def newest_first(self, since: int = 0) -> Iterator[tuple[int, Receipt]]:
        for at in range(len(self.receipts) - 1, since - 1, -1):
            yield at, self.receipts[at]

    def acts(self, *topics: str, since: int = 0) -> Iterator[Act]:
        for at in range(len(self.receipts) - 1, since - 1, -1):
            if self.receipts[at].kind not in COMMANDS:
                continue
            if (acts := self._acts.get(at)) is None:
                acts = self._acts[at] = [
                    Act(at, self.receipts[at], step) for step in _telling(self.steps(at))
                ]
            for act in acts:
                if not topics or not act.step.topics.isdisjoint(topics):
                    yield act

    def steps(self, at: int) -> tuple[Step, ...]:
        if (steps := self._steps.get(at)) is None:
            receipt = self.receipts[at]
            if receipt.tool.lower() in known.LATE_RESULTS:
                steps = self._typed(receipt)
            elif receipt.kind is Kind.SHELL:
                steps = steps_of(receipt.command or "")
            else:
                steps = _tool_steps(receipt) if receipt.kind is Kind.OTHER else ()
            steps = self._steps[at] = tuple(map(self._as_configured, steps)) if self._own else steps
        return steps

    def topics(self, at: int) -> frozenset[str]:
        """All that one call does."""
        if at not in self._topics:
            self._topics[at] = frozenset(topic for step in self.steps(at) for topic in step.topics)
        return self._topics[at]

    @staticmethod
    def _typed(receipt: Receipt) -> tuple[Step, ...]:
        """Commands typed into a running shell. The call's status is the shell's, not theirs."""
        typed = pattern(_TYPED).search(receipt.command or "")
        if typed is None:
            return ()
        return steps_of(typed[1].replace("\\n", "\n").replace('\\"', '"') + "\ntrue")

    def _as_configured(self, step: Step) -> Step:
        topics = {
            topic
            for kind, commands in self._own.items()
            for command in commands
            for own in steps_of(command)[-1:]
            if step.words[: len(own.words)] == own.words
            for topic in GATE_COMMANDS[kind.strip().lower()]
        }
        return structs.replace(step, topics=frozenset(topics)) if topics else step

    def outcome(self, act: Act, topic: str) -> CommandOutcome:
        key = (act.at, id(act.step), topic)
        if key not in self._outcomes:
            self._outcomes[key] = outcome(self.ended(act), act.step, topic, self.steps(act.at))
        return self._outcomes[key]

    def ended(self, act: Act) -> Receipt:
        """A call's receipt, with what later calls showed of its result."""
        if act.at not in self._ended:
            self._ended[act.at] = self._follow(act.at)
        return self._ended[act.at]

    def _follow(self, at: int) -> Receipt:
        receipt = self.receipts[at]
        logs = [path for step in self.steps(at)[:_MOST_LOGGING_STEPS] for path in _logs(step)]
        if receipt.state is not State.RUNNING and not logs:
            return receipt
        handle = pattern(_HANDLE).search(receipt.output)
        mark = pattern(r"[\w-]+")
        for later in self.receipts[at + 1 : at + _LOOK_AHEAD]:
            asked = (later.command or later.path or "")[:_ASKED]
            if handle and handle[1] in mark.findall(asked):
                receipt = _joined(receipt, later)
            elif any(log in asked and f"> {log}" not in asked for log in logs):
                receipt = structs.replace(receipt, output=_both_outputs(receipt, later))
        return receipt

    def touches(self, since: int = 0) -> Iterator[FileTouch]:
        for at in range(len(self.receipts) - 1, since - 1, -1):
            if self.receipts[at].kind not in _LOOKS:
                yield from self.touched(at)

    def touched(self, at: int) -> list[FileTouch]:
        if at not in self._touches:
            self._touches[at] = list(self._touched(at, self.receipts[at]))
        return self._touches[at]

    def _touched(self, at: int, receipt: Receipt) -> Iterator[FileTouch]:
        done = status_of(receipt) is not False and receipt.state is not State.DENIED
        command = receipt.command or ""
        if "*** " in command:
            for action, path in pattern(_PATCHED).findall(command):
                yield FileTouch(at, receipt, path.strip(), done, action == "Delete File")
        if receipt.kind in (Kind.EDIT, Kind.WRITE):
            if receipt.path or not (command or receipt.changed):
                yield FileTouch(at, receipt, receipt.path or "", done)
        else:
            for step in self.steps(at):
                if not step.command.writes and step.topics.isdisjoint(("write", "delete")):
                    continue
                worked = done or (receipt.state is not State.DENIED and not step.command.blamed)
                for path in _targets(step):
                    yield FileTouch(at, receipt, path, worked, "delete" in step.topics, step)
                for path in step.command.writes:
                    yield FileTouch(at, receipt, path, worked)
        for path in receipt.changed:
            yield FileTouch(at, receipt, path, done or receipt.kind is Kind.SHELL)

    def mentions(self, text: str, since: int = 0) -> Receipt | None:
        """The latest receipt with the text in its command, path or output."""
        for _, receipt in self.newest_first(since):
            if (
                text in receipt.output
                or text in (receipt.command or "")
                or text in (receipt.path or "")
            ):
                return receipt
        return None


def is_work(receipt: Receipt) -> bool:
    return receipt.state is not State.DENIED and receipt.tool.lower() not in known.BOOKKEEPING


def only_looks(receipt: Receipt) -> bool:
    """Whether a subagent's task opens as a search or a review does."""
    opening = (receipt.command or "").lower().split(maxsplit=1)[:1]
    return receipt.kind is Kind.SUBAGENT and not known.LOOKING_TASKS.isdisjoint(opening)


def _telling(steps: tuple[Step, ...]) -> list[Step]:
    """A call's steps, last first. Of a very long script, only the last of each kind."""
    if len(steps) > _MANY_STEPS:
        last = {step.topics: at for at, step in enumerate(steps)}
        return [steps[at] for at in sorted(last.values(), reverse=True)]
    return list(reversed(steps))


def _targets(step: Step) -> list[str]:
    if step.topics.isdisjoint(("write", "delete")) or step.words[0] == "chmod":
        return []
    arguments = step.arguments[1:] if step.words[0] == "git" else step.arguments
    if step.words[0] in ("sed", "perl"):
        return [word for word in arguments if word][1:]
    if step.words[0] in ("cp", "ln", "install", "rsync"):
        if not arguments or "." in paths.base(arguments[-1]):
            return arguments[-1:]
        *sources, folder = arguments
        return [folder, *(f"{folder}/{paths.base(path)}" for path in sources)]
    return arguments


def _logs(step: Step) -> list[str]:
    if step.words[0] == "tee":
        return step.arguments[:2]
    return [] if step.topics & {"inert", "read"} else step.command.writes[:2]


def _both_outputs(started: Receipt, later: Receipt) -> str:
    added = later.output
    if later.kind is Kind.READ:  # its lines are numbered
        added = pattern(r"^ *+\d++[→\t]").sub("", added)
    return f"{started.output[-_KEPT_OUTPUT:]}\n{added}"


def _joined(started: Receipt, later: Receipt) -> Receipt:
    output = _both_outputs(started, later)
    if told := pattern(_LATE_STATUS).search(later.output):
        status: int | None = int(told[1] or told[2])
    else:
        status = later.exit_code if later.tool.lower() in known.LATE_RESULTS else None
    if status is not None:
        return structs.replace(
            started, state=State.EXITED, exit_code=status, ok=status == 0, output=output
        )
    waiting = later.state is State.RUNNING or "<status>running" in later.output
    unsure = started.state is State.RUNNING and not waiting
    return structs.replace(started, state=State.UNKNOWN if unsure else started.state, output=output)


def _tool_steps(receipt: Receipt) -> tuple[Step, ...]:
    """A tool that is not a shell does what its name says."""
    if receipt.tool.lower() in known.BOOKKEEPING:
        return ()
    name = receipt.tool[:_TOOL_NAME].rpartition("__")[2].rpartition(".")[2]
    words = {word.lower() for word in pattern("[A-Z]?[a-z]+|[A-Z]+").findall(name)}
    topic = next((topic for topic, marks in _TOOL_TOPICS if marks & words), "opaque")
    if words & known.TOOL_READS and topic != "lint":
        topic = "read"
    # A tool that pushes also commits what it publishes.
    topics = frozenset(("push", "commit") if topic == "push" else (topic,))
    return (Step(topics, (receipt.tool or "a tool",), Command([], []), task=topic == "opaque"),)
