"""Writing what `init` was told into the user's own settings."""

from pathlib import Path
from typing import Any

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
    changes: dict[str, Any] = {
        name: getattr(whole, name)
        for name in Environment.__struct_fields__
        if getattr(added, name) not in (None, ())
    }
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
