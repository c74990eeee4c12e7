"""The endpoint and the credential that Codex itself would use.

Codex reads neither OPENAI_BASE_URL nor OPENAI_API_KEY. Here they serve where its own settings name nothing.
"""

import base64
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlencode

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord.agents import endpoint, key_command
from onrecord.agents.codex import settings as codex_settings
from onrecord.agents.codex.settings import Json, table
from onrecord.agents.endpoint import Endpoint, Route
from onrecord.agents.home import read_json
from onrecord.box.net import dial
from onrecord.box.plan import PLACEHOLDER, Upstream
from onrecord.errors import BadInput, Unavailable
from onrecord.logs.calls import word
from onrecord.logs.places import codex_home

ACCOUNT_PATH = "/backend-api"  # of ChatGPT's own API, as the box sees it
# A workspace's policy. Without it, Codex does not start on a company's plan.
_POLICY = "/wham/config/bundle"
_URL = "OPENAI_BASE_URL"
_SIGNED_IN = "your sign-in to `codex`"
_BUILT_IN: dict[str, Json] = {
    "openai": {
        "requires_openai_auth": True,
        "supports_standalone_web_search": True,
        "env_http_headers": {
            "OpenAI-Organization": "OPENAI_ORGANIZATION",
            "OpenAI-Project": "OPENAI_PROJECT",
        },
    },
    "ollama": {"base_url": "http://localhost:11434/v1"},
    "lmstudio": {"base_url": "http://localhost:1234/v1"},
    "amazon-bedrock": {"aws": {}},
}
_OWN_SIGN_INS = ("aws", "gateway_oauth")  # a provider's settings that the box's proxy cannot act on


class Access(Struct, frozen=True):
    endpoint: Endpoint
    sign_in: dict[str, str] | None = None  # tokens that tell Codex its plan, and open nothing


class Provider:
    """The one that the settings choose."""

    def __init__(self, settings: Json | None = None) -> None:
        self.settings = codex_settings.load() if settings is None else settings
        self.env = codex_settings.environment()
        self.name = name = str(self.settings.get("model_provider", "openai"))
        self.about = _BUILT_IN.get(name, {}) | table(table(self.settings, "model_providers"), name)
        self.url_setting = f"model_providers.{name}.base_url"
        self._own_url = self.about.get("base_url")
        if name == "openai":
            self.url_setting = "openai_base_url"
            self._own_url = self.settings.get("openai_base_url")
        elif name in ("ollama", "lmstudio"):
            self._own_url = self.env.get("CODEX_OSS_BASE_URL") or self._own_url
        self.takes_variable = name == "openai" and not self._own_url and bool(self.env.get(_URL))
        self.connection = {name: self.env[name] for name in dial.PROXIES if self.env.get(name)}

    def url(self, *, signed_in: bool) -> str:
        if self._own_url:
            return endpoint.checked_url(self.url_setting, str(self._own_url), endpoint.OPENAI)
        if not self.about.get("requires_openai_auth"):
            raise BadInput(
                f"Codex's provider {self.name!r} has no base_url.",
                f"Set {self.url_setting} in its config.toml.",
            )
        if signed_in:  # the variable may be set for another program
            return endpoint.CHATGPT
        return endpoint.base_url(_URL, endpoint.OPENAI, self.env if self.takes_variable else {})

    def _box_url(self, *, signed_in: bool) -> str:
        if self.takes_variable:
            return endpoint.openai_url(env=self.env)
        return self.url(signed_in=signed_in)

    def for_box(self, *, sign_in: bool) -> Access:
        if setting := self._unsupported():
            raise Unavailable(
                f"Codex's provider {self.name!r} uses `{setting}`, which a box cannot. Nothing was sent.",
                "Choose a provider that takes a key and speaks the Responses API, "
                "or use `onrecord hooks install codex`, which needs no box.",
            )
        wants_sign_in = sign_in and self._takes_openais_credential()
        access = self._signed_in() if wants_sign_in else self.keyed()
        if access is None:
            raise Unavailable(
                f"Codex has no key for {endpoint.place_of(self.url(signed_in=False))}.{self._keyring()}",
                "Set OPENAI_API_KEY, which stays outside the box. "
                "For --sign-in, first read about subscriptions in docs/runners.md.",
            )
        access.endpoint.check()
        return access

    def unboxed(self) -> Route:
        """Without a key that onrecord can give it, the program uses its own sign-in."""
        if access := self.keyed():
            return access.endpoint.route
        if self._unsupported():
            return Route(f"Codex's provider {self.name!r}", "its own credential")
        return Route(endpoint.place_of(self.url(signed_in=True)), _SIGNED_IN, subscription=True)

    def variables(self, relocated: Callable[[str], str]) -> dict[str, str]:
        """What chooses the route, for a machine that lacks the user's settings files."""
        if self.name == "openai" and not self._own_url:
            return {}
        url = relocated(str(self._own_url or ""))
        about = {self.name: self.about | {"base_url": url}}
        chosen: Json = (
            {"openai_base_url": url} if self.name == "openai" else {"model_providers": about}
        )
        chosen |= {
            key: self.settings[key] for key in self.settings.keys() & {"model", "model_provider"}
        }
        needed = (self.about.get("env_key"), *table(self.about, "env_http_headers").values())
        env = {name: self.env[name] for name in map(str, needed) if name in self.env}
        return env | {codex_settings.CARRIED: msgspec.json.encode(chosen).decode()}

    def keyed(self) -> Access | None:
        """None where there is only the program's own sign-in."""
        if self._unsupported():
            return None
        if self._takes_openais_credential():
            found = self.openai_key()
            return found and Access(self._endpoint(*found))
        prefix = f"model_providers.{self.name}"
        if variable := self.about.get("env_key"):
            if not (found := endpoint.first_key(str(variable), env=self.env)):
                raise Unavailable(
                    f"Codex's provider {self.name!r} takes its key from {variable}, which is not set.",
                    "Set it. It stays outside the box.",
                )
            return Access(self._endpoint(*found))
        if token := self.about.get("experimental_bearer_token"):
            return Access(self._endpoint(f"{prefix}.experimental_bearer_token", str(token)))
        if table(self.about, "auth"):
            where = self._endpoint(f"{prefix}.auth", None)
            return Access(replace(where, upstream=_renewing(where.upstream, self._key_command())))
        return Access(self._endpoint(prefix, None))

    def openai_key(self) -> tuple[str, str] | None:
        """Where the key for OpenAI's provider comes from, and the key."""
        return (
            endpoint.first_key("CODEX_API_KEY", env=self.env)
            or self._stored_key()
            or endpoint.first_key("OPENAI_API_KEY", env=self.env)
        )

    def _stored_key(self) -> tuple[str, str] | None:
        """A key that `codex login` stored is not for a host that only the variable names."""
        key = word(read_json(codex_home() / "auth.json").get("OPENAI_API_KEY"))
        if not key or self.takes_variable or _tokens():
            return None
        return "the key that `codex login` stored", key

    def _takes_openais_credential(self) -> bool:
        has_own = any(map(self.about.get, ("env_key", "experimental_bearer_token", "auth")))
        return bool(self.about.get("requires_openai_auth")) and not has_own

    def _unsupported(self) -> str | None:
        if self.about.get("wire_api", "responses") != "responses":
            return "wire_api"
        return next((name for name in _OWN_SIGN_INS if name in self.about), None)

    def _endpoint(self, source: str, key: str | None, url: str | None = None) -> Endpoint:
        url = url or self._box_url(signed_in=False)
        if query := urlencode(table(self.about, "query_params"), quote_via=quote):
            url += ("&" if "?" in url else "?") + query
        upstream = Upstream(
            url,
            secret=key and endpoint.checked_key(source, key),
            fields=self._headers(),
            variables=self.connection,
        )
        setting = f"{self.url_setting} in Codex's config.toml" if self._own_url else _URL
        return Endpoint(upstream, setting, source)

    def _headers(self) -> endpoint.Headers:
        headers = {name: str(value) for name, value in table(self.about, "http_headers").items()}
        for name, variable in table(self.about, "env_http_headers").items():
            if value := self.env.get(str(variable), "").strip():
                headers[name] = value
        return endpoint.checked_headers(f"Codex's provider {self.name!r}", headers.items())

    def _key_command(self) -> key_command.KeyCommand:
        auth = table(self.about, "auth")
        milliseconds, arguments = auth.get("refresh_interval_ms"), auth.get("args")
        words = [auth.get("command", ""), *(arguments if isinstance(arguments, list) else [])]
        lifetime = key_command.LIFETIME
        if isinstance(milliseconds, int) and milliseconds > 0:
            lifetime = milliseconds / 1000
        return key_command.KeyCommand(
            setting=f"model_providers.{self.name}.auth",
            command=tuple(map(str, words)),
            folder=codex_home() / Path(str(auth.get("cwd", "."))).expanduser(),
            env=self.env,
            lifetime=lifetime,
        )

    def _signed_in(self) -> Access:
        if not (tokens := _tokens()):
            if stored := self._stored_key():
                return Access(self._endpoint(*stored))
            if self.takes_variable:
                raise Unavailable(
                    f"Codex has no stored sign-in for the endpoint in {_URL}.",
                    f"Unset {_URL} and run `codex login`, or set OPENAI_API_KEY and leave --sign-in out.",
                )
            raise Unavailable(
                f"Codex has no stored sign-in in {codex_home()}.{self._keyring()}",
                "Run `codex login`.",
            )
        expiry = _claims(tokens["access_token"]).get("exp")
        if isinstance(expiry, int | float) and expiry < time.time():
            raise Unavailable(
                "Codex's stored sign-in has expired.", "Run `codex` once to renew it."
            )
        url = self._box_url(signed_in=True)
        where = self._endpoint(_SIGNED_IN, tokens["access_token"], url)
        # The policy is asked of whoever gets the model's requests, so the token goes to one place only.
        pages = {ACCOUNT_PATH + _POLICY: url.partition("?")[0].removesuffix("/codex") + _POLICY}
        where = replace(where, upstream=replace(where.upstream, pages=pages), subscription=True)
        lent = {
            "id_token": _unsigned(tokens["id_token"]),
            "access_token": PLACEHOLDER,
            "account_id": tokens["account_id"],
        }
        return Access(where, lent)

    def _keyring(self) -> str:
        if self.settings.get("cli_auth_credentials_store") not in ("keyring", "auto"):
            return ""
        return (
            " Its sign-in is kept in the system's keyring, which onrecord does not read:"
            ' set cli_auth_credentials_store = "file" in its config.toml, and sign in again.'
        )


def _renewing(upstream: Upstream, command: key_command.KeyCommand) -> Upstream:
    return replace(upstream, secret=command.key(), renewed=lambda: _renewing(upstream, command))


def _tokens() -> dict[str, str] | None:
    """Those of a ChatGPT sign-in. Not the refresh token: using that would sign the user out."""
    stored = read_json(codex_home() / "auth.json")
    tokens = table(stored, "tokens")
    kept = {
        name: str(tokens.get(name) or "") for name in ("id_token", "access_token", "account_id")
    }
    is_chatgpt = kept["id_token"] and kept["access_token"] and stored.get("auth_mode") != "apikey"
    return kept if is_chatgpt else None


def _claims(token: str) -> Json:
    with suppress(ValueError, IndexError):
        return msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=Json)
    return {}


def _unsigned(token: str) -> str:
    return f"{token.rpartition('.')[0]}.{PLACEHOLDER}"
