"""What a removal or rename left behind.

First find what the change took away: definitions, paths, sections, terms, members of lists. Then search the new tree
once for all of them, and judge each mention. A false finding costs more than a missed one, so what is doubtful is
left out, or cut short (`residue_doubt`).
"""

from msgspec import Struct

from onrecord.witness import (
    residue_definitions,
    residue_lists,
    residue_names,
    residue_options,
    residue_paths,
    residue_sections,
    residue_templates,
    residue_terms,
)
from onrecord.witness.residue_corpus import Corpus, Kind, Residue, Role, is_history
from onrecord.witness.residue_doubt import GUESSED_FLOOD, Evidence, bounded_by_name
from onrecord.witness.syntax import Place
from onrecord.witness.trees import Diff, Tree

__all__ = ["Kind", "Reference", "Residue", "references", "stale_references"]


class Reference(Struct, frozen=True, kw_only=True):
    file: str
    line: int
    text: str  # the line, cut if long
    place: Place  # in a document, COMMENT
    role: Role  # of the file
    defines: bool  # this is where the name is defined


def references(tree: Tree, name: str, *, ignore_case: bool = False) -> tuple[Reference, ...]:
    """Each place where a name stands whole. Changelogs, vendored files and notes on the past are left out."""
    return tuple(
        Reference(
            file=mention.path,
            line=mention.line,
            text=(mention.before + mention.text + mention.after).strip(),
            place=Place.COMMENT if mention.source.role is Role.DOC else mention.place,
            role=mention.source.role,
            defines=any(item.offset == mention.offset for item in mention.source.defined.get(mention.text, ())),
        )
        for mention in Corpus(tree).find(name, ignore_case=ignore_case)
        if not mention.tells_of_the_past
    )


def stale_references(diff: Diff) -> tuple[Residue, ...]:
    """By file and line. One line is reported once for each name."""
    before, after = Corpus(diff.before), Corpus(diff.after)
    paths = residue_paths.gone_paths(diff, before, after)
    sections = list(residue_sections.gone_sections(diff, before, after))
    names = list(residue_definitions.gone_definitions(diff, before, after))
    members = residue_lists.gone_members(diff, before, after, paths)
    tasks = residue_lists.gone_tasks(diff)
    defined = {item.definition.name for item in names}
    terms = [term for term in residue_terms.gone_terms(diff, before) if term.plain or term.old not in defined]
    keywords = list(residue_options.gone_keywords(diff, before, after))
    supplies = residue_templates.gone_supplies(diff, before, after)
    after.expect(
        defined
        | tasks.keys()
        | {keyword.function for keyword in keywords}
        | {supply.name for supply in supplies}
        | residue_paths.path_words(paths)
        | residue_terms.term_words(terms)
        | {member.value for member in members}
        | {phrase for section in sections for phrase in (section.title, section.anchor)}
    )
    exact = [
        *residue_paths.stale_paths(paths, before, after),
        *residue_sections.stale_sections(sections, after),
        *residue_names.stale_names(names, after, Evidence(diff, after)),
        *bounded_by_name(residue_options.stale_keywords(keywords, after)),
        *residue_lists.stale_tasks(tasks, after),
    ]
    inferred = [
        *bounded_by_name(residue_lists.stale_members(members, after), GUESSED_FLOOD),
        *bounded_by_name(residue_terms.stale_terms(terms, diff, after)),
        *bounded_by_name(residue_templates.stale_placeholders(supplies, diff, after)),
    ]
    reported = {(item.file, item.line) for item in exact}
    found: dict[tuple[str, int, str], Residue] = {}
    for item in (*exact, *(item for item in inferred if (item.file, item.line) not in reported)):
        if not is_history(item.file):
            found.setdefault((item.file, item.line, item.name.lower().strip(".()")), item)
    return tuple(found[key] for key in sorted(found))
