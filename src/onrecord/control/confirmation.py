"""Bare confirmations and refusals, as people type them. One word more makes a fresh instruction."""

import re
import unicodedata

_YES = (
    "y|ye|yes|yea|yeah|yep|yup|ya|aye|ok|okay|k|kk|sure|sure thing|alright|all right|fine|agreed|absolutely|"
    "definitely|certainly|of course|affirmative|approve|approved|confirm|confirmed|lgtm|sounds good|looks good|"
    "go|go ahead|go on|go for it|do|do it|do that|do so|just do it|make it so|lets go|lets do it|lets do that|"
    "begin|start|start it|proceed|continue|carry on|run|run it|execute|launch|launch it|👍|✅"
)
_NO = (
    "n|no|nope|nah|no way|not now|not yet|dont|do not|dont do it|dont do that|do not do it|cancel|cancel it|"
    "cancel that|stop|abort|never mind|nevermind|forget it|skip it|decline|reject|👎"
)
_POLITE = "please|pls|plz|thanks|thank you|thx|ty|now|then|and|great|good|perfect|cool"
_LONGEST = 80


def is_confirmation(text: str) -> bool:
    return "?" not in unicodedata.normalize("NFKC", text[:_LONGEST]) and _made_of(text, _YES)


def is_refusal(text: str) -> bool:
    return _made_of(text, _NO)


def _made_of(text: str, phrases: str) -> bool:
    """Whether the text is one or more of the phrases, with nothing but politeness around them."""
    if len(text) > _LONGEST:
        return False
    plain = re.sub(
        "['’\ufe0f\U0001f3fb-\U0001f3ff]", "", unicodedata.normalize("NFKC", text).casefold()
    )
    words = re.findall(r"\w+|[^\w\s.,!;:…*`\"“”()\-–—。]", plain)
    wanted, polite = set(phrases.split("|")), set(_POLITE.split("|"))
    found = False
    while words:
        starts = (" ".join(words[:length]) for length in (4, 3, 2, 1))
        phrase = next((start for start in starts if start in wanted or start in polite), None)
        if phrase is None:
            return False
        found = found or phrase in wanted
        del words[: phrase.count(" ") + 1]
    return found
