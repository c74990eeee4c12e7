from pathlib import Path

import pytest

from tests.system.machine import Team


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.system)


@pytest.fixture
def team(person, tmp_path):
    """Call it after `model`, so that the nodes get the scripted endpoint."""
    made = []

    def start(*options):
        made.append(Team(person, tmp_path, *options))
        return made[0]

    yield start
    for each in made:
        each.close()
