"""Check-ins and their tags. A check-in waits in the queue until a later one, or a decision, takes its place."""

import re

from msgspec.structs import replace

from onrecord import text
from onrecord.control.fold.entry import Folding
from onrecord.control.state import CheckInKind, CheckInRow, ControlState, short
from onrecord.ledger.arrivals import CheckIn, Role, Tags
from onrecord.ledger.verdict import AUDITED, CI, Verdict

_LONGEST_VERDICT, _LONGEST_COMMENT, _LONGEST_EVENT = 200, 2000, 400  # characters
_TAGS_SHOWN = 5  # in an event
_MOST_FILES = 2  # of a check-in that holds a commit, besides its parts
_BUNDLE = re.compile(r"onrecord-commits/([0-9a-f]{40,64})\.bundle")
_PARTS = re.compile(r"onrecord-commits/[0-9a-f]{40,64}\.parts")
_PATCH = re.compile(r"onrecord-commits/([0-9a-f]{40,64})\.\.([0-9a-f]{40,64})\.patch")


def check_in(entry: Folding, checkin: CheckIn) -> None:
    state = entry.state
    parent = state.checkin(checkin.parents[0]) if checkin.parents else None
    run = state.live_run_of(entry.sender) if entry.role is Role.AGENT else None
    row = CheckInRow(
        hash=entry.arrival.hash,
        position=entry.arrival.position,
        time=entry.time,
        sender=entry.sender,
        kind=CheckInKind.PLAIN,
        branch=checkin.branch or (parent.branch if parent else "trunk"),
        comment=text.cut(checkin.comment, _LONGEST_COMMENT),
        parent=checkin.parents[0] if checkin.parents else None,
        run=run.conversation if run else None,
        waiting=bool(checkin.files),
    )
    names = list(checkin.files)
    if entry.arrival.format >= 2:
        names = [name for name in names if not _PARTS.fullmatch(name)]
    if len(names) > _MOST_FILES:
        names = []
    if patch := next(filter(None, map(_PATCH.fullmatch, names)), None):
        row.kind, row.base, row.commit = CheckInKind.COMMIT, patch[1], patch[2]
        row.waiting = row.base != row.commit
    elif len(names) == 1 and (bundle := _BUNDLE.fullmatch(names[0])):
        row.kind, row.commit, row.waiting = CheckInKind.BASE, bundle[1], False
    state.save_checkin(row)
    if parent and (parent.branch, parent.run, parent.sender) == (row.branch, row.run, row.sender):
        close(state, parent.hash)
    if checkin.files or parent:  # not the empty one that Fossil begins with
        entry.log("check-in" if row.waiting else "stored", f"{row.branch}: {row.comment}", run)


def tags(entry: Folding, item: Tags) -> None:
    for tag in item.tags:
        if tag.name in (CI, AUDITED) and tag.operation != "-":  # nothing is retracted
            given = Verdict(
                tag.name, text.cut(tag.value, _LONGEST_VERDICT), entry.sender, entry.role
            )
            entry.state.add_verdict(tag.target, entry.arrival.position, given)
    said = ", ".join(
        f"{tag.name}={tag.value} on {short(tag.target)}" for tag in item.tags[:_TAGS_SHOWN]
    )
    target = entry.state.checkin(item.tags[0].target) if item.tags else None
    entry.log(
        "tag", text.cut(said, _LONGEST_EVENT), entry.state.run(target.run or "") if target else None
    )


def close(state: ControlState, name: str | None) -> None:
    if row := state.checkin(name or ""):
        state.save_checkin(replace(row, waiting=False))
