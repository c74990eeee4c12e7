"""The user's words, as they are given to `witness` and `inspect`."""

from collections.abc import Sequence

from onrecord import limits, text
from onrecord.errors import BadInput
from onrecord.witness.report import UserTurn


def user_turns(given: Sequence[str]) -> list[UserTurn]:
    if any(len(turn) > limits.REQUEST for turn in given):
        raise BadInput(
            f"A turn is over the limit of {limits.REQUEST // limits.MB} MB.",
            "Give the request alone.",
        )
    return [UserTurn(text.well_formed(turn)) for turn in given]
