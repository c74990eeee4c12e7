"""Every command, in the order of `onrecord --help`. Its module is imported only when it runs."""

from collections.abc import Callable

import click

Commands = list[click.Command]


def _battery() -> Commands:
    from onrecord.cli import battery

    return [battery.battery]


def _chat() -> Commands:
    from onrecord.cli import chat

    return [chat.chat]


def _check() -> Commands:
    from onrecord.cli import check

    return [check.check]


def _clean() -> Commands:
    from onrecord.cli import clean

    return [clean.clean]


def _demo() -> Commands:
    from onrecord.cli import demo

    return [demo.demo]


def _devil() -> Commands:
    from onrecord.cli import devil

    return [devil.devil]


def _doctor() -> Commands:
    from onrecord.cli import doctor

    return [doctor.doctor]


def _guard() -> Commands:
    from onrecord.cli import guard

    return [guard.guard]


def _hooks() -> Commands:
    from onrecord.cli import hooks

    return [hooks.hooks, hooks.wrap]


def _init() -> Commands:
    from onrecord.cli import init

    return [init.init]


def _inspect() -> Commands:
    from onrecord.cli import inspect

    return [inspect.inspect]


def _loop() -> Commands:
    from onrecord.cli import loop

    return [loop.loop]


def _mcp() -> Commands:
    from onrecord.cli import mcp

    return [mcp.mcp]


def _preview() -> Commands:
    from onrecord.cli import preview

    return [preview.preview]


def _punch() -> Commands:
    from onrecord.cli import punch

    return [punch.punch]


def _records() -> Commands:
    from onrecord.cli import records

    return [records.create, records.push, records.verdict]


def _review() -> Commands:
    from onrecord.cli import review

    return [review.accept, review.diff, review.discard, review.wait]


def _run() -> Commands:
    from onrecord.cli import run

    return [run.run, run.say, run.stop, run.attach]


def _scribe() -> Commands:
    from onrecord.cli import scribe

    return [scribe.scribe]


def _show() -> Commands:
    from onrecord.cli import show

    return [show.show]


def _spec() -> Commands:
    from onrecord.cli import spec

    return [spec.spec]


def _status() -> Commands:
    from onrecord.cli import status

    return [status.status, status.queue, status.activity]


def _team() -> Commands:
    from onrecord.cli import team

    return [team.serve, team.join, team.node, team.user, team.template, team.verify, team.redact]


def _terminal() -> Commands:
    from onrecord.cli import terminal

    return [terminal.claude, terminal.codex]


def _ui() -> Commands:
    from onrecord.cli import ui

    return [ui.ui]


def _witness() -> Commands:
    from onrecord.cli import witness

    return [witness.witness]


# Heading -> command -> (what loads its module's commands, summary).
COMMANDS: dict[str, dict[str, tuple[Callable[[], Commands], str]]] = {
    "Start here": {
        "init": (_init, "Find what this project needs in a box, and save it."),
        "run": (_run, "Give an agent a job, in a box, on the record."),
        "claude": (_terminal, "Use Claude Code's own interface, in a box, on the record."),
        "codex": (_terminal, "Use Codex's own interface, in a box, on the record."),
        "show": (_show, "Show a run: its reply, receipts, changes and verdicts."),
        "accept": (_review, "Apply runs' changes to your tree, or to a branch."),
        "check": (_check, "Find unbacked claims in Claude Code and Codex logs."),
        "doctor": (_doctor, "Prove that each part works on this machine."),
    },
    "Runs": {
        "wait": (_review, "Wait for runs and their verdicts."),
        "diff": (_review, "Print a run's changes."),
        "preview": (_preview, "Open a server on a run's work in your browser."),
        "say": (_run, "Give a run a follow-up turn."),
        "discard": (_review, "Drop a run's changes. Its record stays."),
        "stop": (_run, "End a run."),
        "attach": (_run, "Watch a live run and talk to it."),
        "status": (_status, "List nodes and runs."),
        "clean": (_clean, "Remove branches, copies and caches that are no longer needed."),
        "chat": (_chat, "Talk to a model that dispatches runs when you confirm."),
        "loop": (_loop, "Repeat runs until the tests pass or a number improves."),
        "ui": (_ui, "See each claim beside its evidence, in a browser."),
        "demo": (_demo, "Watch a false claim being caught. Needs no key."),
    },
    "Checks on any repository": {
        "witness": (_witness, "Compare a change with the words that asked for it."),
        "guard": (_guard, "Check what is staged: tests, secrets, the project's rules."),
        "punch": (_punch, "Find references that a removal or rename left stale."),
        "inspect": (_inspect, "Find what a change puts at risk, and who depends on it."),
        "devil": (_devil, "Have an agent attack the assumption that a claim rests on."),
        "scribe": (_scribe, "Keep the journal, the bridge note, traps and rules."),
    },
    "In your own agent": {
        "hooks": (_hooks, "Install the gate in Claude Code or Codex."),
        "wrap": (_hooks, "Start Codex with its replies passing through the gate."),
        "mcp": (_mcp, "Offer the tools to an MCP client."),
    },
    "Teams": {
        "create": (_records, "Send a record."),
        "push": (_records, "Publish your tree as a check-in."),
        "verdict": (_records, "Write a verdict on a check-in."),
        "queue": (_status, "List check-ins that await a verdict or acceptance."),
        "activity": (_status, "List what happened."),
        "serve": (_team, "Serve this project's hub."),
        "join": (_team, "Use a team's hub for this project."),
        "node": (_team, "Run records on this machine."),
        "user": (_team, "Add, list and disable users."),
        "template": (_team, "Set the named defaults for records."),
        "verify": (_team, "Check the ledger's seals."),
        "redact": (_team, "Remove a run's stored text."),
        "spec": (_spec, "Print the specification."),
        "battery": (_battery, "Score a model that has only the specification."),
    },
}
_LOADERS = {name: loader for group in COMMANDS.values() for name, (loader, _) in group.items()}
NAMES = tuple(_LOADERS)


def load(name: str) -> click.Command:
    return next(command for command in _LOADERS[name]() if command.name == name)
