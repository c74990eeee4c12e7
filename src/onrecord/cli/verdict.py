"""What a change did to the tests, and the line of advice, on a terminal."""

from onrecord import text
from onrecord.cli.output import line, styled, toned
from onrecord.testresults import NOTE, Advice, TestChanges, TestRun

_COLOURS = {"broken": "red", "bent": "red", "fixed": "green"}
_LABEL_WIDTH = 13
_OUTPUT_LINES = 6  # of a failure that no test explains


def print_changes(changes: TestChanges | None, *, most: int | None, indent: str = "    ") -> None:
    """Each test that the change affected, with why it fails. `most` limits each list."""
    if changes is None:
        return
    for group in changes.groups:
        label = styled(group.label.ljust(_LABEL_WIDTH), _COLOURS.get(group.label, "yellow"))
        for name in group.names[:most]:
            cause = styled(text.one_line(changes.causes.get(name, ""), 120), dim=True)
            line(styled(indent[1:]), label, text.one_line(name, 160), cause)
        if most is not None and len(group.names) > most:
            line(styled(indent[1:]), label, f"… and {len(group.names) - most:,} more")
    for doubt in changes.doubts:
        line(indent + text.one_line(doubt, 400))


def print_cause(run: TestRun, changes: TestChanges | None, indent: str = "    ") -> None:
    """What the box noted of a failing run, after the end of its output if no test's own words explain it."""
    if run.result == "pass":
        return
    lines = [each for each in text.without_colour(run.output).splitlines() if each.strip()]
    printed = [each for each in lines if not each.startswith(NOTE)]
    if not (changes and changes.failures_are_explained):
        for each in printed[-_OUTPUT_LINES:]:
            line(styled(indent + text.cut(each.rstrip(), 200), dim=True))
    for each in [each for each in lines if each.startswith(NOTE)][-_OUTPUT_LINES:]:
        line(indent + text.one_line(each.removeprefix(NOTE), 400))


def print_advice(advice: Advice) -> None:
    """One line, whatever the number of reasons."""
    reasons = advice.reasons
    more = styled(f"({len(reasons) - 1} more in --json)" if len(reasons) > 1 else "", dim=True)
    line(styled("Advice:", bold=True), toned(advice.value), text.one_line(reasons[0], 400), more)
