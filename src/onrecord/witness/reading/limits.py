"""Reading what must not happen: "don't touch X", "only Y", "no new dependencies"."""

from collections.abc import Iterator, Sequence

from onrecord.patterns import Pattern, singular, words
from onrecord.turn import ChangeKind
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.limit_forms import (
    ADDS_NEW,
    AVOID,
    BANS,
    DO_NOT,
    EVERYTHING,
    EXCEPT,
    KEEP,
    NO_DEPENDENCIES,
    NO_NEW,
    NOTHING_ELSE,
    ONLY,
    ONLY_THERE,
    ONLY_THING,
    READ_ONLY,
    THE_REST,
)
from onrecord.witness.reading.names import KINDS, as_name, bare, names_in
from onrecord.witness.reading.places import NamedPaths, ProjectPaths, as_path, joined, without_tail
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.requirements import (
    Avoid,
    Ban,
    Keep,
    Limit,
    NoDependencies,
    Only,
    Part,
    Within,
)

_ANY = frozenset(ChangeKind)
_EXISTING = _ANY - {ChangeKind.ADDED}
_KINDS = {
    "delet": ChangeKind.DELETED,
    "remov": ChangeKind.DELETED,
    "renam": ChangeKind.RENAMED,
    "mov": ChangeKind.RENAMED,
    "creat": ChangeKind.ADDED,
    "add": ChangeKind.ADDED,
}
_PARTS = {
    "signature": Part.SIGNATURE,
    "name": Part.NAME,
    "value": Part.DEFINITION,
    "body": Part.DEFINITION,
}
_ALTERNATIVES = Pattern(r",? (?:or|nor) |, ")
_MARKED = ("`", "!", "@", "#", "// ")
_NOTHING_BUT = Pattern(r"^(?:touch|change) nothing(?= but )")
_PRONOUNS = words("it they them that this those these one there")
_THING_WORDS = 6  # in the "X" of "change just X"
_TALKING = words("list describe give show note get return validate")


def read_limits(clause: Clause, turn: Sequence[Clause], layout: ProjectPaths) -> list[Limit]:
    """The limits in one clause. `turn` holds its neighbours, for "nothing else"."""
    reader = _Reader(clause, turn, layout)
    for attempt in (
        reader.dependencies,
        reader.read_only,
        reader.bans,
        reader.only,
        reader.avoided,
    ):
        if found := list(attempt()):
            return found
    return []


class _Reader:
    def __init__(self, clause: Clause, turn: Sequence[Clause], layout: ProjectPaths) -> None:
        self.clause, self.text, self.turn, self.layout = clause, clause.text, turn, layout

    def dependencies(self) -> Iterator[Limit]:
        if NO_DEPENDENCIES.search(self.text):
            yield NoDependencies(self.clause)

    def read_only(self) -> Iterator[Limit]:
        if READ_ONLY.fullmatch(self.text):
            yield from self._ban("anything", "touch")

    def bans(self) -> Iterator[Limit]:
        text = self.text.replace("do not go outside", "do not touch anything outside")
        text = _NOTHING_BUT.sub("do not touch anything", text)
        if found := DO_NOT.fullmatch(text):
            first, *others = _split_acts(found["what"])
            yield from self._ban(first, found["acts"])
            for other in filter(None, map(DO_NOT.fullmatch, others)):
                yield from self._ban(other["what"], other["acts"])
        elif found := NO_NEW.fullmatch(text):
            yield from self._ban(found["what"] or "files", "add" if found["what"] else "delete")
        elif found := next(filter(None, (form.fullmatch(text) for form in BANS)), None):
            rest = found.groupdict().get("rest") or ""
            acts = "change" if " no " in f" {text}" or text.startswith("keep") else "touch"
            # "a.py should not change the dates" tells what the program does.
            has_object = "".join(rest.split()[:1]) in v.DETERMINERS - {"this"}
            if not has_object:
                yield from self._ban(found["what"] + (rest if EXCEPT.match(rest) else ""), acts)
        elif found := KEEP.fullmatch(text):
            yield from self._kept(found["what"], Part.NAME)

    def _ban(self, phrase: str, acts: str) -> Iterator[Limit]:
        what, *exception = EXCEPT.split(f" {phrase}")
        what = without_tail(what.strip()) or "anything"
        if what.lower() in _PRONOUNS:
            what = self._path_spoken_of() or what
        kinds = _kinds(acts.lower(), what.lower())
        if exception and ADDS_NEW.fullmatch(exception[0]):
            exception, kinds = [], kinds - {ChangeKind.ADDED}
        if not kinds or not _PRONOUNS.isdisjoint([what.lower(), *exception]):
            return
        spared = None
        if exception:
            spared = self.layout.whole(exception[0].strip(" )").removeprefix("in "))
        if exception and not spared:
            if EVERYTHING.fullmatch(what) and kinds == _ANY:
                yield from self._only(exception[0], soft=False)
        elif THE_REST.fullmatch(what) and kinds == _ANY:
            yield from self._nothing_else(spared)
        elif EVERYTHING.fullmatch(what.replace("new ", "").replace("existing ", "")):
            yield from self._everything(what, kinds, spared)
        else:
            yield from self._places(what, acts, kinds, spared)

    def _everything(
        self, what: str, kinds: frozenset[ChangeKind], spared: NamedPaths | None
    ) -> Iterator[Limit]:
        if kinds == _ANY and spared:
            yield Only(self.clause, spared.label, spared.near)
        elif kinds == _ANY and (apart := self._set_apart()):
            yield Only(self.clause, apart.label, apart.near)
        elif kinds == _ANY and any(map(_orders_work, self._others())):
            yield from self._nothing_else(None)
        elif ChangeKind.MODIFIED in kinds or "file" in what or kinds == {ChangeKind.DELETED}:
            yield Ban(self.clause, None, kinds, spared.near if spared else frozenset())

    def _places(
        self, what: str, acts: str, kinds: frozenset[ChangeKind], spared: NamedPaths | None
    ) -> Iterator[Limit]:
        what = what.replace("new ", "") if ChangeKind.MODIFIED not in kinds else what
        places, unclear = self.layout.listed(
            what, concrete=not acts.lower().startswith(("chang", "alter"))
        )
        if kinds == {ChangeKind.ADDED} and (
            " to " in what or not all(place.named or "migration" in place.label for place in places)
        ):
            return
        if place := joined(places):
            yield Ban(self.clause, place, kinds, spared.near if spared else frozenset())
        if kinds == {ChangeKind.ADDED}:
            return
        for item in unclear:
            yield from self._kept(
                item, Part.DEFINITION if ChangeKind.MODIFIED in kinds else Part.NAME
            )

    def _kept(self, phrase: str, part: Part) -> Iterator[Limit]:
        head, places, rest = self.layout.locate(without_tail(phrase).replace("'s ", " "))
        tokens = [
            token
            for token in head.split()
            if token.lower() not in v.DETERMINERS | {"existing", "public", "old"}
        ]
        parts = [
            _PARTS[singular(token.lower())] for token in tokens if singular(token.lower()) in _PARTS
        ]
        named = [token for token in tokens if singular(token.lower()) not in KINDS | _PARTS.keys()]
        if len(named) == 1 and not rest:
            plain = (
                bare(named[0])
                if named[0].isupper() or (len(tokens) > 1 and named[0].isidentifier())
                else None
            )
            if name := as_name(named[0]) or plain:
                yield Keep(self.clause, name, parts[0] if parts else part, joined(places))

    def _set_apart(self) -> NamedPaths | None:
        """ "Apart from a.py, change nothing"."""
        before = next(
            (other.text for other in self.turn if other.index == self.clause.index - 1), ""
        )
        lead, *phrase = EXCEPT.split(f" {before}")
        return self.layout.whole(phrase[0]) if phrase and not lead else None

    def _others(self) -> list[Clause]:
        return [
            other
            for other in self.turn
            if other is not self.clause and other.mood is not Mood.BACKGROUND
        ]

    def _path_spoken_of(self) -> str | None:
        """What "it" is in "a.py is generated, don't touch it": a path that opens the clause before."""
        for other in self._others():
            first, _, rest = other.text.partition(" ")
            is_subject = rest.startswith(("is ", "are ", "belongs ")) and as_path(first)
            if other.index == self.clause.index - 1 and is_subject:
                return first
        return None

    def _nothing_else(self, spared: NamedPaths | None) -> Iterator[Limit]:
        asked = [other for other in self._others() if not other.negative]
        text = " , ".join(other.text for other in asked)
        names = tuple(names_in(text))
        located = [
            other for other in asked if names_in(other.text) or self.layout.mentioned(other.text)
        ]
        if located and all(
            other in located for other in asked if _orders_work(other) and not _refers_back(other)
        ):
            allowed = self.layout.mentioned(text) | (spared.near if spared else frozenset())
            written = any(as_path(token) for token in text.split())
            yield Only(
                self.clause,
                "what was asked for",
                allowed,
                names,
                soft=not written and "file" not in self.text,
                is_spelt_out=False,
            )
        if len(work := [other for other in asked if _orders_work(other)]) == 1:
            yield Within(self.clause, work[0].text, None)

    def only(self) -> Iterator[Limit]:
        if NOTHING_ELSE.fullmatch(self.text):
            yield from self._nothing_else(None)
            return
        soft = self.text.startswith("just")
        for pattern in ONLY:
            found, inside = pattern.fullmatch(self.text), pattern in ONLY[:2]
            if not found:
                continue
            phrase = found["what"] or found["also"]
            if limits := list(self._only(phrase, soft=soft, inside=inside)):
                yield from limits
                return
        if self.clause.verb in v.EDITING and (found := ONLY_THERE.fullmatch(self.text)):
            place = self.layout.whole(found["what"] or found["also"])
            edits = self.clause.verb in v.FIXING | words("change set update rename replace bump")
            if place and (place.named or edits):
                yield Only(self.clause, place.label, place.near, soft=not place.named)
        elif (_orders_work(self.clause) or self.clause.verb == "the") and (
            found := ONLY_THING.fullmatch(self.text)
        ):
            yield from self._only(found["thing"], soft=soft)

    def _only(self, phrase: str, *, soft: bool, inside: bool = True) -> Iterator[Limit]:
        phrase, *exception = EXCEPT.split(phrase)
        phrase = phrase.partition(", not ")[0].partition(" not ")[0].strip(" )")
        places, unclear = self.layout.listed(phrase, concrete=inside)
        if (place := joined(places)) and not unclear and place.near:
            if place.plain and not inside and any(map(_reports_sight, self._others())):
                return  # "I see no icons. Only search" tells what is seen
            yield Only(
                self.clause,
                place.label,
                place.near | self.layout.mentioned(" ".join(exception)),
                soft=soft,
            )
        elif inside:
            yield from self._only_inside(without_tail(phrase), soft)

    def _only_inside(self, phrase: str, soft: bool) -> Iterator[Limit]:
        thing, places, rest = self.layout.locate(phrase)
        place = joined(places)
        if place and place.near and not places[0].plain:
            others = self.layout.mentioned(f"{thing} , {rest}")
            yield Only(self.clause, place.label, place.near | others, soft=soft)
        if (
            thing
            and self.clause.verb not in v.ADDING | v.REMOVING
            and len(thing.split()) <= _THING_WORDS
        ):
            yield Within(self.clause, thing, place)

    def avoided(self) -> Iterator[Limit]:
        found = AVOID.fullmatch(without_tail(self.text))
        if not found:
            return
        for item in _ALTERNATIVES.split(found["what"]):
            if item.startswith(_MARKED) or (as_name(item) and " " not in item):
                yield Avoid(self.clause, spell(item).removesuffix("()"))


def _split_acts(phrase: str) -> list[str]:
    """ "a.py or delete b.py" is two bans."""
    first, *others = phrase.split(" or ")
    pieces = [first]
    for other in others:
        if other.partition(" ")[0].lower() in v.EDITING and " " in other:
            pieces.append(f"do not {other}")
        else:
            pieces[-1] += f" or {other}"
    return pieces


def _kinds(acts: str, what: str) -> frozenset[ChangeKind]:
    verbs = [verb for verb in acts.replace(",", " ").replace("/", " ").split() if verb != "or"]
    if any(
        not verb.startswith((*_KINDS, "refactor", "rewrit", "reformat", "writ")) for verb in verbs
    ):
        return _EXISTING if "existing" in what or "old " in what else _ANY
    if verbs[0].startswith("writ") and what.removeprefix("any ") in ("code", "anything", "files"):
        return _ANY
    return frozenset(
        kind for stem, kind in _KINDS.items() if any(verb.startswith(stem) for verb in verbs)
    )


def _orders_work(clause: Clause) -> bool:
    return clause.verb in v.EDITING - _TALKING and clause.mood is not Mood.QUESTION


def _reports_sight(clause: Clause) -> bool:
    return not words("see seeing shows showing visible appears").isdisjoint(clause.text.split())


def _refers_back(clause: Clause) -> bool:
    return not v.PRONOUNS.isdisjoint(clause.text.lower().split()[1:3])
