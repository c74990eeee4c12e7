import msgspec
import pytest

from onrecord import limits
from onrecord.control import record as records
from onrecord.errors import BadInput


def complete(**fields):
    return records.complete(
        records.given({"runner": "claude", "objective": "work", **fields}), "owner"
    )


def written(**fields):
    return msgspec.json.decode(msgspec.json.encode(complete(**fields)))


def test_every_default_is_written():
    record = written()
    assert record["restrict"] == {} and record["hears"] == ["owner"] and record["remote"] is False
    assert record["budget"] == {
        "wall": "30m",
        "turns": 50,
        "tokens": None,
        "disk": None,
        "memory": None,
    }


def test_a_restriction_that_implies_another_says_so():
    assert written(restrict={"branch": "fix"})["restrict"] == {"no_password": True, "branch": "fix"}


def test_a_whole_record_reads_back_as_itself():
    record = written(
        budget={"disk": "2G"},
        expires="2099-01-01",
        network=["PyPI.org"],
        objective={"file": "TASK.md"},
    )
    assert written(**record) == record


@pytest.mark.parametrize(
    ("loose", "plain"),
    [
        ({"runner": " Claude "}, {}),
        ({"budget": {"wall": "30 min"}}, {}),
        ({"Budget": {"Wall": 1800}}, {}),
        ({"remote": "False", "user": None}, {}),
        ({"hears": "owner"}, {}),
        ({"network": ["https://PyPI.org/"]}, {"network": ["pypi.org"]}),
        ({"read-write": "/srv//cache/"}, {"read_write": ["/srv/cache"]}),
        ({"restrict": {"No-Password": "yes"}}, {"restrict": {"no_password": True}}),
    ],
)
def test_spellings_that_mean_the_same(loose, plain):
    assert complete(**loose) == complete(**plain)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"objectve": "x"}, "Did you mean 'objective'"),
        ({"restrict": {"no_pasword": True}}, "Did you mean 'no_password'"),
        ({"runner": "cluade"}, "Did you mean 'claude'"),
        ({"budget": {"wall": "soon"}}, "not a length of time"),
        ({"budget": {"wall": 0}}, "not a length of time"),
        ({"budget": {"tokens": -1}}, "tokens"),
        ({"objective": " "}, "empty"),
        ({"objective": "x" * (limits.REQUEST + 1)}, "over the limit"),
        ({"objective": {"file": "../x"}}, "not inside"),
        ({"capabilities": "is"}, "cannot hold"),
        ({"read_write": ["cache"]}, "absolute"),
        ({"network": ["a b"]}, "not a host"),
        ({"user": "two words"}, "cannot be"),
        ({"runner": "witness"}, "nothing to audit"),
    ],
)
def test_a_fault_is_named(fields, said):
    with pytest.raises(BadInput, match=said):
        complete(**fields)
