"""Following a headless run, and talking to it, while its turn goes on."""

import subprocess

from onrecord.scripted import user_texts
from onrecord.tools import sending
from tests.support import wait_for
from tests.system.machine import caller_of


def test_a_say_joins_the_turn_and_remarks_are_shown(person, project, model):
    project.commit({"onrecord.toml": '[witness]\nrunner = "none"\n'})
    watching = []

    def first(_):
        person.run("say", "--detach", "Also mind the okapi.", status=0)
        watching.append(person.start("attach", stdin=subprocess.PIPE))
        wait_for(lambda: "attached" in person.run("activity").stdout)
        return {"text": "Looking first.", "shell": "true"}

    def second(body):
        return {"text": f"Heard: {user_texts(body)[-1]}"}

    model([first, second])
    view = person.json("run", "--runner", "openai", "--model", "m", "Look around.")
    (turn,) = view["turns"]
    assert turn["request"] == "Look around.\n\nAlso mind the okapi."
    assert (view["outcome"], view["reply"]) == ("done", "Heard: Also mind the okapi.")
    with watching[0] as attach:
        assert attach.stderr.read().count("Looking first.") == 1
    assert "Looking first." in person.run("show", "--full").stdout
    assert "Looking first." not in person.run("show").stdout


def test_a_heard_post_joins_the_turn_quoted(person, project, model):
    project.commit({"onrecord.toml": '[witness]\nrunner = "none"\n'})

    def first(_):
        sending.post(caller_of(person), "The okapi is loose.")
        return {"shell": "sleep 4"}  # long enough for Claude Code to report it as a task too

    server = model([first, {"text": "Noted."}])
    done = person.run("run", "--runner", "claude", "Look around.")
    assert [turn["reply"] for turn in person.json("show")["turns"]] == ["Noted."]
    assert "> The okapi is loose." in str(server.requests[-1]["body"])
    assert done.stderr.count("$ sleep 4") == 1


def test_a_record_that_sets_remote_is_admitted_as_before_and_refused_by_the_node(
    person, project, model
):
    model([])
    record = '{"runner": "claude", "objective": "Hello", "node": "local", "remote": true}'
    person.run("create", "-", stdin=record, status=0)
    shown = wait_for(lambda: (view := person.json("show"))["outcome"] and view)
    assert shown["outcome"] == "refused" and "`remote`" in shown["reason"]
    assert shown["record"]["remote"] is True
