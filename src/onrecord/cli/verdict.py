"""What a change did to the tests, and the line of advice, on a terminal."""

from onrecord import text
from onrecord.cli.output import Styled, flowing, line, styled, toned
from onrecord.testresults import NOTE, Advice, TestChanges, TestRun

_COLOURS = {"broken": "red", "bent": "red", "fixed": "green"}
_OUTPUT_LINES = 6  # of a failure that no test explains


def print_changes(changes: TestChanges | None, *, most: int | None, indent: str = "    ") -> None:
    """Each test that the change affected, with why it fails. `most` limits each list."""
    if changes is None:
        return
    inner = len(indent) + 2
    for group in changes.groups:
        label = styled(group.label, _COLOURS.get(group.label, "yellow"))
        flowing(label, styled(f"({group.meaning})", dim=True), indent=len(indent))
        for name in group.names[:most]:
            cause = styled(text.one_line(changes.causes.get(name, ""), 120), dim=True)
            flowing(text.one_line(name, 160), cause, indent=inner)
        if most is not None and len(group.names) > most:
            flowing(f"… and {len(group.names) - most:,} more", indent=inner)
    for doubt in changes.doubts:
        flowing(text.one_line(doubt, 400), indent=len(indent))


def print_cause(run: TestRun, changes: TestChanges | None, indent: str = "    ") -> None:
    """What the box noted of a failing run, after the end of its output if no test's own words explain it."""
    if run.result == "pass":
        return
    lines = [each for each in text.without_colour(run.output).splitlines() if each.strip()]
    printed = [each for each in lines if not each.startswith(NOTE)]
    if not (changes and changes.failures_are_explained):
        for each in printed[-_OUTPUT_LINES:]:
            line(styled(indent + text.cut(each.rstrip(), 200), dim=True))
    notes = [each.removeprefix(NOTE) for each in lines if each.startswith(NOTE)]
    for note in notes[-_OUTPUT_LINES:]:
        if not (changes and note in changes.doubts):  # those are printed with the tests
            flowing(text.one_line(note, 400), indent=len(indent))


def print_advice(advice: Advice, *, rest: str = "--json") -> None:
    """One line, with the weightiest reason. `rest` is where the others can be read."""
    first, *others = advice.reasons
    more = styled(f"({len(others)} more in {rest})" if others else "", dim=True)
    value = Styled(f"{toned(advice.value)}.")
    flowing(styled("Advice:", bold=True), value, text.one_line(first, 400), more)
