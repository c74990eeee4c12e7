"""The specification against the code: its tables, its examples, its schemas, and a client that knows nothing else."""

import ast
import json
import re
import runpy
import subprocess
import sys
import threading
from contextlib import contextmanager

import jsonschema
import msgspec
import pytest

from onrecord import spec, verdicts
from onrecord.control import messages
from onrecord.control import record as records
from onrecord.control.messages import Order, Outcome, Response
from onrecord.control.table import TABLE
from onrecord.errors import BadInput
from onrecord.ledger import artifacts, seals
from onrecord.ledger.arrivals import Post, Role
from onrecord.tools import admin, catalog
from onrecord.tools.caller import connect
from onrecord.tools.schemas import schemas
from onrecord.workflows import team
from tests.control.world import World
from tests.support import ROOT, wait_for

PAGE = spec.page()
CLIENT = ROOT / "examples" / "client.py"


def rows(heading):
    """The cells of the first table under a heading."""
    table = re.search(r"(?m)(?:^\|.*\n)+", PAGE.partition(f"\n## {heading}\n")[2])[0]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in table.splitlines()[2:]]


def section(heading):
    return PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def quoted(words):
    return re.findall(r"`([^`\n]+)`", words)


def examples(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


def test_there_is_one_short_page_that_stands_alone(person):
    assert person.run("spec", status=0).stdout == (ROOT / "docs" / "spec.md").read_text()
    assert len(PAGE) < 14_000 and "](" not in PAGE


def test_the_nodes_table_is_the_codes():
    assert rows("Runs") == [[row.on, row.action] for row in TABLE]
    assert set(Outcome) <= set(quoted(section("Runs").partition("|")[0]))


def test_every_field_is_listed_with_its_default():
    listed = {name.strip("`"): default for name, default, _ in rows("Records")}
    filled = msgspec.json.decode(
        msgspec.json.encode(records.complete({"runner": "claude", "objective": "x"}, "me"))
    )
    filled["budget"] = {
        name: value for name, value in filled["budget"].items() if value is not None
    }
    spelt = {name: f"`{json.dumps(value)}`" for name, value in filled.items()}
    assert filled["hears"] == ["me"]
    assert listed == spelt | {"runner": "required", "objective": "required", "hears": "its sender"}
    assert set(quoted(rows("Records")[0][2])) == set(records.RUNNERS)
    for lacking in ({"runner": "claude"}, {"objective": "x"}):
        with pytest.raises(BadInput):
            records.complete(lacking, "me")


def test_restrictions_verdicts_and_roles_are_the_codes():
    assert [re.search(r'"(\w+)"', row[0])[1] for row in rows("Restrictions")] == list(
        records.RESTRICTIONS
    )
    listed = quoted(section("Verdicts").partition(" for whether")[0])
    assert listed == [word for name, values in verdicts.VALUES.items() for word in (name, *values)]
    assert set(Role) <= set(quoted(section("Glossary")))


def test_every_tool_is_listed_with_its_arguments():
    listed = {name.strip("`"): quoted(arguments) for name, arguments, _ in rows("Tools")}
    real = {name: list(schema["properties"]) for name, schema in schemas()["tools"].items()}
    real["create"] = [
        name for name in real["create"] if name not in records.Record.__struct_fields__
    ]
    assert listed == real


def test_every_message_is_listed_with_keys_that_it_has():
    listed = {name.strip("`"): quoted(keys) for name, _, keys in rows("Messages")}
    assert listed.keys() == messages.TYPES.keys()
    for name, keys in listed.items():
        assert set(keys) <= schemas()["messages"][name]["properties"].keys()


def test_a_member_can_send_only_what_the_table_does_not_keep_for_others():
    for name, senders, _ in rows("Messages"):
        world, kind = World(), messages.TYPES[name.strip("`")]
        run = world.started("member")
        given = {
            "run": run,
            "outcome": "done",
            "slots": 1,
            "accepted": True,
            "restrictions": [],
            "budgets": [],
        }
        given |= {"runners": [], "fields": {"runner": "claude", "objective": "x"}}
        wanted = [
            field.name
            for field in msgspec.structs.fields(kind)
            if field.required or field.name == "run"
        ]
        sent = world.send(
            "member", msgspec.convert({key: given.get(key, "x") for key in wanted}, kind)
        )
        is_kept = senders in ("a node", "the run's node", "an admin")
        assert (world.why_ignored(sent) or "").startswith("Only") == is_kept, name


def test_the_printed_schemas_take_what_the_code_writes_and_refuse_what_it_refuses(person):
    printed = json.loads(person.run("spec", "--schemas", status=0).stdout)
    for schema in (*printed["messages"].values(), *printed["tools"].values()):
        jsonschema.Draft202012Validator.check_schema(schema)
    whole = records.complete(
        {"runner": "codex", "objective": "x", "restrict": {"branch": "b"}}, "me"
    )
    for message in (
        Order(msgspec.to_builtins(whole)),
        Response(run="r", outcome=Outcome.DONE),
        messages.Stop(),
    ):
        written = json.loads(messages.encode("x", message).partition("\n")[2])
        jsonschema.validate(written, printed["messages"][written["type"]])
    for wrong in ({"runner": "perl"}, {"objectve": "x"}, {"restrict": {"branch": 3}}):
        fields = {"runner": "codex", "objective": "x"} | wrong
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(
                {"onrecord": 1, "type": "record"} | fields, printed["messages"]["record"]
            )
        with pytest.raises(BadInput):
            records.complete(fields, "me")
    assert printed["tools"].keys() == {tool.name for tool in catalog.TOOLS}


def test_the_example_records_are_admitted_from_a_member():
    world, runs = World(), []
    for example in examples("json"):
        jsonschema.validate(json.loads(example), schemas()["messages"]["record"])
        runs.append(world.state.run(world.arrive("member", Post(text=f"A line\n{example}"))))
    assert [(run.fault, run.gives_verdicts) for run in runs] == [(None, False), (None, True)]


def test_the_example_artifact_and_seal_are_well_formed():
    (example,) = examples("artifact")
    assert artifacts.parse(example.encode()) == Post(text="Hello", title="Two words")
    body = re.search(r'(?m)^(\{"format".*)$', PAGE)[1].replace("HASH", '"ab"')
    assert msgspec.json.encode(msgspec.json.decode(body, type=seals.Seal)).decode() == body


def test_the_client_imports_only_the_standard_library():
    nodes = [
        node
        for node in ast.walk(ast.parse(CLIENT.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    names = {getattr(node, "module", None) or node.names[0].name for node in nodes}
    assert names and {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


@contextmanager
def served(*, with_node):
    """The owner, the hub's address and a member's password."""
    owner, stop, said = connect(), threading.Event(), []
    password = admin.add_user(owner, "visitor", Role.MEMBER)
    threads = [
        threading.Thread(
            target=team.serve, args=(connect(), "127.0.0.1", 0, (None, None), said.append, stop)
        )
    ]
    if with_node:
        threads.append(threading.Thread(target=team.own_node(connect()).serve, args=(stop,)))
    for thread in threads:
        thread.start()
    try:
        yield owner, wait_for(lambda: said)[0].split()[-1], password
    finally:
        stop.set()
        for thread in threads:
            thread.join()


@pytest.mark.system
def test_the_client_sends_the_first_example_and_reads_its_response_and_verdicts(inside):
    with served(with_node=True) as (owner, url, password):

        def client(record):
            # It could not import onrecord.
            command = [sys.executable, "-I", "-S", CLIENT, url, "visitor"]
            done = subprocess.run(
                command,
                input=record,
                env={"ONRECORD_PASSWORD": password},
                capture_output=True,
                text=True,
                timeout=120,
            )
            assert done.returncode == 0, done.stderr
            return json.loads(done.stdout)

        seen = client(examples("json")[0])
        owner.sync()
        given = owner.state.verdicts(seen["response"]["checkin"])
        assert (seen["response"]["outcome"], owner.state.run(seen["id"]).sender) == (
            "done",
            "visitor",
        )
        assert seen["verdicts"] == [
            {"name": it.name, "value": it.value, "sender": it.sender} for it in given
        ]
        assert [it.name for it in given] == ["ci", "audited"] and given[0].value == "pass"
        assert (
            client('{"runner": "command", "objective": "true", "remote": true}')["response"][
                "outcome"
            ]
            == "refused"
        )


@pytest.mark.system
def test_the_client_believes_only_the_hubs_seals_and_reads_an_edited_post(inside):
    client = runpy.run_path(str(CLIENT))
    with served(with_node=False) as (owner, url, password):
        hub = client["Hub"](url, "visitor", password)
        run = hub.send(
            {"onrecord": 1, "type": "record", "runner": "command", "objective": "true " * 99}
        )
        wait_for(lambda: owner.sync() and owner.state.run(run))
        original = artifacts.parse(owner.ledger.content(run))
        # Fossil makes a delta.
        edit = owner.build(Post(text=original.text + "!", title=original.title, edits=run))
        answer = owner.compose("Done", Response(run=run, outcome=Outcome.DONE))
        seal = owner.ledger.content(owner.hub._chain.head().hash)
        forged = re.sub(rb'"first":\d+', b'"first":9999', seal)
        forged = re.sub(
            rb'"entries":.*',
            b'"entries":[["%s","n1","node",true]]}' % artifacts.name(answer).encode(),
            forged,
        )
        owner.send(edit, answer, forged)
        items = hub.read()
        assert artifacts.name(forged) in hub.artifacts and client["ending"](items, run) is None
        assert (run, "visitor", "member", owner.ledger.content(run)) in items
        with pytest.raises(SystemExit, match="login failed"):
            client["Hub"](url, "visitor", "wrong").read()
