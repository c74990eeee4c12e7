"""What a user meets on the first day, from the command line. The model is scripted."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from onrecord.hooks import install, proof
from onrecord.workflows import doctor
from tests.agents.helpers import bodies
from tests.support import FIXED


@pytest.mark.parametrize("runner", ["claude", "codex", "openai"])
def test_a_live_check_says_where_it_goes_before_its_one_request(inside, model, runner):
    server, said = model([{"text": "ready"}]), []

    def announce(words):
        said.append((words, len(server.requests)))

    check = doctor.try_live(runner, None, sign_in=False, announce=announce)
    assert check.health == "ok" and server.url in check.detail and len(bodies(server)) == 1
    ((words, sent_before),) = said
    assert server.url in words and not sent_before


def test_a_live_check_explains_a_failure_and_sends_nothing_by_another_route(
    inside, model, monkeypatch
):
    server = model([])
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    check = doctor.try_live("claude", None, sign_in=False, announce=print)
    assert check.health == "fail" and "Check ANTHROPIC_API_KEY" in check.detail
    server.requests.clear()
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    check = doctor.try_live("claude", None, sign_in=False, announce=print)
    assert check.health == "fail" and "Bedrock" in check.detail and not server.requests


def test_a_run_names_its_endpoint_starts_small_and_shows_the_runners_notices(person, model):
    server = model([{"status": 400, "message": "m does not support tools"}, {"text": "Hello."}])
    done = person.run("run", "--runner", "openai", "Say hello.", status=0)
    assert f"Model: {server.url}, with OPENAI_API_KEY." in done.stderr
    assert "refused native tools" in done.stdout
    assert len(json.dumps(bodies(server)[0])) < 4000


def test_every_result_in_sarif_has_a_place(person, project):
    project.commit({"calc.py": FIXED})
    project.write({"calc.py": "def add(a, b):\n    return 0\n"})
    project.git("add", "-A")
    (result,) = json.loads(person.run("guard", "--sarif", status=1).stdout)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "calc.py"


def test_under_pre_commit_the_tests_get_the_users_python(person, project, tmp_path):
    """As pre-commit does it: onrecord in a venv named py_env-*, which is first on PATH and has no pytest."""
    venv.create(own := tmp_path / "py_env-python3", symlinks=True)
    project.commit({"onrecord.toml": 'test = "python3 -m pytest -q"\n'})
    project.write({"calc.py": FIXED})
    project.git("add", "-A")
    env = person.env | {"PRE_COMMIT": "1", "VIRTUAL_ENV": str(own)}
    env["PATH"] = f"{own}/bin:{env['PATH']}"
    packages = next(Path(sys.prefix).glob("lib/*/site-packages"))
    start = f"import site; site.addsitedir({str(packages)!r}); from onrecord import cli; cli.main()"
    command = [own / "bin/python", "-c", start, "guard"]
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "No module" not in done.stdout, done.stdout + done.stderr


def test_scripted_trials_stay_away_from_a_companys_gateway(inside, model):
    gateway = model([])
    (managed := inside.home / "etc/claude-code").mkdir(parents=True)
    policy = {"env": {"ANTHROPIC_BASE_URL": gateway.url}}
    (managed / "managed-settings.json").write_text(json.dumps(policy))
    assert "was replaced" in doctor._run("claude")
    install.install("claude")
    assert "Managed settings" in proof.prove("claude").detail
    assert not gateway.requests and not gateway.witnessed
