"""Looking at this machine from outside the product: processes, stored bytes, and a hub with its nodes."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from onrecord.tools.caller import open_folder
from tests.support import Person, wait_for


def processes_with(marker):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (
                marker.encode() in (entry / "cmdline").read_bytes()
                and int(entry.name) != os.getpid()
            ):
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def folder_of(person):
    (folder,) = (person.state / "projects").iterdir()
    return folder


def caller_of(person):
    return open_folder(folder_of(person))


def every_artifact(person):
    ledger = caller_of(person).ledger
    listed = subprocess.check_output(
        ["fossil", "sql", "-R", ledger.path, "SELECT uuid FROM blob"], env=person.env
    )
    return b"\n".join(
        ledger.content(name) or b"" for name in re.findall("[0-9a-f]{64}", listed.decode())
    )


def create(person, **record):
    return person.json("create", "-", stdin=json.dumps(record), status=0)["id"]


def until(caller, condition):
    def check():
        caller.sync()
        return condition()

    return wait_for(check)


def ended(caller, run):
    """The run, once it has an ending."""
    return until(caller, lambda: (found := caller.state.run(run)) and not found.open and found)


def tool(name, /, **arguments):
    """A shell command that calls one of the box's tools and prints the answer."""
    request = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    body = json.dumps(request).replace("'", "'\\''")
    return f"curl -s --noproxy '*' -H 'Content-Type: application/json' -d '{body}' \"$ONRECORD_TOOLS_URL\"; echo"


def answers(output):
    """(failed, text) for each tool call in a command's output."""
    results = [
        json.loads(line)["result"] for line in output.splitlines() if line.startswith('{"jsonrpc"')
    ]
    return [(result["isError"], result["content"][0]["text"]) for result in results]


class Team:
    """A served hub, with nodes and members that each have a HOME of their own."""

    def __init__(self, owner, scratch, *options):
        self.owner, self.scratch, self.running, self.port = owner, scratch, [], 0
        self.server = self.serve(*options)
        self.hub = caller_of(owner)

    def serve(self, *options):
        server = self._start(self.owner, "serve", "--port", self.port, *options)
        self.url = server.stdout.readline().split()[-1]
        self.port = int(self.url.rstrip("/").rsplit(":", 1)[1])
        return server

    def add(self, name, role="member", cwd=None):
        password = json.loads(
            self.owner.run("user", "add", name, "--role", role, "--json", status=0).stdout
        )["password"]
        person = Person(self.scratch / name, cwd or self.scratch / name, name)
        person.env |= {
            key: value
            for key, value in self.owner.env.items()
            if "_API_KEY" in key or "_URL" in key
        }
        person.env["ONRECORD_PASSWORD"] = password
        person.address = self.url.replace("://", f"://{name}@")
        return person

    def node(self, name_or_person, *options):
        person = (
            self.add(name_or_person, "node") if isinstance(name_or_person, str) else name_or_person
        )
        person.process = self._start(person, "node", person.address, *options)
        assert "is up" in (said := person.process.stdout.readline()), said
        return person

    def close(self):
        for process in reversed(self.running):
            process.send_signal(signal.SIGKILL)
            process.communicate()

    def _start(self, person, *arguments):
        self.running.append(person.start(*arguments, stderr=subprocess.STDOUT))
        return self.running[-1]
