"""Where this machine has a submodule's commits."""

import hashlib
import os
from pathlib import Path

from onrecord.box.folders import through_link
from onrecord.git import Repo

GITLINK = "160000"


def submodule_repo(repo: Repo, path: str) -> Repo | None:
    """The user's repository for a submodule. A worktree may lack one that the main checkout has."""
    if not through_link(repo.root, path) and (repo.root / path / ".git").exists():
        return Repo.find(repo.root / path)
    for stored in (repo.common / "modules" / path, _stand_in(repo, path)):
        if (stored / "objects").is_dir():
            return Repo(stored, stored)
    return None


def receiving_repo(repo: Repo, path: str, commit: str) -> Repo:
    """The repository for a submodule's commits. It is made if need be, as on a node with no checkout."""
    if found := submodule_repo(repo, path):
        return found
    folder, kind = _stand_in(repo, path), "sha1" if len(commit) == 40 else "sha256"
    repo.run("init", "-q", "--bare", "--template=", f"--object-format={kind}", str(folder))
    return Repo(folder, folder)


def may_have_any(repo: Repo) -> bool:
    places = (repo.root / ".gitmodules", repo.common / "modules", _stand_in(repo, "").parent)
    return any(place.exists() for place in places)


def _stand_in(repo: Repo, path: str) -> Path:
    return repo.common / "onrecord-modules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
