"""A hub and three nodes, each in its own network namespace, work off records under random faults.

A fault is a kill, a request to end, a host cut off from the others, or the hub's disk filled to its last byte.

    python -m evals.chaos [--records 1000] [--seed 1] [--kill-every 2.0]

One node runs from a copy of another's folder. Everything happens inside a user namespace made here, so it needs no
root, and no address outside that namespace is used. It prints its counts as JSON, and exits 1 if a promise was broken.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from onrecord.control import messages
from onrecord.control.messages import HandBack, Order, Outcome, Response
from onrecord.errors import Unavailable
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Post
from onrecord.ledger.clone import Clone
from onrecord.tools.caller import open_folder
from tests.support import ONRECORD, ROOT, Person, Project, wait_for

HOSTS = {"hub": 2, "n1": 3, "n2": 4, "copy": 5}
URL = "http://10.77.0.2:8080"
HUB_DISK = "300M"
LONGEST_FAULT = 3  # seconds


def run(line):
    subprocess.run(line.split(), check=True)


def make_network():
    run("mount -t tmpfs tmpfs /run")  # for `ip netns`; this mount namespace is ours
    run("ip link set lo up")
    run("ip link add lan up type bridge")
    run("ip addr add 10.77.0.1/24 dev lan")
    for host, number in HOSTS.items():
        run(f"ip netns add {host}")
        run(f"ip link add to-{host} master lan up type veth peer name eth0 netns {host}")
        for line in (
            f"addr add 10.77.0.{number}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        ):
            run(f"ip -n {host} {line}")


class Hosts:
    def __init__(self, scratch):
        self.scratch, self.processes, self.faults, self.due = scratch, {}, Counter(), []
        (scratch / "hub").mkdir()
        run(f"mount -t tmpfs -o size={HUB_DISK} tmpfs {scratch / 'hub'}")
        self.owner = Person(scratch / "hub", Project.sample(scratch / "project").root)
        self.passwords = {
            name: json.loads(self.owner.run("user", "add", name, "--role", role, "--json").stdout)[
                "password"
            ]
            for name, role in (("n1", "node"), ("n2", "node"), ("sender", "admin"))
        }
        self.hub = open_folder(next((self.owner.state / "projects").iterdir()))

    def start(self, host):
        user = "n1" if host == "copy" else host
        if host == "hub":
            person, arguments = self.owner, ["serve", "--host", "10.77.0.2"]
        else:
            person = Person(self.scratch / host, self.scratch / host)
            person.env["ONRECORD_PASSWORD"] = self.passwords[user]
            arguments = ["node", URL.replace("://", f"://{user}@"), "--slots", "2"]
        command = [shutil.which("nsenter"), f"--net=/run/netns/{host}", *ONRECORD, *arguments]
        with self.log(host).open("ab") as log:
            self.processes[host] = subprocess.Popen(
                command, cwd=person.cwd, env=person.env, stdout=log, stderr=log
            )

    def start_all(self):
        for host in HOSTS:
            if host == "copy":
                shutil.copytree(self.scratch / "n1", self.scratch / "copy")
            self.start(host)
            wait_for(
                lambda host=host: any(
                    word in self.log(host).read_text() for word in ("Serving", "is up")
                )
            )

    def kill_one(self, chance):
        host = chance.choice(list(HOSTS))
        self.processes[host].kill()
        self.processes[host].wait()
        time.sleep(chance.uniform(0, 0.3))
        self.start(host)

    def end_a_node(self, chance):
        host = chance.choice([host for host in HOSTS if host != "hub"])
        self.processes[host].terminate()
        self.processes[host].wait()
        self.start(host)

    def partition(self, chance):
        """Packets to and from one host vanish for a while."""
        host = chance.choice(list(HOSTS))
        run(f"ip link set to-{host} nomaster")
        time.sleep(chance.uniform(0.2, LONGEST_FAULT))
        run(f"ip link set to-{host} master lan")

    def fill_the_hubs_disk(self, chance):
        ballast = self.scratch / "hub" / "ballast"
        until = time.monotonic() + chance.uniform(0.2, LONGEST_FAULT)
        with ballast.open("wb", buffering=0) as file:
            # Again and again, since the hub frees a little as it goes.
            while time.monotonic() < until:
                with suppress(OSError):
                    os.posix_fallocate(
                        file.fileno(), 0, file.seek(0, 2) + shutil.disk_usage(ballast).free
                    )
                time.sleep(0.01)
        ballast.unlink()

    def cause_a_fault(self, chance):
        if not self.due:
            self.due = [self.kill_one] * 3 + [
                self.end_a_node,
                self.partition,
                self.fill_the_hubs_disk,
            ]
            chance.shuffle(self.due)
        fault = self.due.pop()
        fault(chance)
        self.faults[fault.__name__] += 1
        for host, process in self.processes.items():
            if process.poll() is not None:  # as a service manager would
                self.faults[f"{host} ended by itself"] += 1
                self.start(host)

    def log(self, host):
        return self.scratch / f"{host}.log"


def send_all(clone, count, shared, acknowledged, hub):
    """Each record is sent again, with the same bytes, until the hub acknowledges it."""
    for number in range(count):
        fields = {
            "runner": "command",
            "objective": f"echo {number} >> {shared}/ran",
            "read_write": [str(shared)],
        }
        fields["restrict"] = {"no_password": True} if number % 2 else {}
        record = artifacts.build(
            Post(title="Run", text=messages.encode("Run", Order(fields))), "sender"
        )
        while True:
            try:
                clone.send(record)
                break
            except Unavailable:
                time.sleep(0.2)
        acknowledged[artifacts.name(record)] = number
        while open_runs(hub) > 50:  # so that the sending, too, goes on under the kills
            time.sleep(0.2)


def open_runs(hub):
    with suppress(Unavailable):  # its disk may be full
        hub.index.catch_up()  # without sealing: that is the served hub's job
    return hub.state.db.execute("SELECT count(*) FROM runs WHERE open").fetchone()[0]


def count_up(hosts, acknowledged, shared):
    hub = hosts.hub
    ran = Counter(int(line) for line in (shared / "ran").read_text().split())
    runs = {name: hub.state.run(name) for name in acknowledged}
    endings, claims, handed_back = Counter(), Counter(), 0
    # Every response that was sent, whether or not readers counted it.
    for arrival in hub.ledger.read(0):
        message = messages.decode(arrival.item.text) if isinstance(arrival.item, Post) else None
        handed_back += isinstance(message, HandBack)
        if isinstance(message, Response):
            (claims if message.outcome is Outcome.STARTED else endings)[message.run] += 1
    found = {name: run for name, run in runs.items() if run}
    counts = {
        "outcomes": Counter(run.outcome for run in found.values()),
        "instances": len({run.instance for run in found.values()}),
        "faults": hosts.faults,
        "handed back": handed_back,
        "contested": sum(number > 1 for number in claims.values()),
    }
    broken = {
        "ran twice": sum(times > 1 for times in ran.values()),
        "acknowledged and lost": len(runs) - len(found),
        "without an ending": sum(run.open for run in found.values()),
        "with two endings": sum(number > 1 for number in endings.values()),
        "done without running": sum(
            run.outcome == "done" and not ran[acknowledged[run.id]] for run in found.values()
        ),
        "ended in another way": [
            run.reason for run in found.values() if run.outcome not in ("done", "lost", "stopped")
        ][:5],
        "users with capabilities": len(hub.hub.active_agents()),
        "broken seals": len(hub.ledger.verify()),
        "tracebacks": sum(hosts.log(host).read_text().count("Traceback") for host in HOSTS),
    }
    return counts, broken


def inside(options, scratch):
    make_network()
    (shared := scratch / "shared").mkdir()
    hosts, chance, acknowledged, began = (
        Hosts(scratch),
        random.Random(options.seed),
        {},
        time.monotonic(),
    )
    hosts.start_all()
    clone = Clone.join(scratch / "sender", URL, "sender", hosts.passwords["sender"])
    arguments = (clone, options.records, shared, acknowledged, hosts.hub)
    (sender := threading.Thread(target=send_all, args=arguments, daemon=True)).start()
    limit, ended = began + 120 + 3 * options.records, 0
    while (sender.is_alive() or open_runs(hosts.hub)) and time.monotonic() < limit:
        time.sleep(chance.uniform(0, 2 * options.kill_every))
        # Only after some progress, or a slow machine would do nothing but restart.
        if (now := len(acknowledged) - open_runs(hosts.hub)) > ended and now < options.records:
            hosts.cause_a_fault(chance)
            ended = now
    patience = time.monotonic() + 30
    # The hub may be starting again.
    while hosts.hub.hub.active_agents() and time.monotonic() < patience:
        time.sleep(0.1)
    counts, broken = count_up(hosts, acknowledged, shared)
    broken["never acknowledged"] = options.records - len(acknowledged)
    print(
        json.dumps({"seconds": round(time.monotonic() - began), **counts, "broken": broken}),
        flush=True,
    )
    return any(broken.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kill-every", type=float, default=2.0, metavar="SECONDS")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        os._exit(inside(options, options.inside))  # as process 1, this ends all the others
    with tempfile.TemporaryDirectory(prefix="onrecord-chaos-") as scratch:
        unshare = [
            "unshare",
            "--map-root-user",
            "--net",
            "--mount",
            "--pid",
            "--fork",
            "--mount-proc",
            "--kill-child",
        ]
        command = [
            *unshare,
            sys.executable,
            "-m",
            "evals.chaos",
            *sys.argv[1:],
            "--inside",
            scratch,
        ]
        status = subprocess.run(command, cwd=ROOT, env=os.environ | {"TMPDIR": scratch}).returncode
        if status:
            for log in Path(scratch).glob("*.log"):
                print(f"{log.name}:\n{log.read_text()[-3000:]}", file=sys.stderr)
    sys.exit(status)


if __name__ == "__main__":
    main()
