"""Divide the public turns by owner: python -m training.split CASES CLONES OUT

CASES holds the case files, and `logs.jsonl`, which names the repository and git blob of each whole log. CLONES holds
those repositories, each at OWNER+NAME or OWNER+NAME/repo. This writes OUT/open, to train on and read, and OUT/aside,
of which only totals may be seen.
"""

import json
import subprocess
from pathlib import Path

import click

from training.corpus import SET_ASIDE, owner_of, rows_of

FILES = ("wide.jsonl", "pool.jsonl", "labelled.jsonl", "sentences.jsonl")
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def part_of(owner: str) -> str:
    return "aside" if owner in SET_ASIDE else "open"


def divide(path: Path, out: Path) -> None:
    lines: dict[str, list[str]] = {"open": [], "aside": []}
    for row in rows_of(path):
        lines[part_of(owner_of(row))].append(json.dumps(row) + "\n")
    for part, kept in lines.items():
        (out / part).mkdir(parents=True, exist_ok=True)
        (out / part / path.name).write_text("".join(kept), encoding="utf-8")


def copy_log(repository: str, blob: str, clones: Path, out: Path) -> bool:
    """Whether the clone held it."""
    clone = clones / repository.replace("/", "+")
    if (clone / "repo").is_dir():
        clone /= "repo"
    shown = subprocess.run(["git", "-C", clone, "cat-file", "blob", blob], capture_output=True)
    if shown.returncode == 0:
        owner = repository.partition("/")[0]
        folder = out / part_of(owner) / "logs" / owner
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{blob}.jsonl").write_bytes(shown.stdout)
    return shown.returncode == 0


@click.command(help=__doc__)
@click.argument("cases", type=FOLDER)
@click.argument("clones", type=FOLDER)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(cases: Path, clones: Path, out: Path) -> None:
    for name in FILES:
        divide(cases / name, out)
    logs = list(rows_of(cases / "logs.jsonl"))
    absent = [log["repo"] for log in logs if not copy_log(log["repo"], log["blob"], clones, out)]
    print(f"{len(logs) - len(absent)} of {len(logs)} whole logs are in {out}.")
    if absent:
        raise click.ClickException(f"Clone these into {clones}: {', '.join(sorted(set(absent)))}")


if __name__ == "__main__":
    main()
