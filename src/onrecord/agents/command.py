"""No agent: the request is a shell command."""

import uuid

from onrecord.agents.boxed import TOOLS_URL, Boxed, TurnEnded
from onrecord.agents.shell import observe
from onrecord.turn import Kind, Receipt, Source, State


class Runner(Boxed):
    def turn(self, request: str) -> str:
        started = Receipt(
            id=f"command-{uuid.uuid4().hex[:8]}",
            kind=Kind.SHELL,
            state=State.RUNNING,
            source=Source.OBSERVED,
            tool="shell",
            cwd=str(self.plan.cwd),
            command=request,
        )
        ended = observe(
            self, started, env={"ONRECORD_TOOLS_URL": TOOLS_URL} if self.launch.tools else {}
        )
        if ended.exit_code is None:
            self.kill()
            self.check_killed()
        if ended.exit_code:
            raise TurnEnded(f"The command exited with status {ended.exit_code}.")
        return ""
