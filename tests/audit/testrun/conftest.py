import pytest

from onrecord import limits


@pytest.fixture
def two_tries(monkeypatch):
    """Where nothing is flaky, the spare tries only take time."""
    monkeypatch.setattr(limits, "TEST_TRIES", 2)
