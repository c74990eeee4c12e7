"""Where the model is, how long to put up with its failures, and how to explain them."""

import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from msgspec import Struct

from onrecord import text
from onrecord.box.plan import Upstream
from onrecord.errors import BadInput, Unavailable

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api/codex"

PLAN_PREFIX = "sk-ant-oat"  # a Claude subscription's token, in whichever variable it is put

FILTERED = "The endpoint's content filter withheld the reply. Reword the request."
BUSY = (429, 503, 529)
_REFUSED = (401, 403)
_PASSING = (408, 409)  # client errors that the vendors' own libraries try again
_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(credits?|quota|balance|funds)|quota exceeded\. check",
    re.IGNORECASE,
)
LONGEST_WAIT = 300  # seconds; a server that asks for more has refused
_TIMEOUT = "ONRECORD_MODEL_TIMEOUT"
_SHORTEST_MASKED_KEY = 8  # a shorter one would match innocent text
_SHORTEST_ISSUED_KEY = 20  # a shorter one is a placeholder, as local model servers take
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")

# The counts in a response of Anthropic's API, which add up to its tokens.
TOKEN_COUNTS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)
ANY_MODEL = "default"  # a name that a server with one model accepts
Headers = tuple[tuple[str, str], ...]


class Route(Struct, frozen=True):
    """Where requests go, and in whose name. It holds no secret."""

    place: str
    credential: str | None  # where that comes from
    subscription: bool = False  # one person's plan, which may serve nobody else

    def __str__(self) -> str:
        return f"{self.place}, with {self.credential or 'no key'}"


class Endpoint(Struct, frozen=True):
    upstream: Upstream
    url_variable: str
    credential: str  # where the credential came from, or where one should go
    subscription: bool = False

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.upstream.secrets

    @property
    def place(self) -> str:
        return place_of(self.upstream.url)

    @property
    def route(self) -> Route:
        return Route(self.place, self.credential if self.secrets else None, self._is_plan)

    @property
    def _is_plan(self) -> bool:
        return self.subscription or any(key.startswith(PLAN_PREFIX) for key in self.secrets)

    def check(self) -> None:
        """Refuse what must not or cannot be done, before anything is sent."""
        from onrecord.box.net import dial

        url, variables = urlsplit(self.upstream.url), self.upstream.variables
        host = url.hostname or ""
        is_vendor = self.place in (ANTHROPIC, place_of(CHATGPT))
        if self._is_plan and not (is_vendor or _is_this_machine(host)):
            raise Unavailable(
                f"{self.url_variable} leads to {self.place}, and a subscription's token goes only to its vendor.",
                f"Use that endpoint's own key in place of {self.credential}.",
            )
        proxy = dial.outer_proxy(url.scheme, host, dial.port_of(url), variables)
        if proxy and proxy.scheme not in ("http", "https"):
            raise Unavailable(
                f"{url.scheme.upper()}_PROXY names a {proxy.scheme}:// proxy, which onrecord cannot use.",
                "Name an http:// or https:// proxy.",
            )
        if variables.get(certificate := dial.CLIENT_CERTIFICATE[0]):
            try:
                dial.tls_context(variables=variables)
            except OSError as error:
                raise BadInput(
                    f"The certificate in {certificate} cannot be used: {error.strerror or error}.",
                    "Check that file, its key and its passphrase.",
                ) from None

    def refuse_key_in(self, what: str, content: str) -> None:
        """Refuse something that is bound for a box, if it holds the key in use."""
        if any(len(key) >= _SHORTEST_ISSUED_KEY and key in content for key in self.secrets):
            raise BadInput(
                f"{what} holds the model's key ({self.credential}), which stays outside a box.",
                "Leave it out, or give it a key of its own.",
            )

    def failure(self, status: int | None, detail: str = "") -> str:
        """What went wrong, and the next step. With no status, the endpoint was not reached."""
        for secret in self.secrets:  # an endpoint may quote the key that it refuses
            if len(secret) >= _SHORTEST_MASKED_KEY:
                detail = detail.replace(secret, "[key]")
        said = f" ({text.one_line(detail, 300).rstrip('.')})" if detail.strip() else ""
        model = f"The model at {self.place}"
        if status is None:
            return f"{model} could not be reached{said}. Check {self.url_variable} and the network."
        if status == 402 or _NO_CREDIT.search(detail):
            return (
                f"{model} says that the account has no credit left: HTTP {status}{said}. "
                f"Add credit or raise the spending limit for {self.credential}."
            )
        if status in _REFUSED:
            return (
                f"{model} refused the credential with HTTP {status}{said}. Check {self.credential}."
            )
        if status in BUSY:
            return f"{model} is busy or over its limit: HTTP {status}{said}. Try again later."
        if status >= 500 or status in _PASSING:
            return f"{model} failed with HTTP {status}{said}. Try again later, or check {self.url_variable}."
        return (
            f"{model} answered HTTP {status}{said}. Check the model's name and {self.url_variable}."
        )

    def gives_up(
        self, failures: int, status: int | None, detail: str, wait: float, has_answered: bool
    ) -> str | None:
        """Why a request that has failed this often is not to be tried again after `wait` seconds, if it is not."""
        if wait > LONGEST_WAIT:
            return self.failure(status, f"it asks for a wait of {wait:,.0f} seconds. {detail}")
        if _NO_CREDIT.search(detail) or failures > retries(status, has_answered):
            return self.failure(status, detail)
        return None

    def silence(self, seconds: float) -> str:
        return (
            f"The model at {self.place} did not answer within {seconds:g} seconds. "
            f"Check {self.url_variable}, or raise {_TIMEOUT} for a slow model."
        )


def place_of(url: str) -> str:
    """An address without its path, user or query, any of which may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _is_this_machine(host: str) -> bool:
    return host in ("localhost", "127.0.0.1", "::1")


def retries(status: int | None, has_answered: bool) -> int:
    """How often one request may be tried again. A model that has never worked is probably set up wrongly."""
    if status in BUSY:
        return 8
    if status is not None and status < 500 and status not in _PASSING:
        return 0
    return 4 if has_answered else 2


def backoff(failures: int) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(0.25 * 2.0**failures, 30)


def timeout() -> float:
    """Seconds that a model may take to begin its first answer."""
    return number(_TIMEOUT, 90)


def number(variable: str, default: int) -> float:
    given = os.environ.get(variable) or str(default)
    if not given.replace(".", "", 1).isdecimal() or not 0 < float(given) <= 1_000_000:
        raise BadInput(
            f"{variable} is {text.one_line(given, 40)!r}.",
            f"Set it to a number, such as {default}.",
        )
    return float(given)


def first_key(*variables: str, env: Mapping[str, str] = os.environ) -> tuple[str, str] | None:
    """The first of these variables that is set, and its value."""
    for name in variables:
        if key := env.get(name, "").strip():
            return name, checked_key(name, key)
    return None


def checked_key(source: str, key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{source} holds a character that no key has.", "Set it again.")
    return key


def fields(variable: str, env: Mapping[str, str] = os.environ) -> Headers:
    """The headers in a variable, one `Name: value` a line."""
    lines = [line.partition(":") for line in env.get(variable, "").splitlines() if line.strip()]
    if not all(colon for _, colon, _ in lines):
        raise BadInput(
            f"{variable} holds a line that is no header.", "Write one `Name: value` a line."
        )
    return checked_headers(variable, ((name.strip(), value.strip()) for name, _, value in lines))


def checked_headers(source: str, given: Iterable[tuple[str, str]]) -> Headers:
    headers = tuple(given)
    for name, value in headers:
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise BadInput(
                f"{source} holds a header that cannot be sent.", "Use plain ASCII, on one line."
            )
    return headers


def base_url(variable: str, default: str, env: Mapping[str, str] = os.environ) -> str:
    return checked_url(variable, env.get(variable, "").strip().rstrip("/") or default, default)


def checked_url(source: str, url: str, example: str) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        valid = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and " " not in url
        )
    except ValueError:
        valid = False
    if not (valid and url.isascii() and url.isprintable()):
        raise BadInput(
            f"{source} is not an http or https address.",
            f"Set it to one like {example}, or unset it.",
        )
    return url


def openai_url(default: str = OPENAI, env: Mapping[str, str] = os.environ) -> str:
    """OPENAI_BASE_URL. A bare host gets /v1; any other path is the server's own choice."""
    url = base_url("OPENAI_BASE_URL", default, env)
    parts = urlsplit(url)
    return parts._replace(path=parts.path.rstrip("/") or "/v1").geturl()
