import random

import pytest

from pytest_indiceval.stats.agreement import Rated, agreement
from pytest_indiceval.stats.intervals import wilson


def rows(**counts):
    """`yn=3` is three rows labelled y and read as n."""
    pairs = [name for name, count in counts.items() for _ in range(count)]
    return [Rated(label, reading, number) for number, (label, reading) in enumerate(pairs)]


def test_a_two_by_two_table_gives_the_textbook_values():
    found = agreement(rows(yy=20, yn=5, ny=10, nn=15), ["n"])
    assert found.n == 50
    assert found.accuracy == pytest.approx(wilson(35, 50))
    assert found.precision == pytest.approx(wilson(20, 30))
    assert found.recall == pytest.approx(wilson(20, 25))
    assert found.f1.value == pytest.approx(40 / 55)
    assert found.kappa.value == pytest.approx(0.4)


def test_a_wrong_letter_is_both_a_false_alarm_and_a_miss():
    found = agreement(rows(AA=4, BB=2, AB=1, Bn=2, nA=1, nn=2), ["n"])
    assert found.precision.value == pytest.approx(6 / 8)
    assert found.recall.value == pytest.approx(6 / 9)
    assert found.f1.value == pytest.approx(12 / 17)
    chance = (5 * 5 + 4 * 3 + 3 * 4) / 144
    assert found.kappa.value == pytest.approx((8 / 12 - chance) / (1 - chance))


def test_no_interval_collapses_at_perfect_agreement():
    for figure in agreement(rows(yy=10, nn=10), ["n"])[1:]:
        assert figure.value == figure.high == pytest.approx(1)
        assert figure.low < 0.85


def test_what_has_nothing_to_divide_by_is_undefined():
    assert agreement([], ["n"]) == (0, None, None, None, None, None)
    assert agreement(rows(nn=5), ["n"])[2:] == (None, None, None, None)
    silent = agreement(rows(yn=2, nn=3), ["n"])
    assert silent.precision is None
    assert (silent.recall.value, silent.f1.value, silent.kappa.value) == (0, 0, 0)


def test_copies_of_a_row_add_no_certainty():
    once = rows(yy=8, yn=2, ny=1, nn=9)
    for alone, copied in zip(agreement(once, "n")[1:], agreement(once * 8, "n")[1:], strict=True):
        assert copied == pytest.approx(alone)


@pytest.mark.parametrize("n", [20, 100])
def test_the_intervals_of_f1_and_kappa_cover_the_truth(n):
    draw = random.Random(n)
    covered = {"f1": [], "kappa": []}
    for _ in range(1000):
        rate, recall, alarm = draw.uniform(0.1, 0.9), draw.uniform(0.6, 1), draw.uniform(0, 0.4)
        yy, yn, ny = rate * recall, rate * (1 - recall), (1 - rate) * alarm
        chance = rate * (yy + ny) + (1 - rate) * (1 - yy - ny)
        truth = {"f1": 2 * yy / (2 * yy + yn + ny), "kappa": 1 - (yn + ny) / (1 - chance)}
        drawn = draw.choices(["yy", "yn", "ny", "nn"], [yy, yn, ny, 1 - yy - yn - ny], k=n)
        found = agreement([Rated(*pair, i) for i, pair in enumerate(drawn)], ["n"])
        for name, value in truth.items():
            if figure := getattr(found, name):
                covered[name].append(figure.low <= value <= figure.high)
    assert all(sum(hits) / len(hits) >= 0.93 for hits in covered.values())
