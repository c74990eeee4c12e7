"""Text from agents and people: decoding it, cutting it, and keeping it from acting on a terminal."""

import codecs
import re

CUT = "…[cut]…"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes announce."""
    for mark, name in _BOMS:
        if start.startswith(mark):
            return name
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8"


def decode(data: bytes) -> str:
    """A file as an editor would show it, whatever saved it."""
    try:
        text = data.decode(encoding_of(data[:4]))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def well_formed(text: str) -> str:
    """Without the lone surrogates that undecodable arguments and file names leave, which JSON cannot hold."""
    return text.encode("utf-8", "replace").decode()


def cut(text: str, limit: int) -> str:
    """Keep the head and the tail, where commands put their summaries, and mark the gap."""
    if len(text) <= limit:
        return text
    half = max(limit - len(CUT), 2) // 2
    return text[:half] + CUT + text[-half:]


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """Safe for a terminal: colour codes go, and other control characters are spelt out."""
    return _ACTIVE.sub(
        lambda found: ascii(found[0])[1:-1], without_colour(text).replace("\r\n", "\n")
    )


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(printable(text[: width * 8]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
