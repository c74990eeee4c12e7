import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from tests.support import wait_for

HEARD = "An answer arrived."
TESTIMONY = {"text": json.dumps({"requirements": [], "findings": [], "unchecked": [HEARD]})}
PING = {
    "name": "ping",
    "description": "Answers pong.",
    "inputSchema": {"type": "object", "properties": {}},
}


class Tools:
    """An MCP server with one tool, which remembers its calls."""

    def __init__(self, tool=PING):
        self.tool, self.calls = tool, []

    def __call__(self, raw):
        message = json.loads(raw)
        if "id" not in message:
            return None
        server = {"name": "onrecord", "version": "1"}
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": server,
            },
            "tools/list": {"tools": [self.tool]},
            "tools/call": {"content": [{"type": "text", "text": "pong"}]},
        }
        if message["method"] == "tools/call":
            self.calls.append(message["params"]["arguments"])
        known = message["method"] in results
        answer = (
            {"result": results[message["method"]]}
            if known
            else {"error": {"code": -32601, "message": "unknown"}}
        )
        return json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}).encode()


def bodies(server):
    return [request["body"] for request in server.requests if "lane" in request]


def sent(server, number=-1):
    """One request to the model, as text."""
    return json.dumps(bodies(server)[number])


def ends(answer):
    return [(receipt.command, receipt.state, receipt.exit_code) for receipt in answer.receipts]


def boxes():
    """This process's children that are boxes. When one is gone, so is everything that was in it."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = stat.read_text().rpartition(")")
            if name.endswith("(bwrap") and int(rest.split()[1]) == os.getpid():
                found.append(stat.parent.name)
    return found


def kill_when(session, condition):
    threading.Thread(target=lambda: (wait_for(condition), session.kill()), daemon=True).start()
