"""One way of saying each thing: no politeness, no abbreviations, and every "do not" alike."""

from onrecord.patterns import Pattern, words
from onrecord.witness.reading import vocabulary as v

_OPENING = Pattern(
    r"(?:(?:can|could|would|will) (?:you|we)|(?:i|we)(?:'d| would)? (?:want|need|like)(?: you)? to|let's|need to"
    r"|we (?:agreed|decided) to|remember that"
    r"|you(?:'ll| will)? (?:need to|have to|should|must)(?! not)|we should(?! not)|go ahead and"
    r"|(?:do not forget|remember|be sure"
    r"|make sure|time) to|make sure(?: that)?(?: you)?|while you(?:'re| are) (?:at it|there|in there),?|for now,?"
    r"|on second thoughts?,?|whatever you do,?|you(?: can| may|'re allowed to| are allowed to|'re| are)(?= only)"
    r"|remember,?"
    r"|(?:important|note|nb|todo|task|ps|goal|request|one (?:more )?thing"
    r"|(?:\w+ ){0,2}(?:rules?|constraints?|reminder|caveat|condition)(?: for \w+)?):) ",
    "you we want need like let ahead forget remember sure time now thought :",
)
_FORBIDDING = Pattern(
    r"(?:(?:you|we) (?:must|should|may|can|shall) not|you(?:'re| are) not (?:allowed |supposed )?to"
    r"|(?:try |be careful )?not to"
    r"|(?:i|we) do not want(?: you)? to|(?:i'd|i would) (?:rather|prefer) you (?:did not|didn't|not|do not)"
    r"|refrain from|we do not(?= (?:touch|edit|modify) )"
    r"|under no circumstances(?: should you)?|do not ever|(?:without|avoid|no)(?= \w+ing\b)) ",
    "not refrain circumstances without avoid no stop",
)
_PLACE_FIRST = Pattern(
    r"(?:in |(?P<file>\S+[./]\S*|`\S+`|readme|makefile)(?::| [-–]) )(?P<rest>.+)"
)
_CLOSINGS = words("please pls plz thanks thx asap ty")
_OPENINGS = 12  # polite words and phrases taken off the start of a clause
_PLACE_WORDS = 5
_RELATIVE = Pattern(r"( (?:that|which|so) .*)", "that which so")


def spelt(word: str) -> str:
    return v.SPELLINGS.get(word.lower(), word)


def plain(piece: str) -> str:
    tokens = [_unstressed(token) for token in piece.strip().rstrip(".!?;:, ").split()]
    text = " ".join(map(spelt, filter(None, tokens)))
    text = text.rstrip(".!?") if text.count("(") >= text.count(")") else text.rstrip(".!?)")
    for _ in range(_OPENINGS):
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
    while text.rpartition(" ")[2].lower() in _CLOSINGS:
        text = text.rpartition(" ")[0].rstrip(", ")
    head, space, rest = text.partition(" ")
    if head.lower() in ("do", "just", "only"):
        text = (
            head.lower() + space + (f"not {rest[4:]}" if rest.lower().startswith("not ") else rest)
        )
    text = text.replace("only allowed to ", "only ", 1)
    return text.removeprefix("just ") if text.startswith("just do not ") else text


def _place_last(text: str) -> str:
    """ "In a.py, rename x" and "a.py: rename x" read as "rename x in a.py"."""
    found = _PLACE_FIRST.fullmatch(text)
    if not found:
        return text
    tokens = found["rest"].split()
    for at in range(0 if found["file"] else 1, min(len(tokens), _PLACE_WORDS)):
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
    if (
        "*" not in token
        or token.startswith(("*.", "**/"))
        or "/*" in token
        or "_*" in token
        or ".*." in token
    ):
        return token
    if "**" in token:
        return token.replace("**", "")
    return token.strip("*") if token[0] == token[-1] else token
