"""A report's numbers as CSV files."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

from experiment.study.comparison import Comparison
from experiment.study.curves import Bands
from experiment.study.measures import Measure, findings
from experiment.study.provenance import CONDITIONS, listed
from experiment.study.results import Results
from experiment.study.tables import write_csv


def write_spreadsheets(results: Results, measures: Sequence[Measure], bands: Mapping[str, Bands]) -> None:
    """`bands` are by the name of their group."""
    write_csv(
        results.folder / "arms.csv",
        (
            *("measure", "arm", "mean", "low", "high", "seeds", "difference", "probability_of_beating"),
            *("difference_low", "difference_high", "p_value", "verdict", "detectable_difference", "level"),
        ),
        [
            (measure.name, each.arm, *dataclasses.astuple(each.estimate), *tested, each.verdict, detectable, group.name)
            for group in results.groups
            for measure in measures
            for each in findings(group, measure)
            for *tested, detectable in [dataclasses.astuple(each.comparison or Comparison(math.nan, math.nan))]
        ],
    )
    write_csv(
        results.folder / "runs.csv",
        (
            *("arm", "seed", "steps", "cpu_seconds", "episodes", *(measure.name for measure in measures)),
            *("lost_episodes", "level", *CONDITIONS),
        ),
        [
            (
                *(arm.name, run.flags["seed"], run.steps, run.cpu_time, run.episodes),
                *(measure.of(run) for measure in measures),
                *(run.lost_episodes, group.name, *(listed(name, [run.launches]) for name in CONDITIONS)),
            )
            for group in results.groups
            for arm in group.arms
            for run in arm.runs
        ],
    )
    write_csv(
        results.folder / "curves.csv",
        ("arm", "axis", "x", "mean", "low", "high", "level"),
        [
            (*key, *point, level)
            for level, of_group in bands.items()
            for key, band in of_group.items()
            for point in zip(*dataclasses.astuple(band), strict=True)
        ],
    )
