"""Turn in, claims out. Deterministic, with no I/O beyond loading its own weights.

reader/    the request and the reply, as a Reading. Nothing after it sees their words
case       the receipts, as commands/evidence reads them, and whether their record is complete
rules/     a finding for each claim; `amiss` adds the failures that the reply passes over
decide     strikes out what is sure, and notes what is doubtful, in the words of `template` and `notes`
settle     in a run, lets the fresh tests decide what was left open
"""

from typing import TYPE_CHECKING

from onrecord.gate.result import Claim, GateVerdict, Judgement, Status

if TYPE_CHECKING:
    from onrecord.gate.decide import judge

__all__ = ["Claim", "GateVerdict", "Judgement", "Status", "judge"]


def __getattr__(name: str) -> object:
    if name != "judge":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from onrecord.gate.decide import judge

    return judge
