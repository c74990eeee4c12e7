"""Moving a conversation's work onto another base, and what its agent is told about that."""

from onrecord import text
from onrecord.box.landing import history
from onrecord.box.landing.history import Rebased
from onrecord.tools.caller import Caller

_LISTED = 50  # files named to the agent


def move(caller: Caller, conversation: str, checkin: str | None, onto: str) -> Rebased:
    if checkin is None:
        return Rebased(onto, ())
    from onrecord.tools.work import work_of  # loads all of `accept`, which few turns need

    changes = work_of(caller, conversation, checkin)
    return history.rebase(caller.project, onto, changes.origin, changes.work)


def notice(moved: Rebased) -> str:
    said = "[onrecord: the owner's project has moved on, and your work has been merged into its present state."
    if not moved.conflicts:
        return f"{said} Nothing conflicted.]\n\n"
    files = "".join(f"- {text.one_line(path, 300)}\n" for path in moved.conflicts[:_LISTED])
    if len(moved.conflicts) > _LISTED:
        files += f"- and {len(moved.conflicts) - _LISTED:,} more\n"
    return (
        f"{said} These files conflict:\n{files}"
        "Resolve each so that both the owner's change and yours are kept. Between conflict markers, the owner's side "
        "comes first. A file with no markers is binary, or was removed or renamed by one side. No git merge is in "
        "progress: edit the files, leave no marker, and run the tests.]\n\n"
    )
