import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.control import messages
from onrecord.control.messages import Malformed, Order, Speech, Stop


@given(st.text(), st.text())
def test_any_text_survives_as_a_post_under_any_headline(headline, words):
    assert messages.decode(messages.encode(headline, Speech(text=words))) == Speech(text=words)


@given(st.text())
def test_any_text_is_a_message_or_is_malformed(words):
    try:
        assert isinstance(messages.decode('{"onrecord":' + words), messages.Message)
    except Malformed as error:
        assert str(error)


@pytest.mark.parametrize(
    "typed",
    [
        '{"onrecord": 1, "type": "stop"}',
        'Stop this, please\r\n\r\n{\r\n "Onrecord": 1,\r\n "type": "STOP"\r\n}\r\nThanks',
        '\ufeffStop\n```json\n{"onrecord": "1", "type": "stop"}\n```',
    ],
)
def test_messages_as_people_type_them(typed):
    assert messages.decode(typed) == Stop()


@pytest.mark.parametrize(
    "typed", ["Looks good to me", 'Use this:\n{"retries": 3}', "onrecord: {stop}"]
)
def test_other_text_is_a_plain_post(typed):
    assert messages.decode(typed) == Speech(text=typed)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ('{"onrecord": 1, "type": "stop",}', "JSON cannot be read"),
        ("{“onrecord”: 1}", "JSON cannot be read"),
        ('Stop it: {"onrecord": 1, "type": "stop"}', "does not begin a line"),
        ('{"onrecord": 3, "type": "stop"}', "upgrade"),
        ('{"onrecord": 1, "type": "stpo"}', "Did you mean 'stop'"),
        ('{"onrecord": 1, "type": "stop", "runn": "ab"}', "Did you mean 'run'"),
    ],
)
def test_a_malformed_message_says_why(typed, said):
    with pytest.raises(Malformed, match=said):
        messages.decode(typed)


def test_a_later_releases_extra_key_in_a_response_is_passed_over():
    assert (
        messages.decode(
            '{"onrecord": 1, "type": "response", "run": "a", "outcome": "done", "cost": 3}'
        ).run
        == "a"
    )


def test_a_headline_holds_no_markup():
    assert messages.encode("<b>[x]</b>\n{", Order({})).splitlines()[0] == "‹b›(x)‹/b› ("
