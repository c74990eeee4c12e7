import pytest

from onrecord.witness.quantities import holds


@pytest.mark.parametrize(
    ("said", "key", "right", "wrong"),
    [
        ("two weeks", "KEEP_DAYS", "14", "2"),
        ("14", "", "14", "140"),
        ("5 minutes", "", "5 * 60 * 1000", "5 * 70"),
        ("30s", "timeoutMs", "30_000", "30"),
        ("an hour", "", '"60m"', '"1m"'),
        ("10 MB", "max_bytes", "10 * 1024 * 1024", "10 * 1024"),
        ("1Gi", "", "1024Mi", "1Mi"),
        ("20%", "", "0.2", "0.02"),
        ("16px", "", "1rem", "16rem"),
        ("#f60", "", "#FF6600", "#ff0066"),
        ("1.5.0", "", '"^1.5.0"', '"11.5.0"'),
        ("off", "", "False", "True"),
        ("10k", "", "10000", "10"),
    ],
)
def test_equal_values(said, key, right, wrong):
    assert holds(right, said, key) and not holds(wrong, said, key)
