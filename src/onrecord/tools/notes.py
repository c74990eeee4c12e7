"""Reading what workflows keep in the ledger as notes."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from onrecord import text
from onrecord.control.state import NoteRow
from onrecord.errors import BadInput

T = TypeVar("T")


def bodies(rows: Iterable[NoteRow], kind: type[T]) -> Iterator[tuple[NoteRow, T]]:
    """The notes that have this shape. Anyone can send one that does not."""
    for row in rows:
        try:
            yield row, msgspec.convert(row.body, kind)
        except msgspec.ValidationError:
            continue


def by_prefix(named: Iterable[tuple[str, T]], prefix: str, what: str, lister: str) -> T:
    """The one thing whose id begins so. `lister` is the command that shows the ids."""
    start = prefix.strip().lower()
    found = [each for name, each in named if start and name.startswith(start)]
    if len(found) != 1:
        cause = f"More than one {what} begins with" if found else f"There is no {what}"
        raise BadInput(f"{cause} {text.one_line(prefix, 70)!r}.", f"`{lister}` lists them.")
    return found[0]
