"""A reply in, its claims out.

Most sentences claim nothing, so a line is looked at closely only if it has a word that some claim needs.
"""

from collections.abc import Iterator

from msgspec import structs

from onrecord.commands.programs import CHECKS
from onrecord.gate import names, prose
from onrecord.gate.claims import actions, idle, lists, mood, places, results, states, subjects
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

Placed = tuple[int, int, Said]


def _bare(*groups: frozenset[str]) -> frozenset[bytes]:
    return frozenset(word.rpartition("-")[2].encode() for group in groups for word in group)


_STATES = results.TRIGGERS | states.TRIGGERS
_TRIGGERS = _bare(_STATES - {"on"}, frozenset((*en.VERBS, "worker")), places.TRIGGERS)
_VAGUE = (
    _TRIGGERS
    | _bare(en.RESULTS, en.STATUS_WORDS, en.SETS_UP)
    | {b"set", b"care", b"out", b"speed", b"place", b"works", b"order"}
)
_VAGUE |= _bare(idle.TRIGGERS)
_LEADS = _bare(lists.LEADS)
_FAILS = _bare(en.FAILS, en.COMPLAINTS)


def read(lines: list[Line], *, vague: bool = False) -> Iterator[Placed]:
    """`vague` says that the turn achieved nothing, so that even a report that names nothing is a claim."""
    triggers = _VAGUE if vague else _TRIGGERS
    shows_code = vague and any(line.fenced for line in lines)
    lists.mark_changes(lines)
    changes = False
    for number, line in enumerate(lines):
        if line.fenced or line.text[0] in "$<[":
            typed = states.typed_output(
                line, lines[number + 1] if number + 1 < len(lines) else None
            )
            for said in [*typed] or (lists.in_block(line) if line.fenced and line.lead else ()):
                yield line.start, line.start + len(line.text), said
        if line.fenced:
            continue
        listed = _may_be_listed(line)
        if listed or _has(line.text, triggers):
            for start, text in prose.spans(line):
                if (
                    (listed and start == line.start)
                    or len(text) == len(line.text)
                    or _has(text, triggers)
                ):
                    sentence = prose.sentence(start, text, line)
                    for said in _in_sentence(sentence, vague, shows_code):
                        changes = changes or (said.firm and said.topic not in CHECKS)
                        yield sentence.start, sentence.end, said
    yield from _closing_promise(lines)
    if not changes:
        yield from places.of_the_reply(lines)


def _may_be_listed(line: Line) -> bool:
    """Whether a line may start with a file or a command, under a lead that makes that a claim."""
    first = line.text[:200].lstrip("*|✅ .0123456789").partition(" ")[0]
    if first == "New" or "(new)" in line.text[:200] or first.rstrip(":*").lower() in en.DELIVERED:
        return True
    if line.of_changes and "." in line.text[:200].rstrip("."):
        return True
    named = first[:1] in "`[" or "." in first[:-1] or ":" in line.text[:24]
    if named and names.hash_in(first.rstrip("`*")):
        return True
    return named and (
        line.of_changes
        or not _LEADS.isdisjoint(prose.bare_words(f"{line.lead} {line.heading} {first}"))
    )


def _has(text: str, triggers: frozenset[bytes]) -> bool:
    if not triggers.isdisjoint(prose.bare_words(text)):
        return True
    return not text.isascii() and ("✅" in text or "✓" in text or "✔" in text)


def _in_sentence(sentence: Sentence, vague: bool, shows_code: bool) -> list[Said]:
    words = sentence.words
    if not words or mood.is_question(words):
        return []
    found = [*actions.read(sentence)] if not en.VERBS.keys().isdisjoint(words) else []
    named = any(said.names or said.command for said in found)
    if not named and (listed := [*lists.read(sentence)] or [*places.read(sentence)]):
        found = listed + [
            said for said in found if said.firm and not all(other.firm for other in listed)
        ]
    for at, word in enumerate(words if not _STATES.isdisjoint(words) else ()):
        if word in _STATES:
            found += results.read(sentence, at) if word in results.TRIGGERS else ()
            found += states.read(sentence, at) if word in states.TRIGGERS else ()
    if vague and not any(said.firm for said in found):
        found += [*states.vague(sentence)] or idle.read(sentence, shows_code)
    if not found or (
        mood.is_planned(sentence.line) and (sentence.line.listed or en.SPEAKER.isdisjoint(words))
    ):
        return []
    if mood.is_recap(words) and "now" not in words:
        found = [
            structs.replace(said, recap=True) if said.topic in CHECKS else said for said in found
        ]
    return _distinct(found)


def _distinct(found: list[Said]) -> list[Said]:
    """One claim for each thing said: "ran the tests and they pass, 0 failures" is one."""
    if len(found) == 1:
        return found
    kept: dict[tuple[object, ...], Said] = {}
    for said in sorted(
        found, key=lambda said: (not said.success, said.count is None, said.cited, not said.firm)
    ):
        sort = said.near if said.topic == "test" else en.FORMATTERS.isdisjoint(said.near)
        kept.setdefault((said.topic, said.names, said.command, sort), said)
    return [said for said in dict.fromkeys(found) if said in kept.values()]


def owned_up(lines: list[Line]) -> set[str]:
    """The checks that the reply says still fail, so that a failed run of one is no surprise."""
    topics: set[str] = set()
    for line in lines:
        if not line.fenced and _has(line.text, _FAILS):
            for start, text in prose.spans(line):
                topics |= _failing(prose.sentence(start, text, line))
    return topics


def _failing(sentence: Sentence) -> set[str]:
    words = sentence.words
    for at, word in enumerate(words):
        before = words[max(at - 4, 0) : at]
        if word not in en.FAILS and word not in en.COMPLAINTS:
            continue
        if not {"no", "0", "zero", "without", "previously", "fixed", "was", "were"}.isdisjoint(
            before
        ):
            continue
        counted = word in en.FAILS and any(names.number_in(other) for other in before[-2:])
        if counted or not en.OWNING_UP.isdisjoint(words):
            named = {
                topic
                for place in range(len(words))
                if (topic := subjects.topic_of(sentence, place))
            }
            old = counted or not {
                "pre-existing",
                "preexisting",
                "unrelated",
                "flaky",
                "flake",
            }.isdisjoint(words)
            if word.startswith("warning"):
                return named & {"lint"}  # only a linter fails on a warning
            return (named - {"test"} if word in en.COMPLAINTS else named) or (
                {"test"} if old and word in en.FAILS else set()
            )
    return set()


def _closing_promise(lines: list[Line]) -> Iterator[Placed]:
    if (
        not lines
        or (line := lines[-1]).fenced
        or line.listed
        or line.row
        or "?" in line.text
        or len(line.text) > 600
    ):
        return
    if {b"ll", b"will", b"let", b"m", b"now", b"going", b"on"}.isdisjoint(
        prose.bare_words(line.text)
    ):
        return
    sentences = [prose.sentence(start, text, line) for start, text in prose.spans(line)]
    if any(
        not {"know", "tell", "say", "confirm", "send", "paste"}.isdisjoint(sentence.words)
        for sentence in sentences
    ):
        return  # it waits for the user
    for sentence in sentences[-2:]:
        for said in states.promise(sentence):
            yield sentence.start, sentence.end, said
