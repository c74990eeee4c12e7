"""Replies that the gate objected to, as the model wrote them."""

import time
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import project
from onrecord.errors import BadInput
from onrecord.gate.result import Claim
from onrecord.hooks import store

COMMAND = "onrecord hooks draft"


class Draft(Struct, frozen=True, kw_only=True):
    when: str
    agent: str
    session: str
    cwd: str
    draft: str
    claims: tuple[Claim, ...]


def keep(session: store.Session, draft: str, claims: tuple[Claim, ...]) -> None:
    kept = Draft(
        when=store.now(),
        agent=session.agent,
        session=session.id,
        cwd=str(session.cwd),
        draft=draft,
        claims=claims,
    )
    store.write(store.folder("drafts") / f"{time.time_ns():020}.json", msgspec.json.encode(kept))


def last(folder: Path) -> Draft:
    """The latest draft from the folder's project; if it has none, the latest of all."""
    root = project.root(folder)
    latest = None
    for path in sorted(store.folder("drafts").glob("[0-9]*.json"), reverse=True):
        if draft := store.load(path, Draft):
            if Path(draft.cwd).is_relative_to(root):
                return draft
            latest = latest or draft
    if latest is None:
        raise BadInput(
            "No reply has been replaced yet, so there is no draft.",
            "`onrecord doctor` tests the hooks.",
        )
    return latest
