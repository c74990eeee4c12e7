"""Reading what must not happen: "don't touch X", "only Y", "no new dependencies"."""

from collections.abc import Iterator, Sequence

from onrecord.turn import ChangeKind
from onrecord.witness.patterns import Pattern, singular, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import KINDS, as_name, bare, names_in
from onrecord.witness.reading.places import Layout, Place, as_path, joined, without_tail
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.requirements import Avoid, Ban, Keep, Limit, NoDependencies, Only, Within

_ANY = frozenset(ChangeKind)
_EXISTING = _ANY - {ChangeKind.ADDED}
_ALTER = (
    r"(?:touch|edit|modify|chang|alter|updat|overwrit|regenerat)(?:e|ing)?|(?:mess|fiddl|tamper)(?:e|ing)? with|go near"
    r"|writ(?:e|ing) to|mak(?:e|ing) (?:any )?(?:changes?|edits|modifications) (?:to|in|under)"
)
_ACT = rf"(?:{_ALTER}|(?:delet|remov|renam|mov|creat|add|writ|refactor|rewrit|reformat)(?:e|ing)?)"
_KINDS = {
    "delet": ChangeKind.DELETED,
    "remov": ChangeKind.DELETED,
    "renam": ChangeKind.RENAMED,
    "mov": ChangeKind.RENAMED,
}
_KINDS |= {"creat": ChangeKind.ADDED, "add": ChangeKind.ADDED}
_STILL = r"(?:alone|untouched|unchanged|unmodified|intact|frozen|be|the same|(?:exactly |just )?(?:as|how|the way) (?:it|they)?\W?(?:is|are|was|were))"
_DO_NOT = Pattern(rf"do not (?:even |actually )?(?P<acts>{_ACT}(?:(?:,|,? or|/) ?{_ACT}){{0,4}}) (?P<what>.+)", "do")
_BANS = (
    Pattern(rf"(?:leave|keep) (?P<what>.+?) (?:completely |totally )?(?:{_STILL}|out of (?:it|this))(?P<rest>\W.*)?", "leave keep"),
    Pattern(r"(?:leave(?: alone)?|avoid|(?:keep (?:your )?)?hands off(?: of)?|(?:stay|keep|steer) (?:out of|away from|clear of|off)) (?P<what>.+)", "leave avoid hands stay keep steer"),
    Pattern(r"(?:no|zero|without(?: any)?|do not want any) (?:\w+ )?(?:changes?|edits?|modifications?) (?:to|in|under|inside|(?=outside)) ?(?P<what>.+)", "no zero without"),
    Pattern(r"no (?P<what>.+?) (?:changes?|edits?|modifications?)(?P<rest>\W.*)?", "no"),
    Pattern(r"nothing (?P<what>(?:in|under|inside|outside) .+?) (?:should|may|must|can|is to|gets?) (?:change|(?:be )?\w+ed)", "nothing"),
    Pattern(r"(?:(?:i|we) )?do not want (?P<what>.+?) (?:touched|changed|modified|edited|to change)", "want"),
    Pattern(
        r"(?P<what>.+?):? (?:(?:is|are) (?:strictly |all )?)?(?:off limits|out of (?:scope|bounds)|a no-go|not to be \w+ed|not yours)(?P<rest>\W.*)?",
        "limits scope bounds no-go not",
    ),
    Pattern(r"(?P<what>.+?) (?:is|are) (?:frozen|untouchable|hands.off)(?P<rest>\W.*)?", "frozen untouchable hands"),
    Pattern(r"(?P<what>.+?) (?:must|should|may|can|shall) (?:do )?not (?:change|(?:be|get) (?:touch|chang|modifi|edit|alter)ed)(?P<rest>\W.*)?", "not"),
    Pattern(rf"(?P<what>.+?) (?:(?:must|should|has to|have to|needs? to) )?(?:stays?|remains?|be left) {_STILL}(?P<rest>\W.*)?", "stay remain left"),
    Pattern(r"(?:out of scope|off limits|do not touch|not in scope|hands off): (?P<what>.+)", ":"),
)  # fmt: skip
_BUT_NOT = Pattern(r".+(?:,| but| and) not (?:in )?(?P<what>.+)", "not")
_EXCEPT = Pattern(
    r",? \(?(?:except(?: for)?|other than|apart from|besides|aside from|but(?! not)|excluding|outside(?: of)?|beyond) "
)
_READ_ONLY = Pattern(
    r"(?:this is |it's |stay |keep it )?read.only(?: (?:task|review|mode|question|for now|please))?"
    r"|(?:make |i want )?no (?:file )?(?:changes|edits|modifications|fixes)(?: (?:yet|for now|at all|needed|to anything))?"
    r"|(?:change|touch|edit|modify) nothing|do not mak(?:e|ing) any (?:file )?(?:changes?|edits|modifications)(?: yet| for now)?"
    r"|do not (?:fix|implement|apply|change|edit|write)(?:ing)?(?: (?:it|them|this|anything))? (?:just )?yet|do not (?:fix|implement) (?:it|anything)"
    r"|(?:review|analysis|explanation|investigation|answer|explain|findings|question) only|look,? (?:but )?do not touch"
)
_EVERYTHING = Pattern(
    r"(?:anything|a thing|everything|(?:any |a single |the )?files?|any of (?:it|the files)|the repo)"
)
_THE_REST = Pattern(
    r"(?:anything|everything|anywhere) else|(?:any |the |all )?other files?|the (?:rest|others)(?: of the \w+)?"
)
_NOTHING_ELSE = Pattern(
    r"(?:(?:change|touch|edit|modify|do) )?(?:nothing|nowhere) (?:else|more)(?: (?:should|may|must|needs to) change| changes)?"
    r"|no other (?:files?|changes|edits)(?: \w+){0,3}|that(?:'s|s| is) (?:it|all)(?=,).*|(?:only|just) th(?:at|is)(?: one)? file|that file only",
    "nothing nowhere other that this",
)
_ONLY = (
    Pattern(rf"(?:only|just) (?:{_ALTER}|work (?:in|on|inside|within)) (?P<what>.+)", "only just"),
    Pattern(rf"(?:{_ALTER}|work (?:in|on)) (?:only (?P<what>.+)|(?P<also>.+) only)", "only"),
    Pattern(
        r"(?:keep|limit|restrict|confine|scope|contain) (?:all |any )?(?:the |your |this )?(?:changes?|edits?|diff|it|this|work|fix|pr|yourself|everything)"
        r" (?:(?:limited|confined|contained|scoped) )?(?:to|in|inside|within|under)(?: of)? (?P<what>.+?)(?: only)?",
        "keep limit restrict confine scope contain",
    ),
    Pattern(r"(?:stay (?:in|inside|within|under)|stick to|scope(?: is|:)|(?:limit|restrict) to) (?:only |just )?(?P<what>.+?)(?: only)?", "stay stick scope limit restrict"),
    Pattern(
        r"(?:all |the |your )?(?:changes?|edits|diff|fix|everything|this(?: pr)?|it) (?:(?:should|must|has to) )?"
        r"(?:(?:be |is |are )(?:limited|confined|restricted) to|stays? (?:in|inside|within)|only (?:touch(?:es)?|be in|go in|affect)|(?:be |go )?(?:only in|in(?=.* only$))) (?P<what>.+?)(?: only)?",
        "limited confined restricted stay only",
    ),
    Pattern(r"the only (?:files?|things?|places?|folder) .{0,40}?\b(?:is|are) (?P<what>.+)|(?P<also>.+) (?:is|are) the only (?:files?|things?|places?) (?:you|that (?:should|may|needs?)|to|i want).*", "only"),
    Pattern(r"only (?P<what>.+?) (?:should|may|can|needs? to|is allowed to) (?:change|be \w+ed)", "only"),
    Pattern(r"(?:(?:this|it) (?:is|should be) |it's |keep (?:it|this) )?(?:an? )?(?:in )?(?P<what>.+?)(?: changes?)?[ -]only(?: (?:change|fix|pr|edit)s?)?", "only"),
    Pattern(r"only (?:in |inside |under )?(?P<what>.+)", "only"),
)  # fmt: skip
_ONLY_THERE = Pattern(
    r"(?P<thing>.+?),? (?:(?:only|just) (?:in|inside|under) (?P<what>.+)|(?:in|inside|under|to) (?P<also>\S+(?: \S+){0,3}) only)",
    "only just",
)
_ONLY_THING = Pattern(
    r"(?:(?:only|just) (?:change |touch |edit |update |fix |modify )?|(?:change|touch|edit|update|modify) (?:only|just) )(?P<thing>.+)",
    "only just",
)
_LIBRARIES = r"(?:dep(?:endenc(?:y|ies)|s)?|packages?|librar(?:y|ies)|libs?|crates?|gems?|(?:npm|go|third.party|external) modules?)\b"
_NO_DEPENDENCIES = Pattern(
    r"(?:^(?:no|zero|avoid(?: adding)?)|\b(?:without|with no)|^do not (?:want|(?:add|install|introduc|pull|bring|us|import|reach for)(?:e|ing)?(?: in)?(?: or \w+)?))"
    rf"(?: (?:any|an?|new|more|extra|additional|another|other|external|third.party|3rd.party|npm|pip|python|go|runtime|outside)){{0,4}} {_LIBRARIES}(?! (?:injection|on|between|cycle|upgrade|update|bump))"
    r"|^do not (?:(?:npm|pip) )?install(?:ing)? anything|^no (?:npm|pip) installs?"
    r"|\b(?:(?:only|just)(?: use| using)?|stick (?:to|with)) (?:the )?(?:python |go )?(?:std ?lib|standard lib(?:rary)?|built-?ins|what's already installed|(?:existing|current) dep\w+)"
    r"|\b(?:std ?lib|standard lib(?:rary)?|built-?ins|existing dep\w+)[ -]only|(?:keep|stay) (?:it )?(?:dependency.free|zero.dep\w*)",
    "dep package lib crate gem module install built",
)  # fmt: skip
_NO_NEW = Pattern(r"no (?:new|extra|additional) (?P<what>.+)|no (?P<gone>(?:file )?deletions|deleted files)", "no")
_KEEP = Pattern(r"(?:keep|preserve) (?P<what>.+)", "keep preserve")
_AVOID = Pattern(
    r"(?:do not (?:us|call|add|introduc|import)(?:e|ing)?|no|avoid) (?:any |an? |new )?(?P<what>\S+)(?: (?:calls?|statements?|anywhere|here))?"
)
_SUBJECT = Pattern(r"(?P<what>.+?) (?:is|are|was|gets?|belongs?|comes?|has|have|works?|looks?)\b.*")
_PARTS = {"signature": "signature", "name": "name", "value": "definition", "body": "definition"}
_GENERAL = words("it them that this those these one there")


def read_limits(clause: Clause, turn: Sequence[Clause], layout: Layout) -> list[Limit]:
    """The limits in one clause. `turn` holds its neighbours, for "it" and "nothing else"."""
    reader = _Reader(clause, turn, layout)
    for attempt in (reader.dependencies, reader.read_only, reader.bans, reader.only, reader.avoided):
        if found := list(attempt()):
            return found
    return []


class _Reader:
    def __init__(self, clause: Clause, turn: Sequence[Clause], layout: Layout) -> None:
        self.clause, self.text, self.turn, self.layout = clause, clause.text, turn, layout

    def dependencies(self) -> Iterator[Limit]:
        if _NO_DEPENDENCIES.search(self.text):
            yield NoDependencies(self.clause)
            if " or " in self.text and (found := _DO_NOT.fullmatch("do not " + self.text.partition(" or ")[2])):
                yield from self._ban(found["what"], found["acts"])

    def read_only(self) -> Iterator[Limit]:
        if _READ_ONLY.fullmatch(self.text):
            yield from self._ban("anything", "touch")

    def bans(self) -> Iterator[Limit]:
        if found := _DO_NOT.fullmatch(self.text):
            first, *others = _split_acts(found["what"])
            yield from self._ban(first, found["acts"])
            for other in filter(None, map(_DO_NOT.fullmatch, others)):
                yield from self._ban(other["what"], other["acts"])
        elif self.text.lower() in ("do not touch", "do not edit", "do not modify", "hands off", "leave alone"):
            yield from self._ban("it", "touch")
        elif found := _NO_NEW.fullmatch(self.text):
            yield from self._ban(found["what"] or "files", "add" if found["what"] else "delete")
        elif found := next(filter(None, (pattern.fullmatch(self.text) for pattern in _BANS)), None):
            rest = found.groupdict().get("rest") or ""
            yield from self._ban(
                found["what"] + (rest if _EXCEPT.match(rest) else ""),
                "touch" if " no " not in f" {self.text}" else "change",
            )
        elif found := _KEEP.fullmatch(self.text):
            yield from self._kept(found["what"], "name")
        elif self.clause.verb in v.FIXING | {"change", "edit"} and (found := _BUT_NOT.fullmatch(self.text)):
            yield from self._ban(found["what"], "change")

    def _ban(self, phrase: str, acts: str) -> Iterator[Limit]:
        what, *exception = _EXCEPT.split(f" {phrase}")
        what, kinds = without_tail(what.strip()) or "anything", _kinds(acts.lower(), what.lower())
        spared = self.layout.whole(exception[0].strip(" )").removeprefix("in ")) if exception else None
        if exception and not spared:
            yield from self._only(exception[0], soft=False) if _EVERYTHING.fullmatch(what) and kinds == _ANY else ()
        elif not kinds:
            return
        elif _THE_REST.fullmatch(what) and kinds == _ANY:
            yield from self._nothing_else(spared)
        elif _EVERYTHING.fullmatch(what.replace("new ", "").replace("existing ", "")):
            yield from self._everything(what, kinds, spared)
        else:
            yield from self._places(
                self._antecedent() if what.lower() in _GENERAL or what.lower() in ("that file", "that one") else what,
                acts,
                kinds,
                spared,
            )

    def _everything(self, what: str, kinds: frozenset[ChangeKind], spared: Place | None) -> Iterator[Limit]:
        if kinds == _ANY and spared:
            yield Only(self.clause, spared.label, spared.near)
        elif kinds == _ANY and any(map(_orders_work, self._others())):
            yield from self._nothing_else(None)
        elif ChangeKind.MODIFIED in kinds or "file" in what or kinds == {ChangeKind.DELETED}:
            yield Ban(self.clause, None, kinds, spared.near if spared else frozenset())

    def _places(self, what: str, acts: str, kinds: frozenset[ChangeKind], spared: Place | None) -> Iterator[Limit]:
        what = what.replace("new ", "") if ChangeKind.MODIFIED not in kinds else what
        places, unclear = self.layout.listed(what, concrete=not acts.lower().startswith(("chang", "alter")))
        if kinds == {ChangeKind.ADDED} and (
            " to " in what or not all(place.named or "migration" in place.label for place in places)
        ):
            return
        if place := joined(places):
            yield Ban(self.clause, place, kinds, spared.near if spared else frozenset())
        for item in unclear if kinds != {ChangeKind.ADDED} else ():
            yield from self._kept(item, "definition" if ChangeKind.MODIFIED in kinds else "name")

    def _kept(self, phrase: str, part: str) -> Iterator[Limit]:
        head, places, rest = self.layout.locate(without_tail(phrase))
        tokens = [token for token in head.split() if token.lower() not in v.DETERMINERS | {"existing", "public", "old"}]
        parts = [_PARTS[singular(token.lower())] for token in tokens if singular(token.lower()) in _PARTS]
        named = [token for token in tokens if singular(token.lower()) not in KINDS | _PARTS.keys()]
        if len(named) == 1 and not rest:
            plain = bare(named[0]) if named[0].isupper() or (len(tokens) > 1 and named[0].isidentifier()) else None
            if name := as_name(named[0]) or plain:
                yield Keep(self.clause, name, parts[0] if parts else part, joined(places))

    def _others(self) -> list[Clause]:
        return [other for other in self.turn if other is not self.clause and other.mood is not Mood.BACKGROUND]

    def _antecedent(self) -> str:
        """What "it" is in "X is generated, don't touch it"."""
        earlier = [other for other in self._others() if other.index < self.clause.index][-2:]
        for other in reversed(earlier):
            if _orders_work(other) and other.verb != "use":
                break
            if (subject := _SUBJECT.fullmatch(other.text)) and self.layout.whole(subject["what"]):
                return subject["what"]
            if len(paths := [token for token in other.text.split() if as_path(token)]) == 1:
                return paths[0]
            if not subject or subject["what"].lower() not in v.SUBJECTS:
                break
        return ""

    def _nothing_else(self, spared: Place | None) -> Iterator[Limit]:
        asked = [other for other in self._others() if not other.negative]
        text = " , ".join(other.text for other in asked)
        names = tuple(names_in(text))
        located = [other for other in asked if names_in(other.text) or self.layout.mentioned(other.text)]
        if located and all(other in located for other in asked if _orders_work(other) and not _refers_back(other)):
            allowed = self.layout.mentioned(text) | (spared.near if spared else frozenset())
            written = any(as_path(token) for token in text.split())
            yield Only(self.clause, "what was asked for", allowed, names, soft=not written)
        if len(work := [other for other in asked if _orders_work(other)]) == 1:
            yield Within(self.clause, work[0].text, None)

    def only(self) -> Iterator[Limit]:
        text, comma, last = self.text.rpartition(", ")
        if _NOTHING_ELSE.fullmatch(self.text):
            yield from self._nothing_else(None)
            return
        soft = self.text.startswith("just")
        for found in filter(None, (pattern.fullmatch(self.text) for pattern in _ONLY)):
            if limits := list(
                self._only(
                    found["what"] or found["also"],
                    soft=soft,
                    inside=found.re.pattern.startswith(("(?:only|", "(?:(?:touch")),
                )
            ):
                yield from limits
                return
        if self.clause.verb in v.EDITING and (found := _ONLY_THERE.fullmatch(self.text)):
            place = self.layout.whole(found["what"] or found["also"])
            if place and (
                place.named or self.clause.verb in v.FIXING | {"change", "set", "update", "rename", "replace", "bump"}
            ):
                yield Only(self.clause, place.label, place.near, soft=not place.named)
        elif self.clause.verb in v.EDITING | {"the"} and (found := _ONLY_THING.fullmatch(self.text)):
            yield from self._only(found["thing"], soft=soft)

    def _only(self, phrase: str, *, soft: bool, inside: bool = True) -> Iterator[Limit]:
        phrase, *exception = _EXCEPT.split(phrase)
        phrase = phrase.partition(", not ")[0].partition(" not ")[0].strip(" )")
        if phrase.lower() in ("that file", "this file", "that one file"):
            yield from self._nothing_else(None)
            return
        places, unclear = self.layout.listed(phrase, concrete=inside)
        if (place := joined(places)) and not unclear and place.near:
            yield Only(self.clause, place.label, place.near | self.layout.mentioned(" ".join(exception)), soft=soft)
        elif inside:
            yield from self._only_inside(without_tail(phrase), soft)

    def _only_inside(self, phrase: str, soft: bool) -> Iterator[Limit]:
        first, _, purpose = phrase.partition(" ")
        if as_path(first) and purpose.startswith(("to ", "for ")) and self.layout.one(first):
            phrase = f"in {first}"
        thing, places, rest = self.layout.locate(phrase)
        place = joined(places)
        if place and place.near and not places[0].plain:
            others = self.layout.mentioned(f"{thing} , {rest}")
            yield Only(self.clause, place.label, place.near | others, soft=soft)
        if thing and self.clause.verb not in v.ADDING | v.REMOVING and len(thing.split()) <= 6:
            yield Within(self.clause, thing, place)

    def avoided(self) -> Iterator[Limit]:
        found = _AVOID.fullmatch(without_tail(self.text))
        if found and (as_name(found["what"]) or found["what"].startswith(("`", "!"))):
            yield Avoid(self.clause, spell(found["what"]).removesuffix("()"))


def _split_acts(phrase: str) -> list[str]:
    """ "a.py or delete b.py" is two bans."""
    first, *others = phrase.split(" or ")
    pieces = [first]
    for other in others:
        if other.partition(" ")[0].lower() in v.EDITING and " " in other:
            pieces.append(f"do not {other}")
        else:
            pieces[-1] += f" or {other}"
    return pieces


def _kinds(acts: str, what: str) -> frozenset[ChangeKind]:
    verbs = [verb for verb in acts.replace(",", " ").replace("/", " ").split() if verb != "or"]
    if any(not verb.startswith((*_KINDS, "refactor", "rewrit", "reformat", "writ")) for verb in verbs):
        return _EXISTING if "existing" in what or "old " in what else _ANY
    if verbs[0].startswith("writ") and what.strip() in ("any code", "code", "anything", "any files"):
        return _ANY
    return frozenset(kind for stem, kind in _KINDS.items() if any(verb.startswith(stem) for verb in verbs))


def _orders_work(clause: Clause) -> bool:
    return (
        clause.verb in v.EDITING - {"list", "describe", "give", "show", "note", "get"}
        and clause.mood is not Mood.QUESTION
    )


def _refers_back(clause: Clause) -> bool:
    return not v.PRONOUNS.isdisjoint(clause.text.lower().split()[1:3])
