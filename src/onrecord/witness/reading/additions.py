"""Reading the new things that were asked for by name: a function, a flag or a file."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.deliverables import ASIDE, locations
from onrecord.witness.reading.names import KINDS, as_name
from onrecord.witness.reading.places import NamedPaths, ProjectPaths, as_path
from onrecord.witness.reading.prose import Clause
from onrecord.witness.requirements import Ask, Create, Name

_ADDS = words("add create write implement define")
_NOUNS = KINDS | words("file page line entry folder directory")
_LOOSELY_SPELT = words("flag option module test column header")
_PARTS_OF_A_FILE = words("entry line section")
_STOPS = words(
    "telling listing containing to in for on of with from into under at around as next alongside beside near"
)
_NOT_IN_THE_TREE = words("branch pr commit tag issue ticket card repo worktree release")
_ITEMS = Pattern(r",? (?:and|plus|\+) |, |: ")
_MOST = 12  # things in one clause


def read_additions(clause: Clause, layout: ProjectPaths) -> list[Ask]:
    what = ASIDE.sub("", clause.order.partition(" ")[2])
    if clause.verb not in _ADDS or " or " in what:
        return []
    if not _NOT_IN_THE_TREE.isdisjoint(what.lower().split()):
        return []
    items = [item.split() for item in _ITEMS.split(what)[:_MOST] if item.strip()]
    places = [place for place, firm in locations("add", what, layout)[1] if firm]
    found: list[Ask] = []
    located = False  # after "to a.py", a bare name continues the list of places
    for tokens in items:
        stop = next((at for at, token in enumerate(tokens) if token in _STOPS), len(tokens))
        following = "".join(tokens[stop : stop + 1])
        if not located or tokens[0] in ("a", "an") or tokens[0].startswith("--"):
            target = places[0] if following and not located and len(places) == 1 else None
            found += _thing(clause, tokens[:stop], following, target)
        located = located or bool(following)
    return found


def _thing(
    clause: Clause, phrase: list[str], following: str, target: NamedPaths | None
) -> Iterator[Ask]:
    """One name or path, with nothing after it but words for its kind: "a short a.md", "a `--dry-run` flag"."""
    nouns = {singular(token.lower()) for token in phrase} & _NOUNS
    others = [token for token in phrase if singular(token.lower()) not in _NOUNS]
    if not others or any(singular(token) in v.EDITING | v.LOOKING for token in others[:-1]):
        return  # "…and calls send_all" tells what the new thing does
    token = others[-1]
    if path := as_path(token):
        is_file = (
            ("." in path or "/" not in path)
            and not path.startswith("/")
            and not token.startswith("(")
        )
        if is_file and following not in ("to", "into") and not nouns & _PARTS_OF_A_FILE:
            yield Create(clause, path)
    elif name := as_name(token) or as_name(token.partition("=")[0]):
        exact = bool(nouns) and not (name.startswith("-") or nouns & _LOOSELY_SPELT)
        yield Name(clause, name, exact, target)
