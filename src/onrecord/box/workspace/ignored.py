"""What becomes of the files that git does not track.

Dependency folders appear in a box as overlays. Generated code is copied in. Everything else that is ignored stays out,
since that is where projects keep secrets: a file must be recognised to go in, not to be left out.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from onrecord import limits
from onrecord.box.folders import through_link, walk
from onrecord.git import Repo
from onrecord.patterns import Pattern

# Never new work, whatever the project's .gitignore says.
JUNK = (
    *("__pycache__/", "*.pyc", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
    *(".hypothesis/", ".tox/", ".nox/", ".coverage", ".venv", "/venv/", "node_modules"),
    ".DS_Store",
)
_SECRETS = Pattern(
    r"\.env(rc)?([._-].*)?|.*\.env(\.[a-z]+)?(?<!\.[jt]s)(?<!\.py)|\.flaskenv|\.dev\.vars.*|\.direnv"
    r"|\.secrets?(\..*)?|secrets?\.(toml|ya?ml|json)|.*\.tfvars|\.?mise\.local\.toml"
    r"|[._]netrc|\.(npmrc|pypirc|pgpass|git-credentials)|id_(rsa|ecdsa|ed25519)"
)
_TEMPLATE = Pattern(
    r"[._-](example|sample|template|tmpl|dist|defaults|schema)\b|^example\.", exact_case=True
)

_DEPENDENCIES = {
    *("node_modules", "bower_components", ".venv", "venv", ".tox", ".nox", ".pixi"),
    *("__pypackages__", "target", "vendor", "deps", "_build", ".build", ".dart_tool"),
    *(".stack-work", "dist-newstyle"),
}
_OUTPUT = Pattern(r"dist|build|lib|out|gen|_*generated_*|.*\.egg-info")
_CODE = Pattern(r"\.(pyi?|so|[cm]?[jt]sx?|css|wasm|node|go|rs|[ch](pp)?|cc|java)", exact_case=True)
_LOCKS = {
    "Cargo.lock",
    "package-lock.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "uv.lock",
    "poetry.lock",
    "Gemfile.lock",
}
_PINS = {".python-version", ".node-version", ".nvmrc", ".tool-versions"}
_PRIVATE_NAME = Pattern(r"secret|credential|password|token|private|local|config|settings|env|key")
_PRIVATE_TEXT = re.compile(
    rb"private key-----|(?:secret|passw(?:or)?d|token|key)\w{0,20}[\"']? {0,4}[:=] {0,4}[\"'][^\"'\s]{8}"
    rb"|://[^/\s:]{1,64}:[^/\s@]{1,64}@|\b(?:sk-|ghp_|github_pat_|xox[bp]-|akia)[\w-]{16}"
)


def is_secret(path: str) -> bool:
    """Whether a new file stays out of a snapshot even if it is not ignored."""
    return any(_SECRETS.fullmatch(part) and not _TEMPLATE.search(part) for part in path.split("/"))


def excluding(*patterns: str) -> list[str]:
    return ["--exclude-standard", *(f"--exclude={pattern}" for pattern in patterns)]


def pattern_for(path: str) -> str:
    """The .gitignore line that matches just this path."""
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")


def bring(repo: Repo, tree: Path) -> tuple[list[str], list[str]]:
    """Copy generated code into `tree`, and make mount points there. Returns the dependency folders and the copies."""
    listed = repo.run("ls-files", "-z", "--others", "--ignored", "--directory", *excluding(*JUNK))
    folders: list[str] = []
    copied: list[str] = []
    room, whole = limits.GENERATED, "\0"
    for name in sorted(os.fsdecode(listed).split("\0")[:-1]):
        if name.startswith(whole):
            continue
        path = repo.root / name
        if found := list(_dependencies(repo.root, name.rstrip("/"))):
            whole = name.rstrip("/") + "/"
            folders += [folder for folder in found if _make_room(tree, folder, name)]
            continue
        files = list(islice(_generated(path), limits.GENERATED_FILES + 1))
        size = sum(file.lstat().st_size for file in files)
        if files and len(files) <= limits.GENERATED_FILES and size <= room and _is_free(tree, name):
            room, whole = room - size, name.rstrip("/") + "/"
            copied += [
                str(file.relative_to(repo.root)) for file in files if _copy(file, repo.root, tree)
            ]
    return folders, copied


def _dependencies(root: Path, name: str) -> Iterator[str]:
    real = (root / name).resolve()  # worktrees often link to the main checkout's
    if real.name in _DEPENDENCIES or os.access(real / "pyvenv.cfg", os.F_OK):
        if real.is_dir() and os.access(real, os.R_OK | os.X_OK):
            yield name
    elif not os.access(real / ".git", os.F_OK):
        inner = {".yarn": "cache", ".bundle": "gems"}.get(real.name, "node_modules")
        if os.access(real / inner, os.R_OK | os.X_OK) and not through_link(root, f"{name}/{inner}"):
            yield f"{name}/{inner}"
        elif real.parent.name == ".yarn" and real.name in ("cache", "unplugged"):
            yield name


def _is_free(tree: Path, name: str) -> bool:
    """Whether the commit has the folder that holds this path, and nothing at the path itself."""
    return (
        not through_link(tree, name)
        and (tree / name).parent.is_dir()
        and not (tree / name).exists()
    )


def _make_room(tree: Path, folder: str, listed: str) -> bool:
    if free := _is_free(tree, listed):
        (tree / folder).mkdir(parents=True)
    return free


def _generated(path: Path) -> Iterator[Path]:
    if path.is_symlink():
        return
    if path.is_file():
        if path.name in _LOCKS | _PINS or (
            _CODE.fullmatch(path.suffix) and not _PRIVATE_NAME.search(path.name)
        ):
            yield path
    elif _OUTPUT.fullmatch(path.name):
        for name, _ in walk(path):
            file = Path(name)
            wanted = _CODE.fullmatch(file.suffix) or path.suffix == ".egg-info"
            if wanted and not file.is_symlink() and file.is_file():
                yield file


def _copy(file: Path, root: Path, tree: Path) -> bool:
    if not os.access(file, os.R_OK):
        return False
    content = file.read_bytes()
    if file.suffix not in (".so", ".node", ".wasm") and _PRIVATE_TEXT.search(content.lower()):
        return False
    copy = tree / file.relative_to(root)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(content)
    copy.chmod(file.stat().st_mode & 0o777)
    return True
