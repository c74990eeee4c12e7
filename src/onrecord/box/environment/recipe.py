"""The one way from a commit to a box that can run it, for an agent and for every test run alike.

`setup` never runs in a box that an agent has had. While a commit's manifests are the base's, it runs on the base, and
its result serves every run of the same owner. Otherwise it runs on the commit, and its result serves that run alone.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import config, text
from onrecord.box.environment import absences, cache, grants, installers, managers, manifests, setup
from onrecord.box.environment.grants import Grants
from onrecord.box.folders import Scratch
from onrecord.box.net.hosts import Rule
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox.layout import HOME
from onrecord.box.workspace.private_copy import Workspace
from onrecord.environment import Environment
from onrecord.errors import Unavailable
from onrecord.git import Repo
from onrecord.turn import Kind, Receipt, State

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box

_OUTPUT_SHOWN = 1500  # characters
_INTERPRETERS = ("python3", "node")


class SetupFailure(Struct, frozen=True, kw_only=True):
    """The commit's dependencies could not be installed. The box has the base's instead, if those could."""

    message: str  # the cause and the next step, for the user
    output: str
    is_the_changes_fault: bool  # and not the box's, the network's or the base's
    hosts: tuple[str, ...] = ()  # those to allow

    @property
    def in_full(self) -> str:
        """The message, and the end of the output."""
        return f"{self.message}\n{text.without_colour(self.output)[-_OUTPUT_SHOWN:]}".strip()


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
    trusted: str | None = None  # in the base's place for that, if an agent wrote the base
    owner: str = ""  # with whom that result is shared: their other runs. "" is this machine's user
    run: str | None = None  # a result made from manifests that differ from the base's is this run's
    at: Path | None = None  # where the project appears; by default at its own path
    cwd: str = ""  # from the project's root
    hidden: tuple[Path, ...] = ()
    memory: int | None = None
    disk: int | None = None
    on_box: "Callable[[Box], None] | None" = None  # gets setup's box before it starts
    on_setup: Callable[[Receipt], None] | None = None  # as it starts and ends, for whoever waits
    failures: dict[str, setup.Failed] = {}  # by key, so that one job tries each only once

    @contextmanager
    def prepare(
        self, commit: str, *, folder: Path | None = None, trash: Path | None = None
    ) -> Iterator[Prepared]:
        """A private copy of a commit, with its dependencies, and the plan of a box for it.

        `folder` and `trash` are the Workspace's. By default the copy is in a temporary folder.
        """
        granted = self.grants()
        entry, failure = self._dependencies(commit, granted)
        with ExitStack() as stack:
            if entry:
                stack.enter_context(cache.in_use(entry))
            scratch = stack.enter_context(Scratch()).path
            workspace = stack.enter_context(
                Workspace(self.repo, commit, folder or scratch / "copy", at=self.at, trash=trash)
            )
            plan = self._plan(workspace, granted, scratch)
            yield Prepared(
                plan=setup.apply(entry, plan, workspace) if entry else plan,
                workspace=workspace,
                secrets=grants.not_public(granted.secrets, self.repo, self.base),
                warnings=(*granted.warnings, *self._lacking()),
                setup_failure=failure,
            )

    def grants(self) -> Grants:
        return grants.resolve(self.environment, self.repo, self.at or self.repo.root, self.hidden)

    def fingerprint(self) -> str:
        """Changes when anything but the commit and the command could change what the tests say."""
        return _digest(self._surroundings(self.grants()), self._named_setup(), self.cwd)

    def _lacking(self) -> list[str]:
        is_checkout = self.repo.root != self.repo.common
        found = absences.needed_by_tests(self.repo, self.environment) if is_checkout else []
        return [f"The box lacks {absence}" for absence in found]

    @property
    def _trusted(self) -> str:
        return self.trusted or self.base

    def _named_setup(self) -> str | None:
        """From the base, so that a change cannot choose how it is installed."""
        if self.environment.setup is not None:
            return self.environment.setup.strip()
        named = config.parse(self.repo.file(self._trusted, config.FILE_NAME)).setup
        return named and named.strip()

    def _dependencies(
        self, commit: str, granted: Grants
    ) -> tuple[cache.CacheEntry | None, SetupFailure | None]:
        command = self._named_setup()
        if command is None:
            return self._additions(commit, granted)
        if not command:
            return None, None
        changed = manifests.differ(self.repo, self._trusted, commit, command)
        own = self._install(command, commit, granted, private=True) if changed else None
        if isinstance(own, cache.CacheEntry):
            return own, None
        shared = self._install(command, self._trusted, granted, private=False)
        if isinstance(shared, cache.CacheEntry):
            failure = self._explain(own, commit, granted, works_on_base=True) if own else None
            return shared, failure
        if own is None and commit != self._trusted:  # the change may be what mends it
            own = self._install(command, commit, granted, private=True)
        if isinstance(own, cache.CacheEntry):
            return own, None
        return None, self._explain(own or shared, commit, granted)

    def _additions(
        self, commit: str, granted: Grants
    ) -> tuple[cache.CacheEntry | None, SetupFailure | None]:
        """With no `setup`, a box has the checkout's dependencies, and what a change adds if that can be installed."""
        added = manifests.newly_required(self.repo, self._trusted, commit)
        command = installers.for_additions(self.repo, commit, added) if added else None
        if not command:
            return None, None
        result = self._install(command, commit, granted, private=True)
        if isinstance(result, cache.CacheEntry):
            return result, None
        # To a box that has no credentials, a private package looks like one that does not exist.
        impossible = result.found_no_such_package and not managers.read().without_credentials
        failure = self._explain(result, commit, granted, asks_the_impossible=impossible)
        needs = f"The change needs {installers.describe(added)}."
        return None, replace(failure, message=f"{needs} {failure.message}")

    def _install(
        self, command: str, commit: str, granted: Grants, *, private: bool
    ) -> cache.CacheEntry | setup.Failed:
        scope = (self.run or self.repo.line("rev-parse", f"{commit}^{{tree}}")) if private else None
        listed = manifests.of(self.repo, commit, command)
        key = _digest(self._surroundings(granted), command, listed, scope)
        if known := cache.find(key) or self.failures.get(key):
            return known
        try:
            with cache.making(key) as folder:
                if entry := cache.find(key):  # made while this process waited
                    return entry
                with Workspace(self.repo, commit, folder / "copy", at=self.at) as workspace:
                    plan = self._plan(workspace, granted, folder)
                    self._report(command, State.RUNNING)
                    made = setup.run(command, plan, workspace, folder, self.on_box)
                    self._report(command, State.EXITED, isinstance(made, cache.Made))
                if isinstance(made, cache.Made):
                    return cache.finish(folder, replace(made, run=scope))
        except OSError as error:
            raise Unavailable(
                f"What `setup` made cannot be kept: {error}.", "Check that path and the free space."
            ) from None
        self.failures[key] = made
        return made

    def _report(self, command: str, state: State, ok: bool | None = None) -> None:
        if self.on_setup:
            self.on_setup(Receipt(id="setup", kind=Kind.SHELL, state=state, command=command, ok=ok))

    def _explain(
        self,
        failed: setup.Failed,
        commit: str,
        granted: Grants,
        *,
        works_on_base: bool = False,
        asks_the_impossible: bool = False,
    ) -> SetupFailure:
        hosts = self._hosts_to_allow(failed, commit)
        said = f"Installing the dependencies failed: `{text.one_line(failed.command, 200)}` {failed.why}."
        flags = " ".join(f"--allow {host}" for host in hosts)
        if hosts and self.run:
            again = f'onrecord say {self.run[:8]} {flags} "go on"'
            step = f"To let it reach its registry: `{again}`. `onrecord init` saves that for later runs."
        elif hosts:
            step = f"To let it reach its registry, add {flags}, or run `onrecord init`."
        elif failed.may_be_the_networks_fault:
            step = "Its registry may be out of reach; try again when it answers."
        elif asks_the_impossible:
            step = "Its registry has nothing that meets that."
        elif works_on_base:
            step = "It works without the change."
        else:
            step = "Name another with --setup. `onrecord init --setup COMMAND` saves it."
        had_its_chance = failed.ran_to_its_end and not (hosts or failed.may_be_the_networks_fault)
        return SetupFailure(
            message=grants.masked(f"{said} {step}", granted.secrets),
            output=grants.masked(failed.output, granted.secrets),
            is_the_changes_fault=had_its_chance and (works_on_base or asks_the_impossible),
            hosts=hosts,
        )

    def _hosts_to_allow(self, failed: setup.Failed, commit: str) -> tuple[str, ...]:
        """An installer stops at the first host that is refused, and never asks a proxy for a port of this machine."""
        from onrecord.box.environment import registries

        allowed = [Rule.parse(host) for host in self.environment.allow]
        usual = [
            host
            for host in registries.hosts(self.repo, commit, failed.command)
            if not any(rule.covers(Rule.parse(host)) for rule in allowed)
        ]
        lacks_registry = not allowed or any(
            host in failed.refused or host.rpartition(":")[2] in failed.output for host in usual
        )
        return tuple(dict.fromkeys([*failed.refused, *(usual if lacks_registry else ())]))

    def _plan(self, workspace: Workspace, granted: Grants, scratch: Path) -> Plan:
        workspace.exclude(granted.in_project)
        settings = []
        for number, (name, content) in enumerate(granted.home_files.items()):
            (scratch / f"settings-{number}").write_text(content)
            settings.append(Mount(scratch / f"settings-{number}", HOME / name))
        return Plan(
            cwd=workspace.at / self.cwd,
            mounts=(*workspace.mounts, *settings, *granted.mounts),
            hidden=self.hidden,
            env=workspace.env | granted.variables,
            hosts=self.environment.allow,
            memory=self.memory,
            disk=self.disk,
        )

    def _surroundings(self, granted: Grants) -> object:
        """All that a command could read, other than the commit."""
        programs = [Path(found).resolve() for found in map(shutil.which, _INTERPRETERS) if found]
        return (
            (str(self.repo.common), str(self.at or self.repo.root), self.owner),
            (sorted(self.environment.allow), granted.variables, granted.home_files),
            (granted.stamps(), _installed(self.repo.root)),
            [(str(program), program.stat().st_mtime_ns) for program in programs],
        )


def _installed(root: Path) -> list[str]:
    """What the checkout's own dependency folders hold."""
    found = []
    for pattern in (*(f"{venv}/lib/*/site-packages" for venv in setup.VENVS), "node_modules"):
        for folder in root.glob(pattern):
            with suppress(OSError):
                found += sorted(name for name in os.listdir(folder) if name[0] not in "._")  # noqa: PTH208
    for record in root.glob("node_modules/.package-lock.json"):
        found.append(str(record.stat().st_mtime_ns))
    return found


def _digest(*seen: object) -> str:
    return hashlib.sha256(ascii(msgspec.to_builtins(seen)).encode()).hexdigest()[:32]
