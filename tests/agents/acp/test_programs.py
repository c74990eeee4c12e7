"""What is particular to each real program, beyond the checks in test_checks.py."""

import json

import pytest

from onrecord import scripted
from tests.agents.helpers import Tools, bodies
from tests.support import Person

pytestmark = [pytest.mark.system, pytest.mark.more_agents]


@pytest.mark.parametrize(
    ("provider", "version", "path"),
    [("anthropic", "/v1", "/v1/messages"), ("openai", "/v1", "/v1/responses")],
)
def test_opencode_goes_to_its_own_endpoint_and_nowhere_else(
    provider, version, path, talk, model, person
):
    own, usual = model([{"text": "From my own."}]), model([])
    options = {"baseURL": own.url + version, "apiKey": Person.KEY}
    (folder := person.home / ".config" / "opencode").mkdir(parents=True)
    settings = {"model": f"{provider}/mine", "provider": {provider: {"options": options}}}
    (folder / "opencode.json").write_text(json.dumps(settings))
    (folder / "AGENTS.md").write_text("Spell it colour.")
    answer = talk("opencode").ask("go")
    assert (answer.draft, answer.tokens, usual.requests) == ("From my own.", 20, [])
    assert [request["path"] for request in own.requests] == [path]
    assert "Spell it colour." in json.dumps(bodies(own))


@pytest.mark.parametrize("runner", ["opencode", "gemini", "copilot"])
def test_with_only_our_tools_it_works_until_its_key_is_refused(runner, talk, model):
    server = model([{"mcp": "ping"}, {"text": "Done."}, *[{"status": 401}] * 5])
    session = talk(runner, tools=Tools(), own_tools=False, model="mine")
    answer = session.ask("go")
    assert [(one.tool, one.output) for one in answer.receipts] == [("mcp__onrecord__ping", "pong")]
    assert answer.draft == "Done." and len(scripted.offered(bodies(server)[-1])) == 1
    refused = session.ask("more")
    assert "HTTP 401" in refused.error and "_API_KEY" in refused.error and not refused.draft
