"""Real Chromium and Firefox. All in one module, since Playwright holds this thread's event loop while it runs."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.gate.result import Status
from onrecord.ledger.arrivals import Role
from onrecord.testresults import TestChanges
from onrecord.tools import reading
from onrecord.tools.details import Details
from onrecord.tools.show import show
from onrecord.web import share
from onrecord.witness.report import (
    ModelRequirement,
    Report,
    RequirementStatus,
    RuleFinding,
    WitnessVerdict,
)
from onrecord.workflows import sampling
from onrecord.workflows.loop import store
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.measure import Measurement
from onrecord.workflows.loop.rule import RoundDecision
from tests.support import BROKEN, FIXED, ONRECORD, TEST, wait_for
from tests.terminal.window import READY, Window
from tests.web import firefox, shared
from tests.web.helpers import blocked, changed, served, turn
from tests.web.ledgers import user

pytestmark = pytest.mark.system
expect.set_options(timeout=90_000)
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
FLAGS = (
    "gpu",
    "quic",
    "background-networking",
    "component-update",
    "sync",
    "site-isolation-trials",
)
PHONE = {"width": 340, "height": 640}
BUTTONS = ("#accept", "#discard", "#stop")


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS)]
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, env={"PATH": os.environ["PATH"]}
        )


@pytest.fixture(scope="module")
def shared_world(browser, tmp_path_factory):
    with shared.world(tmp_path_factory.mktemp("pages")) as made:
        yield made


@pytest.fixture
def world(shared_world):
    """Runs stay in the ledger from test to test. The tree is put back."""
    yield shared_world
    shared_world.project.git("reset", "-q", "--hard")
    shared_world.project.git("clean", "-qfd")


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        opened = context.new_page()
        opened.faults = []
        opened.on("pageerror", opened.faults.append)
        opened.on(
            "console",
            lambda said: "Content Security" in said.text and opened.faults.append(said.text),
        )
        yield opened


@pytest.fixture
def page(tab):
    """Fails on a script's error, and on anything that the content security policy had to block."""
    tab.faults.clear()
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    assert tab.faults == []


@pytest.fixture
def held():
    """`held(step)` keeps the scripted model from answering until `held.go.set()`."""

    def hold(step):
        return lambda request: hold.requests.append(request) or (hold.go.wait(150) and step)

    hold.go, hold.requests = threading.Event(), []
    yield hold
    hold.go.set()


def address(site, path):
    return f"{site.origin}{path}{'&' if '?' in path else '?'}token={site.token}"


def press(page, words):
    page.get_by_role("button", name=words, exact=True).click()


def made(world, files, *said, **more):
    return changed(world.writer, world.project, files, *said, **more)


def test_a_run_is_watched_and_its_tests_stopped_and_nothing_lands_unasked(
    page, world, held, tmp_path
):
    project, site = world.project, world.site
    other = made(world, {"other.py": ""})
    second, go = threading.Event(), tmp_path / "signal"
    go.touch()
    world.model.lanes[""].extend(
        [
            {"shell": "sed -i 's/a - b/a + b/' calc.py; seq 300"},
            lambda _: second.wait(150) and {"shell": TEST},
            held({"text": "All tests pass."}),
        ]
    )
    waiting = f"until [ -s {go} ]; do sleep 0.1; done; {TEST}"
    flags = ("--runner", "openai", "--mount", go, "--test", waiting)
    page.goto(site.url)
    assert "token" not in page.url
    with world.person.start("run", *flags, "Mend the sum.") as running:
        try:
            page.get_by_role("link", name="Mend the sum.").click()
            page.locator("#r1-row summary").click()  # before the ledger has it
            output = page.locator("#r1 pre", has_text="299")
            output.evaluate("it => it.scrollTop = 500")
            page.get_by_label("Give the agent another turn").fill("half a thought")
            second.set()
            expect(page.locator("#receipts")).to_contain_text(TEST)
            assert output.evaluate("it => it.scrollTop") == 500

            page.evaluate("scrollTo(0, 0)")
            places = [page.locator(name).bounding_box() for name in BUTTONS]
            page.locator("#stop").hover()
            held.go.set()
            expect(page.locator("#advice")).to_contain_text("have not finished")
            assert [page.locator(name).bounding_box() for name in BUTTONS] == places
            expect(page.locator("#accept")).to_be_disabled()
            page.mouse.down()
            page.mouse.up()
            expect(page.locator("#advice")).to_contain_text("Advice: reject")
            running.communicate(timeout=150)
        finally:
            second.set()
            running.terminate()
    run = page.url.rpartition("/")[2].rstrip("?")
    expect(page.get_by_label("Give the agent another turn")).to_have_value("half a thought")

    try:
        press(page, "Run the tests and the witness")
        expect(page.locator("#advice")).to_contain_text("have not finished")
        assert "Nothing is queued" in site.decide(run, "accept").text  # as from an older page
        assert site.decide(other, "discard").status == 303
    finally:
        go.write_text("go")
    expect(page.locator("#advice")).to_contain_text("Advice: accept")
    expect(page.locator("#tests li")).to_contain_text(["fixed"])
    assert [page.locator(name).bounding_box() for name in BUTTONS] == places

    page.locator("mark + a", has_text="backed").press("Enter")
    expect(page.locator("#r2")).to_be_in_viewport()
    page.locator("#accept").dblclick()
    expect(page.get_by_text("Accept these changes?")).to_be_visible()
    assert project.read("calc.py") == BROKEN
    press(page, "Accept")
    expect(page.locator("#advice h2")).to_have_text("✓Accepted")
    assert project.read("calc.py") == FIXED


def test_a_terminal_session_is_followed_judged_and_stopped(page, world, held):
    fix = {"shell": "sed -i 's/a - b/a + b/' calc.py"}
    world.model.lanes[""].extend([fix, held({"text": "It adds now."})])
    asked = f"Make it add. {'Take your time. ' * 8}Mind the okapi."
    with Window(world.person, *ONRECORD, "claude") as window:
        page.goto(world.site.url)
        page.get_by_role("link", name="A terminal session").click()
        window.wait_for(READY["claude"])
        window.enter(asked)
        expect(page.locator("#reply")).to_contain_text(asked)
        expect(page.locator("#advice")).to_contain_text("sed -i")
        held.go.set()
        expect(page.locator("#reply")).to_contain_text("It adds now.")
        expect(page.locator("#changes")).to_contain_text("return a + b")
        press(page, "Run the tests and the witness")
        expect(page.locator("#tests h2")).to_contain_text("pass")
        expect(page.locator("#accept")).to_be_enabled()
        press(page, "Stop")
        expect(page.locator(".heading .badge")).to_contain_text("stopped")
    assert [each.request[:12] for each in reading.runs(world.owner, search="okapi")] == [asked[:12]]


def test_the_first_screen_has_the_advice_then_the_tests_then_the_requirements(page, world):
    rule = RuleFinding(
        check=1,
        quote="Never edit calc.py",
        rule_file="AGENTS.md",
        file="calc.py",
        line=2,
        message="It is edited.",
    )
    asked = {"Fix add": RequirementStatus.MET, "log it": RequirementStatus.UNMET}
    report = Report(
        verdict=WitnessVerdict.BLOCK,
        rule_findings=(rule,),
        requirements=tuple(ModelRequirement(turn=1, quote=q, status=it) for q, it in asked.items()),
    )
    tests = TestChanges(broken=("test_sub",), fixed=("test_add",), causes={"test_sub": "5 != -1"})
    said = replace(
        turn("Fix add, and log it."),
        note="The last push failed.",
        tokens=12_000,
        ignored=(IgnoredFile("out/a b&c.html", b"<script>alert(1)</script>"),),
    )
    run = made(world, {"calc.py": FIXED}, said, report, tests=tests)
    first = ("Advice: reject", "test_sub 5 != -1", "test_add", "unmet log it", "met Fix add")
    alone = world.person.home / "run.html"
    alone.write_text(share.run_page(world.owner, show(world.owner, run)), encoding="utf-8")
    for where in (alone.as_uri(), address(world.site, f"/runs/{run}")):
        page.goto(where)
        words = " ".join(page.locator("main").inner_text().split())
        assert sorted(first, key=words.index) == list(first)
        expect(page.locator("#witness li").last).to_be_in_viewport()
        for fact in ("12,000 tokens $0.12", "The last push failed.", "A rule in AGENTS.md"):
            assert fact in words
        page.get_by_text("Text for a pull request").click()
        expect(page.locator(".copy")).to_contain_text(["Fix add, and log it", "Before you merge"])
    with page.expect_download() as download:
        page.get_by_role("link", name="out/a b&c.html").click()
    assert download.value.suggested_filename == "a b&c.html"
    assert Path(download.value.path()).read_bytes() == said.ignored[0].content


def test_a_run_lands_on_a_branch_is_taken_back_and_is_rebased_after_a_conflict(page, world):
    project, run = world.project, made(world, {"calc.py": FIXED})
    page.goto(address(world.site, f"/runs/{run}"))
    press(page, "Accept…")
    page.get_by_placeholder("Branch").fill(" sums ")
    press(page, "Accept")
    expect(page.locator("#advice")).to_contain_text("Accepted to the branch sums")
    assert (project.git("show", "sums:calc.py"), project.read("calc.py")) == (FIXED.strip(), BROKEN)
    press(page, "Undo the accept…")
    press(page, "Undo")
    expect(page.locator("#advice")).to_contain_text("Advice:")
    assert project.git("branch", "--list", "sums") == ""

    mine = BROKEN.replace("-", "*")
    project.write({"calc.py": mine})
    press(page, "Accept…")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text(
        "conflict with what is in your tree, in 1 file: calc.py"
    )
    press(page, "Rebase the run")
    expect(page.locator(".heading .badge")).to_contain_text("waiting")
    onto = world.owner.state.current_run(run).onto
    assert (project.git("show", f"{onto}:calc.py"), project.read("calc.py")) == (mine.strip(), mine)


def test_pages_and_the_terminal_say_only_what_is_true(page, world):
    owner, person, site = world.owner, world.person, world.site
    run = made(world, {"one.py": ""}, turn("Add the first file."))
    assert site.decide(run, "accept").status == 303
    world.project.git("clean", "-qf")
    made(world, {"one.py": "", "two.py": ""}, Details(request="And a second."), follows=run)

    page.goto(address(site, f"/queue?q={run}"))
    expect(page.locator("#rows")).to_contain_text("awaits your decision")
    assert [each.awaits for each in reading.queue(owner, search=run)] == [("acceptance",)]
    page.goto(address(site, f"/runs/{run}"))
    expect(page.locator("#tests")).to_contain_text("There is no test command.")
    expect(page.locator("#reply h2")).to_have_text("Reply")
    press(page, "Discard…")
    assert show(owner, run).decision is None
    press(page, "Discard")
    expect(page.locator("#advice h2")).to_contain_text("Discarded")
    expect(page.locator("#advice")).to_contain_text("Turn 1 stays accepted.")
    page.goto(address(site, f"/?q={run}"))
    expect(page.locator("#rows")).to_contain_text("turn 1 accepted · the rest discarded")
    expect(page.locator("#rows")).not_to_contain_text("reply")
    assert "Turn 1 stays accepted." in person.run("show", run).stdout
    assert "turn 1 accepted" in person.run("status", "--limit", 1).stdout


def test_close_metrics_are_told_apart(page, world):
    loop = store.propose(
        world.owner, LoopDefinition(goal="Shrink it", minimize="wc"), drafted=False
    )
    store.record(world.owner, loop, store.Approval("0" * 40))
    numbers = ["1234564", "1234561", "1234560.999999"]
    for at, number in enumerate(numbers, 1):
        measured = Measurement(number=float(number))
        step = store.Round(number=at, decision=RoundDecision.KEEP, reason="", measured=measured)
        store.record(world.owner, loop, step)
    page.goto(address(world.site, "/loops"))
    expect(page.locator("th + td")).to_have_text(numbers)
    expect(page.locator("svg text:not(.tick)")).to_have_text(numbers)
    printed = world.person.run("loop", "--show", loop.id)
    assert set(numbers) <= set((printed.stdout + printed.stderr).split())


def test_a_search_finds_the_end_of_a_request_a_later_turn_and_a_struck_claim(page, world):
    said = turn(f"Tidy {'it all, ' * 300}not the aardvark.", Status.MISSING)
    said = replace(said, claims=(replace(said.claims[0], text="The Quokka suite passes."),))
    run = made(world, {"tidy.py": ""}, said)
    made(world, {"tidy.py": "1"}, turn("Feed the wombat."), follows=run)
    searches = {"/": "aardvark wombat", "/queue": "aardvark", "/activity": "aardvark"}
    for path, words in (searches | {"/violations": "quokka aardvark"}).items():
        page.goto(address(world.site, f"{path}?q={words}"))
        (row,) = page.locator("#rows li").all_inner_texts()
        assert "Tidy" in row
        assert "Nothing matches" in world.site.get(f"{path}?q=aardvark+zebu").text
    page.get_by_role("searchbox").fill("zebu")
    press(page, "Search")
    expect(page.locator("#rows")).to_contain_text("Nothing matches")


def test_a_double_click_in_the_sample_gives_one_answer_which_can_be_changed(page, world):
    owner = world.owner
    for name in ("a.py", "b.py"):
        made(world, {name: ""})
    page.goto(address(world.site, "/sample"))
    verdict = page.locator("[name=verdict]").input_value()
    for _ in range(2):  # the second click falls on the page that the first one brought
        with page.expect_response(lambda it: it.request.method == "POST"):
            press(page, "Agree")
        page.wait_for_url("**/*verdict=*")
        expect(page.get_by_text("You agreed.")).to_be_visible()
    assert [note.key for note in owner.state.notes(sampling.TOPIC)] == [verdict]
    page.get_by_role("button", name="Disagree").dblclick()
    expect(page.get_by_text("You disagreed.")).to_be_visible()
    overall = sampling.drift(owner).overall
    assert (overall.agreed, overall.reviewed) == (0, 1)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("[name=verdict]")).not_to_have_value(verdict)


def test_typed_text_outlasts_a_restart_of_the_server(page, world):
    run, words = made(world, {"calc.py": FIXED}), "A thought that took a while."
    with served(world.owner) as before:
        page.goto(address(before, f"/runs/{run}"))
        page.get_by_label("Give the agent another turn").fill(words)
    with served(world.owner) as after:
        assert (after.port, after.token == before.token) == (before.port, False)
        press(page, "Send")
        expect(page.locator("#offline")).to_be_visible()
        expect(page.locator("#text")).to_have_value(words)
        page.goto(address(after, f"/runs/{run}"))
        expect(page.locator("#text")).to_have_value(words)
        press(page, "Send")
        expect(page.locator("#reply")).to_contain_text(words)
        expect(page.locator("#text")).to_have_value("")
        press(page, "Stop")
        wait_for(lambda: world.owner.state.current_run(run).stopped_by)


def test_a_member_reads_anothers_run_and_cannot_direct_it(page, world):
    run = made(world, {"calc.py": FIXED})
    with served(user(world.owner, "reviewer", Role.MEMBER)) as theirs:
        page.goto(address(theirs, f"/runs/{run}?confirm=discard"))
        expect(page.locator("#changes")).to_contain_text("return a + b")
        expect(page.locator("#advice")).to_contain_text("Only owner or an admin can")
        expect(page.locator("#discard")).to_be_disabled()
        expect(page.locator("#stop")).to_be_disabled()
        expect(page.locator("#confirm, #say")).to_have_count(0)
        for action in ("discard", "stop", "say", "rebase"):
            assert theirs.decide(run, action, text="Go on.").status == 403, action
    assert (show(world.owner, run).decision, len(world.owner.state.runs_of(run))) == (None, 1)


def test_a_page_of_another_origin_is_refused_though_the_browser_has_the_cookie(page, world):
    site, run = world.site, made(world, {"calc.py": FIXED})
    form = f"""<form method=post action="{site.origin}/runs/{run}">
        <input name=checkin value={show(world.owner, run).checkin}>
        <button name=action value=accept>Go</button></form>"""

    class Elsewhere(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())

    page.context.clear_cookies()
    assert page.goto(site.origin).status == 403
    assert page.goto(site.url).status == 200
    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    page.get_by_role("button").click()
    expect(page.get_by_role("heading")).to_have_text("This request came from another origin.")
    assert world.project.read("calc.py") == BROKEN


# What is cut off at its side, and words that are broken over two lines though they would fit on one.
UNREADABLE = """[
    ...[...document.querySelectorAll(".call code")].filter(it => it.scrollWidth > it.clientWidth),
    ...[...document.querySelectorAll(".badge, button")].filter(it => it.offsetHeight > 40),
].map(it => it.textContent).join()"""


def narrow_run(world):
    long = "w" * 200
    said = turn(f"Fix {long}", Status.CONTRADICTED)
    said = replace(said, receipts=(replace(said.receipts[0], command=f"{TEST} tests.test_calc"),))
    report = replace(blocked(long, 1, long, long), verdict=WitnessVerdict.INSUFFICIENT_GROUND_TRUTH)
    return made(world, {long: long}, said, report, tests=TestChanges(broken=(long,)))


def test_pages_are_readable_on_a_phone_and_a_shared_one_works_alone(page, world):
    run, alone = narrow_run(world), world.person.home / "run.html"
    alone.write_text(share.run_page(world.owner, show(world.owner, run, drafts=True)), "utf-8")
    page.set_viewport_size(PHONE)
    paths = (
        "/",
        f"/runs/{run}?confirm=accept",
        "/queue",
        "/violations",
        "/sample",
        "/activity",
        "/loops",
    )
    for where in (*(address(world.site, path) for path in paths), alone.as_uri()):
        page.goto(where)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], where
        assert page.evaluate(UNREADABLE) == "", where

    expect(page.locator("#witness h2")).to_contain_text("could not compare")
    expect(page.locator("mark")).to_be_hidden()
    page.get_by_text("The draft, as the agent wrote it").click()
    page.locator("mark + a", has_text="contradicted").click()
    expect(page.locator("#r1")).to_be_in_viewport()
    light = page.evaluate("getComputedStyle(document.body).color")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).color") != light


def test_a_link_reaches_a_receipt_among_the_early_ones_that_are_folded_away(page, world):
    said = turn()
    many = tuple(replace(said.receipts[0], id=f"r{at}") for at in range(1, 51))
    (run,) = world.writer.runs([replace(said, receipts=many)])
    page.goto(address(world.site, f"/runs/{run}"))
    expect(page.locator(".receipt:visible")).to_have_count(30)
    page.locator("mark + a").click()
    expect(page.locator("#r1")).to_be_in_viewport()
    page.get_by_text("20 earlier calls").click()
    expect(page.locator(".receipt:visible")).to_have_count(50)


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    with firefox.started(tmp_path_factory.mktemp("firefox")) as started:
        yield started
    assert started.errors == []


def test_firefox_follows_a_run_keeps_its_text_and_accepts_it(fox, world):
    run = made(world, {"calc.py": FIXED}, report=None)
    fox.goto(address(world.site, f"/runs/{run}"))
    fox.type("#text", "Half")
    world.writer.audit(show(world.owner, run).checkin, "Fix add.", [blocked("calc.py", 2)])
    fox.wait_for("It was ruled out.")
    fox.click("#accept")
    fox.wait_for("Accept it against the advice?")
    assert world.project.read("calc.py") == BROKEN
    fox.click("[value=override]", times=2)
    fox.wait_for("Accepted by override")
    assert world.project.read("calc.py") == FIXED
    fox.click("[value=say]")
    fox.wait_for("Request, not answered yet")
    assert world.owner.state.current_run(run).record.objective == "Half"


def test_firefox_shows_a_run_readably_on_a_phone(fox, world):
    fox.resize(**PHONE)
    fox.goto(address(world.site, f"/runs/{narrow_run(world)}"))
    assert fox.value("document.documentElement.scrollWidth") <= PHONE["width"]
    assert fox.value(UNREADABLE) == ""
    fox.click("a.call")
    wait_for(lambda: fox.value("document.querySelector('#r1-row').open"))
