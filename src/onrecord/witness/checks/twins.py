"""§1: an "all of them" whose members cannot be listed from the words. The change itself shows what one looks like."""

from onrecord.patterns import holds_word
from onrecord.trees import roles
from onrecord.witness.case import Case, shares, significant
from onrecord.witness.evidence import added_code, removed_code
from onrecord.witness.reading.prose import spell
from onrecord.witness.requirements import Every

_SHORTEST = 7  # characters of a line that says enough to have twins
_FILES = 200


def check_twins(ask: Every, case: Case) -> bool:
    """A line like one that was changed for this request had to change too. False if no line shows the way."""
    said = significant(spell(ask.said.sentence)) - (
        significant(ask.place.label) if ask.place else set()
    )
    files = [
        file
        for file in case.files(ask.place.paths if ask.place else None)
        if _is_in_reach(file.path, ask)
    ]
    old = {
        text: (file.path, hunk.at)
        for file in files[:_FILES]
        for hunk in file.hunks[:_FILES]
        if len(hunk.removed) == len(hunk.added) == 1
        and len(text := hunk.removed[0].text.strip()) >= _SHORTEST
        and shares(said, significant(f"{text} {hunk.added[0].text}"[:800]))
    }
    gone = any(holds_word(line.text, ask.name) for file in files for line in removed_code(file))
    name = ask.name if ask.members == "lines" and gone else ""
    if name and any(holds_word(line.text, name) for file in files for line in added_code(file)):
        name = ""
    if not (old or name) or any(word not in case.after.entries for word in ask.spared):
        return False
    for path, number in old.values():
        case.land(ask.said, path, number, None)
    kinds = {roles.extension(file.path) for file in files}
    paths = [
        path
        for path in case.after.search([*old, name])
        if _is_in_reach(path, ask) and roles.extension(path) in kinds
    ]
    for path in paths[:_FILES]:
        for number, line in enumerate(case.lines(path)[0], 1):
            if (line.strip() in old or holds_word(line, name)) and number not in case.added_lines(
                path
            ):
                case.land(
                    ask.said,
                    path,
                    number,
                    f"This is still `{line.strip()[:80]}`, which was changed elsewhere.",
                )
    case.compare(ask.said, "whether lines like the changed ones were left")
    return True


def _is_in_reach(path: str, ask: Every) -> bool:
    if ask.place:
        return path in ask.place.paths and path not in ask.spared
    return not (
        roles.is_test(path)
        or roles.is_foreign(path)
        or roles.is_history(path)
        or path in ask.spared
    )
