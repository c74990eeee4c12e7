"""Checking a whole copy of the ledger against its seals, trusting nothing that was checked before.

Only the hub can find a sender changed in SQL, a missing key or an unfinished push; a clone keeps the true sender
anyway. A plain `fossil clone` has no list of checked seals, so it cannot show a rollback. A shunned item keeps its
position and is reported from then on. An item that is missing and not shunned stops reading.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from onrecord.errors import Unavailable
from onrecord.ledger import redactions, seals
from onrecord.ledger.chain import Link
from onrecord.ledger.repository import Repository
from onrecord.ledger.seals import Seal
from onrecord.text import one_line

_SENDER = "SELECT login FROM blob JOIN rcvfrom USING (rcvid) JOIN user USING (uid) WHERE uuid = ?"
_STUCK = """
    SELECT hash, sender, (SELECT uuid FROM blob WHERE rid = needs) FROM fx_waiting
    JOIN blob b ON b.uuid = hash JOIN rcvfrom r USING (rcvid)
    WHERE needs > 0 AND r.mtime < julianday('now', '-10 minutes') AND hash NOT IN (SELECT uuid FROM shun)"""


def all_seals(repository: Repository, project_code: str) -> dict[str, Seal]:
    """Every seal that the hub signed, found by looking at every blob."""
    return dict(_signed(repository, project_code))


def has_seal(repository: Repository, project_code: str) -> bool:
    return any(_signed(repository, project_code))


def _signed(repository: Repository, project_code: str) -> Iterator[tuple[str, Seal]]:
    return seals.Checker(project_code, repository.content).among(
        repository.starting_with(seals.MARK)
    )


def tip(found: dict[str, Seal]) -> str | None:
    """The last seal. After a fork there are several, and the hub's own is the one that it made last."""
    ends = found.keys() - {seal.previous for seal in found.values()}
    return max(ends, key=lambda hash_: (found[hash_].time, found[hash_].last), default=None)


def problems(path: Path, project_code: str, head: Link) -> list[str]:
    repository = Repository(path, read_only=True)
    try:
        with repository.transaction(write=False):
            found = all_seals(repository, project_code)
            return [*_chain_problems(repository, found, head), *_entry_problems(repository, found)]
    finally:
        repository.close()


def redactions_in(path: Path, project_code: str) -> list[seals.Redaction]:
    """As the seals give them, whatever the copy has noted."""
    with closing(Repository(path, read_only=True)) as repository:
        return redactions.among(all_seals(repository, project_code).values())


def hub_problems(repository: Repository, key: Path, project_code: str) -> list[str]:
    found = [
        f"Artifact {hash_} from {one_line(sender)} is not sealed: it waits for {needs}, which was never sent. "
        "Finish that sync, or shun one of the two."
        for hash_, sender, needs in repository.query(_STUCK)
    ]
    try:
        seals.Key.read(key, project_code)
    except Unavailable as error:
        found.append(error.cause)
    return found


def _chain_problems(repository: Repository, found: dict[str, Seal], head: Link) -> Iterator[str]:
    if not found:
        yield "No seal in this file is signed by the key that its project code names."
    last = repository.value("SELECT seal FROM fx_cursor") if _is_hub(repository) else head.hash
    if head.hash and (head.hash not in found or (last in found and found[last].last < head.last)):
        yield f"The ledger was rolled back: it has lost the seal of position {head.last}, which this machine has seen."
    if last != head.hash and last not in found:
        yield f"The chain is broken: its last seal, {last}, is missing or was altered."
    for hash_, seal in sorted(found.items(), key=lambda pair: pair[1].first):
        if repository.is_shunned(hash_):
            yield f"Seal {hash_} is shunned, so no new clone can read the ledger."
        if seal.previous and seal.previous not in found:
            yield f"The chain is broken before position {seal.first}: seal {seal.previous} is missing or was altered."
        elif seal.first != (found[seal.previous].last if seal.previous else 0) + 1:
            yield f"The chain is broken at position {seal.first}: seal {hash_} does not follow on from the one before."
    for first, count in sorted(Counter(seal.first for seal in found.values()).items()):
        if count > 1:
            yield f"The chain is forked: {count} seals start at position {first}."


def _entry_problems(repository: Repository, found: dict[str, Seal]) -> Iterator[str]:
    knows_senders = _is_hub(repository)
    sealed = redactions.among(found.values())
    redacted = {name for each in sealed for name in each.stand_ins}
    if any(each not in sealed for each in redactions.noted(repository)):
        yield "This copy applies a redaction that no seal orders."
    if redactions.is_unfinished(repository):
        yield "A redaction was interrupted, and its text may remain. Run `onrecord redact` again."
    for seal in sorted(found.values(), key=lambda seal: seal.first):
        for position, entry in seal.positions():
            if entry.hash in redacted:
                continue
            if problem := _entry_problem(repository, entry, knows_senders):
                yield f"Artifact {entry.hash}, sealed at position {position} from {one_line(entry.sender)}, {problem}."


def _entry_problem(
    repository: Repository, entry: seals.SealEntry, knows_senders: bool
) -> str | None:
    if repository.is_shunned(entry.hash):
        return "is shunned"
    if repository.content(entry.hash) is None:
        return "was altered" if repository.has(entry.hash) else "was removed"
    if knows_senders:
        sender = repository.value(_SENDER, entry.hash) or "nobody"
        if sender != entry.sender:
            return f"has had its sender changed to {one_line(sender)}"
    return None


def _is_hub(repository: Repository) -> bool:
    """Or a file copy of one. A clone made over HTTP has no record of senders but the seals."""
    return bool(repository.query("SELECT 1 FROM sqlite_master WHERE name = 'fx_cursor'"))
