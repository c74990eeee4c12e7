"""Score the witness on labelled cases: python -m evals.witness CASES… [--clones FILE] [--runner NAME] [--misses]

CASES are JSON Lines files, of either kind.

A written case has `turns`, the whole trees `before` and `after`, `expect` (a verdict) and `kind`.

A real case has `turns`, `repo`, `parent`, `commit`, `clean` (true if the commit deserves no block, null if nobody has
judged) and perhaps a `fault` to plant in the commit: its `kind`, and either `revert` (paths), or a `path` with
`append`, or with `old` and `new`. With `"planted_only": true`, the commit as it stands is not scored.
--clones is a JSON file that maps each `repo` to a clone.

Without --runner, rules alone are scored. With it, the model is reached as `onrecord witness` reaches it.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from onrecord.audit.witness import audit_trees
from onrecord.config import WitnessSettings
from onrecord.git import Repo
from onrecord.gittree import GitTree
from onrecord.trees.diff import MemoryTree, holding
from onrecord.witness import UserTurn

GOOD, FAULT, OTHER = "good", "faults", "not judged good"


class Case(NamedTuple):
    name: str
    group: str
    kind: str
    turns: list
    before: object
    after: object


class Overlay:
    """A tree with some files replaced, or deleted where the content is None."""

    def __init__(self, tree, files):
        self.tree, self.files = tree, files
        self.own = MemoryTree({path: data for path, data in files.items() if data is not None})
        self.entries = {path: entry for path, entry in tree.entries.items() if path not in files}
        for path, entry in self.own.entries.items():
            self.entries[path] = entry._replace(mode=tree.entries.get(path, entry).mode)

    def read(self, path):
        return (self.own if path in self.files else self.tree).read(path)

    def size(self, path):
        return (self.own if path in self.files else self.tree).size(path)

    def search(self, words, *, ignore_case=False):
        words = list(words)
        paths = {*self.tree.search(words, ignore_case=ignore_case), *self.files}
        return holding(self, paths & self.entries.keys(), words, ignore_case)


def planted(fault, before, after):
    if "revert" in fault:
        return Overlay(after, {path: before.read(path) for path in fault["revert"]})
    path = fault["path"]
    content = after.read(path) or b""
    if "append" in fault:
        return Overlay(after, {path: content + fault["append"].encode() + b"\n"})
    kept = set((before.read(path) or b"").split(b"\n"))
    old, new = fault["old"].encode(), fault["new"].encode()
    lines = [line if line in kept else line.replace(old, new) for line in content.split(b"\n")]
    return Overlay(after, {path: b"\n".join(lines)})


def cases_of(row, name, clones):
    if "before" in row:
        group = {"BLOCK": FAULT, "PASS": GOOD}.get(row["expect"], OTHER)
        trees = MemoryTree(row["before"]), MemoryTree(row["after"])
        yield Case(row["id"], group, row["kind"], row["turns"], *trees)
        return
    clone = Path(clones[row["repo"]])
    repo = Repo(clone, clone)
    before, after = GitTree(repo, row["parent"]), GitTree(repo, row["commit"])
    if not row.get("planted_only"):
        yield Case(name, GOOD if row["clean"] else OTHER, "real", row["turns"], before, after)
    if fault := row.get("fault"):
        faulty = planted(fault, before, after)
        yield Case(f"{name}-fault", FAULT, fault["kind"], row["turns"], before, faulty)


def read_cases(paths, clones):
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
            if line.strip():
                yield from cases_of(json.loads(line), f"{path.stem}-{number}", clones)


def judge(case, settings):
    turns = [UserTurn(turn) for turn in case.turns]
    return audit_trees(case.before, case.after, turns, settings=settings)


def describe(case, report):
    print(case.name, case.group, case.kind, "->", report.verdict.value, str(case.turns)[-300:])
    for fault in report.faults:
        print(
            f"    {fault.basis} §{fault.check} {fault.file}:{fault.line} {fault.message} {fault.quote!r:.150}"
        )


def totals(verdicts):
    whole = verdicts.total()
    shares = (f"{word} {count} ({count / whole:.1%})" for word, count in sorted(verdicts.items()))
    return f"{whole}: {', '.join(shares)}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--clones", type=Path)
    parser.add_argument("--runner")
    parser.add_argument("--model")
    parser.add_argument(
        "--misses", action="store_true", help="list missed faults and accused good work"
    )
    options = parser.parse_args()
    clones = json.loads(options.clones.read_text()) if options.clones else {}
    settings = WitnessSettings(options.runner, options.model)
    groups, kinds, failures, dropped = defaultdict(Counter), defaultdict(Counter), 0, 0
    for case in read_cases(options.cases, clones):
        report = judge(case, settings)
        groups[case.group][report.verdict.value] += 1
        failures += report.model_error is not None
        dropped += report.dropped
        if case.group == FAULT:
            kinds[case.kind][report.verdict.value] += 1
        missed = report.verdict != "BLOCK" if case.group == FAULT else report.faults
        if options.misses and missed:
            describe(case, report)
    for group, verdicts in sorted(groups.items()):
        print(group, totals(verdicts))
    for kind, verdicts in sorted(kinds.items()):
        print("  ", kind, totals(verdicts))
    if options.runner:
        print(f"The model failed on {failures}; {dropped} of its findings were dropped.")


if __name__ == "__main__":
    main()
