import numpy as np
import pytest
from scipy import stats

from experiment.study.aggregates import aggregate, bootstrap
from experiment.study.reference_scores import atari_reference

SCORES = np.random.default_rng(0).lognormal(size=(7, 1)) * np.random.default_rng(1).uniform(0.5, 1.5, (7, 5))


def by_scipy(*levels):
    means = [np.mean(level) for level in levels]
    return np.array([np.mean(means), np.median(means), stats.trim_mean(np.concatenate(levels), 0.25)])


def test_the_aggregates_and_their_intervals_agree_with_scipy():
    assert aggregate(SCORES) == pytest.approx(by_scipy(*SCORES))
    # SciPy draws within each sample on its own, which is the stratified bootstrap.
    reference = stats.bootstrap(list(SCORES), by_scipy, n_resamples=1000, vectorized=False, method="percentile", rng=0)
    own, _ = bootstrap({"a": SCORES}, "a")["a"]
    assert [each.low for each in own] == pytest.approx(reference.confidence_interval.low, rel=0.03)
    assert [each.high for each in own] == pytest.approx(reference.confidence_interval.high, rel=0.03)


def test_with_one_seed_the_levels_are_drawn_and_paired():
    own, differences = bootstrap({"a": SCORES[:, :1], "b": SCORES[:, :1] + 1}, "a")["b"]
    assert own[0].high - own[0].low > 0.3
    assert (differences[0].low, differences[0].high) == pytest.approx((1, 1))


@pytest.mark.parametrize("name", ["ALE/Pong-v5", "PongNoFrameskip-v4", "ale_py:ALE/Pong-v5", "Pong-v4"])
def test_atari_games_are_known_by_their_usual_ids(name):
    assert atari_reference(name) == (-20.7, 14.6)
    assert atari_reference("MinAtar/Breakout-v1") is None
