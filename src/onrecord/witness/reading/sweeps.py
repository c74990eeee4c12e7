"""Reading what must reach every place: renames, replacements and removals."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from onrecord.patterns import Pattern, singular, words
from onrecord.trees import roles
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import KINDS, as_name, bare
from onrecord.witness.reading.places import EXCEPT, Layout, Place, as_path, joined, without_tail
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Ask, Move, Sweep

_USES = words("call use usage occurrence instance mention reference statement trace line")
_WORN = words(
    "old unused legacy deprecated dead leftover stray debug remaining obsolete whole entire existing last to"
)
_NOUNS = KINDS | words(
    "support use middleware dependency dep library feature import name environment file folder directory dir page cli"
    " config role permission"
    " mode provider backend format plan tier"
)
WIDE_WORDS = Pattern(
    r"\b(?:everywhere|all|every|each|throughout|globally|completely|entirely|altogether|for good|across|wherever"
    r"|whatever"
    r"|(?:repo|project|codebase).wide|(?:whole|from the) (?:repo|project|codebase)|references|callers|call sites|usages"
    r"|anything that|any (?:\w+ )?(?:mention|link)s?)\b"
)
_WIDE = Pattern(
    r",? ?\b(?:everywhere|wherever it \w+|throughout|globally|completely|entirely|altogether|for good"
    r"|(?:repo|project|codebase).wide"
    r"|(?:in|across|throughout|from) (?:the |this )?(?:whole |entire )?(?:repo|project|codebase|code base|board))\b"
    r"(?: it(?:'s| is)? \w+)?"
    r"|,? (?:and|including|incl\.?|plus|along with) (?:all |any |its |the |their |every)*"
    r"(?:thing|whatever|anything|references?|callers?|call sites|usages?|uses|mentions?|links?|docs|tests?)\b.*",
)
_PAIRS = {
    "rename": Pattern(r"(?:.+? from )?(?P<old>.+?) (?:to|as|into|->) (?P<new>.+)"),
    "replace": Pattern(r"(?P<old>.+?) (?:with|by|->) (?P<new>.+)"),
    "swap": Pattern(r"(?:out )?(?P<old>.+?) (?:out )?(?:for|with|to) (?P<new>.+)"),
    "change": Pattern(r"(?:.*?\bfrom )?(?P<old>.+?) (?:over )?(?:to|into|->) (?P<new>.+)"),
    "use": Pattern(r"(?P<new>.+?),? (?:instead of|rather than|not) (?P<old>.+)"),
}
_LIKE = {
    "switch": "change",
    "convert": "change",
    "migrate": "change",
    "update": "change",
    "bump": "change",
    "move": "change",
}
_RENAMED = Pattern(
    r"(?P<old>.+?) (?:should (?:now )?be|is now|needs to be|gets) (?:called|named|renamed(?: to)?) (?P<new>.+)"
    r"|change the name of (?P<was>.+?) to (?P<now>.+)|(?:call|name) it (?P<rather>\S+) "
    r"(?:instead of|rather than|not) (?P<than>\S+)"
    r"|(?P<from>\S+) -> (?P<to>.+)",
    "call name ->",
)
_REPLACES_ALL = Pattern(r"replace (?P<what>(?:every|all(?: the)?) \S+(?: calls?)?)")
_REMOVES = Pattern(
    r"(?:get rid of|take (?:out|down)|rip out|cut(?= the .+ section)"
    r"|no more|remove|delete|drop|strip|kill|purge|nuke|scrap"
    r"|ditch|eliminate|retire) (?:out )?(?:support for )?(?P<what>.+)",
    "rid take rip cut more remove delete drop kill purge nuke scrap ditch eliminate retire",
)
_CALLED_IN_THE_PLURAL = words("prints console.logs printlns unwraps")
_LOCAL = words("one import test param parameter argument arg text")


class _Thing(Struct, frozen=True):
    text: str
    noun: str
    plural: bool  # "all the calls", not "the call"
    path: str | None = None


def read_sweeps(clause: Clause, turn: Sequence[Clause], layout: Layout) -> list[Ask]:
    text = clause.order
    verb, reader = _LIKE.get(clause.verb, clause.verb), _Reader(clause, turn, layout)
    if found := _RENAMED.fullmatch(text):
        old, new = (
            found["old"] or found["was"] or found["than"],
            found["new"] or found["now"] or found["rather"],
        )
        if old or (as_name(found["from"]) and as_name(found["to"].split()[0])):
            return list(reader.pair(old or found["from"], new or found["to"], "rename"))
    if found := _REPLACES_ALL.fullmatch(text):
        return list(reader.removal(found["what"]))
    if verb in _PAIRS:
        return [
            ask
            for old, new in _pairs(text.partition(" ")[2], verb)
            for ask in reader.pair(old, new, verb)
        ]
    found = _REMOVES.fullmatch(text)
    return list(reader.removal(found["what"])) if found else []


def _pairs(text: str, verb: str) -> Iterator[tuple[str, str]]:
    pieces = text.replace(", and ", " and ").replace(", ", " and ").split(" and ")
    found = [_PAIRS[verb].fullmatch(piece) for piece in pieces[:20]]
    for pair in found if len(found) > 1 and all(found) else [_PAIRS[verb].fullmatch(text)]:
        if pair:
            yield pair["old"], pair["new"]


def _thing(phrase: str) -> _Thing | None:
    """One name, with the words around it that say what it is."""
    tokens = [
        token for token in phrase.replace(",", " ").split() if token.lower() not in v.DETERMINERS
    ]
    if tokens and tokens[-1] in _CALLED_IN_THE_PLURAL:
        tokens[-1:] = [tokens[-1][:-1], "calls"]
    uses = [token for token in tokens if singular(token.lower()) in _USES]
    nouns = [token for token in tokens if singular(token.lower()) in _NOUNS]
    named = [token for token in tokens if token not in uses + nouns and token.lower() not in _WORN]
    named = named or [token for token in tokens if token.lower() in ("debug", "legacy")][:1]
    if not named and (len(nouns) > 1 or nouns in (["var"], ["const"])):
        named, nouns = nouns[:1], nouns[1:] or ["use"]
    noun = singular(nouns[-1].lower()) if nouns else ""
    if noun in ("section", "heading") and 0 < len(named) <= 6:
        return _Thing(" ".join(map(spell, named)), "section", False)
    if len(named) > 1 and not nouns and all(token.istitle() for token in named):
        return _Thing(" ".join(named), "text", False)
    if len(named) != 1 or (named[0].lower() in v.EMPTY and named[0] not in ("const", "self")):
        return None
    plural = any(use.endswith("s") for use in uses) or not words("all every any each").isdisjoint(
        phrase.lower().split()
    )
    if uses and not plural:
        noun = "one"
    elif uses and singular(uses[-1].lower()) in ("call", "statement"):
        noun = "call"
    token = named[0]
    text = spell(token) if token[0] == '"' or not as_name(token) else bare(token)
    return _Thing(
        text, noun or ("text" if token[0] == '"' else ""), plural, None if uses else as_path(token)
    )


class _Reader:
    def __init__(self, clause: Clause, turn: Sequence[Clause], layout: Layout) -> None:
        self.clause, self.layout = clause, layout
        follow_ups = [
            other.text
            for other in turn
            if other.index == clause.index + 1
            and other.verb in ("clean", "update", "fix", "remove")
        ]
        self.wide = bool(WIDE_WORDS.search(" ".join([clause.text, *follow_ups])))

    def _where(
        self, text: str, prepositions: str
    ) -> tuple[str, Place | None, frozenset[str], bool]:
        """The words before any location, the place, the exceptions, and whether all of it was understood."""
        text, *exception = EXCEPT.split(text)
        spared = self.layout.whole(exception[0].strip(" )")) if exception else None
        head, places, rest = self.layout.locate(
            without_tail(_WIDE.sub("", text)).removesuffix(" only").replace(" only in ", " in "),
            prepositions,
        )
        clear = not rest and (bool(spared) or not exception)
        if not places:
            tokens = head.split()
            stop = next(
                (
                    at
                    for at, token in enumerate(tokens)
                    if at
                    and token
                    in (
                        "in",
                        "from",
                        "inside",
                        "on",
                        "for",
                        "at",
                        "within",
                        "when",
                        "that",
                        "where",
                        "if",
                        "with",
                    )
                ),
                len(tokens),
            )
            head, clear = " ".join(tokens[:stop]), clear and stop == len(tokens)
        return head, joined(places), spared.near if spared else frozenset(), clear

    def pair(self, old_phrase: str, new_phrase: str, verb: str) -> Iterator[Ask]:
        prepositions = "in inside within under across throughout on"
        old_head, first, _, old_clear = self._where(old_phrase, prepositions)
        new_head, second, spared, new_clear = self._where(new_phrase, prepositions)
        new_clear = new_clear or bool(
            as_name(new_head.rpartition(" ")[2]) and f"{new_head} with " in new_phrase
        )
        old, new = _thing(old_head), _thing(new_head.partition(",")[0].partition(" and ")[0])
        new = new or (_thing(new_head.partition(" or ")[0]) if verb == "replace" else None)
        if old and old.noun == "section":
            new = _Thing(" ".join(map(spell, new_head.split())), "", False)
        if not old or not new or old.text == new.text:
            return
        if (
            verb == "rename" or (self.clause.verb == "move" and " from " not in self.clause.text)
        ) and (moved := self._file(old)):
            yield Move(self.clause, moved, new.path or new.text)
            return
        place, named = first or second, bool(as_name(old_head.split()[-1]))
        written = named or old_head.rstrip()[-1:] in '`"'
        if self.clause.verb == "move" or not self._is_sweep(
            verb, old, new, written=written, placed=bool(place)
        ):
            return
        by_place = bool(place) and (verb == "replace" or (written and verb != "use"))
        whole = (
            verb == "rename"
            or self.wide
            or old.plural
            or by_place
            or (verb == "replace" and (written or old.text[0].isdigit()))
        )
        everywhere = old_clear and new_clear and whole and old.noun != "one"
        wording = not named and (
            verb != "rename" or bool(place and all(map(roles.is_doc, place.paths)))
        )
        noun = old.noun
        if not noun and wording:
            noun = "term"
        elif not noun and verb != "rename":
            noun = "use"
        was, now = (_member(thing.text) if verb == "rename" else thing.text for thing in (old, new))
        yield Sweep(
            self.clause,
            was,
            now,
            place,
            spared,
            everywhere,
            noun,
            renames=verb == "rename",
            wide=self.wide,
        )

    def _is_sweep(
        self, verb: str, old: _Thing, new: _Thing, *, written: bool, placed: bool
    ) -> bool:
        """Whether the words swap one thing for another. "Change A to B" may give A a value instead."""
        if quantities.amount(old.text) and "." not in old.text and len(old.text) < 4:
            return False
        if verb == "rename" or old.noun in ("text", "term", "word", "call"):
            return True
        if verb == "replace" or (verb == "swap" and old.plural):
            return (
                written
                or self.wide
                or old.text[0].isdigit()
                or (placed and " a " not in self.clause.text and not old.noun)
            )
        literal = quantities.is_colour(old.text) or old.text[0].isdigit()
        if literal or " from " in self.clause.text:
            return self.wide
        valued = (
            quantities.amount(new.text)
            or new.noun == "text"
            or new.text.lower() in ("true", "false")
        )
        return self.wide and not valued and (written == bool(as_name(new.text)) or verb == "use")

    def _file(self, thing: _Thing) -> Place | None:
        place = self.layout.path(thing.path) if thing.path else None
        if not place and thing.noun in ("folder", "directory", "dir", "file", "page", "script"):
            place = self.layout.one(thing.text, concrete=True)
            place = place if place and place.plain else None
        return place if place and place.paths else None

    def removal(self, text: str) -> Iterator[Ask]:
        head, place, spared, clear = self._where(text, "in from inside within under across on")
        for item in head.replace(", and ", " and ").replace(", ", " and ").split(" and ")[:12]:
            if not (thing := _thing(item)):
                return
            gone = self._file(thing) if clear else None
            if gone and not (place and not gone.paths & place.paths):
                yield Move(self.clause, gone, None)
            elif self._is_named(thing, item):
                local = thing.noun in _LOCAL and not self.wide
                whole = (
                    self.wide
                    or thing.plural
                    or thing.noun
                    or (not place and as_name(item.split()[-1]))
                )
                everywhere = bool(clear and whole and not local)
                yield Sweep(
                    self.clause,
                    thing.text,
                    None,
                    place,
                    spared,
                    everywhere,
                    thing.noun,
                    wide=self.wide,
                )

    def _is_named(self, thing: _Thing, phrase: str) -> bool:
        """ "The noise" is not a name to search for."""
        if any(as_name(token) or token[0] in '`"' or token.isupper() for token in phrase.split()):
            return True
        return thing.noun not in ("", "one", "test", "name") or (
            self.wide and not thing.text.endswith("s")
        )


def _member(name: str) -> str:
    """`name` of `Owner.name`, which is how it stands in the code."""
    return name.replace("::", ".").replace("#", ".").rpartition(".")[2] or name
