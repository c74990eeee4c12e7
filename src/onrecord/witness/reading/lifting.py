from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.prose import Clause


def asks_for_work(clause: Clause) -> bool:
    return clause.verb in v.EDITING


def corrects(clause: Clause) -> bool:
    return "actually" in clause.sentence
