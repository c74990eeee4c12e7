"""`preview`: start a server on a run's work, in a box, for the user's browser."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from onrecord.box.environment import chosen
from onrecord.box.environment.recipe import Recipe
from onrecord.box.sandbox.box import Box
from onrecord.environment import Environment
from onrecord.errors import BadInput, Unavailable
from onrecord.ledger.arrivals import Role
from onrecord.node import recipes
from onrecord.tools import code, environments, reading
from onrecord.tools.caller import LOCAL_NODE, Caller

_LOOK_SECONDS = 0.2  # between looks for a new port


def preview(
    caller: Caller,
    name: str | None,
    command: str,
    flags: Environment,
    *,
    on_output: Callable[[str], None],
    on_address: Callable[[str], None],
    interrupt: threading.Event,
) -> int | None:
    """Publishes each port that the command listens on. Returns its exit code, or None if it was interrupted."""
    first = reading.find_run(caller, name)
    turns = caller.state.turns(first.conversation)
    if not turns or not turns[0].end.base:
        raise BadInput(
            "That run has finished no turn yet.", "Wait for it, or use `run --publish PORT`."
        )
    base = code.commit_of(caller, turns[0].end.base)
    checkin = next((row.end.checkin for row in reversed(turns) if row.end.checkin), None)
    environment = chosen.environment(caller.project)
    # What another's record names was chosen for another machine, and not by this user.
    if first.sender == caller.user and first.node == LOCAL_NODE and first.role is Role.ADMIN:
        granted = environments.of_record(caller, environments.latest_record(caller, first))
        environment = environment.widened(granted)
    trusted, owner = recipes.trust(caller, first)
    recipe = Recipe(
        repo=caller.project,
        environment=environment.widened(flags),
        base=base,
        trusted=trusted,
        owner=owner,
        run=first.conversation,
        cwd=first.record.folder,
        hidden=(caller.folder,),
    )
    with recipe.prepare(code.commit_of(caller, checkin) if checkin else base) as ready:
        if ready.setup_failure:
            raise Unavailable(ready.setup_failure.message)
        with Box(replace(ready.plan, published=())) as box:
            ended = threading.Event()
            arguments = (box, on_address, interrupt, ended)
            threading.Thread(target=_publish_new_ports, args=arguments, daemon=True).start()
            try:
                return box.run([box.SHELL, "-c", command], on_output=on_output).exit_code
            finally:
                ended.set()


def _publish_new_ports(
    box: Box, on_address: Callable[[str], None], interrupt: threading.Event, ended: threading.Event
) -> None:
    published: set[int] = set()
    while not ended.wait(_LOOK_SECONDS):
        if interrupt.is_set():
            box.kill()
        for port in sorted(box.listening() - published):
            published.add(port)
            on_address(f"http://localhost:{box.publish(port)}/")
