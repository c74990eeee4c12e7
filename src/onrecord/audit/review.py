"""The witness's calls to its model. A call that fails is reported, and never raised."""

import math
import time
from collections.abc import Sequence

from msgspec.structs import replace

from onrecord import limits
from onrecord.agents.question import OnCall
from onrecord.audit import model as models
from onrecord.config import WitnessSettings
from onrecord.errors import OnrecordError
from onrecord.trees.diff import Diff
from onrecord.witness.model.prompt import INSTRUCTIONS, SECOND_LOOK, Testimony
from onrecord.witness.model.review import Review
from onrecord.witness.report import Report, Scope, UserTurn
from onrecord.witness.verdict import Examined


def with_model(
    turns: Sequence[UserTurn],
    diff: Diff,
    by_rules: Examined,
    settings: WitnessSettings,
    scope: Scope,
    on_call: OnCall | None,
    wall: float | None,
) -> Report:
    chosen = models.chosen(settings.runner, settings.model)
    assert chosen
    command = settings.command if chosen.runner == "acp" else ()
    review = Review(turns, diff, by_rules, scope)
    ends = time.monotonic() + wall if wall else math.inf

    def ask(instructions: str, question: str) -> tuple[Testimony, int]:
        seconds = min(limits.WITNESS_CALL, max(ends - time.monotonic(), 1))
        model = replace(chosen, wall=math.ceil(seconds), command=command)
        answer = models.ask(model, instructions, question, Testimony, on_call)
        return answer.value, answer.tokens

    try:
        for question in review.questions():
            review.hear(*ask(INSTRUCTIONS, question))
        if second := review.second_question():
            review.hear_again(*ask(SECOND_LOOK, second))
    except OnrecordError as error:
        review.fail(str(error))
    return review.report(str(chosen))
