"""Whether a turn forbids committing, or allows it again. Only the commit hook can hold an agent to that."""

from onrecord.patterns import Pattern
from onrecord.witness.reading.prose import Clause, Mood, clauses_of
from onrecord.witness.report import UserTurn

_WHAT = (
    r"(?: (?:it|this|that|them|anything|(?:any |the |these |your )?(?:changes?|code|work|fix)))?"
)
_WHEN = r"(?: (?:just )?yet| for now| this time| yourself| automatically| (?:until|till|before|without|unless) .+)?"
_ALSO = r"(?:push|stage|add|merge)(?:ing)?"
_FORBIDS = Pattern(
    rf"(?:do not (?:{_ALSO}(?:,| or| and|/) ?)*(?:git )?commit(?:ting)?(?:(?:,| or| and|/) ?{_ALSO})*{_WHAT}"
    r"|do not (?:make|create) (?:a|any) commits?|no (?:git )?commit(?:s|ting)?"
    rf"|.+ without committing{_WHAT}|leave{_WHAT} uncommitted|i(?:'ll| will) commit{_WHAT} myself){_WHEN}(?:,.*)?"
)
_ALLOWS = Pattern(
    r"^/\S*commit|^(?:(?:git|just|go ahead and|you (?:can|may)(?: now)?|(?:ok|fine|good|ready|free) to|let's) )*"
    r"(?:commit|push|ship|merge|land)\b(?! (?:message|history|log|hash))"
    r"|\b(?:and|then|can|may|to) (?:now )?commit\b"
    r"|^(?:make|create|open|do) (?:an?|the|one) (?:\w+ )?(?:commit|pr|pull)\b"
)
_APPROVES = Pattern(
    r"lgtm|looks (?:good|fine|great)(?: to me)?|all good|approved|reviewed(?: it)?|go ahead|yes"
)


def ban_after(turn: UserTurn, ban: str | None) -> str | None:
    """The user's words that forbid a commit once this turn is said, given those that did before it."""
    clauses = [clause for clause in clauses_of([turn]) if clause.mood is not Mood.BACKGROUND]
    if all(_APPROVES.fullmatch(clause.text) for clause in clauses) and clauses:
        ban = None
    for clause in clauses:
        if _FORBIDS.fullmatch(clause.text) and not clause.offered and not _is_conditional(clause):
            ban = clause.quote
        elif _allows(clause):
            ban = None
    return ban


def _is_conditional(clause: Clause) -> bool:
    return clause.mood is Mood.QUESTION or clause.sentence.lstrip().startswith(("if ", "when "))


def _allows(clause: Clause) -> bool:
    is_the_users_own = clause.verb in ("i", "i'll", "i'd")
    asks = clause.mood is Mood.QUESTION
    return not (clause.negative or asks or is_the_users_own) and bool(_ALLOWS.search(clause.text))
