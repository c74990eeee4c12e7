"""How a project's container is started. Where that is saved, the project's commands all go there."""

from pathlib import Path

import msgspec

from onrecord import personal
from onrecord.errors import BadInput

ENGINES = ("podman", "docker")
_FILE_NAME = "container.json"


class ContainerChoices(msgspec.Struct, frozen=True, kw_only=True):
    engine: str | None = None  # by default, the first of ENGINES that is installed
    base: str | None = None  # the image that onrecord's is built on
    variables: tuple[str, ...] = ()  # names, never values
    shared: tuple[str, ...] = ()  # absolute paths, shown read-only

    def widened(self, more: "ContainerChoices") -> "ContainerChoices":
        return ContainerChoices(
            engine=more.engine or self.engine,
            base=more.base or self.base,
            variables=tuple(dict.fromkeys((*self.variables, *more.variables))),
            shared=tuple(dict.fromkeys((*self.shared, *more.shared))),
        )


def saved(folder: Path) -> ContainerChoices | None:
    file = _file(folder)
    if file is None or not file.is_file():
        return None
    try:
        return msgspec.json.decode(file.read_bytes(), type=ContainerChoices)
    except msgspec.DecodeError as error:
        raise BadInput(
            f"{file} is damaged: {error}.", "Remove it with `onrecord container --never`."
        ) from None


def save(folder: Path, choices: ContainerChoices) -> None:
    if (file := _file(folder)) is None:
        raise BadInput(f"{folder} is not in a git repository.", "Go to your project.")
    personal.write_private(file, msgspec.json.encode(choices))


def forget(folder: Path) -> None:
    if file := _file(folder):
        file.unlink(missing_ok=True)


def _file(folder: Path) -> Path | None:
    settings = personal.project_file(folder)
    return settings.with_name(_FILE_NAME) if settings else None
