"""TAP, as tape, bats and others print it. It is read from the command's output when no runner left a report."""

import re

from onrecord import text
from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState

_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)
_RESULT = re.compile(r"^(not )?ok \d{1,9}\b(?: -)? ?(.*)$", re.MULTILINE)
_DIRECTIVE = re.compile(r"(?:^| )# *(?:(skip|todo)\b|time=)", re.IGNORECASE)


def read(output: str) -> RunnerReport | None:
    """None unless the plan counts every result, and each has a name of its own."""
    output = text.without_colour(output).replace("\r\n", "\n")
    results = _RESULT.findall(output)
    if not results or sum(map(int, _PLAN.findall(output))) != len(results):
        return None
    report = RunnerReport()
    for failed, description in results:
        directive = _DIRECTIVE.search(description)
        name = description[: directive.start()].strip() if directive else description.strip()
        if not name or name in report.cases:
            return None
        if directive and directive[1]:
            report.add(name, TestOutcome(TestState.SKIPPED))
        else:
            report.add(name, TestOutcome(TestState.FAILED if failed else TestState.PASSED))
    return report
