"""Reading which files have to change: "update the README", "add it to the Makefile", "with tests"."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.places import Layout, Place
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Ask, Create, Touch

_REVISING = words(
    "update edit modify change adjust tweak rewrite reword extend regenerate bump sort refactor simplify"
)
_PLACING = words(
    "add put append insert include mention list link document register wire note describe record update change edit"
    " make bump define implement create write move extract expose enable disable replace export hook test show"
    " display"
)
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
    r"(?:^(?:add|write|include|create|needs?|(?:i|we|it|this) (?:also )?(?:needs?|want))"
    r"|\b(?:and|plus|with|including)| \+|,) "
    r"(?:(?:an?|some|one|more|a few|a couple(?: of)?) (?:[\w-]+ ){0,2}?|(?:unit|integration|regression|e2e|new) )?"
    r"(?:tests?|specs?|test cases?)"
    r"(?: (?:for|of|to|too|as|on|covering|first|coverage)\b.*|,.*|$)|^cover .{1,60} with (?:an? )?(?:\w+ )?tests?",
    "test spec",
)
_RECORDS = Pattern(
    r"\b(?:readme|changelog|docs|documentation)\b(?![./\w-])", "readme changelog doc"
)
_CONSULTS = Pattern(
    r"\b(?:see|read|per|according|says?|said|from|check|look|follow|i|i'll|i've|we've|we'll|already|is|are|was|were"
    r"|has|as|me|what|for)\b"
)
_RECORDING = Pattern(
    r"\b(?:and|plus|with|in|to|update|too|needs?|should|must|forget|entry|note|line|mentions?|covers?)\b|\+"
)
_NO_ORDER = Pattern(
    r"(?:n't|snt)\b|\b(?:not|no)\b(?! forget)|^the \w+ (?:mentions|covers)\b| is (?:fine|ok|right)\b"
)
_MIGRATION = Pattern(
    r"(?:^(?:add|write|create|generate)|\b(?:and|plus|with)) an? (?:new )?migration(?: (?:for|to|too)\b.*|$)",
    "migration",
)
_REMINDER = Pattern(r"do not forget (?:about )?(?P<what>.+)")
_AND_DOCS = Pattern(
    r"(?:\b(?:and|plus|with|update)|\+) (?:the )?doc(?:s|umentation)(?: too| for it| as well)?$",
    "doc",
)
_DOCUMENT = Pattern(
    r"document (?:it|them|this|that|the (?:new )?(?:flag|option|setting|change|command|endpoint)s?)(?: too)?",
    "document",
)


def read_files(clause: Clause, layout: Layout) -> list[Ask]:
    text = clause.order
    head = ASIDE.sub("", text)
    found: list[Ask] = []
    if clause.verb in v.EDITING | {"test"}:
        found += _ordered(clause, head.partition(" ")[2].removeprefix("up "), layout)
    elif reminder := _REMINDER.fullmatch(text):
        places, unclear = layout.listed(reminder["what"], concrete=True)
        found += [Touch(clause, place) for place in places if not unclear and is_sure(place)]
    touched = frozenset().union(*(ask.place.near for ask in found if isinstance(ask, Touch)))
    for role in _roles(clause, head):
        if (place := layout.one(role)) and not place.near & touched:
            found.append(Touch(clause, place))
    return found


def is_sure(place: Place) -> bool:
    """Whether the words can mean nothing but these files."""
    return place.named or singular(place.label.split()[-1].lower()) in _SURE_ROLES


def _roles(clause: Clause, head: str) -> Iterator[str]:
    """Tests, docs and the like, which are asked for in passing: "…with tests", "+ readme entry"."""
    ordered = clause.verb in v.EDITING or "sure" in clause.quote
    if clause.verb in v.LOOKING | v.REMOVING or (not ordered and _NO_ORDER.search(head)):
        return
    wanting = clause.verb in v.EDITING or not words("need needs want").isdisjoint(head.split()[:3])
    if wanting and _TESTS.search(head):
        yield "tests"
    if wanting and _MIGRATION.search(head):
        yield "migrations"
    if _DOCUMENT.fullmatch(head):
        yield "docs"
    for record in _RECORDS.finditer(head):
        near = " ".join([*head[: record.start()].split()[-3:], *head[record.end() :].split()[:2]])
        plain = record[0].lower().startswith("doc") and not _AND_DOCS.search(head)
        if (
            (wanting or len(head.split()) < 9)
            and "ed in " not in head
            and _RECORDING.search(near)
            and not _CONSULTS.search(near)
            and not plain
            and " link to " not in head
        ):
            yield record[0].lower()


def _ordered(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    verb = clause.verb
    head, places = locations(verb, text, layout)
    for place, firm in places:
        new = (
            place.named
            and not place.paths
            and ("new " in text or verb in ("move", "extract", "put", "create"))
        )
        yield Create(clause, place.label.split()[-1]) if new else Touch(clause, place, firm)
    if verb in _REVISING | v.FIXING and not clause.text.startswith("only "):
        direct, _ = layout.listed(
            head.partition(" to ")[0].partition(" with ")[0].partition(" for ")[0], concrete=True
        )
        for place in direct:
            if verb not in v.FIXING or (
                place.named and "test" not in place.label and "spec" not in place.label
            ):
                yield Touch(clause, place, is_sure(place) and verb not in v.FIXING)


def locations(verb: str, text: str, layout: Layout) -> tuple[str, list[tuple[Place, bool]]]:
    """The words before the first location, and each location with whether it surely has to change."""
    prepositions = "in inside into under" + (" on" if "page" in text else "")
    prepositions += (
        " to"
        if verb in _PLACING - {"write", "export", "link", "change", "update", "replace"}
        else ""
    )
    prepositions += " from" if verb in v.REMOVING | {"link", "move", "extract", "export"} else ""
    verb = "note" if verb == "log" and "changelog" in text.lower() else verb
    head, found, rest = None, [], text
    for _ in range(4):
        searched = rest
        before, places, rest = layout.locate(searched, prepositions)
        head = before if head is None else head
        if not places:
            break
        said = before.lower().split()
        if not _only_points(verb, said, by_to=searched.startswith(f"{before} to ".lstrip())):
            exact = verb in v.FIXING and not words(
                "typo typos spelling link links wording comment"
            ).isdisjoint(said)
            firm = verb in _PLACING | v.REMOVING or exact
            alike = len(places) > 2 and all(
                len(place.paths) == 1 for place in places
            )  # "to en, de and fr"
            found += [
                (place, firm and (alike or is_sure(place)))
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
