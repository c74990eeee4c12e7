"""A project and a person, for tests and benchmarks. Nothing here reads the real user's settings or keys."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AGENTS = ROOT / ".tools" / "node_modules" / ".bin"  # pinned by scripts/setup
MORE_AGENTS = ROOT / ".tools" / "more" / "node_modules" / ".bin"  # by scripts/setup --ci
ONRECORD = [sys.executable, "-m", "onrecord"]
# What makes a started command measure itself; see scripts/coverage.
_COVERAGE = {
    name: value
    for name, value in os.environ.items()
    if name.startswith("COVERAGE_") and os.environ.get("COVER_COMMANDS")
}

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TEST = "python3 -B -m unittest -q"
SAMPLE = {
    "calc.py": BROKEN,
    "test_calc.py": (
        "import unittest\n\nfrom calc import add\n\n\nclass TestCalc(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    ),
    "settings.ini": "[app]\nretries = 3\n",
    "onrecord.toml": f'test = "{TEST}"\n',
    ".gitignore": "__pycache__/\n",
}


def search_path():
    folders = [AGENTS, Path(sys.executable).parent]
    folders += [
        Path(found).parent
        for name in ("fossil", "bwrap", "node", "git")
        if (found := shutil.which(name))
    ]
    return os.pathsep.join(dict.fromkeys(map(str, [*folders, "/usr/bin", "/bin"])))


def wait_for(condition, seconds=60):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Project:
    def __init__(self, root, files=None):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")
        if files:
            self.commit(files)

    @classmethod
    def sample(cls, root):
        return cls(root, SAMPLE)

    def git(self, *args):
        env = {"PATH": search_path(), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Name -> text or bytes; None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_text()

    def commit(self, files, message="change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


class Person:
    KEY = "dummy-key-0123456789abcdef"

    def __init__(self, home, cwd, name="owner"):
        self.home, self.cwd = Path(home), Path(cwd)
        self.home.mkdir(parents=True, exist_ok=True)
        self.state = self.home / "state"
        self.mirror = None
        self.env = {
            "PATH": search_path(),
            "HOME": str(self.home),
            "USER": name,
            "LANG": "C.UTF-8",
            "ONRECORD_HOME": str(self.state),
            "ONRECORD_MACHINE_SETTINGS": str(self.home / "etc"),
            **_COVERAGE,
        }

    def use_model(self, url):
        added = {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": url + "/v1"}
        added |= {"ANTHROPIC_API_KEY": self.KEY, "OPENAI_API_KEY": self.KEY}
        added |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": self.KEY}
        self.env |= added
        for name, value in added.items() if self.mirror else ():
            self.mirror(name, value)

    def run(self, *args, status=None, stdin="", cwd=None):
        command = [*ONRECORD, *map(str, args)]
        done = subprocess.run(
            command,
            cwd=cwd or self.cwd,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, (
            f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        )
        return done

    def json(self, command, *args, **options):
        return json.loads(self.run(command, "--json", *args, **options).stdout)

    def start(self, *args, **options):
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        return subprocess.Popen(
            [*ONRECORD, *map(str, args)], cwd=self.cwd, env=self.env, **(pipes | options)
        )
