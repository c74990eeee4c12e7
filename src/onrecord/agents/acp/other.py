"""Any other agent, by its command. It finds its model in the usual variables, which lead to the proxy."""

from pathlib import Path

from msgspec.structs import replace

from onrecord.agents import mcp_servers
from onrecord.agents.acp import targets, runner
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
        try:
            super().__init__(launch)
        except Unavailable as error:
            if hasattr(self, "program"):
                raise
            raise Unavailable(error.cause, "Check the command.") from None

    def find_target(self) -> Target:
        return targets.usual(self.launch.model, *_APIS).checked(self.title)

    def prepare(self, plan: Plan) -> Plan:
        """The files that the command names keep their paths, as those of an MCP server do."""
        command = {"command": str(self.program), "args": list(self.launch.arguments)}
        named = {self.name: mcp_servers.Server(command)}
        return mcp_servers.provided_for(named, super().prepare(plan), self.launch.project)

    def executable(self) -> Path:
        """Only an npm package can be moved. Python, for one, finds its libraries by its own path."""
        moved = super().executable()
        return moved if moved.is_relative_to(PROGRAMS / "node_modules") else self.program

    def command(self) -> tuple[list[str], dict[str, str]]:
        api, model = self.target.api, self.target.model
        env = {api.url_variable: MODEL_URL, api.key_variable: PLACEHOLDER}
        return list(self.launch.arguments), env | ({api.model_variable: model} if model else {})
