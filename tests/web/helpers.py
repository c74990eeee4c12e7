import http.client
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from urllib.parse import urlencode, urlsplit

from onrecord.gate.result import Claim, Status
from onrecord.tools.details import Details
from onrecord.turn import Kind, Receipt
from onrecord.web.server import serve
from onrecord.witness.report import Finding, Report, WitnessVerdict

PASSED = Report(verdict=WitnessVerdict.PASS, summary="Compared 1 part of the request.")


def markup(label):
    """Text that would act in HTML, in an attribute or in Markdown. It is also a legal file name."""
    return f"\"'><blink onclick=x>{label}&amp; `` [a](b) @all | **{label}**"


def turn(request="Fix add.", status=Status.BACKED, kind="test"):
    claim = Claim(text="All tests pass.", kind=kind, status=status, receipts=("r1",), end=15)
    receipt = Receipt(
        id="r1", kind=Kind.SHELL, command="pytest", exit_code=int(status.unbacked), output="summary"
    )
    reply, draft = ("Not verified.", claim.text) if status.unbacked else (claim.text, None)
    return Details(request=request, reply=reply, draft=draft, claims=(claim,), receipts=(receipt,))


def blocked(file, line, quote="Don't touch it", message="It was ruled out."):
    finding = Finding(check=1, turn=1, quote=quote, file=file, line=line, message=message)
    return Report(verdict=WitnessVerdict.BLOCK, summary="1 finding.", findings=(finding,))


def changed(writer, project, files, said=None, report=PASSED, **more):
    """A run whose commit holds these files. The project's own tree stays as it was."""
    base = project.git("rev-parse", "HEAD")
    project.git("switch", "-q", "--detach")
    commit = project.commit(files)
    project.git("switch", "-q", "main")
    return writer.changed(said or turn(), base, commit, report, **more)


class Page(HTMLParser):
    """What a browser would make of some HTML: its elements, and its text."""

    def __init__(self, html, status=200, headers=None):
        super().__init__()
        self.status, self.headers, self.elements, self._pieces = status, headers, [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self._pieces.append(data)

    def values(self, tag, attribute, **having):
        found = (
            attrs
            for name, attrs in self.elements
            if tag in (name, None) and having.items() <= attrs.items()
        )
        return [attrs[attribute] for attrs in found if attribute in attrs]

    @property
    def inert(self):
        return all(tag != "blink" and "onclick" not in attrs for tag, attrs in self.elements)


class Client:
    def __init__(self, url):
        self.url, parts = url, urlsplit(url)
        self.port, self.origin, self.token = (
            parts.port,
            f"http://{parts.netloc}",
            parts.query.removeprefix("token="),
        )
        self.cookie = {"Cookie": f"onrecord-{self.port}={self.token}"}

    def send(self, method, path, headers, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Page(response.read().decode(), response.status, response.headers)

    def get(self, path, **headers):
        return self.send("GET", path, self.cookie | headers)

    def post(self, path, **form):
        return self.send("POST", path, self.cookie | {"Origin": self.origin}, urlencode(form))

    def decide(self, run, action, **form):
        (checkin,) = self.get(f"/runs/{run}").values("input", "value", name="checkin")
        return self.post(f"/runs/{run}", action=action, checkin=checkin, **form)


@contextmanager
def served(caller):
    url, stop = Future(), threading.Event()
    thread = threading.Thread(target=serve, args=(caller, 0, url.set_result, stop))
    thread.start()
    try:
        yield Client(url.result(60))
    finally:
        stop.set()
        thread.join()
