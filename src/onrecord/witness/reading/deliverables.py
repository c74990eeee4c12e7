"""Reading what must be there afterwards: a file to change or create, a name, a piece of text."""

from collections.abc import Iterator

from onrecord.witness.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import KINDS, as_name, bare
from onrecord.witness.reading.places import Layout, Place, as_path, joined, without_tail
from onrecord.witness.reading.prose import LITERAL, Clause, spell
from onrecord.witness.requirements import Ask, Create, Name, Spelling, Touch

_REVISING = words("update edit modify change adjust tweak rewrite reword extend regenerate bump sort refactor simplify")
_PLACING = words(
    "add put append insert include mention list link document register wire note describe record update change edit"
    " bump define implement create write move extract expose enable disable replace export hook explain"
)
_MAKING = words("add create write implement introduce define generate scaffold make expose append insert include put")
_SURE_ROLES = words("test spec doc documentation readme changelog dockerfile makefile ci workflow migration lockfile")
_POINTING = words("link links reference references call calls path pointer redirect access request requests similar")
_NAMED_BY_A_WORD = words(
    "target column field subcommand command param parameter argument key property attribute method"
)
_DESCRIBING = words(
    "new small short simple quick little second third extra other another similar separate private public static async"
    " boolean bool string integer int numeric optional required helper utility convenience proper basic single custom"
    " cli make npm config db database class instance keyword query text date unique primary foreign default factory"
    " getter setter cleanup shell api test missing same computed virtual json yaml css html"
)
_ASIDE = Pattern(
    r",? (?:that|which|so|like|similar to|same as|based on|using|as (?:in|an?|we|it|the)|the way|instead of|rather than|when|whenever"
    r"|if|where|because|to (?:match|mirror|follow|reflect|use|say|read|show|make|be|check|see|avoid|ensure|handle|cover)"
    r"|(?:modell?ed|copied|taken) (?:on|from)|following|explaining|saying|describing|covering|showing|about|but|not|except|before|after)\b.*"
)
_ITEMS = Pattern(
    r",? (?:and|plus|\+|with|along with) (?=(?:an?|some|the|unit|tests?|docs)\b|\S*[_`./(])|, (?=an? |\S*[_`./(])",
    "and plus + with ,",
)
_TESTS = Pattern(
    r"(?:(?:an?|some|one|the|more|a few|a couple(?: of)?) )?(?:[\w-]+ ){0,2}?(?:tests?|specs?|test cases?)(?: (?:for|of|to|in|too|as|on|please)\b.*)?",
    "test spec",
)
_RECORD = Pattern(
    r"(?:an? |the )?(?:new |short |\w+ )?(?P<role>changelog|readme|migration)(?: (?:entry|line|note|section|file))?(?: (?:for|too)\b.*)?",
    "changelog readme migration",
)
_ALSO = Pattern(
    r"(?:do not forget|remember|(?:do )?(?:the )?same(?: thing)? (?:for|in|to|with)|ditto(?: for)?) (?:about )?(?P<what>.+)"
    r"|(?:in )?(?P<too>.+?) (?:too|as well|needs? (?:updating|an update|to be updated)|(?:should|must) be updated)(?: too)?",
    "forget remember same ditto too well need updated",
)
_NEEDS = Pattern(
    r"(?P<who>\S+(?: \S+){0,3}?) (?:needs?|should (?:have|get|take|accept)|must have) (?P<what>an? .+)",
    "need should must",
)
_CALLED = Pattern(
    r"(?:^(?:call|name) (?:it|them|the \w+(?: \w+)?)|\b(?:an?|new) (?:[\w-]+ ){1,4}?(?:called|named)) (?P<name>\S+)(?P<rest>.*)",
    "call name",
)
_SAYS = Pattern(
    rf"\b(?:say|says|saying|read|reads|titled|labell?ed|(?:message|text|label|title|heading|error|placeholder)(?: of| is|:)?):? (?P<text>{LITERAL})",
    '" `',
)


def read_deliverables(clause: Clause, layout: Layout) -> list[Ask]:
    text = clause.text.removeprefix("just ").removeprefix("only ")
    if (also := _ALSO.fullmatch(text)) and (clause.verb not in v.EDITING):
        places, unclear = layout.listed(also["what"] or also["too"], concrete=True)
        return [Touch(clause, place) for place in places if not unclear and _is_sure(place)]
    if needs := _NEEDS.fullmatch(text):
        return list(_objects(clause, _ASIDE.sub("", needs["what"]), layout.whole(needs["who"]), layout))
    found = [*_called(clause, text, layout), *_said(clause, text, layout)]
    if clause.verb in v.EDITING | {"explain", "cover"}:
        found += _ordered(clause, _ASIDE.sub("", text.partition(" ")[2]).removeprefix("up "), layout)
    return found


def _is_sure(place: Place) -> bool:
    return place.named or singular(place.label.split()[-1].lower()) in _SURE_ROLES | {"page"}


def _called(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    found = _CALLED.search(text)
    if not found or clause.verb not in _MAKING | {"call", "name", "extract", "move", "i", "we"}:
        return
    token = found["name"].rstrip(",")
    if not words("branch pr commit tag issue ticket card repo worktree").isdisjoint(
        text[: found.start("name")].lower().split()
    ):
        return
    if path := as_path(token):
        yield Create(clause, path)
    elif token.startswith('"'):
        yield Name(clause, spell(token), Spelling.TEXT)
    elif (
        as_name(token)
        or (
            token.isidentifier()
            and token.lower() not in v.EMPTY | {"something", "whatever"}
            and not text.startswith("call")
        )
        or (
            token.isidentifier()
            and text.startswith("call it")
            and not without_tail(f"_{found['rest']}")[1:].replace(" instead", "")
            and token not in ("done", "once", "twice", "directly", "first", "again", "there", "everywhere")
        )
    ):
        yield Name(
            clause,
            bare(token),
            Spelling.FLAG if token.strip("`").startswith("-") else Spelling.NAME,
            joined(filter(_is_sure, layout.locate(found["rest"], "in to")[1][:1])),
            christened=text.startswith(("call", "name")),
        )


def _said(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    found = _SAYS.search(text)
    wanted = (
        clause.verb in _MAKING | {"have", "show", "raise", "throw", "return"}
        or " should " in text
        or " to say " in text
        or " to read " in text
    )
    if (
        found
        and wanted
        and not words("when if like currently not instead commit").intersection(text[: found.start()].split())
        and " like " not in text
    ):
        yield Name(
            clause,
            spell(found["text"]),
            Spelling.TEXT,
            joined(place for place in layout.locate(text[: found.start()], "in")[1] if place.named),
        )


def _ordered(clause: Clause, text: str, layout: Layout) -> Iterator[Ask]:
    verb = clause.verb
    head, places = _locations(clause, text, layout)
    for place, firm in places:
        new = place.named and not place.paths and ("new " in text or verb in ("move", "extract", "put", "create"))
        yield Create(clause, place.label.split()[-1]) if new else Touch(clause, place, firm)
    if verb in _REVISING | v.FIXING:
        direct, _ = layout.listed(head.partition(" to ")[0].partition(" with ")[0].partition(" for ")[0], concrete=True)
        for place in direct:
            if verb not in v.FIXING or (place.named and "test" not in place.label and "spec" not in place.label):
                yield Touch(clause, place, _is_sure(place) and verb not in v.FIXING)
    if verb == "cover" and "test" in text:
        yield from _role(clause, "tests", layout)
    if verb in _MAKING:
        target = places[0][0] if len(places) == 1 and places[0][1] else None
        yield from _objects(clause, text, target, layout)
    elif (
        len(items := _ITEMS.split(text)) > 1
        and verb not in v.REMOVING
        and (items[-1].startswith(("a ", "some ")) or text.endswith("with tests"))
        and _TESTS.fullmatch(items[-1])
    ):
        yield from _role(clause, "tests", layout)


def _locations(clause: Clause, text: str, layout: Layout) -> tuple[str, list[tuple[Place, bool]]]:
    """The words before the first location, and each location with whether it surely has to change."""
    verb = clause.verb
    prepositions = "in inside into under" + (" on" if "page" in text else "")
    prepositions += " to" if verb in _PLACING - {"write", "export", "link", "change", "update", "replace"} else ""
    prepositions += " from" if verb in v.REMOVING | {"link", "move", "extract", "export"} else ""
    head, found, rest = None, [], text
    for _ in range(4):
        before, places, rest = layout.locate(rest, prepositions)
        head = before if head is None else head
        if not places:
            break
        said = before.lower().split()
        by_to = f"{before} to ".lstrip() in text
        aside = bool(said) and (
            said[-1] in _POINTING
            if by_to
            else said[-1].endswith(("ed", "ing")) and said[-1] not in ("heading", "setting", "wording", "spelling")
        )
        aside = aside or (not by_to and not {"for", "of", "from", "with", "to"}.isdisjoint(said) and verb in _MAKING)
        exact = verb in v.FIXING and not words("typo typos spelling link links wording comment").isdisjoint(said)
        firm = (verb in _PLACING | v.REMOVING or exact) and not aside and not (verb == "explain" and "it" not in said)
        if not (aside or verb == "explain" and not firm):
            found += [
                (place, firm and _is_sure(place)) for place in places if firm or (place.named and verb in v.FIXING)
            ]
    return head or "", found


def _role(clause: Clause, word: str, layout: Layout) -> Iterator[Ask]:
    if place := layout.one(word):
        yield Touch(clause, place)


def _objects(clause: Clause, text: str, target: Place | None, layout: Layout) -> Iterator[Ask]:
    for item in _ITEMS.split(text)[:12]:
        if clause.verb == "make" and not item.startswith(("a ", "an ")):
            return
        if _TESTS.fullmatch(item):
            yield from _role(clause, "tests", layout) if not target else ()
        elif record := _RECORD.fullmatch(item):
            yield from _role(clause, record["role"], layout)
        elif item.strip():
            yield from _object(clause, item.split(), target, layout)
        if " for " in item or " to " in item and not target:
            target = None


def _object(clause: Clause, tokens: list[str], target: Place | None, layout: Layout) -> Iterator[Ask]:
    stop = next(
        (
            at
            for at, token in enumerate(tokens)
            if token
            in ("to", "in", "for", "on", "of", "with", "from", "into", "under", "called", "named", "at", "around", "as")
        ),
        len(tokens),
    )
    phrase = [token.rstrip(",:") for token in tokens[:stop] if token.lower() not in v.DETERMINERS]
    following = tokens[stop] if stop < len(tokens) else ""
    if not 0 < len(phrase) <= 5 or following in ("called", "named"):
        return
    kinds = [
        token
        for token in phrase
        if singular(token.lower()) in KINDS | {"file", "page", "line", "entry", "folder", "directory"}
    ]
    for at, token in enumerate(phrase):
        if any(word not in kinds for word in phrase[at + 1 :]):
            continue
        path = as_path(token)
        if token.strip("`").startswith("/") or spell(token).startswith("/"):
            yield from (
                [Name(clause, spell(token), Spelling.TEXT)]
                if {"endpoint", "route"} & set(kinds) or phrase[0].isupper()
                else ()
            )
        elif path and following in ("to", "into") and not (target and target.label.endswith("/")):
            yield from (
                [Name(clause, path, Spelling.FLAG, target)]
                if target and target.named and len(target.paths) == 1
                else ()
            )
        elif (
            path
            and clause.verb in ("add", "create", "write", "make", "generate", "scaffold")
            and ("." in path or path.endswith("/") or "/" not in path)
        ):
            yield Create(clause, path)
        else:
            yield from _name(clause, token, kinds, target, alone=len(phrase) == 2 and at == 0)


def _name(clause: Clause, token: str, kinds: list[str], target: Place | None, *, alone: bool) -> Iterator[Ask]:
    spelt = spell(token)
    if name := as_name(token) or as_name(token.partition("=")[0]):
        loose = (
            name.startswith("-")
            or not kinds
            or bool({"flag", "option", "module", "test", "column", "header"} & set(kinds))
        )
        yield Name(clause, name, Spelling.FLAG if loose else Spelling.NAME, target)
    elif token[0] in '`"' and (target or kinds) and "test" not in kinds:
        yield Name(clause, spelt, Spelling.TEXT, target)
    elif alone and kinds and kinds[-1] in _NAMED_BY_A_WORD and token.isalpha() and token not in kinds:
        if token.lower() not in _DESCRIBING and not token.endswith(("ing", "ion", "ed", "al", "ive", "able", "er")):
            yield Name(clause, token, Spelling.WORD)
    elif alone and kinds[-1:] == ["section"] and token.istitle():
        yield Name(clause, token, Spelling.WORD, target)
