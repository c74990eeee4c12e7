"""A run's local git branch. One that a person has committed on, or has checked out, is theirs and is left alone."""

from collections.abc import Iterable
from contextlib import suppress

from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.tools.caller import Caller


def name_of(conversation: str, repo: Repo | None) -> str:
    """Git cannot have onrecord/RUN beside a branch that is itself named onrecord."""
    name = "refs/heads/onrecord"
    blocked = repo and not (repo.common / name).is_dir() and repo.resolve(name)
    return f"onrecord{'-' if blocked else '/'}{short(conversation)}"


def run_of(caller: Caller, branch: str) -> str | None:
    """The run whose branch this is."""
    with suppress(BadInput):
        conversation = caller.state.find_run(branch[len("onrecord/") :]).conversation
        if name_of(conversation, caller.repo) == branch:
            return conversation
    return None


def tip_of(caller: Caller, conversation: str) -> str | None:
    return caller.project.resolve(f"refs/heads/{name_of(conversation, caller.project)}")


def is_the_runs_own(
    caller: Caller, conversation: str, tip: str, unstored: Iterable[str] = ()
) -> bool:
    """Whether a commit is in the history of the run's work. `unstored` is work that the ledger has yet to get."""
    stored = (row.end.commit for row in caller.state.turns(conversation))
    own = {commit for commit in (*unstored, *stored) if commit}
    if tip in own:
        return True
    checkins = (row for row in caller.state.checkins_of(tip) if row.run == conversation)
    return any(checkins) or any(
        caller.project.attempt("merge-base", "--is-ancestor", tip, commit) is not None
        for commit in own
    )


def move(caller: Caller, conversation: str, commit: str, unstored: Iterable[str] = ()) -> None:
    tip = tip_of(caller, conversation)
    if tip is None or is_the_runs_own(caller, conversation, tip, unstored):
        caller.project.attempt("branch", "-f", name_of(conversation, caller.project), commit)


def delete(caller: Caller, conversation: str) -> None:
    tip = tip_of(caller, conversation)
    if tip and is_the_runs_own(caller, conversation, tip):
        caller.project.attempt("branch", "-D", name_of(conversation, caller.project))


def checked_out(repo: Repo) -> set[str]:
    """The branches that some working tree is on."""
    prefix = "branch refs/heads/"
    lines = repo.line("worktree", "list", "--porcelain").splitlines()
    return {line.removeprefix(prefix) for line in lines if line.startswith(prefix)}
