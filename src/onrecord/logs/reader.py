"""What the readers of all formats share: rows go in one at a time, and finished turns come out.

A turn's reply is the last thing that the agent said, with no call after it; a turn that has none is not given. A
damaged line may have held half of a call; the other half then stands as a receipt that decides nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from onrecord import limits, text
from onrecord.logs import lines
from onrecord.logs.calls import Calls
from onrecord.logs.formats import Log
from onrecord.turn import Receipt, Turn

# A subagent's id -> its receipts, if its log can be found.
Subagents = Callable[[str], Sequence[Receipt] | None]

_ENDING = 200  # characters by which a reply is known
_ASIDES = 30  # the latest of a turn
_SIGNS_OF_A_CALL = (b"tool_use", b"call_id", b"exit_code", b"toolCall", b"callID", b"tool_id")


class Logged(Struct, frozen=True):
    turn: Turn
    line: int  # where the reply is
    when: str = ""  # as the log spells it
    cwd: str | None = None


class Reader:
    agent = ""
    calls: Calls

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        self.subagents = subagents
        self.whole = whole  # all of the log is one turn, as a subagent's is to its parent
        self.session = self.request = self.reply = self.when = ""
        self.cwd: str | None = None
        self.line = self.reply_line = self.count = 0
        self.done: list[Logged] = []
        self.last: Turn | None = None  # the latest turn that ended
        # What the agent has said in this turn -> how many calls it had made by then.
        self.asides: dict[str, int] = {}

    def begin(self, log: Log) -> None:
        """Learn what the log's first row said of it, for a reader that does not look there itself."""

    def take(self, line: bytes) -> None:
        """Take one row. Raises msgspec.ValidationError for a row of another shape."""
        raise NotImplementedError

    def read(
        self, rows: Iterable[bytes], on_damage: Callable[[int, str], None] | None = None
    ) -> Iterator[Logged]:
        """The turns that end in these rows. `close` ends the last."""
        take, done = self.take, self.done
        for line in rows:
            self.line += 1
            try:
                take(line)
            except msgspec.ValidationError:
                self._doubt(line, on_damage)
            except (ValueError, RecursionError):
                self._mend(line, on_damage)
            if done:
                yield from done
                done.clear()

    def say(self, reply: str) -> None:
        self.reply, self.reply_line = text.cut(reply, limits.REPLY), self.line

    def overhear(self, said: str) -> None:
        """Keep words that may not prove to be the reply."""
        self.asides.setdefault(text.cut(said, limits.REPLY), len(self.calls.receipts))
        if len(self.asides) > _ASIDES:
            del self.asides[next(iter(self.asides))]

    def ask_more(self, words: str) -> None:
        """What the user typed while the turn went on."""
        self.request = text.cut(f"{self.request}\n\n{words}".strip(), limits.REQUEST)

    def has_said(self, reply: str) -> bool:
        """Whether the log so far ends with this reply."""
        latest = self.reply or (self.last.reply if self.last and not self.request else "")
        return latest.rstrip().endswith(reply.strip()[-_ENDING:])

    def turn(self) -> Turn:
        name = f"{self.session}:{self.count + 1}" if self.session else str(self.count + 1)
        return self.calls.turn(id=name, agent=self.agent, request=self.request, reply=self.reply)

    def close(self) -> None:
        if self.whole:
            return
        if self.reply.strip():
            self.last = self.turn()
            self.done.append(Logged(self.last, self.reply_line, self.when, self.cwd))
            self.count += 1
        self.calls.next_turn()
        self.request = self.reply = ""
        self.asides = {}

    def adopt(self, subagent: str) -> None:
        receipts = self.subagents(subagent)
        if receipts is None:
            self.calls.complete = False
        else:
            self.calls.adopt(receipts, subagent)

    def _doubt(self, line: bytes, on_damage: Callable[[int, str], None] | None) -> None:
        """Decoding stopped at the first surprise, so the row may be of an unknown kind or not JSON at all."""
        try:
            msgspec.json.decode(line, type=msgspec.Raw)
            if b"tool_result" in line:
                self.calls.lose(certainly=False)
        except (ValueError, RecursionError):
            self._mend(line, on_damage)

    def _mend(self, line: bytes, on_damage: Callable[[int, str], None] | None) -> None:
        if lines.is_blank(line):
            return
        if (mended := lines.mended(line)) is not None:
            try:
                self.take(mended)
            except (ValueError, RecursionError):
                return
        elif line.endswith(b"\n"):
            self.calls.lose(
                certainly=line is lines.TOO_LONG or any(sign in line for sign in _SIGNS_OF_A_CALL)
            )
            if on_damage:
                too_long = f"is over the limit of {limits.LINE // limits.MB} MB"
                on_damage(self.line, too_long if line is lines.TOO_LONG else "is not valid JSON")
