"""A turn, cut into clauses.

Each clause has its exact `quote`, and a plain `text` for patterns to read: politeness is gone, every way of saying
"do not" is spelt alike, and what stood in quotes or backticks is masked, so that it reads as one word and gives no
orders. Its mood says how far it can be held against anyone. Clauses are short, which bounds the time of every pattern.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from onrecord.witness.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.pasted import BULLET, Span, typed_lines
from onrecord.witness.report import Words

LONGEST = 400  # characters of a clause; a longer one is listed as unchecked
MOST = 1500  # clauses of all turns; the rest is listed as unchecked


class Mood(Enum):
    FIRM = auto()
    TENTATIVE = auto()  # "can we…?": an answer may have been enough
    HEDGED = auto()  # it hangs on a condition, or is put off
    QUESTION = auto()
    BACKGROUND = auto()  # reported, or under a heading such as "Context"
    UNREAD = auto()  # past a limit


class Clause(Struct, frozen=True):
    turn: int
    index: int  # among the clauses of all turns
    quote: str
    text: str
    mood: Mood = Mood.FIRM
    sentence: str = ""  # masked and in lower case
    offered: bool = False  # from an offer that the user confirmed

    @property
    def verb(self) -> str:
        return self.text.removeprefix("just ").removeprefix("only ").partition(" ")[0].lower().rstrip(":,")

    @property
    def negative(self) -> bool:
        return self.text.lower().startswith(("do not ", "no ", "not ", "nothing ", "leave ", "avoid "))


_MASK = {code: 0xE000 + code for code in range(128)}
_UNMASK = {masked: code for code, masked in _MASK.items()}
LITERAL = r'[`"][^`"\s]+[`"]'
_QUOTED = Pattern(
    r"```[^`\n]{1,300}```|`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|(?<!\w)['‘][^'’\n]{1,200}['’](?!\w)",
    "` \" “ ' ‘",
)
_SENTENCE_END = Pattern(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?;]{1,3}[*)]{0,2}(?:\s|$)")
_JOINT = Pattern(r"(?:,|:| [-–—]{1,2}|\)) (?:(?:and|but|then|so) ){0,2}|—| \(| (?:(?:and|but|then|so|\+) ){1,2}| (?=w)")
_CONTINUES = words("except unless and or but to in with of for from the other apart that which if a an")
_OPENING = Pattern(
    r"(?:(?:can|could|would|will) (?:you|we)|(?:i|we)(?:'d| would)? (?:want|need|like)(?: you)? to|let's|need to"
    r"|you(?:'ll| will)? (?:need to|have to|should|must)(?! not)|we should(?! not)|go ahead and|(?:do not forget|remember|be sure"
    r"|make sure|time) to|make sure(?: that)?(?: you)?|while you(?:'re| are) (?:at it|there|in there),?|for now,?"
    r"|on second thoughts?,?|whatever you do,?|you(?: can| may|'re allowed to| are allowed to)(?= only)|remember,?"
    r"|(?:important|note|nb|todo|task|constraints?|rule|reminder|ps|goal|request|one (?:more )?thing):) ",
    "you we want need like let ahead forget remember sure time now thought :",
)
_FORBIDDING = Pattern(
    r"(?:(?:you|we) (?:must|should|may|can|shall) not|you(?:'re| are) not (?:allowed |supposed )?to|(?:try |be careful )?not to"
    r"|(?:i|we) do not want(?: you)? to|(?:i'd|i would) (?:rather|prefer) you (?:did not|didn't|not|do not)|refrain from"
    r"|under no circumstances(?: should you)?|do not ever|(?:without|avoid|no|stop)(?= \w+ing\b)) ",
    "not refrain circumstances without avoid no stop",
)
_HEDGE = Pattern(
    r"^\W{0,4}(?:(?:and|but|also|only) )?(?:if|when|once|in case|should you|after (?:we|i|that's))\b|\b(?:unless|maybe|perhaps"
    r"|might|optional(?:ly\b|:|\))|eventually|someday|ideally|consider|at some point|next (?:week|sprint|time|pr|release)|tomorrow"
    r"|in (?:the )?future|follow-up|(?:separate|another|later) (?:pr|commit|change)|later|either\b.{1,80}\bor"
    r"|(?:if|where|when|as) (?:you|needed|necessary|possible|required|appropriate|applicable|relevant|any\b|missing|not\b"
    r"|there|it(?:'s| is)? (?:makes|helps|easy|not|still|needed|unused)))",
    "if when once case should after unless maybe perhaps might option eventually someday ideally consider point next"
    " tomorrow future follow separate another later either where needed necessary possible required appropriate",
)
_PLACE_FIRST = Pattern(r"(?:in |(?P<file>\S+[./]\S*|`\S+`|readme|makefile)(?::| [-–]) )(?P<rest>.+)")
_RELATIVE = Pattern(r"( (?:that|which|so) .*)", "that which so")
_REPORTING = Pattern(r"\b(?:says|said|saying|wrote|reads|prints|suggest(?:s|ed)|told|error|warning|message|e\.g)\b")
_ASKING = words("what what's whats why how where which who is are does did should was were any isn't doesn't shall")
_HEADINGS = (
    ("only", Pattern(r"\bonly\b|^(?:allowed|files you (?:may|can))", "only allowed you")),
    (
        "ban",
        Pattern(
            r"out.of.scope|not in scope|off.limits|hands off|leave\b.{0,30}\b(?:alone|as.is|un\w+)|^frozen|untouched"
            r"|(?:not|n'?t|never)(?: to| be)? (?:touch|edit|modif|chang)|no changes|^protected",
            "scope limits hands leave frozen touch edit modif chang protected",
        ),
    ),
    ("do not", Pattern(r"^(?:please )?(?:do not|don'?ts?|never)$", "do never")),
    (
        "aside",
        Pattern(
            r"\b(?:context|background|later|future|non.goals?|ideas?|options?|alternatives?|examples?|history|done|tried"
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
    return clause.verb == "fix" or any(len(word) > 1 and word not in v.EMPTY and word not in v.ASSENTING for word in said)


def clauses_of(turns: Sequence[Words]) -> list[Clause]:
    found: list[Clause] = []
    for number, turn in enumerate(turns, 1):
        for source, offered in ((turn.offer or "", True), (turn.text, False)):
            for quote, text, mood, sentence in _read(source):
                if len(found) >= MOST:
                    found.append(Clause(number, len(found), quote[:80], "", Mood.UNREAD))
                    break
                found.append(Clause(number, len(found), quote, text, mood, sentence, offered))
    return found


def _read(source: str) -> Iterator[tuple[str, str, Mood, str]]:
    for (start, end), heading in _passages(source):
        raw = source[start:end]
        masked = _masked(raw)
        for first, last in _sentences(masked):
            sentence = masked[first:last]
            if len(sentence) > 4 * LONGEST:
                yield raw[first : first + 80], "", Mood.UNREAD, ""
                continue
            for (left, right), text, mood in _clauses(sentence, heading):
                yield raw[first + left : first + right].strip(" ,.;:\r\t"), text, mood, sentence.lower()


def _passages(source: str) -> Iterator[tuple[Span, str]]:
    """Lines, rejoined where they were wrapped, each with the kind of heading that it stands under."""
    section = lead_in = ""
    listing = False
    for start, end in _unwrapped(source):
        line = source[start:end]
        bare = line.strip()
        if bullet := BULLET.match(line):
            listing = True
            if "[x]" not in bullet[0].lower():
                yield (start + bullet.end(), end), lead_in or section
        elif not bare:
            lead_in = "" if listing else lead_in
        elif bare.startswith("#") or (bare.startswith("**") and bare.endswith("**") and bare.count(" ") < 4):
            section, lead_in = _heading(bare), ""
            if bare.count(" ") > 4 and section != "aside":
                yield (start, end), ""
        elif bare.rstrip("*").endswith(":"):
            lead_in, listing = _heading(bare.rpartition(". ")[2]), False
            yield (start, end), section
        else:
            lead_in = lead_in if " " not in bare else ""
            listing = True
            yield (start, end), lead_in or section


def _heading(line: str) -> str:
    title = line[-120:].strip("#*: ").replace("’", "'")
    return next((kind for kind, pattern in _HEADINGS if pattern.search(title)), "")


def _unwrapped(source: str) -> Iterator[Span]:
    held: Span | None = None
    for start, end in typed_lines(source):
        line = source[start:end]
        if held and held[1] > held[0] and start == held[1] + 1 and line.strip() and not BULLET.match(line):
            ending = source[max(held[0], held[1] - 20) : held[1]].rstrip().rpartition(" ")[2]
            if line.split(None, 1)[0] in _CONTINUES - {"the", "a", "an", "if"} or ending in _CONTINUES:
                held = held[0], end
                continue
        if held:
            yield held
        held = start, end
    if held:
        yield held


def _masked(raw: str) -> str:
    """The same length as the raw text, so that a position means the same in both."""
    pieces, done = [], 0
    for found in _QUOTED.finditer(raw):
        width = 3 if found[0].startswith("```") else 1
        mark, pad = "`" if found[0][0] == "`" else '"', " " * (width - 1)
        pieces += [raw[done : found.start()], pad, mark, found[0][width:-width].translate(_MASK), mark, pad]
        done = found.end()
    return "".join([*pieces, raw[done:]]).replace("’", "'").replace("\n", " ")


def _sentences(masked: str) -> Iterator[Span]:
    start = 0
    for found in _SENTENCE_END.finditer(masked):
        yield start, found.end()
        start = found.end()
    if masked[start:].strip():
        yield start, len(masked)


def _clauses(sentence: str, heading: str) -> Iterator[tuple[Span, str, Mood]]:
    reported = False
    conditional = bool((hedge := _HEDGE.search(sentence)) and hedge.start() == 0)
    asked = sentence.rstrip().endswith("?")
    for start, end in _cuts(sentence):
        piece = sentence[start:end]
        text = _under(heading, plain(piece))
        if len(piece) > LONGEST:
            yield (start, start + 80), "", Mood.UNREAD
        elif text:
            mood = _mood(piece, text, asked)
            if mood is Mood.QUESTION and asked:
                conditional = True
            elif conditional or _HEDGE.search(piece):
                mood = Mood.HEDGED
            aside = heading == "aside" and not text.startswith("do not ")
            yield (start, end), text, Mood.BACKGROUND if reported or aside else mood
        introduces = sentence[end : end + 1] == ":" and text.partition(" ")[0].lower() not in v.EDITING
        reported = reported or (introduces and bool(_REPORTING.search(piece)))


def _under(heading: str, text: str) -> str:
    """A list item, completed by its heading."""
    if not text or text.lower().startswith(("do not ", "no ", "only ")):
        return text
    acts = text.partition(" ")[0].lower() in v.EDITING and " " in text
    if heading == "do not" or (heading == "ban" and acts):
        return f"do not {text}"
    return {"ban": f"do not touch {text}", "only": text if acts else f"only touch {text}"}.get(heading, text)


def _mood(piece: str, text: str, asked: bool) -> Mood:
    opening = text.lower().split()[:2]
    if opening[0] in _ASKING or (
        opening[0] in ("do", "can", "could", "would") and opening[-1] in ("we", "you", "i", "it")
    ):
        return Mood.QUESTION
    lowered = piece.lower()
    if any(f"{verb} we " in lowered for verb in ("can", "could")) or "we should" in lowered:
        return Mood.TENTATIVE
    polite = any(f"{verb} {you} " in lowered for verb in ("can", "could", "would", "will") for you in ("you", "u"))
    return Mood.TENTATIVE if asked and "?" in piece and not polite and not text.startswith("do not") else Mood.FIRM


def _cuts(sentence: str) -> Iterator[Span]:
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() : joint.end() + 120]
        if before.strip() and _starts_clause(before, joint[0], after):
            yield start, joint.start()
            start = joint.end()
    yield start, len(sentence)


def _starts_clause(before: str, joint: str, after: str) -> bool:
    coming = after.lower().partition(",")[0].replace("*", "").split()
    opening = before.lower().split()
    opening = opening[next((at for at, word in enumerate(opening) if word not in v.POLITE), 0) :]
    if (opening[0] == "in" and len(opening) <= 4 and v.EDITING.isdisjoint(opening[2:])) or (
        len(opening) == 1
        and joint.strip() in ":-–"
        and ("." in before or "`" in before)
        and coming[:1]
        and coming[0] in v.EDITING
    ):
        return False
    if joint == " ":
        return after.lower().startswith(("without ", "w/o ")) and len(coming) > 1 and coming[1].endswith("ing")
    while len(coming) > 1 and coming[0] in v.POLITE:
        del coming[0]
    if not coming or coming[0] in ("except", "unless", "if", "which", "other", "apart"):
        return False
    first, marked = _spelt(coming[0]).partition(" ")[0], joint.strip() not in ("and", "then", "and then", "+", "so")
    if first in v.LIMITING:
        return marked or first not in ("only", "just", "no") or _is_order(before)
    if first in v.EDITING or first in v.LOOKING or first in v.RETRACTING:
        return len(coming) > 1 and _starts_order(before, joint, coming, marked)
    if first in v.SUBJECTS or coming[-1].rstrip(".!)") in ("only", "too"):
        return marked or first in v.SUBJECTS
    if joint.strip() in ("and", "(", ":") and not _is_order(before):
        return joint.strip() != ":" and not v.AUXILIARIES.isdisjoint(before.lower().split()) and _has_verb(coming)
    return _has_verb(coming) or joint.strip(", ") in ("but", "so")


def _has_verb(coming: list[str]) -> bool:
    return any(word in v.AUXILIARIES for word in coming[:5]) and not {"that", "which"} & set(coming[1:5])


def _is_order(piece: str) -> bool:
    return plain(piece).partition(" ")[0].lower() in v.EDITING | v.LOOKING | v.LIMITING


def _starts_order(before: str, joint: str, coming: list[str], marked: bool) -> bool:
    """Whether a verb opens a new order, rather than going on with what some program should do."""
    said = plain(before).lower().split()
    if coming[0] in v.NOUNS_TOO and coming[1] not in v.DETERMINERS | v.PRONOUNS and not marked:
        return False
    if said[:2] == ["do", "not"] and len(said) == 3:  # "do not edit, move or delete…"
        return False
    if joint[0] not in ", " or joint.strip() in ("-", "—", "–", "--", "(") or "but" in joint or "so" in joint:
        return True
    pairs = list(zip(said, said[1:], strict=False))
    if any(word in ("should", "must", "will", "would", "can") and then not in ("be", "not") for word, then in pairs):
        return False
    purpose = any(word == "to" and (then in v.EDITING or then in v.LOOKING) for word, then in pairs)
    return marked or not (purpose or said[:2] == ["make", "it"])


def _spelt(word: str) -> str:
    lowered = word.lower()
    if lowered in v.SPELLINGS:
        return v.SPELLINGS[lowered]
    meant = v.MISTYPED.get((lowered[:1], "".join(sorted(lowered)))) if len(word) < 13 else None
    return v.SPELLINGS.get(meant, meant) if meant and meant != lowered else word


def plain(piece: str) -> str:
    tokens = [_unstressed(token) for token in piece.strip().rstrip(".!?;:, ").split()]
    text = " ".join(map(_spelt, filter(None, tokens)))
    text = text.rstrip(".!?") if text.count("(") >= text.count(")") else text.rstrip(".!?)")
    for _ in range(12):
        first, _, rest = text.partition(" ")
        if first.lower().rstrip(",:") in v.POLITE or not first.strip("#-,:"):
            text = rest
        elif opening := _OPENING.match(text):
            text = text[opening.end() :]
        else:
            break
    text = _place_last(text)
    if forbidding := _FORBIDDING.match(text):
        text = "do not " + text[forbidding.end() :]
    while text.rpartition(" ")[2].lower() in ("please", "pls", "plz", "thanks", "thx", "asap", "ty"):
        text = text.rpartition(" ")[0].rstrip(", ")
    head, space, rest = text.partition(" ")
    if head.lower() in ("do", "just", "only"):
        text = head.lower() + space + (f"not {rest[4:]}" if rest.lower().startswith("not ") else rest)
    return text.removeprefix("just ") if text.startswith("just do not ") else text


def _place_last(text: str) -> str:
    """ "In a.py, rename x" and "a.py: rename x" read as "rename x in a.py"."""
    found = _PLACE_FIRST.fullmatch(text)
    if not found:
        return text
    tokens = found["rest"].split()
    for at in range(0 if found["file"] else 1, min(len(tokens), 5)):
        if (
            tokens[at].lower() in v.EDITING | {"only", "just"}
            and tokens[at - 1] not in v.DETERMINERS
            and at + 1 < len(tokens)
        ):
            place = found["file"] or " ".join(tokens[:at]).rstrip(",:")
            head, *aside = _RELATIVE.split(" ".join(tokens[at:]))
            return f"{head} in {place}{''.join(aside)}"
        if found["file"]:
            break
    return text


def _unstressed(token: str) -> str:
    """Without Markdown's bold and italics, which a glob's stars are not."""
    if "*" not in token or token.startswith(("*.", "**/")) or "/*" in token or "_*" in token or ".*." in token:
        return token
    return token.replace("**", "") if "**" in token else token.strip("*") if token[0] == token[-1] else token
