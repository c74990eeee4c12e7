"""What a word of success is said of. Reading walks back from it over "are all now", then over a list of checks."""

from collections.abc import Iterator

from msgspec import structs

from onrecord.commands import steps
from onrecord.gate.claims import counts, lists, mood
from onrecord.gate.prose import Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

_STOPS = (en.PASSES | en.FAILS | en.CLAUSE_END | en.BE | {":", "-", "to", "that", "with"}) - {
    "good"
}
_CHECKED = frozenset(("ran", "read"))


def topic_of(sentence: Sentence, at: int) -> str | None:
    """The check that a word names, as a noun or as a command."""
    word = sentence.words[at]
    if word[0] == "`" or word.startswith("test_"):
        bare = word.lstrip("`")
        if " " not in bare and bare.startswith("test") and len(bare) > 6 and ":" not in bare[:5]:
            return "test"
        checks = steps.checks_in(sentence.spelt[at][1:])
        return (
            checks[-1][0]
            if checks
            else en.CHECK_NOUNS.get(bare) or en.CHECK_NOUNS.get(bare.partition(":")[0])
        )
    before = sentence.words[at - 1] if at else ""
    if word in ("check", "checks", "checking", "checker"):
        return (
            "types"
            if before in en.TYPE_WORDS
            else en.CHECK_NOUNS.get(before) or en.CHECK_NOUNS.get(word)
        )
    if word == "pipeline" and before not in ("the", "ci", ""):
        return None
    if word == "cases" or word in en.OF_A_CHECK:
        return "check" if before == "pre-commit" else en.CHECK_NOUNS.get(before)
    return en.CHECK_NOUNS.get(word.rpartition("/")[2].partition(":")[0])


def about_subjects(
    sentence: Sentence, at: int, verb: int, clear: int | None = None
) -> Iterator[Said]:
    words = sentence.words
    head = skip_links(words, at)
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
        if words[verb : verb + 1] not in (["clean"], ["good"], ["fine"]) or _can_be_clean(
            words, topic, place, verb
        ):
            yield from about_noun(sentence, topic, first, place, verb)
    if not heads and clear is None and at < len(words):
        yield from _without_a_noun(sentence, head, at)


def _can_be_clean(words: list[str], topic: str, noun: int, verb: int) -> bool:
    """ "The tests look good" and "the types are clean" are opinions of code."""
    if words[noun][0] == "`":
        return True
    if words[noun] == "pipeline" or (words[0] == "|" and words.count("|") > 4):
        return False
    opinion = not {"look", "looks"}.isdisjoint(words[noun:verb]) or words[verb] != "clean"
    return (
        not opinion
        and words[noun] not in ("types", "formatting")
        and (topic != "test" or "are" not in words[noun:verb])
    )


def skip_links(words: list[str], at: int) -> int:
    """The place of the last word before `at` that is not "are", "all", "now", a count or an aside."""
    place = at - 1
    while place >= 0:
        word = words[place]
        if (outside := mood.before_aside(words, place)) != place:
            place = outside + 1
        elif (
            word in ("check", "packages") and place and words[place - 1] in en.TYPE_WORDS | {"test"}
        ) or not (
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
        if (
            place == head or words[place + 1] in en.OF_TESTS or words[place + 1] == "-"
        ) and topic_of(sentence, place):
            return place
        option = words[place] == "-" and words[head + 1 : head + 2] == [":"]
        joins = (
            words[place] == "and"
            and words[place + 1 : place + 2] == ["the"]
            and "for" in words[:place]
        )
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
            first
            and noun - first < 6
            and words[first - 1] not in en.AND
            and words[first - 1] not in _STOPS - en.FAILS
        ):
            verb = en.VERBS.get(words[first - 1])
            if verb and (first < 2 or words[first - 2] not in ("the", "all", "newly")):
                keep = verb in _CHECKED or not found
                return (
                    [*found, (first, noun)] if keep else found
                )  # "fixed the build and tests pass"
            first -= 1
        found.append((first, noun))
        noun = first - 1
        while noun >= 0 and words[noun] in en.AND:
            noun -= 1
        if (
            noun == first - 1
            or (noun := mood.before_aside(words, noun)) < 0
            or not topic_of(sentence, noun)
        ):
            return found


def _without_a_noun(sentence: Sentence, head: int, at: int) -> Iterator[Said]:
    """ "All green", "48 passed", "ran the tests; all good", "it passes now"."""
    words = sentence.words
    between, before = words[head + 1 : at], words[head] if head >= 0 else "and"
    if (
        before == "and"
        and words[at] in ("passes", "passing")
        and "test" in words[:head]
        and "fixed" in words[:head]
    ):
        yield Said(topic="test", part=True)
        return
    pronoun = before in ("they", "it", "which", "that", "these", "verification", "validation")
    if not (
        pronoun
        or before in en.AND
        or before in en.CLAUSE_END
        or before in en.OPENER
        or before == "!"
    ):
        return
    earlier = [place for place in range(head + 1) if topic_of(sentence, place)]
    counted = any(counts.number(word) is not None for word in between)
    if (
        earlier
        and (between or pronoun)
        and any(en.VERBS.get(word) in ("ran", "edit") for word in words[:head])
    ):
        if "both" in between and len(earlier) > 1:
            yield from about_noun(
                sentence, topic_of(sentence, earlier[-2]) or "check", earlier[-2], earlier[-2], at
            )
        if words[at] in en.PASSES_ALONE | {"passes"} or any(
            en.VERBS.get(word) == "ran" for word in words[:head]
        ):
            first = earlier[-1] - (counts.number(words[earlier[-1] - 1]) is not None)
            found = about_noun(
                sentence, topic_of(sentence, earlier[-1]) or "check", max(first, 0), earlier[-1], at
            )
            added = any(en.VERBS.get(word) == "edit" for word in words[:head])
            yield from (structs.replace(said, part=said.part or added) for said in found)
    elif words[at] in en.PASSES_ALONE | {"passes"}:
        if counted or not {"all", "everything", "both"}.isdisjoint(between):
            yield from about_noun(sentence, "test" if counted else "check", head + 1, at, at)
        elif pronoun and len(words) < 7 and not sentence.line.listed:
            yield Said(topic="check")


def about_noun(sentence: Sentence, topic: str, first: int, noun: int, verb: int) -> Iterator[Said]:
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
