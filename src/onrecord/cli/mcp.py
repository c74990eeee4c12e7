"""`onrecord mcp`: offer the tools to an MCP client."""

import click


@click.command()
def mcp() -> None:
    """Offer the tools to an MCP client, over standard input and output, as you and in this folder.

    \b
      claude mcp add onrecord -- onrecord mcp
      codex mcp add onrecord -- onrecord mcp

    Codex passes a server only the variables named in its env_vars. See docs/mcp.md.
    """
    from onrecord.mcp.server import serve

    serve()
