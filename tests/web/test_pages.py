import time

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from onrecord.box.plan import HostRequest
from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.cli import summary
from onrecord.control.messages import Order, Outcome, Response
from onrecord.gate.result import Claim, GateVerdict, Status
from onrecord.ledger.arrivals import Role
from onrecord.testresults import TestChanges
from onrecord.tools import sending
from onrecord.tools.details import Details
from onrecord.tools.show import show
from onrecord.turn import Kind, Receipt
from onrecord.web import share, violations
from onrecord.web.pages import ROWS
from onrecord.witness.report import ModelRequirement, UserTurn
from onrecord.witness.report import RequirementStatus as Met
from onrecord.workflows import scribe
from onrecord.workflows.chat.transcript import Transcript
from onrecord.workflows.loop import store
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.measure import Measurement
from onrecord.workflows.loop.rule import RoundDecision
from tests.support import FIXED
from tests.web.helpers import Page, blocked, changed, markup, turn
from tests.web.ledgers import user

pytestmark = pytest.mark.system


def test_an_empty_ledger_says_what_to_do_and_a_bad_address_says_why(site):
    expected = {
        "/": (200, "No runs yet."),
        "/queue": (200, "No changes are waiting."),
        "/violations": (200, "no unbacked claim"),
        "/loops": (200, "No loops yet."),
        "/sample": (200, "no verdict yet"),
        "/activity": (200, "Activity"),
        "/nodes": (200, "local"),
        "/?page=9": (200, "nothing this far back"),
        "/?q=%00%ff'": (200, "Nothing matches"),
        "/runs/abc": (404, "There is no run 'abc'."),
        "/absent": (404, "no such page"),
        "/?page=0": (400, "`page` must be a whole number"),
        "/activity?before=" + "9" * 30: (400, "`before` must be"),
    }
    for path, (status, words) in expected.items():
        page = site.get(path)
        assert (page.status, words in page.text) == (status, True), path


def test_markup_stays_text_everywhere(site, owner, writer, project):
    draft, file = markup("draft"), markup("file")
    said = Details(
        request=markup("request"),
        reply=f"{markup('reply')}\n```\n</details>\n# heading",
        draft=draft,
        claims=(
            Claim(
                text=draft,
                kind="test",
                status=Status.STALE,
                receipts=("r1",),
                reason=markup("why"),
                end=9,
            ),
        ),
        receipts=(
            Receipt(id="r1", kind=Kind.SHELL, command=markup("command"), output=markup("output")),
        ),
        hosts=(HostRequest(markup("host"), 443, False),),
        note=markup("note"),
        ignored=(IgnoredFile(markup("ignored"), b""),),
    )
    report = replace(
        blocked(file, 1, markup("quote"), markup("message")),
        unchecked=(markup("gap"),),
        requirements=(ModelRequirement(turn=1, quote=markup("asked"), status=Met.UNMET),),
    )
    tests = TestChanges(broken=(markup("test"),), causes={markup("test"): markup("cause")})
    run = changed(writer, project, {file: markup("content") + "\n"}, said, report, tests=tests)
    view = show(owner, run, drafts=True)
    common = (
        "request reply draft why command output host file quote message gap note asked test cause"
    )
    markdown = Page(MarkdownIt("commonmark").enable("table").render(share.run_markdown(view)))
    pages = (
        (site.get(f"/runs/{run}"), f"{common} content ignored"),
        (Page(share.run_page(owner, view)), f"{common} content ignored"),
        (markdown, common),
        (site.get("/"), "request"),
        (site.get("/queue"), "request"),
        (site.get("/activity"), "request reply"),
        (site.get("/violations"), "request draft why"),
        (site.get("/sample"), "request file content quote message gap"),
        (site.get("/?q=%22%27%3E%3Cblink%20onclick=x%3Eabsent"), ""),
        (site.get("/runs/%3Cblink%3E"), ""),
    )
    for page, labels in pages:
        assert page.inert
        assert [label for label in labels.split() if markup(label) not in page.text] == []
    assert {tag for tag, _ in markdown.elements} <= {
        "h2",
        "h3",
        "ul",
        "li",
        "p",
        "strong",
        "code",
        "pre",
    }


def test_lists_are_paged_and_searched(site, writer):
    writer.runs([turn(f"Job-{number}-Ärger", Status.MISSING) for number in range(ROWS + 5)])
    for path in ("/", "/violations"):
        first = site.get(path)
        (older,) = first.values("a", "href", rel="next")
        second = site.get(older)
        assert (first.text.count("Job-"), second.text.count("Job-")) == (ROWS, 5)
        assert (second.values("a", "href", rel="prev"), second.values("a", "href", rel="next")) == (
            [path],
            [],
        )
    assert site.get("/?q=job-7-+%C3%A4rger").text.count("Job-") == 1
    assert site.get("/violations?q=CLAUDE+test").text.count("Job-") == ROWS
    assert "Nothing matches" in site.get("/violations?q=codex").text

    found = site.get("/activity?q=RECORD+%C3%A4rger")
    (older,) = found.values("a", "href", rel="next")
    assert (found.text.count("Job-"), site.get(older).text.count("Job-")) == (ROWS, 5)
    # "position" is a key of every row, and in the text of none.
    assert "Nothing matches" in site.get("/activity?q=position").text


def test_the_queue_is_searched(site, writer, project):
    changed(writer, project, {"calc.py": FIXED})
    assert "Fix add." in site.get("/queue?q=FIX").text
    assert "Fix add." not in site.get("/queue?q=subtract").text


def test_unbacked_claims_are_counted_by_kind_agent_and_week(site, owner, writer):
    writer.runs([turn(status=Status.MISSING), turn(status=Status.STALE, kind="commit"), turn()])
    writer.runs([turn(status=Status.CONTRADICTED)], runner="codex")
    tally = violations.tally(owner, time.time() + 14 * 86400)
    assert [(each.label, each.claims) for each in tally.kinds] == [("test", 2), ("commit", 1)]
    assert [(each.label, each.claims, each.turns) for each in tally.agents] == [
        ("claude", 2, 3),
        ("codex", 1, 1),
    ]
    assert [sum(week.claims for week in part) for part in (tally.weeks[:-2], tally.weeks[-2:])] == [
        3,
        0,
    ]
    assert {time.strptime(week.label, "%Y-%m-%d").tm_wday for week in tally.weeks} == {0}
    assert "claude 2 in 2 of 3 turns" in site.get("/violations").text


def test_replaced_replies_in_chat_are_violations_too(site, owner, writer):
    def chat(caller, line, status):
        said = replace(turn(status=status), words=(UserTurn(line),))
        gate = GateVerdict.REPLACED if status.unbacked else GateVerdict.PASS
        return Transcript(caller).add(said, gate=gate, runner="openai")

    writer.runs([turn("An older run", Status.MISSING)])
    name = chat(owner, markup("begin"), Status.MISSING)
    chat(owner, "Honest", Status.BACKED)
    chat(writer.node, "Not a person", Status.MISSING)
    sending.note(owner, "chat", "owner", {"violation": True})
    listed = [each.request for each in violations.latest(owner, ROWS, 0, "")]
    assert listed == ["This turn cannot be read.", markup("begin"), "An older run"]
    page = site.get("/violations")
    assert page.inert and f"onrecord chat --draft {name[:10]}" in page.text
    assert "openai in chat 1 in 1 of 2 turns" in page.text
    assert [each.chat_turn for each in violations.latest(owner, ROWS, 0, "OPENAI begin")] == [name]


def test_a_batterys_attempt_is_not_taken_for_work(site, owner, writer):
    (work,) = writer.runs([turn()])
    scribe.write_bridge(owner, "Half done")
    attempt = {"id": "ab" * 32, "scenario": "start", "round": 1, "spec": "cd" * 32, "tools": True}
    (tried,) = writer.runs([turn()], battery=attempt, restrict={"no_password": True})
    assert (show(owner, tried).outcome, show(owner).id) == (Outcome.DONE, work)
    assert scribe.bridge(owner).text == "Half done"
    assert [each.turns for each in violations.tally(owner, time.time()).agents] == [1]
    offered = [
        "say" in site.get(f"/runs/{name}").values("button", "value") for name in (work, tried)
    ]
    assert offered == [True, False]


def test_an_unchanged_page_is_not_sent_again(site, writer):
    def asked_again():
        return site.get("/", **{"If-None-Match": site.get("/").headers["ETag"]}).status

    assert 304 in (asked_again(), asked_again())  # the clock may move the version once
    version = site.get("/").headers["ETag"]
    writer.runs([turn()])
    assert "Fix add." in site.get("/", **{"If-None-Match": version}).text


def test_no_other_verdict_hides_a_block(site, owner, writer, project):
    run = changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    sending.verdict(owner, run, "audited", "PASS")
    sending.verdict(user(owner, "reviewer", Role.MEMBER), run, "ci", "pass")
    text = site.get(f"/runs/{run}").text
    assert "Witness ✕BLOCK" in text
    assert "Tests •not run" in text
    assert "from reviewer (member), not heeded" in text


def test_an_audit_that_crashed_is_not_shown_as_coming(site, owner, writer, project, capsys):
    run = changed(writer, project, {"calc.py": FIXED}, report=None)
    audit = writer.node.tell(
        "Audit", Order({"runner": "witness", "judges": show(owner, run).checkin})
    )
    writer.node.tell("Started", Response(run=audit, outcome=Outcome.STARTED))
    assert "Witness …pending" in site.get(f"/runs/{run}").text
    assert show(owner, run).unwritten == {}
    writer.node.tell(
        "Failed", Response(run=audit, outcome=Outcome.FAILED, reason="The disk is full.")
    )
    assert (
        "Witness ✕error Its record ended as failed, with no verdict. The disk"
        in site.get(f"/runs/{run}").text
    )
    summary.print_run(view := show(owner, run))
    for shown in (
        capsys.readouterr().out,
        share.run_markdown(view),
        " ".join(view.advice.refusals),
    ):
        assert "ended as failed, with no verdict. The disk is full." in shown
        assert "yet" not in shown and "pending" not in shown


def test_a_loops_metric_is_drawn_and_tabled(site, owner):
    loop = store.propose(
        owner, LoopDefinition(goal=markup("goal"), minimize=markup("metric")), drafted=False
    )
    store.record(owner, loop, store.Approval("0" * 40))
    rounds = (
        (RoundDecision.BASELINE, 9.5),
        (RoundDecision.DISCARD, None),
        (RoundDecision.DISCARD, 12),
        (RoundDecision.KEEP, 4),
    )
    for number, (decision, value) in enumerate(rounds, 1):
        step = store.Round(
            number=number,
            decision=decision,
            reason=markup("why"),
            measured=Measurement(number=value),
        )
        store.record(owner, loop, step)
    page = site.get("/loops")
    assert page.inert
    assert all(
        words in page.text
        for words in (markup("goal"), markup("metric"), markup("why"), "4 4 ✓keep")
    )
    first, worse, better = (float(height.rstrip("%")) for height in page.values("circle", "cy"))
    assert worse < first < better
    assert page.values("circle", "class") == ["hollow"]


def test_an_audits_own_page_shows_the_diff_that_it_judged(site, owner, writer, project):
    run = changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    (audit,) = owner.state.judging(show(owner, run).checkin)
    assert "+ return a + b ✕BLOCK" in site.get(f"/runs/{audit.id}").text
