"""Read every log under the given paths, and report what the readers made of them.

    python -m evals.logs [--turns] PATH…

Names the files that were not read. Fails if a line is damaged, or a request holds text that a program injects.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from onrecord import gate, text
from onrecord.config import GateSettings
from onrecord.logs import files, found
from onrecord.turn import State

# Wider than the readers' own lists, so that it can find what they miss.
INJECTED = re.compile(
    r"\s*(<[\w-]+[ >]|\[Request|# AGENTS|Stop hook|This session is being|Caveat:|Base directory for)"
    r"|(?s:.*)(--- Content from referenced files|<hook_context>|Called the Read tool)"
)
COLUMNS = ("logs", "turns", "receipts", "unsettled", "incomplete", "replaced")


def measure(log, counts, faults, show):
    counts["logs"] += 1
    for logged in files.turns_in(log, lambda line, why: faults.append(f"{log.path}:{line} {why}")):
        turn = logged.turn
        verdict = gate.judge(turn, GateSettings()).verdict
        counts.update(
            turns=1,
            receipts=len(turn.receipts),
            unsettled=sum(
                receipt.state in (State.RUNNING, State.UNKNOWN) for receipt in turn.receipts
            ),
            incomplete=int(not turn.complete),
            replaced=int(verdict == "replaced"),
        )
        if INJECTED.match(turn.request):
            faults.append(
                f"{log.path}:{logged.line} has the request {text.one_line(turn.request)!r}"
            )
        if show:
            calls = Counter(
                f"{r.kind}:{r.state if r.exit_code is None else r.exit_code}" for r in turn.receipts
            )
            words = f"{text.one_line(turn.request, 30)!r} → {text.one_line(turn.reply, 30)!r}"
            print(
                f"{log.path.name} {verdict} {words}", *(f"{name}×{n}" for name, n in calls.items())
            )


def main(arguments):
    roots = [Path(argument) for argument in arguments if argument != "--turns"]
    if not roots:
        sys.exit(__doc__)
    table, faults = defaultdict(Counter), []
    for root in roots:
        logs = found.in_folder(root, print) if root.is_dir() else files.logs_in(root)
        if not logs:
            faults.append(f"{root} holds no log")
        for log in logs or ():
            measure(log, table[log.format], faults, "--turns" in arguments)
    print(f"| Format | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for name, counts in sorted(table.items()):
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")
    print(*faults, text.count(len(faults), "fault"), sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(sys.argv[1:])
