"""Agents that speak the Agent Client Protocol: `runner` does the work, and each agent has a short file."""
