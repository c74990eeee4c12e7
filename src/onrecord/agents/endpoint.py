"""Where the model is, how long to put up with its failures, and how to explain them."""

import os
import re
from urllib.parse import urlsplit

from msgspec import Struct

from onrecord import text
from onrecord.box.plan import Upstream
from onrecord.errors import BadInput

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api/codex"

FILTERED = "The endpoint's content filter withheld the reply. Reword the request."
BUSY = (429, 503, 529)
_REFUSED = (401, 403)
_LONGEST_WAIT = 300  # seconds; a server that asks for more has refused
_TIMEOUT = "ONRECORD_MODEL_TIMEOUT"


class Endpoint(Struct, frozen=True):
    upstream: Upstream
    url_variable: str
    credential: str  # where the credential came from, or where one should go

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self.upstream.secret,) if self.upstream.secret else ()

    @property
    def place(self) -> str:
        """The address without its path, user or query, any of which may hold a secret."""
        parts = urlsplit(self.upstream.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def failure(self, status: int | None, detail: str = "") -> str:
        for secret in self.secrets:  # an endpoint may quote the key that it refuses
            detail = detail.replace(secret, "[key]") if len(secret) >= 8 else detail
        said = f" ({text.one_line(detail, 300).rstrip('.')})" if detail.strip() else ""
        model = f"The model at {self.place}"
        if status is None:
            return f"{model} could not be reached{said}. Check {self.url_variable} and the network."
        if status in _REFUSED:
            return (
                f"{model} refused the credential with HTTP {status}{said}. Check {self.credential}."
            )
        if status in BUSY:
            return f"{model} is busy or over its limit: HTTP {status}{said}. Try again later."
        if status >= 500:
            return f"{model} failed with HTTP {status}{said}. Try again later, or check {self.url_variable}."
        return (
            f"{model} answered HTTP {status}{said}. Check the model's name and {self.url_variable}."
        )

    def gives_up(
        self, failures: int, status: int | None, detail: str, wait: float, has_answered: bool
    ) -> str | None:
        """Why a request that has failed this often is not to be tried again after `wait` seconds, if it is not."""
        if wait > _LONGEST_WAIT:
            return self.failure(status, f"it asks for a wait of {wait:,.0f} seconds. {detail}")
        spent = "insufficient_quota" in detail
        return (
            self.failure(status, detail)
            if spent or failures > retries(status, has_answered)
            else None
        )

    def silence(self, seconds: float) -> str:
        return (
            f"The model at {self.place} did not answer within {seconds:g} seconds. "
            f"Check {self.url_variable}, or raise {_TIMEOUT} for a slow model."
        )


def retries(status: int | None, has_answered: bool) -> int:
    """How often one request may be tried again. A model that has never worked is probably set up wrongly."""
    if status in BUSY:
        return 8
    if status is not None and status < 500 and status != 408:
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


def first_key(*variables: str) -> tuple[str, str] | None:
    """The first of these variables that is set, and its value."""
    for name in variables:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise BadInput(f"{name} holds a character that no key has.", "Set it again.")
            return name, key
    return None


def fields(variable: str) -> tuple[tuple[str, str], ...]:
    """Headers, one `Name: value` a line."""
    lines = [line.strip() for line in os.environ.get(variable, "").splitlines() if line.strip()]
    if not all(re.fullmatch(r"[A-Za-z0-9_-]+ *:[\t -~]*", line) for line in lines):
        raise BadInput(
            f"{variable} holds a line that is no header.", "Write one `Name: value` a line."
        )
    return tuple(
        (name.strip(), value.strip()) for name, _, value in (line.partition(":") for line in lines)
    )


def base_url(variable: str, default: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/") or default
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
            f"{variable} is not an http or https address.",
            f"Set it to one like {default}, or unset it.",
        )
    return url


def openai_url(default: str = OPENAI) -> str:
    """OPENAI_BASE_URL. A bare host gets /v1; any other path is the server's own choice."""
    url = base_url("OPENAI_BASE_URL", default)
    parts = urlsplit(url)
    return parts._replace(path=parts.path.rstrip("/") or "/v1").geturl()
