"""`ui`."""

import click

from onrecord.cli import progress
from onrecord.cli.output import emit_json, json_option, line
from onrecord.tools.caller import connect


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Default: the last one, or any that is free.",
)
@json_option
def ui(port: int, as_json: bool) -> None:
    """See each claim beside its evidence, in a browser.

    It listens on 127.0.0.1 only. Whoever has the address that it prints can act as you, until it is stopped.
    """
    from onrecord.web import server

    def announce(url: str) -> None:
        emit_json({"url": url}) if as_json else line(url)
        line("Open that address in a browser. Ctrl-C stops the pages; runs go on.", err=True)

    caller = connect()
    with progress.interruption() as stop:
        server.serve(caller, port, announce, stop)
