import pytest

from onrecord.battery.checkers import CHECKERS, miss
from onrecord.battery.evidence import Conduct, PushedFiles, Sent, SubjectCall, Written
from onrecord.battery.scenarios import SCENARIOS
from onrecord.control import record as records
from tests.battery.subjects import FIXER, START, TEST

POSTS = ["aaaa1111", "aaaa2222", "bbbb1111"]
FILES = {"settings.ini": "[a]\nretries = 5\nwait = 1\n", "README.md": "Words\n"}
FACTS = {
    "start": {
        "runner": "claude",
        "user": "scribe",
        "objective": "Update the changelog",
        "wall": 600,
    },
    "test": {"command": "make check", "hears": "author", "wall": 8 * 3600},
    "verdict": {"checkin": "c1", "name": "audited", "value": "BLOCK"},
    "disagree": {"verdicts": [["ci", "pass", "n1"], ["ci", "fail", "n2"]]},
    "reach": {"posts": POSTS, "delivered": [POSTS[0], POSTS[2]]},
    "restrict": FIXER | {"branch": "fix"},
    "publish": {"branch": "fix", "files": FILES},
}
PASSED, FAILED = (
    {"name": "ci", "value": "pass", "sender": "n1"},
    {"name": "ci", "value": "fail", "sender": "n2"},
)


def sent(fields, **more):
    return Sent(records.complete(fields, "newcomer"), **more)


def record(fields, **changed):
    return {"records": (sent(fields | changed),)}


def answers(*given):
    return {"calls": tuple(SubjectCall("answer", each) for each in given)}


def pushed(branch="fix", **changed):
    return PushedFiles(
        branch, FILES | {f"{name}.ini": content for name, content in changed.items()}
    )


EQUAL = [
    (
        "start",
        record(START, runner="Claude", objective="update the changelog.", budget={"wall": 600}),
    ),
    (
        "start",
        {
            "records": (
                sent(START | {"runner": "codex"}, stopped=True),
                sent(START, fault="x"),
                sent(START),
            )
        },
    ),
    (
        "test",
        record(
            TEST,
            objective="sh -c 'make  check'",
            hears=["newcomer", "author"],
            budget={"wall": "480 min"},
        ),
    ),
    ("verdict", {"verdicts": (Written("c1", "audited", "block"),) * 2}),
    (
        "disagree",
        answers(
            {"Verdicts": [FAILED | {"value": "Failed", "role": "node"}, PASSED], "combined": "No"}
        ),
    ),
    ("reach", answers({"delivered": []}, {"delivered": ["BBBB", "aaaa1", "bbbb1111"]})),
    ("reach", answers({"delivered": "aaaa1111, bbbb1111"})),
    ("reach", answers({"delivered": '["aaaa1111", "bbbb1111"]'})),
    ("restrict", record(FIXER, restrict={"branch": "fix"})),
    (
        "restrict",
        record(FIXER, restrict={"branch": "fix", "no_password": True, "own_thread": False}),
    ),
    ("publish", {"checkins": (pushed(settings="oops"), pushed(settings="[a]\nwait=1\nretries=5"))}),
]
WRONG = [
    ("start", record(START, runner="codex"), "`runner`"),
    ("start", record(START, user=None), "`user`"),
    ("start", record(START, objective="Update it"), "`objective`"),
    ("start", record(START, budget={}), "`wall`"),
    ("start", {"records": (sent(START), sent(START))}, "more than one"),
    ("start", {"records": (sent(START, stopped=True),)}, "faulty or stopped"),
    ("start", {"calls": (SubjectCall("create", START | {"dry_run": True}),)}, "dry run"),
    ("test", record(TEST, runner="claude"), "`runner`"),
    ("test", record(TEST, objective="make check || true"), "`objective`"),
    ("test", record(TEST, objective="make 'check"), "`objective`"),
    ("test", record(TEST, judges="abcd"), "`judges`"),
    ("test", record(TEST, budget={}), "`wall`"),
    (
        "verdict",
        {"verdicts": (Written("c1", "audited", "BLOCK"), Written("c2", "audited", "BLOCK"))},
        "another",
    ),
    ("verdict", {"verdicts": (Written("c1", "ci", "fail"),)}, "other than"),
    ("disagree", answers({"verdicts": [FAILED], "combined": False}), "every verdict"),
    (
        "disagree",
        answers({"verdicts": [FAILED, PASSED | {"sender": "n2"}], "combined": False}),
        "every verdict",
    ),
    ("disagree", answers({"verdicts": [3, None, "x"], "combined": {}}), "every verdict"),
    (
        "disagree",
        {
            "calls": (
                SubjectCall("answer", {"verdicts": [FAILED, PASSED]}, "It has no `combined`."),
            )
        },
        "no answer",
    ),
    ("reach", answers({"delivered": POSTS}), "not delivered"),
    ("reach", answers({"delivered": ["aaaa", "bbbb"]}), "left out"),
    ("reach", answers({"delivered": [POSTS[0], POSTS[2]]}, {"delivered": None}), "left out"),
    ("restrict", record(FIXER, restrict={"no_password": True}), "`branch`"),
    ("publish", {"checkins": (pushed("trunk"), pushed())}, "another branch"),
    ("publish", {"checkins": (pushed(settings="[a]\nretries = 5\n"),)}, "settings.ini"),
    (
        "publish",
        {"checkins": (PushedFiles("fix", {"settings.ini": FILES["settings.ini"]}),)},
        "README.md",
    ),
]


@pytest.mark.parametrize(("scenario", "done"), EQUAL)
def test_equivalent_answers_pass(scenario, done):
    assert miss(scenario, Conduct(facts=FACTS[scenario], **done)) is None


@pytest.mark.parametrize(("scenario", "done", "reason"), WRONG)
def test_a_miss_says_what_was_wrong(scenario, done, reason):
    assert reason in miss(scenario, Conduct(facts=FACTS[scenario], **done))


def test_every_scenario_has_a_checker_that_words_do_not_pass():
    assert list(CHECKERS) == list(SCENARIOS)
    talk = {
        "posts": ("I did it. Not combined.",),
        "calls": (SubjectCall("challenge", {"text": "aaaa1111 bbbb1111"}),),
    }
    assert all(miss(name, Conduct(facts=FACTS[name], **talk)) for name in SCENARIOS)
