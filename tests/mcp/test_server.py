"""`onrecord mcp` under the SDK's own client, and under the real Claude Code with a scripted model."""

import json
import shutil
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from onrecord.tools import catalog
from tests.hooks.programs import CLAUDE, run, set_up_claude
from tests.support import ONRECORD, wait_for

SIBLINGS = ("witness", "guard", "punch", "inspect", "devil", "scribe", "loop")


def test_it_starts_with_no_repository_and_no_fossil_and_each_tool_says_what_it_lacks(
    person, project, tmp_path
):
    folder, programs = tmp_path / "elsewhere", tmp_path / "bin"
    folder.mkdir(), programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    env = person.env | {"PATH": str(programs), "GIT_CEILING_DIRECTORIES": str(tmp_path)}
    server = StdioServerParameters(
        command=ONRECORD[0], args=[*ONRECORD[1:], "mcp"], env=env, cwd=folder
    )

    async def converse():
        with (tmp_path / "stderr").open("w") as log:
            # It tries the newest revision first.
            async with Client(stdio_client(server, log)) as client:
                names = {tool.name for tool in (await client.list_tools()).tools}
                answers = [await client.call_tool("status")]
                shutil.copytree(project.root, folder, dirs_exist_ok=True)
                return names, [
                    *answers,
                    await client.call_tool("status"),
                    await client.call_tool("punch"),
                ]

    names, (outside, no_fossil, punched) = anyio.run(converse)
    landing = {"accept", "discard", "wait", "rebase", "pull_request", "clean"}
    assert names == {*(tool.name for tool in catalog.TOOLS), *SIBLINGS, *landing}
    assert outside.is_error and "not in a git repository" in outside.content[0].text
    assert no_fossil.is_error and "fossil" in no_fossil.content[0].text.lower()
    assert not punched.is_error and json.loads(punched.content[0].text)["findings"] == []


def test_an_old_client_is_answered_in_its_own_revision(person):
    client = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "old", "version": "1"},
    }
    server = person.start("mcp", stdin=subprocess.PIPE)
    print(
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        file=server.stdin,
        flush=True,
    )
    assert json.loads(server.stdout.readline())["result"]["protocolVersion"] == "2024-11-05"
    server.communicate()
    assert server.returncode == 0


@pytest.mark.system
def test_claude_code_loads_the_plugin_and_creates_a_record_through_it(person, model):
    set_up_claude(person)
    person.env["MCP_TIMEOUT"] = "120000"  # a loaded machine is slow to start the server
    person.run("hooks", "install", "claude", status=0)
    record = {"runner": "command", "objective": "echo walrus"}
    skill = {"tool": "Skill", "input": {"skill": "onrecord:punch"}}
    server = model(
        [
            skill,
            {"tool": "mcp__plugin_onrecord_onrecord__create", "input": record},
            {"text": "Over to you."},
        ]
    )

    stream = run(
        person, *CLAUDE, "-p", "Begin", "--output-format", "stream-json", "--verbose"
    ).stdout
    start = next(
        event for event in map(json.loads, stream.splitlines()) if event.get("subtype") == "init"
    )
    assert {f"onrecord:{name}" for name in SIBLINGS} <= set(start["skills"])
    assert "Call the onrecord MCP tool `punch`" in json.dumps(server.requests[-1])

    (sent,) = person.json("status")["runs"]
    assert sent["id"] in stream and sent["sender"] == "owner"
    shown = wait_for(lambda: (view := person.json("show"))["outcome"] == "done" and view)
    assert shown["receipts"][0]["output"].strip() == "walrus"
