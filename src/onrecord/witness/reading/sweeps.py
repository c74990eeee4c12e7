"""Reading what must reach every place: renames, replacements, removals and "every X"."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from onrecord.witness import quantities
from onrecord.witness.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import KINDS, as_name, bare
from onrecord.witness.reading.places import Layout, Place, as_path, joined, without_tail
from onrecord.witness.reading.prose import LITERAL, Clause, spell
from onrecord.witness.requirements import Ask, Every, Move, Sweep

_USES = words("call use usage occurrence instance mention reference statement trace line")
_WORN = words("old unused legacy deprecated dead leftover stray debug remaining obsolete whole entire existing last to")
_NOUNS = KINDS | words(
    "dependency dep library feature import name environment file folder directory dir page cli config"
)
_ALL = Pattern(
    r"\b(?:everywhere|all|every|each|throughout|globally|completely|entirely|altogether|for good|across|wherever|whatever"
    r"|(?:repo|project|codebase).wide|whole (?:repo|project|codebase)|references|callers|call sites|usages|anything that|any (?:\w+ )?(?:mention|link)s?)\b"
)
_WIDE = Pattern(
    r",? ?\b(?:everywhere|throughout|globally|completely|entirely|altogether|for good|(?:repo|project|codebase).wide"
    r"|(?:in|across|throughout|from) (?:the |this )?(?:whole |entire )?(?:repo|project|codebase|code base|board))\b(?: it(?:'s| is)? \w+)?"
    r"|,? (?:and|including|incl\.?|plus|along with) (?:all |any |its |the |their |every)*(?:thing|whatever|anything|references?|callers?|call sites|usages?|uses|mentions?|links?|docs|tests?)\b.*",
)
_EXCEPT = Pattern(
    r",? \(?(?:except(?: for)?|other than|apart from|besides|but not|excluding|outside(?: of)?) (?:in |inside |under |on )?"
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
_SUBSTITUTION = Pattern(r"s/(?P<old>[\w. -]+)/(?P<new>[\w. -]+)/?g?(?P<rest> .*)?", "s/")
_RENAMED = Pattern(
    r"(?P<old>.+?) (?:should (?:now )?be|is now|needs to be|gets) (?:called|named|renamed(?: to)?) (?P<new>.+)|(?P<from>\S+) -> (?P<to>.+)",
    "called named ->",
)
_NEW_TERM = Pattern(
    rf"\b(?:say|use|it's|called|now) (?P<new>{LITERAL}|\w+)(?: now)?,? (?:not|instead of|rather than) (?P<old>{LITERAL}|\w+)"
)
_BACK = Pattern(
    r"(?:change|fix|update|replace|rename|swap) (?:it|that|this) (?P<rest>(?:everywhere|throughout|across|in )\b.*)"
)
_EACH = r"(?:every(?: single)?|each(?: of the)?|all(?: of)?(?: the| our| my)?(?: \d+| three| four| five)?|both)"
_EVERY = (
    Pattern(rf"(?:add|put|pass|set|include|insert|append|prepend|apply|use|write|require|enable) (?P<thing>.+?) (?:to|in|on|for|into|around|at the \w+ of) {_EACH} (?P<members>.+)", "every each all both"),
    Pattern(rf"{_EACH} (?P<members>.+?) (?:should|must|needs?|ha(?:s|ve)|gets?|starts with|passes|sets?|uses?)(?: to)? (?P<thing>.+)", "every each all both"),
    Pattern(rf"(?:give|make|wrap|decorate|update|convert|protect|annotate|mark|prefix|guard) {_EACH} (?P<members>.+?) (?P<thing>(?:an?|with|to|use|have|pass|start|log|return|require|its own|behind) .+)", "every each all both"),
)  # fmt: skip
_CALLS = Pattern(
    r"(?:calls?|uses?|invocations?) (?:to|of) (?P<after>\S+)|(?P<name>\S+) (?:calls?|call sites?|invocations?)|(?P<written>\S+\(\)`?)"
)
_DEFINITIONS = words("function func fn method class struct def")
_ROUTES = words("route endpoint handler view")
_TAGS = {
    "image": "img",
    "img": "img",
    "link": "a",
    "button": "button",
    "input": "input",
    "form": "form",
    "iframe": "iframe",
}


class _Thing(Struct, frozen=True):
    text: str
    noun: str
    plural: bool  # "all the calls", not "the call"
    path: str | None = None


def read_sweeps(clause: Clause, turn: Sequence[Clause], layout: Layout) -> list[Ask]:
    text = clause.text.removeprefix("just ").removeprefix("only ")
    verb, rest = _LIKE.get(clause.verb, clause.verb), text.partition(" ")[2]
    reader = _Reader(clause, turn, layout)
    if (back := _BACK.fullmatch(text)) and (
        term := next(filter(None, (_NEW_TERM.search(other.text) for other in turn)), None)
    ):
        return list(reader.pair(f"the term {term['old']}", f"{term['new']} {back['rest']}", "replace"))
    if found := _SUBSTITUTION.fullmatch(text):
        return [Sweep(clause, found["old"], found["new"], joined(layout.locate(found["rest"] or "")[1]))]
    if verb in _PAIRS and (asks := [ask for piece in _pairs(rest, verb) for ask in reader.pair(*piece, verb)]):
        return asks
    if verb in v.REMOVING or text.lower().startswith(("get rid of ", "take out ")):
        return list(reader.removal(rest.removeprefix("rid of ").removeprefix("out ").removeprefix("support for ")))
    if (found := _RENAMED.fullmatch(text)) and (
        found["old"] or _ALL.search(text) or any(other.verb == "rename" for other in turn)
    ):
        return list(reader.pair(found["old"] or found["from"], found["new"] or found["to"], "rename"))
    if found := next(filter(None, (pattern.fullmatch(text) for pattern in _EVERY)), None):
        return list(reader.every(found["members"], found["thing"]))
    return []


def _pairs(text: str, verb: str) -> Iterator[tuple[str, str]]:
    pieces = text.replace(", and ", " and ").replace(", ", " and ").split(" and ")
    found = [_PAIRS[verb].fullmatch(piece) for piece in pieces[:20]]
    for pair in found if len(found) > 1 and all(found) else [_PAIRS[verb].fullmatch(text)]:
        if pair:
            yield pair["old"], pair["new"]


def _thing(phrase: str) -> _Thing | None:
    """One name, with the words around it that say what it is."""
    tokens = [token.strip(",") for token in phrase.split() if token.lower() not in v.DETERMINERS]
    uses = [token for token in tokens if singular(token.lower()) in _USES]
    nouns = [token for token in tokens if singular(token.lower()) in _NOUNS]
    named = [token for token in tokens if token not in uses + nouns and token.lower() not in _WORN]
    named = named or [token for token in tokens if token.lower() in ("debug", "legacy")][:1] or nouns[:-1][:1]
    noun = singular(nouns[-1].lower()) if nouns else ""
    if noun in ("section", "heading") and 0 < len(named) <= 6:
        return _Thing(" ".join(map(spell, named)), "section", False)
    if len(named) != 1 or named[0].lower() in v.EMPTY:
        return None
    if uses and singular(uses[-1].lower()) in ("call", "statement"):
        noun = "call"
    plural = any(use.endswith("s") for use in uses) or not {"all", "every", "any", "each"}.isdisjoint(
        phrase.lower().split()
    )
    if uses and not plural:
        noun = "one"
    token = named[0]
    path = as_path(token) if not uses else None
    return _Thing(
        spell(token) if token[0] == '"' or not as_name(token) else bare(token),
        noun or ("text" if token[0] == '"' else ""),
        plural,
        path,
    )


class _Reader:
    def __init__(self, clause: Clause, turn: Sequence[Clause], layout: Layout) -> None:
        self.clause, self.layout = clause, layout
        follow_ups = [
            other.text
            for other in turn
            if other.index == clause.index + 1 and other.verb in ("clean", "update", "fix", "remove")
        ]
        self.wide = bool(_ALL.search(" ".join([clause.text, *follow_ups])))

    def _where(self, text: str, prepositions: str) -> tuple[str, Place | None, frozenset[str], bool]:
        """The words before any location, the place, the exceptions, and whether all of it was understood."""
        text, *exception = _EXCEPT.split(text)
        spared = self.layout.whole(exception[0].strip(" )")) if exception else None
        head, places, rest = self.layout.locate(
            without_tail(_WIDE.sub("", text)).removesuffix(" only").replace(" only in ", " in "), prepositions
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
                    in ("in", "from", "inside", "on", "for", "at", "within", "when", "that", "where", "if", "with")
                ),
                len(tokens),
            )
            head, clear = " ".join(tokens[:stop]), clear and stop == len(tokens)
        return head, joined(places), spared.near if spared else frozenset(), clear

    def pair(self, old_phrase: str, new_phrase: str, verb: str) -> Iterator[Ask]:
        prepositions = "in inside within under across throughout on"
        old_head, first, _, old_clear = self._where(old_phrase, prepositions)
        new_head, second, spared, new_clear = self._where(new_phrase, prepositions)
        old, new = _thing(old_head), _thing(new_head.partition(",")[0].partition(" and ")[0])
        if old and old.noun == "section":
            new = _Thing(" ".join(map(spell, new_head.split())), "", False)
        if not old or not new or old.text == new.text:
            return
        moved = self._file(old) if verb == "rename" or self.clause.verb == "move" else None
        if moved:
            yield Move(self.clause, moved, new.path or new.text)
            return
        place, clear = first or second, old_clear and new_clear
        written = old_head.rstrip()[-1:] in '`"' or bool(as_name(old_head.split()[-1]))
        everywhere = clear and (
            verb == "rename"
            or self.wide
            or old.plural
            or (bool(place) and (verb == "replace" or (written and verb != "use")))
            or (verb == "replace" and written and old.noun != "text")
        )
        if verb in ("change", "use", "swap") and not self._is_wording(old, new, written):
            return
        if self.clause.verb != "move" and not (
            quantities.amount(old.text) and "." not in old.text and len(old.text) < 4
        ):
            noun = old.noun or ("" if verb == "rename" else "use" if as_name(old_head.split()[-1]) else "term")
            yield Sweep(
                self.clause,
                old.text,
                new.text,
                place,
                spared,
                everywhere and old.noun != "one",
                noun,
                renames=verb == "rename",
                wide=self.wide,
            )

    def _is_wording(self, old: _Thing, new: _Thing, written: bool) -> bool:
        """Whether "change A to B" swaps one for the other, rather than giving A a value."""
        if old.noun in ("text", "term", "word", "call") or " from " in self.clause.text and self.wide:
            return True
        valued = quantities.amount(new.text) or new.noun == "text" or new.text.lower() in ("true", "false")
        return (
            self.wide
            and (not valued or quantities.is_colour(old.text))
            and (written == bool(as_name(new.text)) or self.clause.verb == "use")
        )

    def _file(self, thing: _Thing) -> Place | None:
        place = self.layout.path(thing.path) if thing.path else None
        if not place and thing.noun in ("folder", "directory", "dir", "file"):
            place = self.layout.one(thing.text, concrete=True)
            place = place if place and place.plain else None
        return place if place and place.paths else None

    def removal(self, text: str) -> Iterator[Ask]:
        head, place, spared, clear = self._where(text, "in from inside within under across on")
        items = head.replace(", and ", " and ").replace(", ", " and ").split(" and ")
        for item in items[:12]:
            if not (thing := _thing(item)):
                return
            if (
                thing.path
                and not (place and len(place.paths) == 1 and place.paths != self.layout.path(thing.path).paths)
                and clear
                and (gone := self._file(thing))
            ):
                yield Move(self.clause, gone, None)
                continue
            marked = any(as_name(token) or token[0] in '`"' or token.isupper() for token in item.split())
            if (
                marked
                or (thing.noun not in ("", "one", "test", "name") and " " not in thing.text)
                or thing.noun == "section"
                or (self.wide and not thing.text.endswith("s"))
            ):
                local = (
                    thing.noun in ("one", "import", "test", "param", "parameter", "argument", "arg", "text")
                    and not self.wide
                )
                whole = (
                    self.wide
                    or thing.plural
                    or (thing.noun and thing.noun != "call")
                    or (not place and as_name(item.split()[-1]))
                )
                yield Sweep(
                    self.clause,
                    thing.text,
                    None,
                    place,
                    spared,
                    bool(clear and whole and not local),
                    thing.noun,
                    wide=self.wide,
                )

    def every(self, members: str, thing: str) -> Iterator[Ask]:
        members, *excepted = _EXCEPT.split(members)
        thing, *more = _EXCEPT.split(thing)
        spared = tuple(
            spell(token.strip(",()")) for token in " ".join(excepted + more).split() if token.lower() not in v.EMPTY
        )
        members = without_tail(members)
        head, places, rest = self.layout.locate(members)
        place, noun = joined(places), singular(head.split()[-1].lower()) if head else ""
        if rest or not noun:
            return
        qualifiers = [token.lower() for token in head.split()[:-1]]
        if calls := _CALLS.fullmatch(head):
            yield Every(
                self.clause, "calls", bare(calls["after"] or calls["name"] or calls["written"]), thing, place, spared
            )
        elif noun in _DEFINITIONS and set(qualifiers) <= {"public", "exported", "top-level", "test"}:
            yield Every(self.clause, "definitions", " ".join([*qualifiers, noun]), thing, place, spared)
        elif (tag := spell(head.removesuffix(" tags").removesuffix(" tag")).strip("<>")) and singular(tag) in _TAGS:
            yield Every(self.clause, "tags", _TAGS[singular(tag)], thing, place, spared)
        elif noun in _ROUTES and len(qualifiers) <= 1:
            yield Every(self.clause, "routes", "".join(qualifiers), thing, place, spared)
        elif (files := self.layout.whole(members)) and len(files.paths) > 1 and noun not in ("test", "spec"):
            yield Every(self.clause, "files", noun, thing, files, spared)
        elif not qualifiers or as_name(head.split()[0]):
            yield Every(self.clause, "blocks", noun, thing, place, spared)
