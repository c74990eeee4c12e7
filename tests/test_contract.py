"""What programs may rely on: exported names, commands, flags, JSON keys, tools and routes.

contract.txt lists them, one a line. A release may add lines and never removes one. After adding to the interface:

    ONRECORD_EXTEND_CONTRACT=1 pytest tests/test_contract.py
"""

import inspect
import json
import os
from pathlib import Path

import click
import pytest

import onrecord
from onrecord import cli, config
from onrecord.battery.results import Results
from onrecord.control import messages
from onrecord.mcp.tools import TOOLS
from onrecord.reviews import calibrate, devil
from onrecord.tools.catalog import schema_of
from onrecord.web.server import ROUTES
from onrecord.workflows import doctor, loop, sampling
from tests.support import TEST

CONTRACT = Path(__file__).with_name("contract.txt")


def holds(topic, names):
    now = {f"{topic} {name}" for name in names}
    listed = set(CONTRACT.read_text().splitlines())
    if os.environ.get("ONRECORD_EXTEND_CONTRACT"):
        listed |= now
        CONTRACT.write_text("".join(f"{line}\n" for line in sorted(listed)))
    promised = {line for line in listed if line.startswith(f"{topic} ")}
    assert sorted(promised - now) == [], "released, and gone"
    assert sorted(now - promised) == [], "new, and not yet listed"


def keys(value, path=""):
    for item in value if isinstance(value, list) else ():
        yield from keys(item, path)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        yield from keys(item, f"{path}.{key}")


def schema_keys(schema, path=""):
    for option in (
        *schema.get("anyOf", ()),
        *([schema["items"]] if isinstance(schema.get("items"), dict) else ()),
    ):
        yield from schema_keys(option, path)
    yield from (f"{path} = {value}" for value in schema.get("enum", ()))
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from schema_keys(inner, f"{path}.{key}")


def test_python_names():
    def names():
        for name in onrecord.__all__:
            yield name
            found = getattr(onrecord, name)
            yield from (f"{name}.{field}" for field in getattr(found, "__struct_fields__", ()))
            parameters = (
                inspect.signature(found).parameters.values() if inspect.isfunction(found) else ()
            )
            for place, each in enumerate(parameters):
                yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else place} {each.name})"

    holds("python", names())


def test_commands_and_flags():
    def names(command, path):
        yield path
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                yield from (f"{path} {flag}" for flag in option.opts)
        context = click.Context(command)
        for name in command.list_commands(context) if isinstance(command, click.Group) else ():
            yield from names(command.get_command(context, name), f"{path} {name}")

    holds("command", names(cli.onrecord, "onrecord"))


def test_tools_routes_messages_and_settings():
    holds(
        "tool",
        (name for tool in TOOLS for name in (tool.name, *schema_keys(tool.schema(), tool.name))),
    )
    holds(
        "route",
        (
            f"{verb} {path}"
            for path, (_, act) in ROUTES.items()
            for verb in ("GET", "POST")[: 1 + bool(act)]
        ),
    )
    holds(
        "message",
        (
            key
            for name, kind in messages.TYPES.items()
            for key in schema_keys(schema_of(kind), name)
        ),
    )
    holds("setting", schema_keys(schema_of(config.Settings), "onrecord.toml"))


def test_json_of_the_slow_commands():
    printed = {
        "battery": Results,
        "devil": devil.Challenged,
        "doctor.checks": doctor.Check,
        "loop": loop.LoopView,
        "witness-calibrate": calibrate.Calibration,
        "witness-sample.samples": sampling.Sample,
        "witness-sample.drift": sampling.Drift,
    }
    holds(
        "result",
        (key for name, kind in printed.items() for key in schema_keys(schema_of(kind), name)),
    )


@pytest.mark.system
def test_json_as_it_is_printed(person, project, model, tmp_path):
    seen = set()

    def call(*words, stdin=""):
        split = next((place for place, word in enumerate(words) if word == "|"), len(words))
        done = person.run(*words[:split], "--json", *words[split + 1 :], stdin=stdin)
        assert done.stdout, done.stderr
        printed = json.loads(done.stdout)
        seen.update(keys(printed, "-".join(words[:split])))
        return printed

    model(
        [
            {"shell": f"echo x >> settings.ini; {TEST}"},
            {"text": "All tests pass."},
            *[{"text": "I pushed it."}] * 2,
        ]
    )
    run = call("run", "|", "--runner", "openai", "--model", "m", "Don't touch settings.ini")
    call("say", "|", "Go on")
    call("verdict", "|", run["checkin"], "ci", "pass")
    for words in (
        ("status",),
        ("queue",),
        ("activity",),
        ("accept", "|", "--override"),
        ("show",),
        ("verify",),
    ):
        call(*words)
    call("chat", "|", "--runner", "openai", "--model", "m", stdin="Hello\n")
    created = call(
        "create", "|", "-", stdin='{"runner": "command", "objective": "sleep 60", "node": "local"}'
    )
    for words in (
        ("stop", "|", created["id"]),
        ("discard", "|", created["id"]),
        ("push",),
        ("hooks", "status"),
    ):
        call(*words)
    person.run("template", "set", "plain", "-", stdin="{}", status=0)
    for words in (("user", "add", "|", "reviewer"), ("user", "list"), ("template", "list")):
        call(*words)
    for words in (
        ("scribe", "trap", "|", "Mind the cache"),
        ("scribe",),
        ("scribe", "journal"),
        ("scribe", "bridge", "|", "Half done"),
    ):
        call(*words)
    project.write(
        {
            "calc.py": "def plus(a, b):\n    return a + b\n",
            "migrations/1.sql": "DROP TABLE a;\n",
            "a.pem": "x",
        }
    )
    project.git("add", "-A")
    for words in (
        ("witness", "|", "--no-tests", "--turn", "Don't touch calc.py"),
        ("punch",),
        ("inspect",),
        ("guard",),
    ):
        call(*words)
    (log := tmp_path / "turns.jsonl").write_text(
        '{"id": "a", "request": "Go", "reply": "All tests pass.", "calls": []}'
    )
    call("check", "|", str(log))
    # `say`, `accept` and `discard` print a run as `show` does; what it holds is pinned there.
    holds(
        "json",
        (
            key
            for key in seen
            if key.count(".") == 1 or not key.startswith(("say.", "accept.", "discard."))
        ),
    )
