"""A project's environment: what its boxes are given beyond the commit and the toolchains.

These are plain values. `personal` reads and saves them, and `box.environment` makes a box of them.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from msgspec import Struct

from onrecord import text
from onrecord.errors import BadInput

# Readers of a ledger refuse a record whose `env` names one of these, so the list is part of the stored format.
MODEL_KEYS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_BEARER_TOKEN",
)
_VARIABLE_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,127}"
# The box's only way out is set up through these.
_SET_BY_THE_BOX = ("HOME", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class Environment(Struct, frozen=True, kw_only=True):
    setup: str | None = None  # installs the dependencies. None: the project's own; "": none
    test: str | None = None
    allow: tuple[str, ...] = ()  # hosts, and ports of this machine as localhost:5432
    mount: tuple[str, ...] = ()  # read-only. Absolute, or else from the project's root
    env: tuple[str, ...] = ()  # NAME=VALUE, or NAME for the value where the box is made
    mcp: tuple[str, ...] = ()  # names of the user's MCP servers, which then run in the box
    publish: tuple[int, ...] = ()  # ports of an agent's box that the user's browser can open

    def widened(self, more: "Environment") -> "Environment":
        """Both sets of grants. Where only one value can hold, that of `more` does."""
        variables = {variable_name(entry): entry for entry in (*self.env, *more.env)}
        return Environment(
            setup=self.setup if more.setup is None else more.setup,
            test=self.test if more.test is None else more.test,
            allow=tuple(dict.fromkeys((*self.allow, *more.allow))),
            mount=tuple(dict.fromkeys((*self.mount, *more.mount))),
            env=tuple(variables.values()),
            mcp=tuple(dict.fromkeys((*self.mcp, *more.mcp))),
            publish=tuple(dict.fromkeys((*self.publish, *more.publish))),
        )

    @property
    def variable_names(self) -> tuple[str, ...]:
        return tuple(map(variable_name, self.env))

    @property
    def given_values(self) -> dict[str, str]:
        """The variables whose values were written out."""
        pairs = (entry.partition("=") for entry in self.env)
        return {name: value for name, equals, value in pairs if equals}


def variable_name(entry: str) -> str:
    return entry.partition("=")[0]


def read_hosts(written: Iterable[str]) -> tuple[str, ...]:
    """Hosts as people type them: several in one, an index's whole URL, or a port of this machine alone."""
    hosts = []
    for listed in written:
        for word in listed.replace(",", " ").split() or [listed]:
            url = re.fullmatch(r"[A-Za-z+]+://(?:[^/]*@)?([^/]+)/.*", word)
            if port := re.fullmatch(r":?([0-9]{1,5})", word):
                hosts.append(f"localhost:{port[1]}")
            else:
                hosts.append(url[1] if url else word)
    return tuple(dict.fromkeys(hosts))


def read_variable(written: str) -> str:
    """`NAME`, `$NAME`, `NAME=VALUE` or `export NAME="VALUE"`, as NAME or NAME=VALUE."""
    name, equals, value = written.lstrip().removeprefix("export ").partition("=")
    if name != name.rstrip():  # NAME = VALUE
        value = value.strip()
    name = name.strip().removeprefix("$").removeprefix("{").removesuffix("}")
    if written.lstrip().startswith("export ") and re.fullmatch(r"\"[^\"]*\"|'[^']*'", value):
        value = value[1:-1]
    check_variable_name(name)
    if "\0" in value:
        raise BadInput(f"The value of {name} holds a NUL character.", "Give text.")
    return name + equals + value


def check_variable_name(name: str) -> None:
    if not re.fullmatch(_VARIABLE_NAME, name):
        # What was typed is not repeated: `--env $TOKEN` puts the secret itself here.
        raise BadInput(
            "--env was given something that is not a variable's name.",
            "Write NAME or NAME=VALUE, one for each --env, with no $ before the name.",
        )
    if name.upper() in MODEL_KEYS or name.upper().startswith("ONRECORD_"):
        raise BadInput(
            f"{name} cannot go into a box: the model's keys and onrecord's own settings stay outside.",
            "If the tests need a key, give them one of their own, under another name.",
        )
    if name.upper() in _SET_BY_THE_BOX:
        raise BadInput(f"A box sets {name} itself.", "Leave it out.")


def read_mounts(written: Iterable[str], start: Path, root: Path) -> tuple[str, ...]:
    """Paths as people type them, from `start`. One inside the project is spelt from its root, to suit any worktree."""
    mounts = []
    for entry in written:
        for path in _paths(entry, start):
            inside = path != root and path.is_relative_to(root)
            mounts.append(str(path.relative_to(root) if inside else path))
    return tuple(dict.fromkeys(mounts))


def check_mount(path: str) -> str:
    """A mount as a record holds it."""
    if not path.strip() or ".." in PurePosixPath(path).parts or "\0" in path:
        raise BadInput(
            f"`mount` cannot hold {text.one_line(path)!r}.",
            "Give an absolute path, or one from the project's root, with no `..`.",
        )
    return str(PurePosixPath(path))


def _paths(written: str, start: Path) -> list[Path]:
    import glob

    if not written.strip() or "\0" in written:
        raise BadInput("--mount needs a path.", "Name a file or a folder.")
    if os.path.lexists(start / written):
        return [Path(os.path.normpath(start / written))]
    spelt = os.path.expandvars(written.strip().strip("\"'").replace("\\", "/"))
    spelt = os.path.expanduser(spelt).removesuffix(":ro")  # noqa: PTH111  # Path's raises for ~nobody
    if re.search(r":(/|rw$)", spelt):
        raise BadInput(
            f"--mount cannot take {text.one_line(written)!r}: a path appears at its own place, read-only.",
            "Give the path alone.",
        )
    found = glob.glob(  # noqa: PTH207  # Path.glob takes no absolute pattern
        spelt.removesuffix("/**"), root_dir=start, recursive=True, include_hidden=True
    )
    return [Path(os.path.normpath(start / name)) for name in sorted(found) or [spelt]]
