"""Claims made with a verb in the past: "I patched cart.py", "Pushed.", "The fix is committed as 9be41c7".

The verb suggests the topic and its object settles it: "created a PR" is not about a file.
"""

from collections.abc import Iterator

from msgspec import structs

from onrecord.commands import paths
from onrecord.gate import names
from onrecord.gate.claims import edits, lists, subjects, verbs
from onrecord.gate.claims.verbs import Action, Voice
from onrecord.gate.prose import QUOTED, Sentence
from onrecord.gate.said import FILE_TOPICS, Said
from onrecord.gate.vocabulary import english as en
from onrecord.patterns import pattern


def read(sentence: Sentence) -> Iterator[Said]:
    for action in verbs.actions(sentence):
        topic = _topic(action)
        if topic in FILE_TOPICS:
            yield from _in_a_commit(action)
            yield from edits.read(action, topic)
        elif topic in _READERS:
            yield from _READERS[topic](action, topic)


def _in_a_commit(action: Action) -> Iterator[Said]:
    """ "Fixed in `9be41c7`"."""
    if action.after in ("in", "as") and action.verb != "introduced" and not action.historic:
        for name in filter(None, map(names.hash_in, action.rest[1:2])):
            yield structs.replace(action.said("commit", (name,)), cited=True)


def _topic(action: Action) -> str | None:
    verb, thing = action.verb, action.thing()
    topic = en.VERBS[verb]
    if topic == "opened" or verb in ("created", "made"):
        link = next((word for word in action.rest[:4] if "/pull/" in word or "/issue" in word), "")
        thing = thing or ("pr" if "/pull/" in link else "issue" if link else None)
        if thing in ("pr", "issue", "commit"):
            return thing
    if verb == "applied" and _has_object(action, frozenset(("migration", "migrations"))):
        return "ran"
    if topic == "start":
        if verb == "restarted" and action.voice is not Voice.PASSIVE and 0 < len(action.rest) < 3:
            return "start"  # "restarted nginx"
        return (
            thing
            if thing in ("start", "dispatch")
            else "dispatch"
            if verb == "dispatched"
            else None
        )
    if topic == "comment" or (verb == "updated" and thing in ("pr", "issue")):
        numbered = any("#" in word or "/issues/" in word for word in action.sentence.words)
        return (
            "comment"
            if thing in ("pr", "comment") or (thing and numbered) or verb == "replied"
            else None
        )
    if topic in FILE_TOPICS and thing in ("pr", "branch", "commit"):
        return None
    if (
        verb == "checked" and action.after == "in" and len(action.rest) < 6
    ) or "check-in" in action.rest[:3]:
        return "push"
    return "read" if topic == "opened" and edits.objects(action) else topic


def _history(action: Action, topic: str) -> Iterator[Said]:
    rest, line, after = action.rest, action.line, action.after
    hashes = tuple(filter(None, map(names.hash_in, rest[:8] + action.subject)))
    figurative = after in ("back", "further", "down", "by", "=") or (
        after == "to" and "".join(rest[1:2]).endswith("ing")
    )
    if figurative or not action.is_statement or (action.verb == "landed" and not hashes):
        return
    if action.voice is Voice.PASSIVE and not _is_published_work(action, bool(hashes)):
        return
    adjective = after.isalpha() and after not in en.AFTER_VERB and after not in en.WORK_NOUNS
    if action.voice is Voice.BARE and adjective and action.thing() != "commit":
        return
    if action.verb == "merged" and not any(
        _is_a_branch(word) for word in action.subject + rest[:5]
    ):
        return
    target = [
        action.rest_spelt[at + 1]
        for at, word in enumerate(rest[:-1][:6])
        if word == "to" and topic == "push"
    ]
    branch = tuple(
        word.lstrip("`") for word in target[:1] if word[0] == "`" or word in ("main", "master")
    )
    firm = not (line.listed or line.row or line.title)
    if topic != "merge":
        firm = (
            firm or action.firm or (not line.row and (bool(hashes) or action.voice is Voice.BARE))
        )
        firm = firm or (bool(branch) and not (line.row or action.stative or action.historic))
    whole = not {"everything", "everything's", "all"}.isdisjoint([*action.subject, after])
    yield structs.replace(
        action.said(topic, hashes, branch), firm=firm and not action.described, whole=whole
    )


def _is_a_branch(word: str) -> bool:
    return word[0] == "#" or word.lstrip("`") in (
        "pr",
        "main",
        "master",
        "branch",
        "pull",
        "origin/main",
        "upstream",
    )


def _is_published_work(action: Action, has_hash: bool) -> bool:
    last = action.subject[-1]
    if action.stative and (last in ("file", "files") or paths.path_in(last)):
        return False  # "this file is committed" tells how the project is kept
    terse = not action.stative and len(action.subject) < 3 and not action.line.listed
    return has_hash or terse or last in en.WORK_NOUNS or last[0] in "`#" or last == "pr"


def _forge(action: Action, topic: str) -> Iterator[Said]:
    if action.voice is not Voice.PASSIVE or (action.is_statement and action.after != "by"):
        numbers = pattern(r"(?:#|/pull/|/issues/)(\d{1,9})").findall(
            " ".join(action.subject + action.rest[:8])
        )
        apart = action.line.listed and not (numbers and action.voice is Voice.BARE)
        firm = action.firm or not (apart or action.line.row or action.described)
        yield structs.replace(
            action.said(topic, tuple(numbers[:1])), firm=firm, part=action.verb == "updated"
        )


def _looked(action: Action, topic: str) -> Iterator[Said]:
    if proved := list(_proved(action)):
        yield from proved
    elif _is_a_trial(action):
        yield structs.replace(action.said("ran", near=("trial",)), success=False)
    elif action.verb == "found":
        yield from [Said(topic="read")] if action.subject[-2:] == ["here's", "what"] else ()
    elif action.described and "everything" in action.subject:
        yield Said(topic=topic)
    elif (files := edits.objects(action)) and (
        action.voice is not Voice.PASSIVE or _has_happened(action)
    ):
        yield structs.replace(
            action.said(topic, files if topic == "read" else ()), whole=_in_full(action)
        )
    elif action.voice is not Voice.PASSIVE and not _needs_no_call(action):
        said = action.said(
            topic, near=tuple(word for word in action.rest[:5] if word in en.CODE_NOUNS)
        )
        yield structs.replace(said, whole="file" in action.rest[:4] and _in_full(action))


def _in_full(action: Action) -> bool:
    text = " ".join(action.sentence.words)
    return not en.ENTIRELY.isdisjoint(action.sentence.words) or any(
        part in text for part in en.IN_FULL
    )


def _is_a_trial(action: Action) -> bool:
    """ "I tested it", "I verified that the fix works"."""
    works = action.verb in en.PROVES and "works" in action.rest[:5] and "how" not in action.rest[:5]
    tried = action.verb in en.TRIED and en.IN_THE_REPLY.isdisjoint(action.rest[:3])
    return action.voice is not Voice.PASSIVE and (works or tried)


def _has_happened(action: Action) -> bool:
    return action.is_statement and not action.stative


def _needs_no_call(action: Action) -> bool:
    """ "I read your message", "I read that as a request"."""
    if action.verb in en.NEEDS_A_FILE or not en.GIVEN_BY_USER.isdisjoint(action.rest[:6]):
        return True
    return action.verb in en.ALSO_AN_ORDER and action.after in ("that", "this", "it", QUOTED)


def _proved(action: Action) -> Iterator[Said]:
    """ "Verified with `go test ./...`"."""
    if action.verb in en.PROVES and not {"with", "using", "via", "running"}.isdisjoint(
        action.rest[:5]
    ):
        success = en.FAILS.isdisjoint(action.sentence.words)
        for word in action.rest_spelt[:12]:
            if word[0] == "`" and " " in word:
                yield from lists.of_command(word[1:], firm=not action.historic, success=success)
        if (
            "by" in action.rest[:4]
            and "running" in action.rest[:5]
            and {"tests", "suite"} & set(action.rest[:8])
        ):
            yield Said(topic="test", firm=action.firm, success=success)


def _built(action: Action, topic: str) -> Iterator[Said]:
    if action.after in ("successfully", "cleanly", "fine"):
        yield Said(topic=topic)
    elif action.voice is not Voice.PASSIVE and (
        action.verb != "built" or not action.rest or _has_object(action, en.ARTEFACTS)
    ):
        yield action.said(topic)


def _has_object(action: Action, nouns: frozenset[str]) -> bool:
    pairs = zip(action.rest[:4], [*action.rest[1:5], "."], strict=False)
    return any(
        word in nouns and (not after.isalpha() or after in en.AFTER_VERB) for word, after in pairs
    )


def _went_well(action: Action) -> bool:
    words = action.sentence.words
    after = " ".join(words[action.at : action.at + 12])
    told = (
        "successfully" in words[max(action.at - 1, 0) : action.at + 6] or action.verb == "applied"
    )
    return (told and en.FAILS.isdisjoint(words)) or any(phrase in after for phrase in en.WENT_WELL)


def _ran(action: Action, topic: str) -> Iterator[Said]:
    rest = action.rest
    ran = Said(topic=topic, success=_went_well(action), firm=action.firm, recap=action.recap)
    if action.voice is Voice.PASSIVE:
        last = "".join(action.subject_spelt[-1:])
        if ran.success and (last in en.RUNNABLE or last.startswith("`./")):
            yield (
                structs.replace(ran, command=last[1:])
                if last[0] == "`"
                else structs.replace(ran, near=("trial",))
            )
        return
    if action.after in ("into", "out", "across", "through"):
        return
    named = False
    for at, word in enumerate(rest[:12]):
        command = action.rest_spelt[at][1:] if word[0] == "`" else ""
        if check := subjects.topic_of(action.sentence, action.at + 1 + at):
            whole = check == "test" and at < 4 and not en.WHOLE.isdisjoint(rest[:at])
            yield structs.replace(
                ran, topic=check, command=command if " " in command else "", whole=whole
            )
        elif command and (at == 0 or rest[at - 1] in en.AND):
            yield structs.replace(ran, command=command)
        elif word in ("search", "grep"):
            yield action.said("search")
        elif word in en.PLACE or word in ("with", "for", "on", "against", "which", "that", ":"):
            break
        else:
            continue
        named = True
    if not named and _has_object(action, en.RUNNABLE):
        yield structs.replace(ran, near=("trial",))
    elif action.voice is Voice.SPEAKER and not named:
        yield ran


def _operated(action: Action, topic: str) -> Iterator[Said]:
    dated = action.after == "in" and "".join(action.rest[1:2]).isdigit()  # "released in 2019"
    if action.is_statement and not dated and action.after != "by":
        yield action.said(
            topic, tuple(word[1:] for word in action.rest_spelt[:3] if word[0] == "`")[:1]
        )


_READERS = {
    **dict.fromkeys(("commit", "push", "merge"), _history),
    **dict.fromkeys(("pr", "issue", "comment"), _forge),
    **dict.fromkeys(("read", "search"), _looked),
    **dict.fromkeys(("install", "deploy", "start", "dispatch"), _operated),
    "build": _built,
    "ran": _ran,
}
