"""One question through the user's own Codex, with its sign-in, provider and model, and nothing else of its setup.

No setting takes away the tools that a model's entry in Codex's catalogue gives it, so it gets a catalogue without them.
"""

from contextlib import suppress
from urllib.parse import parse_qsl

import msgspec

from onrecord import text
from onrecord.agents.codex.route import Provider
from onrecord.agents.codex.settings import Json, table
from onrecord.agents.question import ModelReply, NoAnswer, OnCall, Question, Unboxed, unboxed

_FLAGS = (
    "exec",
    "--json",
    "--ephemeral",
    "--ignore-user-config",
    "--ignore-rules",
    "--skip-git-repo-check",
    "--sandbox=read-only",
)
_FEATURES_OFF = (
    "apps",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "unbounded_connection_retries",
    "view_image",
)
_SETTINGS: Json = {
    "approval_policy": "never",
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "web_search": "disabled",
    "agents.enabled": False,
    "analytics.enabled": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    **{f"features.{name}": False for name in _FEATURES_OFF},
}
_WITHOUT_TOOLS: Json = {
    "tool_mode": "direct",
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_USERS_CHOICES = (
    "model",
    "model_reasoning_effort",
    "model_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
)


def answer(question: Question, on_call: OnCall) -> ModelReply:
    with unboxed("codex", on_call) as codex:
        settings, env = _route(codex)
        instructions = codex.write("system.txt", question.instructions.encode())
        settings |= _SETTINGS | _catalogue(codex, env)
        settings["model_instructions_file"] = str(instructions)
        if question.model:
            settings["model"] = question.model
        schema = codex.write("schema.json", msgspec.json.encode(question.schema))
        overrides = [f"--config={key}={_toml(value)}" for key, value in settings.items()]
        done = codex.run(
            [*_FLAGS, f"--output-schema={schema}", *overrides, "-"], env, question.material
        )
    if reply := _reply(done.stdout):
        return reply
    raise codex.crashed(done)


def _route(codex: Unboxed) -> tuple[Json, dict[str, str]]:
    """The settings and variables that lead where a run would go. Secrets go in variables, which `ps` does not show."""
    provider = Provider()
    choices = {key: provider.settings[key] for key in _USERS_CHOICES if key in provider.settings}
    if (access := provider.keyed()) is None:
        # Anyone on this machine can read a command line, and other providers may hold tokens.
        entry = table(table(provider.settings, "model_providers"), provider.name)
        if entry:
            choices["model_providers"] = {provider.name: entry}
        return choices, {}
    upstream = access.endpoint.upstream
    url, _, query = upstream.url.partition("?")
    headers = {name: f"MODEL_HEADER_{place}" for place, (name, _) in enumerate(upstream.fields)}
    env = upstream.variables | {headers[name]: value for name, value in upstream.fields}
    own = {
        "name": "onrecord",
        "base_url": url,
        "env_http_headers": headers,
        "request_max_retries": 1,
        "stream_max_retries": 1,
    }
    if query:
        own["query_params"] = dict(parse_qsl(query))
    if upstream.secret:
        own["env_key"], env["MODEL_KEY"] = "MODEL_KEY", upstream.secret
    (home := codex.files / "home").mkdir()
    route = {"model_provider": "onrecord", "model_providers": {"onrecord": own}}
    return choices | route, env | {"CODEX_HOME": str(home)}


def _catalogue(codex: Unboxed, env: dict[str, str]) -> Json:
    """A version that cannot list its models keeps a patch tool, which its read-only sandbox refuses."""
    try:
        listed = msgspec.json.decode(codex.run(["debug", "models", "--bundled"], env).stdout)
        models = [model | _WITHOUT_TOOLS for model in listed["models"]]
    except (msgspec.DecodeError, LookupError, TypeError):
        return {}
    path = codex.write("models.json", msgspec.json.encode({"models": models}))
    return {"model_catalog_json": str(path)}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return msgspec.json.encode(value).decode()


def _reply(printed: bytes) -> ModelReply | None:
    said = ""
    for line in printed.splitlines():
        with suppress(msgspec.DecodeError):
            match msgspec.json.decode(line):
                case {
                    "type": "item.completed",
                    "item": {"type": "agent_message", "text": str(words)},
                }:
                    said = words
                case {"type": "turn.completed", "usage": dict(usage)}:
                    return ModelReply(
                        said, usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
                    )
                case {"type": "turn.failed", "error": {"message": str(why)}}:
                    raise NoAnswer(f"Codex could not answer: {text.one_line(why, 300)}")
    return None
