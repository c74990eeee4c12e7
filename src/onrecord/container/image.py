"""The image. It is built from the package that is running, so the two sides are always one release."""

import hashlib
import json
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from onrecord.container.engine import Engine
from onrecord.errors import Unavailable

_PACKAGE = Path(__file__).parent.parent
_PROJECT = """[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "onrecord"
version = {version}
scripts.onrecord = "onrecord.__main__:main"
"""


def ensure(engine: Engine, base: str | None) -> str:
    """The image's name. It is built first if need be, with the engine's output on stderr."""
    files = context()
    image = name(files, base)
    if engine.has_image(image):
        return image
    engine.check_answers()
    print(f"onrecord: building {image}. The first build takes some minutes.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="onrecord-image-") as folder:
        for path, content in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        command = [engine.program, "build", "--network=host", f"--tag={image}"]
        command += [f"--build-arg=BASE={base}"] if base else []
        command += ["--file", str(Path(folder, "Containerfile")), folder]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            raise Unavailable(
                f"{engine.name} could not build the image; its own words are above.",
                "It needs a base image, Debian's packages, PyPI and npm. --base names another base.",
            )
    return image


def context() -> dict[str, bytes]:
    """All that the build sees, by path. An installed wheel has no pyproject.toml, so one is written."""
    package = metadata.distribution("onrecord")
    needed = [line for line in package.requires or () if "extra ==" not in line]
    files = {
        "Containerfile": Path(__file__).with_name("Containerfile").read_bytes(),
        "requirements.txt": "\n".join(needed).encode(),
        "project/pyproject.toml": _PROJECT.format(version=json.dumps(package.version)).encode(),
    }
    for path in _PACKAGE.rglob("*"):
        if path.is_file() and path.parent.name != "__pycache__":
            files[f"project/onrecord/{path.relative_to(_PACKAGE).as_posix()}"] = path.read_bytes()
    return files


def name(files: dict[str, bytes], base: str | None) -> str:
    """Under `localhost/`, so that no registry's image of the same name can stand in for it."""
    digest = hashlib.sha256((base or "").encode())
    for path, content in sorted(files.items()):
        digest.update(f"\0{path}\0{len(content)}\0".encode() + content)
    return f"localhost/onrecord:{digest.hexdigest()[:12]}"
