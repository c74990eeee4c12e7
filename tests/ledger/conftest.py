import pytest

from onrecord.ledger.arrivals import Role
from onrecord.ledger.clone import Clone
from onrecord.ledger.hub import Hub
from tests.ledger.helpers import PASSWORD, add_user, served


@pytest.fixture
def hub(tmp_path):
    with Hub.open(tmp_path / "hub", "owner") as opened:
        yield opened


@pytest.fixture
def agent(hub):
    return add_user(hub, "agent", Role.AGENT, "i")


@pytest.fixture
def member(hub):
    return add_user(hub, "member")


@pytest.fixture
def url(hub):
    with served(hub) as address:
        yield address


@pytest.fixture
def join(hub, tmp_path):
    add_user(hub, "node", Role.NODE)
    return lambda url, folder="clone": Clone.join(tmp_path / folder, url, "node", PASSWORD)


@pytest.fixture
def clone(join, url):
    with join(url) as joined:
        yield joined
