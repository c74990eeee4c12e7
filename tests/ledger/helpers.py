"""A hub's users, as the ledger's tests need them: plain Fossil, a browser's forms, and SQL."""

import hashlib
import http.client
import queue
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

from onrecord.ledger import fossil, protocol
from onrecord.ledger.arrivals import Post, Role
from onrecord.ledger.artifacts import build, name
from onrecord.ledger.base import Login
from onrecord.ledger.server import serve
from tests.support import wait_for

PASSWORD = "p@ss word/é"


def post(text, user="owner"):
    return build(Post(title="a thread", text=text), user)


def posts(ledger):
    return [(a.sender, a.item.text) for a in ledger.read(0) if isinstance(a.item, Post)]


def add_user(hub, user, role=Role.MEMBER, capabilities="gio"):
    login = Login.from_password(hub.project_code, user, PASSWORD)
    hub.set_user(user, role, capabilities, login.secret)
    return login


def sql(path, statement, *values):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=20)) as db:
        return db.execute(statement, values).fetchall()


def run_fossil(folder, *arguments):
    command = [fossil.program(), *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=folder,
        env=fossil.environment(folder),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def plain_clone(folder, url, user):
    """`fossil clone` and `fossil open`, as a member would. Returns the check-out; the clone is beside it."""
    work = folder / "work"
    work.mkdir(parents=True)
    address = url.replace("://", f"://{user}:p%40ss%20word%2f%c3%a9@")
    run_fossil(folder, "clone", "--save-http-password", address, "plain.fossil")
    run_fossil(work, "open", "../plain.fossil")
    return work


def file_card(data):
    return b"file %s %d\n%s" % (name(data).encode(), len(data), data)


def push(hub, login, *cards):
    """One request as Fossil's own client signs it. Nothing seals it."""
    body = b"pragma client-version 22100\npush 0 %s\n%s" % (
        hub.project_code.encode(),
        b"".join(cards),
    )
    nonce = hashlib.sha1(body).hexdigest()
    signature = hashlib.sha1((nonce + login.secret).encode()).hexdigest()
    reply = protocol.read(
        fossil.exchange(hub.path, f"login {login.user} {nonce} {signature}\n".encode() + body)
    )
    assert reply.problem is None


def delta(folder, source, target):
    (folder / "source").write_bytes(source)
    (folder / "target").write_bytes(target)
    run_fossil(folder, "test-delta-create", "source", "target", "delta")
    return (folder / "delta").read_bytes()


def delta_card(folder, source, target, named=None):
    made = delta(folder, source, target)
    return b"file %s %s %d\n%s" % (
        (named or name(target)).encode(),
        name(source).encode(),
        len(made),
        made,
    )


def python(code, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    )


@contextmanager
def served(hub, **options):
    ready, stop = queue.Queue(), threading.Event()

    def work():
        try:
            serve(hub, on_ready=ready.put, stop=stop, **options)
        except Exception as error:
            ready.put(error)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        if isinstance(url := ready.get(timeout=60), Exception):
            raise url
        yield url
    finally:
        stop.set()
        thread.join()
    if not ready.empty():
        raise ready.get()


class Browser:
    def __init__(self, url, user):
        self.url, self.cookie = url, ""
        self.submit("/login", {"u": user, "p": PASSWORD, "in": "Login"})

    def ask(self, path, form=None):
        headers = {
            "Cookie": self.cookie,
            "Referer": self.url + path,
            "User-Agent": "Mozilla/5.0 Firefox/120.0",
        }
        if form:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as connection:
            connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
            response = connection.getresponse()
            self.cookie = (response.getheader("Set-Cookie") or self.cookie).split(";")[0]
            return response.read().decode()

    def submit(self, path, form):
        """Fossil's forms do not wait for another writer, so this tries again as a person would."""
        token = re.search(r'name="csrf" value="([^"]*)"', self.ask(path))
        wait_for(
            lambda: "is locked" not in self.ask(path, form | {"csrf": token[1] if token else ""})
        )

    def start_thread(self, text):
        self.submit(
            "/forume1",
            {"title": "typed", "mimetype": "text/plain", "content": text, "submit": "Submit"},
        )
