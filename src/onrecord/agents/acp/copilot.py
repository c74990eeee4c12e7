"""GitHub Copilot CLI, with the user's own provider. It runs offline, so it needs no GitHub account."""

import os
import re
from pathlib import Path

from onrecord.agents import endpoint, settings_files
from onrecord.agents.acp import runner, targets
from onrecord.agents.acp.calls import ToolCall
from onrecord.agents.acp.targets import Target, variable
from onrecord.agents.boxed import TOOLS_NAME
from onrecord.box.plan import MODEL_URL, PLACEHOLDER
from onrecord.errors import Unavailable

_URL = "COPILOT_PROVIDER_BASE_URL"
_KEY, _TOKEN = "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"
_APIS = {"openai": targets.OPENAI, "anthropic": targets.ANTHROPIC}
_PASSED_IN = ("WIRE_API", "MODEL_ID", "WIRE_MODEL", "MAX_PROMPT_TOKENS", "MAX_OUTPUT_TOKENS")
_FLAGS = ("--acp", "--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps")


class Runner(runner.Runner):
    name, title, package = "copilot", "Copilot CLI", "@github/copilot"
    notes = ".copilot/copilot-instructions.md"
    asides = re.compile(r"Info: (/.*|.* Retrying\.\.\.)")

    def find_target(self) -> Target:
        model = (
            self.launch.model or variable("COPILOT_MODEL") or variable("COPILOT_PROVIDER_MODEL_ID")
        )
        providers = Path(variable("COPILOT_PROVIDERS_CONFIG") or _folder() / "providers.json")
        if variable(_URL):
            target = _own_provider(model or None)
        elif settings_files.read(providers).strip():
            raise Unavailable(
                f"{providers} names Copilot CLI's providers, and onrecord cannot read it.",
                f"Set {_URL} and {_KEY}.",
            )
        else:
            target = targets.usual(model or None, *_APIS.values())
        target.checked(self.title).named_model(self.title)
        return target

    def own_notes(self) -> Path:
        return _folder() / "copilot-instructions.md"

    def locate(self, real: Path) -> tuple[Path, Path]:
        """The binary behind npm's launcher."""
        beside = (real.parent / "node_modules" / "@github", real.parent.parent)
        found = (
            each for folder in beside for each in sorted(folder.glob("copilot-linux*/copilot"))
        )
        binary = next(found, None) if real.suffix == ".js" else None
        return super().locate(binary.resolve() if binary else real)

    def report(self, call: ToolCall) -> None:
        """A long command's call ends before it does. A later call, which reads its shell, has the ending."""
        super().report(call)
        if call.exit_code is None or "command" in call.input:
            return
        waiting = f"shellId: {call.input.get('shellId')} is still running"
        for earlier in self.reported.values():
            if (
                "command" in earlier.input
                and earlier.exit_code is None
                and waiting in earlier.output
            ):
                earlier.update({key: call.fields.get(key) for key in ("content", "rawOutput")})
                super().report(earlier)

    def command(self) -> tuple[list[str], dict[str, str]]:
        names = (f"COPILOT_PROVIDER_{name}" for name in _PASSED_IN)
        env = {name: os.environ[name] for name in names if variable(name)} | {
            _URL: MODEL_URL,
            _KEY: PLACEHOLDER,
            "COPILOT_PROVIDER_TYPE": "openai" if self.target.api is targets.OPENAI else "anthropic",
            "COPILOT_MODEL": self.target.named_model(self.title),
            "COPILOT_OFFLINE": "true",
            # It unpacks over 200 MB of itself there, and HOME is kept with the run.
            "COPILOT_PKG_CACHE_HOME": "/tmp/copilot",
        }
        only_ours = [] if self.launch.own_tools else [f"--available-tools={TOOLS_NAME}"]
        return [*_FLAGS, *only_ours], env


def _folder() -> Path:
    return Path(variable("COPILOT_HOME") or Path.home() / ".copilot")


def _own_provider(model: str | None) -> Target:
    kind = variable("COPILOT_PROVIDER_TYPE").lower() or "openai"
    if kind not in _APIS:
        raise Unavailable(
            "That COPILOT_PROVIDER_TYPE is not supported.", f"Use {' or '.join(_APIS)}."
        )
    if variable(f"{_KEY}_COMMAND"):
        raise Unavailable(f"{_KEY}_COMMAND is not supported.", f"Unset it, and set {_KEY}.")
    source, key = endpoint.first_key(_TOKEN, _KEY) or (_KEY, None)
    headers = endpoint.fields("COPILOT_PROVIDER_HEADERS")
    sent_as = targets.OPENAI if source == _TOKEN else _APIS[kind]
    return Target(_APIS[kind], sent_as.at(variable(_URL), _URL, key, source, headers), model)
