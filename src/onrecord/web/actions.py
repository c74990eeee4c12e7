"""What a form can do. Each action is the call that the command line makes, and returns the address to go to next."""

import threading
from collections.abc import Mapping

from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.tools import reading, review
from onrecord.web.pages import Visit
from onrecord.workflows import accept, chat, sampling
from onrecord.workflows import run as runs

Form = Mapping[str, str]
_deciding = threading.Lock()  # a double click must not apply a patch twice


def on_run(visit: Visit, form: Form) -> str:
    caller, action, reason = visit.caller, form.get("action"), form.get("reason", "")
    name = reading.find_run(caller, visit.name).id
    if action == "stop":
        runs.stop(caller, name)
    elif action == "say":
        runs.say_detached(caller, name, form.get("text", ""))
    elif action in ("accept", "override", "discard"):
        with _deciding:
            _check_seen(visit, name, form)
            if action == "discard":
                review.discard(caller, name, reason)
            else:
                accept.accept(caller, [name], override=action == "override", reason=reason)
    else:
        raise BadInput("The form names no action.", "Use one of the page's buttons.")
    return f"/runs/{name}"


def on_offer(visit: Visit, form: Form) -> str:
    return f"/runs/{chat.confirm(visit.caller, form.get('offer', ''))}"


def on_sample(visit: Visit, form: Form) -> str:
    if form.get("action") not in ("agree", "disagree"):
        raise BadInput("The form names no answer.", "Choose Agree or Disagree.")
    agree = form["action"] == "agree"
    sampling.answer(
        visit.caller, form.get("verdict", ""), agree=agree, reason=form.get("reason", "")
    )
    return visit.link(skip=visit.number("skip", 0))


def _check_seen(visit: Visit, name: str, form: Form) -> None:
    """A decision is on the changes that the page showed."""
    visit.caller.sync()
    summary = visit.caller.state.summary(name)
    if form.get("checkin", "") != ((summary and summary.checkin) or ""):
        raise BadInput(
            f"Run {short(name)} has changed since that page was shown.",
            "Look at its changes again.",
        )
