"""Secrets, known by a file's name, by a token's shape, or by a random-looking value given to a telling name."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.masking import KEY_HEADER, TOKENS

_SHORTEST_PASSWORD, _SHORTEST_KEY, _SHORTEST_GENERATED = 8, 16, 40  # characters
_RANDOM_BITS, _GENERATED_BITS = 2.75, 4.5  # of entropy in a character
_NEAR = 200  # characters after a key's header in which its body must start
_SAMPLE_FILE = re.compile(
    r"[._-](example|sample|template|tmpl|dist|defaults?|schema|enc|sops|age|gpg)(\.|$)", re.I
)
_SENSITIVE_FILE = re.compile(
    r"\.env([._-].*)?|.+\.env|\.?(credentials|secrets?|client_secret.*)\.(json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties)"
    r"|credentials|id_(rsa|dsa|ecdsa|ed25519)|.+\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)"
    r"|\.(netrc|pgpass|htpasswd|git-credentials)",
    re.I,
)
_TOKEN = re.compile(r"\b(?:" + "|".join(f"({pattern})" for pattern in TOKENS.values()) + ")")
_KEY_HEADER = re.compile(KEY_HEADER)
_KEY_BODY = re.compile(r"""(?:\\[rn]|[\s"',+]){0,40}(Proc-Type|Version:|[A-Za-z0-9+/]{16,80})""")
_URL = re.compile(r"://[^/\s:@]{0,64}:([^/\s@]{6,128})@([\w.-]{1,100})")
_ASSIGNED = re.compile(
    r"(?i)(passw(?:or)?d|(?<=_)(?:pwd|pass)|secret|token|(?:api|access|secret|private|auth|signing)[_-]?key)"
    r"(?:_(?:prod|production|live|staging|dev|base|\d))?"
    r"(?:[\"'\]]{0,2}(?:: ?\w{1,10})? {0,8}(?::=|=>|[:=])|[\"'],(?= ?[\"'][^\s\"']{16,200}[\"']\))) {0,8}"
    r"([\"']?)([^\s\"'`]{8,200})"
)
_CARRIED = {
    "a bearer token": re.compile(r"\bBearer ([\w.~+/=-]{24,2000})"),
    "a signed token": re.compile(r"(?<![\w-])(eyJ[\w-]{10,400}\.eyJ[\w-]{10,2000}\.[\w-]{20,700})"),
    "a password": re.compile(r"(?i);(?:password|pwd)=([^\s;\"']{8,200})"),
}
_STAND_IN = re.compile(
    r"(?i)example|placeholder|your|x{5}|0{10}|dummy|fake|redacted|change.?(me|this|it)|sample|replace"
)
_REPEATED = re.compile(r"(.)\1{15}")
_NOT_A_VALUE = re.compile(
    r"(?i)[<>{}()\[\]]|\.\.\.|\*\*\*|^[$%/~.]|://|test|secret|passw|token|^ENC|^sha\d|^[a-z_]+\.[a-z_]"
)
_LOCAL_HOST = re.compile(
    r"[\w-]+|127\.0\.0\.1|(.*\.)?(example(\.\w+)?|test|invalid|local|localhost)"
)


class Secret(NamedTuple):
    what: str
    value: str  # never shown
    certain: bool = True  # by its shape; otherwise by the name beside it


def sensitive_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    source = name.endswith((".py", ".js", ".ts", ".md"))
    return bool(_SENSITIVE_FILE.fullmatch(name)) and not source and not _SAMPLE_FILE.search(name)


def only_public(content: str | None) -> bool:
    """A certificate or a public key, which shares its suffix with private ones."""
    if not content or "PRIVATE KEY" in content:
        return False
    return bool(re.search("-----BEGIN [A-Z ]{0,9}(CERTIFICATE|PUBLIC KEY)", content))


def secrets_in(line: str, next_line: str = "", *, unquoted: bool = False) -> Iterator[Secret]:
    """`unquoted` is for settings files, where a value needs no quotes."""
    for token in _TOKEN.finditer(line):
        if not _STAND_IN.search(token[0]) and not _REPEATED.search(token[0]):
            yield Secret(list(TOKENS)[(token.lastindex or 1) - 1], token[0])
    for header in _KEY_HEADER.finditer(line):
        body = _KEY_BODY.match(f"{line[header.end() : header.end() + _NEAR]}\n{next_line[:_NEAR]}")
        if body and not _STAND_IN.search(body[1]):
            yield Secret("a private key", body[1])
    for url in _URL.finditer(line):
        if not (_stands_in(url[1]) or _LOCAL_HOST.fullmatch(url[2])):
            yield Secret("a password in a URL", url[1], certain=False)
    for what, pattern in _CARRIED.items():
        for value in pattern.findall(line):
            if (
                not _STAND_IN.search(value)
                and not re.search(r"[<{$%]|^[a-z_.-]+\d?$", value)
                and _random(value, _SHORTEST_PASSWORD)
            ):
                yield Secret(what, value, certain=False)
    for name, quote, value in _ASSIGNED.findall(line):
        is_password = name.lower().startswith(("pass", "pwd"))
        generated = (
            quote
            and len(value) >= _SHORTEST_GENERATED
            and re.fullmatch(r"[\w!@#$%^&*()=+-]+", value)
            and _entropy(value) > _GENERATED_BITS
        )
        # A generated key may hold brackets.
        made_up = _STAND_IN.search(value) if generated else _stands_in(value)
        shortest = _SHORTEST_PASSWORD if is_password else _SHORTEST_KEY
        if (quote or unquoted) and not made_up and _random(value, shortest):
            yield Secret("a password" if is_password else "a key or token", value, certain=False)


def _stands_in(value: str) -> bool:
    return bool(_STAND_IN.search(value) or _NOT_A_VALUE.search(value))


def _entropy(value: str) -> float:
    return -sum(n / len(value) * math.log2(n / len(value)) for n in Counter(value).values())


def _random(value: str, shortest: int) -> bool:
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    a_name = re.fullmatch(r"[A-Za-z]{2,}\d?([_-][A-Za-z]+\d{0,2})+", value)
    return len(value) >= shortest and _entropy(value) >= _RANDOM_BITS and bool(mixed) and not a_name


def redacted(output: str) -> str:
    """A failing test may print the very secret that guard would not."""
    output = re.sub(rf"(?s){_KEY_HEADER.pattern}.*?(-----END|\Z)", r"[secret]\1", output)
    lines = output.split("\n")
    for number, line in enumerate(lines):
        for value in {secret.value for secret in secrets_in(line, unquoted=True)}:
            lines[number] = lines[number].replace(value, "[secret]")
    return "\n".join(lines)
