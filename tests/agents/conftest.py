from contextlib import ExitStack

import pytest

from onrecord import agents
from onrecord.agents.session import Launch
from onrecord.box.plan import Mount, Plan
from tests.support import MORE_AGENTS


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


@pytest.fixture(autouse=True)
def _more_agents(request):
    """Puts the programs that only CI installs on PATH, for the tests that are marked for them."""
    if request.node.get_closest_marker("more_agents"):
        assert MORE_AGENTS.is_dir(), "Run `scripts/setup --ci` first."
        person = request.getfixturevalue("inside")
        person.env["PATH"] = f"{MORE_AGENTS}:{person.env['PATH']}"
        person.mirror("PATH", person.env["PATH"])
