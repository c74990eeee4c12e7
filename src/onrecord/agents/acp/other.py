"""Any other agent, by its command. It finds its model in the usual variables, which lead to the proxy."""

import shutil

from msgspec.structs import replace

from onrecord import text
from onrecord.agents import mcp_servers
from onrecord.agents.acp import runner, targets
from onrecord.agents.acp.targets import Target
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
        super().__init__(launch)

    def find_target(self) -> Target:
        return targets.usual(self.launch.model, *_APIS).checked(self.title)

    def prepare(self, plan: Plan) -> Plan:
        """The files that the command names keep their paths, as those of an MCP server do."""
        command = {"command": str(self.program), "args": list(self.launch.arguments)}
        named = {self.name: mcp_servers.Server(command)}
        plan = super().prepare(replace(plan, toolchains=True))
        # Only an npm package can be moved. Python, for one, finds its libraries by its own path.
        if not self._inside.is_relative_to(PROGRAMS / "node_modules"):
            self._inside = self.program
        return mcp_servers.provided_for(named, plan, self.launch.project)

    def command(self) -> tuple[list[str], dict[str, str]]:
        api, model = self.target.api, self.target.model
        env = {api.url_variable: MODEL_URL, api.key_variable: PLACEHOLDER}
        return list(self.launch.arguments), env | ({api.model_variable: model} if model else {})
