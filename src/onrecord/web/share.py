"""Files to pass on. Each is whole in itself, and runs no script. `check_page` needs no ledger."""

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.gate.result import Status
from onrecord.reviews.checked import Checked, Latest, Standing, Totals
from onrecord.web import evidence, render

if TYPE_CHECKING:
    from onrecord.tools.caller import Caller
    from onrecord.tools.show import RunView

_MOST_FAULTS = 500  # turns of each standing that a page lists: the latest
_MOST_TURNS = {Standing.NOTED: 200, Standing.UNCHECKED: 200, Standing.PASSED: 100}
_UNCITED_OUTPUT = 4 * limits.KB
_LATEST_RECEIPTS = 20  # of a logged turn, beside those that its claims cite


def run_page(caller: "Caller", view: "RunView") -> str:
    from onrecord.web import run

    return render.page("run.html", served=False, **run.values(caller, view, run.UnderWay()))


def run_markdown(view: "RunView") -> str:
    from onrecord.web import markdown

    return markdown.run(view)


def check_page(results: Iterable[Checked]) -> str:
    totals, paths = Totals(), set()
    groups = {standing: Latest(_MOST_TURNS.get(standing, _MOST_FAULTS)) for standing in Standing}
    for result in results:
        totals.add(result)
        paths.add(result.path)
        groups[result.standing].add(_for_the_page(result))
    room = 4 * limits.PAGE_OUTPUT // max(sum(map(len, groups.values())), 1)
    numbers = count(1)
    return render.page(
        "check.html",
        served=False,
        groups={
            standing: [_logged(each, f"t{next(numbers)}", room) for each in group]
            for standing, group in groups.items()
        },
        totals=totals,
        logs=len(paths),
        statuses=list(Status),
        Standing=Standing,
    )


def _for_the_page(result: Checked) -> Checked:
    """With its latest receipts and those that anything cites, and outputs no longer than a page shows."""
    turn = result.turn
    cited = {name for claim in result.judgement.claims for name in claim.receipts}
    cited.update(result.explaining())
    wanted = cited | {receipt.id for receipt in turn.receipts[-_LATEST_RECEIPTS:]}
    kept = tuple(
        replace(receipt, output=text.cut(receipt.output, _UNCITED_OUTPUT))
        if receipt.id not in cited
        else receipt
        for receipt in (*turn.earlier, *turn.receipts)
        if receipt.id in wanted
    )
    whole = all(receipt.id in wanted for receipt in turn.receipts)
    return replace(result, turn=replace(turn, receipts=kept, earlier=(), complete=whole))


def _logged(result: Checked, prefix: str, room: int) -> dict[str, object]:
    turn, claims = result.turn, result.judgement.claims
    shown = evidence.receipts(turn.receipts, claims, prefix=prefix, room=room)
    return {
        "result": result,
        "anchor": prefix,
        "said": evidence.said(result.judgement.reply, turn.reply, claims, shown, prefix),
        "tally": evidence.tally(claims),
        "receipts": shown,
        "fewer": not turn.complete,
    }
