import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from onrecord import scripted
from tests.support import Person, Project

set_hypothesis_home_dir(Path(tempfile.gettempdir()) / f"onrecord-hypothesis-{os.getuid()}")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    """A git project with one commit, whose test fails until calc.add is fixed."""
    return Project.sample(tmp_path / "project")


@pytest.fixture
def person(tmp_path, project):
    """Runs `onrecord` in the project, from an empty environment with a HOME of its own."""
    return Person(tmp_path / "home", project.root)


@pytest.fixture
def inside(person, monkeypatch):
    """Gives this process the person's environment and folder, for tests that call the code directly."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in person.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(person.cwd)
    person.mirror = monkeypatch.setenv
    return person


@pytest.fixture
def model(person):
    """`model(script)` starts a scripted model on loopback and points the person's agents at it."""
    servers = []

    def start(script):
        server = scripted.serve(script, port=0, key=Person.KEY)
        servers.append(server)
        person.use_model(server.url)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
