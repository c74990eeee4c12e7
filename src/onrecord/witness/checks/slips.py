"""Slips that only warn: the change shows what was meant, and the words give a value, a list of names or an "all"."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onrecord.patterns import Pattern, holds_word, singular, stems
from onrecord.residue.corpus import Corpus
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line
from onrecord.witness import quantities
from onrecord.witness.case import Case, changed_text, shares, significant
from onrecord.witness.checks.framing import pieces_of
from onrecord.witness.evidence import SEARCHED, shown
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.amending import values_in
from onrecord.witness.reading.cues import EVERY, KEEPS_OLD, REMOVES, RESERVES
from onrecord.witness.reading.names import KINDS, as_name
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.report import Section

_TOKEN = Pattern(r"#?\w+(?:\.\d+|-\w+)*|\s+|.")
_LITERAL = Pattern(r"\d[\w.]*|#[0-9a-f]{3,8}")
_PHRASES = Pattern(r", | and ")
_INEXACT = Pattern(
    r"\b(?:by|half(?! an?)|double|triple|twice|times|least|most|between|add|more|less|extra|another|bit|pick|tried"
    r"|(?:long|short|bigg|small|high)er|raise(?!.* to ))\b|\dx\b|[$£€]"
)
_COUNTED = Pattern(r"\b(?:issue|ticket|line|step|last|return|had|with|the) #?\d|\b(?:one|ago)\b")
_BARE = 2  # words of a phrase that is little more than its value: "no, 60 then"
_COUNT = 3  # words after a count: "12 rows per page"
_CHOICE = Pattern(r"\b(?:or|whichever|like|e\.g|etc|instead|rather|maybe|branch)\b")
_SMALL = 60  # changed lines; in a larger change, likenesses arise by chance
_FILES = 50  # searched for a leftover


class _Edit(NamedTuple):
    path: str
    line: Line
    old: str  # the part of the line that went
    new: str


class _Said(NamedTuple):
    clause: Clause
    phrase: str
    value: str


def check_slips(clauses: Sequence[Clause], case: Case) -> None:
    files = [file for file in case.files() if not roles.is_foreign(file.path)]
    if not clauses or sum(len(file.added) + len(file.removed) for file in files) > _SMALL:
        return
    edits = [edit for file in files for edit in _edits(file)]
    if not any(_INEXACT.search(clause.text) for clause in clauses):
        _check_values([said for clause in clauses for said in _values(clause)], edits, case)
    reserving = [c.text for c in case.spoken if RESERVES.search(c.text) or KEEPS_OLD.search(c.text)]
    if any("only" in text or not case.layout.mentioned(text) for text in reserving):
        return  # an exception was made, and there is no telling for what
    _check_listed(clauses, files, case)
    for clause in (clause for clause in clauses if clause.index not in case.compared):
        for name in sorted(_retired(clause, edits, files, case)):
            _check_leftovers(clause, name, case.layout.mentioned(" , ".join(reserving)), case)


def _edits(file: FileDiff) -> Iterator[_Edit]:
    for piece in (piece for hunk in file.hunks for piece in pieces_of(hunk)):
        if len(piece.removed) == len(piece.added) == 1:
            old, new = (_TOKEN.all(line.text[:SEARCHED]) for line in piece.removed + piece.added)
            for end in (0, -1):
                while old and new and old[end] == new[end]:
                    del old[end], new[end]
            yield _Edit(file.path, piece.added[0], "".join(old), "".join(new))


def _check_values(said: list[_Said], edits: list[_Edit], case: Case) -> None:
    """Only a number or a colour changed on a line, and not to one that was said of it."""
    swaps = [edit for edit in edits if all(map(_LITERAL.fullmatch, (edit.old, edit.new)))]
    for edit in (edit for edit in swaps if not roles.is_test(edit.path)):
        line, before = edit.line.text, edit.line.text.replace(edit.new, edit.old)
        alike = [each for each in said if each.value.startswith("#") == edit.new.startswith("#")]
        new = [each for each in alike if not quantities.holds(before, each.value)]
        key = significant(f"{edit.path} {line.replace(edit.new, ' ')}")
        meant = [each for each in new if shares(significant(spell(each.phrase)), key)]
        # A lone digit with no word of the setting is mostly an option that was chosen.
        if new and (meant or len(new[-1].value) > 1) and len({swap.new for swap in swaps}) == 1:
            last = [each for each in new if each.clause is new[-1].clause]  # it may be a correction
            meant = last if len(last[0].clause.text.split()) <= _BARE else meant + last
        if meant and not any(quantities.holds(line, each.value) for each in meant):
            message = f"{meant[0].value} was said; the change has `{shown(line)}`."
            case.find(Section.CONTENT, meant[0].clause, edit.path, edit.line.number, message)


def _values(clause: Clause) -> Iterator[_Said]:
    for phrase in _PHRASES.split(clause.text):
        for value in values_in(phrase):
            after = phrase.partition(value)[2].split()
            has_unit = any(
                map(quantities.is_unit, after[:1])
            )  # then it is listed with its unit too
            stands_out = not has_unit and len(after) <= (_COUNT if value.isdigit() else _BARE)
            is_literal = quantities.amount(value) or _LITERAL.fullmatch(value)
            if is_literal and stands_out and not _COUNTED.search(phrase):
                yield _Said(clause, phrase, value)


def _check_listed(clauses: Sequence[Clause], files: list[FileDiff], case: Case) -> None:
    """Of the names in one turn, the change brings in some, and another is nowhere."""
    changed = stems("\n".join(f"{file.path} {changed_text(file)}" for file in files))
    turn = [clause for clause in clauses if clause.turn == clauses[-1].turn and not clause.negative]
    if any(_CHOICE.search(clause.text) for clause in turn):
        return
    named = {
        name: clause
        for clause in turn
        for token in clause.text.split()
        if (name := as_name(token.partition("=")[0].replace('"', "`")))
    }
    listed = [name for name in named if _is_item(name, named[name])]
    new = [name for name in named if not case.before.search([name])]
    for names in (new, listed):
        absent = [name for name in names if not stems(name) <= changed]
        if absent and 2 * len(absent) <= len(names):
            message = f"`{absent[0]}` was named with others, and the change has only those."
            case.find(Section.SCOPE, named[absent[0]], None, None, message)
            return


def _is_item(name: str, clause: Clause) -> bool:
    before, _, after = spell(clause.text).replace("`", "").partition(name)
    return before.endswith((", ", " and ")) or after.startswith((",", " and "))


def _retired(clause: Clause, edits: list[_Edit], files: list[FileDiff], case: Case) -> set[str]:
    """What the user spoke of and the change replaced or took out, if it was to go everywhere or is now undefined."""
    said = spell(clause.text)
    spoken = " ".join(spell(each.text) for each in case.spoken if each.turn <= clause.turn)
    names = {edit.old for edit in edits if holds_word(said, edit.new) and edit.old[1:].strip()}
    names = {name for name in names if holds_word(spoken, name)}
    if REMOVES.search(clause.text) and not clause.negative:
        gone = significant(" ".join(line.text for file in files for line in file.removed))
        gone -= stems(" ".join(line.text for file in files for line in file.added))
        nouns = map(singular, _TOKEN.all((spoken if "it" in said.split() else said).lower()))
        names.update([noun for noun in nouns if noun in gone - KINDS - v.EDITING][:1])
    if EVERY.search(clause.sentence):
        return names
    mentions = (mention for name in names for mention in Corpus(case.before).find(name))
    return {m.text for m in mentions if m.defines and m.line in case.removed_lines(m.path)}


def _check_leftovers(said: Clause, name: str, spared: frozenset[str], case: Case) -> None:
    _, places, _ = case.layout.locate(said.text, "in inside under from of on for")
    for path in case.after.search([name], ignore_case=name.islower())[:_FILES]:
        is_outside = places and not any(path in place.near for place in places)
        if is_outside or path in spared or roles.is_history(path) or roles.is_foreign(path):
            continue
        for number, line in enumerate(case.lines(path)[1], 1):
            has_it = holds_word(line, name) or (name.isalpha() and name in stems(line[:SEARCHED]))
            if has_it and number not in case.added_lines(path):
                case.find(Section.SCOPE, said, path, number, f"`{name}` is still here.")
