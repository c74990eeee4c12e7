"""Turn in, claims out. No I/O and no model.

A reply is cut into sentences (prose) and read for claims (claims). Receipts are read for what they did (evidence).
Each claim goes to the rule for its topic (rules), and the reader's text is made from the findings (template).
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
