import math

import numpy as np
import pytest
from scipy import stats

from experiment.study.comparison import NO_DIFFERENCE, TOO_FEW_SEEDS, compare, t_estimate


def test_an_interval_worked_by_hand():
    estimate = t_estimate([1, 2, 3])  # the tables give t = 4.303 for 2 degrees of freedom
    assert (estimate.low, estimate.high) == pytest.approx((2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3)
    assert math.isnan(t_estimate([1]).low)


@pytest.mark.parametrize(("own", "other", "comparisons"), [(3, 3, 1), (5, 5, 4), (3, 5, 4), (20, 4, 2)])
def test_against_scipy(own, other, comparisons):
    random = np.random.default_rng(own)
    arm, baseline = random.normal(3, 3, own).round(), random.normal(0, 1, other).round()  # rounded, for ties
    result = compare(arm, baseline, comparisons)
    tests = [stats.ttest_ind(arm, baseline, equal_var=pooled) for pooled in (False, True)]
    assert result.p_value == pytest.approx(min(1, comparisons * max(test.pvalue for test in tests)))
    intervals = [test.confidence_interval(1 - 0.05 / comparisons) for test in tests]
    assert (result.low, result.high) == pytest.approx((np.min(intervals), np.max(intervals)))
    assert result.probability_of_beating == pytest.approx(stats.mannwhitneyu(arm, baseline).statistic / own / other)


SEEDS_SCORES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "skewed": lambda random, shape: random.lognormal(size=shape),
    "learns or not": lambda random, shape: random.normal(size=shape) + 10 * random.integers(2, size=shape),
    "two exact scores": lambda random, shape: np.where(random.random(shape) < 0.3, -30, -200),
}


@pytest.mark.parametrize(("own", "other"), [(3, 3), (5, 5), (3, 20)])
@pytest.mark.parametrize("scores", SEEDS_SCORES)
def test_how_often_an_arm_just_like_the_baseline_gets_a_verdict(scores, own, other):
    studies = SEEDS_SCORES[scores](np.random.default_rng(0), (2000, own + other))
    rate = np.mean([compare(study[:own], study[own:], 1).verdict() != NO_DIFFERENCE for study in studies])
    print(f"{scores}, {own} seeds against {other}: {rate:.1%}")
    assert rate < 0.055


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("scores", ["normal", "learns or not"])
def test_how_often_any_of_four_such_arms_does(scores, seeds):
    studies = SEEDS_SCORES[scores](np.random.default_rng(0), (1000, 5, seeds))
    rate = np.mean([any(compare(arm, base, 4).verdict() != NO_DIFFERENCE for arm in arms) for base, *arms in studies])
    print(f"{scores}, four arms of {seeds} seeds: {rate:.1%}")
    # Three seeds that each learn or not are the known weak spot: they fall neatly apart once in 32 times.
    assert rate < (0.12 if (scores, seeds) == ("learns or not", 3) else 0.055)


@pytest.mark.parametrize(("seeds", "comparisons"), [(8, 1), (20, 5)])
def test_the_detectable_difference_is_found_four_times_in_five(seeds, comparisons):
    random = np.random.default_rng(0)
    unit_spread = stats.zscore(random.normal(size=seeds), ddof=1)
    detectable = compare(unit_spread, unit_spread, comparisons).detectable
    arms, baselines = random.normal(size=(2, 5000, seeds))
    p_values = stats.ttest_ind(arms + detectable, baselines, axis=1, equal_var=False).pvalue
    assert np.mean(p_values < 0.05 / comparisons) == pytest.approx(0.8, abs=0.025)


def test_scores_that_differ_only_by_rounding_are_equal():
    result = compare([0.1 + 0.2] * 4, [0.3, 0.3, 0.3, 0.3 - 5e-17], 1)
    assert (result.difference, result.probability_of_beating, result.verdict()) == (0, 0.5, NO_DIFFERENCE)


@pytest.mark.parametrize(
    ("arm", "baseline", "verdict"),
    [
        ([20, 21, 22], [1, 2, 3], "better"),
        ([1, 2, 3], [20, 21, 22], "worse"),
        ([4, 5, 9], [1, 2, 3], NO_DIFFERENCE),
        ([100], [1, 2, 3], TOO_FEW_SEEDS),
        ([20, 21, 22], [1, 2], TOO_FEW_SEEDS),
        ([0.1] * 3, [0.1] * 5, NO_DIFFERENCE),
        ([0] * 3, [0] * 3, NO_DIFFERENCE),
        ([0.3] * 4, [0.1 + 0.2] * 4, NO_DIFFERENCE),
        ([-30] * 3, [-200] * 3, "better"),
        ([-30, -30, -30.01], [-200] * 3, "better"),
        ([3e-9, 3.1e-9, 3.2e-9], [1e-9, 1.1e-9, 1.2e-9], "better"),
        ([0] * 3, [0] * 12 + [50] * 8, NO_DIFFERENCE),  # most seeds of either fail; Welch's p is 0.002
        ([1] * 5, [0] * 5, "better"),
        ([9] * 3, [1, 2, 3], "better"),
    ],
)
def test_verdicts(arm, baseline, verdict):
    assert compare(arm, baseline, 1).verdict() == verdict
