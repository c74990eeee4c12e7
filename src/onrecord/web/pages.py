"""The served pages. Each takes the caller and the query, reads through the tools, and returns HTML."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import Struct

from onrecord.errors import BadInput, CheckFailed, OnrecordError
from onrecord.node import local
from onrecord.tools import reading, show
from onrecord.tools.caller import Caller
from onrecord.tools.create import MASKED_WARNING
from onrecord.web import charts, controls, patch, render, run, violations
from onrecord.workflows import accept, chat, loop, sampling
from onrecord.workflows.accept.next_steps import Conflicted

T = TypeVar("T")
ROWS = 50
_LONGEST_SEARCH = 200
_MOST_DIGITS = 15  # so that a number stays within SQLite's integers


class Refusal(Struct, frozen=True, kw_only=True):
    """Why an action had no effect, with what the person had typed."""

    error: OnrecordError
    form: Mapping[str, str]

    @property
    def is_conflict(self) -> bool:
        return isinstance(self.error, Conflicted)

    @property
    def can_be_overridden(self) -> bool:
        return isinstance(self.error, CheckFailed) and self.form.get("action") == "accept"

    @property
    def cause(self) -> str:
        """The question about an override gives the objections."""
        return "It was not accepted." if self.can_be_overridden else self.error.cause

    @property
    def next_step(self) -> str:
        """Left out where the page has a button for it."""
        return "" if self.is_conflict or self.can_be_overridden else self.error.next_step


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
        is_number = written.isascii() and written.isdigit() and len(written) <= _MOST_DIGITS
        if not is_number or int(written) < least:
            raise BadInput(
                f"`{key}` must be a whole number, {least} or more.", "Correct the address."
            )
        return int(written)

    def link(self, **keys: object) -> str:
        wanted = {"q": self.search, **keys}
        query = urlencode({key: value for key, value in wanted.items() if value})
        return f"{self.path}?{query}" if query else self.path

    @property
    def offset(self) -> int:
        return (self.number("page", 1) - 1) * ROWS

    def paged(self, rows: Sequence[T]) -> dict[str, object]:
        """`rows` holds one more than a page if there is another."""
        page = self.number("page", 1)
        newer = None
        if page > 1:
            newer = self.link() if page == 2 else self.link(page=page - 1)
        older = self.link(page=page + 1) if len(rows) > ROWS else None
        return {"rows": rows[:ROWS], "newer": newer, "older": older}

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
    asked = visit.query.get("confirm")
    if visit.refusal and visit.refusal.can_be_overridden:
        asked = "accept"
    can, foreseen = controls.of(caller, view), None
    if asked == "accept" and not can.accept:
        with suppress(OnrecordError):  # accepting says what is wrong
            foreseen = accept.foresee(caller, view)
    return visit.page(
        "run.html",
        can=can,
        foreseen=foreseen,
        asked=asked,
        warning=MASKED_WARNING if "masked" in visit.query else "",
        **run.values(caller, view, run.under_way(caller, view.id)),
    )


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
    drawn: sampling.Sample | None
    if named := visit.query.get("verdict"):
        drawn = sampling.find(caller, named)
    else:
        drawn = next(iter(sampling.draw(caller, 1, skipped)), None)
    checkin = caller.state.checkin(drawn.checkin) if drawn else None
    source = run.source(caller, checkin.commit if checkin else None)
    shown = patch.annotated(drawn.diff or "", drawn.witness.faults, source) if drawn else None
    return visit.page(
        "sample.html",
        drawn=drawn,
        given=sampling.own_answer(caller, drawn.id) if drawn else None,
        patch=shown,
        skipped=skipped,
        drift=sampling.drift(caller),
    )
