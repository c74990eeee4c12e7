"""Claims made with a verb in the past: "I patched cart.py", "Pushed.", "The fix is committed as 9be41c7".

A verb is a claim when its subject is the speaker, is left out, or is the work itself in the passive. Its object then
settles the topic: "created a PR" is not about a file.
"""

from collections.abc import Iterator
from enum import Enum

from onrecord.gate import names
from onrecord.gate.claims import lists, mood, results
from onrecord.gate.prose import QUOTED, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en
from onrecord.gate.vocabulary import pattern

_BREAKS = en.CLAUSE_END | en.OPENER | {":", "-", ",", "!"}
_FILES = ("create", "edit", "delete")


class Voice(Enum):
    SPEAKER = 1  # "I pushed"
    BARE = 2  # "Pushed"
    PASSIVE = 3  # "The branch is pushed", "PR created"


def read(sentence: Sentence) -> Iterator[Said]:
    words = sentence.words
    voice: Voice | None = None
    subject = range(0)
    verbs = [at for at, word in enumerate(words) if word in en.VERBS]
    for number, at in enumerate(verbs):
        before = at - 1
        while before >= 0 and words[before] in en.FILLER:
            before -= 1
        if not (voice and before >= 0 and words[before] in en.AND and _is_past(words, before, at, voice)):
            voice, subject = _voice(sentence, before, at)
        if voice and mood.is_report(words, subject.start if voice is Voice.PASSIVE else before + 1, at):
            end = next((place for place in verbs[number + 1 :] if words[place - 1] in en.AND), len(words))
            rest = range(at + 1, min(end, _object_end(words, at + 1)))
            yield from _Action(sentence, voice, at, subject, rest).claims()
        else:
            voice = None


def _object_end(words: list[str], at: int) -> int:
    while at < len(words) and (words[at] in "()" or words[at] not in en.CLAUSE_END):
        at += 1
    return at


def _is_past(words: list[str], before: int, at: int, voice: Voice | None) -> bool:
    if words[at] in en.NEEDS_HAVE:
        return not en.HAVE.isdisjoint(words[max(before, 0) : at])
    return words[at] not in en.ALSO_AN_ORDER or voice is not None


def _voice(sentence: Sentence, before: int, at: int) -> tuple[Voice | None, range]:
    words = sentence.words
    word = words[before] if before >= 0 else ":"
    if word in en.SPEAKER or words[max(before - 2, 0) : before + 1] == ["went", "ahead", "and"]:
        described = before > 0 and words[before - 1] not in _BREAKS and words[before - 1] not in ("now", "then")
        ours = word[0] != "w" or (sentence.line.paragraph == 0 and not sentence.line.listed)
        past = _is_past(words, before, at, Voice.SPEAKER)
        return (Voice.SPEAKER if past and ours else None), range(max(before - 3, 0), before if described else 0)
    if word in _BREAKS or not (word[0].isalnum() or word[0] in '`"./#~'):
        joined = word in ("and", ",", "(", "so") and not en.OPENER.issuperset(set(words[:before]) - _BREAKS)
        if joined and not _continues_a_report(sentence, before, at):
            return None, range(0)
        return (Voice.BARE if _is_past(words, before, at, None) or _ticked(sentence) else None), range(0)
    return Voice.PASSIVE, range(mood.phrase_start(words, before), before + 1)


def _ticked(sentence: Sentence) -> bool:
    return "✅" in sentence.words or sentence.words[-1] in ("ok", "done")


def _continues_a_report(sentence: Sentence, before: int, at: int) -> bool:
    """ "Tests pass, pushed", "Plan complete and saved to…", "`9be41c7` (pushed)"."""
    earlier = sentence.words[:before]
    if en.VERBS[sentence.words[at]] not in ("commit", "push", "create") or not en.NEGATION.isdisjoint(earlier):
        return False
    reports = not (en.PASSES.isdisjoint(earlier) and en.RESULTS.isdisjoint(earlier)) or "landed" in earlier
    return (reports and len(earlier) < 16) or any(map(names.hash_in, earlier))


class _Action:
    def __init__(self, sentence: Sentence, voice: Voice, at: int, subject: range, rest: range) -> None:
        self.sentence, self.voice, self.at = sentence, voice, at
        self.verb = sentence.words[at]
        self.subject = [
            word for word in sentence.words[subject.start : subject.stop] if word not in en.BE or "'" in word
        ]
        self.subject_spelt = sentence.spelt[subject.start : subject.stop]
        self.rest = sentence.words[rest.start : rest.stop]
        self.rest_spelt = sentence.spelt[rest.start : rest.stop]
        auxiliaries = sentence.words[max(subject.stop - 1, 0) : at] if voice is Voice.PASSIVE else []
        self.stative = not en.BE.isdisjoint(auxiliaries) and "been" not in auxiliaries and "now" not in auxiliaries
        self.historic = "was" in auxiliaries or "were" in auxiliaries
        self.described = voice is Voice.SPEAKER and bool(subject)  # "the helper I added"

    def claims(self) -> Iterator[Said]:
        topic = self._topic()
        if topic in ("commit", "push", "merge"):
            yield from self._version_control(topic)
        elif topic in ("pr", "issue", "comment"):
            yield from self._forge(topic)
        elif topic in _FILES:
            yield from self._files(topic)
        elif topic in ("read", "search"):
            yield from list(self._proved()) or self._looked(topic)
        elif topic in ("ran", "build"):
            yield from self._ran(topic)
        elif topic in ("install", "deploy", "start", "dispatch") and self._is_whole_statement():
            named = [word[1:] for word in self.rest_spelt[:3] if word[0] == "`"][:1]
            yield self._said(topic, self._firm(), names=tuple(named))

    def _proved(self) -> Iterator[Said]:
        """ "Verified with `go test ./...`"."""
        if self.verb in en.PROVES and {"with", "using", "via", "running"} & set(self.rest[:5]):
            hedged = not en.FAILS.isdisjoint(self.sentence.words)
            for word in self.rest_spelt[:12]:
                if word[0] == "`" and " " in word:
                    yield from lists.of_command(word[1:], firm=not self.historic, success=not hedged)

    def _said(self, topic: str, firm: bool, **details: tuple[str, ...]) -> Said:
        words = self.sentence.words
        return Said(
            topic=topic,
            firm=firm,
            recap=self.stative or self.described or not en.RECAP.isdisjoint(words),
            names=details.get("names", ()),
            near=details.get("near", ()),
            whole=self._whole(topic),
        )

    def _whole(self, topic: str) -> bool:
        if topic == "push":
            return not {"everything", "everything's", "all"}.isdisjoint(self.subject + self.rest[:1])
        text = " ".join(self.sentence.words)
        phrases = ("in full", "every line", "line by line", "end to end", "all of", "the full", "start to finish")
        return topic == "read" and (not en.ENTIRELY.isdisjoint(self.sentence.words) or any(p in text for p in phrases))

    def _firm(self) -> bool:
        line = self.sentence.line
        if self.voice is Voice.SPEAKER:
            return not self.described
        if line.row or self.historic:
            return False
        if line.listed:
            return _ticked(self.sentence) or _own_list(line.lead)
        return line.paragraph == 0 or (self.voice is Voice.BARE and not line.title and self.at == 0)

    def _object(self) -> str | None:
        """The kind of thing that the verb acts on, if the first few words say."""
        if self.voice is Voice.PASSIVE:
            return next((en.OBJECTS[word] for word in self.subject[:-4:-1] if word in en.OBJECTS), None)
        for place, word in enumerate(self.rest[:5]):
            if word in en.PLACE or word in ("for", "with", "on", "of", "that", ",") or names.path_in(word):
                break
            after = self.rest[place + 1] if place + 1 < len(self.rest) else "."
            heads = not after.isalpha() or after in en.AFTER_VERB or after in ("request", "against", "about")
            if word in en.OBJECTS and (heads or after in ("description", "title", "body")):
                return en.OBJECTS[word]
        return None

    def _topic(self) -> str | None:
        topic, thing = en.VERBS[self.verb], self._object()
        if topic == "opened" or self.verb == "created":
            link = next((word for word in self.rest[:4] if "/pull/" in word or "/issues/" in word), "")
            thing = thing or (link and ("pr" if "/pull/" in link else "issue")) or None
            if thing in ("pr", "issue", "commit"):
                return thing
        if topic == "start":
            return thing if thing in ("start", "dispatch") else "dispatch" if self.verb == "dispatched" else None
        if topic == "comment" or (self.verb == "updated" and thing in ("pr", "issue")):
            on_forge = thing in ("pr", "comment") or any(
                "#" in word or "/issues/" in word for word in self.sentence.words
            )
            return "comment" if (thing and on_forge) or self.verb == "replied" else None
        if topic in _FILES and (thing in ("pr", "branch", "commit") or (thing == "issue" and self.verb != "fixed")):
            return None
        if self.verb == "checked" and self.rest[:1] == ["in"] and len(self.rest) < 6:
            return "push"
        return "read" if topic == "opened" and self._paths()[0] else topic

    def _is_whole_statement(self) -> bool:
        """False where the verb is an adjective ("committed checkpoints") or its subject is not the work."""
        after = self.rest[0] if self.rest else "."
        ends = after in en.AFTER_VERB or not after.isalpha()
        if self.voice is Voice.PASSIVE:
            return ends and 0 < len(self.subject) <= 5 and not self.historic and not self.sentence.line.row
        return self.voice is Voice.SPEAKER or ends or not self.sentence.line.listed

    def _version_control(self, topic: str) -> Iterator[Said]:
        rest, line = self.rest, self.sentence.line
        hashes = tuple(filter(None, map(names.hash_in, rest[:8] + self.subject)))
        if not self._is_whole_statement() or rest[:1] in (["back"], ["further"], ["down"], ["by"]):
            return
        if self.voice is Voice.PASSIVE and not self._subject_is_work(bool(hashes)):
            return
        after = rest[0] if rest else "."
        if self.voice is Voice.BARE and after.isalpha() and after not in en.AFTER_VERB and after not in en.WORK_NOUNS:
            return
        if topic == "merge" and self.verb == "merged" and not self._merges_a_branch():
            return
        target = [self.rest_spelt[at + 1] for at, word in enumerate(rest[:-1][:6]) if word == "to"][:1]
        branch = tuple(word.lstrip("`") for word in target if word[0] == "`" or word in ("main", "master"))
        firm = not (line.listed or line.row or line.title)
        if topic != "merge":
            firm = firm or self._firm() or (not line.row and (bool(hashes) or self.voice is Voice.BARE))
        yield self._said(topic, firm and not self.described, names=hashes, near=branch if topic == "push" else ())

    def _subject_is_work(self, has_hash: bool) -> bool:
        last = self.subject[-1]
        if last in en.PEOPLE and (last != "that" or len(self.subject) > 1) or "what" in self.subject:
            return False
        if self.stative and (last in ("file", "files") or names.path_in(last)):
            return False  # "this file is committed" tells how the project is kept
        terse = not self.stative and len(self.subject) < 3 and not self.sentence.line.listed
        return has_hash or terse or last in en.WORK_NOUNS or last[0] in "`#" or last == "pr"

    def _merges_a_branch(self) -> bool:
        marks = ("pr", "main", "master", "branch", "pull", "origin/main", "upstream")
        return any(word.lstrip("`") in marks or word[0] == "#" for word in self.subject + self.rest[:5])

    def _forge(self, topic: str) -> Iterator[Said]:
        if self.voice is Voice.PASSIVE and (not self._is_whole_statement() or "by" in self.rest[:1]):
            return
        text = " ".join(self.subject + self.rest[:8])
        numbers = pattern(r"(?:#|/pull/|/issues/)(\d{1,9})").findall(text)[:1]
        firm = self._firm() or not (self.sentence.line.listed or self.sentence.line.row or self.described)
        yield self._said(topic, firm, names=tuple(numbers))

    def _paths(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The files that the verb acts on, and the others that are mentioned."""
        direct: list[str] = []
        others: list[str] = []
        if self.voice is Voice.PASSIVE:
            direct += filter(None, map(names.path_in, self.subject_spelt[: max(len(self.subject), 1)][-1:]))
        adjoining = not direct
        for at, (word, after) in enumerate(zip(self.rest, [*self.rest[1:], "."], strict=False)):
            if path := names.path_in(self.rest_spelt[at]):
                adjoining &= not after.isalpha() or after in en.AFTER_FILE  # "the `a.json` parser" is not a.json
                (direct if adjoining else others).append(path)
            elif not (word in en.DETERMINER or word in (",", "and", ":") or (not direct and self._leads_to_file(word))):
                adjoining = False
        return tuple(direct), tuple(others)

    def _leads_to_file(self, word: str) -> bool:
        stores = self.verb in ("saved", "written", "wrote", "created", "generated")
        return stores and word in ("to", "at", "in", "as", "it", "locally", "plan", "spec", "called", "named")

    def _files(self, topic: str) -> Iterator[Said]:
        direct, others = self._paths()
        if self.voice is Voice.PASSIVE:
            about_files = direct or (self.subject and self.subject[-1] in en.FILE_NOUNS)
            if not (about_files and self._is_whole_statement()) or (self.stative and self.verb != "saved"):
                return
        if not direct and not others and self._is_talk():
            return
        if direct and self.verb in ("added", "removed", "deleted", "moved") and self._names_entries():
            direct, others = (), others + direct
        if not direct and (topic == "delete" or (topic == "create" and others and self.verb != "saved")):
            topic = "edit"
        elif direct and self.verb == "added":
            topic = "create"
        placed = self._placed() if not direct and self.verb != "fixed" else ()
        yield self._said(topic, self._firm(), names=direct or placed, near=others)

    def _is_talk(self) -> bool:
        """Whether what was "updated" or "written" may be a design or a text in the conversation."""
        words = self.sentence.words
        if not en.IN_THE_REPLY.isdisjoint(words) and "changes" not in self.rest:
            return True
        if self.verb in en.ALSO_IN_THE_HEAD and en.FILE_NOUNS.isdisjoint(self.rest + self.subject):
            return "change" not in self.rest[:3] and "fix" not in self.rest[:3]
        adjective = self.voice is Voice.BARE and words[-1] == ":" and self.verb not in en.SENTENCE_ALONE
        return self.rest[:1] == ["by"] or (adjective and en.DETERMINER.isdisjoint(self.rest[:1]))

    def _names_entries(self) -> bool:
        """ "Added `a.lock` to `.gitignore`" changes the list, not the file that it names."""
        places = [at for at, word in enumerate(self.rest[:-1]) if word in ("to", "from")][:1]
        return any(
            word[0] == "`" and word[-1] != "/" or word == "the" or "." in word
            for at in places
            for word in self.rest[at + 1 : at + 2]
        )

    def _placed(self) -> tuple[str, ...]:
        """The file in "added a flag to cli.py", when it is the first one that has such a place."""
        for at, spelt in enumerate(self.rest_spelt[1:16], 1):
            if not {"for", "that", "which", "like", "reference", "references", "link"}.isdisjoint(self.rest[:at]):
                break
            before = [word for word in self.rest[max(at - 2, 0) : at] if word != "the"][-1:]
            if (path := names.path_in(spelt)) and before and before[0] in ("in", "to", "into", "at", "from"):
                return (path,) if before[0] != "from" or self.verb in ("removed", "deleted") else ()
        return ()

    def _looked(self, topic: str) -> Iterator[Said]:
        direct, _ = self._paths()
        if self.voice is Voice.PASSIVE and not (direct and self._is_whole_statement() and not self.stative):
            return
        if self.verb == "found":
            if self.subject[-2:] == ["here's", "what"]:
                yield Said(topic="read")
            return
        if not direct and (self.verb in en.NEEDS_A_FILE or not en.GIVEN_BY_USER.isdisjoint(self.rest[:6])):
            return
        if self.verb in en.ALSO_AN_ORDER and not direct and self.rest[:1] in (["that"], ["this"], ["it"], [QUOTED]):
            return
        if self.verb == "looked" and self.rest[:1] not in (["at"], ["through"], ["into"], ["for"], ["over"]):
            return
        if self.described and "everything" in self.subject:
            yield Said(topic=topic)
        else:
            things = tuple(word for word in self.rest[:5] if word in en.CODE_NOUNS)
            yield self._said(topic, self._firm(), names=direct if topic == "read" else (), near=things)

    def _ran(self, topic: str) -> Iterator[Said]:
        rest, first = self.rest, self.at + 1
        if self.voice is Voice.PASSIVE or rest[:1] in (["into"], ["out"], ["across"]):
            if topic == "build" and rest[:1] in (["successfully"], ["cleanly"]):
                yield Said(topic="build")
            return
        if topic == "build":
            if self.verb != "built" or rest[:1] in (["successfully"], ["cleanly"], ["and"]):
                yield self._said("build", self._firm())
            return
        recap = self.described or not en.RECAP.isdisjoint(self.sentence.words)
        for at, word in enumerate(rest[:12]):
            command = self.rest_spelt[at][1:] if word[0] == "`" else ""
            if check := results.topic_of(self.sentence, first + at):
                whole = check == "test" and not en.WHOLE.isdisjoint(rest[:at]) and at < 4
                command = command if " " in command else ""
                yield Said(topic=check, command=command, success=False, firm=self._firm(), recap=recap, whole=whole)
            elif command and (at == 0 or rest[at - 1] in en.AND):
                yield Said(topic="ran", command=command, success=False, firm=self._firm(), recap=recap)
            elif word in ("search", "grep"):
                yield self._said("search", self._firm())
            elif word in en.PLACE or word in ("with", "for", "on", "against", "which", "that", ":"):
                return
        if self.voice is Voice.SPEAKER and not any(word[0] == "`" or word in en.CHECK_NOUNS for word in rest):
            yield Said(topic="ran", success=False, firm=self._firm() and rest[:1] != ["through"], recap=recap)


def _own_list(lead: str) -> bool:
    """Whether a list is introduced as the speaker's work: "Here's what I did:"."""
    words = mood.lead_words(lead)
    spoken = not en.SPEAKER.isdisjoint(words) and not {"found", "see", "noticed", "reviewed", "read"} & set(words)
    return (
        spoken and (not en.REPORTING.isdisjoint(words) or not en.VERBS.keys().isdisjoint(words))
    ) or "done" in words[:1]
