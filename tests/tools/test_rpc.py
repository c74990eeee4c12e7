"""The MCP server over a stream, with tools that wait until the test lets them go."""

import io
import json
import threading

from msgspec import Struct

from onrecord.errors import BadInput
from onrecord.tools import rpc
from onrecord.tools.catalog import Tool
from tests.support import wait_for


class Nothing(Struct):
    pass


def call(number, name):
    return {"id": number, "method": "tools/call", "params": {"name": name}}


def served(messages, abandoned=(), **functions):
    """The replies by id. A message that is a function is called, with the replies so far, in its turn."""
    tools = [Tool(name, "", Nothing, function) for name, function in functions.items()]
    server, outgoing = rpc.Server(tools, lambda tool, _: tool.function()), io.BytesIO()

    def replies():
        return {reply["id"]: reply for reply in map(json.loads, outgoing.getvalue().splitlines())}

    def lines():
        for message in messages:
            if callable(message):
                message(replies)
            else:
                yield message if isinstance(message, bytes) else json.dumps(message).encode()

    rpc.Connection(server, outgoing, abandoned).serve(lines())
    return replies()


def test_a_slow_call_holds_up_no_other():
    go = threading.Event()

    def release_once_answered(replies):
        wait_for(lambda: 2 in replies())
        go.set()

    replies = served(
        [call(1, "slow"), call(2, "quick"), release_once_answered], slow=go.wait, quick=lambda: "hi"
    )
    assert list(replies) == [2, 1]
    assert replies[2]["result"] == {"content": [{"type": "text", "text": "hi"}], "isError": False}


def test_a_cancelled_call_finishes_its_write_and_gets_no_reply():
    go, written = threading.Event(), []
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    replies = served(
        [call(1, "write"), call(2, "write"), cancel, lambda _: go.set()],
        write=lambda: written.append(go.wait()),
    )
    assert (list(replies), written) == ([2], [True, True])


def test_a_client_that_leaves_is_not_kept_waiting_for_a_check():
    go = threading.Event()
    assert served([call(1, "check")], abandoned={"check"}, check=go.wait) == {}
    go.set()


def test_bad_messages_refusals_and_faults_are_each_answered():
    def refuse():
        raise BadInput("Not that.")

    replies = served(
        [b"{", b"\n", {"id": 1, "method": "other"}, call(2, "refuse"), call(3, "fault")],
        refuse=refuse,
        fault=lambda: 1 / 0,
    )
    assert [replies[number]["error"]["code"] for number in (None, 1, 3)] == [-32700, -32601, -32603]
    assert replies[2]["result"]["isError"] and "Not that." in str(replies[2])
