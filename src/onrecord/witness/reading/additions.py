"""Reading the new things that were asked for by name: a function, a flag, a file, a route, a piece of text."""

from collections.abc import Iterator

from onrecord.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.deliverables import ASIDE, is_sure, locations
from onrecord.witness.reading.names import KINDS, as_name, bare
from onrecord.witness.reading.places import Layout, Place, as_path, joined, without_tail
from onrecord.witness.reading.prose import LITERAL, Clause, spell
from onrecord.witness.requirements import Ask, Create, Name, Spelling

_NOUNS = KINDS | words(
    "file page line entry folder directory string tag check mode model service rule case"
)
_LOOSELY_SPELT = words("flag option module test column header")
_OF_CONTENT = words("put include support accept append insert")
_STOPS = words(
    "to in for on of with from into under called named at around as next alongside beside below above near"
)
_NOT_IN_THE_TREE = words("branch pr commit tag issue ticket card repo worktree release")
_NOT_NAMES = v.EMPTY | words("something whatever done once twice directly again everywhere")
_WANTED = Pattern(
    r"(?:(?:add|create|write|implement|introduce|define|generate|scaffold|expose|export(?= an? )"
    r"|append|insert|include|put|support"
    r"|accept)\b|make(?= an? )"
    r"|(?:i|we)(?:'d| would)? (?:also |still )?(?:need|want|like)\b(?! to )|give (?!me|us)\S+(?= an? )"
    r"|(?=new \w+ \S*[_`(])|need\b(?! to )"
    r"|(?:\S+ ){1,4}?(?:(?:also )?needs?(?= an? | `| (?:two|three|four) )|(?:should|must) (?:also )?"
    r"(?:have|get|take|accept|support|expose)\b)):? ?(?P<what>.+)",
    "add create write implement introduce define generate scaffold expo append insert include put support accept make"
    " need want like give new should must",
)
_ITEMS = Pattern(r",? (?:and|plus|\+|along with) |, |: |,? with (?=an? )", "and plus + with , :")
_CALLED = Pattern(
    r"(?:^(?:call|name) (?:it|them|the \w+(?: \w+)?)|\b(?:an?|new) (?:[\w-]+ ){1,4}?(?:called|named)|, named|\(name:"
    r"|^new (?:function|helper|method|class|flag|option)(?: in \S+)?:"
    r"|(?:^|, )(?:the |its )?(?:flag|option|(?:function|method|class) name) should be(?= \S*[-_`])) "
    r"(?P<name>[^\s,]+)(?P<rest>.*)",
    "call name new should",
)
_SAYS = Pattern(
    r"\b(?:say|says|saying|read|reads|titled|labell?ed|(?:message|text|label|title|heading|error|placeholder)"
    rf"(?: of| is| to|:)?):? (?P<text>{LITERAL})",
    '" `',
)
_ROUTE = Pattern(
    r"(?:\b(?:at|endpoint|route|GET|POST|PUT|PATCH|DELETE) |^(?:an? )?(?:new )?(?=\S+ (?:endpoint|route)))"
    r"(`?[/\ue02f]\S+)",
    "/ \ue02f",
)


def read_additions(clause: Clause, layout: Layout) -> list[Ask]:
    text = clause.order
    if not _NOT_IN_THE_TREE.isdisjoint(text.lower().split()[:3]) or (clause.verb == "commit"):
        return []
    found = [*_called(clause, text, layout), *_said(clause, text, layout)]
    if (wanted := _WANTED.fullmatch(text)) and " or " not in (
        what := ASIDE.sub("", wanted["what"])
    ):
        places = locations("add", what, layout)[1]
        target = places[0][0] if len(places) == 1 and places[0][1] else None
        found += _objects(clause, what, target, layout)
    return found


def _called(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    found = _CALLED.search(text)
    naming = v.ADDING | words("call name extract move i we new")
    if not found or not (clause.verb in naming or "should be" in found[0]):
        return
    token, christened = (
        found["name"].removesuffix(")") if "(name:" in text else found["name"],
        clause.verb in ("call", "name"),
    )
    if not _NOT_IN_THE_TREE.isdisjoint(text[: found.start("name")].lower().split()):
        return
    alone = not without_tail(f"_{found['rest']}")[1:].replace(" instead", "")
    plain = (
        token.isidentifier()
        and token.lower() not in _NOT_NAMES
        and (alone or clause.verb != "call")
    )
    if path := as_path(token):
        yield Create(clause, path)
    elif token.startswith('"'):
        yield Name(clause, spell(token), Spelling.TEXT)
    elif as_name(token) or plain:
        place = joined(filter(is_sure, layout.locate(found["rest"], "in to")[1][:1]))
        yield Name(
            clause,
            bare(token),
            Spelling.FLAG if "-" in token else Spelling.NAME,
            place,
            christened=christened,
        )


def _said(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    if not (found := _SAYS.search(text)):
        return
    before = text[: found.start()]
    ordered = clause.verb in v.ADDING | {
        "have",
        "show",
        "raise",
        "throw",
        "return",
        "change",
        "set",
        "update",
    }
    wanted = ordered or " should " in text or " instead of " in text[found.end() :]
    if (
        wanted
        and words("when if like currently not instead commit").isdisjoint(before.split())
        and " like " not in text
    ):
        place = joined(place for place in layout.locate(before, "in")[1] if place.named)
        if not text[found.end() :].startswith((" to ", " with ", " -> ")):
            yield Name(clause, spell(found["text"]), Spelling.TEXT, place)


def _objects(clause: Clause, text: str, target: Place | None, layout: Layout) -> Iterator[Ask]:
    served = (
        "endpoint" in text
        or "route" in text
        or clause.verb == "expose"
        or text.partition(" ")[0].isupper()
    )
    if served and (route := _ROUTE.search(text)):
        yield Name(clause, spell(route[1].rstrip(",")), Spelling.TEXT)
    items = [item.split() for item in _ITEMS.split(text)[:12] if item.strip()]
    located = False  # after "to a.py", a bare name continues the list of places
    for tokens in items:
        stop = next((at for at, token in enumerate(tokens) if token in _STOPS), len(tokens))
        phrase = [token for token in tokens[:stop] if token.lower() not in v.DETERMINERS]
        if (
            phrase[1:] and as_path(phrase[0]) and phrase[1].endswith("ing")
        ):  # "a.md listing the steps"
            phrase, stop = phrase[:1], len(tokens)
        following = tokens[stop] if stop < len(tokens) else ""
        fresh = not located or tokens[0] in ("a", "an") or tokens[0].startswith("--")
        describes = (
            len(phrase) > 1
            and phrase[0].endswith("s")
            and singular(phrase[0]) in v.EDITING | v.LOOKING
        )
        if (
            fresh
            and not describes
            and 0 < len(phrase) <= 5
            and following not in ("called", "named")
        ):
            own = (
                target
                if len(items) == 1 or (following and not located) or not (following or located)
                else None
            )
            yield from _object(
                clause,
                phrase,
                following,
                own,
            )
        located = located or bool(following)


def _object(
    clause: Clause, phrase: list[str], following: str, target: Place | None
) -> Iterator[Ask]:
    nouns = [singular(token.lower()) for token in phrase if singular(token.lower()) in _NOUNS]
    for at, token in enumerate(phrase):
        if any(singular(word.lower()) not in _NOUNS for word in phrase[at + 1 :]) or spell(
            token
        ).startswith("/"):
            continue
        if not (path := as_path(token)):
            yield from _name(clause, token, nouns, target)
        elif following in ("to", "into") and not (target and target.label.endswith("/")):
            if target and target.named and len(target.paths) == 1:
                yield Name(clause, path, Spelling.FLAG, target)
        elif (
            clause.verb not in _OF_CONTENT
            and token[0] != "("
            and ("." in path or "/" not in path.rstrip("/"))
        ):
            yield from (
                [Create(clause, path)] if {"entry", "line", "section"}.isdisjoint(nouns) else []
            )


def _name(clause: Clause, token: str, nouns: list[str], target: Place | None) -> Iterator[Ask]:
    shouted = token.isalpha() and token.isupper() and len(token) > 4 and not clause.text.isupper()
    if (
        name := as_name(token)
        or as_name(token.partition("=")[0])
        or (token if shouted and (target or " to " in clause.text) else None)
    ):
        loose = name.startswith("-") or not nouns or not _LOOSELY_SPELT.isdisjoint(nouns)
        yield Name(clause, name, Spelling.FLAG if loose else Spelling.NAME, target)
    elif token[0] in '`"' and (target or nouns) and "test" not in nouns:
        yield Name(clause, spell(token), Spelling.TEXT, target)
