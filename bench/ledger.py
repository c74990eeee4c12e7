"""The ledger's costs beside Fossil's own, and at 100,000 messages beside 100."""

import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager

from bench.measure import Row, medians
from onrecord.ledger import fossil, protocol
from onrecord.ledger.arrivals import Post, Role
from onrecord.ledger.artifacts import build, name
from onrecord.ledger.base import Login
from onrecord.ledger.clone import Clone
from onrecord.ledger.hub import Hub
from onrecord.ledger.repository import Repository
from onrecord.ledger.server import serve

MANY = 100_000


def message():
    return build(Post(title="a record", text="x" * 400), "owner")


def bare_push(hub, count=1):
    request = protocol.push(
        hub.login, hub.project_code, [(name(m), m) for m in (message() for _ in range(count))]
    )
    assert protocol.read(fossil.exchange(hub.path, request)).problem is None


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def idle_share(ledger, period=5):
    """Percent of a core that a polling loop takes."""
    start, used = time.perf_counter(), time.thread_time()
    while time.perf_counter() < start + period:
        ledger.refresh()
        ledger.head()
        time.sleep(ledger.poll_seconds)
    return (time.thread_time() - used) / period * 100


@contextmanager
def served(hub):
    hub.set_user(
        "node", Role.NODE, "gio", Login.from_password(hub.project_code, "node", "password").secret
    )
    url, stop = Future(), threading.Event()
    thread = threading.Thread(
        target=serve, args=[hub], kwargs={"on_ready": url.set_result, "stop": stop}
    )
    thread.start()
    try:
        yield url.result(60)
    finally:
        stop.set()
        thread.join()


def local_rows(scratch, small, large):
    names = (scratch / f"new-{number}" for number in range(1000))
    init = [fossil.program(), "init"]
    ours, floor = medians(
        lambda: Hub.open(next(names), "owner").close(),
        lambda: subprocess.run(
            [*init, next(names)], env=fossil.environment(scratch), capture_output=True, check=True
        ),
    )
    yield Row(
        "make a hub",
        f"{ours:.0f} ms",
        f"fossil init {floor:.0f} ms",
        "at most 3 times",
        ours < 3 * floor,
    )

    bare = Hub.open(scratch / "bare", "owner")
    few, many, floor = medians(
        lambda: small.send(message()), lambda: large.send(message()), lambda: bare_push(bare)
    )
    yield Row(
        "send and seal",
        f"{few:.1f} ms",
        f"unsealed push {floor:.1f} ms",
        "at most twice",
        few < 2 * floor,
    )
    yield Row(
        "the same at 100,000",
        f"{many:.1f} ms",
        f"at 100 {few:.1f} ms",
        "at most twice",
        many < 2 * few,
    )

    def latest(hub):
        with Hub.open(hub.folder, "owner") as opened:
            opened.refresh()
            assert len(list(opened.read(opened.head() - 10))) == 10

    few, many = medians(lambda: latest(small), lambda: latest(large))
    yield Row(
        "open and read 10 of 100,000",
        f"{many:.1f} ms",
        f"of 100 {few:.1f} ms",
        "at most twice",
        many < 2 * few,
    )


def rows(scratch):
    small, large = Hub.open(scratch / "small", "owner"), Hub.open(scratch / "large", "owner")
    small.send(*(message() for _ in range(100)))
    with closing(Repository(large.path)) as repository:
        repository.expect(MANY)
    push, seal = seconds(lambda: bare_push(large, MANY)), seconds(large.refresh)
    yield Row(
        "seal 100,000 posts", f"{seal:.1f} s", f"their push {push:.1f} s", "no slower", seal < push
    )
    check = seconds(large.verify)
    yield Row(
        "verify 100,000 posts",
        f"{check:.1f} s",
        f"their push {push:.1f} s",
        "no slower",
        check < push,
    )
    yield from local_rows(scratch, small, large)
    share = idle_share(large)
    yield Row("idle on the hub, 100,000", f"{share:.2f}% of a core", "", "under 1%", share < 1)

    with served(large) as url:
        join = seconds(lambda: Clone.join(scratch / "clone", url, "node", "password"))
        yield Row(
            "join, 100,000",
            f"{join:.1f} s",
            f"their push {push:.1f} s",
            "at most twice",
            join < 2 * push,
        )
        clone = Clone.open(scratch / "clone")
        share = idle_share(clone)
        yield Row("idle on a clone, 100,000", f"{share:.2f}% of a core", "", "under 1%", share < 1)
        (send,) = medians(lambda: clone.send(message()))
        yield Row("send from a clone, 100,000", f"{send:.0f} ms", "", "under 250 ms", send < 250)
        push = seconds(lambda: large.send(*(message() for _ in range(20_000))))
        fetch = seconds(clone.refresh)
        yield Row(
            "catch up 20,000",
            f"{fetch:.1f} s",
            f"their send {push:.1f} s",
            "at most twice",
            fetch < 2 * push,
        )
