"""What a run's page is made from, whether it is served or shared."""

import msgspec
from msgspec import Struct

from onrecord import verdicts
from onrecord.errors import OnrecordError
from onrecord.node.run_folder import Held, Progress
from onrecord.tools import code, pull_request, show
from onrecord.tools.caller import Caller
from onrecord.tools.show import RunView
from onrecord.turn import Receipt
from onrecord.web import evidence, overview, patch

_LATEST = 3  # calls of a turn in progress that the first screen shows


class UnderWay(Struct, frozen=True):
    """What the ledger does not have yet of a turn in progress. Only a node on this machine shows it."""

    receipts: tuple[Receipt, ...] = ()
    typed: tuple[str, ...] = ()  # in a terminal session


def under_way(caller: Caller, conversation: str) -> UnderWay:
    folder = caller.folder / "node"
    live = [each.id for each in caller.state.open_runs(conversation) if each.started]
    return UnderWay(
        tuple(receipt for name in live for receipt in Progress(folder, name).news()),
        tuple(words.text for name in live for words in Held(folder, name).words()),
    )


def values(caller: Caller, view: RunView, so_far: UnderWay) -> dict[str, object]:
    arriving = so_far.receipts
    known = {receipt.id: receipt for receipt in (*arriving, *view.receipts)}
    order = dict.fromkeys(receipt.id for receipt in (*view.receipts, *arriving))
    claims = [claim for turn in view.turns for claim in turn.gate.claims]
    shown = evidence.receipts(
        [known[name] for name in order], claims, root=str(caller.repo.root) if caller.repo else ""
    )
    turns = [
        (turn, evidence.said(turn.reply, turn.draft, turn.gate.claims, shown, f"t{number}"))
        for number, turn in enumerate(view.turns, 1)
    ]
    changes, problem = _changes(caller, view)
    return {
        "view": view,
        "answers": overview.answers(view),
        "headline": overview.headline(view),
        "requirements": overview.requirements(view),
        "pull_request": pull_request.describe(caller, view) if view.commit else None,
        "live": overview.is_live(view),
        "turns": turns,
        "unanswered": [*_unanswered(caller, view), *so_far.typed],
        "receipts": list(shown.values()),
        "latest": [shown[receipt.id] for receipt in arriving[-_LATEST:]],
        "starts": {
            turn.receipts[0]: number for number, turn in enumerate(view.turns, 1) if turn.receipts
        },
        "patch": changes,
        "patch_problem": problem,
        "heeded": verdicts.heeded(view.verdicts),
        "gaps": list(overview.gaps(view)),
        "record": msgspec.json.format(msgspec.json.encode(view.record)).decode(),
    }


def source(caller: Caller, commit: str | None) -> patch.Source:
    """Reads a file as the commit has it, if this machine has that commit."""
    repo = caller.repo
    if repo is None or commit is None or not commit.isalnum():
        return lambda _: None
    return lambda path: None if "\0" in path else repo.file(commit, path)


def _changes(caller: Caller, view: RunView) -> tuple[patch.Patch, str]:
    """The run's own diff, or the one that it judged; and why there is none, if it cannot be read."""
    judged = caller.state.checkin(view.record.judges or "")
    findings = view.witness.faults if view.witness else ()
    try:
        written = code.patch_of(caller, judged) if judged else show.diff(caller, view.id)
    except OnrecordError as error:
        return patch.annotated("", findings), str(error)
    commit = judged.commit if judged else view.commit or view.base
    return patch.annotated(written.decode(errors="replace"), findings, source(caller, commit)), ""


def _unanswered(caller: Caller, view: RunView) -> list[str]:
    """Requests that have no turn yet, or ended without one."""
    rows = caller.state.turns(view.id)
    answered = {name for row in rows for name in (row.end.run, row.end.heard)}
    records = [run.record for run in caller.state.runs_of(view.id) if run.id not in answered]
    return [
        record.objective if isinstance(record.objective, str) else record.title
        for record in records
        if record.objective and not record.terminal
    ]
