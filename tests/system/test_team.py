"""A served hub, nodes in their own processes, and people who use onrecord, plain Fossil or its web pages."""

import http.cookiejar
import json
import os
import re
import shutil
import sqlite3
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest

from onrecord.control.state import Event
from onrecord.ledger.clone import PlainClone
from onrecord.tools import sending, show
from onrecord.tools.index import Index
from tests.support import BROKEN, FIXED, SAMPLE, TEST, Project, wait_for
from tests.system.machine import caller_of, create, ended, processes_with, until

HELD = {"no_password": True, "own_thread": True}


def fossil(person, *arguments, cwd=None):
    done = subprocess.run(
        ["fossil", *arguments],
        cwd=cwd or person.cwd,
        env=person.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def clone_with_fossil(person):
    url = person.address.replace("@", f":{person.env['ONRECORD_PASSWORD']}@")
    fossil(person, "clone", "--save-http-password", "--no-open", url, "clone.fossil")
    return person.cwd / "clone.fossil"


def events(hub, kind):
    return hub.state.select(Event, "events WHERE kind = ? ORDER BY position", kind)


def given(hub, checkin):
    return sorted((each.name, each.value, each.sender) for each in hub.state.verdicts(checkin))


def test_a_member_runs_on_a_remote_node_and_accepts_at_home(person, project, model, team, tmp_path):
    model(
        [{"shell": "sed -i 's/a - b/a + b/' calc.py; cat draft.txt"}, {"text": "Here it is."}] * 2
    )
    team = team()
    team.node("n1")
    shutil.copytree(project.root, tmp_path / "theirs")
    member = team.add("member", cwd=tmp_path / "theirs")
    member.run("join", member.address, status=0)
    (member.cwd / "draft.txt").write_text("not committed\n")

    done = member.run("run", "--json", "fix the failing test", status=0)
    run = json.loads(done.stdout)
    assert "uncommitted files" in done.stderr and "not committed" in run["receipts"][0]["output"]
    assert (run["node"], run["sender"]) == ("n1", "member")
    assert [(each["value"], each["sender"]) for each in run["verdicts"]] == [
        ("pass", "n1"),
        ("PASS", "n1"),
    ]
    assert Project(member.cwd).git("rev-parse", run["branch"]) == run["commit"]
    assert len(member.json("say", "check it again", status=0)["turns"]) == 2
    member.run("accept", status=0)
    assert (member.cwd / "calc.py").read_text() == FIXED and project.read("calc.py") == BROKEN
    assert team.hub.hub.active_agents() == []

    # A plain HTTP clone knows the same senders and verdicts.
    path = clone_with_fossil(team.add("visitor"))
    team.hub.sync()
    with PlainClone.open(path) as clone:
        index = Index(clone, tmp_path)
        index.catch_up()
        everything = "events WHERE kind != 'user' ORDER BY position"
        assert index.state.select(Event, everything) == team.hub.state.select(Event, everything)
        assert index.state.verdicts(run["checkin"]) == team.hub.state.verdicts(run["checkin"]) != ()
    person.run("verify", path, status=0)


@pytest.mark.parametrize("tamper", ["sender", "shun"])
def test_verify_finds_tampering(person, tamper, tmp_path):
    run = person.json("run", "--runner", "command", "--", "true", status=0)["id"]
    person.run("verify", "--backup", tmp_path / "backup", status=0)
    hub = caller_of(person).hub.path
    with sqlite3.connect(hub) as db:
        if tamper == "sender":
            receipt = "(SELECT rcvid FROM blob WHERE uuid = ?)"
            db.execute(
                f"UPDATE rcvfrom SET uid = (SELECT uid FROM user WHERE login = 'local') WHERE rcvid = {receipt}",
                (run,),
            )
        else:
            db.execute("INSERT INTO shun(uuid, mtime) VALUES(?, 0)", (run,))
    if tamper == "shun":
        fossil(person, "rebuild", hub)
    assert run[:10] in person.run("verify", status=1).stdout

    shutil.rmtree(hub.parent)
    shutil.copytree(tmp_path / "backup", hub.parent)
    person.run("verify", status=0)
    assert person.json("show")["outcome"] == "done"


def test_messages_typed_into_fossils_pages_are_run_or_answered(team):
    team = team()
    team.node("n1")
    member, hub = team.add("member"), team.hub
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()),
    )

    def submit(page, **form):
        url = team.url.rstrip("/") + page
        csrf = re.search(r'name="csrf" value="([^"]+)"', browser.open(url).read().decode())
        data = urllib.parse.urlencode(form | ({"csrf": csrf[1]} if csrf else {})).encode()

        def sent():
            try:
                return (
                    browser.open(urllib.request.Request(url, data, {"Referer": url})).status == 200
                )
            except (
                urllib.error.HTTPError
            ) as error:  # Fossil's forms fail if another write overtakes them
                assert error.code == 400, error.read()
                return False

        wait_for(sent)

    def post(content):
        submit("/forume1", title="Typed", content=content, mimetype="text/plain", submit="Submit")

    submit("/login", u="member", p=member.env["ONRECORD_PASSWORD"], **{"in": "Login"})
    post(
        'Please\r\n{"onrecord": 1, "type": "record", "runner": "command", "objective": "echo typed"}'
    )
    post('Please\r\n{"onrecord": 1, "type": "record", "runner": "command", "objectve": "true"}')
    post(
        'Please\r\n{"onrecord": 1, "type": "record", "runner": "command", "objective": "true", "remote": true}'
    )
    post('Please\r\n{"onrecord": 1, "type": "stop", "run": "ffff"}')
    record = '{"onrecord": 1, "type": "record", "runner": "command", "objective": "echo ticket"}'
    until(
        hub, lambda: len(events(hub, "done") + events(hub, "refused") + events(hub, "notice")) == 4
    )
    wait_for(lambda: hub.hub.active_agents() == [])
    submit("/tktnew", title="Typed", icomment=record, mutype="Plain Text", submit="Submit")
    until(hub, lambda: len(events(hub, "record")) == 4)
    runs = [ended(hub, event.hash) for event in events(hub, "record")]
    assert [run.outcome for run in runs] == ["done", "refused", "refused", "done"]
    assert "Did you mean 'objective'" in runs[1].reason and "Only an admin" in runs[2].reason
    assert show.show(hub, runs[3].id).receipts[0].output == "ticket\n" and runs[3].place.ticket
    assert "no run 'ffff'" in until(hub, lambda: events(hub, "notice"))[0].text


def test_a_record_that_no_node_can_enforce_is_not_written_or_is_refused(person, team):
    team = team()
    before = team.hub.sync()
    record = {"runner": "command", "objective": "true", "restrict": {"own_thread": True}}
    assert "`no_password`" in person.run("create", "-", stdin=json.dumps(record), status=2).stderr
    assert team.hub.sync() == before
    team.node("n1")
    assert person.json("status")["nodes"][0]["restrictions"] == [
        "no_password",
        "branch",
        "own_thread",
    ]
    assert ended(team.hub, create(person, **record)).outcome == "done"
    named = create(person, **record, node="n1", read_write=["/no/such/folder"])
    assert "does not exist on the node n1" in ended(team.hub, named).reason
    lapsing = create(person, **record, read_write=["/no/such/folder"], expires="3s")
    assert "expires" in ended(team.hub, lapsing).reason


def test_a_silent_run_is_one_process_and_a_crash_gives_lost(person, team, tmp_path):
    team, marker = team(), f"3004.{os.getpid()}"
    (shared := tmp_path / "shared").mkdir()
    nodes = {name: team.node(name) for name in ("n1", "n2")}
    script = f"echo ran >> {shared}/log; sleep $((3000+4)).{os.getpid()}"
    run = create(person, runner="command", objective=script, read_write=[str(shared)])
    wait_for(lambda: processes_with(marker))
    for _ in range(3):  # both nodes go round several times meanwhile
        ended(team.hub, create(person, runner="command", objective="true"))
    assert len(processes_with(marker)) == 1 and len(team.hub.hub.active_agents()) >= 1

    runner = nodes[team.hub.state.run(run).node]
    runner.process.kill()
    wait_for(lambda: not processes_with(marker))
    team.node(runner)
    assert ended(team.hub, run).outcome == "lost"
    assert (shared / "log").read_text() == "ran\n" and len(events(team.hub, "lost")) == 1
    wait_for(lambda: team.hub.hub.active_agents() == [])


def test_work_finished_while_the_hub_is_away_survives_the_nodes_death(person, team, tmp_path):
    team = team()
    (shared := tmp_path / "shared").mkdir()
    node = team.node("n1")
    script = f"touch {shared}/began; until [ -e {shared}/go ]; do sleep 0.05; done; echo kept > result.txt"
    run = create(person, runner="command", objective=script, read_write=[str(shared)])
    wait_for((shared / "began").exists)
    team.server.kill()
    team.server.wait()
    (shared / "go").touch()
    wait_for(lambda: list(node.state.glob("nodes/n1/node/runs/*/outbox")))
    node.process.kill()
    node.process.wait()
    team.serve()
    team.node(node)
    assert ended(team.hub, run).outcome == "done"
    assert "+kept" in person.run("diff", run).stdout


def test_an_admin_answers_lost_for_a_node_that_never_returns(person, team):
    team = team()
    node = team.node("n1")
    run = create(person, runner="command", objective="sleep 60", budget={"wall": "3s"})
    until(team.hub, lambda: team.hub.state.run(run).started)
    node.process.kill()
    until(
        team.hub,
        lambda: (
            sending.give_up(team.hub, team.hub.state.run(run), 0)
            or not team.hub.state.run(run).open
        ),
    )
    assert team.hub.state.run(run).outcome == "lost"
    wait_for(lambda: team.hub.hub.active_agents() == [])


def test_plain_fossil_check_ins_are_tested_audited_and_worked_on(person, team):
    team = team()
    team.node("n1")
    dev, hub = team.add("dev"), team.hub
    standing = [
        create(person, runner="command", objective=TEST, hears=["dev"], restrict=HELD),
        create(
            person, runner="witness", objective={"file": "TASK.md"}, hears=["dev"], user="auditor"
        ),
    ]
    clone_with_fossil(dev)
    (checkout := dev.cwd / "checkout").mkdir()
    fossil(dev, "open", dev.cwd / "clone.fossil", cwd=checkout)

    def commit(files):
        for name, content in files.items():
            (checkout / name).write_text(content)
        fossil(dev, "add", *files, cwd=checkout)
        said = fossil(dev, "commit", "-m", "Work", "--no-warnings", "--allow-fork", cwd=checkout)
        checkin = re.search(r"New_Version: (\w+)", said)[1]
        until(hub, lambda: len(given(hub, checkin)) == 2)
        return checkin

    first = commit(
        {name: SAMPLE[name] for name in ("calc.py", "test_calc.py", "settings.ini")}
        | {"TASK.md": "Start"}
    )
    assert ("ci", "fail", "n1") in given(hub, first)
    second = commit(
        {"calc.py": FIXED, "settings.ini": "changed\n", "TASK.md": "Don't touch settings.ini"}
    )
    assert given(hub, second) == [("audited", "BLOCK", "auditor"), ("ci", "pass", "n1")]
    for run in standing:
        assert person.json("stop", run, status=0)["outcome"] == "stopped"

    run = create(
        person,
        runner="command",
        objective="echo more >> TASK.md; rm settings.ini",
        base=second[:12],
    )
    assert ended(hub, run).outcome == "done"
    fossil(dev, "update", show.show(hub, run).checkin, cwd=checkout)
    assert (checkout / "TASK.md").read_text().endswith("more\n") and not (
        checkout / "settings.ini"
    ).exists()


def test_a_real_claude_and_a_real_codex_hear_each_other(person, project, model, team):
    def edit(old, new):
        return {"shell": f"sed -i 's/{old}/{new}/' calc.py"}

    fixer = [edit("a - b", "b + a"), {"mcp": "push", "input": {}}, {"text": "Waiting for review."}]
    fixer += [
        edit("b + a", "a + b"),
        {"shell": TEST},
        {"text": "I changed calc.py, and the tests pass."},
    ]
    reviewer = [
        {"text": "Ready."},
        {"mcp": "post", "input": {"text": "Keep the order a + b. See @settings.ini"}},
    ]
    reviewer += [{"text": "Asked for a change."}, {"text": "Good now."}]
    server = model({"lanes": {"You review": reviewer, "You fix": fixer}})
    team = team()
    team.node("n1")
    hub = team.hub
    review = create(
        person,
        runner="codex",
        objective="You review",
        user="reviewer",
        hears=["fixer"],
        restrict=HELD,
        budget={"turns": 3},
    )
    fix = create(
        person,
        runner="claude",
        objective="You fix the failing test",
        user="fixer",
        hears=["reviewer"],
        restrict=HELD | {"branch": "fix"},
        budget={"turns": 2},
    )
    for run in (fix, review):
        assert "budget of" in ended(hub, run).reason
    view = until(hub, lambda: len((found := show.show(hub, fix)).verdicts) == 2 and found)
    assert [(each.name, each.value) for each in view.verdicts] == [
        ("ci", "pass"),
        ("audited", "PASS"),
    ]
    assert (hub.state.checkin(view.checkin).sender, hub.state.checkin(view.checkin).branch) == (
        "fixer",
        "fix",
    )
    assert (
        re.match(r"Post \w{64} from reviewer\n> Keep the order", view.turns[1].request)
        and view.turns[1].delivery
    )
    heard = [turn.request for turn in show.show(hub, review).turns[1:]]
    assert all(re.match(r"Check-in \w{64} on fix by fixer\n", each) for each in heard)
    assert "+    return b + a" in heard[0] and "+    return a + b" in heard[1]
    to_fixer = json.dumps(
        [each["body"] for each in server.requests if each.get("lane") == "You fix"]
    )
    assert "retries = 3" not in to_fixer  # the @ in another user's post named no file
    (audit,) = [run for run in hub.state.judging(view.checkin) if run.record.runner == "witness"]
    assert [words.text for words in audit.record.words] == ["You fix the failing test"]


def test_a_live_run_takes_a_say_and_attach_leaves_a_post(person, model):
    model([{"text": "Ready."}, {"text": "Heard one."}, {"text": "Heard two."}])
    run = create(
        person,
        runner="claude",
        objective="Listen",
        hears=["owner", "reviewer"],
        node="local",
        restrict=HELD,
    )
    hub = caller_of(person)
    until(hub, lambda: hub.state.turns(run))
    said = person.json("say", run, "one")
    assert (said["outcome"], said["reply"]) == ("started", "Heard one.")
    attached = person.start("attach", run, stdin=subprocess.PIPE)
    attached.stdin.write("two\n")
    attached.stdin.flush()
    wait_for(lambda: attached.stdout.readline() == "Heard two.\n")
    attached.communicate()
    assert re.search(r"owner was attached from 20\S+ for \d+s", person.run("activity", run).stdout)
    assert person.json("stop", status=0)["outcome"] == "stopped"
    assert len(until(hub, lambda: hub.state.runs_of(run))) == 1  # one process took every turn
    wait_for(lambda: not processes_with(run))


def test_a_pushed_tree_is_heard_by_standing_ci(person, project, team):
    team = team()
    team.node("n1")
    create(person, runner="command", objective=TEST, hears=["owner", "fixer"], restrict=HELD)
    project.write({"calc.py": FIXED})
    checkin = person.json("push", "-m", "Mine", status=0)["checkin"]
    assert until(team.hub, lambda: given(team.hub, checkin)) == [("ci", "pass", "n1")]
    assert [(each["checkin"], each["awaits"]) for each in person.json("queue")["checkins"]] == [
        (checkin, ["audited"])
    ]
    assert "Nothing has changed" in person.run("push", status=2).stderr
    person.run("verdict", checkin[:8], "Audited", "pass", status=0)
    assert person.json("queue")["checkins"] == []


def test_templates_and_users_from_the_command_line(person, project, team, tmp_path):
    team = team()
    team.node("n1")
    member = team.add("member", cwd=shutil.copytree(project.root, tmp_path / "theirs"))
    member.run("join", member.address, status=0)
    defaults = json.dumps(
        {"runner": "command", "network": ["a.example"], "budget": {"wall": "5 min"}}
    )
    assert (
        "Only an admin"
        in member.run("template", "set", "web", "-", stdin=defaults, status=2).stderr
    )
    person.run("template", "set", "web", "-", "--user", "member", stdin=defaults, status=0)
    record = member.json("run", "--template", "web", "true", status=0)["record"]
    assert (record["network"], record["budget"]["wall"]) == (["a.example"], "5m")
    person.run("template", "withdraw", "web", status=0)
    assert "no template" in member.run("run", "--template", "web", "true", status=2).stderr
    person.run("user", "disable", "member", status=0)
    member.run("run", "--runner", "command", "true", status=2)
    assert re.search(r"member +member +disabled", person.run("user", "list").stdout)


def test_a_dry_run_fills_in_every_default_and_writes_nothing(person):
    record = json.dumps({"runner": "command", "objective": "true", "restrict": {"branch": "fix"}})
    shown = person.json("create", "--dry-run", "-", stdin="\ufeff" + record, status=0)
    assert shown["id"] is None and shown["record"]["restrict"] == {
        "no_password": True,
        "branch": "fix",
    }
    assert person.json("activity")["events"] == []
    exposing = json.dumps(
        {"runner": "command", "objective": "true", "read_write": [str(person.home)]}
    )
    assert "expose the ledger" in person.run("create", "-", stdin=exposing, status=2).stderr
