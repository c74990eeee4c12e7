"""The control plane: how soon a record runs, what a long ledger costs a reader, and what an idle node uses."""

import os
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from bench.measure import Row, medians
from onrecord.control.messages import Order, Outcome, Response, Speech
from onrecord.node import local
from onrecord.tools import create
from onrecord.tools.caller import connect
from tests.support import Person, Project, wait_for
from tests.system.machine import Team, caller_of, ended

MESSAGES = 100_000


def rows(scratch):
    version = subprocess.check_output(["fossil", "version"], text=True).split()[4]
    short, long = (owner(scratch / name) for name in ("short", "long"))
    for person, count in ((short, 100), (long, MESSAGES)):
        fill(person, count)
    for command in ("status", "queue", "show"):
        many, few = medians(
            partial(long.run, command, status=0), partial(short.run, command, status=0), runs=9
        )
        work = f"`{command}` with {MESSAGES:,} messages (Fossil {version})"
        yield Row(
            work, f"{many:.0f} ms", f"with 100: {few:.0f} ms", "at most twice", many <= 2 * few
        )
    team = Team(long, scratch)
    try:
        standing = long.start("node")
        team.running.append(standing)
        standing.stdout.readline()
        remote = team.node("n1").process
        for name, process, target in (("local", standing, 150), ("n1", remote, 1000)):
            kind = "local" if name == "local" else "remote"
            ours, floor = (
                start_up(long, name, scratch),
                medians(partial(subprocess.run, ["bash", "-c", "true"]))[0],
            )
            work = f"Record to running process, {kind} node (Fossil {version})"
            yield Row(
                work,
                f"{ours:.0f} ms",
                f"`bash -c true` {floor:.0f} ms",
                f"under {target:,} ms",
                ours < target,
            )
            share = idle(process.pid)
            yield Row(
                f"An idle {kind} node (Fossil {version})",
                f"{share:.2f}%",
                "one core",
                "under 1%",
                share < 1,
            )
    finally:
        team.close()


def owner(folder):
    return Person(folder / "home", Project.sample(folder / "project").root)


def fill(person, count):
    """Finished runs, each a record, `started`, a post and `done`; then a real one, for `show` and `queue`."""
    person.run("status", status=0)
    caller = caller_of(person)
    node = local.account(caller)
    for first in range(0, count // 4, 1000):
        numbers = range(first, min(first + 1000, count // 4))
        records = [
            caller.compose("Run", Order({"runner": "command", "objective": f"echo {n}"}))
            for n in numbers
        ]
        caller.send(*records, *(caller.compose("Post", Speech(text=f"Post {n}")) for n in numbers))
        runs = list(caller.state.unclaimed(node.user, (False,)))
        for outcome in (Outcome.STARTED, Outcome.DONE):
            node.send(
                *(
                    node.compose("Answer", Response(run=run.id, outcome=outcome), run.place)
                    for run in runs
                )
            )
    person.run("run", "--runner", "command", "--", "echo x > new.txt", status=0)


def start_up(person, node, scratch):
    """From the moment of sending to the command's own reading of the clock."""
    (shared := scratch / f"clock-{node}").mkdir()
    os.environ["ONRECORD_HOME"] = str(person.state)
    caller, taken = connect(person.cwd), []
    del os.environ["ONRECORD_HOME"]
    for number in range(16):
        fields = {
            "runner": "command",
            "node": node,
            "read_write": [str(shared)],
            "restrict": {"no_password": True},
        }
        fields |= {"objective": f"echo $EPOCHREALTIME > {shared}/{number}", "base": "HEAD"}
        time.sleep(0.013 * number)  # out of step with the node's polling
        sent = time.time()
        assert ended(caller, create.create(caller, fields).id).outcome == "done"
        taken.append((float((shared / str(number)).read_text()) - sent) * 1000)
    wait_for(lambda: not caller.hub.active_agents())
    return statistics.median(taken[1:])


def idle(pid, seconds=15):
    def ticks():
        return sum(
            map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15])
        )

    time.sleep(1)
    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds * 100
