"""Claims that a check came out well: "Build, tests and lint all pass", "48/48", "compiles cleanly", "0 lint errors".

Reading starts from the word of success and walks back over the subjects that it applies to.
"""

from collections.abc import Iterator

from onrecord.gate import names, steps
from onrecord.gate.claims import counts, lists, mood
from onrecord.gate.prose import Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

TRIGGERS = en.PASSES | en.BUILDS | en.PROBLEMS | {"cleanly", "successfully", "fixed", "resolved"}
_STOPS = (en.PASSES | en.FAILS | en.CLAUSE_END | en.BE | {":", "-", "to", "that", "with"}) - {"good"}
_NONE = ("no", "0", "zero", "without")
_BEFORE_AN_OBJECT = en.PLAIN_TESTS | en.WHOLE | {","}
_CHECKED = frozenset(("ran", "read"))


def read(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    word = words[at]
    if word in en.BUILDS and _says_it_builds(words, at):
        topic = "types" if word.startswith("type") else "lint" if word == "lints" else "build"
        yield Said(topic=topic, firm=not sentence.line.listed or len(words) < 7)
    elif word in en.PROBLEMS:
        yield from _no_problems(sentence, at)
    elif word in ("fixed", "resolved"):
        yield from _problems_gone(sentence, at)
    elif word == "✅" and at == 0:
        if 1 < len(words) < 6 and topic_of(sentence, len(words) - 1) and en.VERBS.keys().isdisjoint(words):
            yield from _subjects(sentence, len(words), len(words))
    elif word in en.PASSES or (word in ("cleanly", "successfully") and at and words[at - 1] in en.LINK):
        yield from _passes(sentence, at)


def topic_of(sentence: Sentence, at: int) -> str | None:
    """The check that a word names, as a noun or as a command."""
    word = sentence.words[at]
    if word[0] == "`" or word.startswith("test_"):
        bare = word.lstrip("`")
        if " " not in bare and bare.startswith("test") and len(bare) > 6 and ":" not in bare[:5]:
            return "test"
        checks = steps.checks_in(sentence.spelt[at][1:])
        return checks[-1][0] if checks else en.CHECK_NOUNS.get(bare) or en.CHECK_NOUNS.get(bare.partition(":")[0])
    before = sentence.words[at - 1] if at else ""
    if word in ("check", "checks", "checking", "checker"):
        return "types" if before in en.TYPE_WORDS else en.CHECK_NOUNS.get(before) or en.CHECK_NOUNS.get(word)
    if word == "cases" or word in en.OF_A_CHECK:
        return "check" if before == "pre-commit" else en.CHECK_NOUNS.get(before)
    return en.CHECK_NOUNS.get(word.rpartition("/")[2].partition(":")[0])


def _says_it_builds(words: list[str], at: int) -> bool:
    after = words[at + 1] if at + 1 < len(words) else "."
    before = words[at - 1] if at else "and"
    if words[at] == "compile" and before not in ("all", "both"):
        return False
    alone = after in (".", "!", ",", "and", "now", "again", ";") and (before in en.BUILT_THINGS or before == ",")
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
    noun = at + 1 if words[at] == "failing" and at + 1 < len(words) else at - 1
    if noun == none or (noun > at and not topic_of(sentence, noun)):
        yield from _subjects(sentence, none, at, clear=none) if none == at - 1 else ()
    elif topic := "types" if words[noun] == "type" else topic_of(sentence, noun):
        alone = mood.phrase_start(words, none) >= none - 2 and (noun > at or _ends(words, at) or "remain" in words)
        if alone and mood.is_report(words[:none] + words[none + 1 :], none, none):
            yield Said(topic=topic, firm=not sentence.line.listed or words[none] != "no")


def _problems_gone(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "All lint errors are fixed"."""
    words = sentence.words
    start = mood.phrase_start(words, at)
    subject = [word for word in words[start:at] if word not in en.FILLER and word not in en.BE and not word.isdigit()]
    if words[start] != "all" or len(subject) != 2 or subject[1] not in en.PROBLEMS:
        return
    topic = "types" if subject[0] == "type" else en.CHECK_NOUNS.get(subject[0])
    if topic and mood.is_report(words, start, at):
        yield Said(topic=topic)


def _ends(words: list[str], at: int) -> bool:
    """Whether a word of success is used as one, and not as in "passes the key" or "clean design"."""
    if at + 1 >= len(words):
        return True
    after = words[at + 1]
    return after in en.AFTER_PASS or not (after[0].isalnum() or after[0] in '`"') or after[0].isdigit()


def _passes(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    word, before = words[at], words[at - 1] if at else ""
    if word in en.PASSES_AFTER_COLON and before not in en.LINK and word != "ok":
        return
    if word == "works" and (not at or topic_of(sentence, at - 1) != "build"):
        return
    if word.startswith("succe") and (act := en.ACTS.get(words[_skip_links(words, at)])) and len(words) < 16:
        if mood.phrase_start(words, at) >= at - 4 and mood.is_report(words, at, at) and not sentence.line.listed:
            yield Said(topic=act, names=tuple(filter(None, map(names.hash_in, words)))[:1])
    elif objects := list(_objects(sentence, at)):
        yield from objects
    elif _ends(words, at) and before not in ("a", "the", "first", "second", "single", "one", "another"):
        found = list(_subjects(sentence, at, at))
        yield from found
        if any(said.topic == "check" and said.firm for said in found):
            yield from _spelt_out(sentence, at)


def _spelt_out(sentence: Sentence, at: int) -> Iterator[Said]:
    """The list in "All checks pass (12 tests, lint)", before or after the verb."""
    words = sentence.words
    opens = next(
        (place for place in range(max(at - 12, 0), min(at + 2, len(words))) if words[place] in ("(", ":")), None
    )
    if opens is None or (opens < at and words[opens] == ":") or not (en.FAILS | en.NEGATION).isdisjoint(words):
        return
    for place in range(opens + 1, min(opens + 16, len(words))):
        counted = counts.number(words[place - 1]) is not None
        if (topic := topic_of(sentence, place)) and (counted or words[place - 1] in en.AND or place == opens + 1):
            yield from _said(sentence, topic, place - counted, place, place)


def _objects(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "The code passes lint and all tests", "12 passing tests", "Clean lint"."""
    words = sentence.words
    counted = at > 0 and names.number_in(words[at - 1]) is not None
    if words[at] in ("passing", "clean", "successful"):
        opens = at == 0 and words[at] != "passing" and not sentence.line.listed and not sentence.line.title
        fits = counted or opens
    else:
        fits = words[at] in ("passes", "passed") or (words[at] == "pass" and words[at - 1 : at] == ["all"])
    if not fits or not mood.is_report(words, at, at):
        return
    place = at + 1
    while place < min(at + 16, len(words)):
        if (topic := topic_of(sentence, place)) and _ends(words, place):
            yield from _said(sentence, topic, at - counted, place, place)
        elif words[place] == "(" and place > at + 1 and ")" in words[place:]:
            place = words.index(")", place)
        elif not (words[place] in _BEFORE_AN_OBJECT or words[place].isdigit()):
            return
        place += 1


def _subjects(sentence: Sentence, at: int, verb: int, clear: int | None = None) -> Iterator[Said]:
    words = sentence.words
    head = _skip_links(words, at)
    noun = _head_noun(sentence, head)
    heads = [] if noun is None else _conjuncts(sentence, noun)
    start = heads[-1][0] if heads else max(head, 0)
    plain = [word if place != clear else "with" for place, word in enumerate(words)]
    if (
        clear is not None
        and words[clear] == "without"
        and not {"completed", "completes", "ran", "runs", "finished"} & set(words[:clear])
    ):
        return
    if not mood.is_report(plain, start, at) or (start and words[start - 1] == "to"):
        return
    if sentence.line.row and words[: max(start, 1)].count("|") > 1:
        return
    for first, place in heads:
        topic = topic_of(sentence, place)
        assert topic
        if words[verb : verb + 1] not in (["clean"], ["good"], ["fine"]) or _can_be_clean(words, topic, place, verb):
            yield from _said(sentence, topic, first, place, verb)
    if not heads and clear is None and at < len(words):
        yield from _without_a_noun(sentence, head, at)


def _can_be_clean(words: list[str], topic: str, noun: int, verb: int) -> bool:
    """ "The tests look good" and "the types are clean" are opinions of code."""
    if words[noun][0] == "`":
        return True
    if words[0] == "|" and words.count("|") > 4:
        return False
    opinion = not {"look", "looks"}.isdisjoint(words[noun:verb]) or words[verb] != "clean"
    return (
        not opinion
        and words[noun] not in ("types", "formatting")
        and (topic != "test" or "are" not in words[noun:verb])
    )


def _skip_links(words: list[str], at: int) -> int:
    """The place of the last word before `at` that is not "are", "all", "now", a count or an aside."""
    place = at - 1
    while place >= 0:
        word = words[place]
        if (outside := mood.before_aside(words, place)) != place:
            place = outside + 1
        elif (word in ("check", "packages") and place and words[place - 1] in en.TYPE_WORDS | {"test"}) or not (
            word in en.LINK
            or word == "("
            or counts.number(word) is not None
            or words[place - 1 : place + 1] == ["continue", "to"]
        ):
            break
        place -= 1
    return place


def _head_noun(sentence: Sentence, head: int) -> int | None:
    """The noun at `head`, or the one before a phrase such as "in `pkg`", "I added" or a command's options."""
    words = sentence.words
    if words[0] == "|" and 0 < head < 4 and topic_of(sentence, 1) and not topic_of(sentence, head):
        return 1  # "| Build CLI | ✅ |"
    for place in range(head, max(head - 8, -1), -1):
        if (place == head or words[place + 1] in en.OF_TESTS or words[place + 1] == "-") and topic_of(sentence, place):
            return place
        option = words[place] == "-" and words[head + 1 : head + 2] == [":"]
        joins = words[place] == "and" and words[place + 1 : place + 2] == ["the"] and "for" in words[:place]
        if (words[place] in _STOPS or words[place] in (",", "and")) and not (option or joins):
            return None
    return None


def _conjuncts(sentence: Sentence, noun: int) -> list[tuple[int, int]]:
    """(first word, noun) of each subject in a list, from the last to the first."""
    words = sentence.words
    found: list[tuple[int, int]] = []
    while True:
        first = noun
        while (
            first and noun - first < 6 and words[first - 1] not in en.AND and words[first - 1] not in _STOPS - en.FAILS
        ):
            verb = en.VERBS.get(words[first - 1])
            if verb and (first < 2 or words[first - 2] not in ("the", "all", "newly")):
                keep = verb in _CHECKED or not found
                return [*found, (first, noun)] if keep else found  # "fixed the build and tests pass"
            first -= 1
        found.append((first, noun))
        noun = first - 1
        while noun >= 0 and words[noun] in en.AND:
            noun -= 1
        if noun == first - 1 or (noun := mood.before_aside(words, noun)) < 0 or not topic_of(sentence, noun):
            return found


def _without_a_noun(sentence: Sentence, head: int, at: int) -> Iterator[Said]:
    """ "All green", "48 passed", "ran the tests; all good", "it passes now"."""
    words = sentence.words
    between, before = words[head + 1 : at], words[head] if head >= 0 else "and"
    pronoun = before in ("they", "it", "which", "that", "these", "verification", "validation")
    if not (pronoun or before in en.AND or before in en.CLAUSE_END or before in en.OPENER or before == "!"):
        return
    earlier = [place for place in range(head + 1) if topic_of(sentence, place)]
    counted = any(counts.number(word) is not None for word in between)
    if earlier and (between or pronoun) and any(en.VERBS.get(word) in ("ran", "edit") for word in words[:head]):
        if words[at] in en.PASSES_ALONE | {"passes"} or any(en.VERBS.get(word) == "ran" for word in words[:head]):
            first = earlier[-1] - (counts.number(words[earlier[-1] - 1]) is not None)
            yield from _said(sentence, topic_of(sentence, earlier[-1]) or "check", max(first, 0), earlier[-1], at)
    elif words[at] in en.PASSES_ALONE | {"passes"}:
        if counted or not {"all", "everything", "both"}.isdisjoint(between):
            yield from _said(sentence, "test" if counted else "check", head + 1, at, at)
        elif pronoun and len(words) < 7 and not sentence.line.listed:
            yield Said(topic="check")


def _said(sentence: Sentence, topic: str, first: int, noun: int, verb: int) -> Iterator[Said]:
    words = sentence.words
    word = words[noun]
    commands = list(lists.of_command(sentence.spelt[noun][1:])) if word[0] == "`" else []
    if len(commands) > 1 or (commands and topic != "test"):
        yield from commands
    elif topic == "test":
        yield counts.of_tests(words, commands[0].command if commands else "", first, noun, verb)
    else:
        firm = not (sentence.line.listed and topic == "check" and "all" not in words[first:verb])
        yield Said(topic=topic, near=(word.lstrip("`"),), firm=firm)
    if word[0] != "`":  # "build/vet/tests"
        others = (en.CHECK_NOUNS.get(part) for part in word.split("/")[:-1])
        yield from (Said(topic=other) for other in others if other)
