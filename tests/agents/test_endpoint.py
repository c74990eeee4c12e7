import pytest

from onrecord.agents import endpoint
from onrecord.box.plan import Upstream
from onrecord.errors import BadInput


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("", endpoint.OPENAI),
        ("http://models.invalid:8080/", "http://models.invalid:8080/v1"),
        ("https://models.invalid/v1/", "https://models.invalid/v1"),
        ("https://models.invalid/v4/openai", "https://models.invalid/v4/openai"),
        ("https://models.invalid/?version=2", "https://models.invalid/v1?version=2"),
    ],
)
def test_the_address_with_or_without_v1(monkeypatch, given, url):
    monkeypatch.setenv("OPENAI_BASE_URL", given)
    assert endpoint.openai_url() == url


@pytest.mark.parametrize(
    "given",
    [
        "models.invalid:8080",
        "ftp://models.invalid",
        "http://",
        "http://a:b",
        "http://[",
        "http://a b",
    ],
)
def test_a_bad_address_is_refused(monkeypatch, given):
    monkeypatch.setenv("OPENAI_BASE_URL", given)
    with pytest.raises(BadInput, match="OPENAI_BASE_URL"):
        endpoint.openai_url()


@pytest.mark.parametrize("given", ["soon", "0", "-1", "nan", "1e9", "9" * 400])
def test_a_bad_timeout_is_refused(monkeypatch, given):
    monkeypatch.setenv("ONRECORD_MODEL_TIMEOUT", given)
    with pytest.raises(BadInput, match="ONRECORD_MODEL_TIMEOUT"):
        endpoint.timeout()


def test_a_key_may_end_in_a_newline_but_not_hold_one(monkeypatch):
    monkeypatch.setenv("SOME_KEY", "dummy\n")
    assert endpoint.first_key("SOME_KEY") == ("SOME_KEY", "dummy")
    monkeypatch.setenv("SOME_KEY", "dum\nmy")
    with pytest.raises(BadInput, match="SOME_KEY"):
        endpoint.first_key("SOME_KEY")


def test_a_failure_shows_no_secret_from_the_address():
    where = endpoint.Endpoint(
        Upstream("https://me:hidden@models.invalid/hidden?key=hidden"), "URL", "KEY"
    )
    assert "https://models.invalid " in where.failure(500) and "hidden" not in where.failure(500)
