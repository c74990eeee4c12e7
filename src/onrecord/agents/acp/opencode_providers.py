"""Which provider and model OpenCode would use, from its settings and its stored keys."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.agents import settings_files
from onrecord.agents.acp import jsonc, targets
from onrecord.agents.acp.targets import Api, Target, variable
from onrecord.agents.program import Json
from onrecord.box.plan import MODEL_URL, PLACEHOLDER
from onrecord.errors import BadInput, Unavailable
from onrecord.logs.places import machine_settings

_TITLE = "OpenCode"
_OF_THE_VARIABLES = "onrecord-model"  # our name for the provider at OPENAI_BASE_URL
_FILES = ("opencode.json", "opencode.jsonc")
_COMPATIBLE = "@ai-sdk/openai-compatible"
_BUILT_IN = {"openai": targets.OPENAI, "anthropic": targets.ANTHROPIC, "google": targets.GOOGLE}
_LIBRARIES = {_COMPATIBLE: targets.OPENAI} | {
    f"@ai-sdk/{name}": api for name, api in _BUILT_IN.items()
}
_VERSIONS = {targets.ANTHROPIC: "/v1", targets.GOOGLE: "/v1beta"}  # which its libraries do not add
_HARMLESS = ("id", "limit", "reasoning", "tool_call", "temperature", "interleaved", "options")
_REFERENCE = re.compile(r"\{(env|file):([^}]+)\}")


class _Options(Struct):
    url: str = msgspec.field(default="", name="baseURL")
    key: str = msgspec.field(default="", name="apiKey")
    headers: dict[str, str] = {}


class _Entry(Struct):
    npm: str = ""
    api: str = ""
    env: tuple[str, ...] = ()
    options: _Options = msgspec.field(default_factory=_Options)
    models: dict[str, Json] = {}

    @property
    def url(self) -> str:
        return self.options.url or self.api


class _Settings(Struct):
    model: str = ""
    provider: dict[str, _Entry] = {}
    disabled_providers: tuple[str, ...] = ()
    enabled_providers: tuple[str, ...] | None = None

    def allows(self, name: str) -> bool:
        is_enabled = self.enabled_providers is None or name in self.enabled_providers
        return is_enabled and name not in self.disabled_providers


class Provider(Struct, frozen=True):
    name: str
    library: str
    target: Target
    model_settings: Json = {}

    def in_the_box(self) -> Json:
        model = self.target.named_model(_TITLE)
        entry = {
            "npm": self.library,
            "options": {"baseURL": MODEL_URL, "apiKey": PLACEHOLDER},
            "models": {model: self.model_settings},
        }
        return {
            "model": f"{self.name}/{model}",
            "small_model": f"{self.name}/{model}",
            "enabled_providers": [self.name],
            "provider": {self.name: entry},
        }


def folder() -> Path:
    return Path(variable("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def chosen(model: str | None, project: Path | None) -> Provider:
    """`model` is PROVIDER/MODEL, or a model of the provider that would be used anyway."""
    settings = _with_the_projects(_own_settings(), project)
    name, model = _provider_and_model(settings, model)
    provider = (
        _configured(name, settings.provider.get(name, _Entry()), model) if name else _usual(model)
    )
    if provider.name != _OF_THE_VARIABLES and not settings.allows(provider.name):
        raise Unavailable(
            f"Your OpenCode settings turn off the provider `{text.one_line(provider.name, 60)}`. Nothing was sent.",
            "Choose another with --model PROVIDER/MODEL.",
        )
    provider.target.checked(_TITLE).named_model(_TITLE)
    return provider


def _provider_and_model(settings: _Settings, asked: str | None) -> tuple[str | None, str | None]:
    prefix, _, rest = (asked or "").partition("/")
    if rest and (prefix in settings.provider or prefix in _BUILT_IN):
        return prefix, rest
    entries = {
        name: entry
        for name, entry in settings.provider.items()
        if entry.url and settings.allows(name)
    }
    if holder := next((name for name in entries if asked in entries[name].models), None):
        return holder, asked
    name, _, model = settings.model.partition("/")
    if not name and entries:
        name = next(iter(entries))
        model = next(iter(entries[name].models), "")
    if rest and name not in entries and (name or not variable(targets.OPENAI.url_variable)):
        return prefix, rest  # no server of the user's own could know a model by that whole name
    return name or None, asked or model or None


def _usual(model: str | None) -> Provider:
    target = targets.usual(model, *_BUILT_IN.values())
    if target.api is targets.OPENAI and not target.is_hosted:
        return Provider(_OF_THE_VARIABLES, _COMPATIBLE, target)
    name = next(name for name, api in _BUILT_IN.items() if api is target.api)
    return _configured(name, _Entry(), target.model)


def _configured(name: str, entry: _Entry, model: str | None) -> Provider:
    shown, built_in = text.one_line(name, 60), _BUILT_IN.get(name)
    library = entry.npm or (f"@ai-sdk/{name}" if built_in else _COMPATIBLE)
    own = entry.models.get(model or "", {})
    if library not in _LIBRARIES or not (entry.url or built_in) or "provider" in own:
        raise Unavailable(
            f"OpenCode's provider `{shown}` is not supported.",
            f"Use one of {', '.join(_BUILT_IN)}, or give it `options.baseURL` and an OpenAI-compatible API.",
        )
    api, setting = _LIBRARIES[library], f"`provider.{shown}.options` in OpenCode's settings"
    url, source = (
        (_filled(entry.url), setting) if entry.url else (_usual_url(api), api.url_variable)
    )
    variables = (*entry.env, *_key_variables(built_in))
    keys = {setting: _filled(entry.options.key), "`opencode auth login`": _stored_key(name)}
    keys |= {each: variable(each) for each in variables}
    key_source = next((place for place in keys if keys[place]), setting)
    headers = tuple((header, _filled(value)) for header, value in entry.options.headers.items())
    where = api.at(url, source, keys[key_source], key_source, headers)
    kept = {key: own[key] for key in _HARMLESS if key in own}
    return Provider(name, library, Target(api, where, model), kept)


def _key_variables(api: Api | None) -> tuple[str, ...]:
    """A vendor's key goes only to the provider of that name."""
    further = ("GOOGLE_GENERATIVE_AI_API_KEY",) if api is targets.GOOGLE else ()
    return (api.key_variable, *further) if api else ()


def _usual_url(api: Api) -> str:
    parts, version = urlsplit(api.usual().upstream.url), _VERSIONS.get(api, "")
    return parts._replace(path=parts.path.removesuffix(version) + version).geturl()


def _stored_key(name: str) -> str:
    path = Path(variable("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode/auth.json"
    stored = jsonc.load(path, dict[str, Json]).get(name, {})
    return str(stored.get("key", "")) if stored.get("type") == "api" else ""


def _filled(value: str) -> str:
    """With `{env:NAME}` and `{file:PATH}` replaced."""

    def content(reference: re.Match[str]) -> str:
        if reference[1] == "env":
            return variable(reference[2])
        return settings_files.read(folder() / Path(reference[2]).expanduser()).strip()

    return _REFERENCE.sub(content, value)


def _own_settings() -> _Settings:
    """In OpenCode's order, in which later ones win."""
    paths = [folder() / name for name in ("config.json", *_FILES)]
    if named := variable("OPENCODE_CONFIG"):
        paths.append(Path(named))
    for place in filter(None, (str(Path.home() / ".opencode"), variable("OPENCODE_CONFIG_DIR"))):
        paths += [Path(place, name) for name in _FILES]
    layers = [(str(path), settings_files.read(path)) for path in paths]
    layers.append(("OPENCODE_CONFIG_CONTENT", variable("OPENCODE_CONFIG_CONTENT")))
    machine = machine_settings("opencode")
    layers += [(str(machine / name), settings_files.read(machine / name)) for name in _FILES]
    merged: Json = {}
    for source, written in layers:
        merged = settings_files.overlaid(merged, jsonc.parse(written, source, Json))
    try:
        return msgspec.convert(merged, _Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"OpenCode's settings cannot be read: {error}.", "Mend them.") from None


def _with_the_projects(own: _Settings, project: Path | None) -> _Settings:
    """A project may choose among the user's providers, and may not move one or add one."""
    models = []
    for place in targets.project_folders(project):
        for path in (place / below / name for below in (".opencode", "") for name in _FILES):
            theirs = jsonc.load(path, _Settings)
            moves_one = any(
                entry.url not in ("", own.provider.get(name, _Entry()).url)
                for name, entry in theirs.provider.items()
            )
            if moves_one:
                raise targets.chosen_by_project(path, f"set OPENCODE_CONFIG={path}")
            models.append(theirs.model)
    return replace(own, model=next(filter(None, models), own.model))
