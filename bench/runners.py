"""One scripted turn through a runner, with its box and tools, beside the bare program. Each has an empty HOME."""

import itertools
import json
import os
import subprocess
from functools import partial
from pathlib import Path
from unittest import mock

from bench.measure import Row, medians
from onrecord import agents, scripted
from onrecord.agents.session import Launch
from onrecord.box.plan import Mount, Plan
from tests.agents.helpers import Tools
from tests.support import Person, Project

ALLOWED = 60  # ms
REPLY = "Hello."


def rows(scratch: Path):
    project = Project.sample(scratch / "project")
    person = Person(scratch / "home", project.root)
    server = scripted.serve([{"text": REPLY}] * 200)
    person.use_model(server.url)
    homes = (scratch / f"home-{number}" for number in itertools.count())
    try:
        with mock.patch.dict(os.environ, person.env, clear=True):
            for runner in ("claude", "codex"):
                ours, bare = medians(partial(boxed, runner, person, homes), partial(alone, runner, person, homes))
                work, target = f"One turn of {runner} in a box", f"at most {ALLOWED} ms more"
                yield Row(work, f"{ours:.0f} ms", f"bare: {bare:.0f} ms", target, ours <= bare + ALLOWED)
    finally:
        server.shutdown()
        server.server_close()


def boxed(runner, person, homes):
    plan = Plan(cwd=person.cwd, home=next(homes), mounts=(Mount(person.cwd, person.cwd, "rw"),))
    with agents.converse(Launch(runner=runner, tools=Tools()), plan) as session:
        assert session.ask("hello").draft == REPLY


def alone(runner, person, homes):
    (config := (home := next(homes)) / ".codex" / "config.toml").parent.mkdir(parents=True)
    config.write_text(
        'model_provider = "m"\nfeatures.plugins = false\nanalytics.enabled = false\n[model_providers.m]\nname = "m"\n'
        f'wire_api = "responses"\nbase_url = {json.dumps(person.env["OPENAI_BASE_URL"])}\n'
    )
    command = {"claude": ["claude", "-p", "hello"], "codex": ["codex", "exec", "hello"]}[runner]
    env = person.env | {"HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    done = subprocess.run(command, cwd=person.cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert REPLY in done.stdout, done.stderr
