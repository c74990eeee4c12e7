"""Real projects from a fresh clone: `init --yes`, an agent adds a dependency, `ci` passes, `accept` lands it.

    python -m evals.projects PATH... [--by-hand NAME="--test 'npm test -w core'"]

Each PATH is a git repository that uses pip, uv, npm or pnpm. That program must be on PATH and reach its registry, and a
database that the tests need must be up. The agent is Claude Code under a scripted model. `--by-hand` adds flags to the
`init` of the project whose folder has that name. It prints a row for each project, and exits 1 if any fell short.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from onrecord import scripted
from onrecord.box.environment import managers
from tests.support import ONRECORD, Person

PYTHON_PACKAGE, NODE_PACKAGE = "inflection", "titleize"
PYTHON_TEST = """import unittest

import inflection


class TestAdded(unittest.TestCase):
    def test_it(self):
        self.assertEqual(inflection.pluralize("box"), "boxes")
"""
NODE_TEST = """
/* eslint-disable */
import titleize from "titleize";
if (titleize("a box") !== "A Box") throw new Error("titleize");
"""
PATIENCE_MS = 600_000  # or Claude Code moves a slow install to the background
USERS_VARIABLES = ("PYENV_ROOT", "NVM_DIR", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")


def work_for(root):
    """The kind of project, the package, and the command with which an agent would add and use it."""
    if (root / "package.json").exists():
        tests = (
            path for path in sorted(root.rglob("*.test.[jt]s")) if "node_modules" not in path.parts
        )
        test = next(tests).relative_to(root)
        use = f"printf %s {shlex.quote(NODE_TEST)} >>{test}"
        if (root / "pnpm-lock.yaml").exists():
            return "pnpm", NODE_PACKAGE, f"pnpm add -D {NODE_PACKAGE} && {use}"
        package = next(
            folder for folder in test.parents if (root / folder / "package.json").exists()
        )
        return "npm", NODE_PACKAGE, f"(cd {package} && npm install -D {NODE_PACKAGE}) && {use}"
    use = f"printf %s {shlex.quote(PYTHON_TEST)} >tests/test_added.py"
    if (root / "uv.lock").exists():
        return "uv", PYTHON_PACKAGE, f"uv add {PYTHON_PACKAGE} && {use}"
    declare = f"sed -i \"s/install_requires=\\[/&'{PYTHON_PACKAGE}', /\" setup.py"
    if (root / "requirements.txt").exists():
        declare = f"echo {PYTHON_PACKAGE} >>requirements.txt"
    return "pip", PYTHON_PACKAGE, f"pip install {PYTHON_PACKAGE} && {declare} && {use}"


def person_for(scratch, root):
    """With this user's programs and registries, and none of their keys or agent's settings."""
    person, settings = Person(scratch / "home", root), managers.read()
    person.env["PATH"] = os.pathsep.join(
        [person.env["PATH"].split(os.pathsep)[0], os.environ["PATH"]]
    )
    person.env |= settings.variables
    person.env |= {name: os.environ[name] for name in USERS_VARIABLES if name in os.environ}
    for name, content in settings.files.items():
        (person.home / name).parent.mkdir(parents=True, exist_ok=True)
        (person.home / name).write_text(content)
    return person


def onrecord(person, *arguments):
    command = [*ONRECORD, *arguments]
    return subprocess.run(
        command,
        cwd=person.cwd,
        env=person.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def attempt(source, by_hand, scratch):
    """The kind of project, and the step at which it fell short with what was printed; or None."""
    root = scratch / source.name
    subprocess.run(["git", "clone", "-q", source, root], check=True)
    kind, package, work = work_for(root)
    person = person_for(scratch, root)
    done = onrecord(person, "init", "--yes", *shlex.split(by_hand))
    if "Tests: pass" not in done.stdout:
        return kind, ("init", done.stdout + done.stderr)
    server = scripted.serve(
        [{"shell": work, "input": {"timeout": PATIENCE_MS}}, {"text": f"I added {package}."}],
        key=Person.KEY,
    )
    try:
        person.use_model(server.url)
        done = onrecord(
            person,
            "run",
            "--runner",
            "claude",
            "--json",
            f"add {package} as a dependency, and use it in a test",
        )
    finally:
        server.shutdown()
    run = json.loads(done.stdout or "{}")
    verdicts = {verdict["name"]: verdict["value"] for verdict in run.get("verdicts", ())}
    if verdicts.get("ci") != "pass" or run["receipts"][0]["exit_code"] != 0:
        return kind, (
            "run",
            onrecord(person, "show").stdout + json.dumps(run.get("receipts")) + done.stderr,
        )
    done = onrecord(person, "accept")
    landed = subprocess.check_output(["git", "diff"], cwd=root, text=True)
    if done.returncode or package not in landed or "nstall" not in done.stdout:
        return kind, ("accept", done.stdout + done.stderr)
    return kind, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--by-hand", action="append", default=[], metavar="NAME=FLAGS")
    options = parser.parse_args()
    by_hand = dict(entry.split("=", 1) for entry in options.by_hand)
    print("| Project | Installer | By hand | Result | Seconds |\n|---|---|---|---|---|")
    failed = False
    for source in options.paths:
        started, flags = time.monotonic(), by_hand.get(source.name, "")
        with tempfile.TemporaryDirectory(prefix="onrecord-projects-") as scratch:
            kind, fault = attempt(source.resolve(), flags, Path(scratch))
        result = f"fell short at `{fault[0]}`" if fault else "landed"
        print(
            f"| {source.name} | {kind} | {flags or 'nothing'} | {result} | {time.monotonic() - started:.0f} |",
            flush=True,
        )
        if fault:
            failed = True
            print(fault[1], file=sys.stderr)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
