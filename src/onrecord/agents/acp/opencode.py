"""OpenCode. Of the user's providers, the box gets only the one that the run uses, with no key."""

from pathlib import Path

import msgspec

from onrecord.agents.acp import opencode_providers, runner
from onrecord.agents.acp.targets import Target
from onrecord.agents.boxed import TOOLS_NAME
from onrecord.agents.home import Home

_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "PROJECT_CONFIG")


class Runner(runner.Runner):
    name, title, package = "opencode", "OpenCode", "opencode-ai"
    notes = ".config/opencode/AGENTS.md"

    def find_target(self) -> Target:
        self._provider = opencode_providers.chosen(self.launch.model, self.launch.project)
        return self._provider.target

    def own_notes(self) -> Path:
        return opencode_providers.folder() / "AGENTS.md"

    def furnish(self, home: Home) -> None:
        """Unless its library for plugins seems to be there, it asks npm for it at each start."""
        super().furnish(home)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        home.write(".config/opencode/package-lock.json", msgspec.json.encode(lock))
        home.write(".config/opencode/node_modules/.keep", b"")

    def command(self) -> tuple[list[str], dict[str, str]]:
        only_ours = {"*": "deny", f"{TOOLS_NAME}_*": "allow"}
        settings = self._provider.in_the_box() | {
            "share": "disabled",
            "snapshot": False,
            "agent": {"title": {"disable": True}},
            "permission": "allow" if self.launch.own_tools else only_ours,
            # Turning the project's settings off would take its instructions with them.
            "instructions": [str(self.plan.cwd / "AGENTS.md")],
        }
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}
        return ["acp"], env | {"OPENCODE_CONFIG_CONTENT": msgspec.json.encode(settings).decode()}
