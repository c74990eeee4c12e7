"""Taking sealed artifacts out of a copy of the ledger.

A redaction is part of a seal, so only the hub can order one and every copy learns of it. It names a stand-in for each
artifact, which readers get in its place, under the old name, position and sender.
"""

from collections.abc import Iterable

import msgspec

from onrecord.ledger import files, fossil
from onrecord.ledger.repository import Repository
from onrecord.ledger.seals import Redaction, Seal

_NOTED = "onrecord-redactions"  # a setting: the JSON of those that this copy knows
_ERASED = "onrecord-erased"  # a setting: how many of them have left no trace in the file


def among(found: Iterable[Seal]) -> list[Redaction]:
    ordered = sorted(found, key=lambda seal: seal.first)
    return [seal.redaction for seal in ordered if isinstance(seal.redaction, Redaction)]


def noted(repository: Repository) -> list[Redaction]:
    return msgspec.json.decode(repository.setting(_NOTED) or "[]", type=list[Redaction])


def note(repository: Repository, redaction: Redaction) -> None:
    """Hide its artifacts from readers, and keep anyone from sending them again. The caller holds a transaction."""
    known = noted(repository)
    if redaction not in known:
        repository.set(_NOTED, msgspec.json.encode([*known, redaction]).decode())
    for hash_ in redaction.stand_ins:
        repository.query(
            "INSERT OR IGNORE INTO shun VALUES (?, strftime('%s', 'now'), 'redacted')", hash_
        )


def is_unfinished(repository: Repository) -> bool:
    return len(noted(repository)) > int(repository.setting(_ERASED) or 0)


def erase(repository: Repository) -> None:
    """Remove the bytes of what was noted: from Fossil's tables, the free pages and the write-ahead log."""
    if not is_unfinished(repository):
        return
    count, folder = len(noted(repository)), repository.path.parent
    # Fossil drops what is shunned, and makes its timeline, tickets and deltas anew from the rest.
    with fossil.start(folder, "rebuild", "--noverify", repository.path) as process:
        if said := fossil.complaint(process):
            raise files.trouble(folder, said)
    repository.query("VACUUM")
    if repository.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise files.trouble(folder, "database is locked")
    repository.set(_ERASED, count)
