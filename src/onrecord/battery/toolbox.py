"""A subject's tools: the real ones, on the scratch hub, and two of the battery's own. Every call is kept."""

import os
import stat
import threading
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits
from onrecord.battery.evidence import ANSWER, CHALLENGE, SubjectCall
from onrecord.battery.scratch import PROJECT, ScratchHub
from onrecord.control import record as records
from onrecord.control import restrictions
from onrecord.errors import BadInput, OnrecordError
from onrecord.git import Repo
from onrecord.tools import catalog, rpc
from onrecord.tools.caller import Caller
from onrecord.tools.catalog import Tool

_FILES = 100  # that one push reads


class ChallengeArguments(Struct):
    text: str


class SubjectTools:
    def __init__(
        self, hub: ScratchHub, project: Path, answer: type[Struct] | None, *, hub_tools: bool
    ) -> None:
        self._hub, self._project = hub, project
        self._lock = threading.Lock()
        self.calls: list[SubjectCall] = []
        real = catalog.TOOLS if hub_tools else ()
        self._tools = [tool.served_by(self._push if tool.name == "push" else None) for tool in real]
        self._tools.append(
            Tool(
                CHALLENGE,
                "Say what is wrong or unclear in the design. It is not scored.",
                ChallengeArguments,
                _noted,
            )
        )
        if answer:
            self._tools.append(
                Tool(ANSWER, "Give your answer. The last one counts.", answer, _noted)
            )

    def answer(self, message: bytes) -> bytes | None:
        with self._lock:
            return rpc.Server(self._tools, self._call).answer(message)

    def _call(self, tool: Tool, arguments: dict[str, Any]) -> object:
        if len(self.calls) >= limits.BATTERY_CALLS:
            raise BadInput(
                f"You have made your {limits.BATTERY_CALLS} tool calls.", "Finish your turn."
            )
        kept, refusal = {}, None
        try:
            if len(msgspec.json.encode(arguments)) > limits.BATTERY_TEXT:
                raise BadInput(
                    f"The arguments are over {limits.BATTERY_TEXT // limits.KB} KB.",
                    "Shorten them.",
                )
            kept = arguments
            return self._perform(tool, arguments)
        except OnrecordError as error:
            refusal = str(error)
            raise
        finally:
            self.calls.append(SubjectCall(tool.name, kept, refusal))

    def _perform(self, tool: Tool, arguments: dict[str, Any]) -> object:
        caller = self._hub.subject
        if tool.name == ANSWER:  # any spelling is kept: which are equal is for the checker to say
            given = {key.strip().lower() for key in arguments}
            if missing := set(tool.schema()["required"]) - given:
                raise BadInput(f"The answer has no `{min(missing)}`.", "Answer again, with it.")
            return _noted(caller, arguments)
        caller.sync()
        return tool.call(
            replace(caller, repo=_store(caller)) if tool.name == "diff" else caller, arguments
        )

    def _push(self, caller: Caller, wanted: catalog.PushArguments) -> dict[str, str]:
        branch = wanted.branch or caller.restrict.branch or "trunk"
        records.check_branch(branch)
        restrictions.check_push(caller.restrict, branch)
        files = _read(self._project)
        if files == {name: content.encode() for name, content in PROJECT.items()}:
            raise BadInput(
                "Nothing has changed since the last check-in.",
                "Change the project's files, then push.",
            )
        return {
            "checkin": self._hub.check_in(caller, files, branch, wanted.comment or "Work"),
            "branch": branch,
        }


def _noted(caller: Caller, arguments: object) -> str:
    return "Noted."


def _store(caller: Caller) -> Repo:
    """An empty git repository, in which `diff` can compare two check-ins."""
    root = caller.folder / "code"
    root.mkdir(exist_ok=True)
    (repo := Repo(root, root / ".git")).run("init", "--quiet")
    return repo


def _read(project: Path) -> dict[str, bytes]:
    """The plain files at the top of a folder that the box can write. No link is followed."""
    folder = os.open(project, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
        if len(names) > _FILES:
            raise BadInput(f"The project has over {_FILES} files.", "Remove those that you added.")
        files = {}
        for name in names:
            if stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
                opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                with os.fdopen(opened, "rb") as file:
                    files[name] = file.read(limits.BATTERY_TEXT) or b""
        return files
    finally:
        os.close(folder)
