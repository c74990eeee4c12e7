"""What every runner offers, whichever program is behind it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from onrecord.box.plan import HostRequest
from onrecord.turn import Receipt


class Launch(Struct, frozen=True, kw_only=True):
    runner: str
    program: Path | None = None  # None: from PATH
    arguments: tuple[str, ...] = ()  # of `program`, for the runner that takes any agent
    model: str | None = None
    resume: str | None = None  # an earlier Answer.session, whose state is in the box's HOME
    # The requests and replies that a new `openai` session starts with.
    past: tuple[tuple[str, str], ...] = ()
    instructions: str = ""  # added to the system prompt
    tools: Callable[[bytes], bytes | None] | None = (
        None  # answers one MCP JSON-RPC message; None for a notification
    )
    on_remark: Callable[[str], None] | None = None  # gets what the agent says before a call
    # Asked while a call is under way, for words that should not wait until the turn has ended.
    interjection: Callable[[], str | None] | None = None
    tools_on_request: bool = (
        False  # for a small context, `tools` may be described only once asked for
    )
    own_tools: bool = True  # False: no shell and no file tools, only `tools`
    project: Path | None = None  # the user's checkout, whose local instructions come along
    mounted: tuple[Path, ...] = ()  # what its owner let into the box
    mcp: tuple[str, ...] = ()  # the user's MCP servers to start in the box
    personal: bool = True  # bring the user's model choice, global instructions and skills
    sign_in: bool = False  # use the program's stored sign-in
    tokens: int | None = None  # for the whole session
    schema: dict[str, Any] | None = None  # of each reply, where the endpoint can enforce one


class Answer(Struct, frozen=True, kw_only=True):
    """The end of one turn. The draft has not been through the gate."""

    draft: str = ""
    receipts: tuple[Receipt, ...] = ()
    complete: bool = True  # False when calls may be missing from `receipts`
    error: str | None = None  # why the turn did not end normally, and the next step
    notices: tuple[
        str, ...
    ] = ()  # what the user should know of how the model or the program is set up
    over_budget: bool = False
    tokens: int = 0  # of this turn: input, cached or not, and output
    cost: float | None = None  # of this turn, in US dollars, if the program reports it
    session: str | None = None


class Session(Protocol):
    def ask(self, request: str, on_receipt: Callable[[Receipt], None] | None = None) -> Answer:
        """Run one turn. `on_receipt` gets each call as it starts and again, under the same id, as it ends."""

    def kill(self) -> None:
        """End every process, from any thread. A waiting `ask` returns what it has."""

    def exposes(self, path: Path) -> bool:
        """Whether a path outside can be reached from inside the box."""

    @property
    def alive(self) -> bool:
        """Whether `ask` may be called again."""

    @property
    def breach(self) -> str | None:
        """The limit that the box went past, if any."""

    @property
    def hosts(self) -> tuple[HostRequest, ...]: ...

    @property
    def secrets(self) -> tuple[str, ...]:
        """The credentials in use, so that whatever is stored can be scanned for them."""
