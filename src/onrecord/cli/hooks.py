"""`onrecord hooks` and `onrecord wrap`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from onrecord import agents, config, personal, text
from onrecord.cli import hooks_log, objections
from onrecord.cli.output import emit_json, json_option, line, styled
from onrecord.config import GateMode
from onrecord.errors import BadInput
from onrecord.hooks import install as setup
from onrecord.hooks import store
from onrecord.hooks.install import AGENTS, PluginParts, ReplyRoute

_agent = click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False))
_ROUTES = {
    ReplyRoute.MOD: "an unbacked claim is replaced before it is shown",
    ReplyRoute.DISPLAY: "an unbacked claim is replaced on the screen, and stays in the transcript",
    ReplyRoute.NOTE: "an unbacked claim is shown with a note after it",
}
_MODES = {
    GateMode.STRIKE: "an unbacked sentence is struck out, and the rest is kept",
    GateMode.REPLACE: "a reply with an unbacked sentence is replaced whole",
    GateMode.REPORT: "every reply is shown whole, with the objections after it",
}


@click.group(commands=[hooks_log.log, hooks_log.draft, hooks_log.wrong])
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
@click.option(
    "--tools/--no-tools",
    default=None,
    help="In Claude Code, add the MCP tools, or leave out them and the skills. Default: as last time, or add.",
)
@click.option(
    "--skills/--no-skills",
    default=None,
    help="In Claude Code, add the skills that call those tools, or leave them out.",
)
def install(
    agent: str, no_mod: bool, witness: str | None, tools: bool | None, skills: bool | None
) -> None:
    """Add the hooks to the agent's settings. Your other settings stay as they are.

    CLAUDE_CONFIG_DIR and CODEX_HOME are honoured. A settings file that is not valid JSON is refused untouched.
    The hooks name this Python by its absolute path, and suit the version of Claude Code that is on PATH.
    """
    if agent != "claude" and (tools or skills):
        raise click.UsageError(
            "For Codex, add the tools with `codex mcp add onrecord -- onrecord mcp`."
        )
    route = setup.install(agent, mod=not no_mod, wanted=_extras(tools, skills))
    _say_what_was_added(agent, route)
    line(f"\nIn new {AGENTS[agent]} sessions, {_effect(route)}.")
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
    line(
        "`onrecord doctor` proves that the gate fires, and `onrecord hooks log` lists what it did."
    )


def _effect(route: ReplyRoute) -> str:
    """What becomes of an unbacked claim here. In `report` mode no route replaces anything."""
    try:
        reports = personal.load(Path.cwd()).gate.mode is GateMode.REPORT
    except BadInput as error:
        return f"no reply is checked until the settings are corrected: {error.cause.rstrip('.')}"
    return _ROUTES[ReplyRoute.NOTE if reports else route]


def _extras(tools: bool | None, skills: bool | None) -> PluginParts:
    if skills and tools is False:
        raise click.UsageError("The skills call the tools, so --skills cannot go with --no-tools.")
    before = setup.extras()
    if tools is None:
        tools = before.tools or bool(skills)
    if skills is None:
        skills = tools and (before.skills or not before.tools)
    return PluginParts(tools, skills)


def _say_what_was_added(agent: str, route: ReplyRoute) -> None:
    line(f"Installed in {setup.settings_path(agent)}:")
    line(f"  hooks on {', '.join(setup.events(agent))}")
    if agent == "claude":
        line(f"Installed in {setup.plugin_path()}, a plugin with:")
        for part in _plugin_parts(route) or ["nothing in it"]:
            line(f"  {part}")
    line(f"Your prompts, and replies that the gate objects to, are kept in {store.folder()}.")


def _plugin_parts(route: ReplyRoute) -> list[str]:
    parts = []
    if route is ReplyRoute.MOD:
        parts.append("the mod, which holds a reply until the gate has seen it")
    if setup.extras().tools:
        parts.append(
            "the MCP tools, with which the model can start runs and checks (--no-tools leaves them out)"
        )
    if skills := setup.skills():
        parts.append(f"{len(skills)} skills: {', '.join(skills)} (--no-skills leaves them out)")
    return parts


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
        state = f"installed; {_effect(route)}" if route else "not installed"
        line(f"{AGENTS[agent]}: {state}.")
    for override in overrides:
        when = objections.local(datetime.fromisoformat(override.when).timestamp())
        line(f"\nOverride at {when} in {override.repository}: “{text.one_line(override.said)}”")
        for described in commit.described([*override.findings, *override.rule_findings]):
            line(f"  {described}")


@hooks.command()
@click.argument("chosen", required=False, metavar="[strike|replace|report]")
@click.option("--project", "only_here", is_flag=True, help="Set it for this project alone.")
@json_option
def mode(chosen: str | None, only_here: bool, as_json: bool) -> None:
    """Show or set the gate's mode, for all your projects.

    It decides what happens to an unbacked reply, in the hooks, `wrap`, runs and `check`.
    """
    path = personal.project_file(Path.cwd()) if only_here else personal.user_file()
    if path is None:
        raise click.UsageError("--project needs a git repository.")
    if chosen is not None:
        chosen = config.choose(chosen, [each.value for each in GateMode], "There is no mode")
        personal.save(path, {"gate": {"mode": chosen}})
    here = personal.load(Path.cwd()).gate.mode
    if as_json:
        emit_json({"mode": here})
        return
    if chosen:
        line(f"Saved for {'this project' if only_here else 'all projects'} in {path}.")
    line(f"The mode here is {here}: {_MODES[here]}.")
    if chosen and chosen != here:
        line(f"This project sets its own. To change that: onrecord hooks mode {chosen} --project")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("agent", type=click.Choice(["codex"], case_sensitive=False), metavar="codex")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARGS]...")
def wrap(agent: str, arguments: tuple[str, ...]) -> None:
    """Start Codex with its replies passing through the gate. ARGS and the exit status are Codex's own.

    A proxy on loopback passes each request on, with Codex's own credentials, to the provider in its config.toml,
    profile or -c options. If none of those names an address, OPENAI_BASE_URL does, except for a ChatGPT sign-in.

    Receipts come from the rollout, so with --ephemeral replies are marked unchecked. --oss, --local-provider, --cloud
    and --remote would go around the proxy, and are refused.
    """
    from onrecord.hooks.wrap import run

    sys.exit(run(arguments))
