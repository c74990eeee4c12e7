"""Real projects from a fresh clone: `init --yes`, an agent adds a dependency, `ci` passes, `accept` lands it.

    python -m evals.projects PATH... [--by-hand NAME="--test 'npm test -w core'"]

Each PATH is a git repository that uses pip, uv, poetry, npm, pnpm, yarn, Go or cargo. That program must be on PATH and
reach its registry, and a database that the tests need must be up. With Go and cargo, the dependency is a folder.
The agent is Claude Code under a scripted model. `--by-hand` adds flags to the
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

PYTHON_PACKAGE, NODE_PACKAGE = "inflection", "clsx"
PYTHON_TEST = """import unittest

import inflection


class TestAdded(unittest.TestCase):
    def test_it(self):
        self.assertEqual(inflection.pluralize("box"), "boxes")
"""
NODE_TEST = """
/* eslint-disable */
import { clsx } from "clsx";
if (clsx("a", "box") !== "a box") throw new Error("clsx");
"""
NODE_TESTS = ("*.test.[jt]s", "*.spec.[jt]s", "test.js")
LOCAL_PACKAGE = "plural"
GO_WORK = r"""mkdir plural added && (cd plural && go mod init example.com/plural)
printf 'package plural\n\nconst Box = "boxes"\n' >plural/plural.go
go mod edit -require example.com/plural@v0.0.0 -replace example.com/plural=./plural
printf 'package added\nimport ("testing"; "example.com/plural")
func TestIt(t *testing.T) { if plural.Box != "boxes" { t.Fail() } }\n' >added/added_test.go
"""
CARGO_WORK = """cargo new -q --lib --vcs none plural && cargo add --path plural && mkdir -p tests &&
echo '#[test] fn adds() { assert_eq!(plural::add(1, 2), 3); }' >tests/added.rs
"""
PATIENCE_MS = 600_000  # or Claude Code moves a slow install to the background
USERS_VARIABLES = ("PYENV_ROOT", "NVM_DIR", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")


def work_for(root):
    """The kind of project, the package, and the command with which an agent would add and use it."""
    if (root / "package.json").exists():
        return node_work(root)
    if (root / "go.mod").exists():
        return "go", LOCAL_PACKAGE, GO_WORK
    if (root / "Cargo.toml").exists():
        return "cargo", LOCAL_PACKAGE, CARGO_WORK
    use = f"printf %s {shlex.quote(PYTHON_TEST)} >tests/test_added.py"
    for kind in ("uv", "poetry"):  # later releases need a newer Python than many projects allow
        if (root / f"{kind}.lock").exists():
            return kind, PYTHON_PACKAGE, f"{kind} add '{PYTHON_PACKAGE}<0.6' && {use}"
    declare = f"sed -i \"s/install_requires=\\[/&'{PYTHON_PACKAGE}', /\" setup.py"
    if (root / "requirements.txt").exists():
        declare = f"echo {PYTHON_PACKAGE} >>requirements.txt"
    return "pip", PYTHON_PACKAGE, f"pip install {PYTHON_PACKAGE} && {declare} && {use}"


def node_work(root):
    tests = (path for name in NODE_TESTS for path in sorted(root.rglob(name)))
    test = next(tests).relative_to(root)
    use = f"printf %s {shlex.quote(NODE_TEST)} >>{test}"
    if (root / "pnpm-lock.yaml").exists():
        return "pnpm", NODE_PACKAGE, f"pnpm add -D {NODE_PACKAGE} && {use}"
    if (root / "yarn.lock").exists():
        return "yarn", NODE_PACKAGE, f"yarn add -D {NODE_PACKAGE} && {use}"
    package = next(folder for folder in test.parents if (root / folder / "package.json").exists())
    return "npm", NODE_PACKAGE, f"(cd {package} && npm install -D {NODE_PACKAGE}) && {use}"


def person_for(scratch, root):
    """With this user's programs and registries, and none of their keys or agent's settings."""
    person, settings = Person(scratch / "home", root), managers.read()
    person.env["PATH"] = os.pathsep.join(
        [person.env["PATH"].split(os.pathsep)[0], os.environ["PATH"]]
    )
    person.env |= settings.variables
    person.env |= {name: os.environ[name] for name in USERS_VARIABLES if name in os.environ}
    if (rustup := Path.home() / ".rustup").is_dir():
        person.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(rustup))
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
