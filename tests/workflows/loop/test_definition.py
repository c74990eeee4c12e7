import pytest

from onrecord.errors import BadInput
from onrecord.workflows.loop import definition


def test_flags_win_over_a_file_whose_case_is_forgiven(tmp_path):
    file = tmp_path / "loop.toml"
    file.write_text(
        'Goal = "Speed it up"\nMODIFY = "./src"\nminimize = "bench"\nround-wall = 90\nrounds = 4\n'
    )
    read = definition.read({"goal": None, "rounds": 2, "modify": (), "runner": "Claude"}, file)
    assert (read.goal, read.modify, read.round_wall) == ("Speed it up", ("/src",), "90s")
    assert (read.rounds, read.runner) == (2, "claude")


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ('minimise = "m"', "Did you mean 'minimize'"),
        ('minimize = "a"\nmaximize = "b"', "Keep one"),
        ("target = 3", "`target` must be"),
        ('minimize = "m"\ntarget = nan', "`target` must be"),
        ('minimize = " "', "not a command"),
        ("rounds = 0", "rounds"),
        ('wall = "soon"', "not a length of time"),
        ('runner = "command"', "no runner 'command'"),
        ('allow = "a b"', "not a host"),
        ("modify = [", "not valid TOML"),
    ],
)
def test_a_fault_is_named(tmp_path, written, complaint):
    (tmp_path / "loop.toml").write_text(written)
    with pytest.raises(BadInput, match=complaint):
        definition.read({"goal": "g"}, tmp_path / "loop.toml")


def test_the_user_is_shown_everything_that_widens_the_box():
    shown = str(
        definition.describe(definition.read({"goal": "g", "allow": ("pypi.org",), "sign_in": True}))
    )
    assert "pypi.org" in shown and "sign-in" in shown
    assert "sign-in" not in str(definition.describe(definition.read({"goal": "g"})))
