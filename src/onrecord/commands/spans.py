"""Commands and paths as they are quoted to a reader."""

from onrecord.text import one_line


def code(text: str, width: int = 70) -> str:
    """Untrusted text as one Markdown code span."""
    inside = one_line(text, width).replace("`", "'")
    return f"`{inside or ' '}`"
