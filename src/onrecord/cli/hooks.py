"""`onrecord hooks` and `onrecord wrap`."""

import sys
from pathlib import Path

import click

from onrecord import agents, personal, text
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.hooks import drafts
from onrecord.hooks import install as setup
from onrecord.hooks.install import AGENTS, Route

_agent = click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False))
_ROUTES = {
    Route.MOD: "an unbacked reply is replaced before it is shown",
    Route.DISPLAY: "an unbacked reply is replaced on the screen, and stays in the transcript",
    Route.NOTE: "an unbacked reply is shown with a note after it",
}


@click.group()
def hooks() -> None:
    """Put the gate and the commit gate into your own Claude Code or Codex."""


@hooks.command()
@_agent
@click.option(
    "--no-mod",
    is_flag=True,
    help="In Claude Code, use the MessageDisplay hook even where mods work.",
)
@click.option(
    "--witness",
    metavar="RUNNER",
    type=click.Choice([*agents.AGENTS, "none"], case_sensitive=False),
    help="Let the commit hook and `witness` ask a model through this runner, in all projects. It costs tokens.",
)
def install(agent: str, no_mod: bool, witness: str | None) -> None:
    """Add the hooks to the agent's settings. Your other settings stay as they are."""
    route = setup.install(agent, mod=not no_mod)
    line(f"Installed in {setup.settings_path(agent)}.")
    line(f"In new {AGENTS[agent]} sessions, {_ROUTES[route]}.")
    line("A `git commit` that goes against what you asked for is refused.")
    if witness:
        personal.save(personal.user_file(), {"witness": {"runner": witness}})
    runner = personal.load(Path.cwd()).witness.runner
    if runner in (None, "none"):
        line(
            f"That check uses rules alone. For a model too, add `--witness {agent}`; it costs tokens."
        )
    else:
        line(f"That check asks a model through {runner}.")
    if agent == "codex":
        line(
            styled("One step is left:", bold=True),
            "start `codex` and trust the hooks when it asks, or it skips them.",
        )
        line("To have replies replaced, start Codex with `onrecord wrap codex`.")
    line("`onrecord doctor` proves that the gate fires.")


@hooks.command()
@_agent
def uninstall(agent: str) -> None:
    """Take the hooks out again. Drafts are kept."""
    line(
        f"Removed from {AGENTS[agent]}."
        if setup.uninstall(agent)
        else f"The hooks were not in {AGENTS[agent]}."
    )


@hooks.command()
@json_option
def status(as_json: bool) -> None:
    """Show what is installed, and each commit that you let through against the witness."""
    from onrecord.hooks import commit

    routes, overrides = {agent: setup.route(agent) for agent in AGENTS}, commit.overrides()
    if as_json:
        emit_json({"installed": routes, "overrides": overrides})
        return
    for agent, route in routes.items():
        line(f"{AGENTS[agent]}: {f'installed; {_ROUTES[route]}' if route else 'not installed'}.")
    for override in overrides:
        line(
            f"\nOverride at {override.when} in {override.repository}: “{text.one_line(override.said)}”"
        )
        for finding in override.findings:
            line(f"  §{finding.check} {finding.file or ''}: {text.one_line(finding.message, 200)}")


@hooks.command()
@json_option
def draft(as_json: bool) -> None:
    """Show the last reply that the gate objected to, as the model wrote it."""
    last = drafts.last(Path.cwd())
    if as_json:
        emit_json(last)
        return
    line(
        styled(
            f"Draft from {AGENTS.get(last.agent, last.agent)}, {last.when}, in {last.cwd}",
            bold=True,
        )
    )
    line(f"\n{last.draft}\n")
    for claim in last.claims:
        line(
            toned(claim.status, 12),
            f"“{text.one_line(claim.text)}”",
            styled(claim.reason, dim=True),
        )


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("agent", type=click.Choice(["codex"], case_sensitive=False), metavar="codex")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARGS]...")
def wrap(agent: str, arguments: tuple[str, ...]) -> None:
    """Start Codex with its replies passing through the gate. ARGS and the exit status are Codex's own."""
    from onrecord.hooks.wrap import run

    sys.exit(run(arguments))
