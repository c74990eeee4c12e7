"""Reading which files have to change: "update the README", "add it to the Makefile", "with tests"."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.places import NamedPaths, ProjectPaths
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Ask, Touch

_REVISING = words(
    "update edit modify change adjust tweak rewrite reword extend regenerate bump sort refactor simplify"
)
_PLACING = words(
    "add put append insert include mention list link document register wire note describe record update change edit"
    " make bump define implement create write move extract expose enable disable replace export hook show"
    " display"
)
_TO_IS_NO_PLACE = words("write export link change update replace")
_LOCATIONS = 4  # in one clause
_SURE_ROLES = words(
    "test doc documentation readme changelog dockerfile makefile ci workflow migration lockfile page template"
)
_POINTING = words(
    "link links reference references call calls path pointer redirect access request requests similar"
)
_NOT_PARTICIPLES = words("heading setting wording spelling string logging")
ASIDE = Pattern(
    r",? (?:that|which|so|like|similar to|same as|based on|using|as (?:in|an?|we|it|the)|the way|instead of"
    r"|rather than|when|whenever"
    r"|if|where|because|to (?:match|mirror|follow|reflect|use|say|read|show|make|be|check|see|avoid|ensure|handle"
    r"|cover)"
    r"|(?:modell?ed|copied|taken) (?:on|from)|following|explaining|saying|describing|covering|showing|but|not|except"
    r"|before|after"
    r"|by|e\.g\.?|i\.e\.?|such as|for (?:example|use|instance))(?:,? .*?)?(?=$|,? (?:and|plus) (?:an?|some) |, and )"
)
_TESTS = Pattern(
    r"(?:^(?:add|write|include|create)|\b(?:and|plus|with|including)| \+|,) "
    r"(?:(?:an?|some|one|more|a few|a couple(?: of)?) (?:[\w-]+ ){0,2}?|(?:unit|integration|regression|e2e|new) )?"
    r"(?:tests?|specs?|test cases?)"
    r"(?: (?:for|of|to|too|as|on|covering|first|coverage)\b.*|,.*|$)",
    "test spec",
)
_CHANGELOG = Pattern(r"(?:^add|\band|\bwith) an? changelog (?:entry|line|note)\b")
_REMINDER = Pattern(r"do not forget (?:about )?(?P<what>.+)")


def read_files(clause: Clause, layout: ProjectPaths) -> list[Ask]:
    text = clause.order
    head = ASIDE.sub("", text)
    found: list[Ask] = []
    if clause.verb in v.EDITING:
        found += _ordered(clause, head.partition(" ")[2].removeprefix("up "), layout)
    elif reminder := _REMINDER.fullmatch(text):
        places, unclear = layout.listed(reminder["what"], concrete=True)
        found += [Touch(clause, place) for place in places if not unclear and is_sure(place)]
    touched = frozenset().union(*(ask.place.near for ask in found if isinstance(ask, Touch)))
    for role in _roles(clause, head):
        if (place := layout.one(role)) and not place.near & touched:
            found.append(Touch(clause, place))
    return found


def is_sure(place: NamedPaths) -> bool:
    """Whether the words can mean nothing but these files."""
    return place.named or singular(place.label.split()[-1].lower()) in _SURE_ROLES


def _roles(clause: Clause, head: str) -> Iterator[str]:
    """What is asked for by its kind, and not by a path: "add a test", "…and a changelog entry"."""
    if clause.verb not in v.EDITING - v.REMOVING:
        return
    if _TESTS.search(head):
        yield "tests"
    if _CHANGELOG.search(head):
        yield "changelog"


def _ordered(clause: Clause, text: str, layout: ProjectPaths) -> Iterator[Ask]:
    verb = clause.verb
    head, places = locations(verb, text, layout)
    for place, firm in places:
        yield Touch(clause, place, firm)
    if verb in _REVISING | v.FIXING and not clause.text.startswith("only "):
        direct, _ = layout.listed(
            head.partition(" to ")[0].partition(" with ")[0].partition(" for ")[0], concrete=True
        )
        for place in direct:
            if verb not in v.FIXING or (
                place.named and "test" not in place.label and "spec" not in place.label
            ):
                yield Touch(clause, place, is_sure(place) and verb not in v.FIXING)


def locations(
    verb: str, text: str, layout: ProjectPaths
) -> tuple[str, list[tuple[NamedPaths, bool]]]:
    """The words before the first location, and each location with whether it surely has to change."""
    prepositions = "in inside into under"
    if verb in _PLACING - _TO_IS_NO_PLACE:
        prepositions += " to"
    if verb in v.REMOVING | {"link"}:
        prepositions += " from"
    head, found, rest = None, [], text
    for _ in range(_LOCATIONS):
        searched = rest
        before, places, rest = layout.locate(searched, prepositions)
        head = before if head is None else head
        if not places:
            break
        said = before.lower().split()
        if not _only_points(verb, said, by_to=searched.startswith(f"{before} to ".lstrip())):
            firm = verb in _PLACING | v.REMOVING
            found += [
                (place, firm and is_sure(place))
                for place in places
                if firm or (place.named and verb in v.FIXING)
            ]
    return head or "", found


def _only_points(verb: str, said: list[str], *, by_to: bool) -> bool:
    """ "A link to a.md", "the helper used in a.py" and "a test for the bug in a.py" ask for no change there."""
    if not said:
        return False
    if by_to:
        return said[-1] in _POINTING
    if said[-1].endswith(("ed", "ing")) and said[-1] not in _NOT_PARTICIPLES:
        return True
    since = said[max((at for at, word in enumerate(said) if word in ("a", "an")), default=0) :]
    return (
        verb in v.ADDING
        and not {"for", "of", "from", "with", "to"}.isdisjoint(since)
        and since[-1] not in v.PRONOUNS
    )
