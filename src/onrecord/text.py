"""Text from agents and people: decoding it, cutting it, and keeping it from acting on a terminal."""

import io
import json
import re

from onrecord import masking

CUT = "…[cut]…"
_CENT = 0.01

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a BOM, and any line ends. A bad byte spoils only itself."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()


def well_formed(text: str) -> str:
    """Without the lone surrogates that undecodable arguments and file names leave, which JSON cannot hold."""
    return text.encode("utf-8", "replace").decode()


def cut(text: str, limit: int) -> str:
    """Keep the head and the tail, where commands put their summaries, and mark the gap.

    What may be a secret, and would be split, is starred out.
    """
    if len(text) <= limit:
        return text
    half = max(limit - len(CUT), 2) // 2
    head = min(masking.split_word(text, half)[0], half)
    tail = min(masking.split_word(text, len(text) - half)[1], half)
    return text[: half - head] + "*" * head + CUT + "*" * tail + text[len(text) - half + tail :]


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """Safe for a terminal: colour codes go, and other control characters are spelt out."""
    return _ACTIVE.sub(
        lambda found: ascii(found[0])[1:-1], without_colour(text).replace("\r\n", "\n")
    )


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(printable(text[: width * 8]).split())
    if len(line) > width:
        line = masking.mask(line)  # before a token is cut out of its shape
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spent(tokens: int, cost: float | None) -> str:
    """`cost` is in US dollars."""
    if not tokens:
        return ""
    if cost is None:
        return count(tokens, "token")
    price = f"${cost:,.2f}" if cost >= _CENT else f"${cost:.4f}"
    return f"{count(tokens, 'token')} {price}"


def figure(number: float) -> str:
    """With as many digits as tell it from every other number, and no more."""
    return repr(number).removesuffix(".0")
