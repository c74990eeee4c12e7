"""What the user approves: what may change, how to run, how to measure, and when to stop."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from onrecord import config, globs, limits, text
from onrecord.control import record as records
from onrecord.errors import BadInput

Count = Annotated[int, Meta(gt=0, le=1000)]
_NUMBER = "A shell command whose last line holds one number, which is to go"


class LoopDefinition(Struct, frozen=True, kw_only=True):
    goal: Annotated[str, Meta(description="What to achieve, in the user's words.")]
    modify: Annotated[
        tuple[str, ...], Meta(description="What may change, as in .gitignore. By default anything.")
    ] = ()
    test: Annotated[str | None, Meta(description="The test command. By default the project's.")] = (
        None
    )
    minimize: Annotated[str | None, Meta(description=f"{_NUMBER} down.")] = None
    maximize: Annotated[str | None, Meta(description=f"{_NUMBER} up.")] = None
    target: Annotated[float | None, Meta(description="Stop when the number reaches this.")] = None
    runner: str | None = None
    model: str | None = None
    allow: Annotated[tuple[str, ...], Meta(description="Hosts that the boxes may reach.")] = ()
    setup: Annotated[
        str | None, Meta(description="The command that installs the dependencies.")
    ] = None
    mount: Annotated[tuple[str, ...], Meta(description="Paths that the boxes may read.")] = ()
    env: Annotated[tuple[str, ...], Meta(description="Names of variables that they get.")] = ()
    env_values: Annotated[str | None, Meta(description="Set by `--env NAME=VALUE`.")] = None
    sign_in: bool = False
    rounds: Annotated[Count, Meta(description="The most rounds after the baseline.")] = 10
    patience: Annotated[
        Count, Meta(description="Stop after this many rounds in a row with none kept.")
    ] = 3
    wall: str | float = "2h"
    round_wall: str | float = "30m"
    tokens: records.Positive | None = None

    @property
    def metric(self) -> str | None:
        return self.minimize or self.maximize

    @property
    def environment_fields(self) -> dict[str, Any]:
        """As each round's record has them."""
        fields = {
            "setup": self.setup,
            "mount": self.mount,
            "env": self.env,
            "env_values": self.env_values,
            "network": self.allow,
        }
        return {name: value for name, value in fields.items() if value not in (None, ())}

    @property
    def sign(self) -> int:
        """What to multiply the number by so that more is better."""
        return -1 if self.minimize else 1


def read(given: Mapping[str, Any], file: Path | None = None) -> LoopDefinition:
    """From flags over a TOML file."""
    chosen = {name: value for name, value in given.items() if value not in (None, ())}
    if file:
        loose = config.parse_toml(config.read_file(file, limits.SETTINGS), str(file))
        named = any(key.lower() == "goal" for key in loose)
        written = config.convert(
            loose if named else {"goal": "", **loose}, LoopDefinition, str(file)
        )
        chosen = asdict(written) | chosen
    return checked(config.convert({"goal": "", **chosen}, LoopDefinition, "The loop"))


def checked(definition: LoopDefinition) -> LoopDefinition:
    """With every value spelt one way, or an error."""
    if not definition.goal.strip():
        raise BadInput(
            "The loop has no goal.", 'Say what to achieve: onrecord loop "make the tests pass"'
        )
    records.check_request(definition.goal)
    _check_measure(definition)
    globs.matcher(definition.modify, "`modify`")
    return replace(
        definition,
        modify=tuple(glob[1:] if glob.startswith("./") else glob for glob in definition.modify),
        runner=definition.runner
        and config.choose(definition.runner, records.AGENTS, "A loop has no runner"),
        allow=records.read(definition.environment_fields).network,
        wall=config.duration(config.seconds(definition.wall)),
        round_wall=config.duration(config.seconds(definition.round_wall)),
    )


def describe(definition: LoopDefinition) -> list[tuple[str, str]]:
    """Every part of it, in full, as the user is asked to approve it."""
    anything = (
        "anything, the files that the measurement runs included"
        if definition.metric
        else "anything"
    )
    rows = [("Goal", definition.goal), ("May change", ", ".join(definition.modify) or anything)]
    rows.append(("Tests", definition.test or "none"))
    if definition.metric:
        rows.append(("Minimize" if definition.minimize else "Maximize", definition.metric))
    reach = ", ".join(("the model", *definition.allow))
    if definition.sign_in:
        reach += "; your stored sign-in is used"
    rows += [
        ("Agent", " ".join(filter(None, (definition.runner, definition.model)))),
        ("Reaches", reach),
    ]
    if definition.setup:
        rows.append(("Setup", definition.setup))
    if given := (*definition.mount, *(f"${name}" for name in definition.env)):
        rows.append(("Reads", ", ".join(given)))
    ends = ["the tests pass"] if not definition.metric else []
    if definition.target is not None:
        ends.append(f"the number reaches {text.figure(definition.target)}")
    ends += [
        text.count(definition.rounds, "round"),
        f"{definition.patience} in a row with none kept",
    ]
    ends.append(f"{definition.wall} ({definition.round_wall} a round)")
    if definition.tokens:
        ends.append(text.count(definition.tokens, "token"))
    return [*rows, ("Stops at", "; ".join(ends))]


def _check_measure(definition: LoopDefinition) -> None:
    for name, command in (("minimize", definition.minimize), ("maximize", definition.maximize)):
        if command is not None and (not command.strip() or "\0" in command):
            raise BadInput(
                f"`{name}` is not a command.", "Give one whose last line holds a number."
            )
    if "\0" in (definition.test or ""):
        raise BadInput("`test` holds a NUL character.", "Give a shell command.")
    if definition.minimize and definition.maximize:
        raise BadInput("The loop has both `minimize` and `maximize`.", "Keep one.")
    if definition.target is not None and not (
        definition.metric and math.isfinite(definition.target)
    ):
        raise BadInput(
            "`target` must be a number for `minimize` or `maximize` to reach.",
            "Add one, or take it out.",
        )
