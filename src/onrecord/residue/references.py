"""What a removal or rename left behind.

First find what the change took away: definitions, paths, sections, terms, members of lists. Then search the new tree
once for all of them, and judge each mention. A false finding costs more than a missed one, so what is doubtful is
left out, cut short (`doubt`), or marked as not sure.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

from onrecord.residue import definitions, lists, names, options, paths, sections, templates, terms
from onrecord.residue.corpus import Corpus, FileRole, Residue, ResidueKind, is_history
from onrecord.residue.doubt import GUESSED_FLOOD, NewText, bounded_by_name
from onrecord.trees.diff import Diff, Tree
from onrecord.trees.syntax import Region

__all__ = ["Reference", "Residue", "ResidueKind", "references", "stale_references"]

_DATED = re.compile(r"\b20\d\d-\d\d-\d\d")  # a plan or a note, which was true on its day


class Reference(Struct, frozen=True, kw_only=True):
    file: str
    line: int
    text: str  # the line, cut if long
    place: Region  # in a document, COMMENT
    role: FileRole  # of the file
    defines: bool  # this is where the name is defined


def references(tree: Tree, name: str, *, ignore_case: bool = False) -> tuple[Reference, ...]:
    """Each place where a name stands whole. Changelogs, vendored files and notes on the past are left out."""
    return tuple(
        Reference(
            file=mention.path,
            line=mention.line,
            text=(mention.before + mention.text + mention.after).strip(),
            place=Region.COMMENT if mention.source.role is FileRole.DOC else mention.place,
            role=mention.source.role,
            defines=mention.defines,
        )
        for mention in Corpus(tree).find(name, ignore_case=ignore_case)
        if not mention.tells_of_the_past
    )


def stale_references(diff: Diff) -> tuple[Residue, ...]:
    """By file and line. One line is reported once for each name."""
    before, after = Corpus(diff.before), Corpus(diff.after)
    gone_paths = paths.gone_paths(diff, before, after)
    gone_sections = list(sections.gone_sections(diff, before, after))
    gone_names = list(definitions.gone_definitions(diff, before, after))
    members = lists.gone_members(diff, before, after, gone_paths)
    tasks = lists.gone_tasks(diff)
    defined = {item.definition.name for item in gone_names}
    gone_terms = [
        term for term in terms.gone_terms(diff, before) if term.plain or term.old not in defined
    ]
    keywords = list(options.gone_keywords(diff, before, after))
    supplies = templates.gone_supplies(diff, before, after)
    after.expect(
        defined
        | tasks.keys()
        | {keyword.function for keyword in keywords}
        | {supply.name for supply in supplies}
        | paths.path_words(gone_paths)
        | terms.term_words(gone_terms)
        | {member.value for member in members}
        | {phrase for section in gone_sections for phrase in (section.title, section.anchor)}
    )
    exact = [
        *paths.stale_paths(gone_paths, before, after),
        *sections.stale_sections(gone_sections, after),
        *names.stale_names(gone_names, after, NewText(diff, after)),
        *bounded_by_name(options.stale_keywords(keywords, after)),
        *lists.stale_tasks(tasks, after),
    ]
    inferred = [
        *bounded_by_name(lists.stale_members(members, after), GUESSED_FLOOD),
        *bounded_by_name(terms.stale_terms(gone_terms, diff, after)),
        *bounded_by_name(templates.stale_placeholders(supplies, diff, after)),
    ]
    reported = {(item.file, item.line) for item in exact}
    found: dict[tuple[str, int, str], Residue] = {}
    guesses = [
        replace(item, sure=False) for item in inferred if (item.file, item.line) not in reported
    ]
    for item in (*exact, *guesses):
        if _DATED.search(item.file):
            item = replace(item, sure=False)
        if not is_history(item.file):
            found.setdefault((item.file, item.line, item.name.lower().strip(".()")), item)
    return tuple(found[key] for key in sorted(found))
