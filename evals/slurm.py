"""Records as jobs of a real Slurm, on this machine's loopback: python -m evals.slurm [--records 20]

It needs root, and Debian's slurmctld, slurmd, slurm-client and munge. It prints its counts as JSON, and exits 1 unless
each record ran once and each job completed.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.support import ROOT, Person, Project, wait_for
from tests.system.machine import Team, create, ended

SETTINGS = """ClusterName=trial
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def start_slurm(stack, folder):
    (folder / "slurm.conf").write_text(
        SETTINGS.format(host=socket.gethostname().split(".")[0], folder=folder)
    )
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    (folder / "munge.key").write_bytes(os.urandom(64))
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    munge = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
    for command in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
        daemon = stack.enter_context(subprocess.Popen(command, stdout=sys.stderr))
        stack.callback(daemon.terminate)
        wait_for((folder / "munge.socket").exists)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20)
    count = parser.parse_args().records
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="onrecord-slurm-")))
        start_slurm(stack, folder)
        owner = Person(folder / "owner", Project.sample(folder / "project").root)
        team = Team(owner, folder)
        stack.callback(team.close)
        worker = team.add("cluster", "node")
        worker.run("node", worker.address, "--once", status=0)  # says what its nodes can do
        (shared := folder / "shared").mkdir()
        record = {"runner": "command", "read_write": [str(shared)]}
        runs = [
            create(owner, **record, objective=f"echo {number} >> {shared}/ran")
            for number in range(count)
        ]
        submit = [
            "sbatch",
            "--wait",
            f"--array=1-{count}",
            ROOT / "examples/slurm-node.sh",
            worker.address,
        ]
        env = worker.env | {name: os.environ[name] for name in ("SLURM_CONF", "PATH")}
        subprocess.run(submit, cwd=folder, env=env, stdout=sys.stderr, check=True)
        counts = {
            "outcomes": Counter(ended(team.hub, run).outcome for run in runs),
            "times run": Counter(Counter((shared / "ran").read_text().split()).values()),
            "jobs completed": (folder / "jobs").read_text().count("JobState=COMPLETED"),
        }
    print(json.dumps(counts))
    sys.exit(
        counts != {"outcomes": {"done": count}, "times run": {1: count}, "jobs completed": count}
    )


if __name__ == "__main__":
    main()
