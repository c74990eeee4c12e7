import pytest

from onrecord.errors import CheckFailed
from onrecord.ledger.artifacts import name
from onrecord.ledger.chain import START, Chain, Link

LINKS = [Link(last, last + 1, name(bytes(last))) for last in (1, 4, 5, 9)]


@pytest.fixture
def path(tmp_path):
    Chain(tmp_path / "chain").extend(START, LINKS)
    return tmp_path / "chain"


@pytest.mark.parametrize("position", range(11))
def test_reading_starts_at_the_seal_that_holds_the_next_position(path, position):
    assert list(Chain(path).after(position)) == [link for link in LINKS if link.last > position]


def test_no_file_is_no_seals(tmp_path):
    assert Chain(tmp_path / "chain").head() == START


@pytest.mark.parametrize("tail", [b"half a record", bytes(120)])
def test_a_torn_end_is_ignored_and_written_over(path, tail):
    path.write_bytes(path.read_bytes() + tail)
    chain, added = Chain(path), Link(10, 20, name(b"next"))
    assert chain.head() == LINKS[-1]
    chain.extend(LINKS[-1], [added])
    assert list(chain.after(0)) == [*LINKS, added]


def test_a_file_deleted_in_use_does_not_start_again_in_the_middle(path):
    path.unlink()
    Chain(path).extend(LINKS[-1], [Link(10, 20, name(b"next"))])
    assert Chain(path).head() == START


def test_damage_in_the_middle_is_named(path):
    path.write_bytes(b"x" + path.read_bytes()[1:])
    with pytest.raises(CheckFailed, match="Delete it"):
        list(Chain(path).after(0))
