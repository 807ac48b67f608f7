from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from errors import UserError
from experiment.study.curves import score_band
from experiment.study.summarising import summarise
from experiment.study.summary import Summary
from tests.experiment.study.made_up import write_flat_run, write_run

PROGRESS = {"step": [500, 1100], "cpu_time": [1, 13], "value_loss": ["", 3.0]}


def summary_of(steps, scores, progress=PROGRESS):
    return summarise(write_run(Path("run"), {}, {"step": steps, "score": scores}, progress), 1000)


def test_the_final_score_counts_episodes_and_the_area_counts_steps():
    # Score 0 in one episode a stretch; then, in the last tenth, 10 in ten a stretch; then one past the end.
    steps = [*range(10, 901, 10), *range(901, 1001), 1001]
    summary = summary_of(steps, [0] * 90 + [10] * 100 + [999])
    assert (summary.final_score, summary.area_under_curve, summary.episodes) == (10, 1, 190)
    assert summary_of([950, 950, 950, 1000], [0, 0, 0, 8]).final_score == 2


def test_stretches_without_episodes():
    summary = summary_of([10, 500], [0, 49])  # a ramp over 50 stretches, then 50 at its top
    assert (summary.final_score, summary.area_under_curve) == (49, (24.5 + 49) / 2)
    assert summary_of([], []).final_score is summary_of([], []).area_under_curve is None


def test_curves():
    scores = np.random.default_rng(0).normal(10, 5, 1000)
    curves = summary_of(range(1, 1001), scores).curves
    assert curves["smoothed_score"][29] == pytest.approx(
        np.average(scores[:300], weights=0.996 ** np.arange(300)[::-1]), rel=1e-5
    )
    assert curves["cpu_time"][[24, 49, 74, 99]].tolist() == [0.5, 1, 6, 11]
    assert np.flatnonzero(~np.isnan(curves["value_loss"])).tolist() == [99]


def test_every_logged_metric_is_kept_and_those_of_episodes_are_means_over_episodes():
    episodes = {"step": [950, 950, 950, 1000], "score": [0] * 4, "goals": [0, 0, 0, 8]}
    progress = {"step": [500, 950, 1000], "cpu_time": [1] * 3, "goals": ["", 0, 8], "my_accuracy": [0, 0.5, 1]}
    summary = summarise(write_run(Path("run"), {}, episodes, progress | {"lost_episodes": [1, 2, 7]}), 1000)
    assert (summary.final("goals"), summary.final("my_accuracy"), summary.final("absent")) == (2, 0.75, None)
    assert summary.lost_episodes == 7


def test_a_cut_log_of_episodes_is_not_summarised():
    log = write_flat_run(Path("run"), {}, 1) / "episodes.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:61]))
    with pytest.raises(UserError, match="whole only up to step 600"):
        summarise(Path("run"), 1000)


def test_a_long_runs_summary_is_small_and_reads_back_the_same():
    random = np.random.default_rng(0)
    progress = {
        "step": range(1, 1001),
        "cpu_time": range(1000),
        **{f"{i}_loss": random.random(1000) for i in range(10)},
    }
    summary = summary_of(np.sort(random.integers(1, 900, 20_000)), random.random(20_000), progress)
    summary.write(path := Path("summary.json"))
    again = Summary.read(path)
    assert path.stat().st_size < 20_000
    assert (again.flags, again.steps, again.final_score) == (summary.flags, summary.steps, summary.final_score)
    np.testing.assert_equal(vars(again), vars(summary))


def test_the_band_is_a_bootstrap_across_seeds_and_ends_with_the_fastest_run():
    scores = [1.0, 2.0, 4.0, 8.0, 16.0]
    runs = [summarise(write_flat_run(Path(str(score)), {}, score), 1000) for score in scores]
    runs[2].curves["cpu_time"][:] /= 2
    band = score_band(runs, "cpu_seconds")
    reference = stats.bootstrap([scores], np.mean, method="percentile").confidence_interval
    assert (band.x[0], band.x[-1]) == (0.1, 5)
    assert band.mean == pytest.approx(6.2)
    assert (band.low[0], band.high[0]) == pytest.approx(tuple(reference), abs=0.65)


def test_a_point_of_the_band_pools_the_episodes_within_two_stretches():
    band = score_band([summary_of([10, 10, 10, 30, 60, 1000], [0, 0, 0, 8, 5, 7])], "steps")
    assert (band.x.tolist(), band.mean.tolist()) == ([10, 30, 60, 1000], [2, 2, 5, 7])
