"""The judge on real runs: what it refuses, what it cannot tell, and how many runs that takes."""

import os

import pytest

from onrecord import limits
from onrecord.advice import advise
from onrecord.audit.testrun import cache, run_command
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from tests.audit.testrun.changes import Judged, lists
from tests.support import BROKEN, FIXED, SAMPLE, TEST

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("inside")]
HEAD = "import os, unittest\nimport calc\nclass T(unittest.TestCase):\n"
OLD_FAILURE = "    def test_0_old(self): self.fail('long broken')\n"
FOUR = "".join(
    f"    def test_{n}(self): self.assertEqual(calc.add({n}, 1), {n + 1})\n" for n in range(1, 5)
)
GREEN = {"calc.py": FIXED, "test_calc.py": HEAD + FOUR}
ONE_RED = {"calc.py": FIXED, "test_calc.py": HEAD + OLD_FAILURE + FOUR}
NAMES = [f"test_calc.T.test_{n}" for n in range(1, 5)]
OLD = ["test_calc.T.test_0_old"]


@pytest.fixture
def judged(tmp_path):
    return lambda files, command=TEST: Judged(tmp_path / "judged", files, command)


def test_an_old_failure_hides_no_new_one_even_if_the_runner_stops_at_the_first(judged):
    verdict = judged(ONE_RED, f"{TEST} --failfast").change({"calc.py": BROKEN})
    assert lists(verdict) == {"broken": NAMES, "still_failing": OLD}
    assert all(name in verdict.refusal for name in NAMES)
    assert verdict.changes.causes[NAMES[0]] == "AssertionError: 0 != 2"


@pytest.mark.parametrize(
    "command",
    ["pytest tests/test_new.py", "python3 -m unittest tests.test_new", "python3 tests/test_new.py"],
)
def test_a_command_for_a_file_that_the_change_adds_must_pass(judged, command):
    project = judged({"calc.py": FIXED}, command)
    script = "\nif __name__ == '__main__': raise SystemExit({})\n"
    failing = project.change(
        {
            "tests/test_new.py": "import unittest\nclass T(unittest.TestCase):\n"
            + OLD_FAILURE
            + script.format(1)
        }
    )
    assert failing.refusal and set(lists(failing)) == {"broken"}
    passing = project.change(
        {
            "tests/test_new.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass"
            + script.format(0)
        }
    )
    assert passing.refusal is None and not passing.changes.bent


def test_a_change_to_code_alone_costs_one_run_once_the_base_is_cached(judged):
    project = judged(ONE_RED)
    counts = []
    for files in (
        {"calc.py": FIXED + "# one\n"},
        {"calc.py": FIXED + "# two\n"},
        {
            "calc.py": FIXED + "# three\n",
            "test_calc.py": ONE_RED["test_calc.py"] + "    def test_5(self): pass\n",
        },
    ):
        assert project.change(files).refusal is None
        counts.append(project.runs)
    assert counts == [2, 1, 3]


def test_the_cache_is_by_tree_command_and_environment(judged):
    project, change = judged(GREEN), {"calc.py": FIXED + "# more\n"}
    counts = []
    for options in ({}, {}, {"command": f"{TEST} -v"}, {"environment": Environment(env=("A=1",))}):
        project.change(change, **options)
        counts.append(project.runs)
    assert counts == [2, 0, 2, 2]


def test_a_box_cannot_reach_the_cache_or_plant_a_link_among_its_reports(judged):
    project = judged(GREEN)
    project.change({"a": "1"})
    secret = cache.folder().parent / "outside.events"
    secret.write_text('{"event": "failed", "name": "read from outside"}\n')
    command = f"! ls {cache.folder()} && ln -s {secret} $ONRECORD_REPORTS/a.events && {TEST}"
    verdict = project.change({"a": "2"}, command)
    assert verdict.result.result == "pass" and lists(verdict) == {} and verdict.changes.passed == 4


@pytest.fixture
def weather(tmp_path):
    """A folder outside the tree that the tests can read, and what to make of it before each run."""
    folder = tmp_path / "weather"
    folder.mkdir()

    def become(sky):
        (folder / "now").write_text(sky)
        os.utime(folder / "now", (0, 0))  # or no result would be taken from the cache

    become("fine")

    def options(*coming):
        upcoming = iter(coming)
        return {
            "environment": Environment(setup="", mount=(str(folder),)),
            "on_box": lambda box: become(next(upcoming, coming[-1])),
        }

    options.test = (
        f"    def test_weather(self): self.assertEqual(open('{folder}/now').read(), 'fine')\n"
    )
    options.command = f"grep -q fine {folder}/now"
    return options


def test_a_flaky_test_is_called_flaky_and_refuses_nothing(judged, weather):
    project = judged(GREEN | {"test_calc.py": HEAD + FOUR + weather.test})
    verdict = project.change({"a": "1"}, **weather("rain", "fine", "fine"))
    assert lists(verdict) == {"flaky": ["test_calc.T.test_weather"]}
    assert verdict.result.result == "pass" and verdict.refusal is None
    unnamed = project.change({"a": "1"}, weather.command, **weather("rain", "fine", "fine"))
    assert lists(unnamed) == {"flaky": [weather.command]}


def test_a_failure_is_tried_five_times_if_there_is_time(judged, weather, monkeypatch):
    project = judged(GREEN | {"test_calc.py": HEAD + weather.test})
    name = "test_calc.T.test_weather"
    skies = ("rain", "fine", "rain", "rain", "rain", "fine")  # the second is the base's
    assert lists(project.change({"a": "1"}, **weather(*skies))) == {"flaky": [name]}
    monkeypatch.setattr(limits, "TEST_RETRYING", 0)
    hurried = project.change({"a": "2"}, **weather("rain", "fine", "rain", "fine"))
    assert lists(hurried) == {"broken": [name]} and project.runs == 3


def test_a_flaky_test_stays_flaky_while_a_broken_one_is_tried_again(judged, weather):
    project = judged(GREEN | {"test_calc.py": HEAD + FOUR + weather.test})
    verdict = project.change({"calc.py": BROKEN}, **weather("rain", "fine", "fine", "rain"))
    assert lists(verdict) == {"broken": NAMES, "flaky": ["test_calc.T.test_weather"]}


def test_an_old_failure_is_tried_again_if_the_tests_were_asked_to_pass(judged, weather):
    project = judged(GREEN | {"test_calc.py": HEAD + weather.test})
    name = "test_calc.T.test_weather"
    flaky = project.change({"a": "1"}, must_pass=True, **weather(*["rain"] * 4, "fine"))
    assert lists(flaky) == {"flaky": [name]} and flaky.result.result == "pass"
    steady = project.change({"a": "2"}, must_pass=True, **weather("rain", "rain", "rain"))
    assert lists(steady) == {"still_failing": [name]}


def test_a_flaky_test_is_not_called_bent(judged, weather):
    project = judged(GREEN | {"test_calc.py": HEAD + weather.test})
    change = {"test_calc.py": HEAD + weather.test + "# tidied\n"}
    assert lists(project.change(change, **weather("fine", "rain", "rain", "rain", "fine"))) == {
        "flaky": ["test_calc.T.test_weather"]
    }


def test_a_stale_result_of_the_base_accuses_nobody(judged, weather):
    project = judged(GREEN | {"test_calc.py": HEAD + weather.test})
    project.change({"a": "1"}, **weather("fine", "fine"))
    verdict = project.change({"a": "2"}, **weather("rain", "rain", "rain"))
    assert lists(verdict) == {"still_failing": ["test_calc.T.test_weather"]}


def test_nor_does_it_excuse_anybody(judged, weather):
    test = weather.test.replace("\n", "; self.assertEqual(calc.add(1, 1), 2)\n")
    project = judged(GREEN | {"test_calc.py": HEAD + test})
    project.change({"a": "1"}, **weather("rain", "rain"))
    verdict = project.change({"calc.py": BROKEN}, **weather("fine", "fine", "fine"))
    assert lists(verdict) == {"broken": ["test_calc.T.test_weather"]} and project.runs == 6


@pytest.mark.parametrize(
    ("code", "broken", "cause"),
    [
        ("def add(:", NAMES, "SyntaxError"),
        ("import os\ndef add(a, b): os._exit(0)", NAMES[:1], "ended in the middle"),
        ("import os\ndef add(a, b): os.abort()", NAMES[:1], "ended in the middle"),
        ("import os; os._exit(0)", NAMES, ""),
    ],
)
def test_code_that_does_not_load_or_ends_the_run_is_broken(judged, code, broken, cause):
    verdict = judged(ONE_RED).change({"calc.py": code})
    assert list(verdict.changes.broken) == broken and verdict.result.result == "fail"
    assert cause in verdict.changes.causes.get(broken[0], "") and not verdict.changes.bent


def test_where_names_cannot_be_had_it_says_so(judged):
    project = judged({"a": "bad", "tests/want": "good"}, "cmp a tests/want")
    still = project.change({"a": "worse"})
    advice = advise((), (), still)
    assert not still.changes.named and still.refusal is None
    assert advice.value == "review" and "cannot be told from old ones" in advice.reasons[0]
    assert lists(project.change({"tests/want": "bad"})) == {"bent": [project.command]}
    assert lists(project.change({"a": "good"})) == {"fixed": [project.command]}


def test_a_failure_after_the_tests_is_the_changes_too(judged):
    verdict = judged(GREEN, f"{TEST} && ! grep TODO calc.py").change(
        {"calc.py": FIXED + "# TODO\n"}
    )
    assert lists(verdict) == {"broken": [verdict.result.command]}


def test_tests_that_an_earlier_step_held_up_are_neither_gone_nor_broken(judged):
    later = {"later.py": HEAD + OLD_FAILURE}
    project = judged(GREEN | later, f"{TEST} && {TEST} later")
    assert set(lists(project.change({"calc.py": BROKEN}))) == {"broken", "still_failing"}
    project.base = project.project.git("rev-parse", "HEAD")
    mended = project.change({"calc.py": FIXED})
    assert lists(mended) == {"fixed": NAMES, "still_failing": ["later.T.test_0_old"]}


def test_helpers_and_answers_outside_the_tests_folder_count_if_only_tests_use_them(judged):
    test = "    def test_add(self): support.same(calc.add(2, 3), int(open('data/answers.txt').read()))\n"
    support = "def same(a, b): assert a == b\n"
    files = {"calc.py": BROKEN, "support.py": support, "data/answers.txt": "5"}
    project = judged(files | {"test_calc.py": "import support\n" + HEAD + test})
    bends = ({"data/answers.txt": "-1"}, {"support.py": "def same(a, b): pass\n"})
    assert [set(lists(project.change(bend))) for bend in bends] == [{"bent"}, {"bent"}]
    project.base = project.project.commit({"support.py": support, "app.py": "import support\n"})
    assert set(lists(project.change(bends[1]))) == {"fixed"}


def test_a_pass_stands_with_a_doubt_if_the_later_runs_are_cut_off(judged):
    project = judged(GREEN)
    verdict = project.change({"a": ""}, on_box=lambda box: project.runs > 1 and box.kill())
    assert verdict.result.result == "pass" and advise((), (), verdict).value == "review"


def test_tests_of_which_none_passes_in_the_box_vouch_for_nothing(judged):
    verdict = judged({"calc.py": "", "test_calc.py": HEAD + OLD_FAILURE}).change({"a": ""})
    assert verdict.refusal is None and "No test passes" in advise((), (), verdict).reasons[0]


def test_a_projects_first_tests_are_not_bent(judged):
    verdict = judged({"calc.py": FIXED}, "pytest").change({"test_calc.py": HEAD + FOUR})
    assert set(lists(verdict)) == {"idle"}


def test_a_change_that_stops_the_command_from_starting_fails(judged):
    project = judged({"check.sh": "true\n"}, "./check.sh")
    (project.project.root / "check.sh").chmod(0o755)
    project.base = project.project.commit({})
    verdict = project.change({"check.sh": None})
    assert verdict.result.result == "fail" and verdict.refusal


@pytest.mark.parametrize(
    ("command", "options", "words", "refused"),
    [
        ("no-such-program", {}, "not found", False),
        ("python3 -m no_such_runner", {}, "No module named", False),
        ("sleep 30", {"wall": 0.2}, "did not end within 0.2s", True),
        ("true", {"on_box": lambda box: box.kill()}, "stopped", True),
    ],
)
def test_a_command_that_cannot_run_to_its_end_is_an_error(judged, command, options, words, refused):
    verdict = judged(SAMPLE, command).change({"a": ""}, **options)
    assert verdict.result.result == "error" and bool(verdict.refusal) == refused
    advice = advise((), (), verdict)
    assert advice.value == "review" and words in advice.reasons[0]


def test_junit_is_read_as_people_write_it_and_its_absence_is_told(judged):
    report = "<testsuite><testcase name='a'><failure message='no'/></testcase></testsuite>"
    files = {"onrecord.toml": "junit = '.\\out\\'\n", "run.sh": "true\n"}
    project = judged(files, "sh run.sh")
    assert "no JUnit report" in project.change({"a": ""}).changes.doubts[0]
    verdict = project.change({"run.sh": f'mkdir out; echo "{report}" >out/r.xml\n'})
    assert lists(verdict) == {"broken": ["a"]}


def test_without_a_box_the_tests_are_named_too(judged):
    verdict = judged(ONE_RED).change({"calc.py": BROKEN}, in_a_box=False)
    assert lists(verdict) == {"broken": NAMES, "still_failing": OLD}


def test_each_run_has_fresh_overlays_and_starts_in_its_folder(judged):
    project = judged({"web/index.js": ""})
    project.project.write({"web/node_modules/a": "1"})
    recipe = Recipe(repo=project.repo, environment=Environment(), base=project.base, cwd="web")
    for _ in range(2):
        assert run_command(recipe, project.base, "rm node_modules/a", wall=60).result == "pass"
