"""One command in its own bubblewrap, with everything that it starts.

The box's process 1 is a shell. It says that the box stands, waits for a line, then runs the command and reaps orphans.
When it ends the kernel ends every other process of the box, so no signal has to find them. If the node dies first, the
shell is killed with it, or reads no line and never runs the command.
"""

import os
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path

from onrecord import text
from onrecord.box.sandbox import kernel, seccomp, support
from onrecord.errors import BadInput

_INIT = """echo && read -r _ || exit
[ -d "$1" ] || mkdir -p "$1"
cd "$1" && shift && unset OLDPWD && (exec "$@")
exit"""
_ISOLATION = (
    *("--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts"),
    *("--unshare-cgroup-try", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    "--as-pid-1",
)


class Process:
    """Its streams are sockets, which other processes of the box cannot open through /proc as they can a pipe.

    With `merged` they are pipes, so that /dev/stdout works as scripts expect, and stderr goes to stdout.
    """

    stdin: BufferedWriter
    stdout: BufferedReader
    stderr: BufferedReader

    def __init__(
        self,
        options: Sequence[str],
        files: Mapping[str, str],
        cwd: Path,
        argv: Sequence[str],
        *,
        merged: bool,
        before_start: Callable[[], None] | None = None,
    ) -> None:
        self._before_start = before_start  # runs in the child that becomes bubblewrap
        program = support.bubblewrap()
        if any("\0" in word for word in (*options, *argv)):
            raise BadInput("A command or its environment holds a NUL character.", "Remove it.")
        self.pid = 0  # of the box's process 1, as the node sees it
        self.on_exit: list[Callable[[], None]] = []
        self._handle = -1
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._code: int | None = None
        with ExitStack() as theirs:
            streams = self._open_streams(theirs, merged)
            report, info = os.pipe()
            theirs.callback(os.close, info)
            rules = _in_memory(theirs, seccomp.program(os.uname().machine))
            words = [*_ISOLATION, "--seccomp", str(rules), "--info-fd", str(info), *options]
            contents = {
                path: _in_memory(theirs, content.encode()) for path, content in files.items()
            }
            words += [
                word for path, number in contents.items() for word in ("--file", str(number), path)
            ]
            listed = _in_memory(theirs, b"".join(os.fsencode(word) + b"\0" for word in words))
            init = ["/bin/sh", "-c", _INIT, "onrecord", str(cwd)]
            command = [program, "--args", str(listed), *init, *argv]
            failure = self._launch(command, streams, (rules, info, listed, *contents.values()))
        with os.fdopen(report, "rb") as file:
            self._await_box(file, failure, self.stdout if merged else self.stderr)

    def release(self) -> None:
        """Let the command start."""
        with suppress(OSError):
            os.write(self.stdin.fileno(), b"\n")

    def poll(self) -> int | None:
        return self._code if self._ended.is_set() else None

    def wait(self, timeout: float | None = None) -> int:
        """The exit code, or 128 + a signal's number. Raises subprocess.TimeoutExpired, as Popen does."""
        if not self._ended.wait(timeout) or self._code is None:
            raise subprocess.TimeoutExpired("box", timeout or 0)
        return self._code

    def kill(self) -> None:
        """Returns once no process of this command is left."""
        with self._lock, suppress(ProcessLookupError):
            if self._handle >= 0:
                kernel.kill(self._handle)
        self._ended.wait()

    def close(self) -> None:
        self.kill()
        for stream in (self.stdin, self.stdout, self.stderr):
            with suppress(OSError):
                stream.close()

    def _open_streams(self, theirs: ExitStack, merged: bool) -> tuple[int, int, int]:
        def channel() -> tuple[int, int]:
            if merged:
                return os.pipe()
            reading, writing = socket.socketpair()
            return reading.detach(), writing.detach()

        (stdin, feed), (output, stdout), (errors, stderr) = channel(), channel(), channel()
        for number in (stdin, stdout, stderr):
            theirs.callback(os.close, number)
        self.stdin = os.fdopen(feed, "wb")
        self.stdout, self.stderr = os.fdopen(output, "rb"), os.fdopen(errors, "rb")
        return stdin, stdout, stdout if merged else stderr

    def _launch(
        self, command: list[str], streams: tuple[int, int, int], passed: tuple[int, ...]
    ) -> OSError | None:
        """Start bubblewrap from a thread that lasts as long as it does: --die-with-parent follows the thread."""
        failures: list[OSError] = []
        launched = threading.Event()

        def keep() -> None:
            stdin, stdout, stderr = streams
            try:
                child = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=passed,
                    env={},
                    start_new_session=True,
                    preexec_fn=self._before_start,
                )
                launched.set()
                code = child.wait()
                self._code = code if code >= 0 else 128 - code
                self._finish()
            except OSError as error:
                failures.append(error)
            except subprocess.SubprocessError:
                failures.append(OSError("cannot enter the namespace of the project's layer"))
            finally:
                self._ended.set()
                launched.set()

        threading.Thread(target=keep, name="box", daemon=True).start()
        launched.wait()
        return failures[0] if failures else None

    def _await_box(
        self, report: BufferedReader, failure: OSError | None, errors: BufferedReader
    ) -> None:
        try:
            if failure:
                raise failure
            for line in report:
                if b'"child-pid"' in line:
                    self.pid = int(line.partition(b":")[2].strip(b" ,\n"))
            with self._lock, suppress(ProcessLookupError):
                self._handle = kernel.process_handle(self.pid) if self.pid else -1
            if (first := os.read(self.stdout.fileno(), 1)) != b"\n":
                raise OSError(text.decode(first + errors.read(4096)))
        except BaseException as error:
            self.stdin.close()
            self.close()
            self._finish()
            if isinstance(error, OSError):
                raise _explain(error) from None
            raise

    def _finish(self) -> None:
        with self._lock:
            if self._handle >= 0:
                os.close(self._handle)
            self._handle = -1
        for callback in self.on_exit:
            callback()


def _explain(error: OSError) -> Exception:
    import errno

    if error.errno == errno.E2BIG:
        return BadInput(
            "The command is longer than the system allows.", "Put it in a file, and run the file."
        )
    return support.diagnose(str(error))


def _in_memory(stack: ExitStack, data: bytes) -> int:
    number = kernel.memory_file()
    stack.callback(os.close, number)
    os.pwrite(number, data, 0)
    return number
