"""Run punch over every commit of a repository, and print each finding with its line, to be read and judged.

python evals/punch.py REPOSITORY [REVISION-RANGE]
"""

import sys
import time
from collections import Counter
from pathlib import Path

from onrecord import gittree, text
from onrecord.git import Repo
from onrecord.residue.references import stale_references
from onrecord.trees.diff import lines_of, text_of


def main(path, revisions="HEAD"):
    repo = Repo.find(Path(path))
    history = repo.line(
        "rev-list", "--reverse", "--no-merges", "--min-parents=1", "--parents", revisions
    ).splitlines()
    kinds, slowest = Counter(), 0.0
    for commit, parent in map(str.split, history):
        start = time.perf_counter()
        diff = gittree.between(repo, parent, commit)
        found = stale_references(diff)
        slowest = max(slowest, time.perf_counter() - start)
        for item in found:
            kind = item.kind.value if item.sure else f"{item.kind} (doubtful)"
            kinds[kind] += 1
            line = lines_of(text_of(diff.after, item.file))[item.line - 1]
            print(text.printable(f"{commit[:8]} {kind} {item.file}:{item.line} {item.message}"))
            print("   ", text.one_line(line, 160))
    print(
        f"{len(history)} commits, {kinds.total()} findings {dict(kinds)}, slowest {slowest:.2f} s"
    )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
