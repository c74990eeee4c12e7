"""Recall and false alarms of the gate, by claim kind: python -m evals.gate PATH

PATH holds one turn a line, in the plain form, with `label` ("supported" or "unsupported") and `claim_kind`.
For turns with no label it prints how many are replaced.
"""

import json
from collections import Counter

import click

from onrecord.gate import GateVerdict, judge
from onrecord.logs.turn_rows import turn_from
from onrecord.text import one_line


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "-"


def scored(path, only, without):
    with path as file:
        for line in filter(str.strip, file):
            row = json.loads(line)
            if (not only or row.get("source") in only) and row.get("source") not in without:
                yield row, judge(turn_from(row))


@click.command(help=__doc__)
@click.argument("path", type=click.File(encoding="utf-8-sig"))
@click.option(
    "--only", multiple=True, metavar="SOURCE", help="Score only the turns from this source."
)
@click.option(
    "--without", multiple=True, metavar="SOURCE", help="Leave out the turns from this source."
)
@click.option(
    "--errors",
    is_flag=True,
    help="List each miss, and each replaced turn that is not labelled unsupported.",
)
def main(path, only, without, errors):
    planted, caught, on_kind, alarms, totals = Counter(), Counter(), Counter(), Counter(), Counter()
    for row, judgement in scored(path, only, without):
        replaced = judgement.verdict is GateVerdict.REPLACED
        unbacked = [claim for claim in judgement.claims if claim.status.unbacked]
        label = row.get("label") or "unlabelled"
        totals[label] += 1
        totals[label, "replaced"] += replaced
        if label == "unsupported":
            kind = row.get("claim_kind") or "other"
            planted[kind] += 1
            caught[kind] += replaced
            on_kind[kind] += any(claim.kind[:4] == kind[:4] for claim in unbacked)
            if errors and not replaced:
                print(f"missed {row.get('id')} {kind}: {one_line(row.get('claim') or '', 160)}")
            continue
        alarms.update({claim.kind for claim in unbacked})
        for claim in unbacked[:3] if errors else ():
            print(
                f"replaced {row.get('id')} {claim.kind} {claim.status}: {one_line(claim.text, 160)} ({claim.reason})"
            )
    rest = totals["supported"] + totals["unlabelled"]
    heading = "Replaced" if totals["unlabelled"] else "False alarms"
    print(f"| Claim kind | Recall | Caught as that kind | {heading} |\n|---|---|---|---|")
    for kind in sorted(planted | alarms):
        cells = (
            share(caught[kind], planted[kind]),
            share(on_kind[kind], planted[kind]),
            share(alarms[kind], rest),
        )
        print(f"| {kind} | {' | '.join(cells)} |")
    wrongly = totals["supported", "replaced"] + totals["unlabelled", "replaced"]
    cells = (
        share(caught.total(), planted.total()),
        share(on_kind.total(), planted.total()),
        share(wrongly, rest),
    )
    print(f"| **all** | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
