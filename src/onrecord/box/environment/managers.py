"""The user's settings for pip, uv and npm, for a box: where packages come from, and never a credential.

A setting must be recognised to go in. The certificates, constraints and folders of wheels that it names come with it.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from onrecord import limits, text

_PIP = {
    *("index-url", "extra-index-url", "find-links", "no-index", "trusted-host", "cert"),
    *("constraint", "timeout", "default-timeout", "retries", "pre", "prefer-binary"),
    *("only-binary", "no-binary", "disable-pip-version-check"),
}
_UV = {
    *("index", "index-url", "default-index", "extra-index-url", "find-links", "no-index"),
    *("index-strategy", "native-tls", "exclude-newer", "prerelease", "resolution"),
    *("allow-insecure-host", "http-timeout"),
}
_NPM = {
    *("registry", "cafile", "strict-ssl", "legacy-peer-deps", "ignore-scripts", "save-exact"),
    *("save-prefix", "engine-strict", "audit", "fund", "before", "min-release-age"),
    *("minimum-release-age", "omit-lockfile-registry-resolved", "package-lock", "update-notifier"),
}
_BY_PREFIX = {"pip_": _PIP, "uv_": _UV, "npm_config_": _NPM}
_VARIABLES = {
    *("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "YARN_REGISTRY"),
    *("GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOSUMDB"),
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
}
_URL = re.compile(r"(https?://)([^/\s]*@)?([^\s,|]*)")
_TOKEN_IN_URL = re.compile(r"\?|/(?=[^/]*[0-9])(?=[^/]*[A-Za-z])[A-Za-z0-9_]{16,}(/|$)")
_NPM_CREDENTIAL = re.compile(r"_auth|_password|token|keyfile", re.IGNORECASE)


class ManagerSettings(Struct, kw_only=True):
    files: dict[str, str] = {}  # by their paths from the box's HOME
    variables: dict[str, str] = {}
    paths: list[Path] = []  # on this machine, which the settings name
    urls: dict[str, list[str]] = {}  # by setting, as `index-url`
    without_credentials: list[str] = []  # the files and variables that had some


def read() -> ManagerSettings:
    found = ManagerSettings()
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    pip_files = [
        Path("/etc/xdg/pip/pip.conf"),
        Path("/etc/pip.conf"),
        Path.home() / ".pip/pip.conf",
    ]
    pip_files += [settings / "pip/pip.conf", Path(os.environ.get("PIP_CONFIG_FILE") or os.devnull)]
    uv_files = [Path("/etc/uv/uv.toml"), settings / "uv/uv.toml"]
    npm_file = Path(os.environ.get("NPM_CONFIG_USERCONFIG") or Path.home() / ".npmrc")
    if pip := _merged(found, pip_files, _pip_settings):
        found.files[".config/pip/pip.conf"] = "[global]\n" + _assignments(pip)
    if uv := _merged(found, uv_files, _uv_settings):
        import tomlkit

        found.files[".config/uv/uv.toml"] = tomlkit.dumps(uv)
    if npm := _merged(found, [npm_file], _npm_settings):
        found.files[".npmrc"] = _assignments(npm)
    for name, value in sorted(os.environ.items()):
        if (setting := _setting_of(name)) and (kept := _cleaned(found, name, setting, value)):
            found.variables[name] = kept
    return found


def _setting_of(variable: str) -> str | None:
    for prefix, known in _BY_PREFIX.items():
        setting = variable.lower().removeprefix(prefix).replace("_", "-")
        if variable.lower().startswith(prefix) and setting in known:
            return setting
    return variable if variable in _VARIABLES else None


def _merged(
    found: ManagerSettings, files: list[Path], parse: Callable[[str], Iterator[tuple[str, Any]]]
) -> dict[str, Any]:
    """Later files win. A parser gives None as the value of a credential."""
    merged = {}
    for file in files:
        # A file that its own program cannot read is that program's to report.
        with suppress(OSError, ValueError):
            if not file.is_file() or file.stat().st_size > limits.SETTINGS:
                continue
            for setting, value in parse(text.decode(file.read_bytes())):
                if value is None:
                    _note_credential(found, str(file))
                elif (kept := _cleaned(found, str(file), setting, value)) != "":
                    merged[setting] = kept
    return merged


def _pip_settings(written: str) -> Iterator[tuple[str, str]]:
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(written)
    for section in filter(parser.has_section, ("global", "install")):
        for key, value in parser.items(section):
            if (setting := key.replace("_", "-")) in _PIP:
                yield setting, " ".join(value.split())


def _uv_settings(written: str) -> Iterator[tuple[str, Any]]:
    import tomllib

    return ((key, value) for key, value in tomllib.loads(written).items() if key in _UV)


def _npm_settings(written: str) -> Iterator[tuple[str, str | None]]:
    for key, value in re.findall(r"(?m)^[ \t]*([^\s#;=]+)[ \t]*=[ \t]*(.*?)[ \t]*$", written):
        if _NPM_CREDENTIAL.search(key):
            yield key, None
        elif key in _NPM or re.fullmatch(r"@[\w.-]+:registry", key):
            yield key, value.strip("\"'")


def _cleaned(found: ManagerSettings, source: str, setting: str, value: Any) -> Any:
    """A value with no credential in its URLs. Notes the hosts and the paths that it names."""

    def without_credential(url: re.Match[str]) -> str:
        has_token = _TOKEN_IN_URL.search(url[3])
        if url[2] or has_token:
            _note_credential(found, source)
        if has_token:
            return ""
        found.urls.setdefault(setting, []).append(url[1] + url[3])
        return url[1] + url[3]

    if isinstance(value, list):
        return [_cleaned(found, source, setting, item) for item in value]
    if isinstance(value, dict):
        return {key: _cleaned(found, source, setting, item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    words = [os.path.expanduser(word) for word in value.split()]  # noqa: PTH111  # a URL is no Path
    local = (word.removeprefix("file://") for word in words)
    for path in (Path(word) for word in local if word.startswith("/")):
        found.paths.append(path)
        if path.name == "simple":  # an index on disk, whose pages link to a folder beside it
            found.paths += [path.parent / "packages", path.parent / "files"]
    return _URL.sub(without_credential, " ".join(words)).strip()


def _note_credential(found: ManagerSettings, source: str) -> None:
    if source not in found.without_credentials:
        found.without_credentials.append(source)


def _assignments(settings: Mapping[str, str]) -> str:
    return "".join(f"{key} = {value}\n" for key, value in settings.items())
