"""Every command, in the order of use. Its module is imported only when it runs."""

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


def _container() -> Commands:
    from onrecord.cli import container

    return [container.container]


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


# Heading -> command -> (what loads its module's commands, a summary that fits 80 columns).
Table = dict[str, dict[str, tuple[Callable[[], Commands], str]]]

# What `--help` shows: at most 14 commands, so a new one belongs in FURTHER.
FIRST: Table = {
    "Set up": {
        "doctor": (_doctor, "Prove that each part works on this machine."),
        "init": (_init, "Find what this project needs in a box, and save it."),
    },
    "Hand over work": {
        "run": (_run, "Give an agent a job, in a box, on the record."),
        "claude": (_terminal, "Use Claude Code's own interface, in a box, on the record."),
        "codex": (_terminal, "Use Codex's own interface, in a box, on the record."),
    },
    "Decide": {
        "status": (_status, "List the runs, and where each stands."),
        "show": (_show, "Show a run: its reply, changes, tests and advice."),
        "diff": (_review, "Print a run's changes."),
        "say": (_run, "Give a run a follow-up turn."),
        "accept": (_review, "Apply a run's changes to your tree, or to a branch."),
        "discard": (_review, "Drop a run's changes. Its record stays."),
        "ui": (_ui, "Read runs and decide on them in a browser."),
    },
    "With your own agent, outside a box": {
        "check": (_check, "Find false claims in your agents' past logs."),
        "hooks": (_hooks, "Catch false claims as Claude Code or Codex makes them."),
    },
}
FURTHER: Table = {
    "More on runs": {
        "demo": (_demo, "Watch a bent test and a false claim being caught. Needs no key."),
        "wait": (_review, "Wait until runs have ended and been judged."),
        "attach": (_run, "Watch a live run and talk to it."),
        "stop": (_run, "End a run."),
        "preview": (_preview, "Open a server on a run's work in your browser."),
        "chat": (_chat, "Talk to a model that starts runs when you confirm."),
        "loop": (_loop, "Repeat runs until the tests pass or a number improves."),
        "container": (_container, "Run any command in a Linux container, on a Mac or Windows."),
        "clean": (_clean, "Remove branches, copies and caches that are no longer needed."),
    },
    "On any change, with no run": {
        "witness": (_witness, "Judge whether a diff does what your request asked."),
        "guard": (_guard, "Stop a commit that fails tests, holds a secret or breaks a rule."),
        "inspect": (_inspect, "List what a diff puts at risk, and the code that depends on it."),
        "punch": (_punch, "Find references that a removal or rename left stale."),
        "devil": (_devil, "Have an agent attack the assumption that a claim rests on."),
        "scribe": (_scribe, "Keep the journal, the bridge note, traps and rules."),
    },
    "From other programs": {
        "wrap": (_hooks, "Start Codex with its replies passing through the gate."),
        "mcp": (_mcp, "Offer onrecord's tools to an MCP client."),
    },
    "Teams": {
        "serve": (_team, "Serve this project's hub."),
        "user": (_team, "Add, list and disable users."),
        "join": (_team, "Use a team's hub for this project."),
        "node": (_team, "Do the team's runs on this machine."),
        "template": (_team, "Set the named defaults for runs."),
        "queue": (_status, "List check-ins that await a verdict or a decision."),
        "activity": (_status, "List what happened, and who did it."),
        "redact": (_team, "Remove a run's stored text."),
        "verify": (_team, "Prove that nobody has altered the ledger."),
    },
    "The protocol": {
        "spec": (_spec, "Print the specification."),
        "create": (_records, "Send a record that you wrote as JSON."),
        "push": (_records, "Publish your tree as a check-in."),
        "verdict": (_records, "Record your own pass, fail or BLOCK on a check-in."),
        "battery": (_battery, "Score a model that has only the specification."),
    },
}
EVERY = FIRST | FURTHER
_ROWS = {name: row for group in EVERY.values() for name, row in group.items()}
NAMES = tuple(_ROWS)


def load(name: str) -> click.Command:
    loader, _ = _ROWS[name]
    return next(command for command in loader() if command.name == name)


def summary(name: str) -> str:
    return _ROWS[name][1]
