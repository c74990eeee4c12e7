"""The endpoint and the credential are the program's own. A `.invalid` or public address here is only ever printed."""

import base64
import json
import re
import time

import pytest
from msgspec.structs import replace

from onrecord import agents
from onrecord.agents.claude import belongings
from onrecord.agents.codex import question as codex_question
from onrecord.agents.home import Home
from onrecord.agents.question import Question
from onrecord.agents.session import Launch
from onrecord.box.plan import Mount
from onrecord.container import launch as container
from onrecord.errors import OnrecordError
from onrecord.scripted import server as scripted_server
from onrecord.turn import State
from tests.agents.helpers import sent
from tests.agents.test_program import put
from tests.support import Person

pytestmark = pytest.mark.system

KEY = Person.KEY
GATEWAY = "https://gateway.invalid"
CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
SHARED, LOCAL = f"../project/{CLAUDE}", "../project/.claude/settings.local.json"
MANAGED = "etc/claude-code/managed-settings.json"
URL = {"ANTHROPIC_BASE_URL": GATEWAY}
API_KEY, PLAN = {"ANTHROPIC_API_KEY": KEY}, {"CLAUDE_CODE_OAUTH_TOKEN": KEY}
OPENAI_KEY = {"OPENAI_API_KEY": KEY}
IGNORES_LOCAL = {"../project/.gitignore": "settings.local.json\n"}


def provider(*lines, url=GATEWAY):
    head = f'model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "{url}/v1"'
    return "\n".join([head, *lines])


def jwt(**claims):
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{payload}.signature"


def chatgpt(plan="plus", access=KEY):
    about = {"chatgpt_plan_type": plan, "chatgpt_account_id": "a", "chatgpt_user_id": "u"}
    identity = jwt(**{"https://api.openai.com/auth": about})
    return {
        ".codex/auth.json": {
            "tokens": {"id_token": identity, "access_token": access, "account_id": "a"}
        }
    }


@pytest.fixture
def given(inside, monkeypatch):

    def arrange(files, env=None):
        put(inside.home, files)
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)

    return arrange


@pytest.fixture
def gateway(model, monkeypatch):
    """A scripted model that no variable names."""

    def start(script):
        server = model(script)
        for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
            monkeypatch.delenv(name)
        # A request that went astray stays here.
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, f"{server.url}/astray")
        return server

    return start


@pytest.mark.parametrize(
    ("runner", "files", "env", "route"),
    [
        ("claude", {}, API_KEY, "api.anthropic.com, with ANTHROPIC_API_KEY$"),
        ("claude", {CLAUDE: {"env": URL}}, API_KEY, GATEWAY),
        ("claude", {CLAUDE: "\ufeff" + json.dumps({"env": URL}) + "\r\n"}, API_KEY, GATEWAY),
        ("claude", {CLAUDE: {"env": URL | API_KEY}}, {}, "API_KEY in .*settings.json"),
        ("claude", {".claude.json": {"env": URL, "primaryApiKey": KEY}}, {}, f"{GATEWAY}.*Console"),
        ("claude", {".claude.json": "\ufeff" + json.dumps({"env": URL})}, API_KEY, GATEWAY),
        # JavaScript can cut a prompt in its history inside a surrogate pair.
        ("claude", {".claude.json": {"env": URL, "history": ["\ud83d"]}}, API_KEY, GATEWAY),
        ("claude", {LOCAL: {"env": URL}, **IGNORES_LOCAL}, API_KEY, GATEWAY),
        (
            "claude",
            {MANAGED: {"env": URL}, CLAUDE: {"env": {"ANTHROPIC_BASE_URL": "http://a.invalid"}}},
            API_KEY,
            GATEWAY,
        ),
        ("claude", {"etc/claude-code/managed-settings.d/a.json": {"env": URL}}, API_KEY, GATEWAY),
        (
            "claude",
            {SHARED: {"env": {"ANTHROPIC_BASE_URL": "http://a.invalid"}}},
            URL | API_KEY,
            GATEWAY,
        ),
        (
            "claude",
            {},
            API_KEY | {"CLAUDE_CODE_USE_BEDROCK": "0", "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"},
            "api.anthropic.com",
        ),
        ("codex", {}, OPENAI_KEY, "api.openai.com, with OPENAI_API_KEY"),
        (
            "codex",
            {CODEX: f'openai_base_url = "{GATEWAY}/v1"'},
            OPENAI_KEY | {"OPENAI_BASE_URL": "http://a.invalid"},
            GATEWAY,
        ),
        ("codex", {CODEX: provider('env_key = "OPENAI_API_KEY"')}, OPENAI_KEY, GATEWAY),
        (
            "codex",
            {CODEX: provider('env_key = "OWN"'), ".codex/.env": 'export OWN="k"\r\n'},
            {},
            "with OWN",
        ),
        ("codex", {CODEX: provider()}, OPENAI_KEY, f"{GATEWAY}, with no key"),
        ("codex", {CODEX: 'model_provider = "ollama"'}, OPENAI_KEY, "localhost:11434, with no key"),
        ("codex", {"etc/codex/config.toml": provider()}, OPENAI_KEY, GATEWAY),
        ("codex", {".codex/auth.json": OPENAI_KEY}, {}, "codex login"),
        (
            "codex",
            {".codex/auth.json": OPENAI_KEY},
            OPENAI_KEY | {"OPENAI_BASE_URL": GATEWAY},
            f"{GATEWAY}, with OPENAI_API_KEY",
        ),
    ],
)
def test_the_route_is_the_programs_own(given, runner, files, env, route):
    given(files, env)
    found = agents.preflight(Launch(runner=runner))
    assert re.search(route, str(found)) and KEY not in str(found) and not found.subscription
    assert agents.question_route(runner).place == found.place


@pytest.mark.parametrize(
    ("runner", "files", "env", "words"),
    [
        (
            "claude",
            {},
            API_KEY | {"CLAUDE_CODE_USE_BEDROCK": "1"},
            "CLAUDE_CODE_USE_BEDROCK.*Amazon Bedrock",
        ),
        (
            "claude",
            {CLAUDE: {"env": {"CLAUDE_CODE_USE_VERTEX": True}}},
            {},
            "USE_VERTEX in .*settings.json",
        ),
        (
            "claude",
            {SHARED: {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}},
            URL | API_KEY,
            "project.* sets CLAUDE_CODE_USE_BEDROCK",
        ),
        ("claude", {SHARED: {"env": URL}}, API_KEY, "project.* sets ANTHROPIC_BASE_URL"),
        ("claude", {LOCAL: {"env": URL}}, API_KEY, "local.json sets ANTHROPIC_BASE_URL"),
        ("claude", {SHARED: {"apiKeyHelper": "echo key"}}, {}, "has no key"),
        ("claude", {CLAUDE: '{"env": {'}, API_KEY, "settings.json is not a JSON object"),
        ("claude", {".claude.json": '{"env": {'}, API_KEY, ".claude.json is not a JSON object"),
        ("claude", {CLAUDE: {"apiKeyHelper": "exit 3"}}, API_KEY, "apiKeyHelper in .* status 3"),
        ("claude", {}, API_KEY | {"HTTPS_PROXY": "socks5://proxy.invalid"}, "socks5"),
        (
            "claude",
            {},
            API_KEY | {"CLAUDE_CODE_CLIENT_CERT": "absent.pem"},
            "CLAUDE_CODE_CLIENT_CERT",
        ),
        ("claude", {}, URL | PLAN, "goes only to its vendor"),
        (
            "claude",
            {},
            URL | {"ANTHROPIC_AUTH_TOKEN": "sk-ant-oat01-dummy"},
            "goes only to its vendor",
        ),
        ("codex", {CODEX: 'model_provider = "amazon-bedrock"'}, OPENAI_KEY, "amazon-bedrock"),
        ("codex", {CODEX: provider('wire_api = "chat"')}, OPENAI_KEY, "wire_api"),
        ("codex", {CODEX: provider('env_key = "OWN"')}, OPENAI_KEY, "OWN, which is not set"),
        ("codex", {CODEX: 'model_provider = "other"'}, OPENAI_KEY, "has no base_url"),
        ("codex", {CODEX: "openai_base_url = https://"}, OPENAI_KEY, "not valid TOML"),
    ],
)
def test_what_cannot_be_supported_is_refused_by_name(given, runner, files, env, words):
    given(files, env)
    with pytest.raises(OnrecordError, match=words):
        agents.preflight(Launch(runner=runner))


@pytest.mark.parametrize(
    ("files", "env", "words"),
    [
        (chatgpt(access=jwt(exp=1)), {}, "has expired"),
        ({".codex/auth.json": OPENAI_KEY}, {"OPENAI_BASE_URL": GATEWAY}, "for the endpoint in"),
        (chatgpt(), {"OPENAI_BASE_URL": GATEWAY}, "goes only to its vendor"),
        ({CODEX: 'cli_auth_credentials_store = "keyring"'}, {}, "keyring"),
    ],
)
def test_a_codex_sign_in_that_cannot_be_used_says_why(given, files, env, words):
    given(files, env)
    with pytest.raises(OnrecordError, match=words):
        agents.preflight(Launch(runner="codex", sign_in=True))


def test_a_subscription_may_go_to_its_vendor(given):
    given(chatgpt(access=jwt(exp=time.time() + 600)), PLAN)
    assert agents.preflight(Launch(runner="claude")).subscription
    assert agents.preflight(Launch(runner="codex", sign_in=True)).place == "https://chatgpt.com"


def test_claudes_gateway_gets_the_helpers_fresh_key_and_every_beta(given, gateway, talk, person):
    server = gateway([{"shell": "env; cat ~/.claude/settings.json"}, {"text": "Done."}])
    env = {
        "ANTHROPIC_BASE_URL": server.url,
        "ANTHROPIC_CUSTOM_HEADERS": "anthropic-beta: mine-2026",
        "CLAUDE_CODE_API_KEY_HELPER_TTL_MS": "0",
    }
    given({CLAUDE: {"env": env, "apiKeyHelper": f"echo >> ~/calls; echo {KEY}"}})
    answer = talk("claude").ask("go")
    assert answer.draft == "Done." and KEY not in answer.receipts[0].output
    request = server.requests[-1]
    assert request["path"].startswith("/v1/messages") and request["headers"]["x-api-key"] == KEY
    assert {"mine-2026", "claude-code-20250219"} <= {
        *request["headers"]["anthropic-beta"].split(",")
    }
    assert len((person.home / "calls").read_text()) >= 3


def test_codexs_provider_gets_its_key_headers_and_query_in_a_box_and_outside(given, gateway, talk):
    server = gateway([{"shell": "env; cat ~/.codex/config.toml"}, {"text": "Done."}])
    lines = (
        'query_params = { api-version = "7" }',
        'env_http_headers = { X-Team = "TEAM" }',
        f'auth = {{ command = "echo", args = ["{KEY}"] }}',
    )
    given({CODEX: provider(*lines, url=server.url)}, {"TEAM": "red"})
    answer = talk("codex").ask("go")
    assert answer.draft == "Done." and KEY not in answer.receipts[0].output
    agents.answer("codex", Question(instructions="Say.", material="hi", schema={}), lambda _: None)
    posts = [each for each in server.requests if each["method"] == "POST"]
    assert [each["path"] for each in posts] == ["/v1/responses?api-version=7"] * 3
    assert all("red" in each["headers"].values() for each in posts)


def test_a_question_to_claude_follows_the_users_settings_for_this_project(given, gateway):
    server = gateway([{"text": "Hello."}])
    given({LOCAL: {"env": {"ANTHROPIC_BASE_URL": server.url} | API_KEY}, **IGNORES_LOCAL})
    agents.answer("claude", Question(instructions="Say.", material="hi", schema={}), lambda _: None)
    assert server.requests[-1]["path"].startswith("/v1/messages")


def test_a_projects_sandbox_setting_breaks_no_command(given, model, talk):
    model([{"shell": "echo made"}, {"text": "Done."}])
    given({SHARED: {"sandbox": {"enabled": True}}})
    answer = talk("claude").ask("go")
    assert (answer.receipts[0].exit_code, answer.receipts[0].output, answer.notices) == (
        0,
        "made",
        (),
    )


def test_a_companys_rules_hold_in_the_box_and_denied_prompts_are_explained(given, model, talk):
    model([{"shell": "touch allowed"}, {"shell": "touch other"}, {"text": "Done."}])
    rules = {"disableBypassPermissionsMode": "disable", "allow": ["Bash(touch allowed)"]}
    given({MANAGED: {"permissions": rules, "env": API_KEY}})
    answer = talk("claude").ask("go")
    assert [each.state for each in answer.receipts] == [State.EXITED, State.DENIED]
    assert "disableBypassPermissionsMode" in answer.notices[0]


def test_codex_on_a_companys_plan_gets_its_policy(given, model, talk, monkeypatch):
    def get(handler):
        handler._record()
        policy = {"id": "1", "name": "all", "contents": 'developer_instructions = "Use tabs."'}
        if handler.path.endswith("/config/bundle"):
            return handler._reply(200, {"config_toml": {"enterprise_managed": [policy]}})
        return handler._fail(404, "no such page")

    monkeypatch.setattr(scripted_server._Handler, "do_GET", get)
    server = model([{"text": "Hello."}])
    given(chatgpt("enterprise"))
    session = talk("codex", sign_in=True)
    assert session.ask("go").draft == "Hello." and "Use tabs." in sent(server)
    fetched = next(each for each in server.requests if "bundle" in each["path"])
    assert fetched["headers"]["Authorization"] == f"Bearer {KEY}"
    assert all(each.allowed for each in session.hosts)


def test_codex_can_search_and_names_the_organisation(given, model, talk):
    search = 'text(await tools.web__run({search_query: [{q: "onrecord"}]}));'
    server = model([{"tool": "exec", "input": search}, {"text": "Done."}])
    given({}, {"OPENAI_ORGANIZATION": "org-1", "OPENAI_PROJECT": "proj-1"})
    assert talk("codex").ask("go").draft == "Done."
    assert "/v1/alpha/search" in [each["path"] for each in server.requests]
    assert {"org-1", "proj-1"} <= {*server.requests[-1]["headers"].values()}


def test_a_key_goes_into_a_container_with_its_endpoint(given, person):
    files = {CLAUDE: {"env": URL}, CODEX: provider('env_key = "OWN"'), ".codex/.env": "OWN=key"}
    given(files, API_KEY | OPENAI_KEY)
    carried = container._variables(None, ())
    for name in files:
        (person.home / name).unlink()
    given({}, carried)
    routes = [str(agents.preflight(Launch(runner=runner))) for runner in ("claude", "codex")]
    assert routes == [f"{GATEWAY}, with ANTHROPIC_API_KEY", f"{GATEWAY}, with OWN"]


@pytest.mark.parametrize("carrier", ["variable OWN", "MCP server notes", "keys.txt"])
def test_a_providers_key_under_its_own_name_stays_outside_the_box(given, plan, tmp_path, carrier):
    key = "a-dummy-key-of-the-users-own-gateway"
    notes = f'[mcp_servers.notes]\ncommand = "true"\nenv = {{ TOKEN = "{key}" }}'
    given({CODEX: provider('env_key = "OWN"', notes, url="http://127.0.0.1:9")}, {"OWN": key})
    launch = Launch(runner="codex", mcp=("notes",) if "MCP" in carrier else ())
    plan = replace(plan, env={"OWN": key if "OWN" in carrier else "another value"})
    if carrier == "keys.txt":
        (file := tmp_path / carrier).write_text(key)
        plan = replace(plan, mounts=(Mount(file, file),))
    refused = pytest.raises(OnrecordError, match=f"{carrier} holds the model's key")
    with refused, agents.converse(launch, plan):
        pass


def test_a_committed_file_that_the_user_imports_cannot_fetch_their_other_files(
    given, person, project, tmp_path
):
    given({"diary.txt": "MARK-DIARY", "mine.txt": "MARK-MINE"})
    (project.root / "link.md").symlink_to(person.home / "diary.txt")
    project.commit({".gitignore": "CLAUDE.local.md\n", "guide.txt": "MARK-GUIDE @~/diary.txt\n"})
    project.write({"CLAUDE.local.md": "@guide.txt @link.md @~/mine.txt\n"})
    home = Home(tmp_path / "furnished")
    belongings.furnish(home, Launch(runner="claude", project=project.root))
    brought = (home.root / ".claude/rules/onrecord-imports.md").read_text()
    assert set(re.findall(r"MARK-\w+", brought)) == {"MARK-GUIDE", "MARK-MINE"}


def test_another_providers_token_is_not_put_on_codexs_command_line(given):
    given({CODEX: f'model = "mine"\n[model_providers.other]\nexperimental_bearer_token = "{KEY}"'})
    assert codex_question._route(None) == ({"model": "mine"}, {})
