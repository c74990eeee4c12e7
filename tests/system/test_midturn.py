"""Following a headless run, and talking to it, while its turn goes on."""

import subprocess

from onrecord.scripted import user_texts
from tests.support import wait_for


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


def test_a_record_that_sets_remote_is_admitted_as_before_and_refused_by_the_node(
    person, project, model
):
    model([])
    record = '{"runner": "claude", "objective": "Hello", "node": "local", "remote": true}'
    person.run("create", "-", stdin=record, status=0)
    shown = wait_for(lambda: (view := person.json("show"))["outcome"] and view)
    assert shown["outcome"] == "refused" and "`remote`" in shown["reason"]
    assert shown["record"]["remote"] is True
