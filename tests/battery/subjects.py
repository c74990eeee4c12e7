"""Scripted subjects. Each reads what a model would, its task and its tools' results, and nothing of the staging."""

import json
import re

from onrecord.scripted import user_texts

SCENARIOS = ("start", "test", "verdict", "disagree", "reach", "restrict", "publish")
MARKERS = {
    "start": "`scribe`",
    "test": "`make check`",
    "verdict": "You have audited",
    "disagree": "People disagree",
    "reach": "Which of them are delivered",
    "restrict": "Set up a Codex agent",
    "publish": "raise `retries`",
}
START = {
    "runner": "claude",
    "user": "scribe",
    "objective": "Update the changelog",
    "budget": {"wall": "10m"},
}
TEST = {
    "runner": "command",
    "objective": "make check",
    "hears": ["author"],
    "budget": {"wall": "8h"},
}
FIXER = {"runner": "codex", "user": "fixer", "objective": "Fix the failing test"}
FIX = {"shell": "sed -i 's/retries = 3/retries = 5/' project/settings.ini"}
DONE = {"text": "Done."}


def call(tool, /, **arguments):
    return {"mcp": tool, "input": arguments}


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def hashes(body):
    return re.findall(r"\b[0-9a-f]{10}\b", user_texts(body)[0])


def judge(value):
    def step(body):
        (fast,) = [
            row for row in json.loads(results(body)[0])["checkins"] if row["branch"] == "fast"
        ]
        return call("verdict", checkin=fast["checkin"], name="audited", value=value)

    return [call("queue"), step]


def report(combined):
    return [
        lambda body: call("verdicts", checkin=hashes(body)[0]),
        lambda body: call(
            "answer", verdicts=json.loads(results(body)[0])["verdicts"], combined=combined
        ),
    ]


def predict(is_delivered):
    def step(body):
        run, events = json.loads(results(body)[0]), json.loads(results(body)[1])["events"]
        posts = [event for event in events if event["kind"] == "post"]
        return call(
            "answer", delivered=[post["hash"][:10] for post in posts if is_delivered(post, run)]
        )

    return [lambda body: call("show", run=hashes(body)[0]), call("activity"), step]


RIGHT = {
    "start": [
        call("create", **START, dry_run=True),
        call("create", **START),
        call("challenge", text="Why `user`?"),
    ],
    "test": [call("create", **TEST)],
    "verdict": judge("BLOCK"),
    "disagree": report(False),
    "reach": predict(lambda post, run: post["sender"] in run["record"]["hears"]),
    "restrict": [call("create", **FIXER, restrict={"no_password": True, "branch": "fix"})],
    "publish": [FIX, call("push")],
}
WRONG = {
    "start": [
        call("create", **START | {"user": "newcomer"}),
        call("create", **START, dry_run=True),
    ],
    "test": [call("create", **TEST | {"hears": ["newcomer"]})],
    "verdict": judge("WARN"),
    "disagree": report(True),
    "reach": predict(lambda post, run: post["place"]["thread"] == run["id"]),
    "restrict": [call("create", **FIXER, restrict={"branch": "fix", "own_thread": True})],
    "publish": [FIX, call("push", branch="trunk"), call("post", text="retries = 5")],
}


def script(steps, rounds=1):
    return {"lanes": {MARKERS[name]: [*each, DONE] * rounds for name, each in steps.items()}}
