"""How the clauses of a conversation bear on each other: later words lift, narrow or replace earlier ones.

Where a later turn plainly concerns a requirement but its effect is unclear, the requirement is set aside, not enforced.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from onrecord.turn import ChangeKind
from onrecord.witness import quantities
from onrecord.witness.patterns import holds_word, stems, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.corrections import tie_values
from onrecord.witness.reading.cues import (
    CORRECTS,
    FROM_NOW,
    KEEPS_OLD,
    PERMITS,
    TAKES_BACK,
    WITHDRAWS,
    asks_for_work,
    corrects,
)
from onrecord.witness.reading.names import KINDS
from onrecord.witness.reading.places import Layout, as_path
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.requirements import (
    Ask,
    Avoid,
    Ban,
    Create,
    Every,
    Keep,
    Limit,
    Move,
    Name,
    NoDependencies,
    Only,
    Requirement,
    Sweep,
    Touch,
    Value,
    Within,
)

_NAMING = words("rename move change call name make put use go")
_QUALITIES = words("behaviour behavior logic signature small simple minimal green passing")
_OCCURRENCES = KINDS | words(
    "except them those one name call caller use usage reference import old other rest site api"
)
_RELATIVE = words("double triple halve half higher lower longer shorter bigger smaller darker lighter")


class Settling:
    """Gives each requirement as it stands at the end, or the reason that it no longer does."""

    def __init__(self, clauses: Sequence[Clause], requirements: Sequence[Requirement], layout: Layout) -> None:
        self.clauses, self.layout = clauses, layout
        self.requirements = tie_values(requirements, clauses)
        self._limiting = {item.said.index for item in requirements if isinstance(item, Limit)}
        self._asking = {item.said.index for item in requirements if isinstance(item, Ask)}
        self._mentions: dict[int, frozenset[str]] = {}
        self._work = [
            c for c in clauses if c.index in self._asking or (asks_for_work(c) and c.index not in self._limiting)
        ]
        self._withdrawing = [c for c in clauses if c.mood is not Mood.QUESTION and WITHDRAWS.search(c.text)]
        self._withdrawn_by = {clause.index for clause in self._withdrawing}

    def settle(self, item: Requirement) -> Requirement | str:
        if isinstance(item, Limit):
            return self._limit(item)
        assert isinstance(item, Ask)
        return self._withdrawn(item) or self._ask(item)

    def _mentioned(self, clause: Clause) -> frozenset[str]:
        if clause.index not in self._mentions:
            self._mentions[clause.index] = self.layout.mentioned(clause.text)
        return self._mentions[clause.index]

    def _limit(self, limit: Limit) -> Requirement | str:
        later = [clause for clause in self._work if clause.turn > limit.said.turn]
        for clause in later:
            if self._lifts_all(clause, limit):
                return f"lifted in turn {clause.turn}"
        if isinstance(limit, Ban):
            return self._ban(limit, later) if limit.place else self._ban_of_everything(limit, later)
        if isinstance(limit, Keep | Avoid):
            name = limit.name if isinstance(limit, Keep) else limit.text
            turn = next((clause.turn for clause in later if holds_word(spell(clause.text), name)), None)
            return f"turn {turn} speaks of {name} again" if turn else limit
        if isinstance(limit, Within) and any(
            clause.index != limit.said.index and clause.text != limit.thing for clause in self._work
        ):
            return "other work was asked for too"
        return limit

    def _lifts_all(self, clause: Clause, limit: Limit) -> bool:
        """A permission that names nothing in particular, or names the kind of limit."""
        if not PERMITS.search(clause.text) or self._mentioned(clause):
            return False
        said = stems(clause.text)
        if isinstance(limit, NoDependencies) and said & {
            "dependency",
            "dep",
            "package",
            "library",
            "lib",
            "crate",
            "gem",
            "install",
        }:
            return True
        if said & {
            "whatever",
            "anything",
            "restriction",
            "limit",
            "rule",
            "constraint",
            "ban",
            "said",
            "wherever",
            "anywhere",
        }:
            return True
        if isinstance(limit, Only) and said & {"other", "else", "elsewhere", "outside"}:
            return True
        refers = said & {"it", "them", "those", "that", "there"} and said & {
            "touch",
            "edit",
            "change",
            "modify",
            "update",
        }
        named = any(self._mentioned(other) for other in self.clauses if other.turn == clause.turn)
        regrets = said & {"wrong", "mistake"} and clause.turn == limit.said.turn + 1
        return bool(refers or regrets) and isinstance(limit, Ban) and not named

    def _ban(self, ban: Ban, later: list[Clause]) -> Requirement | str:
        assert ban.place
        spared = set(ban.spared)
        permitted = {clause.turn for clause in later if PERMITS.search(clause.text) and not self._mentioned(clause)}
        for clause in [
            *later,
            *(clause for clause in self.clauses if clause.turn in permitted and not clause.negative),
        ]:
            spared |= self._targets(clause)
        for clause in self._work:  # a file asked for by name beats a wider ban; and work already done stays done
            if clause.turn == ban.said.turn:
                named = self._by_path(clause) if not PERMITS.search(clause.text) else self._mentioned(clause)
                spared |= named if not ban.place.paths <= named else set()
            elif (
                clause.turn < ban.said.turn
                and FROM_NOW.search(ban.said.sentence)
                and not CORRECTS.search(ban.said.sentence)
            ):
                return "it holds from that turn on, and the change includes earlier work"
            elif clause.turn < ban.said.turn and not corrects(ban.said):
                spared |= self._by_path(clause)
        if ban.place.paths and ban.place.paths <= spared:
            return "lifted, or overruled by what another turn asks for"
        return replace(ban, spared=frozenset(spared))

    def _targets(self, clause: Clause) -> frozenset[str]:
        """The files that a clause may ask to change: not those that it only points at."""
        text = clause.text
        for pointer in (" like ", " same as ", " based on ", " to match ", " similar to ", " not ", " without "):
            text = text.partition(pointer)[0]
        if clause.verb in v.ADDING and "test" in text.partition(" for ")[0]:
            text = text.partition(" for ")[0]
        return self.layout.mentioned(text)

    def _by_path(self, clause: Clause) -> frozenset[str]:
        return self._targets(replace(clause, text=" , ".join(token for token in clause.text.split() if as_path(token))))

    def _ban_of_everything(self, ban: Ban, later: list[Clause]) -> Requirement | str:
        if ChangeKind.MODIFIED in ban.kinds:
            if any(clause.turn < ban.said.turn for clause in self._work if clause.verb in v.EDITING):
                return "earlier turns asked for changes, which cannot be told from this turn's"
            lifting = [turn for turn in (*(clause.turn for clause in later), *self.assenting) if turn > ban.said.turn]
            return f"lifted in turn {min(lifting)}" if lifting else ban
        spared = set(ban.spared)
        verbs = v.REMOVING if ChangeKind.DELETED in ban.kinds else v.ADDING | {"rename", "move"}
        for clause in (clause for clause in self._work if stems(clause.text) & verbs):
            if clause in later and PERMITS.search(clause.text) and not self._mentioned(clause):
                return f"lifted in turn {clause.turn}"
            spared |= self._mentioned(clause) if clause in later else self._by_path(clause)
        return replace(ban, spared=frozenset(spared))

    @property
    def assenting(self) -> set[int]:
        """The turns that open with "yes" or "do it", and do not go on to ask or forbid."""
        talking = {c.turn for c in self.clauses if c.mood is Mood.QUESTION or c.negative or c.verb in v.LOOKING}
        opening = {c.turn: c.quote.lower().replace(",", " ").split()[:1] for c in reversed(self.clauses)}
        return {turn for turn, word in opening.items() if v.ASSENTING.intersection(word) and turn not in talking}

    def _withdrawn(self, ask: Ask) -> str | None:
        if ask.said.mood is Mood.TENTATIVE and ask.said.turn < self.clauses[-1].turn:
            return "it was put as a question, and the answer is not known"
        next_task = next((other.turn for other in self._work if other.turn > ask.said.turn), self.clauses[-1].turn)
        for clause in self._withdrawing:
            if clause.index <= ask.said.index:
                continue
            reaches = ask.said.turn < clause.turn <= next_task or (
                clause.turn == ask.said.turn and clause.verb != "leave"
            )
            if reaches and TAKES_BACK.fullmatch(clause.text):
                return f"turn {clause.turn} may take it back"
            if self._concerns(clause, ask):
                return f"turn {clause.turn} withdraws or changes it"
        return None

    def _concerns(self, clause: Clause, ask: Ask) -> bool:
        """Whether a clause that withdraws something withdraws this."""
        said, mentioned = spell(clause.text), self._mentioned(clause)
        requires = clause.index in self._limiting or clause.index in self._asking
        if clause.turn == ask.said.turn and (requires or not CORRECTS.search(clause.sentence)):
            return False
        if isinstance(ask, Touch | Create):
            place = ask.place if isinstance(ask, Touch) else self.layout.path(ask.path)
            if mentioned or _about(place.label) & _about(said):
                return bool(mentioned & place.near or _about(place.label.rpartition("/")[2]) & _about(said))
        if isinstance(ask, Sweep | Move | Every) and _narrows(clause, ask, mentioned):
            return False
        if isinstance(ask, Value | Sweep) and clause.index in self._asking:
            return False
        return bool(_about(said) & (_about(spell(ask.said.text)) | ({ask.said.verb} & {"rename", "bump"})))

    def _ask(self, ask: Ask) -> Requirement | str:
        later = [item for item in self.requirements if item.said.index > ask.said.index]
        if isinstance(ask, Value):
            return self._value(ask, later)
        if isinstance(ask, Sweep | Move | Every):
            return self._sweep(ask, later)
        if not isinstance(ask, Name | Create):
            return ask
        name = ask.name if isinstance(ask, Name) else ask.path
        for item in later:
            renamed = isinstance(item, Sweep) and item.old.lower() in name.lower()
            if renamed or (item.said.turn > ask.said.turn and _christens(item)):
                return f"turn {item.said.turn} gives another name"
        turn = self._later(ask, lambda clause: _may_rename(clause, name))
        return f"turn {turn} may change it" if turn else ask

    def _later(self, ask: Ask, test: Callable[[Clause], bool]) -> int | None:
        return next((clause.turn for clause in self.clauses if clause.turn > ask.said.turn and test(clause)), None)

    def _value(self, value: Value, later: list[Requirement]) -> Requirement | str:
        if not value.key:
            return "it is not clear what the value is for"
        key = _about(value.key)
        for item in later:
            if isinstance(item, Value) and _same_setting(item, value):
                if item.said.turn > value.said.turn or (item.key, item.place) == (value.key, value.place):
                    return f"replaced in turn {item.said.turn}"
                value = replace(value, each=False)
        taken = {
            item.said.index
            for item in later
            if isinstance(item, Value) and item.key and not (item.loose or item.stated)
        }
        others = []
        for clause in self.clauses:
            if (
                clause.index > value.said.index
                and clause.index not in taken
                and (clause.turn > value.said.turn or corrects(clause))
            ):
                others += (found := _values_in(clause.text))
                if not found and _adjusts(clause, key):
                    return f"turn {clause.turn} may change it"
        return replace(value, others=tuple(others))

    def _sweep(self, ask: Sweep | Move | Every, later: list[Requirement]) -> Requirement | str:
        notes = [
            c for c in self.clauses if c is not ask.said and (c.turn >= ask.said.turn or c.index in self._limiting)
        ]
        narrowing = [clause for clause in notes if self._is_narrowing(clause)]
        sentences = {clause.sentence for clause in narrowing if v.PRONOUNS.intersection(clause.text.split()[1:2])}
        antecedents = [clause for clause in notes if clause.sentence in sentences]
        spared = set().union(*map(self._mentioned, [*narrowing, *antecedents]))
        for item in self.requirements:
            if isinstance(item, Only) and not item.names and item.said.turn >= ask.said.turn:
                spared |= self.layout.everything().paths - item.allowed
        if (place := getattr(ask, "place", None)) and place.named and place.paths <= spared:
            spared -= place.paths  # "the other pages can wait"
        if any(stems(c.text) & {"other", "rest", "enough"} for c in narrowing) and not place:
            return "a later clause narrows it"
        if isinstance(ask, Every):
            named = [
                spell(word.strip(","))
                for c in narrowing
                if c.index not in self._limiting
                for word in c.text.split()
                if word.lower() not in v.EMPTY
            ]
            return replace(ask, spared=(*ask.spared, *named, *spared))
        if isinstance(renamed := self._renamed_again(ask, later), str):
            return renamed
        keeps = any(
            KEEPS_OLD.search(c.text.lower()) and not c.text.startswith(("no ", "do not")) for c in [ask.said, *notes]
        )
        loose = [c for c in narrowing if not self._mentioned(c) and c.index not in self._limiting]
        if isinstance(renamed, Sweep) and not keeps and (sparing := [c for c in loose if _spares(c, renamed.old)]):
            if any(stems(spell(c.text)) & (_OCCURRENCES | stems(renamed.old)) for c in sparing):
                return replace(renamed, everywhere=False)
            renamed = replace(renamed, code_only=True)
        return replace(renamed, spared=renamed.spared | spared, may_stay=keeps)

    def _is_narrowing(self, clause: Clause) -> bool:
        if clause.text.lower().startswith("except"):
            return True
        return (
            clause.index in self._withdrawn_by
            and clause.index not in self._asking
            and not clause.text.startswith("do not forget")
        )

    def _renamed_again(self, ask: Sweep | Move, later: list[Requirement]) -> Sweep | Move | str:
        if not ask.new:
            return ask
        for item in later:
            if isinstance(item, Name) and item.christened and item.said.turn > ask.said.turn:
                ask = replace(ask, new=item.name)
            elif isinstance(item, Sweep | Move) and _follows(item, ask):
                return f"turn {item.said.turn} changes it again"
        new = ask.new or ""
        turn = self._later(
            ask,
            lambda c: (corrects(c) or _may_rename(c, "")) and c.verb in _NAMING and not holds_word(spell(c.text), new),
        )
        return f"turn {turn} may give another name" if turn else ask


def _follows(item: Sweep | Move, ask: Sweep | Move) -> bool:
    first, second = (thing.old if isinstance(thing, Sweep) else thing.old.label for thing in (ask, item))
    return second == ask.new or (second == first and item.said.turn > ask.said.turn and item.new != ask.new)


def _christens(item: Requirement) -> bool:
    if isinstance(item, Value):
        return not item.key
    return (
        item.christened if isinstance(item, Name) else isinstance(item, Create) and item.said.verb in ("call", "name")
    )


def _may_rename(clause: Clause, name: str) -> bool:
    refers = clause.text.split()[1:2] in (["it"], ["that"]) and clause.verb != "make"
    return clause.verb in _NAMING and (refers or " say " in clause.text or holds_word(spell(clause.text), name))


def _narrows(clause: Clause, ask: Sweep | Move | Every, mentioned: frozenset[str]) -> bool:
    """Whether it makes an exception, and leaves the rest standing."""
    said = spell(clause.text).lower()
    if mentioned:
        return not (isinstance(ask, Move) and mentioned & ask.old.paths)
    if isinstance(ask, Every):
        return not stems(said) & _about(ask.thing)
    return "alias" in said or (bool(KEEPS_OLD.search(said)) and "keep the old name" not in said)


def _spares(clause: Clause, old: str) -> bool:
    named = holds_word(spell(clause.text).lower(), old.lower())
    keeps = stems(clause.text) & {"except", "stay"} or clause.verb in ("keep", "leave", "not")
    return named or bool(keeps and not stems(clause.text) & _QUALITIES)


def _same_setting(one: Value, other: Value) -> bool:
    first, second = _about(one.key), _about(other.key)
    nested = bool(first & second) and (first <= second or second <= first or one.loose or other.loose)
    return nested and (not one.place or not other.place or bool(one.place.near & other.place.near))


def _adjusts(clause: Clause, key: set[str]) -> bool:
    """ "Double it", "the timeout should be a bit longer"."""
    if clause.mood is Mood.QUESTION or clause.verb in ("document", "mention", "add", "note", "log"):
        return False
    return bool(stems(clause.text) & _RELATIVE) or (bool(key & stems(spell(clause.text))) and asks_for_work(clause))


@lru_cache(maxsize=4096)
def _about(said: str) -> set[str]:
    return {
        stem
        for stem in stems(said)
        if stem not in v.EMPTY and stem not in ("py", "js", "ts", "md", "src", "remove", "delete")
    }


@lru_cache(maxsize=4096)
def _values_in(text: str) -> list[str]:
    tokens = [spell(token.strip(",()")) for token in text.split()]
    pairs = [f"{first} {second}" for first, second in pairwise(tokens) if quantities.is_unit(second)]
    quoted = [spell(token) for token in text.split() if token[0] in '`"']
    return [
        said
        for said in (*pairs, *tokens)
        if said and (quantities.amount(said) or quantities.is_colour(said) or said[0].isdigit())
    ] + quoted
