"""What `accept` heeds, and what it does to a tree, when things do not go by the book."""

import json
import os
import signal
import subprocess

from tests.support import FIXED, ONRECORD, TEST, wait_for
from tests.system.machine import caller_of, create, ended, processes_with
from tests.system.test_run import command, values


def test_two_accepts_at_once_apply_once_and_an_undone_one_can_be_repeated(person, project):
    project.git("branch", "onrecord")  # which leaves git no room for onrecord/RUN
    run = command(person, "echo '# more' >> calc.py", status=0)
    assert project.git("rev-parse", run["branch"]) == run["commit"]
    both = [person.start("accept") for _ in range(2)]
    assert sorted((each.communicate(), each.returncode)[1] for each in both) == [0, 2]
    project.git("checkout", "calc.py")
    person.run("accept", status=0)
    assert project.read("calc.py").count("# more") == 1
    person.run("say", "sed -i '$d' calc.py", status=0)
    person.run("accept", status=0)
    assert project.git("status", "--porcelain") == ""


def test_removing_the_test_script_is_a_failure_that_no_older_failure_excuses(person, project):
    project.commit({"check.sh": "#!/bin/sh\n"})
    (project.root / "check.sh").chmod(0o755)
    run = command(person, "rm check.sh", "--test", "./check.sh", status=1)
    assert values(run)["ci"] == "fail"
    lint = create(person, runner="command", objective="false", judges=run["checkin"])
    assert ended(caller_of(person), lint).outcome == "failed"
    assert "the base did not" in person.run("accept", run["id"], status=1).stderr


def test_interrupted_tests_are_no_pass_and_accept_runs_them_anew(person, project, tmp_path):
    project.commit({"calc.py": FIXED})
    marker = f"3004.{os.getpid()}"
    # Dependency folders are in no commit, so removing this one makes the same tests quick.
    project.write({".gitignore": "node_modules/\n", "node_modules/slow": ""})
    tests = f"test -e node_modules/slow && sleep $((3000+4)).{os.getpid()}; {TEST}"
    process = person.start(
        "run", "--runner", "command", "--json", "--test", tests, "--", "echo x > new.txt"
    )
    wait_for(lambda: processes_with(marker))
    process.send_signal(signal.SIGTERM)
    run = json.loads(process.communicate()[0])
    assert (process.returncode, run["outcome"], run["awaits"]) == (1, "done", ["ci", "audited"])
    project.write({"node_modules/slow": None})
    assert values(person.json("accept", status=0))["ci"] == "pass"


def test_stop_ends_the_tests_of_a_run_that_has_ended(person):
    marker = f"3005.{os.getpid()}"
    tests = f"sleep $((3000+5)).{os.getpid()}"
    person.run(
        "run",
        "--runner",
        "command",
        "--detach",
        "--test",
        tests,
        "--",
        "echo x > new.txt",
        status=0,
    )
    wait_for(lambda: processes_with(marker))
    person.run("stop", status=0)
    wait_for(lambda: not processes_with(marker))
    assert "already ended" in person.run("stop", status=2).stderr


def test_a_lost_turns_words_still_bind_its_follow_up(person, project, model):
    marker = f"3006.{os.getpid()}"
    steps = [
        {"shell": f"sleep $((3000+6)).{os.getpid()}"},
        {"shell": "sed -i s/3/9/ settings.ini"},
        {"text": "Here."},
    ]
    server = model(steps)
    process = person.start(
        "run", "--runner", "openai", "--model", "m", "--test", "", "don't touch settings.ini"
    )
    wait_for(lambda: processes_with(marker))
    process.kill()
    process.communicate()
    run = person.json("say", "go on", status=1)
    assert [(each["turn"], each["file"]) for each in run["witness"]["findings"]] == [
        (1, "settings.ini")
    ]
    assert "cut short" in json.dumps(server.requests[-1]["body"])


def test_a_closed_pipe_and_a_hang_up_under_nohup_end_nothing(person):
    marker = f"1.0{os.getpid()}"
    arguments = [
        "nohup",
        *ONRECORD,
        "run",
        "--runner",
        "command",
        "--",
        f"sleep $((0+1)).0{os.getpid()}",
    ]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(arguments, cwd=person.cwd, env=person.env, **pipes)
    process.stdout.close()
    wait_for(lambda: processes_with(marker) or process.poll() is not None)
    process.send_signal(signal.SIGHUP)
    assert (process.wait(), person.json("show")["outcome"]) == (0, "done")


def test_a_witness_whose_model_is_silent_can_be_interrupted(person, project, model):
    server = model(
        {
            "steps": [{"shell": "touch new.py"}, {"text": "Here."}],
            "witness": [{"text": "{}", "delay": 100}],
        }
    )
    arguments = ("run", "--runner", "openai", "--model", "m", "--test", "", "--json", "tidy up")
    project.commit({"onrecord.toml": '[witness]\nrunner = "opnai"\n'})
    assert "Did you mean 'openai'" in person.run(*arguments, status=2).stderr
    project.commit({"onrecord.toml": '[witness]\nrunner = "openai"\nmodel = "judge"\n'})
    process = person.start(*arguments)
    wait_for(lambda: any(each.get("body", {}).get("model") == "judge" for each in server.witnessed))
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=60)[0])["awaits"] == ["audited"]
