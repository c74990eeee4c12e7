"""A small agent that speaks the Agent Client Protocol. Its argument is its script, as JSON.

The script has "turns", each a list of steps, and may have "hello", which is added to its answer to `initialize`.
A step is {"say": TEXT}, {"update": {...}}, {"ask": METHOD, "params": {...}}, {"raw": LINE}, {"end": RESPONSE},
{"model": true}, which says what the model answers to the prompt, or {"echo": true}, which says all that it has heard.
"""

import json
import os
import sys
import urllib.error
import urllib.request

script, heard = json.loads(sys.argv[1]), []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    heard.append(json.loads(sys.stdin.readline() or sys.exit()))
    return heard[-1]


def update(**fields):
    send(method="session/update", params={"sessionId": "s1", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def ask_model(prompt):
    body = {"messages": [{"role": "user", "content": prompt[0]["text"]}]}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(body).encode(), headers)
        ) as reply:
            return json.load(reply)["choices"][0]["message"]["content"]
    except urllib.error.HTTPError as error:
        return f"Error: {error}"


def turn(steps, prompt):
    for step in steps:
        if "end" in step:
            return step["end"]
        if "update" in step:
            update(**step["update"])
        elif "ask" in step:
            send(id="q", method=step["ask"], params=step.get("params", {}))
            receive()
        elif "raw" in step:
            print(step["raw"], flush=True)
        elif "model" in step:
            say(ask_model(prompt))
        else:
            say(json.dumps(heard) if "echo" in step else step["say"])
    return {"result": {"stopReason": "end_turn"}}


while message := receive():
    if message["method"] == "initialize":
        send(id=message["id"], result={"protocolVersion": 1, **script.get("hello", {})})
    elif message["method"] == "session/new":
        send(id=message["id"], result={"sessionId": "s1"})
    elif message["method"] == "session/load":
        say("An old reply.")
        update(sessionUpdate="tool_call", toolCallId="old", kind="read", status="completed")
        send(id=message["id"], result=None)
    else:
        send(id=message["id"], **turn(script["turns"].pop(0), message["params"]["prompt"]))
