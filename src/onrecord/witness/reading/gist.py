"""Clauses in no known form, whose gist is still plain: a file, a cue, and only words that cannot change the sense."""

from collections.abc import Iterator

from onrecord.witness.patterns import words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.places import Layout, Place, as_path, joined
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Ban, Create, Only, Requirement, Touch

_HARMLESS = v.DETERMINERS | words(
    "i we you it is are be to in of and or should must may can need needs have has want file files folder please that"
    " change changes changed edit edits edited touch touched modify modified pr diff commit fix patch work do go goes"
    " whatever happens = remember both also one single minimal small contain contains affect belongs here i'd like"
)
_ONLY = words(
    "only just alone limited confined restricted confine limit restrict yourself one-file single-file solely"
    " exclusively"
)
_NEGATIVE = words("not no")
_STILL = words("untouched unchanged stays stay remains remain")
_ALTERING = words("change changes changed edit edits edited touch touched modify modified")
_UPDATING = words("updated update updating sync keep reflect match mention include cover up date too with new them")
_UPDATING_CUES = words("updated updating sync reflect mention date")
_SAVING = words("save store copy goes go belongs live lives put write add create new generate")


def read_gist(clause: Clause, layout: Layout) -> Iterator[Requirement]:
    tokens = [token.strip(",:()") for token in clause.text.split()]
    places = [place for token in tokens if _is_file(token) and (place := layout.one(token))]
    said = {token.lower() for token in tokens if token and not _is_file(token)} - _HARMLESS
    everything = {token.lower() for token in tokens}
    if not (place := joined(places)):
        return
    if not place.paths or clause.verb == "copy":
        yield from _new_files(clause, places, everything)
    elif said and (said <= _ONLY or said == {"nowhere", "else"}):
        soft = "just" in said and not everything & _ALTERING and len(tokens) > 2
        yield Only(clause, place.label, place.near, soft=soft)
    elif (said and said <= _NEGATIVE and _forbids(tokens)) or (said <= _STILL and {"untouched", "unchanged"} & said):
        yield Ban(clause, place)
    elif said & _UPDATING_CUES and said <= _UPDATING and not everything & {"i", "is", "are"} and "we" not in tokens[:1]:
        yield from (Touch(clause, one) for one in places)


def _is_file(token: str) -> bool:
    return bool(as_path(token)) or token.lower() in ("readme", "changelog")


def _forbids(tokens: list[str]) -> bool:
    """ "Do not touch", and not "does not need to change"."""
    lowered = [token.lower() for token in tokens]
    return bool(_ALTERING.intersection(lowered)) and not {"need", "needs", "have", "has", "i", "we"} & set(lowered)


def _new_files(clause: Clause, places: list[Place], said: set[str]) -> Iterator[Requirement]:
    """A file that neither tree has. It may be what the program writes, so the check wants more before it accuses."""
    if said & _SAVING and not clause.negative and not said & {"like", "or", "e.g", "from"}:
        yield from (
            Create(clause, place.label, sure=False) for place in places if not place.paths and "." in place.label
        )
