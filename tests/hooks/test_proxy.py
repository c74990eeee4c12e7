import json
import threading
import urllib.error
import urllib.request

import pytest

from onrecord.errors import BadInput
from onrecord.hooks import wrap
from onrecord.hooks.proxy import Proxy

BODY = {
    "stream": True,
    "input": [{"role": "user", "content": "Go"}],
    "tools": [{"type": "function", "name": "ls"}],
}


@pytest.fixture
def ask(person, model):
    def through_proxy(step, url=None, **about):
        upstream = url or model([step]).url + "/v1"
        headers = {
            "authorization": f"Bearer {person.KEY}",
            "x-codex-turn-metadata": json.dumps(about),
        }
        with Proxy(lambda _: upstream, lambda *given: given[-1].replace("false", "gated")) as proxy:
            threading.Thread(target=proxy.handle_request).start()
            request = urllib.request.Request(
                f"{proxy.url}/responses", json.dumps(BODY).encode(), headers
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as response:
                return response.read().decode()

    return through_proxy


def test_no_copy_of_a_replaced_draft_is_left(ask):
    stream = ask({"text": "A false claim."})
    assert (
        "A gated claim." in stream
        and "false claim" not in stream
        and "response.completed" in stream
    )


def test_words_before_a_call_and_a_subagents_pass(ask):
    assert "A false claim." in ask({"text": "A false claim.", "tool": "ls", "input": {}})
    assert "A false claim." in ask({"text": "A false claim."}, thread_source="subagent")


def test_a_remark_is_no_reply_when_the_model_goes_on(ask):
    assert "A false start." in ask({"text": "A false start.", "stop": "pause_turn"})
    stream = ask({"thinking": "Hmm.", "text": ["A false start.", "A false claim."]})
    assert "A false start." in stream and "A gated claim." in stream and "false claim" not in stream
    done = [
        json.loads(line[5:])
        for line in stream.splitlines()
        if '"response.output_item.done"' in line
    ]
    assert [event["item"]["type"] for event in done] == ["reasoning", "message"] * 2


def test_codex_hears_something_while_a_long_reply_is_held(ask):
    assert (
        ask({"text": "word " * 100}).partition("word")[0].count("event: response.in_progress") > 20
    )


def test_a_stream_that_breaks_off_shows_nothing_ungated(ask):
    stream = ask({"text": "zebra " * 40, "drop_after": 8})
    assert "response.created" in stream and "zebra" not in stream
    stream = ask({"text": "zebra", "stop": "max_output_tokens"})
    assert "max_output_tokens" in stream and "zebra" not in stream


def test_errors_reach_codex(ask):
    with pytest.raises(urllib.error.HTTPError, match="429"):
        ask({"status": 429})
    with pytest.raises(urllib.error.HTTPError, match="502"):
        ask({"drop_after": 0, "text": ""}, url="unknown://")


def test_the_upstream_is_where_codex_would_have_gone(inside, monkeypatch):
    key, upstream = wrap._provider([])
    assert (
        key == "openai_base_url"
        and "chatgpt.com" in upstream(True)
        and "api.openai.com" in upstream(False)
    )
    monkeypatch.setenv("OPENAI_BASE_URL", "http://other.invalid")
    _, upstream = wrap._provider([])
    assert "chatgpt.com" in upstream(True) and upstream(False) == "http://other.invalid"
    (home := inside.home / ".codex").mkdir()
    (home / "config.toml").write_text('[model_providers.local]\nbase_url = "http://one.invalid"\n')
    (home / "work.config.toml").write_text('model_provider = "local"\n')
    key, upstream = wrap._provider(["exec", "--profile=work"])
    assert (key, upstream(True)) == ("model_providers.local.base_url", "http://one.invalid")
    _, upstream = wrap._provider(
        ["-p", "work", "-c", "model_providers.local.base_url=http://two.invalid"]
    )
    assert upstream(False) == "http://two.invalid"
    with pytest.raises(BadInput, match="has no base_url"):
        wrap._provider(["-c", 'model_provider="other"'])
