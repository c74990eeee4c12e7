"""The files that a release's installs leave on a user's machine, to try later releases with."""

import json
import subprocess
import sys

from tests.support import Person, Project

# Claude Code on PATH is recent, so each of these chooses one route.
INSTALLS = {
    "mod": ("hooks", "install", "claude"),
    "display": ("hooks", "install", "claude", "--no-mod"),
    "codex": ("hooks", "install", "codex"),
    "guard": ("guard", "--install"),
}
PYTHON = "@PYTHON@"  # an upgrade leaves the path of Python as it was


def written(install, python, folder):
    """Path -> text, of each file that the install writes under a new home and project in the folder."""
    person = Person(folder / "home", Project.sample(folder / "project").root)
    before = set(folder.rglob("*"))
    command = [python, "-m", "onrecord", *INSTALLS[install]]
    subprocess.run(command, cwd=person.cwd, env=person.env, check=True, capture_output=True)
    return {
        path.relative_to(folder).as_posix(): path.read_text().replace(python, PYTHON)
        for path in sorted(set(folder.rglob("*")) - before)
        if path.is_file()
    }


def restore(files, folder):
    """Put those files back, as if the Python that runs the tests had installed them."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content.replace(PYTHON, sys.executable))
        if content.startswith("#!"):
            path.chmod(0o755)


def saved(folder):
    """The text of a release's hooks.json."""
    installed = {name: written(name, sys.executable, folder / name) for name in INSTALLS}
    return json.dumps(installed, indent=1) + "\n"
