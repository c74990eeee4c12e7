"""Telling a name in code from an ordinary word."""

from onrecord.patterns import Pattern, holds_word, words
from onrecord.witness.reading.places import as_path
from onrecord.witness.reading.prose import spell

_NAME = Pattern(r"(?:--?|[@$.#])?[A-Za-z_][\w-]*(?:(?:\.|::|#)[A-Za-z_]\w*){0,4}[?!]?")
_HUMPED = Pattern(
    r"[a-z0-9][A-Z][a-z]|[a-z]{2}[A-Z]|\w_\w|^_\w|^--\w|^[@$]\w|\w{2}(?:\.|::)\w{2}",
    exact_case=True,
)
_BRANDS = words(
    "github gitlab javascript typescript postgresql mysql mongodb graphql openapi macos youtube oauth sqlite nodejs"
    " fastapi websocket websockets node.js next.js vue.js pypi devops iphone linkedin paypal openai dynamodb"
)
KINDS = words(
    "function func fn method class helper variable var constant const field column key property prop attribute param"
    " parameter argument arg flag option setting target script command subcommand endpoint route type struct interface"
    " enum trait hook component table job step rule alias macro test section heading term word module package env"
    " header event status state channel variant"
)


def bare(token: str) -> str:
    """A name without its quotes, its brackets and what stands in them."""
    return spell(token.strip(",;:")).partition("(")[0].strip().removesuffix("'s")


def as_name(token: str) -> str | None:
    """The name that a token spells, if its form shows it to be one: `x`, x(), some_name, someName, --flag."""
    name = bare(token)
    if not _NAME.fullmatch(name) or name.lower() in _BRANDS or as_path(name):
        return None
    marked = token.startswith("`") or (
        "(" in token and not token.startswith("(") and "(s)" not in token
    )
    return name if marked or _HUMPED.search(name) else None


def defines(code: str, name: str) -> bool:
    openings = ("def ", "def self.", "function ", "func ", "fn ", "class ", "const ")
    return any(holds_word(code, opening + name) for opening in openings)


def names_in(text: str) -> list[str]:
    """Every name, quoted text and word in capitals: generous, for excusing a change."""
    found = []
    for token in text.split():
        word = token.strip(",;:()")
        if name := as_name(token) or as_name(word.partition("=")[0]):
            found.append(name)
        elif word.startswith(('"', "`")) or (
            word.isupper() and len(word) > 3 and not text.isupper()
        ):
            found.append(spell(word))
    return found
