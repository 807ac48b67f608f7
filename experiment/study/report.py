"""The report of a study: report.md with its pictures, and the same numbers as CSV."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from config.flags import spell_all
from experiment.statistics import CONFIDENCE, Estimate
from experiment.study import figures
from experiment.study.comparison import FEWEST_SEEDS, NO_DIFFERENCE, TOO_FEW_SEEDS, Comparison, compare, t_estimate
from experiment.study.curves import AXES, POOLED_BINS, Band, score_band
from experiment.study.results import Results, chosen_flags
from experiment.study.summary import BINS
from experiment.study.tables import as_number, as_text, markdown_table, with_interval, write_csv
from record.files import replacing

MEASURES = {
    "final_score": "The mean score of the training episodes that ended in the last tenth of a run's steps.",
    "area_under_curve": "The score curve's mean height over all the steps, which rewards learning early.",
}
METHOD = (
    f"Each run counts once. An arm's interval is a {CONFIDENCE:.0%} t interval. The differences have Welch's intervals "
    "and p-values, corrected (Bonferroni) for the number of arms that are compared with the baseline. A verdict "
    f'needs {FEWEST_SEEDS} seeds on each side. "{NO_DIFFERENCE.capitalize()}" does not mean none: the true difference '
    "may lie anywhere in its interval. P(beats baseline) is the share of all pairs of runs, one from each side, that "
    "the arm wins; it describes these runs and is no test."
)


@dataclass(frozen=True)
class Finding:
    """One measure of one arm."""

    measure: str
    arm: str
    values: list[float]
    estimate: Estimate
    comparison: Comparison | None
    verdict: str


def write_report(results: Results) -> str:
    """Returns the gist, for the terminal."""
    results.folder.mkdir(parents=True, exist_ok=True)
    findings = [finding for measure in MEASURES for finding in _findings(results, measure)]
    bands = {(arm, axis): score_band(runs, axis) for arm, runs in results.arms.items() for axis in AXES}
    _write_csv_files(results, findings, bands)
    sections = [
        f"# Study: {as_text(results.folder.resolve().name)}",
        *_warnings(results),
        *(part for measure in MEASURES for part in _measure_section(measure, findings)),
        "## How to read the tables",
        METHOD,
        *_write_pictures(results, bands),
        *_arms_section(results),
    ]
    with replacing(path := results.folder / "report.md", "w") as file:
        file.write("\n\n".join(sections) + "\n")
    width = max(map(len, results.arms))
    gist = [
        f"  {each.arm:<{width}}  {with_interval(each.estimate):<28}  {each.verdict}"
        for each in findings
        if each.measure == "final_score"
    ]
    return "\n".join([f"Final score ({CONFIDENCE:.0%} interval):", *gist, f"Report: {path}"])


def _findings(results: Results, measure: str) -> Iterator[Finding]:
    values = {
        arm: [value for run in runs if (value := getattr(run, measure)) is not None]
        for arm, runs in results.arms.items()
    }
    baseline = values[results.baseline]
    for arm, own in values.items():
        estimate = t_estimate(own) if own else Estimate(math.nan, math.nan, math.nan, 0)
        comparison = compare(own, baseline, len(values) - 1) if own and baseline and arm != results.baseline else None
        verdict = "baseline" if arm == results.baseline else comparison.verdict if comparison else TOO_FEW_SEEDS
        yield Finding(measure, arm, own, estimate, comparison, verdict)


def _warnings(results: Results) -> Iterator[str]:
    remarks = list(results.remarks)
    for arm, runs in results.arms.items():
        remarks += [(f"{arm}, seed {run.flags['seed']}", "no episode ended") for run in runs if run.final_score is None]
    if remarks:
        yield "**Some runs are missing or incomplete.** If bad runs are the ones that fail, their arm looks too good."
        yield markdown_table(("Run", "State"), remarks)
    if len({run.steps for runs in results.arms.values() for run in runs}) > 1:
        yield "**The arms trained for different numbers of steps**, and each is measured over its own."


def _measure_section(measure: str, findings: Sequence[Finding]) -> list[str]:
    heading = ("Arm", "Seeds", "Mean (interval)", "Difference (interval)", "p", "P(beats baseline)", "Verdict", "Runs")
    rows = [
        (
            each.arm,
            str(each.estimate.count),
            with_interval(each.estimate),
            *_comparison_cells(each.comparison),
            each.verdict,
            ", ".join(map(as_number, each.values)),
        )
        for each in findings
        if each.measure == measure
    ]
    return [f"## {measure.replace('_', ' ').capitalize()}", MEASURES[measure], markdown_table(heading, rows)]


def _comparison_cells(comparison: Comparison | None) -> tuple[str, str, str]:
    if not comparison:
        return "", "", ""
    difference = with_interval(Estimate(comparison.difference, comparison.low, comparison.high, 0))
    p_value = "" if math.isnan(comparison.p_value) else f"{comparison.p_value:#.2g}"
    return difference, p_value, f"{comparison.probability_of_beating:.2f}"


def _write_pictures(results: Results, bands: Mapping[tuple[str, str], Band]) -> Iterator[str]:
    pictures = [
        (
            "scores.png",
            "Score against steps and CPU time",
            f"The mean over seeds, with a {CONFIDENCE:.0%} bootstrap band. Each point pools the episodes of the "
            f"{POOLED_BINS / BINS:.0%} of a run around it. With few seeds such a band is too narrow, "
            "so take verdicts from the tables. CPU time is the trainer's, without Lab's or Gymnasium's processes, "
            "and compares only between runs on the same kind of machine.",
            figures.scores(results.arms, bands),
        ),
        (
            "figure2.png",
            "Every run's score",
            "As in Figure 2 of the Surprise Pursuit paper.",
            figures.papers_figure_2(results.arms),
        ),
        (
            "figure3.png",
            "The losses of prediction and surprise pursuit",
            "As in its Figure 3: every run, before weighting. Each prediction target has its own scale.",
            figures.papers_figure_3(results.arms),
        ),
        ("losses.png", "Other losses and diagnostics", "Every run.", figures.other_losses(results.arms)),
    ]
    for name, title, caption, figure in pictures:
        if figure:
            with replacing(results.folder / name) as file:
                figure.savefig(file, format="png", dpi=100)
            yield from (f"## {title}", caption, f"![{title}]({name})")


def _arms_section(results: Results) -> list[str]:
    arms = {arm: runs for arm, runs in results.arms.items() if runs}
    shared, own = chosen_flags([runs[0].flags for runs in arms.values()])
    rows = [
        (
            arm,
            spell_all(flags),
            ", ".join(str(run.flags["seed"]) for run in runs),
            f"{runs[0].steps:,}",
            f"{np.mean([run.cpu_time for run in runs]) / 60:.1f}",
        )
        for (arm, runs), flags in zip(arms.items(), own, strict=True)
    ]
    return [
        "## The arms",
        f"Flags of every arm: {as_text(spell_all(shared)) or 'the defaults'}",
        markdown_table(("Arm", "Its own flags", "Seeds", "Steps", "CPU minutes a run"), rows),
        "The numbers are also in [arms.csv](arms.csv), [runs.csv](runs.csv) and [curves.csv](curves.csv).",
    ]


def _write_csv_files(results: Results, findings: Sequence[Finding], bands: Mapping[tuple[str, str], Band]) -> None:
    write_csv(
        results.folder / "arms.csv",
        (
            *("measure", "arm", "mean", "low", "high", "seeds"),
            *("difference", "probability_of_beating", "difference_low", "difference_high", "p_value", "verdict"),
        ),
        [
            (
                *(each.measure, each.arm, *dataclasses.astuple(each.estimate)),
                *dataclasses.astuple(each.comparison or Comparison(math.nan, math.nan)),
                each.verdict,
            )
            for each in findings
        ],
    )
    write_csv(
        results.folder / "runs.csv",
        ("arm", "seed", "steps", "cpu_seconds", "episodes", *MEASURES),
        [
            (arm, run.flags["seed"], run.steps, run.cpu_time, run.episodes, run.final_score, run.area_under_curve)
            for arm, runs in results.arms.items()
            for run in runs
        ],
    )
    write_csv(
        results.folder / "curves.csv",
        ("arm", "axis", "x", "mean", "low", "high"),
        [(*key, *point) for key, band in bands.items() for point in zip(*dataclasses.astuple(band), strict=True)],
    )
