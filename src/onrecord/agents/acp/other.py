"""Any other agent, by its command. It finds its model in the usual variables, which lead to the proxy."""

import math
import shutil

from msgspec.structs import replace

from onrecord import text
from onrecord.agents import mcp_servers
from onrecord.agents.acp import runner, targets
from onrecord.agents.acp.targets import Target, variable
from onrecord.agents.endpoint import Route
from onrecord.agents.home import PROGRAMS
from onrecord.agents.session import Launch
from onrecord.box.plan import MODEL_URL, PLACEHOLDER, Plan
from onrecord.errors import BadInput, Unavailable

_APIS = (targets.OPENAI, targets.ANTHROPIC, targets.GOOGLE)


class Runner(runner.Runner):
    name, title = "acp", "The agent"

    def __init__(self, launch: Launch) -> None:
        if not launch.program:
            raise BadInput(
                "The acp runner has no command.",
                'Give one: onrecord run --runner acp "REQUEST" -- COMMAND. For the witness, set `witness.command`.',
            )
        if not shutil.which(launch.program):
            raise Unavailable(
                f"{text.one_line(str(launch.program))} is not a program.", "Check the command."
            )
        # With none, it may reach a service of its own, by --allow and --env.
        self._has_model = any(
            variable(api.url_variable) or variable(api.key_variable) for api in _APIS
        )
        super().__init__(launch)
        self.name = self.program.name
        if not self._has_model:
            self.timeout = math.inf

    @property
    def route(self) -> Route | None:
        return super().route if self._has_model else None

    def find_target(self) -> Target:
        return targets.usual(self.launch.model, *_APIS)

    def prepare(self, plan: Plan) -> Plan:
        """The files that the command names keep their paths, as those of an MCP server do."""
        command = {"command": str(self.program), "args": list(self.launch.arguments)}
        named = {self.name: mcp_servers.ServerEntry(command)}
        plan = super().prepare(replace(plan, toolchains=True))
        plan = plan if self._has_model else replace(plan, model=None)
        # Only an npm package can be moved. Python, for one, finds its libraries by its own path.
        if not self._inside.is_relative_to(PROGRAMS / "node_modules"):
            self._inside = self.program
        return mcp_servers.provided_for(named, plan, self.launch.project)

    def command(self) -> tuple[list[str], dict[str, str]]:
        if not self._has_model:
            return list(self.launch.arguments), {}
        api, model = self.target.api, self.target.model
        env = {api.url_variable: MODEL_URL, api.key_variable: PLACEHOLDER}
        return list(self.launch.arguments), env | ({api.model_variable: model} if model else {})
