"""Loop: boxed runs, judged in code, until the tests pass or a number is good enough.

`definition` is what the user approves, `measure` reads a trial's output, `rule` decides a round, `store` keeps the
state in the ledger, and `rounds` drives it all.
"""

from onrecord.workflows.loop.store import LoopView, RoundView, history

__all__ = ["LoopView", "RoundView", "history"]
