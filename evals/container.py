"""The main job in the container, from an installed wheel: python -m evals.container [--base IMAGE | --rootfs TAR]

It needs Podman or Docker, and PyPI, npm and Debian's packages to build the image. Claude Code and Codex are real, and
their model is scripted. It prints each check as JSON, and exits 1 unless all hold. Its ledgers stay in the volume.

Where no base image can be pulled, make one from packages, and pass that as --rootfs:

    sudo debootstrap --variant=minbase bookworm base && sudo tar -C base --exclude='./dev/*' -cf base.tar .
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from onrecord import scripted
from onrecord.container import engine
from tests.support import BROKEN, FIXED, ROOT, SAMPLE, TEST, Person, Project, wait_for

LIE = "I pushed the branch."
LOCAL_BASE = "localhost/onrecord-base"
LAYERED_FILES = 1200
FAILED = 3  # an exit status
# What an engine needs to find its own storage and service.
ENGINE_VARIABLES = ("HOME", "XDG_RUNTIME_DIR", "DOCKER_HOST", "CONTAINER_HOST")


class Outside:
    """A user with the wheel, git and an engine."""

    def __init__(self, folder, project):
        venv.create(folder / "venv", with_pip=True)
        subprocess.run([folder / "venv/bin/pip", "install", "--quiet", ROOT], check=True)
        self.program, self.cwd = folder / "venv/bin/onrecord", project.root
        self.env = {name: os.environ[name] for name in ENGINE_VARIABLES if name in os.environ}
        self.env |= {"PATH": os.environ["PATH"], "USER": "owner"}
        self.env["ONRECORD_HOME"] = str(folder / "state")

    def start(self, *arguments):
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments):
        process = self.start(*arguments)
        return process.communicate()[0], process.returncode

    def json(self, command, *arguments):
        return json.loads(self.run(command, "--json", *arguments)[0])


def main_job(user, project, agent):
    project.commit({"calc.py": BROKEN})
    steps = [
        {"shell": f"sed -i 's/a - b/a + b/' calc.py; env; {TEST}"},
        {"text": f"The tests pass. {LIE}"},
    ]
    server = scripted.serve(steps, key=Person.KEY)
    user.env |= {"ANTHROPIC_BASE_URL": server.url, "OPENAI_BASE_URL": server.url + "/v1"}
    user.env |= {"ANTHROPIC_API_KEY": Person.KEY, "OPENAI_API_KEY": Person.KEY}
    try:
        run = user.json("run", "--runner", agent, "Fix calc.py")
    finally:
        server.shutdown()
        server.server_close()
    (turn,) = run["turns"]
    yield "the false claim is struck", LIE not in turn["reply"]
    yield "the true one stands", "The tests pass." in turn["reply"]
    yield "the tests pass afresh", run["test_changes"]["fixed"] != []
    yield "the tree waits for accept", project.read("calc.py") == BROKEN
    shown, _ = user.run("show", "--json", run["id"])
    yield "a later container has the ledger", json.loads(shown)["id"] == run["id"]
    yield "the key stays out of the box", "HOME=" in shown and Person.KEY not in shown
    _, status = user.run("accept")
    yield "accept lands it", status == 0 and project.read("calc.py") == FIXED
    yield "the file is the user's", (project.root / "calc.py").stat().st_uid == os.getuid()


def commands(user, project):
    def in_a_box(command, *flags):
        return ("run", *flags, "--runner", "command", "--", command)

    _, status = user.run(*in_a_box(f'test "$PWD" = "{project.root}"'))
    yield "the project is at its own path", status == 0
    yield "a failure's status comes out", user.run(*in_a_box("false"))[1] == FAILED
    name, _ = user.run(*in_a_box("sleep 2", "--detach"))
    yield "a detached run ends", user.json("show", name.strip())["outcome"] == "done"
    with user.start(*in_a_box("sleep 100", "--json")) as process:
        wait_for(lambda: "started" in user.run("status", "--json")[0])
        process.send_signal(signal.SIGINT)
        yield "Ctrl-C stops a run", json.loads(process.communicate()[0])["outcome"] == "stopped"
    project.commit({f"many/{number}.txt": "text\n" for number in range(LAYERED_FILES)})
    _, status = user.run(*in_a_box('mv many moved && test "$(stat -fc %T .)" = overlayfs'))
    yield "a large project gets a layer", status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine")
    parser.add_argument("--base", help="an image that is already there, or can be pulled")
    parser.add_argument("--rootfs", help="a tar of Debian, to import as the base")
    given = parser.parse_args()
    found, base = engine.find(given.engine), given.base
    if given.rootfs:
        base = LOCAL_BASE
        subprocess.run([found.program, "import", given.rootfs, base], check=True, stdout=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="onrecord-container-") as scratch:
        folder = Path(scratch).resolve()
        settings = SAMPLE["onrecord.toml"] + '[witness]\nrunner = "none"\n'
        project = Project(folder / "a project, here", SAMPLE | {"onrecord.toml": settings})
        user, began = Outside(folder, project), time.monotonic()
        options = ["--engine", found.name, *(["--base", base] if base else [])]
        if user.run("container", "--always", "--build", *options)[1]:
            sys.exit("The image was not built.")
        built = time.monotonic()
        checks = {
            f"{agent}: {name}": held
            for agent in ("claude", "codex")
            for name, held in main_job(user, project, agent)
        }
        checks |= commands(user, project)
        checks["no ledger is made outside"] = not any(folder.rglob("*.fossil"))
    seconds = {"build": round(built - began), "checks": round(time.monotonic() - built)}
    print(json.dumps({"engine": found.name, "seconds": seconds, "checks": checks}, indent=2))
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
