import pytest

from onrecord import config, limits
from onrecord.errors import BadInput

PLAIN = 'test = "make test"\n[gate]\nmode = "strike"\ncommands.test = ["just check"]\n'


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("strike", "Strike ").replace("[gate]", "[Gate]").encode(),
        PLAIN.replace('["just check"]', '"just check"').encode(),
        ("# café\n" + PLAIN).encode("cp1252"),
    ],
)
def test_settings_as_people_save_them(saved):
    settings = config.parse(saved)
    assert (settings.test, settings.gate.mode, settings.gate.commands) == (
        "make test",
        "strike",
        {"test": ("just check",)},
    )


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (b'tset = "x"', "'tset'. Did you mean 'test'"),
        (b'[gate]\nmode = "stirke"', "Did you mean 'strike'"),
        (b"test = make test", "line 1"),
        (b"test = 3", "`test`"),
        (b'test = "a"\nTEST = "b"', "twice"),
    ],
)
def test_a_fault_in_settings_is_named(saved, said):
    with pytest.raises(BadInput, match=said):
        config.parse(saved)


def test_an_oversized_file_is_refused(tmp_path):
    (tmp_path / "onrecord.toml").write_bytes(b"#" * (limits.SETTINGS + 1))
    with pytest.raises(BadInput, match="over the limit"):
        config.load(tmp_path)


@pytest.mark.parametrize("written", ["90m", "1h30m", "1 h 30 min", "1.5 Hours", "5400", 5400])
def test_lengths_of_time(written):
    assert config.duration(config.seconds(written)) == "90m"


@pytest.mark.parametrize("written", ["", "-1s", "0", "5 parsecs", "nan", "1e99", "m"])
def test_what_is_no_length_of_time(written):
    with pytest.raises(BadInput):
        config.seconds(written)


def test_sizes():
    assert config.size("2 GiB") == config.size("2048mb") == config.size(2**31) == 2**31


def test_json_with_a_repeated_key_is_refused():
    assert config.parse_json('{"a": 1}'.encode("utf-16"), "f") == {"a": 1}
    with pytest.raises(BadInput, match="twice"):
        config.parse_json(b'{"a": 1, "a": 2}', "f")
