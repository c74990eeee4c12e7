"""Verbs in the past, with their subjects and objects.

A verb can make a claim when its subject is the speaker, is left out, or is the work itself in the passive.
A verb after "and" takes the subject of the one before it.
"""

from collections.abc import Iterator
from enum import Enum

from onrecord.commands import paths
from onrecord.gate import names
from onrecord.gate.claims import mood
from onrecord.gate.prose import Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

_BREAKS = en.CLAUSE_END | en.OPENER | {":", "-", ",", "!"}


class Voice(Enum):
    SPEAKER = 1  # "I pushed"
    BARE = 2  # "Pushed"
    PASSIVE = 3  # "The branch is pushed", "PR created"


class Action:
    def __init__(
        self, sentence: Sentence, voice: Voice, at: int, subject: range, rest: range
    ) -> None:
        words = sentence.words
        self.sentence, self.line, self.voice, self.at, self.verb = (
            sentence,
            sentence.line,
            voice,
            at,
            words[at],
        )
        kept = [place for place in subject if words[place] not in en.BE or "'" in words[place]]
        self.subject = [words[place] for place in kept]
        self.subject_spelt = [sentence.spelt[place] for place in kept]
        self.rest, self.rest_spelt = (
            words[rest.start : rest.stop],
            sentence.spelt[rest.start : rest.stop],
        )
        self.after = self.rest[0] if self.rest else "."
        helpers = words[max(subject.stop - 1, 0) : at] if voice is Voice.PASSIVE else []
        self.stative = (
            not en.BE.isdisjoint(helpers) and "been" not in helpers and "now" not in helpers
        )
        self.historic = "was" in helpers or "were" in helpers
        self.active = bool(helpers) and en.BE.isdisjoint(
            helpers
        )  # as far as the words before the verb show
        self.described = voice is Voice.SPEAKER and bool(subject)  # "the helper I added"

    @property
    def recap(self) -> bool:
        return self.stative or self.described or mood.is_recap(self.sentence.words)

    @property
    def firm(self) -> bool:
        if self.voice is Voice.SPEAKER:
            return not self.described
        if self.line.row:
            return False
        if self.line.listed:
            return not self.historic and (_ticked(self.sentence) or _is_own_list(self.line.lead))
        leads = self.voice is Voice.BARE and not self.line.title and (self.at == 0 or self._goes_on)
        return self.line.paragraph == 0 or leads

    @property
    def _goes_on(self) -> bool:
        """ "Then continued and updated `a.py`"."""
        words = self.sentence.words
        first = words[words[0] in ("then", "also")]
        return words[self.at - 1] in ("and", "then", "also") and (
            first.endswith("ed") or first in en.PAST
        )

    @property
    def is_statement(self) -> bool:
        """False where the verb is an adjective, as in "committed checkpoints", or someone else acted."""
        ends = self.after in en.AFTER_VERB or not self.after.isalpha()
        if self.voice is Voice.PASSIVE:
            person = self.subject and self.subject[-1] in en.PEOPLE and self.subject != ["that"]
            named = self.after[0] == "`" and en.WORK_NOUNS.isdisjoint(
                self.subject[-1:]
            )  # "Upstream pushed `9be41c7`"
            person = person or (self.active and (named or self.after in ("the", "a", "an")))
            told = self.historic and self.line.paragraph > 0 and len(self.sentence.words) > 9
            return (
                ends
                and 0 < len(self.subject) <= 6
                and not (person or told or self.line.row or "what" in self.subject)
            )
        is_subject = not ends and not (en.BE | en.MODAL | {"cannot"}).isdisjoint(self.rest[1:3])
        return self.voice is Voice.SPEAKER or ends or not (self.line.listed or is_subject)

    def thing(self) -> str | None:
        """The kind of thing that the verb acts on, if the nearest words say."""
        if self.voice is Voice.PASSIVE:
            return next(
                (en.OBJECTS[word] for word in self.subject[:-4:-1] if word in en.OBJECTS), None
            )
        for word, after in zip(self.rest[:5], [*self.rest[1:6], "."], strict=False):
            if (
                word in en.PLACE
                or word in ("for", "with", "on", "of", "that", ",")
                or paths.path_in(word)
            ):
                break
            if word in en.OBJECTS and (not after.isalpha() or after in en.AFTER_OBJECT):
                return en.OBJECTS[word]
        return None

    def said(self, topic: str, named: tuple[str, ...] = (), near: tuple[str, ...] = ()) -> Said:
        opening = self.line.paragraph == 0 and not self.line.listed and self.sentence.start < 40
        return Said(
            topic=topic, firm=self.firm, recap=self.recap, names=named, near=near, opening=opening
        )


def actions(sentence: Sentence) -> Iterator[Action]:
    words = sentence.words
    voice: Voice | None = None
    subject = range(0)
    verbs = [at for at, word in enumerate(words) if word in en.VERBS and _is_verb(words, at)]
    for number, at in enumerate(verbs):
        before = at - 1
        while before >= 0 and (words[before] in en.FILLER or words[before].endswith("fully")):
            before -= 1
        joined = before >= 0 and words[before] in en.AND
        if not (voice and joined and _is_past(words, before, at, voice)):
            voice, subject = _voice(sentence, before, at)
        if voice and mood.is_report(
            words, subject.start if voice is Voice.PASSIVE else before + 1, at
        ):
            end = next(
                (place for place in verbs[number + 1 :] if words[place - 1] in en.AND), len(words)
            )
            yield Action(
                sentence, voice, at, subject, range(at + 1, min(end, _object_end(words, at + 1)))
            )
        else:
            voice = None


def _is_verb(words: list[str], at: int) -> bool:
    if at and words[at - 1] in ("the", "a", "an"):
        return False  # "the updated parent"
    wanted = en.PARTICLES.get(words[at])
    return not wanted or not wanted.isdisjoint(words[at + 1 : at + 3])


def _object_end(words: list[str], at: int) -> int:
    aside = False
    while at < len(words) and (aside or words[at] in ("(", ")") or words[at] not in en.CLAUSE_END):
        aside = words[at] == "(" or (aside and words[at] != ")")
        at += 1
    return at


def _is_past(words: list[str], before: int, at: int, voice: Voice | None) -> bool:
    if words[at] in en.NEEDS_HAVE:
        return not en.HAVE.isdisjoint(words[max(before, 0) : at]) or "was" in words[at - 1 : at]
    if words[at] in en.AFTER_DOING:
        return words[:at] == ["after"]
    return words[at] not in en.ALSO_AN_ORDER or voice is not None


def _voice(sentence: Sentence, before: int, at: int) -> tuple[Voice | None, range]:
    words, line = sentence.words, sentence.line
    word = words[before] if before >= 0 else ":"
    if words[at] in en.AFTER_DOING:
        return (Voice.SPEAKER if words[:at] == ["after"] and "i" in words else None), range(0)
    if word in ("=", "→"):  # a legend, or a change of state
        return None, range(0)
    if words[max(before - 2, 0) : before + 1] == ["went", "ahead", "and"] or _follows_own_deed(
        words, before, at
    ):
        return Voice.SPEAKER, range(0)
    if word in en.SPEAKER:
        described = (
            before > 0
            and words[before - 1] not in _BREAKS
            and words[before - 1] not in ("now", "then")
        )
        described = described and not (
            words[0] == "after" and before < 6 and words[1].endswith("ing")
        )
        ours = word[0] != "w" or (line.paragraph == 0 and not line.listed)
        spoken = ours and _is_past(words, before, at, Voice.SPEAKER)
        return (Voice.SPEAKER if spoken else None), range(
            max(before - 3, 0), before if described else 0
        )
    if word in _BREAKS - {")"} or not (word[0].isalnum() or word[0] in '`"./#~)'):
        joined = word in ("and", ",", "(", "so") and not _BREAKS.issuperset(words[:before])
        past = _is_past(words, before, at, None) or _ticked(sentence)
        return (
            Voice.BARE if past and (not joined or _continues(words, before, at)) else None
        ), range(0)
    end = mood.before_aside(words, before - (word in en.BE))
    start = mood.phrase_start(words, max(end, 0))
    return Voice.PASSIVE, range(start, before + 1 if end >= before - 1 else end + 1)


def _follows_own_deed(words: list[str], before: int, at: int) -> bool:
    """ "I tidied the imports and pushed": the first verb claims nothing, but gives the second its subject."""
    if (
        not 1 < before < 12
        or words[before] != "and"
        or words[0] not in ("i", "i've")
        or words[at][-2:] != "ed"
    ):
        return False
    first, *between = [word for word in words[1:before] if word not in en.FILLER] or [""]
    other_subjects = en.BE | en.HAVE | en.PEOPLE | en.NEGATION
    plain = other_subjects.isdisjoint(between) and not any(word.endswith("ed") for word in between)
    return (
        first.endswith("ed")
        and first not in en.NOT_DEEDS
        and plain
        and words[at + 1 : at + 2] != ["by"]
    )


def _continues(words: list[str], before: int, at: int) -> bool:
    """A report goes on: "Tests pass, pushed", "Draft complete and saved to…", "`9be41c7` (pushed)"."""
    earlier = words[:before]
    if not en.NEGATION.isdisjoint(earlier):
        return False
    first = next((word for word in earlier if word not in en.FILLER and word not in en.SPEAKER), "")
    acted = (first.endswith("ed") or first in en.PAST) and en.BE.isdisjoint(earlier)
    if acted and words[before] == "and" and len(earlier) < 24:
        return True
    if en.VERBS[words[at]] not in ("commit", "push", "create"):
        return False
    reports = not (en.PASSES.isdisjoint(earlier) and en.RESULTS.isdisjoint(earlier)) or earlier[
        0
    ].endswith("ed")
    reports = reports or "landed" in earlier
    return (reports and len(earlier) < 16) or any(map(names.hash_in, earlier))


def _ticked(sentence: Sentence) -> bool:
    return sentence.line.ticked or "✅" in sentence.words or sentence.words[-1] in ("ok", "done")


def _is_own_list(lead: str) -> bool:
    """Whether a list is introduced as the speaker's work: "Here's what I did:"."""
    words = mood.lead_words(lead)
    spoken = not en.SPEAKER.isdisjoint(words) and {
        "found",
        "see",
        "noticed",
        "reviewed",
        "read",
    }.isdisjoint(words)
    return "done" in words[:1] or (
        spoken and not (en.REPORTING.isdisjoint(words) and en.VERBS.keys().isdisjoint(words))
    )
