"""Running a project's tests, and judging a change by them.

`judge` chooses the runs, `crossing` makes the trees for two of them, and `compare` reads all four. One run goes from
`boxed` or `unboxed` through `probing`, whose `probes/` make each runner write a report for `reports/` to read.
"""

from onrecord.audit.testrun.boxed import run_command
from onrecord.audit.testrun.finding import test_command
from onrecord.audit.testrun.judge import judge_change

__all__ = ["judge_change", "run_command", "test_command"]
