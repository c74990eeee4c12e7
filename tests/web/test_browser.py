"""Real Chromium. All in one module, since Playwright holds this thread's event loop for as long as it runs."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from onrecord.gate.result import Status
from onrecord.tools.show import show
from onrecord.web import share
from tests.support import BROKEN, FIXED, TEST, wait_for
from tests.web.helpers import blocked, changed, turn

pytestmark = pytest.mark.system
expect.set_options(timeout=90_000)
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
FLAGS = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS)]
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, env={"PATH": os.environ["PATH"]}
        )


@pytest.fixture
def page(browser):
    """Fails on a script's error, and on anything that the content security policy had to block."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on(
            "console",
            lambda message: "Content Security" in message.text and faults.append(message.text),
        )
        yield opened
    assert faults == []


@pytest.fixture
def ui(person):
    """`ui()` starts the real command and returns its address."""
    started = []

    def start():
        started.append(person.start("ui"))
        return started[0].stdout.readline().strip()

    yield start
    for process in started:
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == 0


@pytest.fixture
def held():
    """`held(step)` keeps the scripted model from answering until `held.go.set()`."""

    def hold(step):
        return lambda request: hold.requests.append(request) or (hold.go.wait(150) and step)

    hold.go, hold.requests = threading.Event(), []
    yield hold
    hold.go.set()


def tile(page, title):
    return page.locator(".tile", has=page.get_by_text(title, exact=True))


def test_watch_a_run_finish_follow_a_claim_and_accept(page, person, project, model, ui, held):
    model(
        [
            {"shell": "sed -i 's/a - b/a + b/' calc.py"},
            {"shell": TEST},
            held({"text": "All tests pass."}),
        ]
    )
    page.goto(ui())
    assert "token" not in page.url
    expect(page.get_by_text("No runs yet.")).to_be_visible()
    with person.start("run", "--runner", "openai", "Fix add.") as running:
        try:
            page.get_by_role("link", name="Fix add.").click()
            expect(page.locator("#receipts")).to_contain_text(TEST)  # before the ledger has it
            expect(tile(page, "Run")).to_contain_text("running")
            page.evaluate("window.sameDocument = true")
            page.locator("#r1-row summary").click()
            page.get_by_label("Give the agent another turn").fill("half a thought")
        finally:
            held.go.set()
            running.communicate(timeout=150)
    expect(tile(page, "Tests")).to_contain_text("✓pass")
    expect(tile(page, "Witness")).to_contain_text("PASS")
    assert page.evaluate("window.sameDocument")
    expect(page.get_by_label("Give the agent another turn")).to_have_value("half a thought")
    expect(page.locator("#r1")).to_be_visible()

    expect(page.locator("#r2")).to_be_hidden()
    page.locator("mark + a", has_text="backed").press("Enter")
    expect(page.locator("#r2")).to_be_in_viewport()
    expect(page.locator("#r2")).to_contain_text("Ran 1 test")

    assert project.read("calc.py") == BROKEN
    page.get_by_role("button", name="Accept").press("Enter")
    expect(page.get_by_text("Accepted.")).to_be_visible()
    assert project.read("calc.py") == FIXED


def test_reply_to_a_run_and_stop_it(page, person, model, ui, held):
    model([{"text": "Which file?"}, held({"text": "Too late."})])
    run = person.json("run", "--runner", "openai", "Fix it.")["id"]
    page.goto(ui().replace("/?", f"/runs/{run[:10]}?"))
    page.get_by_label("Give the agent another turn").fill("The one named calc.")
    page.get_by_role("button", name="Send").click()
    try:
        wait_for(lambda: "The one named calc." in str(held.requests))
    finally:
        page.get_by_role("button", name="Stop").click()
    expect(tile(page, "Run")).to_contain_text("stopped")
    expect(tile(page, "Witness")).not_to_contain_text("pending")


def test_a_page_of_another_origin_is_refused_though_the_browser_has_the_cookie(
    page, site, owner, writer, project
):
    run = changed(writer, project, {"calc.py": FIXED})
    form = f"""<form method=post action="{site.origin}/runs/{run}">
        <input name=checkin value={show(owner, run).checkin}><button name=action value=accept>Go</button></form>"""

    class Elsewhere(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())

    assert page.goto(site.origin).status == 403
    assert page.goto(site.url).status == 200
    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    page.get_by_role("button").click()
    expect(page.get_by_role("heading")).to_have_text("This request came from another origin.")
    assert project.read("calc.py") == BROKEN


def test_pages_fit_a_narrow_screen_and_a_shared_one_works_alone(
    page, site, owner, writer, project, tmp_path
):
    long = "w" * 200
    said = turn(f"Fix {long}", Status.CONTRADICTED)
    run = changed(writer, project, {long: long}, said, blocked(long, 1, long, long))
    shared = tmp_path / "run.html"
    shared.write_text(share.run_page(owner, show(owner, run, drafts=True)), encoding="utf-8")
    page.set_viewport_size({"width": 340, "height": 640})
    paths = (f"/runs/{run}", "/queue", "/violations", "/sample", "/activity")
    for address in (site.url, *(site.origin + path for path in paths), shared.as_uri()):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, address

    expect(page.locator("mark")).to_be_hidden()
    page.get_by_text("The draft, as the agent wrote it").click()
    page.locator("mark + a", has_text="contradicted").click()
    expect(page.locator("#r1")).to_be_in_viewport()
    light = page.evaluate("getComputedStyle(document.body).color")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).color") != light
