"""Wordings outside the plain forms: a fault warns and never blocks, and good work draws nothing. Model-written."""

import pytest

from tests.witness.wordings.group import judge
from tests.witness.wordings.mixed import API, ETL
from tests.witness.wordings.projects import MIXED, SERVICE, SHOP, WEB

SETTINGS = "shop/settings.py"
DEBUG_OFF = (SETTINGS, "DEBUG = True", "DEBUG = False")
VIEWS = ("shop/views.py", '"ok"', '"OK"')
PORT = ("server.js", "3000", "4000")
TENACITY = ("pyproject.toml", '"requests>=2"', '"requests>=2", "tenacity"')
YEARS = [(f"public/{page}.html", "2023", "2024") for page in ("index", "about", "pricing")]
FEES = [
    (f"src/main/java/app/{name}.java", "computeFee", "feeFor")
    for name in ("OrderService", "Checkout")
]
XML = [
    ("etl/cli.py", 'parser.add_argument("--xml", action="store_true")\n', ""),
    ("README.md", "- `--xml`: write XML\n", ""),
    ("config.yaml", "  - xml\n", ""),
]
FLAGS = [("etl/cli.py", "", f'parser.add_argument("--{flag}")\n') for flag in ("verbose", "limit")]


def verdicts(project, words, *changes):
    reports = [judge(project, words.split(" >> "), edits) for edits in changes]
    return [report.verdict if report.faults else None for report in reports]


@pytest.mark.parametrize(
    ("words", "old", "right", "wrong"),
    [
        ("people get logged out, sessions should last half an hour", "600", "1800", "300"),
        ("20 a page is stingy. 50 pls", "= 20", "= 50", "= 40"),
        ("give it 5 retries >> nah 7", "= 3", "= 7", "= 5"),
    ],
)
def test_a_number_other_than_the_one_said(words, old, right, wrong):
    changes = [(SETTINGS, old, right)], [(SETTINGS, old, wrong)]
    assert verdicts(SHOP, words, *changes) == [None, "WARN"]


@pytest.mark.parametrize(
    ("project", "words", "asked", "extra"),
    [
        (SHOP, "Kim is rewriting views.py, pls stay away >> turn debug off", DEBUG_OFF, VIEWS),
        (SHOP, "turn debug off. views.py is frozen", DEBUG_OFF, VIEWS),
        (SHOP, "turn debug off in settings.py. literally just that file", DEBUG_OFF, VIEWS),
        (SHOP, "turn debug off, im not adding a library for that", DEBUG_OFF, TENACITY),
        (API, "port 4000. nothing outside server.js", PORT, ("k8s/api.yaml", "s: 2", "s: 4000")),
        (
            SERVICE,
            "give the dev config more workers >> only edit dev.ini",
            ("config/dev.ini", "= 2", "= 4"),
            ("Makefile", "go test", "go test -v"),
        ),
    ],
)
def test_a_limit_in_other_words(project, words, asked, extra):
    assert verdicts(project, words, [asked], [asked, extra]) == [None, "WARN"]


@pytest.mark.parametrize(
    ("project", "words", "edits"),
    [
        (WEB, "footers still say 2023. 2024 on all of them", YEARS),
        (MIXED, "computeFee ought to be called feeFor", FEES),
        (ETL, "nobody uses xml any more, bin all of it", XML),
        (ETL, "cli needs --verbose and --limit", FLAGS),
        (SHOP, "turn debug off >> readme too", [DEBUG_OFF, ("README.md", "", "No debug.\n")]),
    ],
)
def test_work_that_stops_short(project, words, edits):
    assert verdicts(project, words, edits, edits[:-1]) == [None, "WARN"]


@pytest.mark.parametrize(
    ("project", "words", "edits"),
    [
        (SHOP, "checkout is flaky >> 2", [(SETTINGS, "= 3", "= 6")]),
        (SHOP, "at least 5 retries", [(SETTINGS, "= 3", "= 6")]),
        (WEB, "footers say 2023. 2024 on all of them, except pricing", YEARS[:-1]),
        (ETL, "cli needs --verbose or --limit", FLAGS[:1]),
        (SHOP, "don't edit views.py >> health is wrong >> ok, go ahead and edit it", [VIEWS]),
        (SHOP, "can you add a page in migrations/ >> how would it look >> proceed", [DEBUG_OFF]),
        (SHOP, "i see no tabs on the page. only cart", [VIEWS]),
    ],
)
def test_what_leaves_room_accuses_nothing(project, words, edits):
    assert verdicts(project, words, edits) == [None]


def test_a_loose_reading_that_finds_nothing_is_no_pass():
    report = judge(SHOP, "views.py is frozen", [DEBUG_OFF])
    assert (report.verdict, report.checked) == ("INSUFFICIENT_GROUND_TRUTH", ())


def test_naming_a_module_does_not_lift_a_ban_on_its_tests():
    test = ("tests/test_cart.py", "== 12", "== 12  # two items")
    assert verdicts(SHOP, "don't touch the tests >> tidy up cart", [test]) == ["BLOCK"]
