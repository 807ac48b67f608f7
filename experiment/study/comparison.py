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
TOO_FEW_SEEDS, NO_DIFFERENCE = "too few seeds for a verdict", "no detectable difference"


@dataclass(frozen=True)
class Comparison:
    """An arm against the baseline."""

    difference: float
    probability_of_beating: float  # the share of all pairs of runs that the arm wins; a tie is half a win
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan

    @property
    def verdict(self) -> str:
        if math.isnan(self.p_value):
            return TOO_FEW_SEEDS
        if self.p_value >= 1 - CONFIDENCE:
            return NO_DIFFERENCE
        return "better" if self.difference > 0 else "worse"


def t_estimate(samples: Sequence[float]) -> Estimate:
    """The mean and its t interval. One sample has none: low and high are NaN."""
    count, mean = len(samples), float(np.mean(samples))
    error = math.sqrt(_variance_of_mean(samples)) if count > 1 else math.nan
    margin = error * float(special.stdtrit(count - 1, (1 + CONFIDENCE) / 2))
    return Estimate(mean, mean - margin, mean + margin, count)


def compare(arm: Sequence[float], baseline: Sequence[float], comparisons: int) -> Comparison:
    """Welch's test and interval, with Bonferroni's correction for the number of arms that meet this baseline."""
    difference = float(np.mean(arm) - np.mean(baseline))
    wins = float(np.mean(np.sign(np.subtract.outer(arm, baseline))) + 1) / 2
    if min(len(arm), len(baseline)) < FEWEST_SEEDS:
        return Comparison(difference, wins)
    if np.ptp(arm) == np.ptp(baseline) == 0:
        # Without any spread there is no t. What is left is the chance that the runs fell apart so neatly.
        chance = 1 if arm[0] == baseline[0] else 2 / math.comb(len(arm) + len(baseline), len(arm))
        return Comparison(difference, wins, p_value=min(1.0, comparisons * chance))
    own, other = _variance_of_mean(arm), _variance_of_mean(baseline)
    error = math.sqrt(own + other)
    freedom = (own + other) ** 2 / (own**2 / (len(arm) - 1) + other**2 / (len(baseline) - 1))
    margin = error * float(special.stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / comparisons))
    p_value = 2 * float(special.stdtr(freedom, -abs(difference) / error))
    return Comparison(difference, wins, difference - margin, difference + margin, min(1.0, comparisons * p_value))


def _variance_of_mean(samples: Sequence[float]) -> float:
    return float(np.var(samples, ddof=1)) / len(samples)
