"""The three small programs that a terminal session needs in its box. The name that it is called by says which.

This file runs there by itself, with the standard library alone.
"""

import os
import socket
import sys

SOCKET = "/run/onrecord-interface/shell"
NOT_RUN = 126


def attach() -> None:
    """Become the interface, on the terminal that the node sends. Owning it is what brings SIGWINCH."""
    import fcntl
    import signal
    import termios

    terminal = socket.recv_fds(socket.socket(fileno=os.dup(0)), 1, 1)[1][0]
    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    for stream in (0, 1, 2):
        os.dup2(terminal, stream)
    os.close(terminal)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(sys.argv[1], sys.argv[1:])


def stub(argv: list[str]) -> None:
    """Stand in the interface for a command, which the node runs elsewhere on these streams."""
    nothing = os.open(os.devnull, os.O_RDWR)
    streams = [nothing if os.isatty(stream) else stream for stream in (0, 1, 2)]
    with socket.socket(socket.AF_UNIX) as node:
        node.connect(SOCKET)
        socket.send_fds(node, [b"."], streams)
        words = [str(len(argv)), os.getcwd(), *argv, *map("=".join, os.environ.items())]  # noqa: PTH109
        request = os.fsencode("\0".join(words))
        node.sendall(len(request).to_bytes(4, "big") + request)
        status = node.recv(1)
    os._exit(status[0] if status else NOT_RUN)


def executor() -> None:
    """Run the commands that the node sends. They share this process's loopback, and end when it does."""
    import threading

    node = socket.socket(fileno=0)
    while streams := socket.recv_fds(node, 1, 4)[1]:
        threading.Thread(target=_execute, args=streams, daemon=True).start()


def _execute(control: int, stdin: int, stdout: int, stderr: int) -> None:
    import contextlib
    import json
    import signal
    import subprocess
    import threading

    node = socket.socket(fileno=control)
    with node.makefile("rb") as reader:
        request = json.loads(reader.readline())
    env = os.environ | request["env"]
    env["PATH"] += f":{os.path.dirname(sys.argv[0])}/spare"  # noqa: PTH120
    try:
        child = subprocess.Popen(
            request["argv"],
            cwd=request["cwd"],
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    except OSError as error:
        os.write(stderr, f"{error}\n".encode())
        node.close()
        return
    finally:
        for stream in (stdin, stdout, stderr):
            os.close(stream)

    def end_when_left() -> None:
        with node, contextlib.suppress(OSError):
            node.recv(1)
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)

    threading.Thread(target=end_when_left, daemon=True).start()
    code = child.wait()
    with contextlib.suppress(OSError):
        node.send(bytes([code if code >= 0 else 128 - code]))


if __name__ == "__main__":
    name = sys.argv[0].rpartition("/")[2]
    if name == "attach":
        attach()
    elif name == "executor":
        executor()
    elif name == "shell":
        stub([os.environ["SHELL"], "-c", *sys.argv[1:]])
    else:
        stub([name, *sys.argv[1:]])
