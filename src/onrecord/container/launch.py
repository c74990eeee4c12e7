"""Starting one command in a container of its own: what is mounted, and which variables go in."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath, PureWindowsPath

from msgspec import Struct

from onrecord import project
from onrecord.agents.claude import route as claude_route
from onrecord.agents.claude.settings import ClaudeSettings
from onrecord.agents.codex.route import Provider
from onrecord.container import engine as engines
from onrecord.container import image, inside
from onrecord.container.choices import ContainerChoices
from onrecord.container.engine import Engine
from onrecord.environment import MODEL_KEYS
from onrecord.errors import BadInput
from onrecord.git import Repo

VOLUME = "onrecord"
_ADDRESSES = (
    *("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"),
    *("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"),
)
_CERTIFICATES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
_SETTINGS = (
    *("ONRECORD_PASSWORD", "ONRECORD_MODEL_TIMEOUT", "ONRECORD_REPLY_TOKENS"),
    *("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL"),
    *("ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS"),
    *("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "NO_PROXY", "no_proxy"),
    *("TERM", "COLORTERM", "NO_COLOR", "TZ"),
)
# Who commits, and how the working tree relates to what git stores. Nothing that names a program.
_GIT_SETTINGS = ("user.name", "user.email", "core.autocrlf", "core.eol", "core.symlinks")
_BUILT_FOR_ONE_SYSTEM = (".venv", "venv", "node_modules")
_LOOPBACK = re.compile(r"^(\s*\w+://(?:[^/@]*@)?)(?:localhost|127\.0\.0\.1|\[::1\])(?=[:/\s]|$)")


class Start(Struct, frozen=True):
    options: list[str]  # of the engine's `run`
    env: dict[str, str]  # the values of the variables that the options name


def run(choices: ContainerChoices, arguments: Sequence[str]) -> int:
    """Run `onrecord ARGUMENTS` in a container. Where it can, the engine takes this process's place."""
    engine = engines.find(choices.engine)
    start = prepare(engine, choices, Path.cwd().resolve())
    command = [engine.program, "run", *start.options, image.ensure(engine, choices.base)]
    command += arguments
    env = os.environ | start.env
    if sys.platform != "win32":
        os.execve(engine.program, command, env)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the engine passes Ctrl-C on
    return subprocess.run(command, env=env).returncode


def prepare(engine: Engine, choices: ContainerChoices, folder: Path) -> Start:
    repo = Repo.find(folder) if project.is_root(project.root(folder)) else None
    options = ["--rm", "--pull=never", "--interactive", "--network=host"]
    options += ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    options += [f"--security-opt={option}" for option in engine.security_options]
    options.append(_mount("type=volume", f"source={VOLUME}", f"target={inside.DATA}"))
    env = _variables(engine, choices.variables)
    shared = [Path(path) for path in choices.shared]
    for name in _CERTIFICATES:
        if (file := Path(os.environ.get(name, "")).absolute()).is_file():
            shared.append(file)
            env[name] = inner_path(file)
    if repo:
        settings = _git_settings(repo)
        if (ignores := _ignore_file(repo)).is_file():
            shared.append(ignores)
            settings["core.excludesFile"] = inner_path(ignores)
        env |= _as_variables(settings)
        options += [*_project_mounts(repo), f"--workdir={inner_path(folder)}"]
    options += [_bind(path, "readonly") for path in dict.fromkeys(shared)]
    return Start([*options, *(f"--env={name}" for name in env)], env)


def inner_path(path: PurePath) -> str:
    """A path's own, so that what names it still holds. A Windows drive appears as it does under WSL."""
    if not isinstance(path, PureWindowsPath):
        return str(path)
    if not path.drive.endswith(":"):
        raise BadInput(
            f"{path} is on a network share, which a container cannot mount.",
            "Use a local drive. For a project inside WSL, install onrecord there.",
        )
    return "/".join(["/mnt", path.drive[-2].lower(), *path.parts[1:]])


def _project_mounts(repo: Repo) -> Iterator[str]:
    yield _bind(repo.root)
    if not repo.common.is_relative_to(repo.root):  # a linked worktree, or a submodule
        yield _bind(repo.common)
    if sys.platform == "linux":
        return
    # Another system's binaries cannot run. An empty folder hides them, and `setup` fills a box's own.
    ignored = repo.run(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    for name in os.fsdecode(ignored).split("\0"):
        if name.endswith("/") and (path := repo.root / name).name in _BUILT_FOR_ONE_SYSTEM:
            yield _mount("type=volume", f"target={inner_path(path)}")


def _bind(path: Path, *flags: str) -> str:
    if not path.exists():
        raise BadInput(
            f"{path} does not exist, so it cannot be shared with the container.",
            "Restore it, or drop the saved choices with `onrecord container --never`.",
        )
    return _mount("type=bind", f"source={path}", f"target={inner_path(path)}", *flags)


def _mount(*fields: str) -> str:
    """Both engines read this as a row of CSV, so a path may hold commas and colons."""
    row = io.StringIO()
    csv.writer(row).writerow(fields)
    return "--mount=" + row.getvalue().removesuffix("\r\n")


def _variables(engine: Engine, chosen: Sequence[str]) -> dict[str, str]:
    names = (*MODEL_KEYS, *_ADDRESSES, *_SETTINGS, *chosen)
    env = {name: os.environ[name] for name in names if name in os.environ}
    if user := os.environ.get("USER") or os.environ.get("USERNAME"):
        env["USER"] = user  # the ledger's name for its owner

    def relocated(url: str) -> str:
        """Outside Linux, `localhost` would be the engine's virtual machine."""
        return (
            url if sys.platform == "linux" else _LOOPBACK.sub(rf"\g<1>{engine.outer_machine}", url)
        )

    # The programs' settings stay outside, and a key must not go in without the endpoint that they give it.
    env |= claude_route.variables(ClaudeSettings()) | Provider().variables(relocated)
    return env | {name: relocated(env[name]) for name in env.keys() & _ADDRESSES}


def _git_settings(repo: Repo) -> dict[str, str]:
    listed = os.fsdecode(repo.run("config", "--list", "-z")).split("\0")
    pairs = (entry.partition("\n") for entry in listed)
    return {key: value for key, _, value in pairs if key in _GIT_SETTINGS and value}


def _ignore_file(repo: Repo) -> Path:
    """The user's own ignore rules. Without them, what they keep out of git would enter a box."""
    named = os.fsdecode(repo.attempt("config", "--path", "core.excludesFile") or b"").strip()
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore").expanduser()
    return repo.root / (named or default)


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env
