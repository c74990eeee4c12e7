import pytest

from onrecord.tools.caller import connect
from tests.web.helpers import served
from tests.web.ledgers import Writer


@pytest.fixture
def owner(inside):
    return connect()


@pytest.fixture
def writer(owner):
    return Writer(owner)


@pytest.fixture
def site(owner):
    with served(owner) as client:
        yield client
