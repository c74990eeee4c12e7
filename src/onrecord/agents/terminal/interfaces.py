"""The agent programs whose own interface can be used."""

from onrecord.agents.claude import terminal as claude
from onrecord.agents.codex import terminal as codex
from onrecord.agents.terminal.session import Interface

BY_RUNNER: dict[str, type[Interface]] = {
    "claude": claude.ClaudeTerminal,
    "codex": codex.CodexTerminal,
}
