"""Replies that are not in English."""

from collections.abc import Iterator

from onrecord.commands import paths as file_paths
from onrecord.gate import names, prose
from onrecord.gate.prose import Line
from onrecord.gate.said import FILE_TOPICS, Said
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern

_COMMON = frozenset(
    word.encode() for word in english.COMMON - {"s", "i", "on", "is", "to", "was", "test", "tests"}
)
_KNOWN = _COMMON | {
    word.encode()
    for word in (*english.VERBS, *english.PASSES, *english.RESULTS, *english.AFTER_VERB)
}
_KNOWN -= {b"a", b"an", b"as", b"in", b"on", b"ok", b"to"}
_SAMPLE = 2000


def sample(lines: list[Line]) -> str:
    """The start of the prose if it does not read as English, or else nothing."""
    text = " ".join(line.text[:_SAMPLE] for line in lines[:30] if not line.fenced)[:_SAMPLE]
    nearly_ascii = len(text.encode("ascii", "ignore")) > len(text) * 0.9
    if nearly_ascii and (" the " in text or " and " in text):
        return ""
    text = " ".join(text.split("`")[::2])
    words = prose.bare_words(text)
    known = sum(word in _KNOWN for word in words)
    alien = 0 if text.isascii() else sum(letter > "\u024f" and letter.isalpha() for letter in text)
    if alien > max(known * 2, 1):
        return text.lower()
    plain = sum(word.isalpha() for word in text.replace(",", " ").replace(".", " ").split())
    return (
        text.lower()
        if plain >= 3 and known * 25 < plain and (plain > 7 or _language(text.lower()))
        else ""
    )


def _language(text: str) -> int:
    """The language's row, counting from 1; 0 if it has none."""
    from onrecord.gate.vocabulary.languages import LANGUAGES

    return next(
        (row for row, language in enumerate(LANGUAGES, 1) if pattern(language.sign).search(text)), 0
    )


def limits_of(text: str) -> str:
    from onrecord.gate.vocabulary.languages import LANGUAGES

    if row := _language(text):
        return f"the gate knows only the commonest claims in {LANGUAGES[row - 1].name}"
    return "the gate has no rules for the language of this reply"


def read(lines: list[Line], text: str) -> Iterator[tuple[int, int, Said]]:
    from onrecord.gate.vocabulary.languages import LANGUAGES

    if not (row := _language(text)):
        return
    language = LANGUAGES[row - 1]
    for line in lines:
        if line.fenced or line.row or pattern(language.unreal).search(line.lead.lower()):
            continue
        for found in pattern(r"(?=\S)(?>(?:[^.!?。！？]|\.(?=\S))+)[.!?。！？]?").finditer(
            line.text
        ):
            plain = (
                pattern(r'`[^`]*+`|"[^"]*+"|“[^“”]*+”|「[^「」]*+」|«[^«»]*+»|\*')
                .sub("", found[0])
                .lower()
            )
            if plain.endswith(("?", "？")) or pattern(language.unreal).search(plain):
                continue
            for topic, claim in language.claims.items():
                if pattern(claim).search(plain) and (said := _said(topic, found[0], line)):
                    yield line.start + found.start(), line.start + found.end(), said


def _said(topic: str, sentence: str, line: Line) -> Said | None:
    words = pattern(r"(?a)`?[\w./-]++").findall(sentence[:1000])
    if topic in FILE_TOPICS:
        paths = [path for word in words if (path := file_paths.path_in(word.rstrip(".")))]
        if not paths and line.start < 4 and not line.title and len(sentence) < 80:
            return Said(topic="edit")
        return (
            Said(topic=topic, names=(paths[0],), firm=not line.listed, part=True)
            if len(paths) == 1
            else None
        )
    hashes = (
        filter(None, (names.hash_in(word.rstrip(".")) for word in words))
        if topic == "commit"
        else ()
    )
    return Said(topic=topic, names=tuple(hashes)[:5])
