"""Claims that a check came out well: "Build, tests and lint all pass", "compiles cleanly", "0 lint errors"."""

from collections.abc import Iterator

from onrecord.gate import names, prose
from onrecord.gate.claims import counts, lists, mood
from onrecord.gate.claims.subjects import about_noun, about_subjects, skip_links, topic_of
from onrecord.gate.prose import Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en
from onrecord.patterns import pattern

TRIGGERS = (
    en.PASSES
    | en.BUILDS
    | en.PROBLEMS
    | en.ENDS_WELL
    | en.GONE
    | {"cleanly", "successfully", "exits", "exited", "fail", "through"}
)
_NONE = ("no", "0", "zero", "without")
_BEFORE_AN_OBJECT = en.PLAIN_TESTS | en.WHOLE | {","}


def read(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    word = words[at]
    if word in en.BUILDS and _says_it_builds(words, at):
        topic = "types" if word.startswith("type") else "lint" if word == "lints" else "build"
        topic = "types" if words[at - 1] == "typescript" else topic
        yield Said(topic=topic, firm=not sentence.line.listed or len(words) < 7)
    elif word in en.PROBLEMS or word == "fail":
        yield from list(_no_problems(sentence, at)) or _none_fail(sentence, at)
    elif word in en.ENDS_WELL or word in ("exits", "exited"):
        yield from _ended(sentence, at)
    elif word in en.GONE:
        yield from _problems_gone(sentence, at)
    elif word == "through":
        yield from _went_through(sentence, at)
    elif word == "✅" and at == 0:
        if (
            len(words) > 1
            and words[1][0] == "`"
            and (en.FAILS | {"not", "skipped"}).isdisjoint(words)
        ):
            yield from lists.of_command(sentence.spelt[1][1:])
        if (
            1 < len(words) < 6
            and topic_of(sentence, len(words) - 1)
            and en.VERBS.keys().isdisjoint(words)
        ):
            yield from about_subjects(sentence, len(words), len(words))
    elif word in en.PASSES or (
        word in ("cleanly", "successfully") and at and words[at - 1] in en.LINK
    ):
        yield from _passes(sentence, at)


def _went_through(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    if at > 1 and words[at - 1] == "went" and ends(words, at):
        if act := en.ACTS.get(words[at - 2]):
            hashes = tuple(
                filter(None, map(names.hash_in, prose.split(sentence.line.text[:1000])))
            )[:1]
            said = Said(
                topic=act, names=hashes if act == "commit" else (), firm=not sentence.line.listed
            )
            yield from [said] if mood.is_report(words, at - 2, at) else ()
        else:
            yield from about_subjects(sentence, at, at)


def _says_it_builds(words: list[str], at: int) -> bool:
    after = words[at + 1] if at + 1 < len(words) else "."
    before = words[at - 1] if at else "and"
    if words[at] == "compile" and before not in ("all", "both", "crates", "packages"):
        return False
    alone = after in (".", "!", ",", "and", "now", "again", ";") and (
        before in en.BUILT_THINGS or before == ","
    )
    if after == "with" and words[at + 2 : at + 3] not in (["no"], ["zero"], ["0"]):
        return False
    if words[at] == "builds" and before in ("and", ",") and after not in en.CLEANLY:
        return False
    return (alone or after in en.CLEANLY) and mood.is_report(words, at, at)


def _no_problems(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "No type errors", "lint: 0 issues", "no failing tests"."""
    words = sentence.words
    none = next((place for place in (at - 1, at - 2) if place >= 0 and words[place] in _NONE), None)
    if none is None:
        return
    if words[at - 1] == "any":
        yield from about_subjects(sentence, none, at, clear=none)
        return
    noun = at + 1 if words[at] == "failing" and at + 1 < len(words) else at - 1
    if noun == none or (noun > at and not topic_of(sentence, noun)):
        yield from about_subjects(sentence, none, at, clear=none) if none == at - 1 else ()
    elif topic := "types" if words[noun] == "type" else topic_of(sentence, noun):
        alone = mood.phrase_start(words, none) >= none - 2 and (
            noun > at or ends(words, at) or "remain" in words
        )
        if alone and mood.is_report(words[:none] + words[none + 1 :], none, none):
            yield Said(topic=topic, firm=not sentence.line.listed or words[none] != "no")


def _problems_gone(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "All lint errors are fixed"."""
    words = sentence.words
    start = mood.phrase_start(words, at)
    subject = [
        word
        for word in words[start:at]
        if word not in en.FILLER and word not in en.BE and not word.isdigit()
    ]
    if (
        subject in (["build"], ["the", "build"], ["ci"])
        and "is" in words[start:at]
        and not sentence.line.listed
    ):
        yield from (
            [Said(topic=en.CHECK_NOUNS[subject[-1]])] if mood.is_report(words, start, at) else ()
        )
    if words[at] == "gone" and subject[:1] == ["the"]:
        del subject[0]
    elif words[start] != "all":
        return
    if len(subject) != 2 or subject[1] not in en.PROBLEMS:
        return
    topic = "types" if subject[0] == "type" else en.CHECK_NOUNS.get(subject[0])
    if topic and mood.is_report(words, start, at):
        yield Said(topic=topic)


def _none_fail(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "No tests fail", "the test no longer fails", "no errors from eslint"."""
    words = sentence.words
    start = mood.phrase_start(words, at)
    phrase = " ".join(word for word in words[start : at + 1] if word not in ("the", "are", "of"))
    if not mood.is_report(words[:start] + words[at:], start, start):
        return
    if pattern(r"(?:no|none) tests fail|tests? no longer fail").match(phrase):
        yield Said(topic="test", part="longer" in phrase)
    elif phrase in ("no failures", "zero failures", "0 failures") and _counts_tests(
        words, start, at
    ):
        yield Said(topic="test")
    elif phrase.startswith("no ") and words[at + 1 : at + 2] == ["from"] and at + 2 < len(words):
        topic = topic_of(sentence, at + 2)
        yield from [Said(topic=topic)] if topic else ()


def _counts_tests(words: list[str], start: int, at: int) -> bool:
    """ "10 tests, 0 failures", "no failures across the suite"."""
    return words[max(start - 2, 0) : start] == ["tests", ","] or not {"suite", "tests"}.isdisjoint(
        words[at : at + 4]
    )


def _ended(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "`npm test` exits 0", "Build complete", "Commit done"."""
    words = sentence.words
    if words[at].startswith("exit"):
        if [word for word in words[at + 1 : at + 4] if word not in ("with", "code", "status")][
            :1
        ] == ["0"]:
            yield from about_subjects(sentence, at, at)
    elif words[:at] in (["the", "build"], ["the", "build", "now"]) and len(words) < at + 3:
        yield Said(topic="build", firm=not sentence.line.listed)
    elif (
        at == 1
        and len(words) < 4
        and (topic := en.ACTS.get(words[0]) or (words[0] == "build" and "build"))
    ):
        yield Said(topic=topic, firm=not sentence.line.listed)


def ends(words: list[str], at: int) -> bool:
    """Whether a word of success is used as one, and not as in "passes the key" or "clean design"."""
    if at + 1 >= len(words):
        return True
    after = words[at + 1]
    return (
        after in en.AFTER_PASS or not (after[0].isalnum() or after[0] in '`"') or after[0].isdigit()
    )


def _passes(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    word, before = words[at], words[at - 1] if at else ""
    if word in en.PASSES_AFTER_COLON and before not in en.LINK and word != "ok":
        return
    if words[:2] == ["all", "clean"] and at == 1 and sentence.start == 0 and ends(words, at):
        yield Said(topic="check", firm=False, opening=True)  # or it tells of a tidy folder
    if word == "works" and (not at or topic_of(sentence, at - 1) != "build"):
        return
    if (
        word.startswith("succe")
        and (act := en.ACTS.get(words[skip_links(words, at)]))
        and (len(words) < 16 or at < 3)
    ):
        if (
            mood.phrase_start(words, at) >= at - 4
            and mood.is_report(words, at, at)
            and not sentence.line.listed
        ):
            yield Said(topic=act, names=tuple(filter(None, map(names.hash_in, words)))[:1])
    elif objects := list(_objects(sentence, at)):
        yield from objects
    elif ends(words, at) and before not in (
        "a",
        "the",
        "first",
        "second",
        "single",
        "one",
        "another",
    ):
        found = list(about_subjects(sentence, at, at))
        yield from found
        if any(said.topic == "check" and said.firm for said in found) or words[:3] == [
            "all",
            word,
            ":",
        ]:
            yield from _spelt_out(sentence, at)


def _spelt_out(sentence: Sentence, at: int) -> Iterator[Said]:
    """The list in "All checks pass (12 tests, lint)", before or after the verb."""
    words = sentence.words
    opens = next(
        (
            place
            for place in range(max(at - 12, 0), min(at + 2, len(words)))
            if words[place] in ("(", ":")
        ),
        None,
    )
    if (
        opens is None
        or (opens < at and words[opens] == ":")
        or not (en.FAILS | en.NEGATION).isdisjoint(words)
    ):
        return
    for place in range(opens + 1, min(opens + 16, len(words))):
        counted = counts.number(words[place - 1]) is not None
        if (topic := topic_of(sentence, place)) and (
            counted or words[place - 1] in en.AND or place == opens + 1
        ):
            yield from about_noun(sentence, topic, place - counted, place, place)


def _objects(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "The code passes lint and all tests", "12 passing tests", "Clean lint"."""
    words = sentence.words
    counted = at > 0 and names.number_in(words[at - 1]) is not None
    if words[at] in ("passing", "clean", "successful"):
        opens = (
            at == 0
            and words[at] != "passing"
            and not sentence.line.listed
            and not sentence.line.title
        )
        fits = counted or opens
    else:
        fits = words[at] in ("passes", "passed") or (
            words[at] == "pass" and words[at - 1 : at] == ["all"]
        )
    if not fits or not mood.is_report(words, at, at):
        return
    place = at + 1
    while place < min(at + 16, len(words)):
        if (topic := topic_of(sentence, place)) and ends(words, place):
            yield from about_noun(sentence, topic, at - counted, place, place)
        elif words[place] == "(" and place > at + 1 and ")" in words[place:]:
            place = words.index(")", place)
        elif not (words[place] in _BEFORE_AN_OBJECT or words[place].isdigit()):
            return
        place += 1
