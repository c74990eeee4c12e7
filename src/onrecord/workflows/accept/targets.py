"""The two places where runs land: the working tree, and a branch."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from onrecord import text
from onrecord.box.landing import entries, history, merge, plan
from onrecord.box.landing.journal import BranchMove, Journal
from onrecord.box.landing.transaction import LockedTree
from onrecord.box.workspace.snapshot import snapshot
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.tools import branches, titles
from onrecord.workflows.accept.readiness import Candidate


class Landing(Struct, frozen=True):
    journal: Journal
    files: tuple[str, ...]
    sources: dict[str, Path] = {}


class WorkingTree(Struct, frozen=True):
    repo: Repo
    words = "in your tree"
    accept_flags = ""

    def start(self) -> str:
        """The commit that the runs are merged into."""
        return snapshot(self.repo)

    def rebase_flags(self, after_others: bool) -> str:
        return "--rebase"

    def holds(self, candidates: Sequence[Candidate]) -> bool:
        present, merged = plan.merged_tree(self.repo, [each.changes.work for each in candidates])
        return merged == present.tree

    def prepare(self, tree: LockedTree, candidates: Sequence[Candidate], record: bytes) -> Landing:
        planned = plan.plan(self.repo, [each.changes.work for each in candidates], tree.scratch)
        journal = Journal.of(planned, record)
        return Landing(journal, shown({*journal.paths, *planned.outside_checkout}), planned.sources)


class Branch(Struct, frozen=True):
    """A new one starts at HEAD."""

    repo: Repo
    name: str

    @property
    def words(self) -> str:
        return f"on the branch {self.name}"

    @property
    def accept_flags(self) -> str:
        return f" --branch {shlex.quote(self.name)}"

    def start(self) -> str:
        return self._tip() or self.repo.commit()

    def rebase_flags(self, after_others: bool) -> str:
        exists = after_others or self._tip()
        return f"--rebase --onto {shlex.quote(self.name) if exists else 'HEAD'}"

    def holds(self, candidates: Sequence[Candidate]) -> bool:
        if (tip := self._tip()) is None:
            return False
        merged = merge.combine(self.repo, tip, [each.changes.work for each in candidates])
        return merged == entries.tree_of(self.repo, tip)

    def prepare(self, tree: LockedTree, candidates: Sequence[Candidate], record: bytes) -> Landing:
        before = self._tip()
        start = tip = before or self.repo.commit()
        # Merged all at once first, so that a conflict says which of the runs it is in.
        merge.combine(self.repo, start, [each.changes.work for each in candidates])
        for each in candidates:
            message = titles.commit_message(self.repo, each.view)
            tip = history.add_to(self.repo, tip, each.changes.origin, each.changes.work, message)
        changed = (each.path for each in entries.differences(self.repo, start, tip))
        journal = Journal(record=record, branch=BranchMove(self.name, before, tip))
        return Landing(journal, shown(changed))

    def _tip(self) -> str | None:
        return self.repo.resolve(f"refs/heads/{self.name}")


Target = WorkingTree | Branch


def choose(repo: Repo, branch: str | None) -> Target:
    if branch is None:
        return WorkingTree(repo)
    spelt = repo.attempt("check-ref-format", "--branch", branch) if "\0" not in branch else None
    if spelt is None or spelt.decode(errors="replace").strip() != branch:
        raise BadInput(f"{text.one_line(branch)!r} cannot name a branch.", "Choose another name.")
    if branch in branches.checked_out(repo):
        raise BadInput(
            f"The branch {branch} is checked out, and --branch touches no working tree.",
            "Name another branch, or accept without --branch and commit.",
        )
    for other in repo.line("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n"):
        if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
            raise BadInput(
                f"Git cannot have a branch {branch} beside your branch {other}.",
                "Choose another name.",
            )
    return Branch(repo, branch)


def check_can_go_back(repo: Repo, move: BranchMove) -> None:
    if move.name in branches.checked_out(repo):
        raise BadInput(
            f"The last accept went to the branch {move.name}, which is checked out. Nothing was changed.",
            "Switch to another branch, and try again.",
        )
    if repo.resolve(f"refs/heads/{move.name}") not in (move.before, move.after):
        raise BadInput(
            f"The branch {move.name} has moved since the last accept. Nothing was changed.",
            "Take its commits back with git.",
        )


def shown(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(map(text.well_formed, paths)))
