"""The log of what the gate did: each reply that it replaced, noted or failed to check, as the model wrote it.

An entry holds enough of its turn to be judged again. The oldest entries make way for new ones.
"""

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, project, text
from onrecord.errors import BadInput
from onrecord.gate.result import Claim, Failure, GateVerdict, Judgement
from onrecord.hooks import store
from onrecord.turn import Kind, Receipt, Turn

COMMAND = "onrecord hooks draft"
MOST_ENTRIES = 500
MOST_BYTES = 50 * limits.MB
_MOST_CALLS = 1000  # of one turn: the latest
_REQUEST = 8 * limits.KB
_SHARED = 32 * limits.KB  # between the outputs of a turn's calls; masking more would slow the hook
_CITED = 4 * limits.KB  # of a call that decided something
_LEAST_OUTPUT = 120
_LEAST_COMMAND = 400
_CONTENTS = (Kind.READ, Kind.EDIT, Kind.WRITE)  # their outputs are a project's files


class Treatment(StrEnum):
    REPLACED = "replaced"
    FLAGGED = "flagged"  # a claim was unbacked, and the reader got the whole reply and a list
    NOTED = "noted"
    UNCHECKED = "unchecked"  # the gate itself failed, and the note says why


class Draft(Struct, frozen=True, kw_only=True):
    id: str = ""  # from the name of its file
    when: str
    agent: str
    session: str
    cwd: str
    action: Treatment = Treatment.REPLACED
    request: str = ""
    draft: str
    claims: tuple[Claim, ...] = ()
    passed_over: tuple[Failure, ...] = ()
    asides: tuple[Claim, ...] = ()  # unbacked claims made between the turn's calls
    note: str | None = None
    reader: str = ""


class KeptDraft(Draft, frozen=True, kw_only=True):
    turn: Turn | None = None  # its calls; the words are above

    def whole_turn(self) -> Turn:
        """An entry of the first release, or of a failure, has no calls."""
        calls = self.turn or Turn(complete=False)
        return replace(calls, id=self.id, request=self.request, reply=self.draft)


def objections(claims: Iterable[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.noted or claim.status.unbacked]


def keep(
    session: store.HookSession,
    turn: Turn,
    judgement: Judgement,
    asides: Sequence[Claim],
    *,
    shown_whole: bool,
) -> None:
    """Log a judgement, if it says anything. Raises OSError only if a replaced draft would be lost."""
    action = Treatment.NOTED
    if judgement.verdict is GateVerdict.REPLACED:
        action = Treatment.FLAGGED if shown_whole else Treatment.REPLACED
    elif not (judgement.note or asides):
        return
    points: list[Claim | Failure] = [*judgement.claims, *judgement.passed_over, *asides]
    entry = replace(
        _entry(session, action, turn.reply, judgement.note),
        request=text.cut(turn.request, _REQUEST),
        claims=judgement.claims,
        passed_over=judgement.passed_over,
        asides=tuple(asides),
        reader=judgement.reader,
        turn=_calls_of(turn, {name for each in points for name in each.receipts}),
    )
    try:
        _write(entry)
    except OSError:
        if action is Treatment.REPLACED:
            raise


def keep_unchecked(session: store.HookSession, draft: str, why: str) -> None:
    _write(_entry(session, Treatment.UNCHECKED, text.cut(draft, limits.REPLY), why))


def newest_first(folder: Path | None = None) -> Iterator[Draft]:
    for path in map(Path, _files(folder or store.folder("drafts"))):
        if draft := store.load(path, Draft):
            yield _as_read(draft, path)


def of_project(drafts: Iterable[Draft], folder: Path) -> Iterator[Draft]:
    root = project.root(folder)
    return (draft for draft in drafts if Path(draft.cwd).is_relative_to(root))


def find(name: str | None, folder: Path) -> tuple[Draft, KeptDraft]:
    """The entry whose id starts so. With no name, the gate's last objection: in the folder's project, if it has one."""
    known = list(newest_first())
    if name is None:
        objected = [draft for draft in known if draft.action is not Treatment.UNCHECKED]
        found = [*of_project(objected, folder), *objected][:1]
        if not found:
            raise BadInput(
                "No reply has been replaced yet, so there is no draft.",
                "`onrecord doctor` tests the hooks.",
            )
    else:
        found = [draft for draft in known if draft.id.startswith(name.strip().lower())]
    if len(found) == 1:
        for path in map(Path, _files(store.folder("drafts"))):
            if _id_of(path) == found[0].id and (entry := store.load(path, KeptDraft)):
                return found[0], replace(entry, id=found[0].id)
    how_many = "More than one" if len(found) > 1 else "No"
    raise BadInput(
        f"{how_many} entry of the log starts with {text.one_line(name or '', 40)!r}.",
        "`onrecord hooks log --all-projects` lists the ids.",
    )


def _entry(
    session: store.HookSession, action: Treatment, draft: str, note: str | None
) -> KeptDraft:
    return KeptDraft(
        when=store.now(),
        agent=session.agent,
        session=session.id,
        cwd=str(session.cwd),
        action=action,
        draft=draft,
        note=note,
    )


def _calls_of(turn: Turn, cited: set[str]) -> Turn:
    receipts = turn.receipts[-_MOST_CALLS:]
    share = min(_SHARED // (len(receipts) + 1), _CITED)
    numbers = count(1)

    def short(receipt: Receipt, room: int) -> Receipt:
        name, output = receipt.id, receipt.output
        if name in cited:
            room = _CITED
        else:
            name = f"c{next(numbers)}"  # a long id takes time to tell from a token
            output = "" if receipt.kind in _CONTENTS and receipt.ok else output
        command = receipt.command and text.cut(receipt.command, max(room, _LEAST_COMMAND))
        output = text.cut(output, max(room, _LEAST_OUTPUT))
        return replace(receipt, id=name, command=command, output=output)

    return replace(
        turn,
        request="",
        reply="",
        receipts=tuple(short(receipt, share) for receipt in receipts),
        earlier=tuple(short(receipt, 0) for receipt in turn.earlier),
        complete=turn.complete and len(receipts) == len(turn.receipts),
    )


def _write(entry: KeptDraft) -> None:
    folder = store.folder("drafts")
    store.write(folder / f"{time.time_ns():020}.json", store.masked(entry))
    size = 0
    for place, file in enumerate(_files(folder)):
        with suppress(OSError):  # another hook may be pruning too
            size += file.stat().st_size
            if place and (place >= MOST_ENTRIES or size > MOST_BYTES):
                Path(file).unlink()


def _files(folder: Path) -> list[os.DirEntry[str]]:
    """Newest first."""
    if not folder.is_dir():
        return []
    with os.scandir(folder) as files:
        ours = [file for file in files if file.name.removesuffix(".json").isdigit()]
    return sorted(ours, key=lambda file: file.name, reverse=True)


def _id_of(path: Path) -> str:
    return f"{zlib.crc32(path.name.encode()):08x}"


def _as_read(draft: Draft, path: Path) -> Draft:
    """With its id, and its claims where masking left them."""

    def placed(claim: Claim) -> Claim:
        start = draft.draft.find(claim.text)
        if start < 0 or draft.draft[claim.start : claim.end] == claim.text:
            return claim
        return replace(claim, start=start, end=start + len(claim.text))

    return replace(draft, id=_id_of(path), claims=tuple(map(placed, draft.claims)))
