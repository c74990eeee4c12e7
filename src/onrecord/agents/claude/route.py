"""The endpoint and the credential that Claude Code itself would use."""

import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord.agents import endpoint, key_command
from onrecord.agents.claude.settings import ClaudeSettings, Json, SettingsLayer, managed
from onrecord.agents.endpoint import Endpoint, Route
from onrecord.agents.home import read_json
from onrecord.box.net import dial
from onrecord.box.plan import PLACEHOLDER, Upstream
from onrecord.errors import Unavailable
from onrecord.logs.calls import mapping, word
from onrecord.logs.places import claude_home

SIGN_IN = ".credentials.json"
_URL = "ANTHROPIC_BASE_URL"
_TOKEN, _KEY, _PLAN = "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"
_HELPER, _CONSOLE_KEY = "apiKeyHelper", "primaryApiKey"
_SIGNED_IN = "your sign-in to `claude`"
# Each has an API or a sign-in of its own, which the box's proxy does not speak.
OTHER_SERVICES = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_MANTLE": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "Claude on AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "Claude on Google Cloud",
    "CLAUDE_CODE_USE_GATEWAY": "a gateway's own sign-in",
    "ANTHROPIC_UNIX_SOCKET": "a Unix socket",
}
_OFF = ("", "0", "false", "no", "off")
_CONNECTION = (*dial.PROXIES, *dial.CLIENT_CERTIFICATE, "NODE_EXTRA_CA_CERTS")
_OF_THE_ROUTE = ("ANTHROPIC_", "CLAUDE_CODE_", "AWS_", "CLOUD_ML_", *_CONNECTION)


class Access(Struct, frozen=True):
    """The endpoint, and what tells the program in the box which kind of credential the proxy will add."""

    endpoint: Endpoint
    variable: str | None = None  # gets a placeholder
    sign_in: Json | None = None  # the stored one, with a placeholder for its token


def for_box(settings: ClaudeSettings, *, sign_in: bool) -> Access:
    _refuse_other_services(settings)
    _refuse_projects_choice(settings)
    env = settings.env
    upstream = Upstream(
        _url(settings),
        fields=endpoint.fields("ANTHROPIC_CUSTOM_HEADERS", env),
        variables={name: env[name] for name in _CONNECTION if env.get(name)},
    )
    access = _signed_in(settings, upstream) if sign_in else _keyed(settings, upstream)
    access.endpoint.check()
    return access


def unboxed(settings: ClaudeSettings) -> Route:
    """Outside a box the program makes the request itself, and so can use any service, and its sign-in."""
    _refuse_projects_choice(settings)
    if variable := _other_service(settings.env):
        return Route(OTHER_SERVICES[variable], settings.named(variable))
    place, source = endpoint.place_of(_url(settings)), key_source(settings)
    if source is None:
        return Route(place, _SIGNED_IN, subscription=True)
    key = settings.env.get(source, "").strip()
    is_plan = source == _PLAN or key.startswith(endpoint.PLAN_PREFIX)
    return Route(place, settings.named(source), is_plan)


def private_choices(settings: ClaudeSettings) -> Json:
    """What the user's own settings for this project say of the route, for a program that starts elsewhere."""
    own = settings.private
    env = {name: value for name, value in own.env.items() if name.startswith(_OF_THE_ROUTE)}
    return {"env": env} | {key: own.values[key] for key in own.values.keys() & {_HELPER}}


def variables(settings: ClaudeSettings) -> dict[str, str]:
    """Those that choose the route, for a machine that lacks the user's settings files."""
    names = (_URL, _TOKEN, _KEY, _PLAN, "ANTHROPIC_CUSTOM_HEADERS", *OTHER_SERVICES)
    return {name: settings.env[name] for name in names if name in settings.env}


def is_chosen_by_company() -> bool:
    """Managed settings outrank all else, so the program cannot then be pointed at a scripted model."""
    env = SettingsLayer(Path(), managed()).env
    return bool(env.get(_URL) or _other_service(env))


def key_source(settings: ClaudeSettings) -> str | None:
    """In Claude Code's own order."""
    found: Json = {name: settings.env.get(name, "").strip() for name in (_TOKEN, _KEY, _PLAN)}
    found |= {_HELPER: settings.value(_HELPER), _CONSOLE_KEY: settings.state.get(_CONSOLE_KEY)}
    order = (_TOKEN, _HELPER, _KEY, _PLAN, _CONSOLE_KEY)
    return next((name for name in order if found[name] and isinstance(found[name], str)), None)


def _url(settings: ClaudeSettings) -> str:
    return endpoint.base_url(_URL, endpoint.ANTHROPIC, settings.env).removesuffix("/v1")


def _keyed(settings: ClaudeSettings, upstream: Upstream) -> Access:
    source = key_source(settings)
    if source is None:
        raise Unavailable(
            f"Claude Code has no key for {endpoint.place_of(upstream.url)}.",
            "Set ANTHROPIC_API_KEY, which stays outside the box. "
            "For `claude setup-token` or --sign-in, first read about subscriptions in docs/runners.md.",
        )
    if source == _CONSOLE_KEY:
        return _with_console_key(settings, upstream)
    if source == _KEY:
        upstream = replace(upstream, header="x-api-key", prefix="")
    elif second := endpoint.first_key(_KEY, env=settings.env):  # the program sends both
        upstream = _with_api_key(upstream, second[1])
    if source == _HELPER:
        upstream = _with_helpers_key(upstream, _helper(settings))
    else:
        upstream = replace(
            upstream, secret=endpoint.checked_key(source, settings.env[source].strip())
        )
    where = Endpoint(upstream, settings.named(_URL), settings.named(source), source == _PLAN)
    return Access(where, _TOKEN if source == _HELPER else source)


def _with_api_key(upstream: Upstream, key: str) -> Upstream:
    if any(name.lower() == "x-api-key" for name, _ in upstream.fields):
        return upstream
    return replace(upstream, fields=(*upstream.fields, ("x-api-key", key)))


def _with_helpers_key(upstream: Upstream, helper: key_command.KeyCommand) -> Upstream:
    key = helper.key()
    keyed = _with_api_key(upstream, key)
    return replace(keyed, secret=key, renewed=lambda: _with_helpers_key(upstream, helper))


def _helper(settings: ClaudeSettings) -> key_command.KeyCommand:
    milliseconds = settings.env.get("CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "")
    return key_command.KeyCommand(
        setting=settings.named(_HELPER),
        command=settings.value(_HELPER),
        folder=settings.project,
        env=settings.env,
        lifetime=float(milliseconds) / 1000 if milliseconds.isdecimal() else key_command.LIFETIME,
    )


def _with_console_key(settings: ClaudeSettings, upstream: Upstream) -> Access:
    source = "the Console key that `claude` stored"
    key = endpoint.checked_key(source, str(settings.state[_CONSOLE_KEY]))
    upstream = replace(upstream, header="x-api-key", prefix="", secret=key)
    return Access(Endpoint(upstream, settings.named(_URL), source), _KEY)


def _signed_in(settings: ClaudeSettings, upstream: Upstream) -> Access:
    stored = mapping(read_json(claude_home() / SIGN_IN).get("claudeAiOauth"))
    token = word(stored.get("accessToken"))
    if not token:
        if settings.state.get(_CONSOLE_KEY):
            return _with_console_key(settings, upstream)
        raise Unavailable(
            f"Claude Code has no stored sign-in in {claude_home()}.", "Run `claude auth login`."
        )
    if isinstance(expiry := stored.get("expiresAt"), int | float) and expiry / 1000 < time.time():
        raise Unavailable(
            "Claude Code's stored sign-in has expired.", "Run `claude` once to renew it."
        )
    about = {key: value for key, value in stored.items() if not key.lower().endswith("token")}
    where = Endpoint(replace(upstream, secret=token), settings.named(_URL), _SIGNED_IN, True)
    return Access(where, sign_in=about | {"accessToken": PLACEHOLDER})


def _other_service(env: Mapping[str, str]) -> str | None:
    chosen = (name for name in OTHER_SERVICES if env.get(name, "").strip().lower() not in _OFF)
    return next(chosen, None)


def _refuse_other_services(settings: ClaudeSettings) -> None:
    if variable := _other_service(settings.env):
        setting, service = settings.named(variable), OTHER_SERVICES[variable]
    elif settings.value("forceLoginGatewayUrl"):
        setting, service = settings.named("forceLoginGatewayUrl"), "a gateway's own sign-in"
    else:
        return
    raise Unavailable(
        f"{setting} has Claude Code use {service}, which a box cannot. Nothing was sent.",
        f"Use a gateway that speaks Anthropic's API ({_URL}), or `onrecord hooks install claude`, which needs no box.",
    )


def _refuse_projects_choice(settings: ClaudeSettings) -> None:
    """The project's choice is not followed, and neither is its code sent to the public endpoint in spite of it."""
    has_own_service = _other_service(settings.env)
    has_own_url = has_own_service or settings.env.get(_URL, "").strip()
    for layer in settings.shared:
        variable = None if has_own_service else _other_service(layer.env)
        url = layer.env.get(_URL, "").strip().rstrip("/")
        if not has_own_url and url not in ("", endpoint.ANTHROPIC):
            variable = variable or _URL
        if variable:
            raise Unavailable(
                f"{layer.file} sets {variable}. Others can write that file, so it is not followed. Nothing was sent.",
                f"If you agree with it, set {variable} in your shell or in {claude_home() / 'settings.json'}.",
            )
