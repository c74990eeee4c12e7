"""A title and a description for a pull request: what was asked, what changed, and short proof.

It is for readers who lack the ledger and this machine, so it holds no local path, no output and no command of ours.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from onrecord import text, verdicts
from onrecord.control.state import short
from onrecord.testresults import AdviceValue
from onrecord.tools import titles
from onrecord.tools.caller import Caller
from onrecord.tools.markdown import block, span
from onrecord.tools.show import RunView

_MOST = 10  # items in a list
_NAMES = 5  # tests on a line
_LONGEST = 1500  # characters of the requests, and of the reply


class PullRequest(Struct, frozen=True):
    title: str
    description: str  # Markdown


def describe(caller: Caller, view: RunView) -> PullRequest:
    asked = text.cut("\n\n".join(titles.requests(caller.repo, view)), _LONGEST)
    replies = (turn.reply for turn in reversed(view.turns) if turn.reply)
    reply = text.cut(next(replies, ""), _LONGEST)
    changes = [f"{span(each.path)} +{each.added:,} −{each.removed:,}" for each in view.changes]
    sections = {
        "Request": block(asked),
        "The agent's account": block(reply) if reply and view.record.runner != "command" else "",
        "Changes": _list(changes),
        "Proof": _list([*_tests(view), *_audit(view)]),
        "Before you merge": _list(list(_cautions(view))),
    }
    parts = [f"### {heading}\n\n{body}" for heading, body in sections.items() if body]
    parts.append(f"Made by {span(view.record.runner)} under onrecord, run {span(short(view.id))}.")
    description = titles.without_local_paths(caller.repo, "\n\n".join(parts))
    return PullRequest(titles.title(caller.repo, view), description + "\n")


def _tests(view: RunView) -> Iterator[str]:
    if view.tests is None:
        yield "No tests were run."
        return
    result, base = view.tests.result, view.tests.base
    before = f" (before the change: {base.result})" if base else ""
    yield f"{span(result.command)}, run afresh in a sandbox: **{result.result}**{before}"
    if view.test_changes is None:
        return
    for group in view.test_changes.groups:
        names = group.names
        more = f" and {len(names) - _NAMES:,} more" if len(names) > _NAMES else ""
        yield f"Tests that {group.meaning}: {', '.join(map(span, names[:_NAMES]))}{more}"


def _audit(view: RunView) -> Iterator[str]:
    for verdict in verdicts.heeded(view.verdicts):
        if verdict.name == verdicts.AUDITED:
            yield f"The diff, compared with the request: {span(verdict.value, 30)}"


def _cautions(view: RunView) -> Iterator[str]:
    overridden = view.decision.overridden if view.decision else ()
    yield from (f"Overridden: {span(each, 300)}" for each in overridden)
    if view.advice.value is not AdviceValue.ACCEPT:
        yield from (span(each, 300) for each in view.advice.reasons if each not in overridden)


def _list(items: Sequence[str]) -> str:
    more = [f"and {len(items) - _MOST:,} more"] if len(items) > _MOST else []
    return "\n".join(f"- {item}" for item in (*items[:_MOST], *more))
