"""What a report is made from, and how a study's summaries become that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from experiment.scoring import STEP_LIMIT
from experiment.study import places
from experiment.study.arms import level_of, numbered
from experiment.study.plan import Run, Study
from experiment.study.reference_scores import atari_reference
from experiment.study.summary import Summary
from options import EnvironmentOptions

LISTING = ("What differs", "Seed", "Steps", "Final score", "Run")


@dataclass(frozen=True)
class Arm:
    name: str
    runs: Sequence[Summary]
    environment: EnvironmentOptions
    home: Path = Path()  # where the environment's module is found
    method: str = ""  # in a study, what it has in common with arms on other levels


@dataclass(frozen=True)
class Group:
    """Arms on one level. Only these are compared with each other."""

    name: str
    arms: Sequence[Arm]
    baseline: str
    reference: tuple[float, float] | None = None  # the scores that are 0 and 1 when normalised
    listing: Sequence[Sequence[str]] = ()  # of run folders, also those that are not compared: rows under LISTING

    @property
    def runs(self) -> list[Summary]:
        return [run for arm in self.arms for run in arm.runs]


@dataclass(frozen=True)
class Results:
    name: str
    folder: Path  # of the report
    random_scores_path: Path
    groups: Sequence[Group]  # each has a run
    metrics: Sequence[str] = ()
    evaluation_episodes: int = 0
    remarks: Sequence[tuple[str, str]] = ()  # a run, and what the reader must know about it
    preface: str = ""

    @property
    def arms(self) -> list[Arm]:
        return [arm for group in self.groups for arm in group.arms]

    @property
    def runs(self) -> list[Summary]:
        return [run for group in self.groups for run in group.runs]


def results_of_study(study: Study, failures: Mapping[str, str]) -> Results:
    summaries = {str(run): run.summary() for run in study.runs}
    levels: defaultdict[tuple, list[Arm]] = defaultdict(list)
    for name in study.arms:
        runs = [run for run in study.runs if run.arm == name]
        finished = [summary for run in runs if (summary := summaries[str(run)])]
        first = runs[0]
        arm = Arm(name, finished, first.config.environment, first.home, study.arms[name].method)
        levels[level_of(first.config.values())].append(arm)
    names = numbered([arms[0].environment.env_name for arms in levels.values()])
    groups = [_group(study, name, arms) for name, arms in zip(names, levels.values(), strict=True)]
    return Results(
        name=study.folder.resolve().name,
        folder=places.report_folder(study.folder, study.variation),
        random_scores_path=study.folder / "random_policy.json",
        groups=[group for group in groups if group.runs],
        metrics=study.metrics,
        evaluation_episodes=study.evaluation_episodes,
        remarks=[(str(run), state) for run in study.runs for state in _state(run, summaries[str(run)], failures)],
        preface=places.preface(study.variation),
    )


def _group(study: Study, name: str, arms: Sequence[Arm]) -> Group:
    """Its baseline is the study's baseline on this level, or else its first arm."""
    baseline = next((arm for arm in arms if arm.method == study.arms[study.baseline].method), arms[0])
    env_name = baseline.environment.env_name
    plays_whole_games = not any(0 < arm.environment.episode_length < STEP_LIMIT for arm in arms)
    usual = atari_reference(env_name) if plays_whole_games else None
    return Group(name, arms, baseline.name, study.reference_scores.get(env_name, usual))


def _state(run: Run, summary: Summary | None, failures: Mapping[str, str]) -> Iterator[str]:
    if str(run) in failures:
        yield f"failed: {failures[str(run)]}"
    elif not summary:
        yield "not finished"
    elif run.evaluation_episodes and not summary.evaluation(run.evaluation_episodes):
        yield "not evaluated" + ("" if run.is_trained_here() else ": its last checkpoint is not on this machine")
