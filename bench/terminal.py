"""`onrecord claude` and `onrecord codex` beside the plain programs: the first prompt, and the echo of a key."""

import os
import statistics
import time

from bench.measure import Row
from onrecord import scripted
from tests.hooks.programs import CLAUDE, set_up_claude, set_up_codex
from tests.support import ONRECORD, Person, Project
from tests.terminal.window import LEAVE, READY, Window

PLAIN = {"claude": CLAUDE, "codex": ["codex", "--no-daemon"]}

ROUNDS, KEYS = 7, 20
KEY = "§"  # in no escape sequence
PAUSE = 0.15  # seconds between keys, or they are taken for a paste


def rows(scratch):
    project = Project.sample(scratch / "project")
    person = Person(scratch / "home", project.root)
    with scripted.serve([], key=Person.KEY) as model:
        person.use_model(model.url)
        set_up_claude(person)
        set_up_codex(person, model.url)
        for runner, plain in PLAIN.items():
            yield from compare(person, runner, plain)
        model.shutdown()


def compare(person, runner, plain):
    commands = ([*ONRECORD, runner], plain)
    # They take turns, so a busy machine slows both alike. The first round warms up.
    rounds = [[sitting(person, runner, each) for each in commands] for _ in range(ROUNDS + 1)][1:]
    for work, column, allowed in (("to the first prompt", 0, 1000), ("to echo a key", 1, 5)):
        ours, theirs = (statistics.median(pair[side][column] for pair in rounds) for side in (0, 1))
        digits = column
        yield Row(
            f"`onrecord {runner}`, {work}",
            f"{ours:,.{digits}f} ms",
            f"`{runner}` {theirs:,.{digits}f} ms",
            f"at most {allowed:,} ms more",
            ours - theirs <= allowed,
        )


def sitting(person, runner, command):
    """Milliseconds to the first prompt, and the median to echo a key."""
    start = time.perf_counter()
    with Window(person, *command) as window:
        window.wait_for(READY[runner])
        prompt = time.perf_counter() - start
        rest(window, 1)
        echoes = [echo(window) for _ in range(KEYS)]
        window.press("\x15")
        window.enter(LEAVE[runner])
        window.wait_for_exit()
    return prompt * 1000, statistics.median(echoes) * 1000


def echo(window):
    start, shown = time.perf_counter(), b""
    window.press(KEY)
    while KEY.encode() not in shown:
        shown += os.read(window.keys, 65536)
    taken = time.perf_counter() - start
    rest(window, PAUSE)
    return taken


def rest(window, seconds):
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        window.read(left)
