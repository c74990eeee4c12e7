"""The gate and the witness, for people who build their own agents. See docs/api.md.

These names are public and stay. Every module of this package is internal.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onrecord.api import check_change, check_reply
    from onrecord.errors import OnrecordError
    from onrecord.gate.result import Claim, Judgement
    from onrecord.turn import Receipt
    from onrecord.witness.report import Finding, Report

__all__ = [
    "Claim",
    "Finding",
    "Judgement",
    "OnrecordError",
    "Receipt",
    "Report",
    "check_change",
    "check_reply",
]


def __getattr__(name: str) -> object:
    """Hooks import this package on every reply, so it loads nothing until asked."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from onrecord import api

    return getattr(api, name)
