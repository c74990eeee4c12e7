"""Which files a verb of change is about: "Created `a.py`", "added a flag to `cli.py`", "`old.py` was removed"."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import structs

from onrecord.commands import paths as file_paths
from onrecord.gate import names
from onrecord.gate.claims import mood
from onrecord.gate.claims.verbs import Action, Voice
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

_PLACES = frozenset(("in", "to", "into", "at", "under", "as", ":", "(", "called", "named"))
_ELSEWHERE = frozenset(
    ("that", "which", "like", "reference", "references", "link", "links", "already", "see", "match")
)


def objects(action: Action) -> tuple[str, ...]:
    """The files that a verb acts on directly."""
    if action.voice is Voice.PASSIVE:
        return _subject_files(action)
    found: list[str] = []
    aside = False
    rest, start = action.rest, _after_a_description(action)
    for word, spelt, after in zip(
        rest[start:], action.rest_spelt[start:], [*rest[start + 1 :], "."], strict=False
    ):
        if aside or (found and word == "("):
            aside = word != ")"
        elif path := file_paths.path_in(spelt) or names.folder_in(spelt):
            if not _ends_a_name(after) or "structure" in rest[:9]:
                return tuple(found)  # "the `a.json` parser" is not a.json
            found.append(path)
        elif found and word in ("changelog", "readme"):
            found.append(word.upper())
        elif word not in en.DETERMINER and word not in (",", "and", ":"):
            break
    return tuple(found)


def _after_a_description(action: Action) -> int:
    """The place of the file in "created a shared test module `a.py`"; 0 if no such words come first."""
    for at, word in enumerate(action.rest[:-1][:5]):
        if (
            not word.isalpha()
            or word in en.PLACE
            or word in ("for", "with", "of", "on", "that", "and")
        ):
            break
        if word in en.FILE_NOUNS and file_paths.path_in(action.rest_spelt[at + 1]):
            return at + 1
    return 0


def _subject_files(action: Action) -> tuple[str, ...]:
    """ "`a.py` and `b.py` were updated", "`old/` is removed"."""
    last = "".join(action.subject_spelt[-1:])
    if not (path := last and (file_paths.path_in(last) or names.folder_in(last))):
        return ()
    spelt = action.sentence.spelt
    return _run_of_paths(spelt[spelt.index(last) :: -1])[::-1] or (path,)


def read(action: Action, topic: str) -> Iterator[Said]:
    direct, placed = objects(action), _place(action)
    if direct and (
        action.verb == "copied" or (action.verb in en.MOVES and _names_an_entry(action))
    ):
        direct = ()
    if action.voice is Voice.PASSIVE and not _is_work(action, bool(direct or placed)):
        return
    if (
        action.voice is Voice.BARE
        and action.after == "in"
        and action.verb in ("defined", "registered", "exposed")
    ):
        return  # where a thing is, not what was done
    if (
        action.described
        and action.subject[-2:] == ["here's", "what"]
        and action.verb in en.WHAT_I_DID
    ):
        yield Said(topic="edit", firm=action.line.paragraph < 2)
    elif direct:
        yield action.said("create" if action.verb == "added" else topic, direct)
    elif placed:
        whole = placed[0][-1] == "/" or not en.FILE_NOUNS.isdisjoint(
            action.subject + action.rest[:6]
        )
        makes = topic == "create" and whole
        yield structs.replace(action.said("create" if makes else "edit", placed), part=not makes)
    elif not _is_talk(action):
        tests = (
            action.verb == "added"
            and "tests" in action.rest[:3]
            and _PLACES.isdisjoint(action.rest[:3])
        )
        yield action.said("edit" if topic == "delete" else topic, near=("tests",) * tests)


def _is_work(action: Action, names_a_file: bool) -> bool:
    """Whether a passive tells of this work, and not of how things are: "logs are written to `out.log`"."""
    if not action.is_statement or action.after == "by" or action.verb == "introduced":
        return False
    if _modifies_a_noun(action):
        return False
    noun = action.subject[-1] in en.FILE_NOUNS or action.subject[-1] in en.CHANGE_NOUNS
    perfect = "been" in action.sentence.words[max(action.at - 3, 0) : action.at]
    if action.stative and not action.historic:
        return action.verb in en.LEAVES_A_STATE and (noun or bool(objects(action)))
    return (
        noun or bool(objects(action)) or (perfect and (names_a_file or action.line.paragraph == 0))
    )


def _modifies_a_noun(action: Action) -> bool:
    """ "This is the bug documented in `a.md`"."""
    words = action.sentence.words
    return action.active and not en.BE.isdisjoint(
        words[mood.phrase_start(words, action.at) : action.at - 1][:3]
    )


def _is_talk(action: Action) -> bool:
    """Whether what was "updated" or "written" may be a design or a text in the conversation."""
    words = action.sentence.words
    if (
        action.voice is Voice.BARE
        and (not action.is_statement or (action.after == "in" and len(words) > 5))
        and action.at == 0
        and not action.line.listed
    ):
        return True  # "Deleted rows are kept", "Removed in version 2"
    if not en.CHANGE_NOUNS.isdisjoint(action.rest[:3] + action.subject[-1:]):
        return False
    here = not en.IN_THE_REPLY.isdisjoint(words) or any(
        " ".join(pair) in en.THIS_REPLY for pair in pairwise(words)
    )
    if here or action.verb in en.NEEDS_A_FILE or action.after == "by":
        return True
    if action.verb in en.ALSO_IN_THE_HEAD and en.FILE_NOUNS.isdisjoint(
        action.rest + action.subject
    ):
        return True
    adjective = (
        action.voice is Voice.BARE and words[-1] == ":" and action.after not in en.DETERMINER
    )
    plain = action.verb in en.SENTENCE_ALONE or action.verb == "added" or action.after[0] == "`"
    return adjective and not plain


def _names_an_entry(action: Action) -> bool:
    """ "Added `a.lock` to `.gitignore`" changes the list, not the file that it names."""
    place = next((at for at, word in enumerate(action.rest[:-1]) if word in ("to", "from")), None)
    holder = action.rest[place + 1] if place is not None else "/"
    return not holder.endswith("/") and (holder[0] == "`" or holder == "the" or "." in holder)


def _place(action: Action) -> tuple[str, ...]:
    """The files in "added a flag to cli.py" and in "wrote a guide (`guide.md`)"."""
    rest = action.rest
    for at, spelt in enumerate(action.rest_spelt[:40]):
        if (at and rest[at] in _ELSEWHERE) or (
            rest[at] == "for" and "`" in "".join(rest[at + 1 : at + 2])
        ):
            break
        before = [
            word
            for word in rest[max(at - 5, 0) : at]
            if word not in en.BEFORE_A_FILE and not word.isdigit()
        ]
        del before[:-1]
        if (
            before[:1] in (["in"], ["under"])
            and en.VERBS[action.verb] == "create"
            and names.folder_in(spelt)
        ):
            return (spelt.lstrip("`"),)
        if before and file_paths.path_in(spelt):
            paths = _run_of_paths(action.rest_spelt[at:])
            after = [word for word in rest[at + 2 * len(paths) - 1 :][:2] if word != ")"] or ["."]
            if (
                before[0] in ("(", ":")
                and at > 6
                and (after[0] not in (".", ",") or _is_unclosed(rest, at))
            ):
                continue  # an aside, not the citation that ends a clause
            leaves = (before[0] == "from" and action.verb in en.MOVES) or (
                before[0] == "on" and "line" in rest[:at]
            )
            ends = _ends_a_name(after[0])
            if (before[0] in _PLACES or leaves) and ends:
                return paths
    return _heading_file(action)


def _is_unclosed(words: list[str], at: int) -> bool:
    return words[at - 1] == "(" and ")" not in words[at:]


def _run_of_paths(words: list[str]) -> tuple[str, ...]:
    """ "`a.py`, `b.py` and `c.py`"."""
    paths: list[str] = []
    for at in range(0, len(words), 2):
        if not (path := file_paths.path_in(words[at])) or (
            at and words[at - 1] not in (",", "and")
        ):
            break
        paths.append(path)
    return tuple(paths)


def _heading_file(action: Action) -> tuple[str, ...]:
    """The file in "`cli.py` - Added a flag" and in "In `cli.py`, I added a flag"."""
    before = action.sentence.spelt[: action.at]
    if action.voice is Voice.SPEAKER and before[:1] == ["In"] and before[2:3] == [","]:
        return tuple(filter(None, [file_paths.path_in(before[1])]))
    if (
        action.voice is not Voice.BARE
        or not 1 < len(before) < 12
        or before[-1] not in ("-", "—", ":")
    ):
        return ()
    last = [word for word in before if word[0].isalnum() or word[0] in "`./"][-1:]
    return tuple(filter(None, map(file_paths.path_in, last)))


def _ends_a_name(word: str) -> bool:
    return (
        not word.isalpha()
        or word in en.AFTER_FILE
        or (word.endswith("ing") and word not in ("handling", "parsing"))
    )
