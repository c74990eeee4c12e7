"""A reply as text, with its claims marked. Markdown is tinted and never interpreted: every character stays."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

from onrecord import text

_INLINE = re.compile(r"(`)([^`\n]{1,300})`|(\*\*)([^*\n]{1,300})\*\*")


class Mark(NamedTuple):
    start: int
    end: int
    status: str
    tone: str
    sign: str
    target: str  # the id that it links to


def marked(words: str, marks: Iterable[Mark] = ()) -> Markup:
    """Where marks overlap, the text takes the worst one's tone, and each keeps its own label."""
    groups: list[list[Mark]] = []
    end = 0
    for mark in sorted(mark for mark in marks if 0 <= mark.start < mark.end <= len(words)):
        if mark.start >= end:
            groups.append([])
        groups[-1].append(mark)
        end = max(end, mark.end)
    pieces, at = [], 0
    for group in groups:
        start, end = group[0].start, max(mark.end for mark in group)
        pieces += [_tinted(words[at:start]), _claimed(words[start:end], group)]
        at = end
    return Markup().join([*pieces, _tinted(words[at:])])


def _claimed(words: str, group: list[Mark]) -> Markup:
    worst = min(group, key=lambda mark: ("bad", "doubt", "good").index(mark.tone))
    label = Markup(
        '<a class="tag {0.tone}" href="#{0.target}"><i aria-hidden="true">{0.sign}</i>{0.status}</a>'
    )
    labels = Markup().join(map(label.format, group))
    return Markup('<mark class="{}">{}</mark>{}').format(worst.tone, _tinted(words), labels)


def _tinted(words: str) -> Markup:
    # The pattern runs on escaped text and adds only fixed tags.
    return Markup(_INLINE.sub(_wrapped, str(escape(text.printable(words)))))


def _wrapped(found: re.Match[str]) -> str:
    tag, fence, inner = ("code", found[1], found[2]) if found[1] else ("b", found[3], found[4])
    return f'<{tag}><span class="fence">{fence}</span>{inner}<span class="fence">{fence}</span></{tag}>'
