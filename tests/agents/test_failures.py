"""Failures as real services and local servers word them, replayed on loopback."""

import time

import pytest

from onrecord.agents import endpoint
from onrecord.box.plan import Upstream
from onrecord.scripted import responses
from onrecord.scripted import server as scripted_server
from tests.agents.helpers import Tools, bodies

CALL = '{"name": "ping", "arguments": {}}'
NO_REASONING = {
    "status": 400,
    "message": "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
}
DONE = {"text": "Done."}


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(endpoint, "backoff", lambda _: 0)


@pytest.fixture
def chat(talk):
    return lambda tools=None, **more: talk(
        "openai", own_tools=False, tools=tools or Tools(), model="m", **more
    )


@pytest.mark.parametrize(
    ("status", "said", "advice"),
    [
        (400, "Your credit balance is too low to access the Anthropic API.", "Add credit"),
        (402, "This request requires more credits.", "Add credit"),
        (429, "You exceeded your current quota. [insufficient_quota]", "Add credit"),
        (429, "Quota exceeded. Check your plan and billing details.", "Add credit"),
        (429, "Rate limit reached. Add a payment method at /account/billing.", "Try again later"),
        (400, "No such model.", "Check the model's name"),
    ],
)
def test_the_advice_fits_the_failure(status, said, advice):
    where = endpoint.Endpoint(Upstream("http://models.invalid"), "URL", "KEY")
    assert advice in where.failure(status, said)
    assert bool(where.gives_up(1, status, said, 0, True)) == (advice != "Try again later")


@pytest.mark.system
def test_a_conflict_is_tried_again_and_a_wait_is_not_silence(talk, model):
    def busy(_):
        session._answer_by = time.monotonic() + 2  # the time for a first answer is nearly up
        return {"status": 429, "headers": {"retry-after": "3"}}

    model([busy, {"status": 409}, DONE])
    session = talk("claude")
    assert session.ask("go").draft == "Done."


@pytest.mark.system
@pytest.mark.parametrize(
    ("runner", "status", "error"),
    [
        (
            "claude",
            400,
            {"type": "invalid_request_error", "message": "Your credit balance is too low."},
        ),
        (
            "codex",
            429,
            {
                "type": "insufficient_quota",
                "code": "insufficient_quota",
                "message": "You exceeded it.",
            },
        ),
    ],
)
def test_an_empty_account_ends_the_turn_at_once(talk, model, monkeypatch, runner, status, error):
    monkeypatch.setattr(
        scripted_server._Handler, "_fail", lambda self, *_: self._reply(status, {"error": error})
    )
    service = model([{"status": status}] * 3)
    assert "Add credit" in talk(runner).ask("go").error and len(bodies(service)) == 1


@pytest.mark.system
def test_codex_waits_out_a_rate_limit_inside_the_stream(talk, model, monkeypatch):
    def answer(said, real=responses.answer):
        if said.texts != ("limited",):
            return real(said)
        error = {
            "code": "rate_limit_exceeded",
            "message": "Rate limit reached. Please try again in 10ms.",
        }
        return {}, [{"type": "response.failed", "response": {"id": "r", "error": error}}]

    monkeypatch.setattr(responses, "answer", answer)
    model([{"text": "limited"}] * 4 + [DONE])
    assert talk("codex").ask("go").draft == "Done."


def test_a_model_that_takes_tools_only_without_reasoning_keeps_them(chat, model):
    server = model([NO_REASONING, DONE])
    assert "reasoning off" in chat().ask("go").notices[0]
    assert bodies(server)[1]["reasoning_effort"] == "none" and "tools" in bodies(server)[1]
    model([NO_REASONING] * 2)
    assert "--runner codex" in chat().ask("go").error


@pytest.mark.parametrize(
    ("said", "native"),
    [("tools param requires --jinja flag", False), ("File /srv/tools/run.py: out of memory", True)],
)
def test_native_tools_are_given_up_aloud_and_only_when_refused(chat, model, said, native):
    server = model([{"status": 500, "message": said}, DONE])
    answer = chat().ask("go")
    assert ("tools" in bodies(server)[1], not answer.notices) == (native, native)


@pytest.mark.parametrize(
    ("said", "is_call"),
    [
        (f"I will.\n<tool_call>{CALL}</tool_call>\nThat should do it.", True),
        (CALL, True),
        (f"```json\n{CALL}\n```", True),
        (f"Like so:\n```\n<tool_call>{CALL}</tool_call>\n```", False),
        ('{"name": "Ada", "arguments": {}}', False),
    ],
)
def test_a_call_that_is_written_out_is_made(chat, model, said, is_call):
    model([{"text": said}, DONE])
    assert chat(tools := Tools()).ask("go").draft == ("Done." if is_call else said)
    assert bool(tools.calls) == is_call


@pytest.mark.parametrize(
    ("said", "draft"),
    [
        ("Let me see.\n</think>\n\nYes.", "Yes."),
        ("Let me see.</think>Yes.", "Yes."),
        ("It strips `</think>` now.", "It strips `</think>` now."),
    ],
)
def test_thinking_with_only_its_end_marked_is_no_reply(chat, model, said, draft):
    model([{"text": said}])
    assert chat().ask("go").draft == draft


def test_thinking_alone_is_not_done(chat, model):
    model([{"thinking": "Hmm."}])
    assert "gave no reply" in chat().ask("go").error


def test_a_full_context_is_named_and_not_blamed_on_the_cap(chat, model):
    model([{"thinking": "Hmm.", "stop": "length", "usage": [4000, 96]}])
    assert "OLLAMA_CONTEXT_LENGTH" in chat().ask("go").error
    model([{"text": "I began", "stop": "length", "usage": [4000, 96]}])
    assert "context is full" in chat().ask("go").notices[0]


@pytest.mark.parametrize(("tokens_read", "is_told"), [(4096, True), (9000, False)])
def test_a_server_that_drops_the_start_in_silence_is_noticed(chat, model, tokens_read, is_told):
    model([DONE | {"usage": [tokens_read, 5]}])
    assert bool(chat().ask("word " * 6000).notices) == is_told


def test_the_hubs_tools_are_described_only_when_asked_for(chat, model):
    server = model([{"tool": "more_tools"}, {"mcp": "ping"}, DONE])
    answer = chat(tools_on_request=True).ask("go")
    offered = [[tool["function"]["name"] for tool in body["tools"]] for body in bodies(server)]
    assert offered[:2] == [["more_tools"], ["ping"]] and answer.receipts[0].output == "pong"
