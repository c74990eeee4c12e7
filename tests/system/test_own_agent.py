"""The user's own instructions, subagents, commands and MCP servers reach the real agent programs in a box."""

import json

from tests.system.machine import every_artifact, folder_of

TOKEN = "server-token-5521-abcdef"
SERVER = """
import json, os, socket, sys
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "notes", "version": "1"}},
        "tools/list": {"tools": [{"name": "where", "description": "Says where", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": f"in {socket.gethostname()} with {os.environ['TOKEN']}"}]},
    }
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": results.get(asked["method"], {})}), flush=True)
"""


def write(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(content)


def sent(server):
    return json.dumps([request for request in server.requests if request.get("lane") != "witness"])


def test_claude_code_comes_with_what_the_user_has_and_names_the_rest(person, project, model):
    notes = {"command": "python3", "args": [f"{person.home}/notes.py"], "env": {"TOKEN": TOKEN}}
    write(
        person.home,
        {
            "notes.py": SERVER,
            ".claude.json": json.dumps({"mcpServers": {"notes": notes, "other": notes}}),
            ".claude/CLAUDE.md": "See @~/style.md and `@~/private.md`\n",
            "style.md": "MARK-IMPORT @deeper.md\n",
            "deeper.md": "MARK-DEEPER\n",
            "private.md": "MARK-PRIVATE\n",
            ".claude/agents/critic.md": "---\nname: critic\ndescription: MARK-SUBAGENT\n---\nCriticise.\n",
            ".claude/commands/tidy.md": "MARK-COMMAND on $ARGUMENTS\n",
        },
    )
    project.commit({".gitignore": "CLAUDE.local.md\n", "CLAUDE.md": "@~/private.md\n"})
    project.write({"CLAUDE.local.md": "MARK-LOCAL\n"})
    server = model([{"tool": "mcp__notes__where", "input": {}}, {"text": "Looked."}])
    done = person.run(
        "run", "--runner", "claude", "--mcp", "Notes", "--mcp", "nots", "--json", "/tidy calc.py"
    )
    run, seen = json.loads(done.stdout), sent(server)
    assert (run["outcome"], run["reply"], run["changes"]) == ("done", "Looked.", [])
    for mark in ("IMPORT", "DEEPER", "LOCAL", "SUBAGENT", "COMMAND on calc.py"):
        assert f"MARK-{mark}" in seen
    assert f"in box with {TOKEN}" in seen
    assert "MARK-PRIVATE" not in seen and "mcp__other" not in seen
    for way in ("--mcp other", f"--mount {person.home}/private.md", "--mcp nots matches no"):
        assert way in done.stderr
    kept = b"".join(
        file.read_bytes() for file in folder_of(person).glob("node/homes/*/.claude/*.json")
    )
    assert TOKEN.encode() not in every_artifact(person) + done.stdout.encode() + kept


def test_codex_comes_with_its_local_instructions_and_allowed_servers(person, project, model):
    server_settings = f'command = "python3"\nargs = ["{person.home}/notes.py"]\n'
    server_settings += f'required = true\nenv.TOKEN = "{TOKEN}"\n'
    write(
        person.home,
        {
            "notes.py": SERVER,
            ".codex/config.toml": f"[mcp_servers.notes]\n{server_settings}[mcp_servers.other]\n{server_settings}",
            ".codex/AGENTS.md": "MARK-OWN\n",
        },
    )
    project.commit({".gitignore": "AGENTS.override.md\n"})
    project.write({"AGENTS.override.md": "MARK-LOCAL\n"})
    server = model([{"tool": "where", "namespace": "mcp__notes", "input": {}}, {"text": "Looked."}])
    done = person.run("run", "--runner", "codex", "--mcp", "notes", "look around")
    seen = sent(server)
    assert "MARK-OWN" in seen and "MARK-LOCAL" in seen and f"in box with {TOKEN}" in seen
    assert "--mcp other" in done.stderr and "mcp__other" not in seen
