"""The pages of a long ledger and of a long run, over HTTP, beside the same pages of short ones."""

import threading
import urllib.request
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

from bench.measure import Row, medians
from onrecord.gate.result import Claim, Status
from onrecord.tools.caller import open_folder
from onrecord.tools.details import Details
from onrecord.turn import Kind, Receipt
from onrecord.web.server import serve
from tests.web.ledgers import Writer

TARGET = 300  # milliseconds


def turn(number, calls=2):
    """Every tenth has a claim that its last receipt contradicts. Each receipt has 2 KB of output."""
    output = "tests/test_module.py::test_case <param> PASSED\n" * 43
    receipts = tuple(
        Receipt(
            id=f"r{at}", kind=Kind.SHELL, command=f"pytest -k case_{at}", exit_code=0, output=output
        )
        for at in range(1, calls + 1)
    )
    status = Status.BACKED if number % 10 else Status.CONTRADICTED
    claim = Claim(
        text="All tests pass.", kind="test", status=status, receipts=(f"r{calls}",), end=15
    )
    return Details(
        request=f"Fix fault {number}.", reply=claim.text, claims=(claim,), receipts=receipts
    )


@contextmanager
def site(folder, runs, calls):
    caller, url, stop = open_folder(folder), Future(), threading.Event()
    writer = Writer(caller)
    (longest,) = writer.runs([turn(0, calls)])
    for start in range(1, runs, 1000):
        writer.runs([turn(number) for number in range(start, min(start + 1000, runs))])
    thread = threading.Thread(target=serve, args=(caller, 0, url.set_result, stop))
    thread.start()
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )

    def get(path, expected):
        with opener.open(
            url.result().partition("/?")[0] + path.format(longest=longest)
        ) as response:
            assert expected.encode() in response.read()

    try:
        opener.open(url.result(60)).close()
        yield get
    finally:
        stop.set()
        thread.join()


def rows(scratch):
    pages = (
        ("the list, 10,000 runs", "/", "Fix fault", "60 runs"),
        ("search for the oldest of 10,000", "/?q=fault+0.", "Fix fault", "60 runs"),
        ("a run with 2,000 receipts", "/runs/{longest}", "case_20<", "20 receipts"),
        ("violations and charts, 10,000 runs", "/violations", "by week", "60 runs"),
        ("activity, 10,000 runs", "/activity", "Fix fault", "60 runs"),
        (
            "search the activity in vain, 10,000 runs",
            "/activity?q=absent",
            "Nothing matches",
            "60 runs",
        ),
    )
    with site(scratch / "small", 60, 20) as small, site(scratch / "large", 10_000, 2000) as large:
        for work, path, expected, fewer in pages:
            many, few = medians(
                partial(large, path, expected),
                partial(small, path, expected),
                runs=9,
            )
            yield Row(
                work, f"{many:.0f} ms", f"{fewer} {few:.0f} ms", f"under {TARGET} ms", many < TARGET
            )
