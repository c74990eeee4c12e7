"""The container's first process. It becomes the project's owner, runs one command, and waits for what that leaves."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

DATA = "/var/lib/onrecord"  # a volume: it outlasts the container, and can hold an overlay's writes
_FROM_THE_TERMINAL = 0x80  # SI_KERNEL


def main(arguments: list[str]) -> int:
    if os.getpid() != 1:
        sys.exit("This is the first process of onrecord's container. Use `onrecord container`.")
    _become_the_owner(Path(DATA))
    return _supervise([sys.executable, "-P", "-m", "onrecord", *arguments])


def _become_the_owner(data: Path) -> None:
    """Engines map users in different ways. Whoever owns the project, as seen from here, is the user outside."""
    owner = Path.cwd().stat()
    home = data / str(owner.st_uid)
    for folder in (home, home / "tmp"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        os.chown(folder, owner.st_uid, owner.st_gid)
    if owner.st_uid != os.getuid():
        os.setgroups([])
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)
    os.environ.update(HOME=str(home), TMPDIR=str(home / "tmp"), ONRECORD_HOME=str(home / "state"))


def _supervise(command: list[str]) -> int:
    """The command's exit status, once no process is left. A detached run would die with the container."""
    awaited = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    child, status = os.posix_spawn(command[0], command, os.environ, setsigmask=()), None
    while True:
        arrived = signal.sigwaitinfo(awaited)
        if arrived.si_signo != signal.SIGCHLD:
            with suppress(ProcessLookupError):
                if status is not None:
                    os.kill(-1, arrived.si_signo)  # all that is left in this container
                elif arrived.si_code != _FROM_THE_TERMINAL:  # else the command has it too
                    os.kill(child, arrived.si_signo)
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == child:
                    status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            assert status is not None
            return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
