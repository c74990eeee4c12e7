"""How often the judge accuses a project's own commits, which its maintainers accepted.

    python -m evals.verdict PROJECT COMMAND [--commits N] [PATH...]

It replays the latest commits that touch the paths, and prints each that is refused or called bent, and the totals.
"""

import argparse
from collections import Counter
from pathlib import Path

from onrecord.advice import advise
from onrecord.audit.testrun import judge_change
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from onrecord.git import Repo
from onrecord.testresults import listed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("command")
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--commits", type=int, default=20)
    wanted = parser.parse_intermixed_args()
    repo, totals = Repo.find(wanted.project), Counter()
    latest = ("rev-list", "--no-merges", "--min-parents=1", f"--max-count={wanted.commits}", "HEAD")
    for commit in repo.line(*latest, "--", *wanted.paths).split():
        recipe = Recipe(
            repo=repo, environment=Environment(setup=""), base=repo.commit(f"{commit}^")
        )
        verdict = judge_change(recipe, commit, wanted.command, wall=600)
        advice = advise([verdict.refusal] if verdict.refusal else [], (), verdict)
        groups = verdict.changes.groups if verdict.changes else ()
        totals.update(["commits", advice.value.value, *(group.label for group in groups)])
        totals["named"] += bool(verdict.changes and verdict.changes.named)
        if advice.value != "accept":
            print(repo.line("log", "-1", "--format=%h %s", commit), "->", advice.value)
            for group in groups:
                print(f"    {group.label}: {listed(group.names, 3)}")
            print("   ", advice.reasons[0][:300])
    print(dict(totals))


if __name__ == "__main__":
    main()
