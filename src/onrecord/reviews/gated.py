"""Replies that had been through the gate before they were logged. The mod and `wrap` leave its words in the log.

A log may come from another machine or an earlier release, so those words are all that there is to go by.
"""

from onrecord.gate import notes

_REMARKS = ("onrecord: ", "[onrecord: unchecked.")
_AFTER_THE_LIST = (notes.HAPPENED, "No call is on record", "To see the draft:")
_REPLACED = "onrecord replaced this reply"
_RULE = "---"


def parted(reply: str) -> tuple[str, tuple[str, ...]]:
    """The reply without what the gate added after it; and the gate's objections, if it took words away."""
    if "onrecord" not in reply:
        return reply, ()
    paragraphs = reply.rstrip().split("\n\n")
    whole = len(paragraphs)
    while len(paragraphs) > 1 and paragraphs[-1].startswith(_REMARKS):
        paragraphs.pop()
    words = reply if len(paragraphs) == whole else "\n\n".join(paragraphs)
    while len(paragraphs) > 1 and paragraphs[-1].startswith(_AFTER_THE_LIST):
        paragraphs.pop()
    *before, listing = paragraphs
    title, *objections = listing.split("\n- ")
    if title != notes.NOT_VERIFIED or not before:
        return words, ()
    if before[-1] == _RULE or before[-1].startswith(_REPLACED):
        return words, tuple(objections)
    if before[-2:-1] == [_RULE]:  # in `report` mode, the draft is all there
        return "\n\n".join(before[:-2]), ()
    return words, ()
