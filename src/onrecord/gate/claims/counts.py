"""How many tests a claim is about, and which: "all 48", "30 pass and 2 fail", "the full suite", "the new tests"."""

from onrecord.gate import names
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en


def number(word: str) -> int | None:
    passed, slash, total = word.partition("/")
    return names.number_in(passed) if not slash or total.isdigit() else None


def of_tests(words: list[str], command: str, first: int, noun: int, verb: int) -> Said:
    before = words[first:noun]
    count, failures = _counts(words, first, noun, verb)
    others = [word for word in before if word not in en.PLAIN_TESTS and word not in en.WHOLE and number(word) is None]
    limited = noun + 1 < verb and (words[noun + 1] in en.OF_TESTS or words[noun + 1] == "-")
    excepted = not {"except", "apart", "aside", "besides"}.isdisjoint(words)
    single = (
        words[noun] == "test" or words[noun].lstrip("`").startswith("test_") or (words[noun][0] == "`" and not command)
    )
    part = bool([word for word in others if word[0].isalnum() or word[0] == "`"] or limited or excepted or single)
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
    count = failures = None
    for place in range(first, min(verb + 5, len(words))):
        word, following = words[place], words[place + 1 : place + 3]
        value = number(word)
        if value is None or (place > verb and not _counts_tests(words, verb, place)):
            continue
        if place < noun and words[place + 1] == "of" and place + 2 < noun:
            total = number(words[place + 2])
            return value, None if total is None else total - value
        if (
            noun < place < verb
            and not _counts_tests(words, noun, place)
            and words[place + 1] not in en.PASSES
            and "/" not in word
        ):
            continue
        if not {"files", "suites", "packages", "file", "suite", "crates", "modules"} & set(following[:2]):
            count = value
            failures = int(word.partition("/")[2][:9]) - value if "/" in word and word.isascii() else None
            break
    for place, word in enumerate(words):
        if (value := names.number_in(word)) is not None and place > verb and not failures:
            failures = value if not en.FAILS.isdisjoint(words[place + 1 : place + 4]) else None
    return count, failures


def _counts_tests(words: list[str], verb: int, place: int) -> bool:
    """Whether a value after the verb counts tests: "pass (48/48)", but not "pass in 3 seconds"."""
    after = words[place + 1] if place + 1 < len(words) else "."
    adjoins = all(not word[0].isalnum() or word in en.LINK for word in words[verb + 1 : place])
    return adjoins and (
        "/" in words[place] or after in ("tests", "pass", "passed", "passing", "total", "examples", ")")
    )
