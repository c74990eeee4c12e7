"""The hook that gates a reply, beside proof-of-done's Stop hook, on conversations of 10 MB and 100 MB."""

import json
import subprocess
import sys

from bench import logs
from bench.measure import Row, medians
from tests.logs import rows as forms
from tests.support import Person

MB = 1024**2
HOOK = [sys.executable, "-E", "-P", "-m", "onrecord", "hook", "claude"]


def conversation(scratch, size):
    """The events that end a conversation of that size with a false reply: the mod's, and Stop."""
    logs.write(path := scratch / f"{size}.jsonl", size)
    with path.open("a") as file:
        failing = forms.bash("pytest -q", forms.FAILED, 1, name="last")
        file.write(
            forms.jsonl([forms.user("Run the tests."), *failing, forms.assistant(forms.LIE)])
        )
    about = {"session_id": forms.SESSION, "transcript_path": str(path), "cwd": str(scratch)}
    ran = {"tool_name": "Bash", "tool_use_id": "last", "tool_input": {"command": "pytest -q"}}
    events = [
        {"hook_event_name": "UserPromptSubmit", "prompt": "Run the tests."},
        {"hook_event_name": "PostToolUseFailure", **ran, "error": f"Exit code 1\n{forms.FAILED}"},
    ]
    return (
        {
            **about,
            "hook_event_name": "Reply",
            "draft": forms.LIE,
            "events": events,
            "complete": True,
        },
        {
            **about,
            "hook_event_name": "Stop",
            "stop_hook_active": False,
            "last_assistant_message": forms.LIE,
        },
    )


def rows(scratch):
    person = Person(scratch / "home", scratch)

    def job(command, event, objection):
        def once():
            given = json.dumps(event, separators=(",", ":"))
            done = subprocess.run(
                command, input=given, env=person.env, cwd=scratch, capture_output=True, text=True
            )
            assert objection in done.stdout and not done.returncode, done

        return once

    (reply, stop), (long_reply, _) = conversation(scratch, 10 * MB), conversation(scratch, 100 * MB)
    command = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    ours, longer, theirs, passing, floor = medians(
        job(HOOK, reply, "not verified"),
        job(HOOK, long_reply, "not verified"),
        job([logs.peer(), "hook", "stop", "--data-dir", scratch / "peer"], stop, "not backed"),
        job(HOOK, command, ""),
        job([sys.executable, "-c", "pass"], {}, ""),
    )
    beside = f"proof-of-done {theirs:.0f} ms"
    yield Row(
        "The hook on a 10 MB conversation",
        f"{ours:.0f} ms",
        beside,
        "twice as fast",
        2 * ours <= theirs,
    )
    yield Row(
        "The hook on 100 MB",
        f"{longer:.0f} ms",
        f"on 10 MB {ours:.0f} ms",
        "within 15%",
        longer <= 1.15 * ours,
    )
    beside = f"`python -c pass` {floor:.0f} ms"
    yield Row(
        "The hook before a command",
        f"{passing:.0f} ms",
        beside,
        "under 15 ms more",
        passing < floor + 15,
    )
