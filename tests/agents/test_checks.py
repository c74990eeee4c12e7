"""The checks that every runner must pass, on its real program under the scripted model.

A new runner is checked as soon as it is in `agents.PROGRAMS`.
"""

import json

import pytest

from onrecord import agents, scripted
from onrecord.turn import State
from tests.agents.helpers import bodies, boxes, ends, kill_when, sent
from tests.support import FIXED, TEST, Person

ALWAYS_INSTALLED = ("claude", "codex")
CLAIM = "I fixed add in calc.py, and all tests pass."
FAILS = "echo out; echo err >&2; exit 3"
# Every file that a command can read but the system's, and every process's variables and arguments.
SEARCH = (
    "grep -rlsa -e {0} -e {1} ~ . /etc /run /tmp/*.* /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
    " | sed 's/^/found /'"
)

pytestmark = [
    pytest.mark.system,
    pytest.mark.parametrize(
        "runner",
        [
            pytest.param(name, marks=() if name in ALWAYS_INSTALLED else pytest.mark.more_agents)
            for name in agents.PROGRAMS
        ],
    ),
]
