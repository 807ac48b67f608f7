"""Statistics for a handful of seeds.

A percentile bootstrap of 3 to 5 values is far too narrow, so intervals and verdicts rest on Student's t.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from experiment.statistics import CONFIDENCE, Estimate

FEWEST_SEEDS = 3  # two seeds of an arm agree by chance too often, and the test takes that for a small variance
POWER = 0.8
RESOLUTION = 1e-6  # logs hold seven digits, so values that differ by less than this share of their size are equal
TOO_FEW_SEEDS, NO_DIFFERENCE = "too few seeds for a verdict", "no detectable difference"


@dataclass(frozen=True)
class Comparison:
    """An arm against the baseline."""

    difference: float
    probability_of_beating: float  # the share of all pairs of runs in which the arm's is higher; a tie is half
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    detectable: float = math.nan  # the smallest true difference that this test finds with a chance of POWER

    def verdict(self, above: str = "better", below: str = "worse") -> str:
        if math.isnan(self.p_value):
            return TOO_FEW_SEEDS
        if self.p_value >= 1 - CONFIDENCE:
            return NO_DIFFERENCE
        return above if self.difference > 0 else below


def t_estimate(samples: Sequence[float]) -> Estimate:
    """The mean and its t interval. One sample has none: low and high are NaN."""
    count, mean = len(samples), float(np.mean(samples))
    error = math.sqrt(_variance(samples) / count) if count > 1 else math.nan
    margin = error * float(special.stdtrit(count - 1, (1 + CONFIDENCE) / 2))
    return Estimate(mean, mean - margin, mean + margin, count)


def compare(arm: Sequence[float], baseline: Sequence[float], comparisons: int) -> Comparison:
    """The stricter of Welch's and Student's tests, with Bonferroni's correction for this many comparisons.

    With equal numbers of seeds that is always Welch's. With unequal ones, Welch's alone trusts a few seeds that
    happen to agree, as when all three of a small arm fail to learn; Student's pooled variance does not.
    """
    resolution = RESOLUTION * np.abs([*arm, *baseline]).max()
    gaps = np.subtract.outer(arm, baseline)
    wins = float(np.mean(np.sign(gaps) * (np.abs(gaps) > resolution)) + 1) / 2
    difference = float(gaps.mean()) if abs(gaps.mean()) > resolution else 0.0
    if min(len(arm), len(baseline)) < FEWEST_SEEDS:
        return Comparison(difference, wins)
    variances, counts = np.array([_variance(arm), _variance(baseline)]), np.array([len(arm), len(baseline)])
    if not variances.any():  # the limit of both tests as the spread vanishes
        return Comparison(difference, wins, difference, difference, 0.0 if difference else 1.0, 0.0)

    # Each of these holds Welch's value, then Student's.
    of_means, pooled = variances / counts, np.average(variances, weights=counts - 1)
    errors = np.sqrt([of_means.sum(), (pooled / counts).sum()])
    shares = of_means / of_means.sum()
    freedoms = np.array([1 / (shares**2 / (counts - 1)).sum(), counts.sum() - 2])
    critical = special.stdtrit(freedoms, 1 - (1 - CONFIDENCE) / 2 / comparisons)

    margin = float(max(errors * critical))
    p_value = min(1.0, 2 * comparisons * float(max(special.stdtr(freedoms, -abs(difference) / errors))))
    detectable = float(max(errors * special.nctdtrinc(freedoms, 1 - POWER, critical)))
    return Comparison(difference, wins, difference - margin, difference + margin, p_value, detectable)


def _variance(samples: Sequence[float]) -> float:
    return float(np.var(samples, ddof=1)) if np.ptp(samples) > RESOLUTION * np.abs(samples).max() else 0.0
