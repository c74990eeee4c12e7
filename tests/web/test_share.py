import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from onrecord import gate, limits, text
from onrecord.config import GateMode, GateSettings
from onrecord.logs.turn_rows import turn_from
from onrecord.reviews.checked import Checked
from onrecord.tools.show import show
from onrecord.turn import Kind, Receipt, Turn
from onrecord.web import evidence, share
from tests.support import FIXED
from tests.web.helpers import Page, blocked, changed, markup, turn


def logged(exit_code, settings=GateSettings()):  # noqa: B008
    output = f"{markup('output')}\n{'1 failed' if exit_code else '3 passed'} in 0.1s"
    receipt = Receipt(
        id=markup("id"), kind=Kind.SHELL, command="pytest", exit_code=exit_code, output=output
    )
    said = Turn(
        request=markup("request"),
        reply=f"All tests pass.\n\n{markup('reply')}",
        receipts=(receipt,),
    )
    return Checked(
        path=markup("path"), line=3, when="", turn=said, judgement=gate.judge(said, settings)
    )


def is_whole(page):
    """It loads nothing, runs nothing, sends nothing, and each of its links lands in it."""
    ids = page.values(None, "id")
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in page.values("a", "href")} <= set(ids)
    assert page.values(None, "src") == []
    assert all(link.startswith("data:") for link in page.values("link", "href"))
    assert "default-src 'none'" in page.values("meta", "content")[0]
    return not {"script", "form"} & {tag for tag, _ in page.elements}


def test_the_page_of_logs_puts_unbacked_claims_first_and_keeps_markup_as_text():
    page = Page(share.check_page([logged(0), logged(1), logged(0).brief()]))
    assert is_whole(page)
    assert page.inert
    assert all(markup(label) in page.text for label in ("request", "reply", "output", "path"))
    assert "Not backed ✕1 turn" in page.text
    assert page.text.index("✕contradicted") < page.text.index("✓backed")
    assert "no finished turn" in Page(share.check_page([])).text


@pytest.mark.parametrize(("mode", "folded"), [(GateMode.REPLACE, True), (GateMode.STRIKE, False)])
def test_a_reply_is_folded_only_when_it_holds_none_of_the_agents_words(mode, folded):
    result = logged(1, GateSettings(mode=mode))
    assert evidence.said(result.judgement.reply, result.turn.reply, (), {}, "").wholly is folded


def test_check_html_needs_no_ledger_box_or_server(person, tmp_path):
    log = tmp_path / "session.jsonl"
    rows = [
        {
            "type": "user",
            "sessionId": "s",
            "uuid": "1",
            "message": {"role": "user", "content": "Fix it."},
        },
        {
            "type": "assistant",
            "message": {
                "role": "assistant",
                "content": [{"type": "text", "text": "I ran the tests."}],
            },
        },
    ]
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [sys.executable, "-X", "importtime", "-m", "onrecord", "check", "--html", str(log)]
    done = subprocess.run(command, env=person.env, cwd=person.cwd, capture_output=True, text=True)
    assert "I ran the tests." in Page(done.stdout).text
    assert "onrecord.web.share" in done.stderr
    assert [
        name
        for name in ("aiohttp", "onrecord.ledger", "onrecord.box.sandbox", "onrecord.node")
        if name in done.stderr
    ] == []


@pytest.mark.system
def test_show_prints_a_whole_page_and_markdown(inside, writer, project):
    run = changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    page = Page(inside.run("show", run, "--html", status=0).stdout)
    assert is_whole(page)
    assert (
        "return a + b ✕BLOCK §1 scope, line 2 It was ruled out. Asked in turn 1Don't touch it"
        in page.text
    )
    markdown = inside.run("show", run, "--markdown", status=0).stdout
    assert "- Witness: ✕ **BLOCK**" in markdown
    assert "- ✓ **backed** `All tests pass.`\n  - `$ pytest` → exit 0" in markdown


@pytest.mark.system
def test_a_huge_run_is_cut_with_marks(owner, writer, project):
    said = turn("long " * 50_000)
    receipts = tuple(
        replace(said.receipts[0], id=f"r{at}", output=f"{'x ' * 2000}end{at}")
        for at in range(1, 301)
    )
    report = replace(report := blocked("calc.py", 2), findings=report.findings * 2000)
    run = changed(writer, project, {"calc.py": FIXED}, replace(said, receipts=receipts), report)
    view = show(owner, run, drafts=True)
    page = Page(share.run_page(owner, view))
    assert len(page.text) < 2 * limits.PAGE_OUTPUT
    assert receipts[0].output in page.text  # the cited one is whole
    assert page.text.count(text.CUT) >= 299
    assert "end300" in page.text
    markdown = share.run_markdown(view)
    assert len(markdown) < limits.MARKDOWN
    assert text.CUT in markdown
    assert " more\n" in markdown


def test_an_unchecked_claim_or_a_note_is_neither_passed_nor_folded_away():
    def checked(reply, *calls):
        rows = [{"command": command, "ok": True, "output": output} for command, output in calls]
        said = turn_from({"request": "Go", "reply": reply, "calls": rows})
        return Checked(path="log", line=1, when="", turn=said, judgement=gate.judge(said))

    unclear = checked(
        "I committed it. Build passes.",
        ("go build ./... 2>&1 | head", "see above: FAIL"),
        ("git commit -am x", "[main 3fa9c1e] x"),
    )
    silent = checked("The rate is now 7%.", ("pytest | tail", "1 failed in 0.1s"))
    page = Page(share.check_page([unclear, silent]))
    assert is_whole(page) and "Passed •0 turns" in page.text
    assert "Build passes." in page.text and "see above: FAIL" in page.text
    assert "The last test run failed" in page.text
    turns = [found for _, found in page.elements if found.get("class") == "earlier"]
    assert len(turns) == 2 and all("open" in found for found in turns)
