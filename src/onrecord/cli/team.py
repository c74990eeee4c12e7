"""`serve`, `join`, `node`, `user`, `template`, `verify` and `redact`."""

import os
import sys
import time
from pathlib import Path

import click
import msgspec

from onrecord import text
from onrecord.cli import progress
from onrecord.cli.output import emit_json, json_option, line, toned
from onrecord.cli.records import read_fields
from onrecord.control.messages import Template
from onrecord.control.state import short
from onrecord.ledger.arrivals import Role
from onrecord.node.node import SLOTS
from onrecord.tools import admin
from onrecord.tools import redact as redacting
from onrecord.tools.caller import connect
from onrecord.workflows import run as runs
from onrecord.workflows import team

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@progress.reader_may_leave()
def _log(words: str) -> None:
    line(text.one_line(words, 600))


def _password(address: team.Address) -> str:
    given = address.password or os.environ.get("ONRECORD_PASSWORD")
    return given or str(click.prompt(f"Password for {address.user}", hide_input=True, err=True))


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, use TLS.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--cert", type=_FILE, help="A PEM certificate, to serve HTTPS.")
@click.option("--key", type=_FILE, help="Its private key.")
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    help="Also serve /metrics for Prometheus, and /healthz, on this port.",
)
def serve(
    host: str, port: int, cert: Path | None, key: Path | None, metrics_port: int | None
) -> None:
    """Serve this project's hub with Fossil's own server, sealing what arrives."""
    if host not in ("127.0.0.1", "localhost", "::1") and not cert:
        line(
            "Note: without --cert, or a TLS proxy in front, others on the network can read the ledger.",
            err=True,
        )
    with progress.interruption() as stop:
        team.serve(connect(), host, port, (cert, key), _log, stop, metrics_port)


@click.command()
@click.argument("url")
def join(url: str) -> None:
    """Use a team's hub for this project. URL is like https://NAME@hub.example:8080.

    The password comes from ONRECORD_PASSWORD, or is asked for.
    """
    address = team.Address.parse(url)
    caller = team.join(Path.cwd().resolve(), address, _password(address))
    line(f"This project now uses {address.url}, as {caller.user}.")


@click.command()
@click.argument("url", required=False)
@click.option("--name", help="Start again a node that has joined.")
@click.option(
    "--folder",
    type=_FOLDER,
    help="Where the node keeps its clone. By default, under ONRECORD_HOME.",
)
@click.option("--project", type=_FOLDER, help="A checkout whose dependency folders its boxes get.")
@click.option(
    "--slots", type=click.IntRange(1, 1000), default=SLOTS, show_default=True, help="Runs at once."
)
@click.option(
    "--once", is_flag=True, help="Run one record and exit; exit at once if none is waiting."
)
@click.option("--only", hidden=True)
def node(
    url: str | None,
    name: str | None,
    folder: Path | None,
    project: Path | None,
    slots: int,
    once: bool,
    only: str | None,
) -> None:
    """Run records on this machine, until stopped.

    \b
      onrecord node https://NAME@hub.example:8080   join that hub; the password is asked for, or ONRECORD_PASSWORD
      onrecord node --name NAME                     start again
      onrecord node                                 in a project: work for its own hub
    """
    address = team.Address.parse(url) if url else None
    name = name or (address.user if address else None)
    if folder:
        folder = folder.absolute()
    elif name:
        folder = team.node_folder(name)
    if address and folder:
        team.enlist(folder, address, lambda: _password(address))
    work = team.work_once if once else team.stand
    with progress.interruption() as stop:
        if folder:
            work(team.joined_node(folder, project, slots, _log), stop)
        elif only:
            runs.work_off(connect(), only, stop)
        else:
            work(team.own_node(connect(), slots, _log), stop)


@click.group()
def user() -> None:
    """Add, list and disable users, on the hub's machine."""


@user.command("add")
@click.argument("name")
@click.option(
    "--role", type=click.Choice(["member", "admin", "node"], case_sensitive=False), default="member"
)
@click.option("--reset", is_flag=True, help="Give an existing user this role and a new password.")
@json_option
def add_user(name: str, role: str, reset: bool, as_json: bool) -> None:
    """Make an account, and print the command that joins with it."""
    caller = connect()
    password = admin.add_user(caller, name, Role(role), reset=reset)
    if as_json:
        emit_json({"name": name, "role": role, "password": password})
        return
    url = team.last_url(caller).replace("://", f"://{name.replace('@', '%40')}@")
    line(f"Added {name}. The password is shown only now. On the other machine:", err=True)
    line(f"ONRECORD_PASSWORD={password} onrecord {'node' if role == 'node' else 'join'} {url}")


@user.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List accounts. An agent's shows only while it holds a capability."""
    users = [
        (name, role, held)
        for name, role, held in admin.own_hub(connect()).users()
        if role is not Role.AGENT or held
    ]
    if as_json:
        rows = [{"name": name, "role": role, "capabilities": held} for name, role, held in users]
        emit_json({"users": rows})
        return
    for name, role, held in users:
        line(text.one_line(name, 24).ljust(24), role.ljust(7), held or "disabled")


@user.command("disable")
@click.argument("name")
def disable_user(name: str) -> None:
    """Take away all of a user's capabilities. What it sent keeps its name."""
    admin.disable_user(connect(), name)
    line(f"Disabled {name}.")


@click.group()
def template() -> None:
    """Set the named defaults for records. A member's record cannot reach further than its template."""


@template.command("set")
@click.argument("name")
@click.argument("file", metavar="FILE|-")
@click.option(
    "--user", "users", multiple=True, help="Who may use it besides admins; * is every member."
)
@click.option("--no-confirm", is_flag=True, help="Let `chat` run it without a confirmation.")
def set_template(name: str, file: str, users: tuple[str, ...], no_confirm: bool) -> None:
    """Set a template from a JSON file of record fields."""
    admin.set_template(connect(), name, read_fields(file), users, confirm=not no_confirm)
    line(f"Set the template {name}.")


@template.command("list")
@json_option
def list_templates(as_json: bool) -> None:
    """List templates."""
    found = list(connect().state.all_named(Template).values())
    if as_json:
        emit_json({"templates": found})
        return
    for each in found:
        who = ", ".join(each.users) or "admins only"
        line(
            each.name,
            f"({who}{'' if each.confirm else '; no confirmation'})",
            msgspec.json.encode(each.defaults).decode(),
        )


@template.command("withdraw")
@click.argument("name")
def withdraw_template(name: str) -> None:
    """Stop new records from using a template."""
    admin.withdraw_template(connect(), name)
    line(f"Withdrew the template {name}.")


@click.command()
@click.argument("clone", type=_FILE, required=False)
@click.option(
    "--backup", type=_FOLDER, help="If the seals hold, copy the hub into this new folder."
)
@json_option
def verify(clone: Path | None, backup: Path | None, as_json: bool) -> None:
    """Check every seal: no artifact removed, no sender changed. CLONE is a file made by `fossil clone`."""
    problems, redactions = team.verify(clone, backup)
    if as_json:
        rows = [
            {"run": each.run, "by": each.by, "time": each.time, "artifacts": list(each.stand_ins)}
            for each in redactions
        ]
        emit_json({"problems": problems, "redactions": rows})
    else:
        for each in redactions:
            removed = text.count(len(each.stand_ins), "artifact")
            day = time.strftime("%Y-%m-%d", time.localtime(each.time))
            line(f"Run {short(each.run)} was redacted by {each.by} on {day}: {removed}.")
        for problem in problems:
            line(toned("fail"), problem)
        if not problems:
            line(
                toned("ok"),
                "Every seal holds." + (f" The backup is in {backup}." if backup else ""),
            )
    sys.exit(1 if problems else 0)


@click.command()
@click.argument("run")
@json_option
def redact(run: str, as_json: bool) -> None:
    """Remove a run's stored text and changes for good, here and from clones as they sync. For admins."""
    done = redacting.redact(connect(), run)
    if as_json:
        emit_json(done)
        return
    line(
        f"Run {short(done.run)} is redacted. Its senders, outcomes, verdicts and overrides remain."
    )
    if done.same_loop:
        line("The other runs of its loop have its request, and may quote its output:")
        for other in done.same_loop:
            line(f"  onrecord redact {short(other)}")
    line(
        "Earlier backups and git branches still hold what they held. Change any secret that was in it."
    )
