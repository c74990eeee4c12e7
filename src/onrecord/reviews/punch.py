"""Punch: what a change left unfinished. Code finds stale references; a model, if asked, finds gaps."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import gittree
from onrecord.audit import model as models
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.residue.references import Residue, stale_references
from onrecord.trees.diff import Tree

# For each kind of project, the text that gives it away, and what it should have.
_CHECKLISTS = (
    (
        'import argparse; import click; import typer; spf13/cobra; use clap; "commander"; "yargs"',
        "help text; exit codes; stdin and stdout; error messages; configuration; dry run",
    ),
    (
        'from fastapi; from flask; rest_framework; "express"; http.HandleFunc; @RestController; use axum',
        "input validation; authorisation; error responses; paging; rate limits; compatibility",
    ),
    (
        '"react"; "vue"; "svelte"; "@angular/core"',
        "loading, empty and error states; form validation; keyboard and screen readers; narrow screens",
    ),
    (
        "from airflow; from pyspark; import pandas; import polars; from dagster",
        "schema checks; missing and duplicate rows; safe reruns; partial failure; monitoring",
    ),
    (
        "import torch; import tensorflow; from sklearn; import jax",
        "leakage between splits; seeds; a baseline; checkpoints; the same inputs in training and serving",
    ),
)
_ALWAYS = ("tests", "documentation", "error handling", "limits on input")
_MANIFESTS = ("package.json", ".py", ".go", ".rs", ".java", ".kt")
_QUESTION = """Find what this change leaves unfinished.
For each item of the checklist that the change bears on, ask whether it exists, is complete, agrees with the rest, has
bounds, is wired in, and can be observed. Report only gaps that you confirmed in the files, each at the place where it
shows or where the missing part belongs. No gaps is a good answer.

Checklist: {checklist}

{change}"""

Said = Annotated[str, Meta(min_length=1, max_length=2000)]


class Gap(Struct, frozen=True, kw_only=True):
    item: Annotated[Said, Meta(description="The checklist's item, word for word")]
    severity: Literal["critical", "moderate", "minor"]
    file: str
    line: int | None = None
    expected: Said
    actual: Said


class Gaps(Struct):
    gaps: Annotated[list[Gap], Meta(max_length=100)]


class Punched(Struct, frozen=True, kw_only=True):
    findings: tuple[Residue, ...]
    changed: int  # files
    hidden: int = 0  # doubtful findings that were not asked for
    unchecked: tuple[str, ...] = ()
    checklist: tuple[str, ...] = ()  # empty unless a model was asked
    gaps: tuple[Gap, ...] = ()
    dropped: int = 0  # gaps that cite a place which is not there


def punch(
    folder: Path,
    *,
    base: str | None = None,
    head: str | None = None,
    doubtful: bool = False,
    runner: str | None = None,
    model: str | None = None,
    wall: str | None = None,
) -> Punched:
    """Compare `base` (HEAD) with `head` (the working tree). With `doubtful`, findings that are not sure count too."""
    who = models.chosen(runner, model, wall)
    if who and head:
        raise BadInput(
            "A model reads the working tree, so --runner cannot go with --head.",
            "Check that commit out.",
        )
    repo = Repo.find(folder)
    before = gittree.base_of(repo, base)
    diff = gittree.between(repo, before, repo.commit(head) if head else gittree.working_tree(repo))
    unchecked = tuple(
        f"{path}: too large" for path, file in diff.files.items() if file.unread == "too large"
    )
    stale = stale_references(diff)
    shown = tuple(item for item in stale if item.sure or doubtful)
    result = Punched(
        findings=shown, hidden=len(stale) - len(shown), changed=len(diff.files), unchecked=unchecked
    )
    if not (who and diff.files):
        return result
    items = checklist(diff.after)
    question = _QUESTION.format(
        checklist="; ".join(items), change=models.shown_change(repo, before)
    )
    told = [
        replace(gap, file=models.relative(repo, gap.file))
        for gap in models.investigate(repo, who, question, Gaps).value.gaps
    ]
    gaps = tuple(gap for gap in told if models.exists(diff.after, gap.file, gap.line))
    return replace(result, checklist=items, gaps=gaps, dropped=len(told) - len(gaps))


def checklist(tree: Tree) -> tuple[str, ...]:
    """What a project of this kind should have. It may be of several kinds."""
    fitting: list[str] = []
    for signs, items in _CHECKLISTS:
        if any(path.endswith(_MANIFESTS) for path in tree.search(signs.split("; "))):
            fitting += items.split("; ")
    return (*fitting, *_ALWAYS)
