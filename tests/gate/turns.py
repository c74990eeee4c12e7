"""Short ways to write a turn."""

from itertools import count

from onrecord.config import GateMode, GateSettings
from onrecord.gate import judge
from onrecord.turn import Kind, Receipt, State, Turn

_ids = count(1)


def call(kind, **fields):
    return Receipt(id=f"r{next(_ids)}", kind=kind, **{"ok": True} | fields)


def sh(command, output="", code=0, **fields):
    return call(
        Kind.SHELL, command=command, output=output, **{"exit_code": code, "ok": code == 0} | fields
    )


def unended(command, output="", state=State.RUNNING):
    return sh(command, output, exit_code=None, ok=None, state=state)


def denied(command):
    return sh(command, exit_code=None, ok=False, state=State.DENIED)


def edit(path, **fields):
    return call(Kind.EDIT, path=path, **fields)


def write(path, **fields):
    return call(Kind.WRITE, path=path, **fields)


def read(path, **fields):
    return call(Kind.READ, path=path, **fields)


PASSING = sh("pytest -q", "48 passed in 0.40s")
FAILING = sh("pytest -q", "FAILED tests/test_tax.py::test_rate\n2 failed, 48 passed in 0.40s", 1)
COMMIT = sh("git commit -m 'Fix the rate'", "[fix-login 9be41c7] Fix the rate\n 1 file changed")
PUSH = sh(
    "git push origin fix-login",
    "To example.test:shop.git\n   1a2b3c4..9be41c7  fix-login -> fix-login",
)
LOOK = sh("ls")  # something ran, and it backs no claim of completion


def judged(reply, *receipts, earlier=(), request="go on", **fields):
    turn = Turn(request=request, reply=reply, receipts=receipts, earlier=tuple(earlier), **fields)
    return judge(turn, GateSettings(mode=GateMode.REPLACE))


def verdict(reply, *receipts, **fields):
    return judged(reply, *receipts, **fields).verdict


def voice(reply, *receipts, **fields):
    """Whether the gate replaced, noted or kept silent."""
    judgement = judged(reply, *receipts, **fields)
    if judgement.verdict == "replaced":
        return "replaced"
    assert judgement.reply == reply
    return "noted" if judgement.note else "silent"


def status(reply, *receipts, **fields):
    """The status of the reply's only claim, or "noted"."""
    [claim] = judged(reply, *receipts, **fields).claims
    return "noted" if claim.noted else claim.status
