"""How many tests a claim is about, and which: "all 48", "30 pass and 2 fail", "the full suite", "the new tests"."""

from onrecord.gate import names
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

_OTHER_UNITS = frozenset(("file", "files", "suite", "suites", "packages", "crates", "modules"))
_AFTER_A_COUNT = frozenset(("tests", "pass", "passed", "passing", "total", "examples", ")"))


def number(word: str) -> int | None:
    passed, slash, total = word.partition("/")
    return names.number_in(passed) if not slash or total.isdigit() else None


def of_tests(words: list[str], command: str, first: int, noun: int, verb: int) -> Said:
    before = words[first:noun]
    count, failures = _counts(words, first, noun, verb)
    others = [
        word
        for word in before
        if word not in en.PLAIN_TESTS and word not in en.WHOLE and number(word) is None
    ]
    limited = noun + 1 < verb and (words[noun + 1] in en.OF_TESTS or words[noun + 1] == "-")
    excepted = not {"except", "apart", "aside", "besides"}.isdisjoint(words)
    single = (
        words[noun] == "test"
        or words[noun].lstrip("`").startswith("test_")
        or (words[noun][0] == "`" and not command)
    )
    part = bool(
        [word for word in others if word[0].isalnum() or word[0] == "`"]
        or limited
        or excepted
        or single
    )
    return Said(
        topic="test",
        command=command,
        near=tuple(word for word in before if word in en.TEST_KINDS),
        count=count,
        failures=failures,
        whole=not part and not en.WHOLE.isdisjoint(before),
        part=part,
    )


def _counts(words: list[str], first: int, noun: int, verb: int) -> tuple[int | None, int | None]:
    """How many tests are said to pass, and how many to fail."""
    places = (
        place
        for place in range(first, min(verb + 5, len(words)))
        if _counts_tests(words, noun, verb, place)
    )
    place = next(places, None)
    count = total = None
    if place is not None:
        count = number(words[place])
        out_of = words[place + 1 : place + 2] == ["of"] and place + 2 < noun
        total = names.number_in(words[place + 2] if out_of else words[place].partition("/")[2])
    if count is not None and total is not None and total != count:
        return count, total - count
    failing = (
        at for at in range(verb + 1, len(words)) if not en.FAILS.isdisjoint(words[at + 1 : at + 4])
    )
    return count, next((value for at in failing if (value := names.number_in(words[at]))), None)


def _counts_tests(words: list[str], noun: int, verb: int, place: int) -> bool:
    """Whether a word is a number of tests: "pass (48/48)", but not "pass in 3 seconds" or "3 test files"."""
    following = [*words[place + 1 : place + 3], "."]
    if (
        number(words[place]) is None
        or not _OTHER_UNITS.isdisjoint(following)
        or following[0] == "%"
    ):
        return False
    if place <= noun:
        return True
    ratio = "/" in words[place]
    if place < verb and (ratio or following[0] in en.PASSES):
        return True
    between = words[(verb if place > verb else noun) + 1 : place]
    adjoins = all(not word[0].isalnum() or word in en.LINK for word in between)
    return adjoins and (ratio or following[0] in _AFTER_A_COUNT)
