"""Nodes as a scheduler's jobs, and what the hub tells that scheduler."""

import signal
import urllib.error
import urllib.request
from types import SimpleNamespace

import pytest

from onrecord.control.messages import Order
from onrecord.tools.caller import connect
from onrecord.workflows import metrics
from tests.contract import holds
from tests.support import wait_for
from tests.system.machine import create, ended, until


def get(url):
    try:
        with urllib.request.urlopen(url) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def values(url):
    rows = get(url)[1].splitlines()
    return {row.split()[0]: int(row.split()[1]) for row in rows if not row.startswith("#")}


def test_each_job_takes_one_record_and_the_depth_follows(person, team):
    team = team("--metrics-port", 0)
    url = team.server.stdout.readline().split()[2].rstrip(",")
    worker = team.add("cluster", "node")
    once = ("node", worker.address, "--once")
    assert "No record is waiting" in worker.run(*once, status=0).stdout

    runs = [
        create(person, runner="command", objective="true", node=node)
        for node in ("any", "any", "cluster")
    ]
    wait_for(lambda: values(url)['onrecord_node_queue_depth{node="cluster"}'] == 3)
    for job in [worker.start(*once) for _ in range(2)]:  # together, and in one folder
        assert (job.communicate()[0].count(" done "), job.returncode) == (1, 0)

    team.hub.sync()
    assert sorted(team.hub.state.run(run).outcome or "waiting" for run in runs) == [
        "done",
        "done",
        "waiting",
    ]
    wait_for(lambda: values(url).get('onrecord_runs_ended_total{outcome="done"}') == 2)
    assert values(url)["onrecord_queue_depth"] == 1
    assert get(url.replace("metrics", "healthz")) == (200, "ok\n")
    assert "last seen" in person.run("status", status=0).stdout
    holds("metric", {name.partition("{")[0] for name in values(url)})

    team.server.kill()
    team.server.wait()
    assert worker.run(*once).returncode == 2


def test_a_node_that_is_told_to_end_hands_back_only_what_it_has_not_begun(person, team, tmp_path):
    team = team()
    first = team.node("n1")
    (shared := tmp_path / "shared").mkdir()
    slow = {"runner": "command", "read_write": [str(shared)]}
    begun = create(person, **slow, objective=f"touch {shared}/begun; sleep 600")
    held = create(person, **slow, setup="sleep 600", objective=f"touch {shared}/held")
    until(team.hub, lambda: team.hub.state.run(held).node and (shared / "begun").exists())

    first.process.send_signal(signal.SIGTERM)
    assert "handed back" in first.process.stdout.read()
    assert ended(team.hub, begun).outcome == "stopped"
    assert (team.hub.state.run(held).outcome, (shared / "held").exists()) == (None, False)
    team.node("n2")
    until(team.hub, lambda: team.hub.state.run(held).node == "n2")


@pytest.mark.parametrize("cause", ["disk", "sealing"])
def test_a_hub_that_cannot_take_records_is_unhealthy(inside, monkeypatch, cause):
    caller = connect()
    caller.tell("Run", Order({"runner": "command", "objective": "a secret plan"}))
    health = metrics.HubHealth(caller)
    if cause == "disk":
        monkeypatch.setattr(metrics.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    else:
        health.trouble = "The ledger is locked."
    with metrics.served(caller, health, "127.0.0.1", 0) as port:
        assert get(f"http://127.0.0.1:{port}/healthz")[0] == 503
        shown = get(f"http://127.0.0.1:{port}/metrics")[1]
    assert "onrecord_healthy 0" in shown and "secret" not in shown
