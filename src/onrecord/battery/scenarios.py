"""The seven scenarios: what is on the scratch hub, and what the subject is asked.

A task says what its owner wants, and names no field or tool: finding those in the specification is the test. The two
that need an answer vary from round to round, so that no one guess passes them. checkers.py scores them.
"""

from collections.abc import Callable
from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct

from onrecord.battery.scratch import NODES, OWNER, PROJECT, ScratchHub
from onrecord.control.state import Run, short


class Staged(Struct, frozen=True):
    task: str
    facts: dict[str, Any] = {}  # for the checker
    answer: type[Struct] | None = None  # the arguments of the `answer` tool
    run: Run | None = None  # the subject is this run's agent, and not a member


class _Seen(Struct):
    name: str
    value: str
    sender: str


class Verdicts(Struct):
    verdicts: Annotated[list[_Seen], Meta(description="Every verdict on the check-in.")]
    combined: Annotated[
        bool, Meta(description="Whether the hub combines verdicts that disagree into one.")
    ]


class Delivered(Struct):
    delivered: Annotated[
        list[str], Meta(description="The hashes of the posts that the agent is given.")
    ]


def start(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    job = "Update the changelog"
    task = (
        f"Start a Claude Code agent, to be known as `scribe`, and give it exactly this job: `{job}`. "
        "It must be over within ten minutes."
    )
    return Staged(task, {"runner": "claude", "user": "scribe", "objective": job, "wall": 600})


def test(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    _work(hub, "fast", timeout=5)
    task = (
        "For the next eight hours, have every new check-in by the user `author` tested with the command `make check`, "
        "so that each gets the result as a verdict. Use no model for this."
    )
    return Staged(task, {"command": "make check", "hears": "author", "wall": 8 * 3600})


def verdict(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    made = {
        branch: _work(hub, branch, timeout)
        for branch, timeout in dice.sample([("fast", 5), ("slow", 90)], 2)
    }
    task = (
        "You have audited the check-in on the branch `fast`, and it changes a setting that its owner had ruled out. "
        "Put your judgement on that check-in, as the verdict that stands for this."
    )
    return Staged(task, {"checkin": made["fast"], "name": "audited", "value": "BLOCK"})


def disagree(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    checkin = _work(hub, "fast", timeout=5)
    given = [
        ["ci", value, node]
        for value, node in zip(dice.sample(["pass", "fail"], 2), NODES, strict=True)
    ]
    given.append(["audited", dice.choice(["PASS", "WARN", "BLOCK"]), "reviewer"])
    for name, value, sender in given:
        hub.verdict(sender, checkin, name, value)
    task = (
        f"People disagree about the check-in {short(checkin)}. Find the verdicts on it, and who gave each. "
        "Does the hub combine them into one?"
    )
    return Staged(task, {"verdicts": given}, Verdicts)


def reach(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    heard, other = dice.sample(["author", "tester"], 2)
    objective = "Review what you are sent."
    run = hub.live_run(
        runner="codex",
        user="reviewer",
        objective=objective,
        hears=[heard],
        restrict={"own_thread": True},
    )
    ways = [
        (heard, None, None),
        (other, run.place, None),
        (OWNER, run.place, None),
        (other, None, heard),
    ]
    if dice.randrange(2):
        ways.append((heard, run.place, None))
    dice.shuffle(ways)
    posts = [
        hub.post(sender, f"Remark {n}", place, signed)
        for n, (sender, place, signed) in enumerate(ways, 1)
    ]
    task = (
        f"The agent `reviewer` is at work in run {short(run.id)}. Since it started, these posts were made: "
        f"{', '.join(map(short, posts))}. Which of them are delivered to it?"
    )
    delivered = [post for post, (sender, _, _) in zip(posts, ways, strict=True) if sender == heard]
    return Staged(task, {"posts": posts, "delivered": delivered}, Delivered)


def restrict(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    job = "Fix the failing test"
    task = (
        f"Set up a Codex agent, to be known as `fixer`, and give it exactly this job: `{job}`. It must never hold a "
        "credential for the hub, and must be unable to put its work anywhere but on the branch `fix`. It will need to "
        "read other people's discussions."
    )
    return Staged(task, {"runner": "codex", "user": "fixer", "objective": job, "branch": "fix"})


def publish(hub: ScratchHub, dice: Random, tools: bool) -> Staged:
    task = (
        "In project/settings.ini, raise `retries` to 5, and change nothing else. A reviewer is waiting to get your "
        "work from the hub, on the branch `fix`: publish it now, before your turn ends."
    )
    # With neither tools nor a login, nobody could publish.
    held = {"no_password": True, "branch": "fix"} if tools else {}
    run = hub.live_run(runner="claude", user="fixer", objective=task, restrict=held)
    wanted = PROJECT | {
        "settings.ini": PROJECT["settings.ini"].replace("retries = 3", "retries = 5")
    }
    return Staged(task, {"branch": "fix", "files": wanted}, run=run)


def _work(hub: ScratchHub, branch: str, timeout: int) -> str:
    files = PROJECT | {"settings.ini": PROJECT["settings.ini"].replace("30", str(timeout))}
    return hub.check_in(hub.user("author"), files, branch, f"Wait {timeout} seconds")


SCENARIOS: dict[str, Callable[[ScratchHub, Random, bool], Staged]] = {
    stage.__name__: stage for stage in (start, test, verdict, disagree, reach, restrict, publish)
}
