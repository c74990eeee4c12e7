"""The front model's one tool, for the length of one turn.

Every instruction comes here, whether the model called the tool or the user confirmed an offer, and each is acted on
once. The receipts are this code's own account. What the agent program says of its calls plays no part.
"""

import threading
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.control import offers
from onrecord.control import record as records
from onrecord.control.messages import Template
from onrecord.control.offers import AlreadyUsed, Meaning, Ruling
from onrecord.control.state import short
from onrecord.errors import BadInput, Denied, OnrecordError
from onrecord.tools.keys import refuse_keys
from onrecord.turn import Kind, Receipt, Source, State

DESCRIPTION = (
    "Hand one task to a worker, a coding agent with a copy of the project. "
    "The system shows it to the owner, and starts it when they confirm."
)
_OFFERED = "Nothing has started. The system will show this to the owner as an offer. Do not call again; reply briefly."
_REFUSED = "Nothing has started: the owner has just refused this."
_TOO_MANY = f"Nothing has started: one turn starts at most {limits.CHAT_RUNS} runs."


class Dispatch(Struct):
    instruction: Annotated[
        str,
        Meta(
            description="The whole task, with the owner's limits. The worker does not see this conversation."
        ),
    ]


def started(instruction: str, run: str) -> Receipt:
    said = f"Run {short(run)} has started. It has no result yet. Do not dispatch it again."
    return replace(_denied(instruction, said), id=short(run), state=State.RUNNING, ok=None)


class Dispatcher:
    def __init__(
        self, meaning: Meaning, template: Template | None, start: Callable[[str], str]
    ) -> None:
        """`start` sends an instruction's record and gives the run's id, or raises why it cannot."""
        self.meaning, self.template, self.start = meaning, template, start
        self.runs: list[str] = []
        self.denials: list[OnrecordError] = []
        self.proposed: str | None = None
        self.authorised = False
        self._receipts: list[Receipt] = []
        self._lock = threading.Lock()  # an agent program may call in parallel

    @property
    def receipts(self) -> tuple[Receipt, ...]:
        """Starts last, so that an offer made beside one does not read as its denial."""
        return tuple(sorted(self._receipts, key=lambda receipt: receipt.state is State.RUNNING))

    def call(self, given: Dispatch) -> str:
        instruction = text.well_formed(given.instruction).strip()
        records.check_request(instruction)
        refuse_keys(instruction)
        if len(instruction) > limits.OFFER_TEXT:
            raise BadInput(
                f"The instruction is over {limits.OFFER_TEXT:,} characters.", "Shorten it."
            )
        return self.dispatch(instruction).output

    def dispatch(self, instruction: str) -> Receipt:
        with self._lock:
            same = (it for it in self._receipts if offers.is_same(it.command or "", instruction))
            known = next(same, None)
            receipt = known or self._act(instruction)
            if receipt.output == _OFFERED:
                self.proposed = instruction
            if not known:
                self._receipts.append(
                    replace(receipt, id=receipt.id or f"d{len(self._receipts) + 1}")
                )
            return receipt

    def _act(self, instruction: str) -> Receipt:
        ruling = offers.rule(instruction, self.meaning, self.template)
        if ruling is not Ruling.START:
            return _denied(instruction, _OFFERED if ruling is Ruling.OFFER else _REFUSED)
        if len(self.runs) >= limits.CHAT_RUNS:
            return _denied(instruction, _TOO_MANY)
        try:
            self.runs.append(self.start(instruction))
        except OnrecordError as error:
            self.authorised |= isinstance(error, AlreadyUsed) or not isinstance(error, Denied)
            self.denials.append(error)
            return _denied(instruction, f"Nothing has started in this turn. {error}")
        self.authorised = True
        return started(instruction, self.runs[-1])


def _denied(instruction: str, said: str) -> Receipt:
    receipt = Receipt(
        id="",
        kind=Kind.DISPATCH,
        state=State.DENIED,
        source=Source.OBSERVED,
        tool="dispatch",
        ok=False,
    )
    return replace(receipt, command=instruction, output=said)
