"""Reading what the agent programs write: their logs, event streams and hook events."""
