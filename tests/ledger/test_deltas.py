import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.ledger import deltas
from tests.ledger.helpers import delta

pieces = st.lists(
    st.sampled_from([b"the same long line of text\n", b"\0\xff" * 20, b"1@2,3:;", b"x"])
).map(b"".join)


@pytest.mark.system
@settings(max_examples=30)
@given(pieces, pieces)
def test_fossils_own_deltas_apply(tmp_path, source, target):
    assert deltas.apply(source, delta(tmp_path, source, target)) == target


@settings(max_examples=300)
@given(st.text("0123~:@,;\nx", max_size=24), st.sampled_from([b"", b"3\n", b"0\n"]))
def test_any_delta_gives_its_announced_size_or_a_value_error(steps, header):
    with suppress(ValueError):
        result = deltas.apply(b"abc", header + steps.encode())
        assert not header or len(result) == int(header)


@pytest.mark.parametrize(
    "bad",
    [
        b"",
        b"3\n",
        b"3\n3@1,0;",
        b"3\n2@0,0;",
        b"3\n3@0,3@0,0;",
        b"3\n9:ab",
        b"~~~~~~\n",
        b"3\n3@0,",
    ],
)
def test_malformed_deltas_are_refused(bad):
    with pytest.raises(ValueError):
        deltas.apply(b"abc", bad)


def test_copies_and_inserts():
    assert deltas.apply(b"abc", b"4\n2@1,2:xy0;") == b"bcxy"


@given(st.binary())
def test_stored_bytes_expand_and_other_bytes_only_raise_value_errors(data):
    assert deltas.expand(deltas.compress(data)) == data
    assert deltas.peek(deltas.compress(data), 3) == data[:3]
    with suppress(ValueError):
        deltas.expand(data)


def test_expansion_stops_at_the_announced_size():
    with pytest.raises(ValueError):
        deltas.expand((10).to_bytes(4) + zlib.compress(bytes(1_000_000)))
