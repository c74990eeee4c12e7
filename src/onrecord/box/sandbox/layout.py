"""What a box sees: the system read-only, a few files of /etc, toolchains, the plan's mounts, and nothing else."""

import os
import stat
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import config
from onrecord.box import folders
from onrecord.box.folders import below, through_link, walk
from onrecord.box.plan import Mount, Plan
from onrecord.box.sandbox import toolchains
from onrecord.errors import BadInput, Unavailable

HOME = Path("/home/onrecord")
LAYERS = Path("/run/onrecord/layers")  # the overlays' upper layers, until the command starts
EMPTY = Path("/run/onrecord/empty")  # a read-only overlay needs a second folder
HOST_NAME = "box"
SHELL = "/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh"

_ENV = {
    "PATH": os.pathsep.join(toolchains.SYSTEM_PATH),
    "HOME": str(HOME),
    "SHELL": SHELL,
    "USER": "onrecord",
    "LOGNAME": "onrecord",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
}
_SYSTEM_SECRETS = (Path("/usr/etc/npmrc"), Path("/usr/local/etc/npmrc"), Path("/usr/local/etc/ssh"))
_ETC = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release"),
    *("protocols", "services", "mime.types", "fonts", "ssl/certs", "ssl/cert.pem"),
    *("ssl/openssl.cnf", "pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust", "ca-certificates"),
    *("crypto-policies", "php", "R", "maven/m2.conf", "maven/logging"),
)


class Overlay(Struct, frozen=True):
    target: Path
    layer: str  # the name of its folder in LAYERS
    covered: list[Path]  # mounts below it, which must be put back on top


class MountLayout:
    def __init__(self, plan: Plan, scratch: Path) -> None:
        self._scratch = scratch
        # Claude Code refuses to work unasked as root.
        self.uid, self.gid = os.getuid() or 1000, os.getgid() or 1000
        tools = toolchains.find(plan) if plan.toolchains else toolchains.Toolchains()
        self.env = _ENV | tools.env
        self._links = {path: path.readlink() for path in toolchains.SYSTEM if path.is_symlink()}
        private = [path.resolve() for path in (*plan.hidden, config.home())]
        system = [
            Mount(path, path) for path in (*toolchains.SYSTEM, *_etc()) if path not in self._links
        ]
        self._system = {mount.target for mount in system}
        shared = [
            _real(mount) for mount in (*system, *tools.mounts) if os.access(mount.source, os.F_OK)
        ]
        shared = [
            mount for mount in shared if not any(below(mount.source, path) for path in private)
        ]
        own = [_real(mount) for mount in (*self._own_folders(plan), *map(_checked, plan.mounts))]
        self._mounts = sorted(_outermost(shared) + own, key=lambda mount: len(mount.target.parts))
        hidden = [
            path.resolve()
            for path in (*private, *tools.hidden, *_SYSTEM_SECRETS)
            if os.access(path, os.F_OK)
        ]
        self._masks = {
            mount.target / path.relative_to(mount.source): path
            for mount in self._mounts
            for path in _tops([path for path in hidden if below(path, mount.source)])
        }

    @property
    def writable(self) -> list[Path]:
        """The folders outside that the box can fill."""
        written = [mount for mount in self._mounts if mount.mode == "rw"]
        return _tops([self._scratch, *(m.layer.upper if m.layer else m.source for m in written)])

    @property
    def overlays(self) -> list[Overlay]:
        return [
            Overlay(mount.target, str(number), self._covered(mount))
            for number, mount in enumerate(self._mounts)
            if mount.mode in ("overlay", toolchains.CACHE) and self._is_intact(mount)
        ]

    @property
    def sealed(self) -> dict[Path, list[Path]]:
        """Read-only folders, each with the mounts below it. A socket in one would lead out of the box."""
        return {
            mount.target: self._covered(mount)
            for mount in self._read_only_folders()
            if not (mount.growing or mount.layer or mount.target in self._system)
        }

    @property
    def sockets(self) -> list[Path]:
        """Where the box would find those that are now bound in any read-only folder."""
        read_only = self._read_only_folders()
        return [
            mount.target / path.relative_to(mount.source)
            for path in _bound_sockets()
            for mount in read_only
            if below(path, mount.source)
        ]

    def _read_only_folders(self) -> list[Mount]:
        topmost = {mount.target: mount for mount in self._mounts}.values()
        return [m for m in topmost if m.mode == "ro" and m.source.is_dir() and self._is_intact(m)]

    def _covered(self, mount: Mount) -> list[Path]:
        points = [*self._masks, *(other.target for other in self._mounts)]
        return _tops([p for p in points if below(p, mount.target) and p != mount.target])

    def copy_overlays(self) -> None:
        """Give the box a copy in place of each overlay, for a kernel that refuses overlays."""
        for overlay in self.overlays:
            mount = self._mounts[int(overlay.layer)]
            if mount.mode == toolchains.CACHE:
                self._mounts[int(overlay.layer)] = Mount(mount.source, mount.target)
                continue
            copy = self._scratch / f"copy-{overlay.layer}"
            folders.copy(mount.source, copy)
            self._mounts[int(overlay.layer)] = Mount(copy, mount.target, "rw")

    def arguments(self) -> list[str]:
        # With /proc read-only, no process can write another's memory, or tell the kernel to spare it.
        words = ["--proc", "/proc", "--remount-ro", "/proc"]
        words += ["--dev", "/dev", "--dir", "/var/tmp", "--dir", "/etc"]
        words += ["--tmpfs", str(EMPTY), "--remount-ro", str(EMPTY)]
        for path, target in self._links.items():
            words += ["--symlink", str(target), str(path)]
        for mount in self._mounts:
            if self._is_intact(mount):
                bind = "--bind" if mount.mode == "rw" else "--ro-bind"
                words += [bind, str(mount.source), str(mount.target)]
        for target, path in self._masks.items():
            if self._diverted(target) or self._replaced(path):
                raise Unavailable(
                    f"{path} was moved, so it cannot be kept out of the box.", "Move it back."
                )
            if path.is_dir():
                words += ["--tmpfs", str(target), "--remount-ro", str(target)]
            elif path.exists():
                words += ["--ro-bind", str(self._scratch / "empty"), str(target)]
        if self.overlays:
            words += ["--bind", str(self._scratch / "layers"), str(LAYERS)]
        return words

    def exposes(self, path: Path) -> bool:
        real = path.resolve()
        for mount in self._mounts:
            if below(real, mount.source):
                inside = mount.target / real.relative_to(mount.source)
                covers = [
                    *self._masks,
                    *(other.target for other in self._mounts if other.target != mount.target),
                ]
                if not any(below(inside, cover) and below(cover, mount.target) for cover in covers):
                    return True
        return self._holds_hard_link(real)

    def _holds_hard_link(self, path: Path) -> bool:
        try:
            wanted = path.stat()
        except OSError:
            return False
        if wanted.st_nlink < 2 or not stat.S_ISREG(wanted.st_mode):
            return False
        return any(
            os.path.samestat(wanted, found) for top in self.writable for _, found in walk(top)
        )

    def _is_intact(self, mount: Mount) -> bool:
        return not self._diverted(mount.target) and not self._replaced(mount.source)

    def _diverted(self, target: Path) -> bool:
        """Whether an earlier command left a link on the way to a mount point. bubblewrap would follow it."""
        return any(
            through_link(mount.seen, target.relative_to(mount.target))
            for mount in self._mounts
            if mount.mode == "rw" and mount.target != target and below(target, mount.target)
        )

    def _replaced(self, source: Path) -> bool:
        """Whether an earlier command moved a path that it could reach, or left a link in its place."""
        return any(
            through_link(mount.seen, source.relative_to(mount.source))
            or not (mount.seen / source.relative_to(mount.source)).exists()
            for mount in self._mounts
            if mount.mode == "rw" and below(source, mount.source)
        )

    @property
    def files(self) -> dict[str, str]:
        """Written for the box, since the machine's own would name its users and its network."""
        return {
            "/etc/passwd": f"root:x:0:0::/root:/bin/sh\nonrecord:x:{self.uid}:{self.gid}::{HOME}:{SHELL}\n",
            "/etc/group": f"root:x:0:\nonrecord:x:{self.gid}:\n",
            "/etc/hosts": f"127.0.0.1 localhost {HOST_NAME}\n::1 ip6-localhost\n",
            "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
            "/etc/gitconfig": "[user]\nname = onrecord\nemail = onrecord@localhost\n[safe]\ndirectory = *\n",
        }

    def _own_folders(self, plan: Plan) -> list[Mount]:
        tmp, home = self._scratch / "tmp", plan.home or self._scratch / "home"
        for folder in (tmp, home, self._scratch / "layers"):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        (self._scratch / "empty").touch()
        return [Mount(tmp, Path("/tmp"), "rw"), Mount(home, HOME, "rw")]


def _etc() -> list[Path]:
    etc = Path("/etc")
    return [*(etc / name for name in _ETC), *etc.glob("java*")]


def _bound_sockets() -> set[Path]:
    table = Path("/proc/net/unix")
    rows = os.fsdecode(table.read_bytes()).split("\n") if table.exists() else []
    names = {row[row.index(" /") + 1 :] for row in rows if " /" in row}
    return {Path(os.path.realpath(name)) for name in names}


def _checked(mount: Mount) -> Mount:
    if mount.mode not in ("ro", "rw", "overlay") or not mount.target.is_absolute():
        raise ValueError(f"not a mount: {mount}")
    if not os.access(mount.seen, os.F_OK):
        raise BadInput(
            f"{mount.source} cannot be put in the box: it does not exist.", "Check the path."
        )
    return mount


def _real(mount: Mount) -> Mount:
    return mount if mount.layer else replace(mount, source=mount.source.resolve())


def _tops(paths: list[Path]) -> list[Path]:
    return [
        path
        for path in dict.fromkeys(paths)
        if not any(path != top and below(path, top) for top in paths)
    ]


def _outermost(mounts: list[Mount]) -> list[Mount]:
    kept: dict[tuple[str, ...], Mount] = {}
    for mount in sorted(mounts, key=lambda mount: len(mount.target.parts)):
        parts = mount.target.parts
        if not any(parts[:length] in kept for length in range(1, len(parts) + 1)):
            kept[parts] = mount
    return list(kept.values())
