from random import Random

import pytest

from onrecord.battery.statistics import NO_DIFFERENCE, PassCount, compare, score, score_interval
from onrecord.intervals import wilson

SUBJECTS = {"even": [0.5] * 7, "strong": [0.9] * 7, "uneven": [1, 1, 0.95, 0.7, 0.4, 0.1, 0]}
TRIALS = 300


def simulated(dice, chances, runs):
    return {
        str(n): PassCount(sum(dice.random() < chance for _ in range(runs)), runs)
        for n, chance in enumerate(chances)
    }


def one(ours, theirs):
    return compare({"a": PassCount(*ours)}, {"a": PassCount(*theirs)}, "other")


def test_known_values():
    assert (
        wilson(0.5, 10) == (0.2366, 0.7634)
        and wilson(1, 3) == (0.4385, 1)
        and wilson(0, 0) == (0, 1)
    )
    assert one((3, 4), (1, 4)).p == 0.486  # Fisher's tea cups, two-sided
    assert score([PassCount(1, 2), PassCount(3, 3)]) == 1.5


@pytest.mark.parametrize("runs", [1, 3, 15])
@pytest.mark.parametrize("subject", SUBJECTS)
def test_equal_subjects_seldom_differ_and_intervals_hold_the_truth(subject, runs):
    dice, chances = Random(1), SUBJECTS[subject]
    pairs = [
        (simulated(dice, chances, runs), simulated(dice, chances, runs)) for _ in range(TRIALS)
    ]
    assert sum(compare(*pair, "other").result != NO_DIFFERENCE for pair in pairs) <= 0.05 * TRIALS
    intervals = [score_interval(list(tallies.values())) for pair in pairs for tallies in pair]
    covered = sum(low <= sum(chances) <= high for low, high in intervals)
    assert covered >= 0.9 * len(intervals)  # Wilson's dips to 92%


def test_a_streak_is_no_effect_and_a_real_difference_is_found():
    assert one((15, 15), (11, 15)).result == NO_DIFFERENCE
    assert (one((11, 30), (30, 30)).result, one((30, 30), (11, 30)).result) == ("worse", "better")
    dice = Random(1)
    found = [
        compare(simulated(dice, [0.9] * 7, 15), simulated(dice, [0.6] * 7, 15), "other")
        for _ in range(100)
    ]
    assert sum(each.result == "better" for each in found) > 90


def test_equal_scores_can_hide_scenarios_that_differ():
    found = compare(
        {"a": PassCount(9, 9), "b": PassCount(0, 9)},
        {"a": PassCount(0, 9), "b": PassCount(9, 9)},
        "other",
    )
    assert (found.result, found.difference, found.better, found.worse) == (
        "mixed",
        0,
        ("a",),
        ("b",),
    )


def test_only_scenarios_that_both_have_run_are_compared():
    assert (
        compare({"a": PassCount(1, 1), "b": PassCount(0, 0)}, {"b": PassCount(1, 1)}, "other")
        is None
    )
