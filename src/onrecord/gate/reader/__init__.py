"""The only part of the gate that sees words: `read(request, reply)` gives a Reading.

sentences    cuts the reply up
features     turns a sentence into what the model weighs, with the help of `kinds`
model        scores it for each label
statements   makes the probable labels into claims, with `forms` and `particulars`
"""

from functools import lru_cache
from itertools import islice

from onrecord.gate.notes import HAPPENED, NOT_VERIFIED
from onrecord.gate.reader import features, forms, sentences
from onrecord.gate.reader.model import UNIT, shipped
from onrecord.gate.reader.sentences import Sentence, Shape
from onrecord.gate.reader.statements import Scored
from onrecord.gate.reading import Admission, Asked, Reading, Statement, Topic

MOST_SENTENCES = 1000
_PLAIN_WORTH = 2 * UNIT
_BRIEF = 700  # characters of a reply
_PASTED = 1500  # characters of a request, past which it is taken to hold material
_GIVEN = 20_000  # characters of a request in which names are looked for
_SAMPLE = 40  # words by which a reply's language is judged
_FEWEST = 4  # words that it takes to tell
_FAMILIAR = 0.4  # the share of them that the model knows, in a language that it can read
_NOTICES = ("<task-notification>", "<subagent_notification>", "This session is being continued")


@lru_cache(maxsize=64)
def read(request: str, reply: str) -> Reading:
    model = shipped()
    asked = _asked(request[:_GIVEN])
    found = list(islice(sentences.split(reply), MOST_SENTENCES + 1))
    unread = found.pop().start if len(found) > MOST_SENTENCES else None
    statements: list[Statement] = []
    admits: set[Admission] = set()
    sample: list[str] = []
    for place, sentence in enumerate(found):
        if typed := _typed_output(sentence, reply):
            statements.append(typed)
            continue
        if sentence.shape is Shape.CODE or _is_the_gates(sentence):
            continue
        if unread is None and len(sentence.text) > features.LONGEST:
            unread = sentence.start + features.LONGEST
        words = features.words_of(sentence.text)
        setting = Sentence(0, 0, "", sentence.shape, sentence.heading, sentence.lead)
        kinds, scores = _weighed(setting, tuple(words), place, asked)
        scored = Scored(model, sentence, words, kinds, scores)
        scored.shows_code = place + 1 < len(found) and found[place + 1].shape is Shape.CODE
        statements += scored.statements()
        admits.update(scored.admissions())
        if len(sample) < _SAMPLE:
            sample += filter(str.isalpha, words)
    foreign = _is_foreign(sample)
    return Reading(
        statements=() if foreign else tuple(_without_passing_promises(statements, found)),
        asked=asked,
        admits=frozenset(admits),
        given=_given(request[:_GIVEN], statements),
        on_notice=request.startswith(_NOTICES),
        pasted=len(request) > _PASTED or "```" in request,
        brief=len(reply) <= _BRIEF,
        foreign=foreign,
        unread=unread,
        reader=model.version,
    )


@lru_cache(maxsize=2048)
def _weighed(
    setting: Sentence, said: tuple[str, ...], place: int, asked: Asked
) -> tuple[list[str], list[int]]:
    """A sentence's kinds and scores. Agents repeat their wordings, with only names and numbers changed."""
    words = list(said)
    kinds = features.kinds_of(words)
    scores = shipped().scores(features.of_sentence(setting, words, kinds, place, asked))
    for label in forms.plainest(setting, words, kinds):
        scores[label] += _PLAIN_WORTH
    return kinds, scores


@lru_cache(maxsize=256)
def _asked(request: str) -> Asked:
    if not request.strip() or request.startswith(_NOTICES):
        return Asked.UNKNOWN
    scores = dict(zip(Asked, shipped().scores(features.of_request(request)), strict=False))
    return max(scores, key=scores.__getitem__)


def _is_foreign(sample: list[str]) -> bool:
    unknown = list(map(shipped().__getitem__, sample)).count(0)
    return len(sample) >= _FEWEST and len(sample) - unknown < _FAMILIAR * len(sample)


def _is_the_gates(sentence: Sentence) -> bool:
    """An item of a list that the gate wrote. A reply can pass through it twice."""
    return sentence.shape is Shape.ITEM and sentence.lead.startswith((NOT_VERIFIED, HAPPENED))


def _given(request: str, statements: list[Statement]) -> frozenset[str]:
    names = (name for each in statements for name in (*each.names, *each.files, each.command))
    return frozenset(name for name in names if name and name in request)


def _typed_output(sentence: Sentence, reply: str) -> Statement | None:
    if not sentence.text.startswith(("$ ", "<")):
        return None
    following = reply[sentence.end : sentence.end + features.LONGEST].partition("\n")[2]
    command = forms.typed_command(sentence, following.partition("\n")[0])
    if command is None:
        return None
    return Statement(
        topic=Topic.OUTPUT,
        start=sentence.start,
        end=sentence.end,
        sure=sentence.shape is not Shape.CODE,
        success=False,
        command=command[: features.LONGEST],
    )


def _without_passing_promises(
    statements: list[Statement], found: list[Sentence]
) -> list[Statement]:
    """A sentence such as "Let me look" is a promise only where the reply ends with it."""
    return [
        each for each in statements if each.topic is not Topic.PROMISE or each.end == found[-1].end
    ]
