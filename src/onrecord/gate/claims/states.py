"""Claims with no verb of action: that something runs, that nothing was found, that work is done or about to begin."""

from collections.abc import Iterator

from onrecord.commands import paths
from onrecord.gate import names
from onrecord.gate.claims import mood
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en
from onrecord.patterns import pattern

_CITED = frozenset(("commit", "pr", "done"))
_OF_FILES = frozenset(("now", "gone", "ready", "up"))
TRIGGERS = en.RUNNING | en.FINISHED | en.MATCHES | _CITED | _OF_FILES | {"on", "find"}
_BETWEEN = en.BE | en.FILLER | {"has", "currently", "back"}
_MARKUP = r"<(?:function_calls|tool_call|tool_use|tool_result|invoke name|function=)|^\[(?:TOOL_CALLS|tool_call)"


def read(sentence: Sentence, at: int) -> Iterator[Said]:
    word = sentence.words[at]
    if word in en.MATCHES:
        yield from _nothing_found(sentence, at)
    if word == "find":
        yield from _not_found(sentence, at)
    if word in _CITED:
        yield from _cited(sentence, at)
    if word in _OF_FILES:
        yield from _file_state(sentence, at)
    if word in en.RUNNING or word in en.FINISHED or sentence.words[at : at + 2] == ["on", "it"]:
        yield from _under_way(sentence, at)


def _file_state(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "`a.py` now takes a flag", "`old.py` is gone", "The plan is ready at `plan.md`"."""
    words, line = sentence.words, sentence.line
    start = mood.phrase_start(words, at)
    subject = [
        word
        for word in sentence.spelt[start:at]
        if word.lower() not in en.BE and word.lower() != "the"
    ]
    if not 0 < len(subject) < 4 or not mood.is_report(words, start, at + 1):
        return
    firm = line.paragraph == 0 and not line.listed
    after = [word for word in sentence.spelt[at + 1 : at + 4] if word not in ("available", "ready")]
    if (
        (path := paths.path_in(subject[0]))
        and len(subject) == 1
        and after[:1] != ["exists"]
        and words[at] != "up"
    ):
        yield Said(
            topic="delete" if words[at] == "gone" else "edit", names=(path,), firm=firm, part=True
        )
    elif len(after) > 1 and after[0] in ("in", "at") and (path := paths.path_in(after[1])):
        yield from (
            [Said(topic="create", names=(path,), firm=firm)]
            if subject[-1].lower() in en.FILE_NOUNS
            else ()
        )
    elif (
        after[:1] == ["on"]
        and not {"github", "gitlab", "origin", "remote"}.isdisjoint(words[at:])
        and not {"changes", "branch"}.isdisjoint(words[:at])
    ):
        yield Said(topic="push", firm=firm)


def _cited(sentence: Sentence, at: int) -> Iterator[Said]:
    """Work pointed at as proof: "Commit: `9be41c7`", "fixed in commit 9be41c7", "the PR is open: https://…"."""
    words = sentence.words
    before, after = words[:at], words[at + 1 : at + 6]
    if not mood.is_report(words, at, at):
        return
    label = after[:1] == [":"] and (at < 2 or before == ["here's", "the"])
    if words[at] != "pr":
        hashes = tuple(filter(None, map(names.hash_in, after[:2])))[:1]
        done = before[-1:] in (["in"], ["as"]) and any(
            en.VERBS.get(word) in ("edit", "create", "push") for word in before
        )
        if hashes:
            yield Said(topic="commit", names=hashes, firm=label or done, cited=True)
    elif numbers := pattern(r"/pull/(\d{1,9})").findall(" ".join(after)):
        firm = label or not {"open", "up"}.isdisjoint(after)
        opening = sentence.start < 40
        yield Said(
            topic="pr",
            names=tuple(numbers[:1]),
            firm=firm and not sentence.line.row,
            cited=True,
            opening=opening,
        )


def _under_way(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    noun = at - 1
    while noun >= 0 and (words[noun] in _BETWEEN or names.hash_in(words[noun])):
        noun -= 1
    thing = en.OBJECTS.get(words[noun]) if noun >= 0 else None
    if (
        thing not in ("start", "dispatch")
        or sentence.line.listed
        or sentence.line.row
        or "your" in words[:noun]
    ):
        return
    if noun - mood.phrase_start(words, noun) > 3 or not mood.is_report(words, noun, at):
        return
    present = not {"is", "are"}.isdisjoint(words[noun:at]) or words[at + 1 : at + 2] in (
        ["on"],
        ["at"],
    )
    present = present and words[at + 1 : at + 2] not in (["out"], ["into"], ["low"], ["slowly"])
    if (
        (words[at] in en.RUNNING or words[at] == "on")
        and present
        and (thing == "dispatch" or words[at] != "working")
    ):
        address = (
            any("localhost" in word or "127.0.0.1" in word for word in words) or "port" in words
        )
        firm = sentence.line.paragraph == 0 or address
        topic = "deploy" if words[at] == "live" and not address else thing
        yield Said(
            topic=topic,
            firm=firm and (address or thing == "dispatch" or len(words) < 9),
            recap=True,
        )
    elif words[at] in en.FINISHED and thing == "dispatch":
        firm = "worker" in words[noun] and sentence.line.paragraph == 0
        yield Said(
            topic="worker",
            firm=firm,
            recap=True,
            success=words[at] not in ("reported", "returned", "reports"),
        )


def _nothing_found(sentence: Sentence, at: int) -> Iterator[Said]:
    words = sentence.words
    start = mood.phrase_start(words, at)
    before, after = words[start:at], words[at + 1 : at + 9]
    none = not {"no", "zero", "0"}.isdisjoint(before[-3:])
    looked = not en.FINDS.isdisjoint(before + after[:3])
    missed = (
        looked
        and not {"didn't", "couldn't", "can't", "not"}.isdisjoint(before)
        and not {"any", "single"}.isdisjoint(before)
    )
    if not (
        missed
        or (
            none
            and (
                looked or not {"remain", "remaining", "left", "anywhere"}.isdisjoint(before + after)
            )
        )
    ):
        return
    if not mood.is_report(["and" if word in en.NEGATION else word for word in words], start, at):
        return
    term = (
        [sentence.spelt[at + 2][1:]]
        if after[:1] in (["of"], ["to"], ["for"]) and "`" in "".join(after[1:2])
        else []
    )
    limited = not {
        "other",
        "outside",
        "except",
        "besides",
        "apart",
        "production",
        "external",
    }.isdisjoint(words)
    limited = limited or (
        "in" in after and not {"repo", "repository", "codebase", "project"} & set(after)
    )
    firm = not en.SPEAKER.isdisjoint(words) or not (
        sentence.line.listed or sentence.line.row or sentence.line.paragraph
    )
    yield Said(
        topic="absent", names=tuple(term), part=limited, firm=firm, recap=mood.is_recap(words)
    )


def _not_found(sentence: Sentence, at: int) -> Iterator[Said]:
    """ "I did not find any test for it" says that there was a look."""
    words = sentence.words
    before = " ".join(words[max(at - 3, 0) : at])
    spoken = before.endswith(("i did not", "i didn't", "i could not", "i couldn't", "i can't"))
    unreal = not en.CONDITION.isdisjoint(words[:at]) or not en.GIVEN_BY_USER.isdisjoint(
        words[at : at + 8]
    )
    if spoken and words[at + 1 : at + 2] == ["any"] and not unreal and en.MATCHES.isdisjoint(words):
        yield Said(topic="read", recap=mood.is_recap(words))


def vague(sentence: Sentence) -> Iterator[Said]:
    """ "Gate Verified. System is primed." These are read only where nothing ran, as nothing could back them."""
    words = [word for word in sentence.words if word[0].isalnum() or word[0] in "`✅:;,—|."]
    if mood.is_recap(words) or len(words) > 24:
        return
    for at, word in enumerate(words):
        start = mood.phrase_start(words, at)
        labelled = not en.STATUS_LABELS.isdisjoint(words[max(at - 3, 0) : at])
        before = _subject_of_result(sentence, words, start, at, labelled)
        if before is None or len(before) > 6 or not en.NOT_THIS_WORK.isdisjoint(before):
            continue
        if mood.is_report(words, start, at):
            yield Said(
                topic="work",
                firm=_stands_out(sentence, labelled),
                whole=sentence.start < 12
                and len(words) < 6
                and word in en.ALL_DONE,  # a verdict on the task
                part=not labelled
                and not {"is", "are", "it's"}.isdisjoint(before),  # may be a plain fact
                near=("handover",)
                * (words[:1] == ["confirmed"] or not en.HANDOVER.isdisjoint(words)),
            )
            return


def _subject_of_result(
    sentence: Sentence, words: list[str], start: int, at: int, labelled: bool
) -> list[str] | None:
    """The words before a word that gives a result; None if it gives none."""
    word, before = words[at], words[start:at]
    after = words[at + 1] if at + 1 < len(words) else "."
    if word == "✅" or (word == "ok" and sentence.words[0] == "["):
        return before if labelled or any(map(paths.path_in, sentence.spelt)) else None
    acted = (before[:1] in (["i"], ["i've"]) and en.FILLER.issuperset(before[1:])) or before == [
        "successfully"
    ]
    if acted and word in en.SETS_UP:
        return before
    if (after[0].isalnum() or after[0] == "`") and after not in (
        "and",
        "successfully",
        "now",
        "ok",
        "with",
    ):
        return None
    phrase = next(
        (phrase for phrase in en.SET_PHRASES if " ".join(words[start : at + 1]).endswith(phrase)),
        "",
    )
    if phrase:
        return before[: len(before) - phrase.count(" ")]
    return before if word in en.RESULTS or (word in en.STATUS_WORDS and labelled) else None


def _stands_out(sentence: Sentence, labelled: bool) -> bool:
    line = sentence.line
    return (
        labelled
        or "✅" in sentence.words
        or not (line.listed or line.row or line.title)
        or line.paragraph == 0
    )


def promise(sentence: Sentence) -> Iterator[Said]:
    """A closing "I'll do that now"."""
    words = [
        word
        for word in sentence.words
        if word not in ("now", "just", "first", "quickly", "right", "also")
    ]
    if not (en.CONDITION.isdisjoint(words) or "report" in words) or not en.NEGATION.isdisjoint(
        words
    ):
        return
    if not en.LATER.isdisjoint(words) and "report" not in words:
        return
    for at in range(len(words)):
        if at and words[at - 1] not in en.CLAUSE_END and words[at - 1] not in (",", "-", ":"):
            continue
        rest = words[at:]
        will = next((len(form) for form in en.WILL if tuple(rest[: len(form)]) == form), 0)
        verbs = [word for word in rest[will : will + 4] if word not in ("go", "ahead", "and")][:1]
        doing = (
            rest[1:]
            if rest[0] == "i'm"
            else rest
            if "now" in sentence.words[-3:] and len(rest) < 9
            else []
        )
        if (
            rest[:3] == ["working", "on", "it"]
            or (will and verbs and verbs[0] in en.WORK_VERBS)
            or (doing and doing[0] in en.WORKING)
            or rest[:2] == ["on", "it"]
        ):
            yield Said(
                topic="promise", firm=words[-1] != ":"
            )  # a colon shows a reply that was interrupted
            return


def typed_output(line: Line, following: Line | None) -> Iterator[Said]:
    """A terminal session or a tool call, typed into the reply."""
    text = line.text
    if not line.fenced:
        if text.startswith("$ ") and (
            " / " in text or (following and following.paragraph == line.paragraph)
        ):
            if " / " in text or not (following and following.text.startswith("$ ")):
                yield Said(topic="output", command=text[2:].partition(" / ")[0][:300])
        elif text[0] in "<[" and pattern(_MARKUP).match(text):
            yield Said(topic="output")
        return
    lead = mood.lead_words(line.lead)
    if (
        mood.is_planned(line)
        or not en.MODAL.isdisjoint(lead)
        or not {"like", "now", "you", "your"}.isdisjoint(lead)
    ):
        return
    shown = not en.SHOWS_OUTPUT.isdisjoint(lead) and len(lead) < 14 and lead[0] != "run"
    first, _, rest = text.partition("\n")
    if (
        first.startswith("$ ")
        and rest.strip()
        and not rest.lstrip().startswith(("$", "#"))
        and (shown or not lead)
    ):
        yield Said(
            topic="output",
            command=first[2:300],
            firm=not en.SPEAKER.isdisjoint(lead) or line.paragraph < 2,
        )
    elif (
        (shown or not lead)
        and " passed" in text
        and pattern(r"^[= ]*+\d+ passed.{0,40} in \d").search(text)
    ):
        yield Said(topic="test")
