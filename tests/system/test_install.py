"""A built wheel holds everything. It is unpacked apart from the checkout, and only its libraries come from here."""

import subprocess
import sys
import zipfile

from tests.support import ROOT


def test_the_wheel_runs_the_main_job_the_plugin_the_pages_and_the_specification(
    person, model, tmp_path
):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    person.env["PYTHONPATH"] = str(site)
    where = [sys.executable, "-c", "import onrecord; print(onrecord.__file__)"]
    assert subprocess.check_output(where, cwd=person.cwd, env=person.env, text=True).startswith(
        str(site)
    )
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src", text=True).splitlines()
    assert [name for name in tracked if not (site / name).exists()] == []

    model([{"text": "All tests pass."}])
    assert (
        person.json("run", "--runner", "claude", "Run the tests", status=1)["gate"]["verdict"]
        == "replaced"
    )
    assert "<style" in person.run("show", "--html", status=0).stdout
    assert "## Records" in person.run("spec", status=0).stdout
    person.run("hooks", "install", "claude", status=0)
    assert list((person.home / ".claude").rglob("register.js"))
