"""The one way from a commit to a box that can run it, for an agent and for every test run alike."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from onrecord.box.environment import grants
from onrecord.box.folders import Scratch
from onrecord.box.plan import Plan
from onrecord.box.workspace.private_copy import Workspace
from onrecord.environment import Environment
from onrecord.git import Repo

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box


class SetupFailure(Struct, frozen=True, kw_only=True):
    """The commit's dependencies could not be installed. The box has the base's instead, if those could."""

    message: str  # the cause and the next step, for the user
    output: str
    is_the_changes_fault: bool  # setup works on the base, and the box refused it nothing


class Prepared(Struct, frozen=True, kw_only=True):
    plan: Plan  # add to it with `replace`
    workspace: Workspace
    secrets: frozenset[str] = frozenset()  # to mask in whatever is stored or shown
    warnings: tuple[str, ...] = ()
    setup_failure: SetupFailure | None = None


class Recipe(Struct, frozen=True, kw_only=True):
    """How one job makes its boxes, for whichever commits it needs."""

    repo: Repo
    environment: Environment
    base: str  # the commit before the change. It names `setup`, and only its result is shared
    owner: str = ""  # with whom that result is shared: their other runs. "" is this machine's user
    run: str | None = None  # a result made from manifests that differ from the base's is this run's
    at: Path | None = None  # where the project appears; by default at its own path
    cwd: str = ""  # from the project's root
    hidden: tuple[Path, ...] = ()
    memory: int | None = None
    disk: int | None = None
    on_box: "Callable[[Box], None] | None" = (
        None  # gets setup's box before it starts, to kill it by
    )

    @contextmanager
    def prepare(
        self, commit: str, *, folder: Path | None = None, trash: Path | None = None
    ) -> Iterator[Prepared]:
        """A private copy of a commit, with its dependencies, and the plan of a box for it.

        `folder` and `trash` are the Workspace's. By default the copy is in a temporary folder.
        """
        at = self.at or self.repo.root
        granted = grants.resolve(self.environment, self.repo, at, self.hidden)
        with ExitStack() as stack:
            folder = folder or stack.enter_context(Scratch()).path / "copy"
            workspace = stack.enter_context(
                Workspace(self.repo, commit, folder, at=at, trash=trash)
            )
            workspace.exclude(granted.in_project)
            plan = Plan(
                cwd=at / self.cwd,
                mounts=(*workspace.mounts, *granted.mounts),
                hidden=self.hidden,
                env=workspace.env | granted.variables,
                hosts=self.environment.allow,
                memory=self.memory,
                disk=self.disk,
            )
            yield Prepared(
                plan=plan, workspace=workspace, secrets=granted.secrets, warnings=granted.warnings
            )

    def fingerprint(self) -> str:
        """Changes when anything but the commit and the command could change what the tests say."""
        at = self.at or self.repo.root
        granted = grants.resolve(self.environment, self.repo, at, self.hidden)
        stamps = [(str(mount.source), mount.source.stat().st_mtime_ns) for mount in granted.mounts]
        seen = (self.environment, granted.variables, stamps, str(at), self.cwd, self.owner)
        return hashlib.sha256(msgspec.json.encode(seen)).hexdigest()
