"""The files and variables that an environment lets into a box, as they are on this machine now."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from onrecord import config, limits, personal, text
from onrecord.box.environment import managers
from onrecord.box.folders import below, walk
from onrecord.box.plan import Mount
from onrecord.box.sandbox.layout import HOME
from onrecord.environment import MODEL_KEYS, Environment, check_variable_name
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.patterns import Pattern

_SHORTEST_SECRET = 8  # a shorter one would match innocent text
_PLACEHOLDERS = ("postgres", "password", "changeme", "localhost", "development", "disabled")
_SHORTEST_ISSUED_KEY = 20  # a shorter model key is a placeholder, as local model servers take
_ENTRIES_SEARCHED = 2000  # of a mounted folder, for files that hold secrets
_OTHER_AGENTS_KEYS = (
    ".gemini/.env",
    ".gemini/oauth_creds.json",
    ".copilot/config.json",
    ".config/opencode/opencode.json",
    ".config/opencode/opencode.jsonc",
    ".local/share/opencode/auth.json",
)
_MACHINERY = (Path("/proc"), Path("/sys"), Path("/dev"), Path("/run"))
_ALREADY_SHOWN = (Path("/usr"), Path("/etc/ssl/certs"), Path("/etc/pki"))
_PASSING = Pattern(r"/(\.git|__pycache__|\.\w+_cache)/", exact_case=True)
_SECRET_NAME = Pattern(
    r"secret|passw|passphrase|token|credential|private|authorization|(?<![a-z])(pass|pwd|auth|salt|dsn)(?![a-z])|key(?![a-z])"
)
_SECRET_FILE = Pattern(r"\.env.*|.*\.(env|pem|key)|\.?netrc|.*(secret|credential|token).*")
_URL_PASSWORD = re.compile(r"://[^/\s:@]{0,200}:([^/\s@]{1,400})@")
_RANDOM_WORD = Pattern(r"(?=.*[0-9])(?=.*[A-Za-z])[A-Za-z0-9_+=-]{24,}", exact_case=True)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))"""
)


class Grants(Struct, frozen=True, kw_only=True):
    mounts: tuple[Mount, ...] = ()
    in_project: tuple[str, ...] = ()  # the mounts inside the project, from its root
    variables: dict[str, str] = {}
    secrets: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()
    home_files: dict[str, str] = {}  # the package managers' settings, by their paths from HOME

    def stamps(self) -> list[tuple[str, int]]:
        """Changes when what is mounted does, as far as a quick look can tell."""
        found = []
        for mount in self.mounts:
            found.append((str(mount.target), mount.source.stat().st_mtime_ns))
            for path, status in islice(walk(mount.source), _ENTRIES_SEARCHED):
                if stat.S_ISREG(status.st_mode) and not _PASSING.search(path):
                    found.append((path, status.st_mtime_ns))
        return sorted(found)


def resolve(environment: Environment, repo: Repo, at: Path, hidden: Sequence[Path] = ()) -> Grants:
    """`at` is where the project appears in the box. Raises BadInput for what no box may be given."""
    variables, warnings = _variables(environment)
    secrets = {secret for name, value in variables.items() for secret in secret_parts(name, value)}
    mounts: list[Mount] = []
    for name in environment.mount:
        if source := _source(repo, name):
            _refuse_private(name, source, repo, hidden)
            secrets.update(_secrets_in(source))
            mounts += _placed(repo, at, name, source)
        else:
            warnings.append(f"--mount {text.one_line(name)} matches nothing, so it is left out.")
    settings = managers.read()
    replaced = {mount.target for mount in mounts}
    named = []
    for path in dict.fromkeys(settings.paths):
        if path in replaced or not may_come_along(path, repo.root):
            continue
        if _has_url_password(path):
            shown = text.one_line(str(path))
            warnings.append(f"{shown} holds a password, so it is left out: --mount {shown}")
        else:
            named.append(path)
    return Grants(
        mounts=(*(Mount(path, path) for path in named), *mounts),
        home_files={
            name: content
            for name, content in settings.files.items()
            if not any(below(HOME / name, target) for target in replaced)
        },
        in_project=tuple(
            str(mount.target.relative_to(at)) for mount in mounts if below(mount.target, at)
        ),
        variables=settings.variables | variables,
        secrets=frozenset(secrets),
        warnings=tuple(warnings),
    )


def refusal(repo: Repo, name: str) -> str | None:
    """Why --mount would refuse a path."""
    try:
        if source := _source(repo, name):
            _refuse_private(name, source, repo, ())
            list(_secrets_in(source))
    except BadInput as error:
        return error.cause
    return None


def not_public(secrets: frozenset[str], repo: Repo, base: str) -> frozenset[str]:
    """A value that the project's own files hold, as a dummy password often is, hides nothing."""
    single_lines = [secret for secret in secrets if "\n" not in secret]
    if not single_lines:
        return secrets
    patterns = os.fsencode("\n".join(single_lines))
    found = repo.attempt("grep", "-IhoF", "-f", "-", base, "--", stdin=patterns) or b""
    return secrets - set(os.fsdecode(found).split("\n"))


def masked(output: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        output = output.replace(secret, "[credential]")
    return output


def secret_parts(name: str, value: str) -> Iterator[str]:
    """What in a named value looks secret: all of it, or the password in a URL."""
    found = _URL_PASSWORD.findall(value)
    if (_SECRET_NAME.search(name) and not value.startswith("/")) or _RANDOM_WORD.fullmatch(value):
        found.append(value)
    return (
        secret
        for secret in found
        if len(secret) >= _SHORTEST_SECRET and secret.lower() not in _PLACEHOLDERS
    )


def may_come_along(path: Path, project: Path | None) -> bool:
    """Whether a path that the user's own settings name is mounted with them."""
    if not os.access(path, os.R_OK) or is_private(path):
        return False
    if any(below(path, top) for top in _ALREADY_SHOWN):
        return False
    if project and (below(path, project) or below(project, path)):
        return False
    is_small = path.is_file() and path.stat().st_size <= limits.SETTINGS
    return not (is_small and b"PRIVATE KEY-----" in path.read_bytes())


def is_private(path: Path) -> bool:
    return _exposed_by(path, ()) is not None


def _has_url_password(path: Path) -> bool:
    """As a file of constraints has, where it names a private index."""
    is_small = path.is_file() and path.stat().st_size <= limits.SETTINGS
    return is_small and bool(_URL_PASSWORD.search(text.decode(path.read_bytes())))


def _variables(environment: Environment) -> tuple[dict[str, str], list[str]]:
    known = {**os.environ, **environment.given_values}
    variables, warnings = {}, []
    for name in environment.variable_names:
        check_variable_name(name)
        if name in known:
            refuse_model_keys(f"--env {name}", known[name])
            variables[name] = known[name]
        else:
            warnings.append(f"--env {name}: that variable is not set here, so it is left out.")
    return variables, warnings


def _source(repo: Repo, name: str) -> Path | None:
    """A worktree often lacks the ignored files that the main checkout has."""
    places = (repo.root / name, repo.common.parent / name)
    candidates = places if repo.common.name == ".git" else places[:1]
    return next((path for path in candidates if os.access(path, os.F_OK)), None)


def _placed(repo: Repo, at: Path, name: str, source: Path) -> list[Mount]:
    if not Path(name).is_absolute():
        if not repo.attempt("--literal-pathspecs", "ls-files", "--", name):
            return [Mount(source, at / name)]
        # What git tracks must come from the commit, or the tests would run on the user's version of it.
        listed = repo.run("--literal-pathspecs", "ls-files", "-zo", "--directory", "--", name)
        others = [other for other in os.fsdecode(listed).split("\0") if other]
        return [
            Mount(repo.root / other, at / other)
            for other in others
            if not (repo.root / other).is_symlink()
        ]
    if below(source, repo.root):
        return _placed(repo, at, str(source.relative_to(repo.root)), source)
    mounts = [Mount(source, source)]
    if below(source, Path.home()) and source.relative_to(Path.home()).parts[0].startswith("."):
        mounts.append(Mount(source, HOME / source.relative_to(Path.home())))  # programs look in ~
    return mounts


def _refuse_private(name: str, source: Path, repo: Repo, hidden: Sequence[Path]) -> None:
    real, shown = source.resolve(), f"--mount {text.one_line(name)}"
    if real == repo.root.resolve():
        raise BadInput(
            f"{shown} is the project, and a box has its own copy.", "Name what it lacks."
        )
    if what := _exposed_by(source, (personal.project_folder(repo.common), *hidden)):
        raise BadInput(f"{shown} would expose {what}.", "Name only what the project needs.")
    if not (real.is_file() or real.is_dir()):
        raise BadInput(
            f"{shown} is not a file or a folder.", "For a server, use --allow localhost:PORT."
        )


def _exposed_by(path: Path, ledgers: Sequence[Path]) -> str | None:
    real = path.resolve()
    for what, places in (
        ("the ledger's folder", (config.home(), *ledgers)),
        ("the model's keys", _key_files()),
        ("this machine's processes or devices", _MACHINERY),
    ):
        if any(below(real, place) or below(place, real) for place in map(Path.resolve, places)):
            return what
    return None


def _key_files() -> tuple[Path, ...]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return (
        Path.home() / ".claude.json",
        *(claude / name for name in (".credentials.json", ".claude.json", "settings.json")),
        *(codex / name for name in ("auth.json", "config.toml", ".env")),
        *(Path.home() / name for name in _OTHER_AGENTS_KEYS),
    )


def refuse_model_keys(what: str, content: str) -> None:
    for name in MODEL_KEYS:
        key = os.environ.get(name, "").strip()
        if len(key) >= _SHORTEST_ISSUED_KEY and key in content:
            raise BadInput(
                f"{what} holds the value of {name}, and the model's keys stay outside a box.",
                "Take it out, or give the other values with --env.",
            )


def _secrets_in(source: Path) -> Iterator[str]:
    for file in _settings_files(source):
        if os.access(file, os.R_OK) and file.stat().st_size <= limits.SETTINGS:
            content = text.decode(file.read_bytes())
            refuse_model_keys(str(file), content)
            for name, *spellings in _ASSIGNMENT.findall(content):
                yield from secret_parts(name, "".join(spellings))
            yield from secret_parts("", content.strip())  # a token alone, or URLs with passwords
            for password in re.findall(r"\bpassword\s+(\S+)", content):  # as in .netrc
                yield from secret_parts("password", password)
            if "PRIVATE KEY-----" in content:
                yield from re.findall(r"(?m)^[A-Za-z0-9+/=]{40,}$", content)


def _settings_files(source: Path) -> Iterable[Path]:
    if source.is_file():
        return [source]
    paths = (Path(name) for name, _ in islice(walk(source), _ENTRIES_SEARCHED))
    return [
        path
        for path in paths
        if _SECRET_FILE.fullmatch(path.name) and path.is_file() and not path.is_symlink()
    ]
