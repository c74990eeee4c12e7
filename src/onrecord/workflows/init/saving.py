"""Writing what `init` was told into the user's own settings."""

from pathlib import Path

from msgspec.structs import asdict

from onrecord import personal
from onrecord.box.net.hosts import Rule
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.git import Repo


def save(repo: Repo, added: Environment, witness: str | None, *, for_all_projects: bool) -> Path:
    """Adds to what the file has. Returns the file."""
    path = personal.user_file()
    if not for_all_projects:
        path = personal.project_folder(repo.common) / personal.FILE_NAME
    whole = personal.environment_in(path, repo.root).widened(added)
    given = [name for name, value in asdict(added).items() if value not in (None, ())]
    changes = {name: value for name, value in asdict(whole).items() if name in given}
    if witness:
        changes["witness"] = {"runner": witness}
    if changes:
        personal.save(path, changes)
    return path


def check(flags: Environment, *, for_all_projects: bool) -> None:
    """Refuse at once what could not be saved, or would spoil every later command."""
    for host in flags.allow:
        Rule.parse(host)
    if for_all_projects and (flags.setup is not None or flags.test is not None):
        raise BadInput("--setup and --test belong to one project.", "Leave --all-projects out.")
