"""The whole of `onrecord run`, from a new process, beside a sandbox alone and the bare agent programs."""

import json
import shutil
import subprocess
import sys
from functools import partial

from bench.measure import Row, medians
from onrecord import personal, scripted
from tests.support import ROOT, Person, Project

SRT = "@anthropic-ai/sandbox-runtime@0.0.78"
REPLY = "Hello."


def rows(scratch):
    small = Project.sample(scratch / "small")
    person = Person(scratch / "home", small.root)
    yield from commands(person)
    yield from turns(scratch, person)


def commands(person):
    true = partial(person.run, "run", "--runner", "command", "--", "true", status=0)
    peer = partial(
        subprocess.run,
        [srt(), "true"],
        cwd=person.cwd,
        env=person.env,
        check=True,
        capture_output=True,
    )
    ours, theirs = medians(true, peer, runs=21)
    yield Row(
        "`run --runner command -- true`",
        f"{ours:.0f} ms",
        f"`srt true` {theirs:.0f} ms",
        "at most 0.65 times",
        ours <= 0.65 * theirs,
    )


def turns(scratch, person):
    server = scripted.serve([{"text": REPLY}] * 200)
    person.use_model(server.url)
    rules_alone(person)
    try:
        for agent in ("claude", "codex"):
            through = partial(turn, person, agent, "hello")
            ours, bare = medians(through, partial(alone, agent, person, scratch / "bare"))
            work = f"One scripted turn of {agent} through `run`"
            yield Row(
                work,
                f"{ours:.0f} ms",
                f"bare {bare:.0f} ms",
                "under 350 ms more",
                ours < bare + 350,
            )
    finally:
        server.shutdown()
        server.server_close()


def turn(person, agent, request):
    run = person.json("run", "--runner", agent, request, status=0)
    assert not (run["witness"]["model"] or run["witness"]["model_error"])
    return run


def rules_alone(person):
    """The witness asks no model."""
    person.state.mkdir(exist_ok=True)
    (person.state / personal.FILE_NAME).write_text('[witness]\nrunner = "none"\n')


def alone(agent, person, home, *flags):
    """With a warm HOME, as its user has."""
    if not (settings := home / ".codex" / "config.toml").exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(
            'model_provider = "m"\nfeatures.plugins = false\nanalytics.enabled = false\n[model_providers.m]\n'
            f'name = "m"\nwire_api = "responses"\nbase_url = {json.dumps(person.env["OPENAI_BASE_URL"])}\n'
        )
    command = {"claude": ["claude", "-p", "hello"], "codex": ["codex", "exec", "hello"]}[agent]
    env = person.env | {"HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    done = subprocess.run(
        [*command, *flags],
        cwd=person.cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert REPLY in done.stdout, done.stderr


def srt():
    if not (shutil.which("socat") and shutil.which("rg")):
        sys.exit("The peer, srt, needs socat and ripgrep: sudo apt-get install socat ripgrep")
    folder = ROOT / ".tools" / "peers" / "srt"
    if not (program := folder / "node_modules" / ".bin" / "srt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["npm", "install", "--silent", "--no-package-lock", "--prefix", folder, SRT], check=True
        )
    return program
