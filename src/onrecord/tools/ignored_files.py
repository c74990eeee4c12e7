"""The files that a run wrote to paths that git ignores. They are in its turns' details, and in no commit."""

import shlex
from collections.abc import Iterable, Sequence

from onrecord import limits, text
from onrecord.box.landing.merge import naming
from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.tools import details, reading
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details


def latest(turns: Iterable[Details]) -> dict[str, IgnoredFile]:
    return {file.path: file for turn in turns for file in turn.ignored}


def content(caller: Caller, name: str | None, path: str) -> bytes:
    """`path` is from the project's root."""
    run = reading.find_run(caller, name).id
    files = latest(details.load(caller.ledger, row.end.details) for row in caller.state.turns(run))
    file = files.get(path.removeprefix("./"))
    if file is None:
        raise BadInput(
            f"Run {short(run)} wrote no ignored file {text.one_line(path)}.",
            f"`onrecord show {short(run)}` lists those that it wrote. `onrecord diff` has the others.",
        )
    if file.content is None:
        raise BadInput(
            f"{text.one_line(path)} was not kept: a turn keeps {limits.IGNORED_WORK // limits.MB} MB of ignored files.",
            f'Have it made again and tracked: onrecord say {short(run)} "make it again, and git add -f it"',
        )
    return file.content


def not_landed(run: str, paths: Sequence[str]) -> str:
    """What `accept` says of them."""
    return (
        f"It wrote to paths that git ignores, which do not land ({naming(paths)}). "
        f"To have one: onrecord show {short(run)} --file {shlex.quote(text.one_line(paths[0]))}"
    )
