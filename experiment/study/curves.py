"""The curves of several runs as one: their mean, with a bootstrap band across the seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from experiment.statistics import estimate
from experiment.study.summary import BINS, Summary

AXES = ("steps", "cpu_seconds")
POOLED_BINS = 5  # one alone holds some 20 episodes of a 2M-step run, whose noise hides the arms from each other


@dataclass(frozen=True)
class Band:
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


Bands = Mapping[tuple[str, str], Band]  # by arm and axis


def points(run: Summary, name: str, axis: str = "steps") -> tuple[np.ndarray, np.ndarray]:
    """The x and y of the stretches in which the run logged this."""
    values = run.curves.get(name, np.full(BINS, np.nan))
    known = ~np.isnan(values)
    return (run.bin_ends if axis == "steps" else run.curves["cpu_time"])[known], values[known]


def score_band(runs: Sequence[Summary], axis: str) -> Band:
    """Only where every run has scores, so that no seed's end or start moves the mean."""
    curves = [(points(run, "score", axis)[0], _pooled_scores(run)) for run in runs if run.episodes]
    start, end = max((x[0] for x, _ in curves), default=1), min((x[-1] for x, _ in curves), default=0)
    grid = np.unique([start, *(x for x in curves[0][0] if start < x < end), end]) if start <= end else np.array([])
    estimates = [estimate([np.interp(at, x, y) for x, y in curves]) for at in grid]
    return Band(grid, *np.reshape([(each.mean, each.low, each.high) for each in estimates], (-1, 3)).T)


def _pooled_scores(run: Summary) -> np.ndarray:
    """For each stretch in which an episode ended, the mean score of the episodes in and around it."""
    counts, window = run.curves["episodes"], np.ones(POOLED_BINS)
    totals = np.convolve(np.nan_to_num(run.curves["score"]) * counts, window, "same")
    return totals[counts > 0] / np.convolve(counts, window, "same")[counts > 0]
