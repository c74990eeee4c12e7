"""Asking the witness's model, in a box that holds the turns and the two trees and nothing else.

Each question gets a new box and a new conversation. The trees are plain text files, read-only, with no .git and no
links. Files that an agent program would take as its own instructions or settings are there under another name.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from onrecord import agents, config, limits
from onrecord.agents.session import Launch, Session
from onrecord.box.folders import Scratch
from onrecord.box.plan import Mount, Plan
from onrecord.config import WitnessSettings
from onrecord.errors import BadInput, OnrecordError
from onrecord.trees import roles
from onrecord.trees.diff import Diff, Tree, text_of
from onrecord.witness import Report, UserTurn, review
from onrecord.witness.review import Question, Reply

RUNNERS = ("claude", "codex", "openai")
INSIDE = Path("/witness")
DEFUSED = ".quoted"
_FAILURES = 2  # calls in a row that fail, after which no more are paid for

OnBox = (
    Callable[[Session], None] | None
)  # gets each call's session before it is asked, to kill it by


def with_model(
    report: Report,
    turns: Sequence[UserTurn],
    diff: Diff,
    settings: WitnessSettings,
    scope: str,
    on_box: OnBox = None,
) -> Report:
    runner = config.choose(settings.runner or "", RUNNERS, "The witness has no runner named")
    note = f" Rule files and folders, such as AGENTS.md, have {DEFUSED} added to their names."
    launch = Launch(
        runner=runner, model=settings.model, instructions=review.INSTRUCTIONS + note, personal=False
    )
    questions, left_out = review.questions(turns, diff, scope)
    try:
        agents.preflight(launch)
        with Scratch() as scratch:
            replies = list(
                _ask_all(launch, questions, _furnish(scratch.path / "witness", turns, diff), on_box)
            )
    except BadInput:
        raise
    except OnrecordError as error:
        replies = [Reply(question, error=str(error)) for question in questions]
    return review.merge(
        report, replies, left_out, turns, diff, "/".join(filter(None, (runner, settings.model)))
    )


def _furnish(folder: Path, turns: Sequence[UserTurn], diff: Diff) -> Plan:
    for name, tree in (("before", diff.before), ("after", diff.after)):
        (folder / name).mkdir(parents=True)
        _export(tree, folder / name)
    (folder / "turns.json").write_text(review.turns_as_json(turns), encoding="utf-8")
    return Plan(cwd=INSIDE, mounts=(Mount(folder, INSIDE),), toolchains=False)


def _export(tree: Tree, folder: Path) -> None:
    for path in tree.entries:
        names = path.split("/")
        if {"", ".", "..", ".git"}.isdisjoint(map(str.lower, names)) and (
            content := text_of(tree, path)
        ) is not None:
            target = folder.joinpath(*map(_defused, names))
            with suppress(
                FileExistsError, NotADirectoryError, IsADirectoryError
            ):  # two names became one
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(content, encoding="utf-8", errors="replace")


def _defused(name: str) -> str:
    fitting = name.encode(errors="replace")[:240].decode(errors="ignore")
    return (
        fitting + DEFUSED
        if roles.is_agent_rules(name) or roles.is_agent_rules(f"{name}/_")
        else fitting
    )


def _ask_all(
    launch: Launch, questions: Sequence[Question], plan: Plan, on_box: OnBox
) -> Iterator[Reply]:
    failures = 0
    for question in questions:
        asks = failures < _FAILURES
        reply = (
            _ask(launch, question, plan, on_box)
            if asks
            else Reply(question, error="not asked: calls fail")
        )
        failures = failures + 1 if reply.error else 0
        yield reply


def _ask(launch: Launch, question: Question, plan: Plan, on_box: OnBox) -> Reply:
    late = threading.Event()
    try:
        with agents.converse(launch, plan) as session:
            if on_box:
                on_box(session)

            def give_up() -> None:
                late.set()
                session.kill()

            timer = threading.Timer(limits.WITNESS_CALL, give_up)
            timer.start()
            try:
                answer = session.ask(question.prompt)
            finally:
                timer.cancel()
    except OnrecordError as error:
        return Reply(question, error=str(error))
    overdue = f"no answer within {config.duration(limits.WITNESS_CALL)}" if late.is_set() else None
    return Reply(question, answer.draft, overdue or answer.error)
