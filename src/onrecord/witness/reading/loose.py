"""Reading a clause that is close to a plain form: its verb is left out, or its object stands in the clause before.

Such a reading may be wrong, so what follows from it only warns.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from onrecord.patterns import Pattern, holds_word
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.conversation import Dialogue
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.places import NamedPaths, as_path, without_tail
from onrecord.witness.reading.prose import Clause
from onrecord.witness.reading.request import read_asks
from onrecord.witness.requirements import Ban, NoDependencies, Only, Requirement, Within

_HANDS_OFF = Pattern(
    r"(?:do not (?:ever )?(?:touch|edit|modify|change|alter|mess with|go near|go in)|(?:keep your \w+|hands) off"
    r"|(?:stay|keep|steer) (?:out|away|clear)(?: of| from)?|leave|let(?= \w+ be$)|no (?:changes|edits)(?: to| in)?"
    r"|off limits)(?: (?:it|them|that|those|there)(?: one| file| folder)?)?(?: (?:alone|be|as .*|to \w+))?"
)
_GUARDED = Pattern(
    r"(?:not (?:in|under)|(?:nobody|no one) (?:edits|touches)) (?P<after>\S+(?: \S+)?).*"
    r"|(?P<before>.+?) (?:is|are) (?:frozen|read-only|off limits|a no go|not (?:ours|yours|mine))\b.*"
)
_JUST_THAT = Pattern(
    r"\b(?:(?:only|just) (?:that|this)(?: one)?|the only) (file|function|method|line|one)\b"
)
_NO_PACKAGES = Pattern(
    r"\b(?:no|not|zero|without|nothing)\b(?! mind| problem)(?!.*\byet).{0,40}\b(?:dep(?:s|endenc\w+)|packages?"
    r"|librar\w+|libs?|gems?|crates?|install\w*|third.party|npm|pip)\b|\b(?:std(?: ?lib)?|standard library|built.in"
    r"|vanilla|(?:stick (?:to|with)|us(?:e|ing)) (?:the jdk|what(?:'?s| we| is)))\b"
)
# Orders with a part left out, each with its plain form.
_ELLIPSES = (
    (
        Pattern(r"(?:(?:\S+ ){0,2}(?:needs?|wants?) )?((?:an?|some) .+|tests (?:for|too)\b.*)"),
        r"add \1",
    ),
    (Pattern(r"(.+?) (?:too|as well|needs? updating|should (?:mention|say) .*)"), r"update \1"),
    (Pattern(r"(.+ (?:on|to|in|for) (?:all|every|each) .+)"), r"add \1"),
    (Pattern(r"(?:give )?((?:all|every|each) .+?) (?:gets? )?(an? .+)"), r"add \2 to \1"),
    (Pattern(r"nothing (outside .+)"), r"do not touch anything \1"),
)
_PHRASES = Pattern(r", (?!plus|and|or)")
_NO_LEAD = v.SUBJECTS | v.LIMITING | v.EDITING | v.DETERMINERS | {"not", "to", "says", "said"}
_LEAD = 3  # words that may stand before a limit: "whatever happens", "literally"


def read_loosely(clause: Clause, talk: Dialogue) -> Iterator[Requirement]:
    turn = [other for other in talk.clauses if other.turn == clause.turn]
    before = next((other for other in turn if other.index == clause.index - 1), clause)
    if _NO_PACKAGES.search(clause.text):
        yield NoDependencies(clause)
    for phrase in _PHRASES.split(clause.text):
        if found := _GUARDED.fullmatch(phrase):
            yield from _ban(clause, found["after"] or found["before"], talk)
        elif _HANDS_OFF.fullmatch(without_tail(phrase)) and before not in talk.work:
            yield from _ban(clause, before.text, talk)
        elif (found := _JUST_THAT.search(phrase)) and found[1] != "file":
            yield Within(clause, before.text, None)
        elif found and (paths := talk.mentioned(before)):
            yield Only(clause, min(paths), paths)
        for text in _plain_forms(phrase):
            restated = replace(clause, text=text)
            yield from read_limits(restated, turn, talk.layout)
            if text not in phrase:
                yield from read_asks(restated, talk.layout)


def _plain_forms(phrase: str) -> Iterator[str]:
    """The phrase with what it leaves out, and without what leads up to it."""
    for form, plain in _ELLIPSES:
        if (found := form.fullmatch(phrase)) and not holds_word(phrase, "not"):
            yield found.expand(plain)
    tokens = without_tail(phrase).split()
    for start, token in enumerate(tokens[: _LEAD + 1]):
        yield " ".join(tokens[start:])
        if token.lower() in _NO_LEAD:
            break


def _ban(clause: Clause, text: str, talk: Dialogue) -> Iterator[Ban]:
    """A path that is written out, or else whatever the words may mean."""
    written = " , ".join(filter(as_path, text.split()))
    if paths := talk.layout.mentioned(written or text):
        yield Ban(clause, NamedPaths(min(paths), paths, paths))
