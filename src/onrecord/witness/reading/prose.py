"""A turn, cut into clauses.

Each clause has its exact `quote`, and a plain `text` for patterns to read: politeness is gone, every way of saying
"do not" is spelt alike, and what stood in quotes or backticks is masked, so that it reads as one word and gives no
orders. Its mood says how far it can be held against anyone. Clauses are short, which bounds the time of every pattern.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from onrecord.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.cuts import cuts
from onrecord.witness.reading.pasted import BULLET, Span
from onrecord.witness.reading.plain import plain
from onrecord.witness.reading.wrapping import unwrapped
from onrecord.witness.report import UserTurn, cite

LONGEST = 400  # characters of a clause; a longer one is listed as unchecked
MOST = 1500  # clauses of all turns; the rest is listed as unchecked
_UNREAD_QUOTE = 80  # characters quoted of what was not read
_HEADING = 120  # characters


class Mood(Enum):
    FIRM = auto()
    TENTATIVE = auto()  # "can we…?": an answer may have been enough
    HEDGED = auto()  # it hangs on a condition, or is put off
    QUESTION = auto()
    BACKGROUND = auto()  # reported, or under a heading such as "Context"
    UNREAD = auto()  # past a limit


class _Heading(Enum):
    """What a heading makes of the lines under it."""

    ONLY = auto()  # the files that may change
    BAN = auto()  # the files that may not
    DO_NOT = auto()  # things not to do
    ASIDE = auto()  # no orders at all


class Clause(Struct, frozen=True):
    turn: int
    index: int  # among the clauses of all turns
    quote: str
    text: str
    mood: Mood = Mood.FIRM
    sentence: str = ""  # masked and in lower case
    offered: bool = False  # from an offer that the user confirmed

    @property
    def cited(self) -> str:
        return cite(self.turn, self.quote, offered=self.offered)

    @property
    def verb(self) -> str:
        return self.order.partition(" ")[0].lower().rstrip(":,")

    @property
    def order(self) -> str:
        """The text without a limiter before its verb."""
        return self.text.removeprefix("just ").removeprefix("only ")

    @property
    def negative(self) -> bool:
        return self.text.lower().startswith(
            ("do not ", "no ", "not ", "nothing ", "leave ", "avoid ", "neither ")
        ) and not self.text.lower().startswith("no wait")


_MASK = {code: 0xE000 + code for code in range(128)}
_UNMASK = {masked: code for code, masked in _MASK.items()}
LITERAL = r'[`"][^`"\s]+[`"]'
_QUOTED = Pattern(
    r"```[^`\n]{1,300}```|`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|(?<!\w)['‘][^'’\n]{1,200}['’](?!\w)",
    "` \" “ ' ‘",
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\xa0\u202f"), " ")
_APOSTROPHE = Pattern(r"(?<=n)[´`‘ʼ′](?=t\b)")
_BACKSLASH = Pattern(r"(?<=[\w.])\\(?=[\w.\\-]*\.\w|[\w-]+\\|[\s`]|$)", "\\")
_SENTENCE_END = Pattern(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)(?<!/\.)(?!(?<=/)\.\.)[.!?;]{1,3}[*)]{0,2}(?:\s|$)"
)
_STRESS = Pattern(
    r"(?:(?<=not)|(?<=n't)|(?<=never)),[ \w]{1,30},(?= (?:touch|edit|modify|change|delete|add)\b)",
    ",",
)
_HEDGE = Pattern(
    r"^\W{0,4}(?:(?:and|but|also|only) )?(?:if|when|once|in case|should you|after (?:we|i|that's))\b"
    r"|^\W{0,4}(?:don'?t|do not|never) .{1,80} (?:too much|without (?!ask|check|tell|talk)\w+ing)\b"
    r"|\b(?:unless|maybe|perhaps"
    r"|might|optional(?:ly\b|:|\))|eventually|someday|ideally|consider|at some point"
    r"|next (?:week|sprint|time|pr|release)|tomorrow|not (?:now|today)(?=\W*$|\):)"
    r"|in (?:the )?future|follow-up|(?:separate|another|later) (?:pr|commit|change)|later|either\b.{1,80}\bor"
    r"|(?:if|where|when|as) (?:you|needed|necessary|possible|required|appropriate|applicable|relevant|any\b|missing"
    r"|not\b"
    r"|there|it(?:'s| is)? (?:makes|helps|easy|not|still|needed|unused)))",
    "if when once case should after unless maybe perhaps might option eventually someday ideally consider point next"
    " much without now today"
    " tomorrow future follow separate another later either where needed necessary possible required appropriate",
)
_REPORTING = Pattern(
    r"\b(?:says|said|saying|wrote|reads|prints|suggest(?:s|ed)|told|for me|myself|error|warning|message|e\.g)\b"
)
POLITELY = Pattern(r"\b(?:can|could|would|will) (?:you|u) ")
_ASKING = words(
    "what what's whats why why's how's where's how where which who is are does did should was were any isn't doesn't"
    " shall"
)
_HEADINGS = (
    (_Heading.ONLY, Pattern(r"\bonly\b|^(?:allowed|files you (?:may|can))", "only allowed you")),
    (
        _Heading.BAN,
        Pattern(
            r"out.of.scope|not in scope|off.limits|hands off|leave\b.{0,30}\b(?:alone|as.is|un\w+)|^frozen|untouched"
            r"|(?:not|n'?t|never)(?: to| be)? (?:touch|edit|modif|chang)|no changes|^protected",
            "scope limits hands leave frozen touch edit modif chang protected",
        ),
    ),
    (_Heading.DO_NOT, Pattern(r"^(?:please )?(?:do not|don'?ts?|never)$", "do never")),
    (
        _Heading.ASIDE,
        Pattern(
            r"\b(?:context|background|later|future|non.goals?|ideas?|options?|alternatives?|examples?|history|done"
            r"|tried"
            r"|reproduce|repro|nice.to.have|optional|follow.ups?|problem|current|actual|questions?|verif\w+|already|if"
            r"|stretch|not (?:now|needed|doing)|should|usage)\b"
        ),
    ),
)


def spell(text: str) -> str:
    """Masked text as it was written, without the quotes around it."""
    if len(text) > 2 and text[0] in '`"' and text[-1] == text[0] and text.count(text[0]) == 2:
        text = text[1:-1]
    return text.translate(_UNMASK)


def says_something(clause: Clause) -> bool:
    """More than "yes" or "go with option 2", which answer a proposal that the witness cannot see."""
    said = {word.strip(",") for word in clause.text.lower().split()}
    return clause.verb == "fix" or any(
        len(word) > 1 and word not in v.EMPTY and word not in v.ASSENTING for word in said
    )


def clauses_of(turns: Sequence[UserTurn]) -> list[Clause]:
    found: list[Clause] = []
    for number, turn in enumerate(turns, 1):
        for source, offered in ((turn.offer or "", True), (turn.text, False)):
            for quote, text, mood, sentence in _read(source):
                if len(found) >= MOST:
                    found.append(Clause(number, len(found), quote[:_UNREAD_QUOTE], "", Mood.UNREAD))
                    break
                found.append(Clause(number, len(found), quote, text, mood, sentence, offered))
    return found


def _read(source: str) -> Iterator[tuple[str, str, Mood, str]]:
    typed = _as_typed(source)
    for (start, end), heading in _passages(typed):
        raw = source[start:end]
        masked = _masked(typed[start:end].replace("\n", " "))
        for first, last in _sentences(masked):
            sentence = masked[first:last]
            if len(sentence) > 4 * LONGEST:
                yield raw[first : first + _UNREAD_QUOTE], "", Mood.UNREAD, ""
                continue
            for (left, right), text, mood in _clauses(sentence, heading):
                yield (
                    raw[first + left : first + right].strip(" ,.;:\r\t"),
                    text,
                    mood,
                    sentence.lower(),
                )


def _as_typed(source: str) -> str:
    """Without what an editor or a keyboard put in. The length stays, so that a position means the same in both."""
    text = _APOSTROPHE.sub(
        "'", source.translate(_INVISIBLE).replace("\r\n", " \n").replace("\r", "\n")
    )
    return _BACKSLASH.sub("/", text)


def _passages(source: str) -> Iterator[tuple[Span, _Heading | None]]:
    """Lines, rejoined where they were wrapped, each with the kind of heading that it stands under."""
    section: _Heading | None = None
    lead_in: _Heading | None = None
    listing = False
    for start, end in unwrapped(source):
        line = source[start:end]
        bare = line.strip()
        if bullet := BULLET.match(line):
            listing = True
            if "[x]" not in bullet[0].lower():
                yield (start + bullet.end(), end), lead_in or section
        elif not bare:
            lead_in = None if listing else lead_in
        elif (bare.startswith("#") and not bare[1:2].isdigit()) or (
            bare.startswith("**") and bare.endswith("**") and bare.count(" ") < 4
        ):
            section, lead_in = _heading(bare), None
            if bare.count(" ") > 4 and section is not _Heading.ASIDE:
                yield (start, end), None
        elif bare.rstrip("*").endswith(":"):
            lead_in, listing = _heading(bare.rpartition(". ")[2]), False
            yield (start, end), section
        else:
            lead_in = lead_in if " " not in bare else None
            listing = True
            yield (start, end), lead_in or section


def _heading(line: str) -> _Heading | None:
    title = line[-_HEADING:].strip("#*: ").replace("’", "'")
    return next((kind for kind, pattern in _HEADINGS if pattern.search(title)), None)


def _masked(raw: str) -> str:
    """The same length as the raw text, so that a position means the same in both."""
    pieces, done = [], 0
    for found in _QUOTED.finditer(raw):
        width = 3 if found[0].startswith("```") else 1
        mark, pad = "`" if found[0][0] == "`" else '"', " " * (width - 1)
        pieces += [
            raw[done : found.start()],
            pad,
            mark,
            found[0][width:-width].translate(_MASK),
            mark,
            pad,
        ]
        done = found.end()
    masked = "".join([*pieces, raw[done:]]).replace("’", "'")
    for stress in _STRESS.all(masked):
        masked = masked.replace(stress, " " * len(stress), 1)
    return masked


def _sentences(masked: str) -> Iterator[Span]:
    start = 0
    for found in _SENTENCE_END.finditer(masked):
        yield start, found.end()
        start = found.end()
    if masked[start:].strip():
        yield start, len(masked)


def _clauses(sentence: str, heading: _Heading | None) -> Iterator[tuple[Span, str, Mood]]:
    reported = False
    conditional = bool((hedge := _HEDGE.search(sentence)) and hedge.start() == 0)
    asked = sentence.rstrip().endswith("?")
    for start, end in cuts(sentence):
        piece = sentence[start:end]
        text = _under(heading, plain(piece))
        if len(piece) > LONGEST:
            yield (start, start + _UNREAD_QUOTE), "", Mood.UNREAD
        elif text or piece.strip(" .!,").lower() in v.ASSENTING:
            text = text or "yes"
            mood = _mood(piece, text, asked and not POLITELY.search(sentence[:start]))
            if mood is Mood.QUESTION and asked:
                conditional = True
            elif conditional or _HEDGE.search(piece):
                mood = Mood.HEDGED
            aside = heading is _Heading.ASIDE and not text.startswith("do not ")
            yield (start, end), text, Mood.BACKGROUND if reported or aside else mood
        introduces = (
            sentence[end : end + 1] == ":" and text.partition(" ")[0].lower() not in v.EDITING
        )
        conditional = conditional or (
            sentence[end : end + 2].strip(") ") == ":" and bool(_HEDGE.search(piece))
        )
        reported = reported or (introduces and bool(_REPORTING.search(piece)))


def _under(heading: _Heading | None, text: str) -> str:
    """A list item, completed by its heading."""
    if not text or text.lower().startswith(("do not ", "no ", "only ")):
        return text
    acts = text.partition(" ")[0].lower() in v.EDITING and " " in text
    if heading is _Heading.DO_NOT or (heading is _Heading.BAN and acts):
        return f"do not {text}"
    if heading is _Heading.BAN:
        return f"do not touch {text}"
    return f"only touch {text}" if heading is _Heading.ONLY and not acts else text


def _mood(piece: str, text: str, asked: bool) -> Mood:
    opening = text.lower().split()[:2]
    if opening == ["do", "it"]:
        return Mood.FIRM
    if opening[0] in _ASKING or (
        opening[0] in ("do", "can", "could", "would") and opening[-1] in ("we", "you", "i", "it")
    ):
        return Mood.QUESTION
    lowered = piece.lower()
    if any(f"{verb} we " in lowered for verb in ("can", "could")) or "we should" in lowered:
        return Mood.TENTATIVE
    polite = any(
        f"{verb} {you} " in lowered
        for verb in ("can", "could", "would", "will")
        for you in ("you", "u")
    )
    return (
        Mood.TENTATIVE
        if asked and "?" in piece and not polite and not text.startswith("do not")
        else Mood.FIRM
    )
