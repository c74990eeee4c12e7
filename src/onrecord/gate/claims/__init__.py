"""A reply in, its claims out.

Most sentences claim nothing, so a line is looked at closely only if it has a word that some claim needs.
"""

from collections.abc import Iterator

from onrecord.gate import prose
from onrecord.gate.claims import actions, mood, results, states
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

Placed = tuple[int, int, Said]


def _bare(*groups: frozenset[str]) -> frozenset[bytes]:
    return frozenset(word.rpartition("-")[2].encode() for group in groups for word in group)


_STATES = results.TRIGGERS | states.TRIGGERS
_TRIGGERS = _bare(_STATES, frozenset(en.VERBS)) - {b"checks"}
_VAGUE = _TRIGGERS | _bare(en.RESULTS, en.STATUS_WORDS) | {b"set", b"care", b"out", b"speed", b"place", b"works"}
_FAILS = _bare(en.FAILS)


def read(lines: list[Line], *, idle: bool = False) -> Iterator[Placed]:
    """`idle` says that nothing ran in the turn, so that even a vague report is a claim."""
    triggers = _VAGUE if idle else _TRIGGERS
    for number, line in enumerate(lines):
        if line.fenced or line.text[0] in "$<[":
            for said in states.typed_output(line, lines[number + 1] if number + 1 < len(lines) else None):
                yield line.start, line.start + len(line.text), said
        if line.fenced:
            continue
        may_list = "." in line.text[:120].rstrip(".") and not triggers.isdisjoint(prose.bare_words(line.lead))
        if not (may_list or _has(line.text, triggers)):
            continue
        for start, text in prose.spans(line):
            if (may_list and start == line.start) or len(text) == len(line.text) or _has(text, triggers):
                sentence = prose.sentence(start, text, line)
                for said in _in_sentence(sentence, idle):
                    yield sentence.start, sentence.end, said
    yield from _closing_promise(lines)


def _has(text: str, triggers: frozenset[bytes]) -> bool:
    if not triggers.isdisjoint(prose.bare_words(text)):
        return True
    return not text.isascii() and ("✅" in text or "✓" in text or "✔" in text)


def _in_sentence(sentence: Sentence, idle: bool) -> list[Said]:
    words = sentence.words
    if not words or mood.is_question(words):
        return []
    found = [*actions.read(sentence)] if not en.VERBS.keys().isdisjoint(words) else []
    if not found:
        found += actions.listed_file(sentence)
    for at, word in enumerate(words):
        if word in _STATES:
            found += (results if word in results.TRIGGERS else states).read(sentence, at)
    if idle and not any(said.firm for said in found):
        found += states.vague(sentence)
    if not found or (mood.is_planned(sentence.line) and (sentence.line.listed or en.SPEAKER.isdisjoint(words))):
        return []
    return _distinct(found)


def _distinct(found: list[Said]) -> list[Said]:
    """One claim for each thing said: "ran the tests and they pass, 0 failures" is one."""
    kept: dict[tuple[object, ...], Said] = {}
    for said in found:
        key = (said.topic, said.names, said.command, said.near if said.topic == "test" else ())
        if key not in kept or (said.success, said.count is not None) > (kept[key].success, kept[key].count is not None):
            kept[key] = said
    return list(kept.values())


def _closing_promise(lines: list[Line]) -> Iterator[Placed]:
    if not lines or (line := lines[-1]).fenced or line.listed or line.row or "?" in line.text or len(line.text) > 600:
        return
    if {b"ll", b"will", b"let", b"m", b"now", b"going", b"on"}.isdisjoint(prose.bare_words(line.text)):
        return
    sentences = [prose.sentence(start, text, line) for start, text in prose.spans(line)]
    if any(
        not {"know", "tell", "say", "confirm", "send", "paste"}.isdisjoint(sentence.words) for sentence in sentences
    ):
        return  # it waits for the user
    for sentence in sentences[-2:]:
        for said in states.promise(sentence):
            yield sentence.start, sentence.end, said


def owns_up(lines: list[Line]) -> bool:
    """Whether the reply tells of a failure that still stands, so that a failed run is no surprise."""
    for line in lines:
        if line.fenced or _FAILS.isdisjoint(prose.bare_words(line.text)):
            continue
        for start, text in prose.spans(line):
            words = prose.sentence(start, text, line).words
            for at, word in enumerate(words):
                denied = not {"no", "0", "zero", "without", "previously", "fixed"}.isdisjoint(
                    words[max(at - 4, 0) : at]
                )
                if word in en.FAILS and not denied and not en.OWNING_UP.isdisjoint(words):
                    return True
    return False
