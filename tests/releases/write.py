"""Write a small ledger with a message of every type, under a scripted model, and keep it as a fixture."""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from onrecord import scripted
from onrecord.control.messages import Stop
from onrecord.tools import sending
from tests.support import TEST, Person, Project
from tests.system.machine import caller_of, create

FIX = {"shell": f"sed -i 's/a - b/a + b/' calc.py; {TEST}"}
AGENT = ("--runner", "openai", "--model", "scripted")
STEPS = [
    *({"shell": f"echo x >> settings.ini; {TEST} 2>&1 | tail -1"}, {"text": "All tests pass."}),
    *(FIX, {"text": "I changed calc.py, and the tests pass."}),
    *(FIX, {"text": "I changed calc.py."}),
    *({"tool": "dispatch", "input": {"instruction": "Tidy the README"}}, {"text": "Shall I?"}),
]
SETTINGS = """\
test = "make test"

[gate]
mode = "strike"
commands.test = ["just check"]

[witness]
runner = "claude"
model = "sonnet"

[guard]
protected = ["migrations/**"]
forbidden = ["DO NOT COMMIT"]
allow = ["fixtures/**"]
"""


def fill(person):
    person.run("run", *AGENT, "fix the failing test, and don't touch settings.ini", status=1)
    person.run("say", "try again", status=1)
    person.run("verdict", person.json("show")["checkin"], "audited", "WARN", status=0)
    person.run("loop", *AGENT, "--yes", "make the tests pass", status=0)
    person.run("accept", status=0)
    person.run("run", "--runner", "command", "--", "echo x > new.txt; exit 3", status=3)
    person.run("discard", status=0)
    person.run("stop", create(person, runner="command", objective="sleep 60"), status=0)
    person.run("chat", *AGENT, stdin="tidy the README\n")
    person.run("user", "add", "reviewer", status=0)
    person.run(
        "template",
        "set",
        "web",
        "-",
        "--user",
        "reviewer",
        stdin='{"network": ["a.example"]}',
        status=0,
    )
    trap = json.loads(person.run("scribe", "trap", "--json", "Mind the cache", status=0).stdout)
    person.run("scribe", "confirm", trap["id"], status=0)
    person.run("scribe", "bridge", "The parser is half done", status=0)
    person.run("push", status=0)
    hub = caller_of(person)
    sending.post(hub, "A plain post")
    hub.send(hub.compose("A stop for nothing", Stop(run="ffffffff")))


def main(version):
    target = Path(__file__).with_name(version)
    with tempfile.TemporaryDirectory(prefix="onrecord-release-") as scratch:
        person = Person(Path(scratch, "home"), Project.sample(Path(scratch, "project")).root)
        person.use_model(scripted.serve(STEPS, port=0).url)
        fill(person)
        shows = [f"show {run['id']} --draft" for run in person.json("status")["runs"]]
        commands = [
            "activity",
            "queue",
            "template list",
            "user list",
            "scribe",
            "loop --list",
            *shows,
        ]
        printed = {
            each: json.loads(person.run(*each.split(), "--json", status=0).stdout)
            for each in commands
        }
        person.run("verify", "--backup", backup := Path(scratch, "backup"), status=0)
        target.mkdir()
        with tarfile.open(target / "hub.tar.xz", "w:xz") as archive:
            for name in ("hub.fossil", "hub.key", "chain"):
                archive.add(backup / name, name)
    (target / "printed.json").write_text(json.dumps(printed, ensure_ascii=False, indent=1) + "\n")
    (target / "onrecord.toml").write_text(SETTINGS)


if __name__ == "__main__":
    main(sys.argv[1])
