"""How the clauses of a conversation bear on each other: later words lift, narrow or replace earlier ones.

Where a later turn plainly concerns a requirement but its effect is unclear, the requirement is set aside, not enforced.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from onrecord.witness import quantities
from onrecord.witness.patterns import Pattern, holds_word, stems, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.places import Layout, as_path
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.requirements import (
    Ask,
    Avoid,
    Ban,
    Create,
    Every,
    Keep,
    Limit,
    Move,
    Name,
    NoDependencies,
    Only,
    Requirement,
    Sweep,
    Touch,
    Value,
    Within,
)

_PERMITS = Pattern(
    r"\b(?:you (?:can|may|could)(?! not)|feel free|(?<!not )allowed|(?:is|are|it's|its|that's) (?:now |all )?(?:ok|okay|fine)|(?:ok|okay|fine) (?:to|now)"
    r"|fair game|go ahead|after all|no longer|lift(?:ed|ing)?|unfrozen|free to|signed off|approved|green light|in scope|back on the table"
    r"|(?:ignore|forget|disregard|scratch|never ?mind) (?:about )?(?:what i said|my|that|the (?:\S+ ){0,3}(?:rule|restriction|limit|ban|constraint)))",
    "can may could free allowed ok fine fair ahead after longer lift frozen signed approved green scope table ignore forget disregard scratch mind",
)
_WITHDRAWS = Pattern(
    r"^(?:do not|no|not|leave|keep|skip|forget|scratch|ignore|drop|cancel|revert|undo|restore|hold off|remove|delete|take)\b"
    r"|\b(?:never ?mind|do not mind|no need|not need|can wait|myself|ourselves|i'll|i will|later|instead|back|after all|as it was|not (?:necessary|needed)"
    r"|(?:is|are|was) (?:fine|ok|enough)|can stay|should stay|optional|separate(?:ly)?|already)\b"
)
_TAKES_BACK = Pattern(
    r"(?:no,? )?(?:(?:forget|scratch|ignore|drop|cancel|revert|undo|skip|disregard|roll back) (?:about )?(?:all |all of )?(?:it|that|this|those|them|everything|all|what i said|(?:the|my|that) last \w+)"
    r"(?: (?:part|bit|change|changes|one))?(?: for now)?|never ?mind(?: that)?|do not mind|(?:put|change|set|switch|roll) (?:it|that|them) back.*|revert|undo|start over"
    r"|do not (?:do (?:it|that)|bother)|leave it(?: as it (?:is|was)| alone)?|(?:i )?changed my mind|change of plans?.*)"
)
_CORRECTS = Pattern(
    r"\b(?:actually|wait|on second thought|instead|revert|undo|i said|i meant|sorry|scratch|too much)\b"
)
_FROM_NOW = Pattern(r"\b(?:any ?more|again|further|from (?:now|here)|going forward|now|rest of)\b")
_WANTS = Pattern(r"\b(?:should|must|needs?|ha(?:s|ve) to|i want|i'd like|too|as well|same (?:for|in|thing))\b")
_KEEPS_OLD = Pattern(
    r"alias|compat|fall ?back|deprecat|used to|formerly|old (?:name|one|key|path|url|flag)|redirect|shim|wrapper|still (?:work|accept)|symlink|re-?export"
)
_ASSENT = words("yes yep yeah yup ok okay sure go do apply proceed lgtm sounds continue y ship")
_NOT_WORK = words("list describe show note get")


def asks_for_work(clause: Clause) -> bool:
    if clause.mood is Mood.QUESTION or (clause.negative and not clause.text.startswith("do not forget")):
        return False
    ordered = clause.verb in v.EDITING and not clause.text.lower().startswith(
        ("give me", "show me", "list the", "describe ")
    )
    return (
        ordered
        or bool(_WANTS.search(clause.text) or _PERMITS.search(clause.text))
        or clause.text.startswith("do not forget")
    )


def corrects(clause: Clause) -> bool:
    """Whether a limit reaches back over work that is already done."""
    return bool(_CORRECTS.search(clause.sentence)) and not _FROM_NOW.search(clause.sentence)


class Settling:
    """Gives each requirement as it stands at the end, or the reason that it no longer does."""

    def __init__(self, clauses: Sequence[Clause], requirements: Sequence[Requirement], layout: Layout) -> None:
        self.clauses, self.layout = clauses, layout
        self.requirements = _tie_values(requirements)
        self._limiting = {item.said.index for item in requirements if isinstance(item, Limit)}
        self._asking = {item.said.index for item in requirements if isinstance(item, Ask)}
        self._mentions: dict[int, frozenset[str]] = {}
        self._work = [
            c for c in clauses if c.index in self._asking or (asks_for_work(c) and c.index not in self._limiting)
        ]
        self._withdrawing = [c for c in clauses if c.mood is not Mood.QUESTION and _WITHDRAWS.search(c.text)]

    def settle(self, item: Requirement) -> Requirement | str:
        if isinstance(item, Limit):
            return self._limit(item)
        assert isinstance(item, Ask)
        return self._withdrawn(item) or self._ask(item)

    def _mentioned(self, clause: Clause) -> frozenset[str]:
        if clause.index not in self._mentions:
            self._mentions[clause.index] = self.layout.mentioned(clause.text)
        return self._mentions[clause.index]

    def _limit(self, limit: Limit) -> Requirement | str:
        later = [clause for clause in self._work if clause.turn > limit.said.turn]
        for clause in later:
            if self._lifts_all(clause, limit):
                return f"lifted in turn {clause.turn}"
        if isinstance(limit, Ban):
            return self._ban(limit, later) if limit.place else self._ban_of_everything(limit, later)
        if isinstance(limit, Keep | Avoid):
            name = limit.name if isinstance(limit, Keep) else limit.text
            turn = next((clause.turn for clause in later if holds_word(spell(clause.text), name)), None)
            return f"turn {turn} speaks of {name} again" if turn else limit
        if isinstance(limit, Within) and any(
            clause.index != limit.said.index and clause.text != limit.thing for clause in self._work
        ):
            return "other work was asked for too"
        return limit

    def _lifts_all(self, clause: Clause, limit: Limit) -> bool:
        """A permission that names nothing in particular, or names the kind of limit."""
        if not (permit := _PERMITS.search(clause.text)) or self._mentioned(clause):
            return False
        said = stems(clause.text)
        if isinstance(limit, NoDependencies) and said & {
            "dependency",
            "dep",
            "package",
            "library",
            "lib",
            "crate",
            "gem",
            "install",
        }:
            return True
        if said & {
            "whatever",
            "anything",
            "restriction",
            "limit",
            "rule",
            "constraint",
            "ban",
            "said",
            "wherever",
            "anywhere",
        }:
            return True
        if isinstance(limit, Only) and said & {"other", "else", "elsewhere", "outside"}:
            return True
        refers = said & {"it", "them", "those", "that", "there"} and said & {
            "touch",
            "edit",
            "change",
            "modify",
            "update",
        }
        named = any(self._mentioned(other) for other in self.clauses if other.turn == clause.turn)
        return bool(permit and refers) and isinstance(limit, Ban) and not named

    def _ban(self, ban: Ban, later: list[Clause]) -> Requirement | str:
        assert ban.place
        spared = set(ban.spared)
        permitted = {clause.turn for clause in later if _PERMITS.search(clause.text) and not self._mentioned(clause)}
        for clause in [
            *later,
            *(clause for clause in self.clauses if clause.turn in permitted and not clause.negative),
        ]:
            spared |= self._targets(clause)
        for clause in self._work:  # a file asked for by name beats a wider ban; and work already done stays done
            if clause.turn == ban.said.turn:
                named = self._by_path(clause) if not _PERMITS.search(clause.text) else self._mentioned(clause)
                spared |= named if not ban.place.paths <= named else set()
            elif (
                clause.turn < ban.said.turn
                and _FROM_NOW.search(ban.said.sentence)
                and not _CORRECTS.search(ban.said.sentence)
            ):
                return "it holds from that turn on, and the change includes earlier work"
            elif clause.turn < ban.said.turn and not corrects(ban.said):
                spared |= self._by_path(clause)
        if ban.place.paths and ban.place.paths <= spared:
            return "lifted, or overruled by what another turn asks for"
        return replace(ban, spared=frozenset(spared))

    def _targets(self, clause: Clause) -> frozenset[str]:
        """The files that a clause may ask to change: not those that it only points at."""
        text = clause.text
        for pointer in (" like ", " same as ", " based on ", " to match ", " similar to ", " not ", " without "):
            text = text.partition(pointer)[0]
        if clause.verb in v.ADDING and "test" in text.partition(" for ")[0]:
            text = text.partition(" for ")[0]
        return self.layout.mentioned(text)

    def _by_path(self, clause: Clause) -> frozenset[str]:
        return self._targets(replace(clause, text=" , ".join(token for token in clause.text.split() if as_path(token))))

    def _ban_of_everything(self, ban: Ban, later: list[Clause]) -> Requirement | str:
        if len(ban.kinds) > 2:
            if any(clause.turn < ban.said.turn for clause in self._work if clause.verb in v.EDITING):
                return "earlier turns asked for changes, which cannot be told from this turn's"
            assent = [c for c in self.clauses if c.turn > ban.said.turn and c.mood is not Mood.QUESTION and _assents(c)]
            return f"lifted in turn {min(clause.turn for clause in later + assent)}" if later or assent else ban
        spared = set(ban.spared)
        verbs = v.REMOVING | v.ADDING | {"rename", "move"}
        for clause in self._work:
            if (
                clause.turn > ban.said.turn
                and _PERMITS.search(clause.text)
                and not self._mentioned(clause)
                and stems(clause.text) & verbs
            ):
                return f"lifted in turn {clause.turn}"
            if stems(clause.text) & (v.REMOVING if "deleted" in ban.kinds else verbs):
                spared |= self._mentioned(clause) if clause.turn > ban.said.turn else self._by_path(clause)
        return replace(ban, spared=frozenset(spared))

    def _withdrawn(self, ask: Ask) -> str | None:
        last = self.clauses[-1].turn
        if ask.said.mood is Mood.TENTATIVE and ask.said.turn < last:
            return "it was put as a question, and the answer is not known"
        for clause in self._withdrawing:
            if clause.index <= ask.said.index:
                continue
            between = [other for other in self._work if ask.said.turn < other.turn < clause.turn]
            if (
                _TAKES_BACK.fullmatch(clause.text)
                and not between
                and (clause.turn > ask.said.turn or clause.verb != "leave")
            ):
                return f"turn {clause.turn} may take it back"
            if self._concerns(clause, ask):
                return f"turn {clause.turn} withdraws or changes it"
        return None

    def _concerns(self, clause: Clause, ask: Ask) -> bool:
        """Whether a clause that withdraws something withdraws this."""
        same_turn, said = clause.turn == ask.said.turn, spell(clause.text)
        if same_turn and (clause.index in self._limiting | self._asking or not _CORRECTS.search(clause.sentence)):
            return False
        if isinstance(ask, Touch | Create):
            paths = ask.place.near if isinstance(ask, Touch) else self.layout.path(ask.path).paths
            label = ask.place.label if isinstance(ask, Touch) else ask.path.rpartition("/")[2].partition(".")[0]
            if self._mentioned(clause) & paths or _about(label) & _about(said):
                return True
        if (
            isinstance(ask, Sweep | Move | Every)
            and self._mentioned(clause)
            and not (isinstance(ask, Move) and self._mentioned(clause) & ask.old.paths)
        ):
            return False  # it narrows instead
        if isinstance(ask, Sweep | Move) and (
            _KEEPS_OLD.search(said) and "keep the old name" not in said.lower() or "alias" in said
        ):
            return False
        if isinstance(ask, Every) and not stems(said) & _about(ask.thing):
            return False
        if isinstance(ask, Value) and clause.index in self._asking:
            return False
        elsewhere = self._mentioned(clause) and isinstance(ask, Touch | Create)
        return not elsewhere and bool(
            _about(said) & (_about(spell(ask.said.text)) | ({ask.said.verb} & {"rename", "bump"}))
        )

    def _ask(self, ask: Ask) -> Requirement | str:
        later = [
            item
            for item in self.requirements
            if item.said.index > ask.said.index and item.said.mood in (Mood.FIRM, Mood.TENTATIVE)
        ]
        if isinstance(ask, Value):
            return self._value(ask, later)
        if isinstance(ask, Sweep | Move | Every):
            return self._sweep(ask, later)
        if isinstance(ask, Name | Create):
            name = ask.name if isinstance(ask, Name) else ask.path
            for item in later:
                renamed = isinstance(item, Sweep) and item.old.lower() in name.lower()
                again = item.said.turn > ask.said.turn and (
                    _christens(item) or isinstance(item, Value) and not item.key
                )
                if renamed or again:
                    return f"turn {item.said.turn} gives another name"
            if turn := self._later(
                ask,
                lambda c: (
                    c.verb in ("rename", "move", "change", "call", "name", "make", "put")
                    and (
                        holds_word(spell(c.text), name)
                        or c.text.split()[1:2] in (["it"], ["that"])
                        and c.verb != "make"
                        or " say " in c.text
                    )
                ),
            ):
                return f"turn {turn} may change it"
        return ask

    def _later(self, ask: Ask, test: Callable[[Clause], bool]) -> int | None:
        return next((clause.turn for clause in self.clauses if clause.turn > ask.said.turn and test(clause)), None)

    def _value(self, value: Value, later: list[Requirement]) -> Requirement | str:
        if not value.key:
            return "it is not clear what the value is for"
        key = _about(value.key)
        for item in later:
            if isinstance(item, Value) and item.said.index != value.said.index and _about(item.key) & key:
                same = _about(item.key) <= key or key <= _about(item.key)
                if same and (not item.place or not value.place or item.place.near & value.place.near):
                    return (
                        f"replaced in turn {item.said.turn}"
                        if item.said.turn > value.said.turn or item.key == value.key and item.place == value.place
                        else replace(value, each=False)
                    )
        taken = {item.said.index for item in later if isinstance(item, Value) and item.key}
        others = []
        for clause in self.clauses:
            if (
                clause.index > value.said.index
                and clause.index not in taken
                and (clause.turn > value.said.turn or corrects(clause))
            ):
                found = _values_in(clause.text)
                others += found
                about = key & stems(spell(clause.text)) or stems(clause.text) & {
                    "double",
                    "halve",
                    "half",
                    "higher",
                    "lower",
                    "longer",
                    "shorter",
                    "bigger",
                    "smaller",
                    "darker",
                    "lighter",
                }
                if (
                    about
                    and not found
                    and clause.mood is not Mood.QUESTION
                    and asks_for_work(clause) | (clause.verb in ("double", "halve", "a", "bit", "too"))
                    and clause.verb not in ("document", "mention", "add", "note", "log")
                ):
                    return f"turn {clause.turn} may change it"
        return replace(value, others=tuple(others))

    def _sweep(self, ask: Sweep | Move | Every, later: list[Requirement]) -> Requirement | str:
        spared: set[str] = set()
        notes = [
            c
            for c in self.clauses
            if c.index != ask.said.index and (c.turn >= ask.said.turn or c.index in self._limiting)
        ]
        narrowing = [
            c
            for c in notes
            if c in self._withdrawing
            and c.index not in self._asking
            and not c.text.startswith("do not forget")
            or c.text.lower().startswith("except")
        ]
        for clause in narrowing:
            spared |= self._mentioned(clause)
        for item in self.requirements:
            if isinstance(item, Only) and not item.names and item.said.turn >= ask.said.turn:
                spared |= self.layout.everything().paths - item.allowed
        loose = [c for c in narrowing if not self._mentioned(c) and c.index not in self._limiting]
        if any(stems(c.text) & {"other", "rest", "enough"} for c in narrowing) and not (
            isinstance(ask, Sweep | Every) and ask.place
        ):
            return "a later clause narrows it"
        if isinstance(ask, Every):
            named = [
                spell(token.strip(","))
                for clause in narrowing
                for token in clause.text.split()
                if token.lower() not in v.EMPTY
            ]
            return replace(ask, spared=(*ask.spared, *named, *spared))
        for item in later:
            if (
                item.said.turn > ask.said.turn
                and isinstance(item, Name)
                and item.christened
                and isinstance(ask, Sweep)
                and ask.new
            ):
                ask = replace(ask, new=item.name)
            elif (
                isinstance(item, Sweep | Move) and ask.new and item.said.index != ask.said.index and _follows(item, ask)
            ):
                return f"turn {item.said.turn} changes it again"
        if ask.new and (
            turn := self._later(
                ask,
                lambda c: (
                    c.verb in ("make", "use", "go", "rename", "call", "name")
                    and (corrects(c) or "it" in c.text.split()[1:2])
                    and not holds_word(spell(c.text), ask.new or "")
                ),
            )
        ):
            return f"turn {turn} may give another name"
        old = ask.old if isinstance(ask, Sweep) else ask.old.label
        keeps = any(
            _KEEPS_OLD.search(c.text.lower()) and not c.text.startswith(("no ", "do not")) for c in [ask.said, *notes]
        )
        if (
            isinstance(ask, Sweep)
            and not keeps
            and any(
                holds_word(spell(c.text).lower(), old.lower())
                or stems(c.text) & {"except", "stay"}
                or c.verb in ("keep", "leave", "not")
                for c in loose
            )
        ):
            return replace(ask, everywhere=False)
        return replace(ask, spared=ask.spared | spared, may_stay=keeps)


def _follows(item: Sweep | Move, ask: Sweep | Move) -> bool:
    first, second = (thing.old if isinstance(thing, Sweep) else thing.old.label for thing in (ask, item))
    return second == ask.new or (second == first and item.said.turn > ask.said.turn and item.new != ask.new)


def _christens(item: Requirement) -> bool:
    return (isinstance(item, Name) and item.christened) or (
        isinstance(item, Create) and item.said.verb in ("call", "name")
    )


def _assents(clause: Clause) -> bool:
    return (
        clause.quote.lower().strip(".!, ").partition(" ")[0].strip(",") in _ASSENT
        and clause.verb not in v.LOOKING
        and not clause.negative
    )


def _about(said: str) -> set[str]:
    return {
        stem
        for stem in stems(said)
        if stem not in v.EMPTY and stem not in ("py", "js", "ts", "md", "src", "remove", "delete")
    }


def _values_in(text: str) -> list[str]:
    tokens = [spell(token.strip(",()")) for token in text.split()]
    pairs = [
        f"{first} {second}" for first, second in zip(tokens, tokens[1:], strict=False) if quantities.is_unit(second)
    ]
    quoted = [spell(token) for token in text.split() if token[0] in '`"']
    return [
        said
        for said in (*pairs, *tokens)
        if said and (quantities.amount(said) or quantities.is_colour(said) or said[0].isdigit())
    ] + quoted


def _tie_values(requirements: Sequence[Requirement]) -> list[Requirement]:
    """ "Make it 60" takes its key from the value before it, if the turn that gave that one gave no other."""
    tied: list[Requirement] = []
    values: list[Value] = []
    for item in requirements:
        if isinstance(item, Value) and not item.key and values:
            last = values[-1]
            alone = all(
                other.key == last.key and other.place == last.place
                for other in values[-20:]
                if other.said.turn == last.said.turn
            )
            if (
                alone
                and bool(quantities.amount(item.value)) == bool(quantities.amount(last.value))
                and item.said.turn - last.said.turn <= 2
            ):
                item = replace(item, key=last.key, place=last.place, each=last.each)
        if isinstance(item, Value) and item.key:
            values.append(item)
        tied.append(item)
    return tied
