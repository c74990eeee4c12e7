"""The calls of one conversation, as they start and end.

Receipts keep the order in which their calls started, since that is what says whether an edit outdates a test. A result
that arrives in a later turn brings its receipt into that turn, unless a file was edited in between. Memory is bounded,
however long the conversation.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.turn import Kind, Receipt, Source, State, Turn

# The arguments with which a tool reads only part of a file.
RANGE_ARGUMENTS = ("offset", "limit", "view_range", "start_line", "end_line")
_ARGUMENTS = 2000  # characters kept of the input of a tool that is not known
_BRIEF = 2 * limits.KB  # of each output, once a turn has printed limits.TURN_OUTPUT


class Calls:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.complete = True  # False when a call of this turn may have left no receipt
        self.earlier_complete = True
        # This turn has news from a notice or a summary, which no receipt holds.
        self.unprompted = False
        self._current: dict[str, Receipt] = {}
        self._earlier: dict[str, Receipt] = {}
        self._printed = 0

    @property
    def receipts(self) -> tuple[Receipt, ...]:
        """This turn's, so far."""
        return tuple(self._current.values())

    def get(self, call: str) -> Receipt | None:
        return self._current.get(call) or self._earlier.get(call)

    def put(self, receipt: Receipt) -> Receipt:
        """Add a receipt, or update the one that has its id."""
        size = max(len(receipt.output), len(receipt.command or ""))
        if size > _BRIEF:
            room = limits.OUTPUT if self._printed < limits.TURN_OUTPUT else _BRIEF
            self._printed += min(size, room)
            if size > room:
                command = receipt.command and text.cut(receipt.command, room)
                receipt = replace(receipt, command=command, output=text.cut(receipt.output, room))
        if receipt.id in self._earlier:
            if self._edited_after(receipt.id):
                self._earlier[receipt.id] = receipt
                return receipt
            del self._earlier[receipt.id]
        self._current[receipt.id] = receipt
        if len(self._current) > limits.RECEIPTS:
            self._current = dict(list(self._current.items())[limits.RECEIPTS // 10 :])
            self.complete = False
        return receipt

    def drop(self, call: str) -> None:
        self._current.pop(call, None)
        self._earlier.pop(call, None)

    def lose(self, *, certainly: bool) -> None:
        """A row could not be read. It may have been the result of the latest call."""
        self.complete &= not certainly
        latest = next(reversed(self._current.values()), None)
        if latest and latest.state is State.RUNNING and not latest.output:
            self.put(replace(latest, state=State.UNKNOWN))

    def orphan(self, call: str, output: str) -> None:
        """A result whose call was never seen."""
        self.complete = False
        self.put(
            Receipt(
                id=call, kind=Kind.SHELL, state=State.UNKNOWN, source=self.source, output=output
            )
        )

    def adopt(self, receipts: Iterable[Receipt], subagent: str) -> None:
        """Take in a subagent's receipts. Those already here stay where they are."""
        for receipt in receipts:
            if self.get(receipt.id) is None:
                self.put(replace(receipt, subagent=receipt.subagent or subagent))

    def turn(self, **words: Any) -> Turn:
        """The turn so far, with the given id, agent, request and reply."""
        return Turn(
            receipts=tuple(self._current.values()),
            earlier=tuple(self._earlier.values()),
            complete=self.complete,
            earlier_complete=self.earlier_complete,
            unprompted=self.unprompted,
            **words,
        )

    def next_turn(self) -> None:
        self._earlier.update(self._current)
        self.earlier_complete &= self.complete
        if len(self._earlier) > limits.EARLIER:
            self._earlier = dict(list(self._earlier.items())[-limits.EARLIER :])
            self.earlier_complete = False
        self._current, self.complete, self._printed = {}, True, 0
        self.unprompted = False

    def _edited_after(self, call: str) -> bool:
        for receipt in (*reversed(self._current.values()), *reversed(self._earlier.values())):
            if receipt.id == call:
                break
            if receipt.changed or receipt.kind in (Kind.EDIT, Kind.WRITE):
                return True
        return False


def word(value: object) -> str | None:
    """A value that should be text, if it is."""
    return value if isinstance(value, str) else None


def mapping(value: object) -> dict[str, Any]:
    """A value that should be an object, or an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    """The objects in a value that should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def whole_number(value: object) -> int | None:
    """An exit code, also where a converter made it `1.0` or `"1"`."""
    if type(value) is int or value is None:
        return value
    digits = str(value).removesuffix(".0")
    return int(digits) if len(digits) < 12 and digits.removeprefix("-").isdecimal() else None


def text_of(content: object) -> str:
    """The text in a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (word(block.get("text")) for block in mappings(content))))


def arguments_text(arguments: object) -> str:
    """The input of a tool that is not known, as its receipt's command."""
    return (word(arguments) or msgspec.json.encode(arguments).decode())[:_ARGUMENTS]
