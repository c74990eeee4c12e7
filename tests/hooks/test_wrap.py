import threading

import pytest

from onrecord import scripted
from onrecord.box.net import client
from onrecord.errors import BadInput
from onrecord.hooks import wrap


def status_through_proxy(upstream):
    with wrap._Server(lambda _: upstream) as server:
        threading.Thread(target=server.handle_request).start()
        with client.request("POST", server.url, "/responses", timeout=60, body=b"{}") as response:
            return response.status


def test_errors_and_redirects_reach_codex_as_they_are():
    moved = {"status": 307, "headers": {"Location": "/v1/responses"}}
    with scripted.serve([{"status": 429}, moved]) as model:
        assert [status_through_proxy(model.url) for _ in range(2)] == [429, 307]
        model.shutdown()
    assert len(model.requests) == 2
    assert status_through_proxy(model.url) == 502  # it has been closed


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
