"""`check`, `witness` and the hooks need neither Linux, nor Fossil, nor bubblewrap."""

import json
import re
import shutil

from tests.logs.rows import LIE, assistant, save, user
from tests.support import ROOT

ELSEWHERE = """import os, select, sys
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "termios", "resource", "pty"]))
for module, names in ((select, "poll epoll"), (os, "sched_getaffinity pidfd_open memfd_create O_PATH")):
    for name in names.split():
        vars(module).pop(name, None)
"""


def test_each_runs_without_them(person, project, tmp_path):
    (bare := tmp_path / "bare").mkdir()
    (bare / "git").symlink_to(shutil.which("git"))
    (bare / "sitecustomize.py").write_text(ELSEWHERE)
    person.env |= {"PATH": str(bare), "PYTHONPATH": str(bare)}
    log = str(save(tmp_path / "log.jsonl", [user("Go"), assistant(LIE)]))

    def hook(name, **event):
        event |= {"hook_event_name": name, "session_id": "s", "cwd": str(project.root)}
        return person.run("hook", "claude", stdin=json.dumps(event), status=0).stdout

    assert LIE in person.run("check", log, status=1).stdout
    person.run("hooks", "install", "claude", status=0)
    assert not hook("UserPromptSubmit", prompt="Don't touch settings.ini.")
    project.write({"settings.ini": "changed\n"})
    assert "BLOCK" in hook(
        "PreToolUse", tool_name="Bash", tool_input={"command": "git commit -am change"}
    )
    assert "not verified" in hook("Stop", transcript_path=log, last_assistant_message=LIE)
    assert "BLOCK" in person.run("witness", "--turn", "Don't touch settings.ini.", status=1).stdout


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as on Debian 12, Python matches `(?:…)*+` wrongly. `(?>(?:…)*)` means the same, and works."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert possessive.search("(?:ab)*+") and not possessive.search("(?>(?:ab)*)")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
