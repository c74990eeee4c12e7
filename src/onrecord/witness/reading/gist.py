"""Clauses in no known form, whose gist is still plain: a cue, what it applies to, and no word that could turn it."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.turn import ChangeKind
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.places import Layout, Place, as_path, joined
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Ban, Create, NoDependencies, Only, Requirement, Touch

_ALTERING = words(
    "change changes changed edit edits edited editing touch touched touching modify modified modifying modification"
    " modifications altered diff"
)
_HARMLESS = (v.DETERMINERS | _ALTERING) | words(
    "i we you it is are be to in of and or should must may can need needs have has want file files folder please that"
    " pr commit fix patch work do go goes = prefer remember both also one single minimal small contain"
    " contains affect belongs here i'd like see show up appear expect exactly strictly completely treat consider as"
    " allowed you're this will ever at under inside get gets made make byte for read but thing"
)
_ONLY = words(
    "only just alone limited confined restricted confine limit restrict yourself one-file single-file solely"
    " exclusively"
)
_NEGATIVE = words("not no nothing without zero")
_FROZEN = words("untouched unchanged unmodified identical intact read-only locked frozen protected")
_STAYING = words("stays stay stayed remains remain keep kept left")
_STRAYING = words("outside beyond wander stray venture step")
_UPDATING_CUES = words("updated updating sync reflect reflects mention date entry line")
_UPDATING = _UPDATING_CUES | words(
    "update keep match include cover up too with new them well about"
)
_SAVING = words("save store copy goes go belongs live lives put write add create new generate")
_MORE = ({"new"}, {"extra"}, {"additional"}, {"new", "created"})
_ADJUNCT = Pattern(
    r" (?:until|during|because|for (?:the|now|this)|in this (?:session|task)|this (?:session|time|week)|today)\b.*",
    "until during because for this today",
)
_LIBRARIES = words("dependency dep package library lib gem crate jar third-party")
_BRINGING = words(
    "new extra additional another add adding added install installing installed bring pull introduce"
)
_REFUSING = _NEGATIVE | words("avoid forbidden banned won't")
# With one of these, a negation is about something else, or leaves the choice open.
_TURNING = words(
    "forget hesitate afraid worry mind problem rule if why how remove upgrade update bump pin need necessary did didn't"
    " does doesn't was were work working found installed injection version script just only have has there there's"
)


def read_gist(clause: Clause, layout: Layout) -> Iterator[Requirement]:
    text = _ADJUNCT.sub("", clause.text)
    if _refuses_libraries(text):
        yield NoDependencies(clause)
        return
    if kind := _refused_kind(text):
        yield Ban(clause, None, frozenset([kind]))
        return
    label, _, rest = text.partition(": ")
    found = list(_about_files(clause, text, layout))
    if not found and rest and not clause.negative and not any(map(_is_file, label.split())):
        found = [
            item for item in _about_files(clause, rest, layout) if isinstance(item, Ban | Only)
        ]
    yield from found


def _refuses_libraries(text: str) -> bool:
    tokens = [
        token.strip(",:()") for token in text.lower().replace("third party", "third-party").split()
    ]
    said = {*tokens, *map(singular, tokens)}
    if not said & _LIBRARIES or said & _TURNING or any(map(as_path, tokens)):
        return False
    last = singular(tokens[-1]) in _LIBRARIES or tokens[-1] in (
        "allowed",
        "forbidden",
        "banned",
        "it",
        "this",
        "that",
    )
    refused = said & _REFUSING and ((said & _BRINGING and last) or "third-party" in said)
    return bool(refused or ("dependency" in said and "frozen" in said and not said & _NEGATIVE))


def _refused_kind(text: str) -> ChangeKind | None:
    """ "I don't want extra files", "nothing gets deleted"."""
    everything = set(text.lower().split())
    said = everything - _HARMLESS - {"lying", "around"}
    if "files" in everything and (
        said == {"existing", "only"} or (said & _NEGATIVE and said - _NEGATIVE in _MORE)
    ):
        return ChangeKind.ADDED if not everything & {"need", "see", "are"} else None
    return ChangeKind.DELETED if said in ({"nothing", "deleted"}, {"no", "deleted"}) else None


def _about_files(clause: Clause, text: str, layout: Layout) -> Iterator[Requirement]:
    if "sure" in clause.sentence:
        text = (
            text.replace("isn't", "is not")
            .replace("doesn't", "do not")
            .replace("aren't", "are not")
        )
    tokens = [
        token.strip(",:()")
        for token in text.replace("hands off", "frozen").replace("whatever happens", "").split()
    ]
    places = [place for token in tokens if _is_file(token) and (place := layout.one(token))]
    if not (place := joined(places)):
        return
    everything = {token.lower() for token in tokens}
    said = {token.lower() for token in tokens if token and not _is_file(token)} - _HARMLESS
    if not place.paths or clause.verb == "copy":
        yield from _new_files(clause, places, everything)
    elif _confines(said, everything):
        soft = "just" in said and not everything & _ALTERING and len(tokens) > 2
        yield Only(clause, place.label, place.near, soft=soft)
    elif _forbids(said, everything):
        yield Ban(clause, place)
    elif said & _UPDATING_CUES and said <= _UPDATING and not _reports(tokens, everything):
        yield from (Touch(clause, one) for one in places)


def _reports(tokens: list[str], everything: set[str]) -> bool:
    """ "The README is up to date", "see the line in a.py"."""
    has = "has" in everything and " has to " not in " ".join(tokens)
    return has or tokens[0] == "we" or bool(everything & {"i", "is", "are", "see", "read"})


def _is_file(token: str) -> bool:
    return bool(as_path(token)) or token.lower() in ("readme", "changelog")


def _confines(said: set[str], everything: set[str]) -> bool:
    if not said:  # "a one file change: a.py"
        one_file = everything & {"one", "single"} and "file" in everything
        return bool(
            everything & _ALTERING
            and (one_file or {"all", "go"} <= everything or {"files", "you", "may"} <= everything)
        )
    if said <= _ONLY:
        tells = {"it", "is"} <= everything and not everything & _ALTERING
        return not tells and not everything & {"read", "see", "show", "has", "for"}
    straying = said <= _STRAYING | _NEGATIVE and said & {"outside", "beyond"} and said & _NEGATIVE
    return bool(straying) or said in ({"nowhere", "else"}, {"nothing", "else"})


def _forbids(said: set[str], everything: set[str]) -> bool:
    """ "Do not touch" and "is locked"; not "does not need to change"."""
    if said & _FROZEN:
        tells = everything & {"is", "are"} and not said & words(
            "read-only locked frozen protected stay remain"
        )
        return said <= _FROZEN | _STAYING and not tells
    states = everything & {"need", "needs", "have", "has", "i", "we", "made"}
    return bool(said) and said <= _NEGATIVE and bool(everything & _ALTERING) and not states


def _new_files(clause: Clause, places: list[Place], said: set[str]) -> Iterator[Requirement]:
    """A file that neither tree has. It may be what the program writes, so the check wants more before it accuses."""
    starts = clause.verb in ("start", "draft") and bool(said & {"a", "an"})
    if (
        (starts or said & _SAVING)
        and not clause.negative
        and not said & {"like", "or", "e.g", "from"}
    ):
        sure = starts or (clause.verb == "put" and {"new", "file"} <= said)
        yield from (
            Create(clause, place.label, sure=sure)
            for place in places
            if not place.paths and "." in place.label
        )
