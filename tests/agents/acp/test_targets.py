"""Where each agent's requests go. Nothing is started, and nothing is sent."""

import json

import pytest

from onrecord.agents.acp import copilot, gemini, opencode
from onrecord.agents.acp.calls import ToolCall
from onrecord.agents.acp.meter import Meter
from onrecord.agents.session import Launch
from onrecord.box.plan import Plan
from onrecord.control import record
from onrecord.errors import BadInput, OnrecordError
from onrecord.turn import Kind, Receipt, State

OWN, USUAL = "https://own.invalid/v1", "https://usual.invalid/v1"
OPENCODE = ".config/opencode/opencode.json"
CORP = {"corp": {"options": {"baseURL": OWN, "apiKey": "{env:CORP}"}, "models": {"big": {}}}}
COMMENTED = f"""{{ // mine
  "model": "corp/big", /* and no other */
  "provider": {{"corp": {{"options": {{"baseURL": "{OWN}", "apiKey": "own-key",}}}}}},
}}"""


@pytest.fixture
def started(inside, monkeypatch, project):
    """The runner of an agent, for a user with these files and variables beside the usual ones."""

    def start(agent, files={}, env={}, in_project={}, model=None):  # noqa: B006
        for root, given in ((inside.home, files), (project.root, in_project)):
            for name, content in given.items():
                content = json.dumps(content) if isinstance(content, dict) else content
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(
                    content if isinstance(content, bytes) else content.encode()
                )
        usual = {"OPENAI_BASE_URL": USUAL, "OPENAI_API_KEY": "usual-key", "CORP": "own-key"}
        for name, value in (usual | env).items():
            monkeypatch.setenv(name, value)
        return agent.Runner(Launch(runner="any", program="/bin/true", model=model))

    return start


def where(runner):
    return runner.endpoint.upstream.url, runner.endpoint.upstream.secret, runner.target.model


@pytest.mark.parametrize("agent", [opencode, copilot])
def test_with_no_endpoint_of_its_own_an_agent_takes_the_usual_variables(started, agent):
    assert where(started(agent, model="org/big")) == (USUAL, "usual-key", "org/big")


@pytest.mark.parametrize("agent", [opencode, copilot])
def test_a_private_endpoint_outranks_another_vendors_key(started, agent):
    env = {"OPENAI_BASE_URL": "", "ANTHROPIC_BASE_URL": "https://own.invalid"}
    assert started(agent, env=env).endpoint.place == "https://own.invalid"


@pytest.mark.parametrize(
    ("agent", "setup"),
    [
        (opencode, {"files": {OPENCODE: {"model": "corp/big", "provider": CORP}}}),
        (opencode, {"files": {OPENCODE: {"provider": CORP}}}),
        (opencode, {"files": {OPENCODE: {"model": "openai/x", "provider": CORP}}, "model": "big"}),
        (opencode, {"files": {OPENCODE + "c": COMMENTED.replace("\n", "\r\n").encode("utf-16")}}),
        (
            opencode,
            {
                "files": {OPENCODE: {"model": "openai/x", "provider": CORP}},
                "in_project": {"opencode.json": {"model": "corp/big"}},
            },
        ),
        (opencode, {"env": {"OPENCODE_CONFIG_CONTENT": COMMENTED}}),
        (
            opencode,
            {
                "files": {OPENCODE: {"provider": CORP}},
                "in_project": {"opencode.json": {"provider": CORP}},
            },
        ),
        (
            opencode,
            {
                "files": {
                    OPENCODE: {"provider": {"anthropic": {"options": {"baseURL": OWN}}}},
                    ".local/share/opencode/auth.json": {
                        "anthropic": {"type": "api", "key": "own-key"}
                    },
                },
                "model": "anthropic/big",
            },
        ),
        (
            copilot,
            {
                "env": {
                    "COPILOT_PROVIDER_BASE_URL": OWN,
                    "COPILOT_PROVIDER_API_KEY": "own-key",
                    "COPILOT_MODEL": "big",
                }
            },
        ),
        (
            gemini,
            {
                "files": {
                    ".gemini/.env": f'\ufeffexport GOOGLE_GEMINI_BASE_URL="{OWN}"\r\nGEMINI_API_KEY = own-key #\r\n',
                    ".gemini/settings.json": {"model": {"name": "big"}},
                },
                "in_project": {".env": "DEBUG=1"},
            },
        ),
    ],
)
def test_an_endpoint_in_its_own_settings_is_the_only_one(started, agent, setup):
    assert where(started(agent, **setup)) == (OWN, "own-key", "big")


@pytest.mark.parametrize(
    ("agent", "setup"),
    [
        (opencode, {"files": {OPENCODE: {"provider": {"corp": {"options": {"baseURL": OWN}}}}}}),
        (copilot, {"env": {"COPILOT_PROVIDER_BASE_URL": OWN}}),
    ],
)
def test_a_vendors_key_does_not_follow_to_another_provider(started, agent, setup):
    assert where(started(agent, **setup))[:2] == (OWN, None)


HOSTED = {"OPENAI_BASE_URL": ""}
VERTEX = {"security": {"auth": {"selectedType": "vertex-ai"}}}
KEYED = {"GEMINI_API_KEY": "own-key"}


@pytest.mark.parametrize(
    ("agent", "setup", "words"),
    [
        (opencode, {"files": {OPENCODE: '{"provider": '}}, "opencode.json cannot be read"),
        (
            opencode,
            {"files": {OPENCODE: {"model": "amazon-bedrock/big"}}},
            "`amazon-bedrock` is not supported",
        ),
        (opencode, {"env": HOSTED, "model": "groq/big"}, "`groq` is not supported"),
        (opencode, {"env": HOSTED}, "needs a model"),
        (
            opencode,
            {
                "files": {
                    OPENCODE: {"provider": {"openai": {"options": {"baseURL": "{env:UNSET}"}}}}
                }
            },
            "not an http or https address",
        ),
        (opencode, {"in_project": {"opencode.json": {"provider": CORP}}}, "set OPENCODE_CONFIG="),
        (copilot, {"env": HOSTED | {"OPENAI_API_KEY": ""}}, "has no key"),
        (copilot, {"files": {".copilot/providers.json": {"providers": []}}}, "providers.json"),
        (
            copilot,
            {"env": {"COPILOT_PROVIDER_BASE_URL": OWN, "COPILOT_PROVIDER_TYPE": "azure"}},
            "PROVIDER_TYPE",
        ),
        (
            opencode,
            {
                "files": {OPENCODE: {"provider": CORP, "enabled_providers": ["corp"]}},
                "in_project": {"opencode.json": {"model": "openai/big"}},
            },
            "turn off the provider `openai`",
        ),
        (
            opencode,
            {
                "files": {OPENCODE: {"disabled_providers": ["openai"]}},
                "env": HOSTED,
                "model": "big",
            },
            "turn off the provider `openai`",
        ),
        (copilot, {"env": {"COPILOT_PROVIDER_BASE_URL": "http://own.invalid:port"}}, "not an http"),
        (gemini, {"env": {"GEMINI_API_KEY": "two\nlines"}}, "a character that no key has"),
        (gemini, {"env": KEYED, "files": {"etc/gemini-cli/settings.json": VERTEX}}, "Vertex AI"),
        (gemini, {}, "Set GEMINI_API_KEY"),
        (gemini, {"env": KEYED | {"GOOGLE_GENAI_USE_VERTEXAI": "true"}}, "Vertex AI"),
        (
            gemini,
            {"env": KEYED, "in_project": {".env": f"GOOGLE_GEMINI_BASE_URL={OWN}"}},
            "a project's files",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(started, agent, setup, words):
    with pytest.raises(OnrecordError, match=words):
        started(agent, **setup)


@pytest.mark.parametrize(
    ("printed", "after", "ending"),
    [
        ("out", "\nExit Code: 3", "exit 3"),
        ("out", "", "exit 0"),
        ("Exit Code: 0", "\nExit Code: 3", "exit 3"),
        ("Exit Code: 3", "\nExit Code: 3", "exit 3"),
        ("out\nExit Code: 3", "", "unknown"),
        ("out", "\nSignal: 9", "killed"),
    ],
)
def test_geminis_exit_code_is_told_from_a_commands_own_words(printed, after, ending):
    receipt = Receipt(id="a", kind=Kind.SHELL, state=State.UNKNOWN, output=printed)
    told = f"<untrusted_context>\nOutput: {printed}{after}\nProcess Group PGID: 7\n</untrusted_context>"
    assert gemini.ended(receipt, told).ending == ending
    assert gemini.ended(receipt, "Command moved to background (PID: 7).").ending == "unknown"


@pytest.mark.parametrize(
    ("endings", "ending"),
    [(["\nExit Code: 3"] * 2, "exit 3"), (["", "\nExit Code: 3", ""], "unknown")],
)
def test_two_accounts_of_one_gemini_command_settle_nothing(started, project, endings, ending):
    runner = started(gemini, env=KEYED)
    runner.plan = Plan(cwd=project.root)
    name = "run_shell_command__a"
    fields = {"toolCallId": name, "kind": "execute", "status": "completed"}
    runner.reported[name] = ToolCall(name, fields, fields)
    for after in endings:
        response = {"output": f"Output: out{after}\nProcess Group PGID: 7"}
        told = {"functionResponse": {"id": "a", "name": "run_shell_command", "response": response}}
        list(runner.meter.request([json.dumps({"contents": [{"parts": [told]}]}).encode()]))
        runner.catch_up()
    assert [receipt.ending for receipt in runner.calls.receipts] == [ending]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_tokens_are_counted_once_however_a_stream_is_cut(size):
    stream = b'{"input_tokens": 100, "output_tokens": 1}' + b" " * 200 + b'{"output_tokens": 25}'
    meter = Meter()
    pieces = [stream[start : start + size] for start in range(0, len(stream), size)]
    assert list(meter.response(pieces)) == pieces
    assert sum(meter.tokens.get() for _ in range(meter.tokens.qsize())) == 125


def test_only_the_acp_runner_has_a_command():
    fields = {"runner": "acp", "objective": "go", "program": "qwen", "arguments": ["--acp"]}
    assert record.complete(fields, "owner").arguments == ("--acp",)
    for wrong in ({"runner": "claude"}, {"program": None}):
        with pytest.raises(BadInput, match="`acp`"):
            record.complete(fields | wrong, "owner")
