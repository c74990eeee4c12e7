"""The whole of `onrecord run`, from a new process, beside a box alone, a copy alone, and the bare agent programs."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from functools import partial

from bench.measure import Row, medians
from onrecord import scripted
from tests.support import ROOT, SAMPLE, Person, Project

SRT = "@anthropic-ai/sandbox-runtime@0.0.78"
REPLY = "Hello."


def rows(scratch):
    small = Project.sample(scratch / "small")
    person = Person(scratch / "home", small.root)
    yield from commands(scratch, person)
    yield from turns(scratch, person)


def commands(scratch, person):
    sources = {
        f"src/{number // 50}/{number}.js": f"export const n = {number};\n" * 80
        for number in range(5000)
    }
    large = Project(scratch / "large", SAMPLE | sources | {".gitignore": "node_modules/\n"})
    large.write({f"node_modules/{number // 20}/{number}.js": "1" for number in range(20_000)})
    os.sync()
    large.git("status")
    trees = (scratch / f"worktree{number}" for number in itertools.count())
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
        "no slower",
        ours <= theirs,
    )
    many, few, worktree = medians(
        partial(true, cwd=large.root),
        true,
        lambda: large.git("worktree", "add", "-q", next(trees)),
        runs=11,
    )
    yield Row(
        "The same; 5,000 files, and 20,000 in node_modules",
        f"{many:.0f} ms",
        f"`git worktree add` {worktree:.0f} ms + the row above {few:.0f} ms",
        "at most their sum",
        many <= few + worktree,
    )


def turns(scratch, person):
    server = scripted.serve([{"text": REPLY}] * 200)
    person.use_model(server.url)
    try:
        for agent in ("claude", "codex"):
            through = partial(person.run, "run", "--runner", agent, "hello", status=0)
            ours, bare = medians(through, partial(alone, agent, person, scratch / "bare"))
            work = f"One scripted turn of {agent} through `run`"
            yield Row(
                work,
                f"{ours:.0f} ms",
                f"bare {bare:.0f} ms",
                "under 400 ms more",
                ours < bare + 400,
            )
    finally:
        server.shutdown()
        server.server_close()


def alone(agent, person, home):
    """With a warm HOME, as its user has."""
    if not (config := home / ".codex" / "config.toml").exists():
        config.parent.mkdir(parents=True)
        config.write_text(
            'model_provider = "m"\nfeatures.plugins = false\nanalytics.enabled = false\n[model_providers.m]\n'
            f'name = "m"\nwire_api = "responses"\nbase_url = {json.dumps(person.env["OPENAI_BASE_URL"])}\n'
        )
    command = {"claude": ["claude", "-p", "hello"], "codex": ["codex", "exec", "hello"]}[agent]
    env = person.env | {"HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    done = subprocess.run(
        command, cwd=person.cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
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
