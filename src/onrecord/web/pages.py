"""The served pages. Each takes the caller and the query, reads through the tools, and returns HTML."""

import time
from collections.abc import Mapping, Sequence
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import Struct

from onrecord.control import authority
from onrecord.control.messages import Outcome
from onrecord.control.record import AGENTS
from onrecord.errors import BadInput
from onrecord.node import local
from onrecord.node.run_folder import Progress
from onrecord.tools import reading, show
from onrecord.tools.caller import Caller
from onrecord.turn import Receipt
from onrecord.web import charts, patch, render, run, violations
from onrecord.workflows import chat, loop, sampling

T = TypeVar("T")
ROWS = 50
_LONGEST_SEARCH = 200


class Refusal(Struct, frozen=True, kw_only=True):
    """Why an action had no effect, with what the person had typed."""

    lines: tuple[str, ...]
    form: Mapping[str, str]
    overridable: bool = False


class Visit(Struct, frozen=True, kw_only=True):
    caller: Caller
    path: str
    query: Mapping[str, str]
    name: str = ""  # the run in the path
    refusal: Refusal | None = None

    @property
    def search(self) -> str:
        return self.query.get("q", "")[:_LONGEST_SEARCH].strip()

    def number(self, key: str, least: int) -> int:
        written = self.query.get(key) or str(least)
        if not (
            written.isascii() and written.isdigit() and len(written) < 16 and int(written) >= least
        ):
            raise BadInput(
                f"`{key}` must be a whole number, {least} or more.", "Correct the address."
            )
        return int(written)

    def link(self, **keys: object) -> str:
        query = urlencode(
            {key: value for key, value in {"q": self.search, **keys}.items() if value}
        )
        return f"{self.path}?{query}" if query else self.path

    @property
    def offset(self) -> int:
        return (self.number("page", 1) - 1) * ROWS

    def paged(self, rows: Sequence[T]) -> dict[str, object]:
        """`rows` holds one more than a page if there is another."""
        page = self.number("page", 1)
        newer = self.link(page=page - 1 if page > 2 else None) if page > 1 else None
        return {
            "rows": rows[:ROWS],
            "newer": newer,
            "older": self.link(page=page + 1) if len(rows) > ROWS else None,
        }

    def page(self, template: str, **values: object) -> str:
        project = self.caller.repo.root.name if self.caller.repo else self.caller.folder.name
        return render.page(template, served=True, visit=self, project=project, **values)


def run_list(visit: Visit) -> str:
    caller, front = visit.caller, not (visit.offset or visit.search)
    live = reading.runs(caller, ROWS, live=True) if front else []
    rows = reading.runs(caller, ROWS + 1, visit.offset, visit.search)
    return visit.page(
        "runs.html", live=live, offers=chat.pending(caller) if front else (), **visit.paged(rows)
    )


def one_run(visit: Visit) -> str:
    caller = visit.caller
    view = show.show(caller, visit.name, drafts=True)
    first, summary = reading.find_run(caller, view.id), caller.state.summary(view.id)
    directs = authority.may_direct(caller.user, caller.role, view.sender)
    return visit.page(
        "run.html",
        directs=directs,
        takes_turns=directs and first.takes_turns and first.record.runner in AGENTS,
        applied=bool(
            summary and view.checkin and summary.accepted.get(caller.user) == view.checkin
        ),
        **run.values(caller, view, arriving(caller, view.id)),
    )


def arriving(caller: Caller, conversation: str) -> list[Receipt]:
    """Receipts of a turn in progress. Only a node on this machine shows them before the turn ends."""
    live = [each for each in caller.state.runs_of(conversation) if each.outcome is Outcome.STARTED]
    return [
        receipt for each in live for receipt in Progress(caller.folder / "node", each.id).news()
    ]


def queue(visit: Visit) -> str:
    rows = reading.queue(visit.caller, ROWS + 1, visit.offset, visit.search)
    summaries = filter(None, (visit.caller.state.summary(row.run or "") for row in rows))
    titles = {summary.id: summary.request for summary in summaries}
    return visit.page(
        "queue.html", titles=titles, offers=chat.pending(visit.caller), **visit.paged(rows)
    )


def nodes(visit: Visit) -> str:
    local.settle(visit.caller, announce=True)
    return visit.page("nodes.html", nodes=reading.nodes(visit.caller))


def activity(visit: Visit) -> str:
    before = visit.number("before", 0)
    rows = reading.activity(visit.caller, ROWS + 1, before, search=visit.search)
    older = visit.link(before=rows[ROWS - 1].position) if len(rows) > ROWS else None
    return visit.page(
        "activity.html", rows=rows[:ROWS], newer=visit.link() if before else None, older=older
    )


def violation_list(visit: Visit) -> str:
    rows = violations.latest(visit.caller, ROWS + 1, visit.offset, visit.search)
    tally = None if visit.offset or visit.search else violations.tally(visit.caller, time.time())
    return visit.page("violations.html", tally=tally, **visit.paged(rows))


def loops(visit: Visit) -> str:
    rows = loop.history(visit.caller, visit.offset + ROWS + 1)[visit.offset :]
    return visit.page("loops.html", points=charts.points, **visit.paged(rows))


def sample(visit: Visit) -> str:
    caller, skipped = visit.caller, visit.number("skip", 0)
    drawn = next(iter(sampling.draw(caller, 1, skipped)), None)
    checkin = caller.state.checkin(drawn.checkin) if drawn else None
    source = run.source(caller, checkin.commit if checkin else None)
    shown = patch.annotated(drawn.diff or "", drawn.witness.faults, source) if drawn else None
    return visit.page(
        "sample.html", drawn=drawn, patch=shown, skipped=skipped, drift=sampling.drift(caller)
    )
