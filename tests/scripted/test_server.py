"""The server's own behaviour. The tests of the runners show that the real programs accept what it sends."""

import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from onrecord import scripted
from tests.support import Person


def post(server, api="chat/completions", said="hello", key=Person.KEY, **body):
    body["messages"] = [{"role": "user", "content": said}]
    request = Request(f"{server.url}/v1/{api}", json.dumps(body).encode(), {"x-api-key": key})
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read().decode()


def test_steps_go_in_order_by_lane_and_housekeeping_takes_none(model):
    server = model(
        {
            "steps": [{"text": "one"}, lambda body: {"text": body["model"]}],
            "lanes": {"SUB": [{"text": "x"}]},
        }
    )
    asked = ("hello", "a SUB task", "[SUGGESTION MODE", "hello", "hello")
    replies = [
        json.loads(post(server, said=said, model="two"))["choices"][0]["message"]["content"]
        for said in asked
    ]
    assert replies == ["one", "x", "Mock summary.", "two", scripted.EXHAUSTED]
    assert [request["lane"] for request in server.requests] == [
        "main",
        "SUB",
        "side",
        "main",
        "main",
    ]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("api", "tool"),
    [("messages", "Bash"), ("responses", "exec_command"), ("chat/completions", "shell")],
)
def test_a_step_is_said_in_each_dialect(model, api, tool, stream):
    said = post(
        model([{"shell": "ls -l", "text": "Looking.", "usage": [123, 456]}]), api, stream=stream
    )
    assert all(
        part in said for part in (f'"name": "{tool}"', "ls -l", "Looking.", ": 123", ": 456")
    )
    assert ("data: " in said) is stream


def test_a_wrong_key_uses_no_step_and_an_error_has_its_headers(model):
    server = model([{"status": 429, "headers": {"Retry-After": 7}}])
    with pytest.raises(HTTPError, match="401"):
        post(server, key="wrong")
    with pytest.raises(HTTPError, match="429") as caught:
        post(server)
    assert caught.value.headers["Retry-After"] == "7"


def test_from_the_command_line_it_serves_one_command(tmp_path):
    (script := tmp_path / "script.json").write_text('[{"text": "Scripted."}]')
    client = "import os, urllib.request as web; print(web.urlopen(os.environ['MOCK_URL'] + '/responses', b'{}').read())"
    command = [
        sys.executable,
        "-m",
        "onrecord.scripted",
        script,
        "--",
        sys.executable,
        "-c",
        client + "; exit(5)",
    ]
    done = subprocess.run(command, capture_output=True, text=True, env={"no_proxy": "*"})
    assert done.returncode == 5 and "Scripted." in done.stdout
