import shlex

import pytest

from onrecord import limits
from onrecord.control import offers
from onrecord.ledger.arrivals import Role
from onrecord.tools import reading, sending
from onrecord.tools.create import MASKED_WARNING
from onrecord.tools.show import show
from tests.support import BROKEN, FIXED, wait_for
from tests.web.helpers import blocked, changed, markup, served
from tests.web.ledgers import user

pytestmark = pytest.mark.system


def test_accept_is_refused_after_block_and_an_override_is_recorded(site, owner, writer, project):
    run = changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    assert "override" not in site.get(f"/runs/{run}").values("button", "value")
    refused = site.decide(run, "accept")
    assert (refused.status, project.read("calc.py")) == (409, BROKEN)
    assert "The witness says BLOCK" in refused.text
    assert "Ask for a fix with" not in refused.text
    assert "override" in refused.values("button", "value")

    assert site.decide(run, "override", reason="I meant that file.").status == 303
    assert project.read("calc.py") == FIXED
    assert reading.activity(owner, 1)[0].kind == "override"
    page = site.get(f"/runs/{run}")
    assert "Accepted by override" in page.text
    assert "I meant that file." in page.text
    assert "already accepted" in site.decide(run, "accept").text


def test_a_decision_on_changes_that_the_page_did_not_show_is_refused(site, writer, project):
    run = changed(writer, project, {"calc.py": FIXED})
    page = site.post(f"/runs/{run}", action="accept", checkin="0" * 64)
    assert (page.status, project.read("calc.py")) == (400, BROKEN)
    assert "has changed since" in page.text


def test_an_undo_sent_twice_takes_back_one_accept(site, owner, writer, project):
    first, second = (changed(writer, project, {name: "x"}) for name in ("first", "second"))
    applied = {run: show(owner, run).checkin for run in (first, second)}
    assert [site.decide(run, "accept").status for run in applied] == [303, 303]
    assert site.post(f"/runs/{first}", action="undo", applied=applied[first]).status == 400
    twice = [site.post(f"/runs/{second}", action="undo", applied=applied[second]) for _ in "12"]
    assert [page.status for page in twice] == [303, 400]
    assert project.git("status", "--short") == "?? first"


def test_the_question_before_an_accept_names_a_new_dependency(site, writer, project):
    plain, needy = (
        site.get(f"/runs/{changed(writer, project, files)}?confirm=accept").text
        for files in ({"calc.py": FIXED}, {"requirements.txt": "attrs\n"})
    )
    assert ("The change needs" in plain, "The change needs attrs" in needy) == (False, True)


def test_only_a_runs_owner_discards_it(site, owner, writer, project):
    run = changed(writer, project, {"calc.py": FIXED})
    with served(user(owner, "reviewer", Role.MEMBER)) as theirs:
        assert theirs.decide(run, "discard").status == 403
    assert "Fix add." in site.get("/queue").text
    assert site.decide(run, "discard").status == 303
    assert show(owner, run).decision.accepted is False
    assert "No changes are waiting." in site.get("/queue").text


def test_a_refused_reply_keeps_its_text(site, inside, model, writer, project):
    model([])
    run = changed(writer, project, {"calc.py": FIXED})
    page = site.post(f"/runs/{run}", action="say", text=f"Use the key {inside.KEY} here")
    assert page.status == 400
    assert "Take the key out." in page.text
    assert f"Use the key {inside.KEY} here" in page.text
    assert (
        "over the limit of 1 MB"
        in site.post(f"/runs/{run}", action="say", text="x" * (limits.REQUEST + 1)).text
    )
    assert "names no action" in site.post(f"/runs/{run}").text
    assert "has already ended" in site.post(f"/runs/{run}", action="stop").text

    assert site.post(f"/runs/{run}", action="say", text="Also\r\nadd a test.").status == 303
    assert "not answered yetAlso add a test." in site.get(f"/runs/{run}").text


def test_a_masked_token_in_a_reply_is_announced(site, inside, model, writer, project):
    model([])
    run = changed(writer, project, {"calc.py": FIXED})
    for words, is_masked in (("Go on.", False), ("Use ghp_" + "a1" * 18, True)):
        sent = site.post(f"/runs/{run}", action="say", text=words)
        assert (MASKED_WARNING in site.get(sent.headers["Location"]).text) == is_masked


def test_a_sampled_verdict_is_answered_once(site, writer, project):
    changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    page = site.get("/sample")
    assert all(words in page.text for words in ("Fix add.", "return a + b", "It was ruled out."))
    assert "All tests pass." not in page.text  # the agent's account would sway the reader
    assert "No verdict is left" in site.get("/sample?skip=1").text
    (verdict,) = page.values("input", "value", name="verdict")
    assert site.post("/sample", verdict=verdict).status == 400
    assert (
        site.post("/sample", verdict=verdict, action="disagree", reason="It was allowed.").status
        == 303
    )
    after = site.get("/sample").text
    assert "No verdict is left" in after
    assert "People agreed with 0 of 1" in after


def test_an_offer_starts_one_run_and_only_for_its_user(site, owner):
    instruction = f"true {shlex.quote(markup('offer'))}"
    proposal = offers.Proposal(instruction=instruction, worker={"runner": "command"})
    offer = sending.note(owner, offers.TOPIC, owner.user, proposal)
    with served(user(owner, "reviewer", Role.MEMBER)) as theirs:
        assert theirs.get("/queue").values("button", "value", name="offer") == []
        assert theirs.post("/queue", offer=offer).status == 403
    page = site.get("/")
    assert (page.values("button", "value", name="offer"), page.inert, instruction in page.text) == (
        [offer],
        True,
        True,
    )

    address = site.post("/queue", offer=offer).headers["Location"]
    assert "has already started run" in site.post("/queue", offer=offer).text
    wait_for(lambda: "•done" in site.get(address).text)
    assert [f"/runs/{run.id}" for run in reading.runs(owner)] == [address]
