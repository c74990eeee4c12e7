"""The gate and the witness inside people's own Claude Code and Codex."""
