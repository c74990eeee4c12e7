from contextlib import ExitStack

import pytest

from onrecord import agents
from onrecord.agents.session import Launch
from onrecord.box.plan import Mount, Plan


@pytest.fixture
def plan(project, tmp_path):
    mounts = (Mount(project.root, project.root, "rw"),)
    return Plan(cwd=project.root, home=tmp_path / "box-home", mounts=mounts, toolchains=False)


@pytest.fixture
def talk(inside, plan):
    """`talk(runner, **launch)` opens a session on the sample project, and closes the one before it."""
    with ExitStack() as stack:

        def start(runner, **options):
            stack.close()
            return stack.enter_context(agents.converse(Launch(runner=runner, **options), plan))

        yield start
