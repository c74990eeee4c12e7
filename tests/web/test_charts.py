from onrecord.web.charts import points


def test_a_higher_value_is_drawn_higher_and_a_missing_one_leaves_a_gap():
    low, high, middle = points([1.0, None, 3.0, float("nan"), 2.0])
    assert (low.place, high.place, middle.place) == (0, 2, 4)
    assert low.x < high.x < middle.x
    assert high.y < middle.y < low.y


def test_flat_and_extreme_values_stay_in_the_frame():
    for values in ([5.0], [0.0, 0.0], [-1e308, 1e308]):
        drawn = points(values)
        assert len(drawn) == len(values)
        assert all(0 < point.x < 100 and 0 < point.y < 100 for point in drawn)
