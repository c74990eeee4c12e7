"""The agent programs whose own interface can be used."""

from onrecord.agents.claude import terminal as claude
from onrecord.agents.terminal.session import Interface

BY_RUNNER: dict[str, type[Interface]] = {"claude": claude.Session}
