"""One number for a method over many levels, as Agarwal et al. (2021) recommend: mean, median and interquartile mean."""

from collections.abc import Mapping, Sequence

import numpy as np

from experiment.statistics import CONFIDENCE, Estimate
from experiment.study.measures import Measure
from experiment.study.page import Page
from experiment.study.results import Group
from experiment.study.tables import as_text, with_interval

AGGREGATES = ("Mean", "Median", "Interquartile mean")
RESAMPLES = 2000


def add_normalised_scores(page: Page, groups: Sequence[Group], measure: Measure) -> None:
    """Adds nothing unless two levels have reference scores and a run of every method."""
    methods = list(dict.fromkeys(arm.method for group in groups for arm in group.arms))
    levels = {group.name: _normalised(group, measure) for group in groups}
    whole = {name: level for name, level in levels.items() if all(level.get(method) for method in methods)}
    if len(whole) < 2:
        return
    seeds = {method: min(len(level[method]) for level in whole.values()) for method in methods}
    scores = {method: np.array([level[method][: seeds[method]] for level in whole.values()]) for method in methods}
    baseline = next(arm.method for arm in groups[0].arms if arm.name == groups[0].baseline)
    rows = []
    for method, (own, differences) in bootstrap(scores, baseline).items():
        rows.append((method, str(seeds[method]), *map(with_interval, own)))
        if method != baseline:
            rows.append((f"{method}, less {baseline}", "", *map(with_interval, differences)))
    page.heading(2, f"{measure.title}, normalised, over {len(whole)} levels", in_gist=True)
    drawn = "the levels too, as a method has only one seed" if draws_levels(scores) else "the seeds within each level"
    page.add(
        "0 and 1 are a level's reference scores; on Atari, a random policy's and a human's. The interquartile mean is "
        f"that of the middle half of all runs. The {CONFIDENCE:.0%} intervals come from a stratified bootstrap, which "
        f"draws {drawn}. With few seeds they are too narrow."
    )
    page.table(("Method", "Seeds", *AGGREGATES), rows, in_gist=2 + len(AGGREGATES))
    if left_out := [name for name in levels if name not in whole]:
        page.add(f"Left out, for want of reference scores or of a method's runs: {as_text(', '.join(left_out))}.")


def _normalised(group: Group, measure: Measure) -> dict[str, list[float]]:
    if not group.reference:
        return {}
    zero, one = group.reference
    return {
        arm.method: [(score - zero) / (one - zero) for run in arm.runs if (score := measure.of(run)) is not None]
        for arm in group.arms
    }


def aggregate(scores: np.ndarray) -> np.ndarray:
    """[..., levels, seeds] -> [..., 3]: the mean and median of the levels' means, and the mean of the middle runs."""
    means, runs = scores.mean(-1), np.sort(scores.reshape(*scores.shape[:-2], -1))
    quarter = runs.shape[-1] // 4
    return np.stack([means.mean(-1), np.median(means, -1), runs[..., quarter : runs.shape[-1] - quarter].mean(-1)], -1)


def bootstrap(scores: Mapping[str, np.ndarray], baseline: str) -> dict[str, tuple[list[Estimate], list[Estimate]]]:
    """For each method's [levels, seeds] scores: its aggregates, and their differences from the baseline's.

    The bootstrap is stratified: it draws seeds within each level. If a method has one seed, that would show no
    uncertainty at all, so it draws the levels too, the same ones for every method.
    """
    random = np.random.default_rng(0)
    count = len(scores[baseline])
    levels = random.integers(count, size=(RESAMPLES, count)) if draws_levels(scores) else np.arange(count)
    exact, drawn = {}, {}
    for method, table in scores.items():
        seeds = random.integers(table.shape[1], size=(RESAMPLES, *table.shape))
        exact[method], drawn[method] = aggregate(table), aggregate(table[levels[..., None], seeds])
    return {
        method: (
            _estimates(exact[method], drawn[method], table.size),
            _estimates(exact[method] - exact[baseline], drawn[method] - drawn[baseline], table.size),
        )
        for method, table in scores.items()
    }


def draws_levels(scores: Mapping[str, np.ndarray]) -> bool:
    return any(table.shape[1] == 1 for table in scores.values())


def _estimates(exact: np.ndarray, drawn: np.ndarray, runs: int) -> list[Estimate]:
    ends = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return [Estimate(mean, low, high, runs) for mean, low, high in np.stack([exact, *ends], 1).tolist()]
