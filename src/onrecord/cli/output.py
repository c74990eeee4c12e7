"""Printing. Whatever an agent or a project wrote is made harmless here, before colour is added."""

import os
import shutil
import sys

import click
import msgspec

from onrecord import text

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")

_TONES = {
    "green": "accept done pass PASS backed keep holds ok met confirmed",
    "red": "reject failed fail error BLOCK replaced missing contradicted stale timeout lost refused unenforced"
    " denied killed",
    "yellow": "review WARN INSUFFICIENT_GROUND_TRUTH unchecked stopped unknown refine unmet blocked paused proposed",
}
_COLOURS = {word: colour for colour, words in _TONES.items() for word in words.split()}
_CONTINUED = "\n    "
_ESCAPED_C1 = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class Styled(str):
    """Text that is already safe, and may hold our own colour codes."""


def styled(
    words: str, colour: str | None = None, *, bold: bool = False, dim: bool = False
) -> Styled:
    return Styled(
        words and click.style(text.printable(words), fg=colour, bold=bold or None, dim=dim or None)
    )


def toned(word: str, width: int = 0) -> Styled:
    """An outcome, verdict or status in its colour."""
    return styled(word.ljust(width), _COLOURS.get(word), bold=True)


def line(*parts: str, err: bool = False) -> None:
    """Print the parts with spaces between them. Colour reaches a terminal only.

    Only the first part can begin a line, so that a name or a reason cannot pass for a line of ours.
    """
    first, *later = map(_safe, parts or ("",))
    safe = " ".join([first, *(part.replace("\n", _CONTINUED) for part in later)])
    safe = safe if parts and parts[-1] else safe.rstrip(" ")
    click.echo(safe, err=err, color=False if os.environ.get("NO_COLOR") else None)


def flowing(*parts: str, indent: int = 0, hang: int = 2) -> None:
    """A line that breaks between words at a terminal's edge, `hang` further in. In a pipe it stays one line."""
    said = " ".join(map(_safe, filter(None, parts))).replace("\n", " ").rstrip()
    width = room()
    if width is None:
        line(Styled((" " * indent + said).rstrip()))
        return
    first, *words = said.split(" ")
    row = " " * indent + first
    for word in words:
        if len(click.unstyle(f"{row} {word}")) > width and row.strip():
            line(Styled(row))
            row = " " * (indent + hang) + word
        else:
            row += f" {word}"
    line(Styled(row.rstrip()))


def room() -> int | None:
    """The terminal's width. None for a pipe or a file."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _safe(part: str) -> str:
    return part if isinstance(part, Styled) else text.printable(part)


def heading(title: str, *more: str) -> None:
    line()
    flowing(styled(title, bold=True), *more)


def patch_line(written: str) -> Styled:
    """In source, a colour code is content like any other, so it is spelt out."""
    written = written.replace("\x1b", "\\x1b")
    return styled(written, _PATCH_COLOURS.get(written[:1]), bold=written.startswith("diff "))


def emit_json(value: object) -> None:
    data = msgspec.json.encode(value)
    if sys.stdout.isatty():  # JSON leaves C1 controls unescaped
        data = data.decode().translate(_ESCAPED_C1).encode()
    sys.stdout.flush()
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()
