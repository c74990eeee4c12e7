"""The tools, offered to any MCP client."""
