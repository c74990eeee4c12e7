"""`spec`."""

import click

from onrecord.cli.output import emit_json
from onrecord.spec import page


@click.command()
@click.option(
    "--schemas", is_flag=True, help="Print the JSON Schemas of the messages and the tools instead."
)
def spec(schemas: bool) -> None:
    """Print the specification: all that a client or a model needs to work with a hub."""
    if schemas:
        from onrecord.tools.schemas import schemas as build

        emit_json(build())
    else:
        click.echo(page().encode(), nl=False)
