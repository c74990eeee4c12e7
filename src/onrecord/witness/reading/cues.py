"""The words by which a clause permits, withdraws, corrects or asks."""

from onrecord.patterns import Pattern
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.prose import Clause, Mood

PERMITS = Pattern(
    r"\b(?:you (?:can|may|could)(?! not)|feel free|(?<!not )allowed"
    r"|(?:is|are|it's|its|that's) (?:now |all )?(?:ok|okay|fine)|(?:ok|okay|fine) (?:to|now)"
    r"|fair game|go ahead|after all|no longer|lift(?:ed|ing)?|unfrozen|free to|signed off|approved|green light"
    r"|in scope|back on the table|(?:i was|my) (?:wrong|mistake)"
    r"|(?:ignore|forget|disregard|scratch|never ?mind) (?:about )?"
    r"(?:what i said|my|that|the (?:\S+ ){0,3}(?:rule|restriction|limit|ban|constraint)))",
    "can may could free allowed ok fine fair ahead after longer lift frozen signed approved green scope table ignore"
    " forget disregard scratch mind wrong mistake",
)
WITHDRAWS = Pattern(
    r"^(?:do not|no|not|leave|keep|skip|forget|scratch|ignore|drop|cancel|revert|undo|restore|hold off|remove|delete"
    r"|take)\b"
    r"|\b(?:never ?mind|do not mind|no need|doesn't need|exempt|exception|not need|can wait|myself"
    r"|ourselves|i'll|i will|later|instead|back"
    r"|after all|as it was|not (?:necessary|needed)"
    r"|(?:is|are|was) (?:fine|ok|enough)|can stay|should stay|optional|separate(?:ly)?|already)\b"
)
TAKES_BACK = Pattern(
    r"(?:no,? )?(?:(?:forget|scratch|ignore|drop|cancel|revert|undo|skip|disregard|roll back) (?:about )?"
    r"(?:all |all of )?(?:it|that|this|those|them|everything|all|what i said|(?:the|my|that) last \w+)"
    r"(?: (?:part|bit|change|changes|one))?(?: for now)?|never ?mind(?: that)?|do not mind"
    r"|(?:put|change|set|switch|roll) (?:it|that|them) back.*|revert|undo|start over"
    r"|do not (?:do (?:it|that)|bother)|leave it(?: as it (?:is|was)| alone)?|(?:i )?changed my mind"
    r"|change of plans?.*|keep the (?:old|original|current) (?:name|value|one))"
)
CORRECTS = Pattern(
    r"\b(?:actually|wait|on second thought|instead|revert|undo|i said|i meant|sorry|scratch|too much)\b"
)
FROM_NOW = Pattern(r"\b(?:any ?more|again|further|from (?:now|here)|going forward|now|rest of)\b")
_WANTS = Pattern(
    r"\b(?:should|must|needs?|ha(?:s|ve) to|i want|i'd like|too$|as well|same (?:for|in|thing))\b"
)
KEEPS_OLD = Pattern(
    r"alias|compat|fall ?back|deprecat|used to|formerly|old (?:name|one|key|path|url|flag)|redirect|shim|wrapper"
    r"|still (?:work|accept)|symlink|re-?export"
)
EVERY = Pattern(
    r"\b(?:every(?:thing|where)?|each|(?<!at )all|none|wherever|throughout|completely|entirely|whole)\b|^s/.+/g$"
)
REMOVES = Pattern(rf"\b(?:{'|'.join(sorted(v.REMOVING))}|bin|rid of|can go|(?:take|clear) .*out)\b")
RESERVES = Pattern(
    r"\b(?:except|apart from|other than|besides|but|leave|keeps?|stays?|skip|forget|only|first|for now|later"
    r"|unless|others|else|i'll|myself)\b|(?:^(?:\w+ \w+ )?|, )not\b"
)
_FOR_TALK = ("give me", "show me", "list the", "describe ", "return ")


def asks_for_work(clause: Clause) -> bool:
    reminder = clause.text.startswith("do not forget")
    if clause.mood is Mood.QUESTION or (clause.negative and not reminder):
        return False
    ordered = clause.verb in v.EDITING and not clause.text.lower().startswith(_FOR_TALK)
    return ordered or reminder or bool(_WANTS.search(clause.text) or PERMITS.search(clause.text))


def corrects(clause: Clause) -> bool:
    """Whether a limit reaches back over work that is already done."""
    return bool(CORRECTS.search(clause.sentence)) and not FROM_NOW.search(clause.sentence)
