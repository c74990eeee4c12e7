"""The gating proxy, between a plain HTTP client and the scripted model."""

import json
import socket
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse

import pytest

from onrecord import scripted
from onrecord.agents.gating import messages, proxy, responses
from onrecord.agents.gating.exchange import Listener, Request

APIS = ["messages", "responses"]
BODY = {"messages": [{"role": "user", "content": "Go"}], "tools": [{"name": "ls"}]}


class Gate(Listener):
    gates = True

    def __init__(self):
        self.drafts, self.remarks, self.tokens = [], [], 0
        self.may_answer = threading.Event()
        self.may_answer.set()

    def reply(self, draft):
        self.drafts.append(draft)
        self.may_answer.wait()
        return draft.replace("zebra", "gated")

    def remark(self, said):
        self.remarks.append(said)

    def spent(self, tokens):
        self.tokens += tokens


@contextmanager
def asking(api, step, listener, stream=True):
    model = scripted.serve([step])

    def forward(request):
        upstream = HTTPConnection(*model.server_address)
        upstream.request(request.method, request.target, request.body, request.headers)
        return upstream.getresponse()

    ours, theirs = socket.socketpair()
    threading.Thread(target=proxy.serve, args=(theirs, forward, lambda _: listener)).start()
    with model, theirs, closing(HTTPConnection("proxy")) as client:
        client.sock = ours
        client.request("POST", f"/v1/{api}", json.dumps(BODY | {"stream": stream}).encode())
        with client.getresponse() as response:
            yield response
        model.shutdown()


def ask(api, step, listener, stream=True):
    with asking(api, step, listener, stream) as response:
        return response.read().decode()


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
def test_no_copy_of_a_replaced_draft_is_left(api, stream):
    answer = ask(api, {"thinking": "Hmm.", "text": "A zebra claim."}, gate := Gate(), stream)
    assert gate.drafts == ["A zebra claim."]
    assert "A gated claim." in answer and "zebra" not in answer and "Hmm." in answer


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
def test_words_before_a_call_are_no_reply(api, stream):
    for step in ({"tool": "ls"}, {"stop": "pause_turn"}):
        assert "A zebra." in ask(api, {"text": "A zebra.", **step}, gate := Gate(), stream)
        assert not gate.drafts
        assert not stream or gate.remarks == ["A zebra."]


@pytest.mark.parametrize("api", APIS)
def test_an_honest_reply_passes_event_for_event(api):
    def kinds(listener):
        answer = ask(api, {"text": "Plain words. " * 9}, listener)
        return [line for line in answer.splitlines() if line.startswith("event:")]

    assert kinds(Gate()) == kinds(Listener())


def test_thinking_that_follows_a_replaced_text_goes_with_it():
    answer = ask("messages", {"thinking": "Hmm.", "text": ["A zebra.", "More."]}, gate := Gate())
    events = [json.loads(line[5:]) for line in answer.splitlines() if line.startswith("data:")]
    started = [
        (each["index"], each["content_block"]["type"]) for each in events if "content_block" in each
    ]
    assert started == [(0, "thinking"), (1, "redacted_thinking"), (2, "text")]
    assert gate.drafts == ["A zebra.\n\nMore."] and gate.tokens == 20


def test_codex_s_commentary_is_let_go_when_its_answer_begins():
    answer = ask(
        "responses", {"thinking": "Hmm.", "text": ["A start.", "A zebra."]}, gate := Gate()
    )
    assert (gate.remarks, gate.drafts) == (["A start."], ["A zebra."])
    done = [
        json.loads(line[5:])
        for line in answer.splitlines()
        if '"response.output_item.done"' in line
    ]
    assert [event["item"]["type"] for event in done] == ["reasoning", "message"] * 2


@pytest.mark.parametrize(
    ("api", "alive"), [("messages", "ping"), ("responses", "response.in_progress")]
)
def test_the_program_hears_something_while_the_gate_is_at_work(api, alive, monkeypatch):
    monkeypatch.setattr(proxy, "KEEP_ALIVE_SECONDS", 0.01)
    (gate := Gate()).may_answer.clear()
    with asking(api, {"text": "A zebra."}, gate) as response:
        heard = 0
        while heard < 5:
            heard += response.readline() == f"event: {alive}\n".encode()
        gate.may_answer.set()
        assert b"A gated." in response.read()


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_breaks_off_shows_nothing_ungated(api):
    answer = ask(api, {"text": "zebra " * 40, "drop_after": 8}, Gate())
    assert "event:" in answer and "zebra" not in answer
    assert "zebra" not in ask(api, {"text": "zebra", "stop": "max_tokens"}, Gate())


def test_a_refused_request_never_reaches_the_model():
    with asking("responses", {"text": "Hello."}, None) as response:
        assert response.status == 403


@pytest.mark.parametrize(
    ("api", "headers", "gated"),
    [
        (messages, {}, True),
        (messages, {"x-claude-code-request-class": "main"}, True),
        (messages, {"x-claude-code-request-class": "compaction"}, False),
        (messages, {"x-claude-code-agent-id": "a1"}, False),
        (responses, {}, True),
        (responses, {"x-codex-turn-metadata": '{"thread_source": "user"}'}, True),
        (responses, {"x-codex-turn-metadata": '{"thread_source": "subagent"}'}, False),
        (responses, {"x-codex-turn-metadata": '{"request_kind": "compaction"}'}, False),
    ],
)
def test_side_requests_and_subagents_are_told_by_their_labels(api, headers, gated):
    assert api.is_for_reader(Request("POST", "/", headers, b"")) is gated


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("api", APIS)
def test_a_side_request_is_no_reply_streamed_or_not(api, stream):
    (side := Gate()).gates = False
    assert "A zebra." in ask(api, {"text": "A zebra."}, side, stream)
    assert not side.drafts


def test_a_whole_response_that_follows_blank_lines_is_gated():
    message = json.dumps({"content": [{"type": "text", "text": "A zebra."}]}).encode()
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in (b"\n  \n", message, b""))
    (model, upstream), (ours, theirs) = socket.socketpair(), socket.socketpair()
    with model, upstream, ours, theirs, HTTPResponse(upstream) as response:
        model.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks)
        response.begin()
        ours.sendall(b"POST /v1/messages HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
        proxy.serve(theirs, lambda _: response, lambda _: Gate())
        answer = ours.recv(4096)
    assert b"A gated." in answer and b"zebra" not in answer
