"""Write a release's fixture: a small ledger with a message of every type, its settings, and its hooks.

python -m tests.releases.write VERSION      the model is scripted; an existing folder is replaced
"""

import json
import re
import shutil
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

from onrecord import scripted
from onrecord.control.messages import HandBack, Order, Outcome, Response, Stop
from onrecord.node import local
from onrecord.tools import sending
from tests.releases import hooks
from tests.support import ROOT, TEST, Person, Project
from tests.system.machine import caller_of, create, every_artifact, folder_of

FIX = {"shell": f"sed -i 's/a - b/a + b/' calc.py; {TEST}"}
REMOVED = "words-that-a-redaction-removes"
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


def fill_format_2(person):
    """An environment and its widening, a rebase, the ways to land, a handback and a redaction."""
    command = ("run", "--runner", "command")
    environment = (
        "--setup",
        "true",
        "--env",
        "MODE=ci",
        "--mount",
        "/usr/share",
        "--publish",
        "8000",
    )
    person.run(*command, *environment, "--test", TEST, "--", "echo $MODE > mode.txt", status=0)
    person.run("say", "--allow", "b.example", "echo 2 >> mode.txt", status=0)
    (person.cwd / "mine.txt").write_text("mine\n")
    person.run("say", "--rebase", status=0)
    person.run("accept", status=0)
    person.run("accept", "--undo", status=0)
    person.run("accept", "--branch", "landed", status=0)
    person.run(*command, "--", f"echo {REMOVED} | tee private.txt", status=0)
    person.run("redact", person.json("show")["id"], status=0)
    hub = caller_of(person)
    session = {"runner": "claude", "objective": "Tidy up", "terminal": True, "mcp": ["docs"]}
    run = hub.send(hub.compose("A terminal session", Order(session)))
    node, place = local.account(hub), hub.state.run(run).place
    node.tell("Started", Response(run=run, outcome=Outcome.STARTED, claim="c"), place)
    node.tell("Handed back", HandBack(run=run, claim="c"), place)
    person.run("stop", run, status=0)


def personal_settings(person):
    """Name in the fixture -> text, of the files that `init` saves."""
    person.run("init", "--all-projects", "--allow", "pypi.org", "--witness", "none", status=0)
    flags = ("--setup", "true", "--test", TEST, "--env", "MODE=ci", "--mount", "/usr/share")
    person.run("init", "--yes", *flags, "--publish", "8000", status=0)
    return {
        "all-projects.toml": (person.state / "settings.toml").read_text(),
        "this-project.toml": (folder_of(person) / "settings.toml").read_text(),
    }


def printed_by(person):
    """Less the advice, which is worked out on display and may change."""
    shows = [f"show {run['id']} --draft" for run in person.json("status")["runs"]]
    lists = ["activity", "queue", "template list", "user list", "scribe", "loop --list", "verify"]
    printed = {
        each: json.loads(person.run(*each.split(), "--json", status=0).stdout)
        for each in (*lists, *shows)
    }
    for each in shows:
        del printed[each]["advice"]
    return printed


def refuse_traces(content):
    """Nothing of the machine that wrote it belongs in a fixture."""
    for trace in (ROOT, sys.prefix, f"{Path.home()}/", REMOVED):
        if (place := content.find(str(trace).encode())) >= 0:
            sys.exit(f"It holds {trace}: {content[max(place - 200, 0) : place + 200]}")


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


@contextmanager
def scratch_folder():
    """Tracebacks in the ledger name the sample project's folder, so that is the same on every machine."""
    (folder := Path("/tmp/onrecord-release")).mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def main(version):
    if not re.fullmatch(r"\d+(\.\d+)+", version):
        sys.exit("Give a version, such as 0.2.0.")
    target = Path(__file__).with_name(version)
    with scratch_folder() as scratch:
        person = Person(Path(scratch, "home"), Project.sample(Path(scratch, "project")).root)
        person.use_model(scripted.serve(STEPS, port=0).url)
        fill(person)
        fill_format_2(person)
        files = {
            "printed.json": json.dumps(printed_by(person), ensure_ascii=False, indent=1) + "\n",
            "onrecord.toml": SETTINGS,
            "hooks.json": hooks.saved(Path(scratch, "hooks")),
            **personal_settings(person),
        }
        person.run("verify", "--backup", backup := Path(scratch, "backup"), status=0)
        kept = [backup / name for name in ("hub.fossil", "hub.key", "chain")]
        written = (every_artifact(person), *(path.read_bytes() for path in kept))
        refuse_traces(b"".join([*written, *map(str.encode, files.values())]))
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
        with tarfile.open(target / "hub.tar.xz", "w:xz") as archive:
            for path in kept:
                archive.add(path, path.name, filter=without_owner)
    for name, content in files.items():
        (target / name).write_text(content)


if __name__ == "__main__":
    main(sys.argv[1])
