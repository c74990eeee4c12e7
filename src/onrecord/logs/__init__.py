"""Reading what Claude Code and Codex write: their logs, event streams and hook events."""
