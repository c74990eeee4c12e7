"""Score the witness's rules on labelled cases: python -m evals.witness PATH [--project NAME…] [--misses]

PATH is a JSON Lines file, or a folder holding labelled.jsonl. A case has `turns`, the trees `before` and `after`,
`expect` (a verdict), `kind`, `needs_model`, and for a BLOCK the `turn` and `file` to cite. Its id ends in its project.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from onrecord.trees.diff import MemoryTree
from onrecord.witness import UserTurn, examine


def judge(case):
    return examine(
        [UserTurn(turn) for turn in case["turns"]],
        MemoryTree(case["before"]),
        MemoryTree(case["after"]),
    )


def share(part, whole):
    return f"{len(part)} of {len(whole)} ({len(part) / len(whole):.1%})" if whole else "0 of 0"


def score(results):
    """Lines of the report, and whether both targets are met."""
    faults = [
        (case, report)
        for case, report in results
        if case["expect"] == "BLOCK" and not case["needs_model"]
    ]
    good = [report for case, report in results if case["expect"] == "PASS"]
    vague = [report for case, report in results if case["expect"] == "INSUFFICIENT_GROUND_TRUTH"]
    caught = [(case, report) for case, report in faults if report.verdict == "BLOCK"]
    cited = [
        c
        for c, r in caught
        if any(f.turn == c["turn"] and c["file"] in (None, f.file) for f in r.findings)
    ]
    accused = [report for report in good if report.verdict == "BLOCK"]
    kinds, kinds_caught = (Counter(case["kind"] for case, _ in rows) for rows in (faults, caught))
    lines = [
        f"Decidable faults blocked: {share(caught, faults)}; target 75% or more",
        f"  citing the labelled turn and file: {share(cited, caught)}",
        "  "
        + ", ".join(
            f"{kind} {kinds_caught[kind]}/{total}" for kind, total in sorted(kinds.items())
        ),
        f"Good work blocked: {share(accused, good)}; target 3% or less",
        "  "
        + ", ".join(
            f"{word} {total}"
            for word, total in Counter(r.verdict.value for r in good).most_common()
        ),
        f"Vague requests not judged: {share([r for r in vague if r.verdict == 'INSUFFICIENT_GROUND_TRUTH'], vague)}",
        f"Faults that need a model: {sum(c['expect'] == 'BLOCK' and c['needs_model'] for c, _ in results)}, left out",
    ]
    return lines, len(caught) >= 0.75 * len(faults) and len(accused) <= 0.03 * len(good)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", type=Path)
    parser.add_argument("--project", nargs="+", default=[], help="only the cases of these projects")
    parser.add_argument(
        "--misses", action="store_true", help="list each case whose verdict differs from its label"
    )
    options = parser.parse_args()
    path = options.path / "labelled.jsonl" if options.path.is_dir() else options.path
    if not path.is_file():
        parser.error(f"{path} is not a file")
    cases = [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
    cases = [
        case
        for case in cases
        if not options.project or case["id"].rpartition("-")[2] in options.project
    ]
    if not cases:
        parser.error("no case was found")
    results = [(case, judge(case)) for case in cases]
    for case, report in results if options.misses else ():
        if report.verdict != case["expect"] and not (
            case["needs_model"] and report.verdict != "BLOCK"
        ):
            print(case["id"], case["expect"], "->", report.verdict.value, case["turns"])
            for note in [finding.message for finding in report.findings] or report.unchecked:
                print("   ", note)
    lines, met = score(results)
    print("\n".join(lines))
    sys.exit(not met)


if __name__ == "__main__":
    main()
