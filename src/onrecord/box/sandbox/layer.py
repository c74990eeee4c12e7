"""A writable layer over a folder, which every command of a box shares and which outlasts them.

Two overlays on one layer would each miss the other's writes. So it is mounted once, in a mount namespace that only a
descriptor keeps alive, and each bubblewrap that needs it is started from within that namespace.
"""

import os
import subprocess
from pathlib import Path

from onrecord.box.plan import Layer
from onrecord.box.sandbox import support


class NoLayer(Exception):
    """This machine, or this file system, cannot have one."""


def mount(lower: Path, upper: Path, root: Path) -> Layer:
    """Show `lower` at `root`, with all writes going to `upper`. Close the result with `unmount`."""
    from onrecord.box.sandbox import namespaces

    work = upper.with_name(f"work-{os.urandom(6).hex()}")
    for folder in (upper, work, root):
        folder.mkdir(exist_ok=True)

    def overlay() -> None:
        namespaces.enter(namespace)
        # By descriptors, so that no path needs escaping among the options.
        places = [f"/proc/self/fd/{os.open(path, os.O_PATH)}" for path in (lower, upper, work)]
        if not namespaces.mount_overlay(root, *places):
            os._exit(1)
        os._exit(0)

    try:
        os.setxattr(work, "user.onrecord", b"")  # without these, a removed folder cannot come back
        with _namespace_holder() as holder:
            assert holder.stdout
            process = Path("/proc", str(int(holder.stdout.readline())))
            namespace = os.open(process / "ns/mnt", os.O_RDONLY)
            try:
                subprocess.run(["/bin/false"], preexec_fn=overlay, check=True)
                handle = os.open(process / "root" / root.relative_to("/"), os.O_PATH)
            except BaseException:
                os.close(namespace)
                raise
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        raise NoLayer(str(error)) from None
    view = Path(f"/proc/{os.getpid()}/fd/{handle}")
    return Layer(root=root, view=view, lower=lower, upper=upper, namespace=namespace)


def unmount(layer: Layer) -> None:
    """It goes once the last command that has it has ended."""
    os.close(int(layer.view.name))
    os.close(layer.namespace)


def _namespace_holder() -> "subprocess.Popen[bytes]":
    """Bubblewrap makes the namespaces, since some systems allow that to no other program. It ends with its input."""
    whole_machine = [support.bubblewrap(), "--unshare-user", "--dev-bind", "/", "/"]
    return subprocess.Popen(
        [*whole_machine, "/bin/sh", "-c", "echo $$; read -r _"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        process_group=0,
    )
