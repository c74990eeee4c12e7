"""Reading what must reach every place: "rename A to B", "replace A with B", "remove A"."""

from collections.abc import Iterator
from typing import NamedTuple

from onrecord.patterns import Pattern, singular, words
from onrecord.trees import roles
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import KINDS, as_name, bare
from onrecord.witness.reading.places import (
    EXCEPT,
    NamedPaths,
    ProjectPaths,
    as_path,
    joined,
    without_tail,
)
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Ask, Move, Sweep

_USES = words("call use usage occurrence instance mention reference statement trace line")
_WORN = words(
    "old unused legacy deprecated dead leftover stray debug remaining obsolete existing to"
)
_NOUNS = (KINDS - {"section", "heading"}) | words(
    "support use middleware dependency dep library feature import name environment file folder"
    " directory dir page cli config role permission mode provider backend format plan tier"
)
# Things of which one is meant, though others of the name may be left.
_LOCAL = words("one import test param parameter argument arg text")
_WIDE = Pattern(
    r"\b(?:everywhere|all|every|each|throughout|globally|completely|entirely|across"
    r"|references|callers|usages|any (?:\w+ )?(?:mention|link)s?)\b"
)
_WIDE_ENDING = Pattern(
    r",? ?\b(?:everywhere|throughout|globally|completely|entirely"
    r"|(?:in|across|throughout|from) (?:the |this )?(?:whole |entire )?(?:repo|project|codebase))\b"
    r"|,? (?:and|including) (?:all |any |its |the |their )*"
    r"(?:references?|callers?|call sites|usages?|uses|mentions?|links?|docs|tests?)\b.*"
)
_QUALIFIER = Pattern(r" (?:in|from|inside|on|for|at|within|when|that|where|if|with) ")
_RENAMES = Pattern(r"rename:? (?:.+? from )?(?P<old>.+?) (?:to|as|into|->) (?P<new>.+)")
_REPLACES = Pattern(r"(?:replace|swap) (?P<old>.+?) (?:with|by|for|->) (?P<new>.+)")
_CHANGES = Pattern(r"(?:change|convert|switch) (?P<old>.+?) to (?P<new>.+)")
_REMOVES = Pattern(
    r"(?:(?:get rid of|take out|rip out|remove|delete|drop|strip|kill|purge|nuke|retire)"
    r"|replace(?= (?:every|all(?: the)?) \S+(?: calls?)?$))"
    r" (?P<what>.+)"
)
_AND = Pattern(r",? and |, ")
_MOST = 12  # things in one clause
_SHORTEST_NUMBER = 4  # characters; a shorter one stands in too many places to be searched for


class _Thing(NamedTuple):
    text: str
    noun: str
    plural: bool  # "all the calls", not "the call"
    path: str | None
    is_spelt_out: bool  # its form shows that it is a name or a text


class _Located(NamedTuple):
    phrase: str
    place: NamedPaths | None
    spared: frozenset[str]
    is_clear: bool  # every word after the phrase was understood


def read_sweeps(clause: Clause, layout: ProjectPaths) -> list[Ask]:
    if found := _RENAMES.fullmatch(clause.order) or _REPLACES.fullmatch(clause.order):
        return list(_exchange(clause, found["old"], found["new"], layout))
    if (found := _CHANGES.fullmatch(clause.order)) and _are_alike(found["old"], found["new"]):
        return list(_exchange(clause, found["old"], found["new"], layout))
    if found := _REMOVES.fullmatch(clause.order):
        return list(_removals(clause, found["what"], layout))
    return []


def _are_alike(old: str, new: str) -> bool:
    """Two quoted texts, or two names "everywhere". Otherwise "change A to B" may give A a value."""
    was, now = old.split()[-1], new.split()[0]
    if was[0] == now[0] == '"':
        return True
    return bool(_WIDE.search(f"{old} {new}") and as_name(was) and as_name(spell(now)))


def _exchange(
    clause: Clause, old_words: str, new_words: str, layout: ProjectPaths
) -> Iterator[Ask]:
    source, target = (
        _locate(text, "in inside under on", layout) for text in (old_words, new_words)
    )
    old, new = _thing(source.phrase), _thing(_AND.split(target.phrase)[0])
    if not old or not new or old.text == new.text:
        return
    renames, wide = clause.verb == "rename", bool(_WIDE.search(clause.text))
    if renames and (moved := _file(old, layout)):
        yield Move(clause, moved, new.path or new.text)
        return
    is_short_number = quantities.amount(old.text) and len(old.text) < _SHORTEST_NUMBER
    if is_short_number or not (renames or wide or old.is_spelt_out or old.noun in ("term", "word")):
        return
    place = source.place or target.place
    in_prose = not renames or bool(place and all(map(roles.is_doc, place.paths)))
    noun = old.noun
    if not noun and in_prose and not as_name(source.phrase.split()[-1]):
        noun = "term"
    elif not noun and not renames:
        noun = "use"
    was, now = (_member(thing.text) if renames else thing.text for thing in (old, new))
    # A name that ends the phrase is whole: "with `expect` with a message".
    is_clear = source.is_clear and (target.is_clear or f"{target.phrase} with " in new_words)
    is_whole = wide or old.plural or clause.verb in ("rename", "replace")
    everywhere = is_clear and is_whole and old.noun != "one"
    yield Sweep(clause, was, now, place, target.spared, everywhere, noun, renames, wide)


def _removals(clause: Clause, text: str, layout: ProjectPaths) -> Iterator[Ask]:
    phrase, place, spared, is_clear = _locate(text, "in from inside under on", layout)
    wide = bool(_WIDE.search(clause.text))
    for item in _AND.split(phrase)[:_MOST]:
        if not (thing := _thing(item)):
            return
        gone = _file(thing, layout) if is_clear else None
        if gone and (not place or gone.paths & place.paths):
            yield Move(clause, gone, None)
        # "The noise" is not a name to search for, and "the Pager channel" is.
        elif thing.is_spelt_out or thing.noun not in ("", "one", "test", "name"):
            is_whole = wide or thing.plural or bool(thing.noun) or not place
            everywhere = is_clear and is_whole and (wide or thing.noun not in _LOCAL)
            yield Sweep(clause, thing.text, None, place, spared, everywhere, thing.noun, wide=wide)


def _locate(text: str, prepositions: str, layout: ProjectPaths) -> _Located:
    text, *exception = EXCEPT.split(text)
    spared = layout.whole(exception[0].strip(" )")) if exception else None
    text = without_tail(_WIDE_ENDING.sub("", text)).removesuffix(" only")
    phrase, places, rest = layout.locate(text.replace(" only in ", " in "), prepositions)
    qualifiers: list[str] = []
    if not places:
        phrase, *qualifiers = _QUALIFIER.split(phrase)
    is_clear = not rest and not qualifiers and (bool(spared) or not exception)
    return _Located(phrase, joined(places), spared.near if spared else frozenset(), is_clear)


def _thing(phrase: str) -> _Thing | None:
    """One name, with the words around it that say what it is."""
    said = phrase.replace(",", " ").split()
    tokens = [token for token in said if token.lower() not in v.DETERMINERS | _WORN]
    uses = [token.lower() for token in tokens if singular(token.lower()) in _USES]
    nouns = [token.lower() for token in tokens if singular(token.lower()) in _NOUNS]
    named = [token for token in tokens if token.lower() not in uses + nouns]
    if len(named) != 1 or named[0].lower() in v.EMPTY:
        return None
    (token,) = named
    plural = any(use.endswith("s") for use in uses) or bool({"all", "every", "each"} & set(said))
    noun = singular(nouns[-1]) if nouns else ""
    if uses and not plural:
        noun = "one"
    elif uses and singular(uses[-1]) in ("call", "statement"):
        noun = "call"
    elif not noun and token[0] == '"':
        noun = "text"
    is_spelt_out = bool(as_name(token)) or token[0] in '`"0123456789' or token.isupper()
    text = bare(token) if as_name(token) and token[0] != '"' else spell(token)
    return _Thing(text, noun, plural, None if uses else as_path(token), is_spelt_out)


def _file(thing: _Thing, layout: ProjectPaths) -> NamedPaths | None:
    place = layout.path(thing.path) if thing.path else None
    return place if place and place.paths else None


def _member(name: str) -> str:
    """`name` of `Owner.name`, which is how it stands in the code."""
    return name.replace("::", ".").replace("#", ".").rpartition(".")[2] or name
