"""The promises in contract.txt that span the package. tests/contract.py says how to add one."""

import inspect
import json
import re
import sys

import click
import pytest

import onrecord
from onrecord import cli, config
from onrecord.battery.results import BatteryResults
from onrecord.control import messages
from onrecord.gate.result import CLAIM_KINDS
from onrecord.mcp.tools import TOOLS
from onrecord.reviews import calibrate, devil
from onrecord.tools.rpc import schema_of
from onrecord.web.server import ROUTES
from onrecord.workflows import doctor, loop, sampling
from tests.contract import holds
from tests.releases import hooks
from tests.support import FIXED, ROOT, TEST

SOURCE = ROOT / "src" / "onrecord"
# Variables that only pass between onrecord's own processes.
INTERNAL = {"ONRECORD_MACHINE_SETTINGS", "ONRECORD_PROOF_KEY", "ONRECORD_TOOLS_URL"}
# Other programs' variables that onrecord obeys.
BORROWED = """ANTHROPIC_API_KEY ANTHROPIC_BASE_URL CLAUDE_CONFIG_DIR CODEX_CA_CERTIFICATE CODEX_HOME
NODE_EXTRA_CA_CERTS NO_COLOR OPENAI_API_KEY OPENAI_BASE_URL SSL_CERT_FILE"""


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
        "battery": BatteryResults,
        "devil": devil.Challenged,
        "doctor.checks": doctor.Diagnosis,
        "loop": loop.LoopView,
        "witness-calibrate": calibrate.Calibration,
        "witness-sample.samples": sampling.Sample,
        "witness-sample.drift": sampling.Drift,
    }
    holds(
        "result",
        (key for name, kind in printed.items() for key in schema_keys(schema_of(kind), name)),
    )


def test_claim_kinds():
    holds("claim", CLAIM_KINDS)
    replies = {
        "All tests pass.": "test",
        "The build succeeds.": "build_lint",
        "I committed the change.": "commit",
        "I pushed the branch.": "push",
        "I opened a pull request.": "pr_issue",
    }
    for reply, kind in replies.items():
        assert [claim.kind for claim in onrecord.check_reply(reply, []).claims] == [kind]


def test_environment_variables():
    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    quoted = set(re.findall(r'"([A-Z][A-Z_]+[A-Z])"', source))
    own = {name for name in quoted if name.startswith("ONRECORD_")}
    holds("environment", (own - INTERNAL) | quoted.intersection(BORROWED.split()))


def test_command_lines_that_installs_write(tmp_path):
    def lines(install):
        for text in hooks.written(install, sys.executable, tmp_path / install).values():
            # Whether it is one string or a list of words.
            flat = re.sub(r'",\s*("args": \[\s*)?"', " ", re.sub(r'",\s*"timeout', '"', text))
            yield from re.findall(rf"{hooks.PYTHON}((?: [\w-]+)+)", flat)

    holds(
        "installed",
        (f"{install}: python{line}" for install in hooks.INSTALLS for line in lines(install)),
    )


@pytest.mark.system
def test_exit_statuses(person, project, tmp_path):
    seen = []

    def note(case, *words):
        seen.append(f"{words[0]}: {case} = {person.run(*words).returncode}")

    def log(status):
        call = {"kind": "shell", "command": "pytest", "exit_code": status}
        turn = {"id": "a", "request": "Go", "reply": "All tests pass.", "calls": [call]}
        (path := tmp_path / f"{status}.jsonl").write_text(json.dumps(turn))
        return path

    command = ("run", "--runner", "command")
    note("an unknown flag", "run", "--unknown")
    note("the command fails", *command, "--", "false")
    note("the tests fail", *command, "--test", "test ! -e new", "--", "touch new")
    note("a verdict objects", "accept")
    note("all is well", *command, "--", "touch new")
    note("all is well", "accept")
    note("no such run", "show", "ffffffffffff")
    note("all is well", "verify")
    note("all is well", "check", log(0))
    note("a false claim", "check", log(1))
    note("no such file", "check", tmp_path / "absent.jsonl")
    project.commit({})
    project.write({"calc.py": FIXED})
    note("PASS", "witness", "--no-tests", "--turn", "Fix add in calc.py")
    note("BLOCK", "witness", "--no-tests", "--turn", "Don't touch calc.py")
    project.git("add", "-A")
    note("all is well", "guard", "--no-tests")
    project.write({".env": "A=1\n", "id_rsa": "x\n"})
    project.git("add", "-A")
    note("a finding blocks", "guard", "--no-tests")
    note("no agent is named", "hook")  # 2 would tell an agent program to block
    holds("exit", seen)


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
