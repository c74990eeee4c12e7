"""Files of plain turns, one a line."""

import msgspec
from msgspec.structs import replace

from onrecord.logs.calls import Calls
from onrecord.logs.reader import Logged, Reader, Subagents
from onrecord.logs.turn_rows import turn_from
from onrecord.turn import Source


class Plain(Reader):
    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = Calls(Source.LOG)

    def take(self, line: bytes) -> None:
        row = msgspec.json.decode(line)
        if isinstance(row, dict) and row.keys() & {"reply", "calls"}:
            turn = turn_from(row)
            self.count += 1
            self.done.append(
                Logged(turn if turn.id else replace(turn, id=str(self.count)), self.line)
            )
