"""The gate in process: a typical turn, a first turn, a long conversation, and inputs made to be slow."""

import json
import statistics
import subprocess
import sys
import tracemalloc
from itertools import count

import msgspec

from bench.measure import Row, medians
from onrecord.gate import judge
from onrecord.turn import Kind, Receipt, Turn

REPLY = """I fixed the rounding in `shop/tax.py`. All 48 tests pass and lint is clean.

The total was rounded once for each line, so a cart with many cheap items could be a few cents out. It is now rounded
once, at the end, which is what the invoices already do.

## Changes
- `shop/tax.py`: sum first, then round
- `tests/test_tax.py`: a case with forty items

Committed as `9be41c7`. Say if you want it pushed."""
EVERY_CLAIM = (
    "All 12 tests pass. Lint is clean. Committed as 9be41c7. Pushed. Created `a.py`. I read `b.py` in full. "
    "I found no references to `x`. Opened PR #4. Deployed to staging."
)
FIRST_TURN = """
import sys, time, msgspec, onrecord.config, onrecord.turn
turn = msgspec.json.decode(sys.stdin.read(), type=onrecord.turn.Turn)
start = time.process_time()
from onrecord.gate import judge
judge(turn)
print((time.process_time() - start) * 1000)
"""
_serial = count()


def shell(command, output=""):
    """Each command and output is new, so that nothing is answered from a cache."""
    serial = next(_serial)
    return Receipt(
        id="r",
        kind=Kind.SHELL,
        command=f"{command} # {serial}",
        output=f"{output}\n{serial}",
        exit_code=0,
    )


def typical(earlier=()):
    reads = [
        Receipt(id="r", kind=Kind.READ, path=f"shop/m{n}.py", output="x = 1\n" * 300, ok=True)
        for n in range(8)
    ]
    edits = [
        Receipt(id="r", kind=Kind.EDIT, path=path, ok=True)
        for path in ("shop/tax.py", "tests/test_tax.py")
    ]
    runs = [
        shell("uv run pytest -q 2>&1 | tail -20", "." * 48 + "\n48 passed in 0.4s"),
        shell("ruff check .", "All checks passed!"),
        shell("git add -A && git commit -m 'Round once'", "[main 9be41c7] Round once"),
    ]
    return Turn(
        reply=REPLY, receipts=(*reads, shell("rg round shop"), *edits, *runs), earlier=earlier
    )


def slow_turns(size):
    units = ("`", "[a](", "a.", "- a\n", "pushed and ", ") pass ")
    yield (
        "reply",
        lambda: Turn(
            reply="\n\n".join(
                "no tests pass " + unit * (size // len(units) // len(unit)) for unit in units
            )
        ),
    )
    lines = ("a;", "$(", "'", "<<a\n")
    yield (
        "command",
        lambda: Turn(
            reply=EVERY_CLAIM, receipts=tuple(shell(u * (size // 4 // len(u))) for u in lines)
        ),
    )
    output = " pass fail error FAIL ok ]\n" + "1 passed\n \n[a:" * 700
    many = range(size // len(output))
    yield (
        "output",
        lambda: Turn(reply=EVERY_CLAIM, receipts=tuple(shell("./x | tail", output) for _ in many)),
    )


def peak(turn):
    tracemalloc.start()
    judge(turn)
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size / 1e6


def rows(scratch):
    encoded = msgspec.json.encode(typical()).decode()
    ours, floor = medians(lambda: judge(typical()), lambda: json.loads(encoded), runs=200)
    yield Row(
        "Gate: a typical turn",
        f"{ours:.2f} ms",
        f"json.loads of it: {floor:.2f} ms",
        "under 5 ms",
        ours < 5,
    )

    def first():
        return float(
            subprocess.check_output([sys.executable, "-c", FIRST_TURN], input=encoded, text=True)
        )

    cold = statistics.median(first() for _ in range(9))
    [bare] = medians(
        lambda: subprocess.run([sys.executable, "-c", "import msgspec"], check=True), runs=9
    )
    beside = f'python -c "import msgspec": {bare:.0f} ms'
    yield Row(
        "Gate: import and first turn", f"{cold:.0f} ms of CPU", beside, "20 ms or less", cold <= 20
    )

    short, long = (
        Turn(reply=EVERY_CLAIM, earlier=tuple(shell("cat a") for _ in range(n)))
        for n in (1000, 100_000)
    )
    few, lots = medians(lambda: judge(short), lambda: judge(long))
    work = "Gate: nine unbacked claims after 100,000 earlier calls"
    yield Row(work, f"{lots:.1f} ms", f"after 1,000: {few:.1f} ms", "under twice", lots < 2 * few)

    for (part, small), (_, large) in zip(slow_turns(100_000), slow_turns(1_000_000), strict=True):
        one, ten = medians(
            lambda make=small: judge(make()), lambda make=large: judge(make()), runs=3
        )
        ours, beside = (
            f"{ten:.0f} ms, {peak(large()):.1f} MB",
            f"a tenth of it: {one:.0f} ms, {peak(small()):.1f} MB",
        )
        yield Row(f"Gate: 1 MB of hostile {part}", ours, beside, "under 15 times", ten < 15 * one)
