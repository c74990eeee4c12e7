"""Running a project's tests, and judging a change by them."""

from onrecord.audit.testrun.boxed import run_trial
from onrecord.audit.testrun.finding import test_command
from onrecord.audit.testrun.judge import Conditions, judge_change

__all__ = ["Conditions", "judge_change", "run_trial", "test_command"]
