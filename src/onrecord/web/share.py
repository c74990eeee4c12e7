"""Files to pass on. Each is whole in itself, and runs no script. `check_page` needs no ledger."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from onrecord import limits
from onrecord.gate.result import GateVerdict, Status
from onrecord.web import evidence, render

if TYPE_CHECKING:
    from onrecord.reviews.check import Checked
    from onrecord.tools.caller import Caller
    from onrecord.tools.show import RunView

_MOST_TURNS = {GateVerdict.REPLACED: 1000, GateVerdict.UNCHECKED: 200, GateVerdict.PASS: 200}
_LATEST_RECEIPTS = 20  # of a logged turn, beside those that its claims cite


def run_page(caller: "Caller", view: "RunView") -> str:
    from onrecord.web import run

    return render.page("run.html", served=False, **run.values(caller, view))


def run_markdown(view: "RunView") -> str:
    from onrecord.web import markdown

    return markdown.run(view)


def check_page(results: Sequence["Checked"]) -> str:
    groups = {
        verdict: [each for each in results if each.judgement.verdict is verdict]
        for verdict in _MOST_TURNS
    }
    listed = [each for verdict, most in _MOST_TURNS.items() for each in groups[verdict][:most]]
    room = 4 * limits.PAGE_OUTPUT // max(len(listed), 1)
    claims = Counter(
        (claim.kind, claim.status) for each in results for claim in each.judgement.claims
    )
    return render.page(
        "check.html",
        served=False,
        turns=[_logged(each, f"t{number}", room) for number, each in enumerate(listed, 1)],
        totals={verdict.value: len(group) for verdict, group in groups.items()},
        logs=len({each.path for each in results}),
        kinds={
            kind: [claims[kind, status] for status in Status]
            for kind in sorted({kind for kind, _ in claims})
        },
        statuses=list(Status),
    )


def _logged(result: "Checked", prefix: str, room: int) -> dict[str, object]:
    turn, claims = result.turn, result.judgement.claims
    wanted = {name for claim in claims for name in claim.receipts}
    wanted |= {receipt.id for receipt in turn.receipts[-_LATEST_RECEIPTS:]}
    kept = [receipt for receipt in (*turn.earlier, *turn.receipts) if receipt.id in wanted]
    shown = evidence.receipts(kept, claims, prefix=prefix, room=room)
    return {
        "result": result,
        "verdict": result.judgement.verdict.value,
        "anchor": prefix,
        "said": evidence.said(result.judgement.reply, turn.reply, claims, shown, prefix),
        "tally": evidence.tally(claims),
        "receipts": list(shown.values()),
        "fewer": any(receipt.id not in shown for receipt in turn.receipts),
    }
