"""The numbers of a run that a report compares, and what it finds for each arm."""

import difflib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from experiment.scoring import metric_name
from experiment.statistics import Estimate
from experiment.study.comparison import FEWEST_SEEDS, TOO_FEW_SEEDS, Comparison, compare, t_estimate
from experiment.study.results import Group, Results
from experiment.study.summary import Summary

EVALUATED = "evaluation."


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    meaning: str
    of: Callable[[Summary], float | None]
    metric: str = "score"  # as the logs or evaluate.py call it

    @property
    def is_evaluated(self) -> bool:
        return self.name.startswith(EVALUATED)

    def among(self, played: Mapping[str, Estimate]) -> Estimate | None:
        """From the measures of played episodes, which have the logs' names."""
        return next((each for name, each in played.items() if self.metric in (name, metric_name(name))), None)


@dataclass(frozen=True)
class Finding:
    """One measure of one arm."""

    arm: str
    values: list[float]
    estimate: Estimate
    comparison: Comparison | None
    verdict: str


FINAL_SCORE = Measure(
    "final_score",
    "Final score",
    "The mean score of the training episodes that ended in the last tenth of a run's steps.",
    lambda run: run.final_score,
)
AREA_UNDER_CURVE = Measure(
    "area_under_curve",
    "Area under curve",
    "The score curve's mean height over all the steps, which rewards learning early.",
    lambda run: run.area_under_curve,
)


def choose_measures(results: Results) -> tuple[list[Measure], list[str]]:
    """The scores and the metrics that were asked for, and a complaint about each that no run has.

    That is no error, since it may be a rare event, such as the steps to a goal that was never found.
    """
    episodes = results.evaluation_episodes
    logged = {name: _logged(name) for run in results.runs for name in run.curves if run.final(name) is not None}
    evaluated = {name: _evaluated(name, episodes) for run in results.runs for name in run.evaluation(episodes)}
    # A bare name is the logged metric, if there is one.
    offered = evaluated | logged | {each.name: each for each in (FINAL_SCORE, AREA_UNDER_CURVE, *evaluated.values())}
    offered["score"] = FINAL_SCORE
    names = ["final_score", "area_under_curve", f"{EVALUATED}score", *results.metrics]
    complaints = []
    for name in [name for name in results.metrics if name not in offered]:
        guess = "".join(f" (did you mean {close}?)" for close in difflib.get_close_matches(name, offered, n=1))
        rest = f"Evaluated: {', '.join(evaluated)}" if evaluated else "Those of evaluate.py need --evaluation_episodes"
        complaints.append(f"No run has the metric {name}{guess}. Logged: {', '.join(logged)}. {rest}.")
    return list({offered[name].name: offered[name] for name in names if name in offered}.values()), complaints


def findings(group: Group, measure: Measure) -> Iterator[Finding]:
    values = {arm.name: [x for run in arm.runs if (x := measure.of(run)) is not None] for arm in group.arms}
    baseline = values[group.baseline]
    tests = sum(len(own) >= FEWEST_SEEDS for arm, own in values.items() if arm != group.baseline)
    words = ("better", "worse") if measure.metric == "score" else ("higher", "lower")
    for arm, own in values.items():
        estimate = t_estimate(own) if own else Estimate(math.nan, math.nan, math.nan, 0)
        comparison = compare(own, baseline, tests) if own and baseline and arm != group.baseline else None
        verdict = "baseline" if arm == group.baseline else comparison.verdict(*words) if comparison else TOO_FEW_SEEDS
        yield Finding(arm, own, estimate, comparison, verdict)


def _logged(name: str) -> Measure:
    meaning = "Its mean in training, over the last tenth of a run's steps."
    return Measure(name, f"Final {name}", meaning, lambda run: run.final(name), name)


def _evaluated(name: str, episodes: int) -> Measure:
    meaning = f"From an evaluation of {episodes} episodes at the end of each run, on the run's own seed."
    return Measure(EVALUATED + name, f"Evaluated {name}", meaning, lambda run: run.evaluation(episodes).get(name), name)
