"""One question to a model that has no tools, and running an agent program outside a box to ask it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from onrecord import text
from onrecord.errors import OnrecordError, Unavailable

_QUOTED = 400  # characters of stderr
# These would tie the program to the caller's project or session, or make it load code that a project chose.
_NOT_INHERITED = (
    "GIT_",
    "CLAUDECODE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_THREAD_ID",
    "NODE_OPTIONS",
    "BUN_OPTIONS",
    "BASH_ENV",
    "PWD",
    "OLDPWD",
)


class NoAnswer(OnrecordError):
    """The model failed, ran out of time, or did not answer in the shape asked for."""

    exit_status = 3


class Question(Struct, frozen=True, kw_only=True):
    instructions: str  # the whole system prompt
    material: str  # the one message
    schema: dict[str, Any]  # of the answer, for an endpoint that can hold a model to it
    model: str | None = None
    command: tuple[str, ...] = ()  # for the runner that takes any agent


class ModelReply(Struct, frozen=True):
    text: str
    tokens: int = 0


class ModelCall(Protocol):
    def kill(self) -> None:
        """End the call, from any thread."""

    def exposes(self, path: Path) -> bool:
        """Whether the model could reach a path."""


OnCall = Callable[[ModelCall], None]


class Unboxed:
    """An agent program, started in an empty folder. Its settings go in `files`, beside that folder."""

    def __init__(self, name: str, root: Path, on_call: OnCall) -> None:
        folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]
        self._path = os.pathsep.join(folders)
        # Asked for by its whole path, since Windows would look in the current folder first.
        found = (shutil.which(Path(folder, name)) for folder in folders)
        self._program = next(filter(None, found), None)
        self._name, self._on_call = name, on_call
        self._process: subprocess.Popen[bytes] | None = None
        self.files, self._folder = root, root / "empty"
        self._folder.mkdir()

    def write(self, name: str, content: bytes) -> Path:
        (self.files / name).write_bytes(content)
        return self.files / name

    def run(
        self, arguments: Sequence[str], env: Mapping[str, str], stdin: str = ""
    ) -> "subprocess.CompletedProcess[bytes]":
        if self._program is None:
            raise Unavailable(
                f"`{self._name}` is not on PATH.", "Install it, or name another runner."
            )
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)
        }
        try:
            self._process = process = subprocess.Popen(
                [self._program, *arguments],
                cwd=self._folder,
                env={**inherited, "PATH": self._path, **env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(
                f"`{self._name}` cannot be started: {error.strerror}.", "Install it again."
            ) from None
        with process:
            try:
                self._on_call(self)
                out, errors = process.communicate(stdin.encode(errors="replace"))
            except BaseException:
                self.kill()
                raise
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def kill(self) -> None:
        """npm's launchers start the real program as a child, so the whole group is ended."""
        if self._process is None or self._process.returncode is not None:
            return
        if sys.platform == "win32":
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True
            )
        else:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def exposes(self, path: Path) -> bool:
        return False  # its model has no tools

    def crashed(self, done: "subprocess.CompletedProcess[bytes]") -> NoAnswer:
        said = last_words(done.stderr)
        return NoAnswer(
            f"`{self._name}` ended with status {done.returncode} and no answer ({said or 'it said nothing'}).",
            f"Check that `{self._name}` works, and update it.",
        )


def last_words(stderr: bytes) -> str:
    """The end of what a program that failed wrote to stderr, to quote in an error."""
    said = stderr.decode(errors="replace").strip()
    return text.one_line(said[-_QUOTED:], _QUOTED).rstrip(".")


@contextmanager
def unboxed(name: str, on_call: OnCall) -> Iterator[Unboxed]:
    with tempfile.TemporaryDirectory(prefix="onrecord-ask-", ignore_cleanup_errors=True) as root:
        yield Unboxed(name, Path(root), on_call)
