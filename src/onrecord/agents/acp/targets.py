"""Where an agent's model is: an endpoint from its own settings, or else from the usual variables."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from onrecord.agents import endpoint
from onrecord.box.plan import Upstream
from onrecord.errors import Unavailable


class Api(Struct, frozen=True, kw_only=True):
    """A model API, and the variables in which programs look for it."""

    url_variable: str
    key_variable: str
    model_variable: str
    hosted: str
    header: str = "Authorization"
    prefix: str = "Bearer "

    def at(
        self,
        url: str,
        source: str,
        key: str | None,
        key_source: str,
        headers: endpoint.Headers = (),
    ) -> endpoint.Endpoint:
        """`source` and `key_source` tell the user where the address and the key are set."""
        upstream = Upstream(
            endpoint.checked_url(source, url, self.hosted),
            self.header,
            self.prefix,
            endpoint.checked_key(key_source, key) if key else None,
            endpoint.checked_headers(f"The settings for {source}", headers),
        )
        return endpoint.Endpoint(upstream, source, key_source)

    def usual(self) -> endpoint.Endpoint:
        found = endpoint.first_key(self.key_variable)
        url = (
            endpoint.openai_url()
            if self is OPENAI
            else endpoint.base_url(self.url_variable, self.hosted)
        )
        return self.at(url, self.url_variable, found[1] if found else None, self.key_variable)


OPENAI = Api(
    url_variable="OPENAI_BASE_URL",
    key_variable="OPENAI_API_KEY",
    model_variable="OPENAI_MODEL",
    hosted=endpoint.OPENAI,
)
ANTHROPIC = Api(
    url_variable="ANTHROPIC_BASE_URL",
    key_variable="ANTHROPIC_API_KEY",
    model_variable="ANTHROPIC_MODEL",
    hosted=endpoint.ANTHROPIC,
    header="x-api-key",
    prefix="",
)
GOOGLE = Api(
    url_variable="GOOGLE_GEMINI_BASE_URL",
    key_variable="GEMINI_API_KEY",
    model_variable="GEMINI_MODEL",
    hosted="https://generativelanguage.googleapis.com",
    header="x-goog-api-key",
    prefix="",
)


class Target(Struct, frozen=True):
    api: Api
    endpoint: endpoint.Endpoint
    model: str | None = None

    @property
    def is_hosted(self) -> bool:
        return urlsplit(self.endpoint.upstream.url).hostname == urlsplit(self.api.hosted).hostname

    def checked(self, title: str) -> "Target":
        """Only the user's own server can do without a key."""
        if self.is_hosted and not self.endpoint.upstream.secret:
            raise Unavailable(
                f"{title} has no key.",
                f"Set {self.api.key_variable}, which stays outside the box, "
                f"or {self.api.url_variable} for your own server.",
            )
        return self

    def named_model(self, title: str) -> str:
        """For a program that has no model of its own choice."""
        if self.is_hosted and not self.model:
            raise Unavailable(f"{title} needs a model.", "Name one with --model.")
        return self.model or endpoint.ANY_MODEL


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def usual(model: str | None, *apis: Api) -> Target:
    """The first API whose address is set, since that is a choice against the hosted ones; or else one with a key."""
    addressed = [api for api in apis if variable(api.url_variable)]
    keyed = [api for api in apis if variable(api.key_variable)]
    api = next(iter((*addressed, *keyed, *apis)))
    return Target(api, api.usual(), model or variable(api.model_variable) or None)


def project_folders(project: Path | None) -> Iterator[Path]:
    """Where a program would look for a project's settings: from here, or from its checkout, up to the root."""
    here = Path.cwd()
    start = project if project and not here.is_relative_to(project) else here
    for folder in (start, *start.parents):
        if folder == Path.home():
            return
        yield folder
        if (folder / ".git").exists():
            return


def chosen_by_project(path: Path, remedy: str) -> Unavailable:
    """To obey would give the user's key to whoever wrote the file. To ignore it would send the code elsewhere."""
    return Unavailable(
        f"{path} chooses the model's endpoint, and a project's files do not decide where your key goes.",
        f"If you trust it, {remedy}.",
    )
