"""The files that a release's installs leave on a user's machine, saved so that later releases can be tried with them.

python -m tests.releases.hooks VERSION PYTHON      PYTHON has that release installed
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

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


if __name__ == "__main__":
    version, python = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        saved = {name: written(name, python, Path(scratch) / name) for name in INSTALLS}
    (Path(__file__).parent / version / "hooks.json").write_text(json.dumps(saved, indent=1) + "\n")
