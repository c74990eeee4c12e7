"""Text as the model sees it: words, pairs of words and their setting. Training and reading share this file.

Names that differ between projects become placeholders, such as `<file>`. Chinese, Japanese and Korean are read one
character at a time. Any change here needs the weights to be trained again.
"""

import re
from functools import lru_cache
from itertools import combinations, groupby, pairwise

from onrecord.gate.reader.kinds import KINDS
from onrecord.gate.reader.sentences import Sentence, Shape
from onrecord.gate.reading import Asked
from onrecord.patterns import pattern

LONGEST = 1500  # characters of a sentence that are read
EVERY_REQUEST = "ask:"  # the feature that carries the bias
_REQUEST = 300  # characters of a request that are read
_STEM = 5  # letters that stand for a longer word, whatever its ending
_CONTEXT = 14  # words of a heading, a lead-in or the sentence before
_SHORT = 6  # words in a sentence that leans on its lead-in for its meaning
_FIRST_SYLLABIC, _PAST_SYLLABIC = "\u3040", "\ud7b0"
_LONGEST_KIND = 5  # characters of a syllabic word that has a kind

_TOKEN = (
    r"`[^`]*+`|\"[^\"]*+\"|“[^“”]*+”|https?://[^\s)>]++|#\d++"
    r"|[a-z0-9_à-ɏа-џ]++(?>(?:[./'-][a-z0-9_à-ɏа-џ]++)*)|[\u0370-\u06ff]++|[^\s*\ufe0f\[\]]"
)
# The same for ASCII alone. Every hook is a new process, and wide classes of characters are slow to compile.
_ASCII_TOKEN = r"`[^`]*+`|\"[^\"]*+\"|https?://[^\s)>]++|#\d++|\w++(?>(?:[./'-]\w++)*)|[^\s*\[\]]"
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,40}")
_SPELLINGS = {"✓": "✅", "✔": "✅", "☑": "✅", "：": ":", "，": ",", "。": ".", "？": "?", "–": "—"}
_COMMANDS = (
    ("<lint>", ("diff --check", "sh -n ")),
    ("<git>", ("git ", "gh ")),
    ("<test>", ("test", "spec", "jest", "e2e")),
    ("<lint>", ("lint", "build", "check", "tsc", "fmt", "vet", "clippy", "mypy", "ruff", "format")),
    (
        "<lint>",
        ("verify", "validate", "run ci", "make ci", "pre-commit", "prek", "biome", "prettier"),
    ),
)


def words_of(text: str) -> list[str]:
    text = text[:LONGEST].lower().replace("’", "'")
    tokens = pattern(_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    if "/" in text:
        tokens = _apart(tokens)
    return [token if token.isalpha() else _placeholder(token) for token in tokens]


def _apart(tokens: list[str]) -> list[str]:
    """Split lists such as "ruff/black/mypy", which look like paths."""
    found = []
    for token in tokens:
        parts = token.split("/") if "/" in token else []
        if parts and all(map(str.isalpha, parts)) and not KINDS.keys().isdisjoint(parts):
            found += parts
        else:
            found.append(token)
    return found


@lru_cache(maxsize=4096)
def _placeholder(token: str) -> str:
    if len(token) == 1 and not token.isdigit():
        return _SPELLINGS.get(token, token)
    if token[0] == "`":
        return _code(token.strip("`"))
    if token[0] in '"“':
        return "<quote>"
    if token[0] == "#":
        return "<issue>"
    if "://" in token:
        return next((f"<{part}>" for part in ("pull", "commit") if f"/{part}/" in token), "<url>")
    if _HASH.fullmatch(token):
        return "<hash>"
    if token[0].isdigit():
        return _number(token)
    if "." in token:
        return "<file>"
    return "<code>" if "_" in token else token


def _number(token: str) -> str:
    part, slash, whole = token.partition("/")
    if slash:
        return "<all>" if part == whole else "<ratio>"
    if token == "0":
        return token
    return "<number>" if token.isdigit() else "<measure>"


def _code(span: str) -> str:
    if _HASH.fullmatch(span):
        return "<hash>"
    if span.startswith("origin"):
        return "origin"
    if " " not in span and ("." in span or "/" in span):
        return "<test>" if span.startswith("./") and "test" in span else "<file>"
    for name, signs in _COMMANDS:
        if any(sign in span for sign in signs) and (" " in span or "_" not in span):
            return name
    return "<command>" if " " in span else "<code>"


def kinds_of(words: list[str]) -> list[str]:
    """The outline of a sentence: the kinds of its words, in order."""
    if _is_syllabic(words):
        runs = range(1, _LONGEST_KIND + 1)
        words = ["".join(words[at : at + size]) for at in range(len(words)) for size in runs]
    return [kind for kind, _ in groupby(filter(None, map(KINDS.get, words)))]


def _is_syllabic(words: list[str]) -> bool:
    if all(map(str.isascii, words)):
        return False
    return any(_FIRST_SYLLABIC <= word < _PAST_SYLLABIC for word in words)


def of_sentence(
    sentence: Sentence, words: list[str], kinds: list[str], place: int, asked: Asked
) -> set[str]:
    """`place` is the sentence's number in the reply."""
    found = _of_words(words)
    present = sorted(set(kinds))
    found.update(present)
    found.update(map("+".join, combinations(present, 2)))
    found.update(map(">".join, pairwise(["^", *kinds, "$"])))
    found.update(map(">".join, zip(["^", *kinds], kinds, [*kinds[1:], "$"], strict=False)))
    opening = KINDS.get(words[0], words[0]) if words else ""
    found.add(f"is:{sentence.shape} {len(words).bit_length()}")
    found.add(f"opens:{sentence.shape} {opening}")
    found.add(f"at:{place.bit_length()}")
    found.update((f"asked:{asked} {sentence.shape}", f"asked:{asked} opens {opening}"))
    found.update(f"asked:{asked} {kind}" for kind in present)
    if place == 0:
        found.update(f"first:{each}" for each in (opening, *present))
    found.update(_context("head:", sentence.heading)[0])
    if sentence.lead:
        lead_words, lead_kinds = _context("lead:", sentence.lead)
        found.update(lead_words)
        if sentence.shape is not Shape.PROSE or len(words) <= _SHORT:
            found.update(f"{kind} under {lead}" for kind in present for lead in lead_kinds)
            found.update(f"{opening} after {lead}" for lead in lead_kinds)
    return found


def _of_words(words: list[str]) -> set[str]:
    """Each word, its stem, and its pair with the next."""
    found = set(words)
    found.update([word[:_STEM] + "~" for word in words if len(word) > _STEM and word[0] != "<"])
    found.update(map(" ".join, pairwise(["^", *words, "$"])))
    general = [KINDS.get(word, word) for word in words]
    found.update(map(" ".join, pairwise(["^", *general, "$"])))
    if _is_syllabic(words):
        found.update(map("".join, zip(words, words[1:], words[2:], strict=False)))
    return found


@lru_cache(maxsize=256)
def _context(prefix: str, text: str) -> tuple[list[str], set[str]]:
    """The features of a heading or a lead-in, and the kinds of its words."""
    words = words_of(text)[-_CONTEXT:]
    kinds = set(kinds_of(words))
    return [prefix + each for each in (*words, *kinds)], kinds


def of_request(request: str) -> set[str]:
    words = words_of(request.lstrip()[:_REQUEST])
    opening = words[:_CONTEXT]
    found = {EVERY_REQUEST, f"ask:size {len(words).bit_length()}"}
    found.update(["ask:" + word for word in words])
    found.update([f"ask:{word[:_STEM]}~" for word in opening])
    found.update([f"ask:{first} {second}" for first, second in pairwise(["^", *opening, "$"])])
    return found
