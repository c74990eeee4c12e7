"""Later words can withdraw, narrow or replace what was asked for.

Where they plainly concern it but their effect is unclear, it is set aside, not enforced.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from onrecord.patterns import Pattern, holds_word, stems, words
from onrecord.witness import quantities
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.conversation import Dialogue
from onrecord.witness.reading.cues import CORRECTS, KEEPS_OLD, TAKES_BACK, asks_for_work, corrects
from onrecord.witness.reading.names import KINDS
from onrecord.witness.reading.prose import POLITELY, Clause, Mood, spell
from onrecord.witness.requirements import (
    Ask,
    Create,
    Every,
    Move,
    Name,
    Only,
    Requirement,
    SetAside,
    Sweep,
    Touch,
    Value,
)

_NAMING = words("rename move change call name make put use go")
_QUALITIES = words("behaviour behavior logic signature small simple minimal green passing")
_OCCURRENCES = KINDS | words(
    "except them those one name call caller use usage reference import old other rest site api"
)
_RESTATED = Pattern(r"\((\d\S{0,20})\)")  # "4k (4096)"
_RELATIVE = words(
    "double triple halve half higher lower longer shorter bigger smaller darker lighter"
)


def settle_ask(talk: Dialogue, ask: Ask) -> Requirement | SetAside:
    """The request as it stands after the last turn, or why it no longer does."""
    return _withdrawn(talk, ask) or _ask(talk, ask)


def _withdrawn(talk: Dialogue, ask: Ask) -> SetAside | None:
    since = talk.clauses[-1].turn - ask.said.turn
    if (ask.said.mood is Mood.TENTATIVE and since) or (
        POLITELY.search(ask.said.sentence) and since > 1
    ):
        return SetAside("it was put as a question, and the answer is not known")
    next_task = next(
        (other.turn for other in talk.work if other.turn > ask.said.turn), talk.clauses[-1].turn
    )
    for clause in talk.withdrawing:
        if clause.index <= ask.said.index:
            continue
        reaches = ask.said.turn < clause.turn <= next_task or (
            clause.turn == ask.said.turn and clause.verb != "leave"
        )
        if reaches and TAKES_BACK.fullmatch(clause.text):
            return SetAside(f"turn {clause.turn} may take it back")
        if _concerns(talk, clause, ask):
            return SetAside(f"turn {clause.turn} withdraws or changes it")
    return None


def _concerns(talk: Dialogue, clause: Clause, ask: Ask) -> bool:
    """Whether a clause that withdraws something withdraws this."""
    said, mentioned = spell(clause.text), talk.mentioned(clause)
    requires = clause.index in talk.limiting or clause.index in talk.asking
    if clause.turn == ask.said.turn and (requires or not CORRECTS.search(clause.sentence)):
        return False
    if isinstance(ask, Touch | Create):
        place = ask.place if isinstance(ask, Touch) else talk.layout.path(ask.path)
        if mentioned or _about(place.label) & _about(said):
            return bool(
                mentioned & place.near or _about(place.label.rpartition("/")[2]) & _about(said)
            )
    if isinstance(ask, Sweep | Move | Every) and _narrows(clause, ask, mentioned):
        return False
    if isinstance(ask, Value | Sweep) and clause.index in talk.asking:
        return False
    return bool(
        _about(said) & (_about(spell(ask.said.text)) | ({ask.said.verb} & {"rename", "bump"}))
    )


def _ask(talk: Dialogue, ask: Ask) -> Requirement | SetAside:
    later = [item for item in talk.requirements if item.said.index > ask.said.index]
    if isinstance(ask, Value):
        return _value(talk, ask, later)
    if isinstance(ask, Sweep | Move | Every):
        return _sweep(talk, ask, later)
    if not isinstance(ask, Name | Create):
        return ask
    name = ask.name if isinstance(ask, Name) else ask.path
    for item in later:
        if isinstance(item, Sweep) and item.old.lower() in name.lower():
            return SetAside(f"turn {item.said.turn} gives another name")
    turn = _later(talk, ask, lambda clause: _may_rename(clause, name))
    return SetAside(f"turn {turn} may change it") if turn else ask


def _later(talk: Dialogue, ask: Ask, test: Callable[[Clause], bool]) -> int | None:
    return next(
        (each.turn for each in talk.clauses if each.index > ask.said.index and test(each)), None
    )


def _value(talk: Dialogue, value: Value, later: list[Requirement]) -> Requirement | SetAside:
    if not value.key:
        return SetAside("it is not clear what the value is for")
    key = _about(value.key)
    for item in later:
        if isinstance(item, Value) and _same_setting(item, value):
            is_restated = (item.key, item.place) == (value.key, value.place)
            if is_restated or item.said.turn > value.said.turn:
                return SetAside(f"replaced in turn {item.said.turn}")
            value = replace(value, each=False)
    taken = {item.said.index for item in later if isinstance(item, Value) and item.key}
    others = _RESTATED.all(value.said.sentence)
    for clause in talk.clauses:
        if (
            clause.index > value.said.index
            and clause.index not in taken
            and (clause.turn > value.said.turn or corrects(clause))
        ):
            found = values_in(clause.text)
            others += found
            if not found and _adjusts(clause, key):
                return SetAside(f"turn {clause.turn} may change it")
    return replace(value, others=tuple(others))


def _sweep(
    talk: Dialogue, ask: Sweep | Move | Every, later: list[Requirement]
) -> Requirement | SetAside:
    notes = [
        c
        for c in talk.clauses
        if c.index != ask.said.index and (c.turn >= ask.said.turn or c.index in talk.limiting)
    ]
    narrowing = [clause for clause in notes if _is_narrowing(talk, clause)]
    sentences = {
        clause.sentence for clause in narrowing if v.PRONOUNS.intersection(clause.text.split()[1:2])
    }
    antecedents = [clause for clause in notes if clause.sentence in sentences]
    spared = set().union(*map(talk.mentioned, [*narrowing, *antecedents]))
    for item in talk.requirements:
        if isinstance(item, Only) and not item.names and item.said.turn >= ask.said.turn:
            spared |= talk.layout.everything().paths - item.allowed
    place = None if isinstance(ask, Move) else ask.place
    if place and place.named and place.paths <= spared:
        spared -= place.paths  # "the other files can wait"
    if any(stems(c.text) & {"other", "rest", "enough"} for c in narrowing) and not place:
        return SetAside("a later clause narrows it")
    if isinstance(ask, Every):
        named = [
            spell(word.strip(","))
            for c in narrowing
            if c.index not in talk.limiting
            for word in c.text.split()
            if word.lower() not in v.EMPTY
        ]
        return replace(ask, spared=(*ask.spared, *named, *spared))
    if isinstance(renamed := _renamed_again(talk, ask, later), SetAside):
        return renamed
    keeps = any(
        KEEPS_OLD.search(c.text.lower()) and not c.text.startswith(("no ", "do not"))
        for c in [ask.said, *notes]
    )
    loose = [c for c in narrowing if not talk.mentioned(c) and c.index not in talk.limiting]
    if (
        isinstance(renamed, Sweep)
        and not keeps
        and (sparing := [c for c in loose if _spares(c, renamed.old)])
    ):
        if any(stems(spell(c.text)) & (_OCCURRENCES | stems(renamed.old)) for c in sparing):
            return replace(renamed, everywhere=False)
        renamed = replace(renamed, code_only=True)
    return replace(renamed, spared=renamed.spared | spared, may_stay=keeps)


def _is_narrowing(talk: Dialogue, clause: Clause) -> bool:
    if clause.text.lower().startswith("except"):
        return True
    return (
        clause.index in talk.withdrawn_by
        and clause.index not in talk.asking
        and not clause.text.startswith("do not forget")
    )


def _renamed_again(
    talk: Dialogue, ask: Sweep | Move, later: list[Requirement]
) -> Sweep | Move | SetAside:
    if not ask.new:
        return ask
    for item in later:
        if isinstance(item, Sweep | Move) and _follows(item, ask):
            return SetAside(f"turn {item.said.turn} changes it again")
    new = ask.new

    def gives_another_name(clause: Clause) -> bool:
        names = clause.verb in _NAMING and (corrects(clause) or _may_rename(clause, ""))
        return names and not holds_word(spell(clause.text), new)

    turn = _later(talk, ask, gives_another_name)
    return SetAside(f"turn {turn} may give another name") if turn else ask


def _follows(item: Sweep | Move, ask: Sweep | Move) -> bool:
    first, second = (
        thing.old if isinstance(thing, Sweep) else thing.old.label for thing in (ask, item)
    )
    return second == ask.new or (
        second == first and item.said.turn > ask.said.turn and item.new != ask.new
    )


def _may_rename(clause: Clause, name: str) -> bool:
    refers = clause.text.split()[1:2] in (["it"], ["that"]) and clause.verb != "make"
    christens = clause.verb in ("call", "name")
    mentions = holds_word(spell(clause.text), name)
    return clause.verb in _NAMING and (refers or christens or mentions)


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
    nested = bool(first & second) and (first <= second or second <= first)
    return nested and (not one.place or not other.place or bool(one.place.near & other.place.near))


def _adjusts(clause: Clause, key: set[str]) -> bool:
    """ "Double it", "the timeout should be a bit longer"."""
    if clause.mood is Mood.QUESTION or clause.verb in ("document", "mention", "add", "note", "log"):
        return False
    return bool(stems(clause.text) & _RELATIVE) or (
        bool(key & stems(spell(clause.text))) and asks_for_work(clause)
    )


@lru_cache(maxsize=4096)
def _about(said: str) -> set[str]:
    return {
        stem
        for stem in stems(said)
        if stem not in v.EMPTY and stem not in ("py", "js", "ts", "md", "src", "remove", "delete")
    }


@lru_cache(maxsize=4096)
def values_in(text: str) -> list[str]:
    tokens = [spell(token.strip(",()")) for token in text.split()]
    pairs = [
        f"{first} {second}" for first, second in pairwise(tokens) if quantities.is_unit(second)
    ]
    pairs = [f"half {pair}" if f"half {pair}" in text else pair for pair in pairs]
    quoted = [spell(token) for token in text.split() if token[0] in '`"']
    return [
        said
        for said in (*pairs, *tokens)
        if said and (quantities.amount(said) or quantities.is_colour(said) or said[0].isdigit())
    ] + quoted
