"""Whether a name is really gone, and how much a doubtful one may say.

A program can define a name in more ways than any list holds, so nothing here asks how. It asks what the author did.
Whoever writes a name again, or leaves dozens of its uses untouched, most likely knows that it is still there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from onrecord.residue.corpus import Corpus, FileRole, Mention, Residue, distinctive, holds, is_aside
from onrecord.residue.definitions import Gone
from onrecord.trees.diff import Diff
from onrecord.trees.syntax import Region, outline
from onrecord.trees.syntax.imports import module_name

FLOOD = 20  # findings from one cause
GUESSED_FLOOD = 10  # where the removal itself was inferred
_SAMPLES = 2  # of a flood, each in another file
_DEFINING = re.compile(
    r"\s*(export |pub |async |declare )*(def|class|function|fn|func|interface|struct|type|enum) $"
)


class NewText:
    """What the change itself wrote."""

    def __init__(self, diff: Diff, after: Corpus) -> None:
        self._diff, self._after = diff, after
        self._added: dict[str, frozenset[int]] = {}

    def wrote(self, mention: Mention) -> bool:
        if mention.path not in self._added:
            self._added[mention.path] = frozenset(
                line.number for line in self._diff.added(mention.path)
            )
        return mention.line in self._added[mention.path]

    def unimported(self, mention: Mention, module: str) -> bool:
        """Its file took the name from that module before the change."""
        file = self._diff.files.get(mention.path)
        imports = outline(file.old_path, file.old_text).imports if file and file.old_text else ()
        return any(
            mention.text in item.bound and holds(item.module, module)
            for item in imports
            if item.names
        )

    def lives_on(self, gone: Gone, mentions: Sequence[Mention], stale: Sequence[Mention]) -> bool:
        """`stale` are the mentions that would be reported."""
        own = [mention for mention in mentions if mention.source.role is FileRole.CODE]
        if any(self._offers(mention, gone) for mention in own):
            return True
        uses = {
            (mention.path, mention.line)
            for mention in stale
            if mention.in_code and self.wrote(mention)
        }
        return (len(uses) > 2 and not gone.successor) or self._forwards(gone, own)

    def _offers(self, mention: Mention, gone: Gone) -> bool:
        """It stands where a definition could: newly written, and not as a plain use."""
        at_home = mention.path == gone.home
        if mention.place is Region.STRING and not mention.quoted:
            # Generated code, or code that was misread.
            return at_home and bool(_DEFINING.fullmatch(mention.before))
        if mention.quoted and mention.place is Region.STRING:
            listed = any(
                item.name == "__all__" for item in mention.source.outline.enclosing(mention.line)
            )
            # As in `NEW = "OLD"`.
            is_value = gone.definition.kind in ("member", "variable") and bool(gone.successor)
            telling = at_home or (distinctive(mention.text) and not is_aside(mention.path))
            return telling and not listed and not is_value and self.wrote(mention)
        plain_use = (
            mention.after.startswith(("(", ".", "[", "::"))
            or gone.successor
            or mention.qualifier in ("self", "this")
        )
        if at_home and mention.in_code and not plain_use and self.wrote(mention):
            exports = any(word in mention.before for word in ("exports", "export "))
            return not (exports and self._only_listed(mention, gone))
        return False

    def _only_listed(self, mention: Mention, gone: Gone) -> bool:
        """A list of exports that had the name was rewritten, and has it still."""
        start = mention.before.partition("{")[0]
        return any(
            line.text.startswith(start) and holds(line.text, mention.text)
            for line in self._diff.removed(mention.path)
        )

    def _forwards(self, gone: Gone, own: Sequence[Mention]) -> bool:
        """The definition moved, and its old file now takes in the new one as a whole."""
        home = self._after.source(gone.home) if gone.home else None
        if not home or gone.definition.owner:
            return False
        modules = {
            module_name(m.path) for m in own if m.path != gone.home and m.text in m.source.defined
        }
        by_name = {
            word
            for item in home.outline.imports
            if item.names
            for word in re.findall(r"\w+", item.module)
        }
        code = home.outline.code.split("\n") if modules - by_name else []
        written = (
            "\n".join(code[line.number - 1] for line in self._diff.added(home.path)) if code else ""
        )
        return any(holds(written, module) for module in modules - by_name)


def bounded(found: Sequence[Residue], most: int = FLOOD) -> Iterator[Residue]:
    """Findings with one doubtful cause. A flood of them is cut to samples, which say how many they stand for."""
    if len(found) <= most:
        yield from found
        return
    firsts = {item.file: item for item in reversed(found)}
    note = f"It is one of {len(found):,} such lines, so many that this may still exist in a way that was not read."
    for path in sorted(firsts, key=lambda path: (is_aside(path), path))[:_SAMPLES]:
        yield replace(firsts[path], message=f"{firsts[path].message} {note}")


def bounded_by_name(found: Iterator[Residue], most: int = FLOOD) -> Iterator[Residue]:
    by_name = defaultdict(list)
    for item in found:
        by_name[item.name].append(item)
    for items in by_name.values():
        yield from bounded(items, most)
