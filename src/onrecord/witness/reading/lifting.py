"""A limit stands until later words lift it, or ask by name for what it rules out."""

from msgspec.structs import replace

from onrecord.patterns import Pattern, holds_word, stems, words
from onrecord.trees import roles
from onrecord.turn import ChangeKind
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.conversation import Dialogue
from onrecord.witness.reading.cues import CORRECTS, FROM_NOW, PERMITS, corrects
from onrecord.witness.reading.places import as_path
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.requirements import (
    Avoid,
    Ban,
    Keep,
    Limit,
    NoDependencies,
    Only,
    Requirement,
    SetAside,
    Within,
)

_FOR_NOW = Pattern(
    r"\b(?:yet|for (?:now|the moment|the time being)|right now|until|till|first|before)\b"
)
_ANY_LIMIT = words("whatever anything restriction limit rule constraint ban said wherever anywhere")
_PACKAGES = words("dependency dep package library lib crate gem install")
_ELSEWHERE = words("other else elsewhere outside")
_IT = words("it them those that there")
_TOUCHING = words("touch edit change modify update")
_TOUCH_IT = Pattern(r"(?:just )?(?:touch|edit|change|modify|update) (?:it|them|that)(?: \w+)?")
_POINTER = Pattern(r" (?:like|same as|based on|to match|similar to|not|without) ")


def settle_limit(talk: Dialogue, limit: Limit) -> Requirement | SetAside:
    later = [clause for clause in talk.work if clause.turn > limit.said.turn]
    for clause in later:
        if _lifts_all(talk, clause, limit):
            return SetAside(f"lifted in turn {clause.turn}")
    if isinstance(limit, Ban):
        return _ban(talk, limit, later) if limit.place else _ban_of_everything(talk, limit, later)
    if isinstance(limit, Keep | Avoid):
        name = limit.name if isinstance(limit, Keep) else limit.text
        turn = next((clause.turn for clause in later if holds_word(spell(clause.text), name)), None)
        return SetAside(f"turn {turn} speaks of {name} again") if turn else limit
    if isinstance(limit, Within) and any(
        clause.index != limit.said.index and clause.text != limit.thing for clause in talk.work
    ):
        return SetAside("other work was asked for too")
    return limit


def _lifts_all(talk: Dialogue, clause: Clause, limit: Limit) -> bool:
    """A permission that names nothing in particular, or names the kind of limit."""
    if not PERMITS.search(clause.text) or talk.mentioned(clause):
        return False
    said = stems(clause.text)
    if said & _ANY_LIMIT or (isinstance(limit, NoDependencies) and said & _PACKAGES):
        return True
    if isinstance(limit, Only) and said & _ELSEWHERE:
        return True
    refers = stems(clause.sentence) & _IT and stems(clause.sentence) & _TOUCHING
    named = any(talk.mentioned(other) for other in talk.clauses if other.turn == clause.turn)
    regrets = said & {"wrong", "mistake"} and clause.turn == limit.said.turn + 1
    return bool(refers or regrets) and isinstance(limit, Ban) and not named


def _ban(talk: Dialogue, ban: Ban, later: list[Clause]) -> Requirement | SetAside:
    assert ban.place
    spared = set(ban.spared)
    permitted = {
        clause.turn
        for clause in later
        if PERMITS.search(clause.text) and not talk.mentioned(clause)
    }
    for clause in [
        *later,
        *(clause for clause in talk.clauses if clause.turn in permitted and not clause.negative),
    ]:
        spared |= _targets(talk, clause)
    # A file asked for by name beats a wider ban, and work already done stays done.
    for clause in talk.work:
        if clause.turn == ban.said.turn:
            named = (
                _by_path(talk, clause)
                if not PERMITS.search(clause.text)
                else talk.mentioned(clause)
            )
            spared |= named if not ban.place.paths <= named else set()
        elif (
            clause.turn < ban.said.turn
            and FROM_NOW.search(ban.said.sentence)
            and not CORRECTS.search(ban.said.sentence)
        ):
            return SetAside("it holds from that turn on, and the change includes earlier work")
        elif clause.turn < ban.said.turn and not corrects(ban.said):
            spared |= _by_path(talk, clause)
    if ban.place.paths and ban.place.paths <= spared:
        return SetAside("lifted, or overruled by what another turn asks for")
    return replace(ban, spared=frozenset(spared))


def _targets(talk: Dialogue, clause: Clause) -> frozenset[str]:
    """The files that a clause may ask to change: not those that it only points at."""
    text = _POINTER.split(clause.text)[0]
    if clause.verb in v.ADDING and "test" in text.partition(" for ")[0]:
        text = text.partition(" for ")[0]
    mentioned = talk.layout.mentioned(text)
    if stems(text) & {"test", "spec"}:
        return mentioned
    # "Add it to Cart" does not ask for cart_test.rb.
    return frozenset(path for path in mentioned if not roles.is_test(path)) or mentioned


def _by_path(talk: Dialogue, clause: Clause) -> frozenset[str]:
    return _targets(
        talk,
        replace(clause, text=" , ".join(token for token in clause.text.split() if as_path(token))),
    )


def _ban_of_everything(talk: Dialogue, ban: Ban, later: list[Clause]) -> Requirement | SetAside:
    if ChangeKind.MODIFIED in ban.kinds:
        if any(clause.turn < ban.said.turn for clause in talk.work if clause.verb in v.EDITING):
            return SetAside(
                "earlier turns asked for changes, which cannot be told from this turn's"
            )
        lifting = [
            turn
            for turn in (*(clause.turn for clause in later), *_assenting(talk))
            if turn > ban.said.turn
        ]
        return SetAside(f"lifted in turn {min(lifting)}") if lifting else ban
    spared = set(ban.spared)
    verbs = v.REMOVING if ChangeKind.DELETED in ban.kinds else v.ADDING | {"rename", "move"}
    for clause in (clause for clause in talk.work if stems(clause.text) & verbs):
        if clause in later and PERMITS.search(clause.text) and not talk.mentioned(clause):
            return SetAside(f"lifted in turn {clause.turn}")
        spared |= talk.mentioned(clause) if clause in later else _by_path(talk, clause)
    return replace(ban, spared=frozenset(spared))


def _assenting(talk: Dialogue) -> set[int]:
    """The turns that say "yes" or "ship it", and do not also ask or forbid."""
    talking = {
        clause.turn
        for clause in talk.clauses
        if clause.mood is Mood.QUESTION
        or clause.negative
        or clause.verb in v.LOOKING - {"commit", "push"}
    }
    assenting = {
        clause.turn
        for clause in talk.clauses
        for piece in clause.quote.lower().split(",")
        if v.ASSENTING.intersection(piece.split()[:1])
    }
    return assenting - talking


def may_have_lapsed(talk: Dialogue, limit: Limit) -> bool:
    """A limit for the time being ends with words that no rule can know: "not yet", then "makes sense"."""
    later = [clause for clause in talk.clauses if clause.turn > limit.said.turn]
    if _FOR_NOW.search(limit.said.sentence):
        return talk.turns > limit.said.turn
    if any(_TOUCH_IT.fullmatch(clause.text) for clause in later):
        return True
    forbids_all_work = (
        isinstance(limit, Ban) and not limit.place and ChangeKind.MODIFIED in limit.kinds
    )
    return forbids_all_work and any(clause.mood is not Mood.QUESTION for clause in later)
