"""What a project seems to need in a box, beyond what its owner has chosen."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from onrecord import agents, config
from onrecord.audit.testrun import test_command
from onrecord.box.environment import absences, installers, manifests, registries
from onrecord.box.net.hosts import Rule
from onrecord.environment import Environment, read_mounts
from onrecord.git import Repo
from onrecord.workflows.init import ports

_FOR_TESTS = (".env", ".env.test", ".env.testing", ".env.test.local")  # never production's


class Suggestion(Struct, frozen=True):
    adds: Environment
    reason: str
    is_usual: bool = True  # False: --yes does not take it

    @property
    def flags(self) -> str:
        return spelt(self.adds)


def for_project(repo: Repo, commit: str, chosen: Environment) -> list[Suggestion]:
    found = []
    setup = setup_of(repo, commit, chosen)
    if setup is None and (setup := _usual_setup(repo, commit, chosen)):
        found.append(Suggestion(Environment(setup=setup), "installs the dependencies"))
    if hosts := _not_allowed(registries.hosts(repo, commit, setup) if setup else (), chosen):
        found.append(Suggestion(Environment(allow=hosts), "where the packages come from"))
    for port, reason in ports.used_by(repo, commit).items():
        if hosts := _not_allowed((f"localhost:{port}",), chosen):
            found.append(
                Suggestion(Environment(allow=hosts), f"{reason}; the agent can use it too")
            )
    return [*found, *_files(repo, chosen), *_servers(repo, chosen)]


def setup_of(repo: Repo, commit: str, chosen: Environment) -> str | None:
    if chosen.setup is not None:
        return chosen.setup
    return config.parse(repo.file(commit, config.FILE_NAME)).setup


def tests_of(repo: Repo, commit: str, chosen: Environment) -> str | None:
    return test_command(repo, commit) if chosen.test is None else chosen.test.strip() or None


def spelt(environment: Environment) -> str:
    """As flags, without the variables' values."""
    given = [("--setup", environment.setup), ("--test", environment.test)]
    given += [("--allow", host) for host in environment.allow]
    given += [("--mount", path) for path in environment.mount]
    given += [("--env", name) for name in environment.variable_names]
    given += [("--mcp", name) for name in environment.mcp]
    given += [("--publish", str(port)) for port in environment.publish]
    return " ".join(f"{flag} {shlex.quote(value)}" for flag, value in given if value is not None)


def _usual_setup(repo: Repo, commit: str, chosen: Environment) -> str | None:
    """Many projects expect pytest to be there, and list it nowhere."""
    setup = installers.usual(repo, commit)
    if setup and "pip install" in setup and "pytest" in (tests_of(repo, commit, chosen) or ""):
        required = manifests.all_required(repo, commit)
        if not any(requirement.lower().startswith("pytest") for requirement in required):
            return setup.replace("pip install", "pip install pytest", 1)
    return setup


def _not_allowed(hosts: tuple[str, ...], chosen: Environment) -> tuple[str, ...]:
    rules = [Rule.parse(host) for host in chosen.allow]
    return tuple(host for host in hosts if not any(rule.covers(Rule.parse(host)) for rule in rules))


def _files(repo: Repo, chosen: Environment) -> Iterator[Suggestion]:
    for absence in absences.needed_by_tests(repo, chosen):
        if absence.flags:
            path = absence.flags[-1]
            name = PurePosixPath(path).name
            adds = Environment(mount=read_mounts([path], repo.root, repo.root))
            if name.startswith(".env"):
                yield Suggestion(
                    adds, "git does not track it; the agent can read it", name in _FOR_TESTS
                )
            else:
                yield Suggestion(adds, "a package is installed from there")


def _servers(repo: Repo, chosen: Environment) -> Iterator[Suggestion]:
    installed = [runner for runner in agents.PROGRAMS if runner in agents.installed()]
    names = [name for runner in installed for name in agents.known_servers(runner, repo.root)]
    for name in dict.fromkeys(names):
        if name.lower() not in map(str.lower, chosen.mcp):
            reason = "starts this MCP server in the box; the agent can read its settings"
            yield Suggestion(Environment(mcp=(name,)), reason, is_usual=False)
