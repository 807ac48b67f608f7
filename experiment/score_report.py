"""An evaluation as JSON or as a table."""

import dataclasses
import json
from collections.abc import Iterator, Mapping

from experiment.contestant import Contestant
from experiment.scoring import STEP_LIMIT, Evaluation, metric_name
from experiment.statistics import CONFIDENCE, Estimate


def as_json(contestant: Contestant, evaluation: Evaluation) -> str:
    """Every metric is at the top level; `intervals` repeats the per-episode ones with their uncertainty."""
    score = evaluation.score
    document = {
        "agent": contestant.name,
        "policy": contestant.choice.policy,
        "run": str(contestant.folder.path) if contestant.folder else None,
        "step": contestant.checkpoint.step if contestant.checkpoint else None,
        "env_type": contestant.environment.env_type,
        "env_name": contestant.environment.env_name,
        "seed": contestant.choice.seed,
        "episodes": score.count,
        "cut_episodes": evaluation.cut_episodes,
        "lost_episodes": evaluation.lost_episodes,
        "mean": score.mean,
        "low": score.low,
        "high": score.high,
        "scores": list(evaluation.scores),
        **{metric_name(name): measure.mean for name, measure in evaluation.measures.items()},
        **evaluation.statistics,
        "intervals": {metric_name(name): dataclasses.asdict(measure) for name, measure in evaluation.measures.items()},
    }
    # Python writes NaN and Infinity, which JSON lacks; they become null.
    return json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None))


def as_table(contestant: Contestant, evaluation: Evaluation) -> str:
    heading = [f"{contestant.name} on {contestant.description}, seed {contestant.choice.seed}"]
    if contestant.folder:
        heading.append(f"run: {contestant.folder.path}")
    measures = {"score": evaluation.score} | {metric_name(name): each for name, each in evaluation.measures.items()}
    rows = [("", "mean", f"{CONFIDENCE:.0%} interval", "episodes")]
    rows += [(name.replace("_", " "), *_cells(measure)) for name, measure in measures.items()]
    own = [(name, value, "", "") for name, value in _flatten(evaluation.statistics)]
    rows += [("", "", "", ""), *own] if own else []
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["{:<{}}   {:>{}}   {:>{}}   {:>{}}".format(*sum(zip(row, widths, strict=True), ())) for row in rows]
    return "\n".join([*heading, "", *(line.rstrip() for line in lines), *_mishaps(evaluation)])


def _mishaps(evaluation: Evaluation) -> Iterator[str]:
    if cut := evaluation.cut_episodes:
        rest = " None ended by itself, so no more were played." if cut == len(evaluation.scores) else ""
        yield (
            f"\nCut episodes: {cut} of {len(evaluation.scores)}, at {STEP_LIMIT:,} steps, with their scores so far."
            f"{rest} --episode_length sets another limit."
        )
    if lost := evaluation.lost_episodes:
        yield (
            f"\nLost episodes: {lost}, in which the simulator failed. They were played again, "
            "so if it fails in bad episodes, the score is too high."
        )


def _cells(measure: Estimate) -> tuple[str, str, str]:
    interval = f"{measure.low:.2f} to {measure.high:.2f}" if measure.count > 1 else "-"
    return f"{measure.mean:.2f}", interval, str(measure.count)


def _flatten(statistics: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """A metric that is itself a mapping holds shares."""
    for name, value in statistics.items():
        label = name.replace("_", " ")
        if isinstance(value, Mapping):
            yield label, "" if value else "none"
            yield from ((f"  {key}", f"{share:.1%}") for key, share in value.items())
        else:
            yield label, f"{value:.2f}" if isinstance(value, float) else str(value)
