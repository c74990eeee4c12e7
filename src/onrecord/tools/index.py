"""The cache of the ledger's meaning: control state and verdicts, caught up from a cursor. Deleting it loses nothing."""

import os
import sqlite3
import threading
from pathlib import Path

from onrecord.control import tables
from onrecord.control.state import ControlState
from onrecord.errors import Unavailable
from onrecord.ledger.base import Ledger

VERSION = 3  # of the tables; a new one means a new file, built afresh
_BATCH = 2000


class Index:
    def __init__(self, ledger: Ledger, folder: Path) -> None:
        self.ledger = ledger
        self.path = folder / f"index-{VERSION}-{ledger.project_code[:10]}.sqlite"
        self._writing = threading.Lock()
        self._local = threading.local()
        self._seen = -1

    @property
    def state(self) -> ControlState:
        """This thread's own view, so that it never sees another's half-applied arrival."""
        if not hasattr(self._local, "state"):
            try:
                self._local.state = self._connect()
            except sqlite3.Error as error:
                raise self._explain(error) from None
        found: ControlState = self._local.state
        return found

    def catch_up(self) -> int:
        """Apply what has been sealed since the last call. Returns the position reached."""
        head = self.ledger.head()
        if head != self._seen:
            with self._writing:
                try:
                    self._forget_redacted()
                    while self.state.position() != (head := self.ledger.head()):
                        self._advance()
                except sqlite3.Error as error:
                    raise self._explain(error) from None
                self._seen = head
        return head

    def _forget_redacted(self) -> None:
        """After a redaction, start again from the stand-ins, in a file that keeps nothing of the old rows."""
        state, known = self.state, self.ledger.redactions()
        if len(known) == state.redactions():
            return
        from onrecord.tools import traces

        traces.remove(self.path.parent, (run for each in known for run in each.related), self.path)
        with state.writing():
            state.clear()
            # In one transaction, or others would read half a state.
            while state.position() != self.ledger.head():
                self._take_batch(state)
        if state.compact():
            state.note_redactions(len(known))

    def _advance(self) -> None:
        with self.state.writing():
            self._take_batch(self.state)

    def _take_batch(self, state: ControlState) -> None:
        from onrecord.control import fold

        cursor, reached = state.position(), self.ledger.head()
        if cursor > reached:  # the ledger was restored from a backup
            state.clear()
            return
        for number, arrival in enumerate(self.ledger.read(cursor), 1):
            fold.apply(state, arrival)
            if number == _BATCH:  # let other processes in
                reached = arrival.position
                break
            reached = max(reached, arrival.position)
        state.move_to(reached)

    def _connect(self) -> ControlState:
        if not self.path.exists():
            self._create()
        return ControlState.open(self.path)

    def _create(self) -> None:
        draft = self.path.with_suffix(f".{os.urandom(4).hex()}.new")
        try:
            tables.create(draft)
            os.link(draft, self.path)
        except FileExistsError:
            pass  # another process made it first
        finally:
            draft.unlink(missing_ok=True)

    def _explain(self, error: sqlite3.Error) -> Unavailable:
        if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return Unavailable(
                f"The disk that holds {self.path.parent} is full or failing.", "Free some space."
            )
        return Unavailable(
            f"The index cannot be used: {error}.",
            f"Delete {self.path}; it is rebuilt from the ledger.",
        )
