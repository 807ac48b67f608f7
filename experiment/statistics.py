"""Means with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 10_000
MOST_DRAWS = 10**8  # fewer resamples for very large samples, down to a tenth


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    count: int  # of the samples behind it; with one, low and high are the mean and say nothing


def estimate(samples: ArrayLike) -> Estimate:
    """The mean and its percentile bootstrap interval. The same samples always give the same interval."""
    values = np.asarray(samples, float)
    random = np.random.default_rng(0)
    resamples = min(RESAMPLES, max(MOST_DRAWS // len(values), RESAMPLES // 10))
    batch = max(10**6 // len(values), 1)
    means = [
        random.choice(values, (min(batch, resamples - done), len(values))).mean(axis=1)
        for done in range(0, resamples, batch)
    ]
    low, high = np.quantile(np.concatenate(means), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(float(values.mean()), float(low), float(high), len(values))
