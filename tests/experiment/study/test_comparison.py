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
    result, welch = compare(arm, baseline, comparisons), stats.ttest_ind(arm, baseline, equal_var=False)
    assert result.p_value == pytest.approx(min(1, comparisons * welch.pvalue))
    assert (result.low, result.high) == pytest.approx(tuple(welch.confidence_interval(1 - 0.05 / comparisons)))
    assert result.probability_of_beating == pytest.approx(stats.mannwhitneyu(arm, baseline).statistic / own / other)


SEEDS_SCORES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "skewed": lambda random, shape: random.lognormal(size=shape),
    "learns or not": lambda random, shape: random.normal(size=shape) + 10 * random.integers(2, size=shape),
}


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("scores", SEEDS_SCORES)
def test_how_often_four_arms_just_like_the_baseline_get_a_verdict(scores, seeds):
    studies = SEEDS_SCORES[scores](np.random.default_rng(0), (1500, 5, seeds))
    rate = np.mean([any(compare(arm, base, 4).verdict != NO_DIFFERENCE for arm in arms) for base, *arms in studies])
    print(f"{scores}, {seeds} seeds: {rate:.1%}")
    # Three seeds that each learn or not are the known weak spot: they fall neatly apart once in 32 times.
    assert rate < (0.12 if (scores, seeds) == ("learns or not", 3) else 0.05)


@pytest.mark.parametrize(
    ("arm", "baseline", "verdict"),
    [
        ([20, 21, 22], [1, 2, 3], "better"),
        ([1, 2, 3], [20, 21, 22], "worse"),
        ([4, 5, 9], [1, 2, 3], NO_DIFFERENCE),
        ([100], [1, 2, 3], TOO_FEW_SEEDS),
        ([20, 21, 22], [1, 2], TOO_FEW_SEEDS),
        ([0.1] * 3, [0.1] * 5, NO_DIFFERENCE),
        ([1] * 3, [0] * 3, NO_DIFFERENCE),
        ([1] * 5, [0] * 5, "better"),
        ([9] * 3, [1, 2, 3], "better"),
    ],
)
def test_verdicts(arm, baseline, verdict):
    assert compare(arm, baseline, 1).verdict == verdict
