from contextlib import ExitStack
from pathlib import Path

import pytest

from onrecord.box.plan import Plan
from onrecord.box.sandbox.box import Box


@pytest.fixture(autouse=True)
def temporary(inside, tmp_path, monkeypatch):
    """Every test here has an empty environment, and a temporary folder that it can inspect."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def box(stack):
    """`box(**plan)` opens a box until the test ends."""
    return lambda **plan: stack.enter_context(Box(Plan(**{"cwd": Path("/tmp"), **plan})))
