"""The loop. With `own_tools=False` nothing runs in a box, so most of these need none."""

import json
from itertools import pairwise

import pytest

from onrecord import text
from onrecord.agents import endpoint
from onrecord.errors import Unavailable
from onrecord.turn import State
from tests.agents.helpers import Tools, bodies, kill_when
from tests.support import Person

FULL = {"status": 400, "message": "This model's maximum context length is 4096 tokens."}


@pytest.fixture
def chat(talk, monkeypatch):
    monkeypatch.setattr(endpoint, "backoff", lambda _: 0)
    return lambda **options: talk(
        "openai", **{"own_tools": False, "tools": Tools(), "model": "m", **options}
    )


def test_a_retry_waits_as_long_as_the_server_asks(chat, model):
    server = model([{"status": 429, "headers": {"Retry-After": "0.3"}}, {"text": "Here now."}])
    assert chat().ask("go").draft == "Here now."
    assert server.requests[1]["t"] - server.requests[0]["t"] >= 0.3


@pytest.mark.parametrize(
    ("step", "tries"),
    [
        ({"status": 429, "headers": {"Retry-After": "86400"}}, 1),
        ({"status": 429, "headers": {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}}, 1),
        ({"status": 429, "message": "insufficient_quota"}, 1),
        ({"status": 429, "headers": {"Retry-After": "soon"}}, 9),
        ({"status": 307, "headers": {"Location": "/v1/chat/completions"}}, 1),
    ],
)
def test_retries_end(chat, model, step, tries):
    server = model([step] * 20)
    assert f"HTTP {step['status']}" in chat().ask("go").error and len(server.requests) == tries


def test_half_a_reply_is_asked_for_again(chat, model):
    model(
        [
            {"text": "All tests pass" + ", or not" * 9, "drop_after": 2},
            {"text": "Whole.", "stream": False},
        ]
    )
    assert chat().ask("go").draft == "Whole."


def test_an_error_never_repeats_the_key(chat, model):
    model([{"status": 401, "message": f"{'x' * 280} {Person.KEY} is wrong"}])
    error = chat().ask("go").error
    assert "HTTP 401" in error and Person.KEY[:8] not in error


@pytest.mark.parametrize(
    "step", [{"delay": 600}, {"status": 429, "headers": {"Retry-After": "200"}}]
)
def test_kill_ends_a_wait_for_the_model(chat, model, step):
    server, session = model([step]), chat()
    kill_when(session, lambda: server.requests)
    assert "stopped" in session.ask("go").error


def test_a_reply_is_capped_even_if_the_server_does_not(chat, model, monkeypatch):
    server = model([{"text": "word " * 6000}, {"text": "word " * 20_000}, {"text": "word " * 6000}])
    session = chat()
    assert session.ask("go").draft == "word " * 6000 and bodies(server)[0]["max_tokens"] == 8000
    assert session.ask("more").draft == "word " * 6400 + text.CUT
    monkeypatch.setenv("ONRECORD_REPLY_TOKENS", "10")
    assert chat().ask("go").draft == "word " * 8 + text.CUT


def test_tokens_are_estimated_when_the_server_gives_none(chat, model):
    model([{"mcp": "ping", "usage": None}] * 50)
    answer = chat(tokens=1000).ask("go")
    assert answer.over_budget and 1 < len(answer.receipts) < 10


def test_a_spent_budget_asks_for_nothing_more(chat, model):
    server, tools = model([{"mcp": "ping", "usage": [90, 20]}]), Tools()
    session = chat(tokens=100, tools=tools)
    assert session.ask("go").over_budget and session.ask("more").over_budget
    assert len(server.requests) == 1 and not tools.calls


def test_a_full_context_loses_the_oldest_turns(chat, model):
    server = model([{"text": "old " * 500}, {"text": "Recent."}, FULL, {"text": "It fits."}])
    session = chat()
    assert [session.ask(request).error for request in ("first", "second", "third")] == [None] * 3
    assert [message["content"] for message in bodies(server)[-1]["messages"]] == [
        "second",
        "Recent.",
        "third",
    ]


def test_a_request_that_can_never_fit_is_an_error_and_costs_no_history(chat, model):
    server = model([{"text": "Noted."}, FULL, FULL, {"text": "Yes."}])
    session = chat()
    session.ask("first")
    assert "does not fit" in session.ask("long " * 500).error
    assert session.ask("short").draft == "Yes."
    assert [message["content"] for message in bodies(server)[-1]["messages"]] == [
        "first",
        "Noted.",
        "short",
    ]


@pytest.mark.parametrize(
    "step",
    [
        {"tool": "ping", "arguments": '{"word": '},
        {"tool": "ping", "arguments": "[1]"},
        {"tool": "no such tool"},
        {"text": '<tool_call>{"name": "ping", oops}</tool_call>'},
    ],
)
def test_a_malformed_call_is_not_run_and_the_model_may_try_again(chat, model, step):
    server, tools = model([step, {"mcp": "ping"}, {"text": "Done."}]), Tools()
    answer = chat(tools=tools).ask("go")
    assert [one.state for one in answer.receipts] == [
        State.DENIED,
        State.EXITED,
    ] and tools.calls == [{}]
    call, result = bodies(server)[1]["messages"][-2:]
    assert (
        "Not run" in result["content"]
        and json.loads(call["tool_calls"][0]["function"]["arguments"]) == {}
    )


def test_malformed_calls_do_not_go_on_for_ever(chat, model):
    server = model([{"tool": "nothing"}] * 20)
    assert "malformed" in chat().ask("go").error and len(server.requests) == 5


def test_a_server_without_tools_gets_them_as_text(chat, model):
    call = {"text": 'Asking. <tool_call>{"name": "ping", "arguments": {"word": "hi"}}</tool_call>'}
    server, tools = (
        model([{"status": 400, "message": "m does not support tools"}, call, {"text": "Done."}]),
        Tools(),
    )
    assert chat(tools=tools).ask("go").draft == "Done." and tools.calls == [{"word": "hi"}]
    last = bodies(server)[-1]
    assert "tools" not in last and "Answers pong." in last["messages"][0]["content"]
    assert [message["role"] for message in last["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]


def test_a_parameter_that_the_server_rejects_is_left_out(chat, model):
    complaints = [
        "Use 'max_completion_tokens' instead of 'max_tokens'",
        "unknown field stream_options",
        "no reason",
    ]
    server = model([{"status": 400, "message": complaint} for complaint in complaints])
    assert "no reason" in chat().ask("go").error
    changes = [before.keys() ^ after.keys() for before, after in pairwise(bodies(server))]
    assert changes == [{"max_tokens", "max_completion_tokens"}, {"stream_options"}]


def test_thinking_that_the_server_will_not_take_back_is_left_out(chat, model):
    refusal = {"status": 400, "message": "property 'reasoning_content' is unsupported"}
    server = model(
        [
            {"thinking": "Hmm.", "mcp": "ping"},
            refusal,
            {"thinking": "Hmm.", "mcp": "ping"},
            {"text": "Ok."},
        ]
    )
    assert chat().ask("go").draft == "Ok."
    assert ["Hmm." in json.dumps(body) for body in bodies(server)] == [False, True, False, False]


def test_a_model_that_may_not_stream_is_asked_whole(chat, model):
    server = model(
        [
            {"status": 400, "message": "You must be verified to stream this model."},
            {"text": "Whole."},
        ]
    )
    assert chat().ask("go").draft == "Whole."
    assert not bodies(server)[1]["stream"] and "stream_options" not in bodies(server)[1]


@pytest.mark.parametrize(
    ("stop", "words"),
    [("length", "ONRECORD_REPLY_TOKENS"), ("content_filter", "filter"), ("error", "HTTP 500")],
)
def test_a_response_with_no_reply_in_it_is_an_error(chat, model, stop, words):
    model([{"thinking": "Hmm.", "stop": stop}] * 3)
    assert words in chat().ask("go").error


@pytest.mark.parametrize(
    ("listed", "name"), [(["only"], "only"), (["a", "b"], "default"), (None, "default")]
)
def test_with_no_model_named(chat, model, listed, name):
    server = model({"models": listed, "steps": [{"text": "Hello."}]})
    assert chat(model=None).ask("go").draft == "Hello." and bodies(server)[0]["model"] == name


def test_a_server_that_needs_a_name_has_its_models_listed(chat, model):
    model(
        {
            "models": ["small", "large"],
            "steps": [{"status": 404, "message": "model 'default' not found"}],
        }
    )
    assert chat(model=None).ask("go").error.endswith("It lists: small, large. Use --model.")


def test_a_local_server_needs_no_key(chat, model, monkeypatch):
    server = model([{"text": "<think>Hmm.</think>\nHello."}])
    server.key = None
    monkeypatch.delenv("OPENAI_API_KEY")
    assert chat(tools=None).ask("go").draft == "Hello."
    assert "Authorization" not in server.requests[0]["headers"] and "tools" not in bodies(server)[0]


@pytest.mark.parametrize("session", ["0123abcd", "../outside"])
def test_a_conversation_that_is_gone_is_refused(chat, model, session):
    model([])
    with pytest.raises(Unavailable, match="gone"):
        chat(resume=session)


@pytest.mark.system
def test_the_box_cannot_reach_the_conversation_or_the_model(talk, model, plan):
    model([{"text": "Hello."}])
    session = talk("openai")
    session.ask("go")
    (kept,) = plan.home.rglob("*.json")
    assert "Hello." in kept.read_text() and not session.exposes(kept) and session.plan.model is None
