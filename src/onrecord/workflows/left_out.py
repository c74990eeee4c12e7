"""What the user has and a box lacks: `doctor` lists it, and a run names each thing once."""

from contextlib import suppress
from pathlib import Path

from onrecord import agents, personal, text
from onrecord.box.environment import absences
from onrecord.box.environment.absences import Absence
from onrecord.control.record import AGENTS, LOCAL_NODE, Record
from onrecord.environment import Environment
from onrecord.errors import Unavailable
from onrecord.git import Repo
from onrecord.tools import environments
from onrecord.tools.caller import Caller


def everything(repo: Repo, environment: Environment, runners: tuple[str, ...]) -> list[Absence]:
    found = absences.needed_by_tests(repo, environment)
    found += absences.of_package_managers(repo, environment)
    for runner in runners:
        found += agents.absences(runner, repo.root, environment)
    return list(dict.fromkeys(found))


def unknown_servers(repo: Repo, names: tuple[str, ...], runners: tuple[str, ...]) -> list[str]:
    if not runners:
        return []
    known = [name for runner in runners for name in agents.known_servers(runner, repo.root)]
    those = f"There are: {', '.join(known)}." if known else "There is none."
    return [
        f"--mcp {text.one_line(name, 60)} matches no MCP server of {' or '.join(runners)}. {those}"
        for name in names
        if name.lower() not in map(str.lower, known)
    ]


def notes(caller: Caller, record: Record) -> list[str]:
    """For a run on this machine. What an earlier run has named is not named again."""
    if not caller.repo or record.node != LOCAL_NODE:
        return []
    runners = (record.runner,) if record.runner in AGENTS else ()
    found = unknown_servers(caller.repo, record.mcp, runners) if record.mcp else []
    absent = everything(caller.repo, environments.of_record(caller, record), runners)
    if new := _not_yet_told(caller.folder / "told.txt", absent):
        listed = "".join(f"\n  {absence}" for absence in new)
        ending = "`onrecord init` saves these flags, and `onrecord doctor` lists this again."
        found.append(f"Left out of the box:{listed}\n{ending}")
    return found


def _not_yet_told(file: Path, absent: list[Absence]) -> list[Absence]:
    if not absent:
        return []
    told = file.read_text().splitlines() if file.exists() else []
    new = [absence for absence in absent if ascii(absence.what) not in told]
    if new:
        with suppress(Unavailable):  # then it is said again
            told += [ascii(absence.what) for absence in new]
            personal.write_private(file, "\n".join(told).encode())
    return new
