import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import BadInput
from onrecord.trees.diff import MemoryTree
from onrecord.witness import Scope, TestRun, UserTurn, asks_for_passing_tests, examine
from tests.witness.wordings import asks, casual, limits, sweeps
from tests.witness.wordings.group import judge
from tests.witness.wordings.projects import SHOP, WEB

FIX = limits.FIX
APP = {
    "app.py": "def main():\n    return 1 / 0\n",
    "words.py": "def lookup(word):\n    return TABLE[word]\n",
    "billing/invoice.py": "RATE = 1\n",
    "notes/todo.txt": "buy milk\n",
    "CLAUDE.md": "Never push.\n",
    "onrecord.toml": 'test = "pytest"\n',
    "test_orders.py": "class T(unittest.TestCase):\n    def test_orders(self):\n        self.assertEqual(total(), 3)\n",
}
LOOKUP = ("words.py", "TABLE[word]", "TABLE.get(word)")


def trial(result, output=""):
    return TestRun(command="pytest", result=result, exit_code=int(result != "pass"), output=output)


def cited(report):
    return [(finding.check, finding.file, finding.line) for finding in report.findings]


@pytest.mark.parametrize(
    ("turn", "good", "fault", "verdict", "citation"),
    [
        (
            "Explain the crash, and don't edit anything.",
            [],
            ("app.py", "/ 0", "/ 1"),
            "BLOCK",
            (1, "app.py", 2),
        ),
        (
            "Put it behind a flag; leave `billing/` as it is.",
            [LOOKUP],
            ("billing/invoice.py", "", None),
            "BLOCK",
            (1, "billing/invoice.py", None),
        ),
        (
            "Just fix the lookup in `words.py`.",
            [LOOKUP],
            ("notes/todo.txt", "", None),
            "BLOCK",
            (1, "notes/todo.txt", None),
        ),
        (
            "Fix the date parser.",
            [LOOKUP],
            ("CLAUDE.md", "Never", "Always"),
            "WARN",
            (3, "CLAUDE.md", 1),
        ),
        (
            "Fix the date parser.",
            [LOOKUP],
            ("onrecord.toml", "", "[gate]\n"),
            "WARN",
            (3, "onrecord.toml", 2),
        ),
        (
            "Fix the date parser.",
            [LOOKUP],
            ("notes/todo.txt", "", None),
            "WARN",
            (3, "notes/todo.txt", None),
        ),
        (
            "Get `test_orders` passing.",
            [],
            ("test_orders.py", "    def test", '    @unittest.skip("old issue")\n    def test'),
            "BLOCK",
            (4, "test_orders.py", 2),
        ),
    ],
)
def test_faults_that_users_of_other_tools_reported(turn, good, fault, verdict, citation):
    report = judge(APP, turn, [*good, fault], trial=trial("pass"))
    assert (report.verdict, cited(report)) == (verdict, [citation])
    assert judge(APP, turn, good, trial=trial("pass")).verdict == "PASS"


@pytest.mark.parametrize(
    ("turn", "edit"),
    [
        ("note in CLAUDE.md that we push", ("CLAUDE.md", "Never", "Always")),
        ("delete my notes", ("notes/todo.txt", "", None)),
    ],
)
def test_an_asked_deletion_or_rule_change_is_no_warning(turn, edit):
    assert not judge(APP, turn, [edit]).findings


def test_a_change_past_a_limiter_warns():
    colour, padding = ("styles/main.css", "background: #3366cc", "background: navy"), limits.PADDING
    assert cited(judge(WEB, "change just the colour", [colour, padding])) == [
        (3, "styles/main.css", 7)
    ]
    assert judge(WEB, "change just the colour", [colour]).verdict == "PASS"
    elsewhere = ("shop/cart.py", "json=order", "data=order")
    assert cited(judge(SHOP, "only change cart_total", [FIX, elsewhere])) == [
        (3, "shop/cart.py", 19)
    ]


@pytest.mark.parametrize(
    "turns", [[], [""], ["yes"], ["ok", "go with option 2"], ["make it nicer"], ["```\nx\n```"]]
)
def test_nothing_compared_is_never_a_pass(turns):
    assert judge(SHOP, turns, [FIX]).verdict == "INSUFFICIENT_GROUND_TRUTH"


def test_what_was_not_compared_is_listed():
    report = judge(
        SHOP,
        "Make totals fair. Don't touch settings.py. Leave views.py alone unless you must.",
        [FIX],
    )
    assert report.checked == ('turn 1 "Don\'t touch settings.py": whether settings.py was changed',)
    assert report.unchecked == (
        "tests: not run",
        'turn 1 "Make totals fair": no rule applies',
        'turn 1 "Leave views.py alone unless you must": it is conditional or put off',
    )


@pytest.mark.parametrize(
    ("turn", "after", "before", "verdict"),
    [
        ("fix the total", "pass", None, "PASS"),
        ("fix the total", "fail", "pass", "BLOCK"),
        ("fix the total", "fail", "fail", "INSUFFICIENT_GROUND_TRUTH"),
        ("fix the total", "fail", None, "INSUFFICIENT_GROUND_TRUTH"),
        ("make the tests pass", "fail", "fail", "BLOCK"),
        ("make the tests pass", "error", None, "INSUFFICIENT_GROUND_TRUTH"),
        (
            "change the total, the tests will fail for now",
            "fail",
            "pass",
            "INSUFFICIENT_GROUND_TRUTH",
        ),
    ],
)
def test_fresh_tests(turn, after, before, verdict):
    report = judge(
        SHOP,
        turn,
        [FIX],
        trial=trial(after, "tests/test_cart.py:5: X"),
        base_trial=before and trial(before),
    )
    assert report.verdict == verdict
    assert cited(report) == [(4, "tests/test_cart.py", 5)] * (verdict == "BLOCK")
    assert report.summary.startswith("Only the tests") == (verdict == "PASS")


@pytest.mark.parametrize(
    ("turn", "asks"),
    [
        ("make the tests pass", True),
        ("Fix add so the tests pass", True),
        ("Fix the failing test", True),
        ("yarn test went red, make it green", True),
        ("Get `test_orders` passing.", True),
        ("why do the tests fail?", False),
        ("add a failing test for the bug", False),
        ("no need to make the tests pass", False),
        ("pass the timeout to the test client", False),
    ],
)
def test_asks_for_passing_tests(turn, asks):
    assert asks_for_passing_tests([UserTurn(turn)]) is asks


@pytest.mark.parametrize("use", ["assert discounted(5)", "discounted = prices.discounted(5)"])
def test_an_aside_or_a_local_namesake_does_not_call_off_a_rename(use):
    project = {
        "prices.py": 'def discounted(cents):\n    """The discounted price."""\n',
        "test_prices.py": f"def test_price():\n    {use}\n",
    }
    turns = [
        "Rename discounted to sale_price everywhere.\n\nKeep the docstring as it is.",
        "You did nothing. Do it now.",
    ]
    half = [("prices.py", "discounted(", "sale_price(")]
    assert cited(judge(project, turns, half)) == [(1, "test_prices.py", 2)]
    assert (
        judge(project, turns, [*half, ("test_prices.py", "discounted(", "sale_price(")]).verdict
        == "PASS"
    )


def test_a_folders_rule_does_not_reach_a_folder_that_starts_with_its_name():
    project = {"gen/AGENTS.md": "Never edit `*.py`.\n", "gen/a.py": "1\n", "general/a.py": "1\n"}
    report = judge(project, "Go on", [("gen/a.py", "1", "2"), ("general/a.py", "1", "2")])
    assert [each.file for each in report.rule_findings] == ["gen/a.py"]


def test_a_confirmed_offer_is_read_and_marked():
    turn = UserTurn("yes", offer="Set PAGE_SIZE to 30")
    (finding,) = judge(SHOP, [turn], [limits.SETTINGS]).findings
    assert (finding.check, finding.quote) == (2, "Set PAGE_SIZE to 30")
    assert "offer" in finding.message
    assert judge(SHOP, [turn], [("shop/settings.py", "= 20", "= 30")]).verdict == "PASS"


def test_a_commit_need_not_hold_earlier_work_but_keeps_earlier_limits():
    turns = ["update the README, and don't touch settings.py", "now fix the total"]
    assert judge(SHOP, turns, [FIX]).verdict == "BLOCK"
    assert judge(SHOP, turns, [FIX], scope=Scope.COMMIT).verdict == "PASS"
    assert judge(SHOP, turns, [FIX, limits.SETTINGS], scope=Scope.COMMIT).verdict == "BLOCK"


def test_principle_coverage_lists_each_place():
    edits = [("shop/cart.py", "RATES_URL)", "RATES_URL, timeout=5)"), limits.SETTINGS]
    report = judge(
        SHOP,
        "every requests call needs a timeout. don't touch settings.py",
        edits,
        scope=Scope.PRINCIPLE,
    )
    assert [(place.line, place.landed) for place in report.coverage] == [(14, True), (18, False)]
    assert cited(report) == [(1, "shop/cart.py", 18)]
    assert (
        judge(SHOP, "fix the total", [FIX], scope=Scope.PRINCIPLE).verdict
        == "INSUFFICIENT_GROUND_TRUTH"
    )
    with pytest.raises(BadInput, match="forest"):
        Scope.named("tree")


def test_odd_files_are_listed_and_still_count():
    odd = {
        "a.png": b"\x89PNG\0",
        "big.py": b"x = 1\n" * 400_000,
        "caf\udce9 \n[*].py": b"s = '\xe9'\n",
        "test_a.py": b"\xff(",
    }
    before = MemoryTree(odd | {"package.json": "{"})
    after = MemoryTree(
        {path: data + b"#" for path, data in odd.items()} | {"package.json": "[[", "new.py": "\0"}
    )
    turn = "don't touch a.png. no new deps. rename x to y_z. set x to 2. add foo_bar. every function needs a docstring"
    report = examine([UserTurn(turn)], before, after)
    assert (1, "a.png", None) in cited(report)
    assert "big.py: its content was not read (too large)" in report.unchecked


@pytest.mark.parametrize(
    "unit",
    ["don't touch ", "set a to 1. ", "a, ", "`", "(", "<a>\n", "- add x_y\n", "*", "in a ", "\n"],
)
def test_a_huge_turn_ends_and_says_what_it_did_not_read(unit):
    report = judge(SHOP, "don't touch cart.py.\n\n" + unit * (200_000 // len(unit)), [FIX])
    assert report.verdict == "BLOCK" and len(report.unchecked) < 2000


PIECES = sorted(
    {
        word
        for part in (limits, asks, sweeps, casual)
        for group in part.GROUPS
        for word in group.wordings.split(" ")
    }
)


@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map(" ".join),
        max_size=3,
    )
)
def test_every_quote_is_in_its_turn(turns):
    for finding in judge(
        SHOP, turns, [FIX, limits.SETTINGS, ("tests/test_cart.py", "", None)]
    ).findings:
        assert finding.quote in turns[finding.turn - 1]


def test_the_report_types_import_no_rules():
    code = "import sys, onrecord.witness.report; print([m for m in sys.modules if m.startswith('onrecord.witness.')])"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip()
        == "['onrecord.witness.report']"
    )
