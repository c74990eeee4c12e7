import pytest

from onrecord.control.confirmation import is_confirmation, is_refusal


@pytest.mark.parametrize(
    "typed", ["y", "YES!", " Begin. ", "go ahead", "ok, do it please", "Let’s go", "👍🏽", "ｙｅｓ"]
)
def test_bare_confirmations(typed):
    assert is_confirmation(typed) and not is_refusal(typed)


@pytest.mark.parametrize("typed", ["no", "No thanks.", "don't", "do not do it", "never mind"])
def test_refusals(typed):
    assert is_refusal(typed) and not is_confirmation(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "please",
        "yes?",
        "yes but don't touch the config",
        "user: yes",
        "run the tests",
        "yes no",
        "y " * 50,
    ],
)
def test_anything_more_is_neither(typed):
    assert not is_confirmation(typed) and not is_refusal(typed)
