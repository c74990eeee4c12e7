"""What a form can do. Each action is the call that the command line makes, and returns the address to go to next.

None waits for an agent or for tests, so a request that the browser gave up on cannot take effect much later.
"""

import threading
from collections.abc import Callable, Mapping

from onrecord.control.state import Run, short
from onrecord.errors import BadInput
from onrecord.tools import reading, rebase, review
from onrecord.tools.caller import Caller
from onrecord.tools.create import masking_warnings
from onrecord.web.pages import Visit
from onrecord.workflows import accept, chat, sampling
from onrecord.workflows import run as runs
from onrecord.workflows.accept import readiness

Form = Mapping[str, str]
_deciding = threading.Lock()  # the two requests of a double click must not both take effect


def on_run(visit: Visit, form: Form) -> str:
    first = reading.find_run(visit.caller, visit.name)
    action = _ON_RUN.get(form.get("action", ""))
    if action is None:
        raise BadInput("The form names no action.", "Use one of the page's buttons.")
    action(visit.caller, first, form)
    was_masked = masking_warnings(form.get("text", ""))
    return f"/runs/{first.id}?masked=1" if was_masked else f"/runs/{first.id}"


def on_offer(visit: Visit, form: Form) -> str:
    return f"/runs/{chat.confirm(visit.caller, form.get('offer', ''))}"


def on_sample(visit: Visit, form: Form) -> str:
    """It leads back to the same verdict, so that a second click cannot answer another."""
    if form.get("action") not in ("agree", "disagree"):
        raise BadInput("The form names no answer.", "Choose Agree or Disagree.")
    agree, reason = form["action"] == "agree", form.get("reason", "")
    with _deciding:
        name = sampling.answer(visit.caller, form.get("verdict", ""), agree=agree, reason=reason)
    return visit.link(verdict=name, skip=visit.number("skip", 0)) + "#answer"


def _stop(caller: Caller, first: Run, _: Form) -> None:
    runs.stop(caller, first.id)


def _say(caller: Caller, first: Run, form: Form) -> None:
    runs.say_detached(caller, first.id, form.get("text", ""))


def _rebase(caller: Caller, first: Run, form: Form) -> None:
    """Onto the reader's tree, or onto where an accept to the form's branch would start."""
    onto = _branch(form)
    if onto and not caller.project.resolve(f"refs/heads/{onto}"):
        onto = "HEAD"
    base = rebase.new_base(caller, first.id, onto)
    runs.say_detached(caller, first.id, form.get("text", ""), onto=base)


def _judge(caller: Caller, first: Run, _: Form) -> None:
    with _deciding:
        readiness.start_verdicts(caller, first)


def _accept(caller: Caller, first: Run, form: Form) -> None:
    with _deciding:
        _check_seen(caller, first, form)
        readiness.start_verdicts(caller, first)
        if caller.state.owed_verdicts(first.id):
            raise BadInput(
                f"Run {short(first.id)} was not accepted: the tests and the witness have not finished.",
                "Nothing is queued. Accept it when the advice is in.",
            )
        accept.accept(caller, [first.id], branch=_branch(form), reason=form.get("reason", ""))


def _override(caller: Caller, first: Run, form: Form) -> None:
    with _deciding:
        _check_seen(caller, first, form)
        reason = form.get("reason", "")
        accept.accept(caller, [first.id], branch=_branch(form), override=True, reason=reason)


def _discard(caller: Caller, first: Run, form: Form) -> None:
    with _deciding:
        _check_seen(caller, first, form)
        review.discard(caller, first.id, form.get("reason", ""))


def _undo(caller: Caller, first: Run, form: Form) -> None:
    """Only the accept that the page named, and never the one before it."""
    with _deciding:
        summary = caller.state.summary(first.id)
        applied = summary.accepted.get(caller.user) if summary else None
        is_last = first.id in accept.last_accepted(caller)
        if not (is_last and applied and applied == form.get("applied")):
            raise BadInput(
                "That is no longer the last accept in this working tree.", "Nothing was changed."
            )
        accept.undo(caller, form.get("reason", ""))


def _branch(form: Form) -> str | None:
    return form.get("branch", "").strip() or None


def _check_seen(caller: Caller, first: Run, form: Form) -> None:
    """A decision is on the changes that the page showed."""
    caller.sync()
    summary = caller.state.summary(first.id)
    if form.get("checkin", "") != ((summary and summary.checkin) or ""):
        raise BadInput(
            f"Run {short(first.id)} has changed since that page was shown.",
            "Look at its changes again.",
        )


_ON_RUN: dict[str, Callable[[Caller, Run, Form], None]] = {  # by the button's value
    "stop": _stop,
    "say": _say,
    "rebase": _rebase,
    "judge": _judge,
    "accept": _accept,
    "override": _override,
    "discard": _discard,
    "undo": _undo,
}
