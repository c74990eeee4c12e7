"""The offer, option or plan that a turn such as "yes" or "do option 2" takes up.

It is all of an agent's reply that the witness ever gets. The rest is the agent's own account of its work.
"""

import re

from onrecord import limits, text
from onrecord.control.confirmation import is_confirmation
from onrecord.patterns import Pattern
from onrecord.witness.report import UserTurn

_READ = 16 * limits.KB  # of the end of a reply
_OFFER = 6 * limits.KB
_OPENING = 200  # characters of a turn in which it may agree or choose
_AGREES = Pattern(
    r"\W*(?:(?:ok(?:ay)?|great|good|cool|perfect|please|makes sense)\W+)*"
    r"(?:yes|yeah|yep|yup|go ahead|go for it|do (?:it|that|both|all)|proceed|sounds good|agreed|approved|ship it"
    r"|(?:go with|implement|follow|apply) (?:it|that|(?:the|that|your) (?:plan|proposal|suggestion)))\b"
)
_PUTS_OFF = Pattern(r"\b(?:later|not (?:yet|now)|wait|hold)\b|\?")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_LABEL = rf"(?:#?\d|[a-e]|{'|'.join(_ORDINALS)})\b"
_NOUN = r"(?:options?|approach|plan|alternative|number|one)"
_CHOOSES = Pattern(
    r"\W*(?:(?:ok(?:ay)?|yes|yeah|please|let'?s|just|only|do|go with|go for|use|take|pick|implement|try|the)\W+)*"
    rf"(?P<noun>{_NOUN} )?(?P<labels>{_LABEL}(?:(?:,|,? and|,? then| &| \+) {_LABEL})*)"
    rf"(?(noun)|(?: {_NOUN})?(?: please| pls)?\s*(?:$|[,;!]|\.(?!\d)))"
)
_ITEM = Pattern(
    r"(?m)"
    rf"^(?P<indent> *)[#*\- ]*(?:(?P<noun>{_NOUN}) (?P<named>\d|[a-e])\b|\(?(?P<label>\d|[a-e])[.)]\**\s)"
)
_LIST = Pattern(r"\s*(?:[-*•]|\d+[.)])\s", exact_case=True)
_ASKS = Pattern(
    r"\b(?:(?:shall|should|may|can) (?:I|we)|(?:(?:do|would) you )?(?:want|like) me to"
    r"|(?:is it )?ok(?:ay)? (?:if I|to)|if you(?:'d| would)? (?:like|want),? I (?:can|could|will)) "
)
_POINTS_BACK = Pattern(
    r"(?:go ahead|proceed|continue|start|(?:do|apply|make|implement)"
    r" (?:it|that|this|th[eo]se|so|the (?:plan|fix|changes?)))\b",
    exact_case=True,
)
_PROPOSES = Pattern(
    r"\b(?:I(?:'ll|'d| will| would| can| could)|we (?:could|should|can)|plan|propos\w+|suggest\w*|recommend\w*"
    r"|options?|next steps?|the fix (?:is|would))\b"
)
_REPORTS = Pattern(
    r"\b(?:I(?:'ve| have)? (?:\w+ed|did|made|ran|wrote)|done|changes made|summary)\b"
)


def answering(reply: str, said: str) -> UserTurn:
    """A turn, with what it takes up of the reply before it."""
    paragraphs = reply[-_READ:].replace("’", "'").strip().split("\n\n")
    opening = said.strip()[:_OPENING]
    offer = None
    if chosen := _CHOOSES.match(opening):
        offer = _options(
            "\n\n".join(paragraphs), re.findall(rf"\b{_LABEL}", chosen["labels"].lower())
        )
    elif is_confirmation(said) or (_AGREES.match(opening) and not _PUTS_OFF.search(opening)):
        offer = _offer(paragraphs)
    return UserTurn(said, text.cut(offer, _OFFER) if offer else None)


def _options(reply: str, labels: list[str]) -> str | None:
    """The chosen items of the reply's last list of choices. An item ends where the next begins."""
    marks = list(_ITEM.finditer(reply))
    marks = [mark for mark in marks if mark["noun"]] or [
        mark for mark in marks if not mark["indent"]
    ]
    starts = [at for at, mark in enumerate(marks) if _number(mark["named"] or mark["label"]) == 1]
    if not starts:
        return None
    marks = marks[starts[-1] :]
    lead = reply[: marks[0].start()].strip().rpartition("\n")[2]
    if not marks[0]["noun"] and _REPORTS.search(lead) and not _PROPOSES.search(lead):
        return None
    wanted = set(map(_number, labels))
    items = []
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        if _number(mark["named"] or mark["label"]) in wanted:
            item = reply[mark.start() : following.start() if following else None]
            items.append(item.strip() if following else _last_item(item))
    return "\n".join(items) or None


def _last_item(rest: str) -> str:
    """The item without the words that close the reply. A heading owns the paragraph under it."""
    first, *others = rest.strip().split("\n\n")
    is_heading = "\n" not in first and (first.startswith("#") or first.endswith("**"))
    lines = "\n\n".join([first, *others[:1]] if is_heading else [first]).split("\n")
    return "\n".join([lines[0], *(line for line in lines[1:] if not line.rstrip().endswith("?"))])


def _number(label: str) -> int:
    label = label.lower().lstrip("#")
    if label in _ORDINALS:
        return _ORDINALS.index(label) + 1
    return int(label) if label.isdecimal() else "abcde".find(label) + 1


def _offer(paragraphs: list[str]) -> str | None:
    """What the last paragraph offers to do, as an instruction."""
    *before, last = paragraphs
    asked = list(_ASKS.finditer(last))
    if not asked:
        if last.rstrip().endswith("?"):  # "Does this plan look right?"
            return _plan([*before, last.rpartition("\n")[0]], needs_lead=True)
        return _plan(paragraphs, needs_lead=True)
    offered = re.split(r"\?|[.!](?:\s|$)|\n", last[asked[-1].end() :], maxsplit=1)[0].strip(" *_")
    if _POINTS_BACK.match(offered):
        return _plan([*before, last[: asked[-1].start()]], needs_lead=False)
    return f"{offered[0].upper()}{offered[1:]}." if offered else None


def _plan(paragraphs: list[str], *, needs_lead: bool) -> str | None:
    """The list that the reply ends in, unless it lists work done; or else its last sentences that propose something."""
    lines = [
        line for paragraph in paragraphs for line in paragraph.split("\n") if line.strip(" *_")
    ]
    start = len(lines)
    while start and (_LIST.match(lines[start - 1]) or lines[start - 1].startswith("  ")):
        start -= 1
    if start < len(lines):
        lead = re.split(r"(?<=[.!])\s", lines[start - 1])[-1] if start else ""
        is_plan = _PROPOSES.search(lead) or not (needs_lead or _REPORTS.search(lead))
        return "\n".join(lines[start:]) if is_plan else None
    sentences = re.split(r"(?<=[.!])\s+", lines[-1].strip(" *_")) if lines else []
    proposed = [each for each in sentences if _PROPOSES.search(each) and not _REPORTS.search(each)]
    return " ".join(proposed) or None
