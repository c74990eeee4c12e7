"""Tokens and keys that are known by their shape, and keeping them out of what is stored."""

import functools
import re
from typing import Any

MASK = "[secret]"

# Every pattern starts at a fixed prefix and has a bounded length, so a scan is linear.
TOKENS = {
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}",
    "a GitLab token": r"glpat-[\w-]{20,100}",
    "an Anthropic key": r"sk-ant-[\w-]{20,255}",
    "an OpenAI key": r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,255}|sk-[A-Za-z0-9]{32,100}",
    "a Slack token": r"(?:xox[abeprs]|xapp)-\d[\w-]{15,255}|hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/\w{20,40}",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{32,100}",
    "a Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{24,40}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{50,400}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,40}\b",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64}",
    "a Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "a Docker token": r"dckr_pat_[\w-]{27,60}",
    "a Groq key": r"gsk_[A-Za-z0-9]{48,60}",
    "an xAI key": r"xai-[A-Za-z0-9]{60,100}",
    "a Vault token": r"hv[sb]\.[A-Za-z0-9][\w-]{80,300}",
    "a Databricks token": r"dapi[a-f0-9]{32}\b",
    "a Linear key": r"lin_api_[A-Za-z0-9]{40}",
    "a Twilio key": r"SK[a-f0-9]{32}\b",
    "a Telegram token": r"\d{8,10}:AA[\w-]{33}",
    "a Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d{17,20}/[\w-]{60,80}",
    "an age key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "an Azure storage key": r"AccountKey=[A-Za-z0-9+/]{80,90}",
}
# Every token holds one of these. Looking for them costs less than compiling the shapes, for which a hook has no time.
_MARKS = (
    *("AKIA", "ASIA", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    *("_pat_", "glpat-", "sk-", "xox", "xapp-", "hooks.slack", "k_live_"),
    *("whsec_", "AIza", "GOCSPX-", "npm_", "pypi-", "hf_", "SG."),
    *("_v1_", "shp", "gsk_", "xai-", "hvs.", "hvb.", "dapi"),
    *("lin_api_", "SK", ":AA", "/webhooks/", "AGE-SECRET", "AccountKey="),
)
KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

# These prefixes also end ordinary words, as in "task-", so they count only where a word can begin.
_COMMON_PREFIX = ("an OpenAI key", "a Twilio key", "a Databricks token", "a Telegram token")
# A word also begins after an escape or a colour code.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\d\[]m))"
# A key's lines may be quoted, or marked as in a diff.
_KEY_LINE = r"""(?>(?:\\[rn]|[\s"',+-]){1,40})(?:[A-Za-z0-9+/=]{4,8192}+|…\[cut\]…)"""
_KEY_LINES = rf"(?:\s+(?:Proc-Type|DEK-Info|Version|Comment): .{{0,80}})*(?:{_KEY_LINE}(?:…\[cut\]…[\w+/=*]*)?)+"
_KEY_END = r"""(…\[cut\]…)([\w+/=*\s\\"',-]{1,16384}?)(?=-----END [A-Z ]{0,20}PRIVATE KEY)"""  # its header was cut
_WORD_CHARACTERS = r"[\w+/=.~:-]"
_LONG_WORD = r"\S{20,}"  # no token is shorter or holds a space, and these are quick to find
_LONGEST_WORD = 1024
_SHORTEST_SECRET_WORD = 12


@functools.cache
def _tokens() -> re.Pattern[str]:
    shapes = (
        f"{_WORD_START}(?:{shape})" if what in _COMMON_PREFIX else shape
        for what, shape in TOKENS.items()
    )
    return re.compile("|".join(shapes))


def mask(text: str) -> str:
    """Unlike guard, it spares no placeholder: masking one costs little, and accuses nobody."""
    if "PRIVATE KEY" in text:
        text = re.sub(f"({KEY_HEADER})({_KEY_LINES})", _masked_key, text)
        text = re.sub(_KEY_END, _masked_key, text)
    if not _may_hold_a_token(" ".join(re.findall(_LONG_WORD, text))):
        return text
    return re.sub(_LONG_WORD, lambda word: _tokens().sub(MASK, word[0]), text)


def mask_bytes(data: bytes) -> bytes:
    return mask(data.decode("latin-1")).encode("latin-1")


def mask_within(value: Any) -> Any:
    """Mask every string of a value that is made of JSON's types."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {mask_within(key): mask_within(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [mask_within(each) for each in value]
    return value


def split_word(text: str, at: int) -> tuple[int, int]:
    """How many characters on each side of a cut belong to what may be a secret. Half of one has no shape to find."""
    start = max(at - _LONGEST_WORD, 0)
    word = re.compile(f"{_WORD_CHARACTERS}*")
    before, after = (
        found[0] if (found := word.match(side)) else ""
        for side in (text[start:at][::-1], text[at : at + _LONGEST_WORD])
    )
    if not (before and after):
        return 0, 0
    whole, middle = before[::-1] + after, len(before)
    if _may_hold_a_token(whole):
        for token in _tokens().finditer(whole):
            if token.start() < middle < token.end():
                return middle - token.start(), token.end() - middle
    # A value from the user's environment has no known shape, but nearly always mixes letters and digits.
    is_mixed = re.search(r"\d", whole) and re.search("[A-Za-z]", whole)
    if is_mixed and len(whole) >= _SHORTEST_SECRET_WORD:
        return len(before), len(after)
    return 0, 0


def _may_hold_a_token(words: str) -> bool:
    return bool(words) and any(map(words.__contains__, _MARKS))


def _masked_key(found: re.Match[str]) -> str:
    """Line for line, so that a diff keeps its shape. Words after a header alone are not a key."""
    body = found[2]
    if not re.search("[A-Za-z0-9+/*]{16}", body):
        return found[0]
    return found[1] + re.sub(r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{3,}", MASK, body)
