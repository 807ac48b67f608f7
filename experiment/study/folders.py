"""Makes results out of any run folders: which of them can be compared, and over which steps."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from config import configuration, flags
from config.flags import Values
from errors import UserError
from experiment.evaluation import evaluate
from experiment.study.arms import LEVEL_FLAGS, arm_name, chosen_rules, distinctions, numbered, rules_of, words_for
from experiment.study.command_line import metric_names
from experiment.study.plan import choose_baseline
from experiment.study.provenance import launches_of
from experiment.study.results import Arm, Group, Results
from experiment.study.summarising import steps_done, steps_with_every_episode, summarise, with_evaluation
from experiment.study.summary import Summary
from experiment.study.tables import as_number
from options import EnvironmentOptions, StudyOptions
from record.run_folder import RunFolder

DEFAULT_REPORT_FOLDER = "studies/report"

Remarks = list[tuple[str, str]]


@dataclass(frozen=True)
class Phase:
    """The steps that a run spent on one level. Most runs have one phase."""

    folder: Path
    flags: Values  # at its end
    start: int
    steps: int
    planned: int  # the steps that it was meant to have
    history: tuple[str, ...]  # the changes of flags that led up to `flags`
    workers: int | None
    ends_the_run: bool

    def summary(self, steps: int) -> Summary:
        return summarise(self.folder, steps, self.start, self.flags)


def run_folders(paths: Sequence[Path], *other_kinds: str) -> list[Path]:
    """Each path is a run folder, or holds runs or studies' runs. `other_kinds` are what else the command takes."""
    found: dict[Path, Path] = {}
    for path in paths:
        configs = [*path.glob("config.json")] or [*path.glob("*/config.json"), *path.glob("*/*/config.json")]
        if not configs:
            raise UserError(f"{path} is no {' and no '.join([*other_kinds, 'run folder', 'folder of run folders'])}")
        for config in sorted(configs, key=lambda each: (len(each.parts), len(str(each)), each)):
            found.setdefault(config.parent.resolve(), config.parent)
    return list(found.values())


def results_of_folders(paths: Sequence[Path], options: StudyOptions) -> Results:
    destination = Path(options.study_dir or DEFAULT_REPORT_FOLDER).expanduser()
    if (destination / "summaries").exists():
        raise UserError(f"{destination} holds a study and its report; choose another --study_dir")
    remarks: Remarks = []
    levels: defaultdict[tuple, list[Phase]] = defaultdict(list)
    for folder in run_folders(paths, "study file (.toml)"):
        try:
            for phase in list(_phases(folder, remarks)):
                levels[rules_of(phase.flags)].append(phase)
        except (UserError, OSError) as error:
            remarks.append((str(folder), f"left out: {error}"))
    if not levels:
        raise UserError("there is nothing to report on: " + "; ".join(f"{run}, {why}" for run, why in remarks))

    named = zip(_level_names(list(levels.values())), levels.values(), strict=True)
    groups = [_group(level, _arms(phases), options, remarks) for level, phases in named]
    if options.baseline:
        choose_baseline(options.baseline, [arm.name for group in groups for arm in group.arms])
    return Results(
        name=", ".join(map(str, paths)),
        folder=destination,
        random_scores_path=destination / "random_policy.json",
        groups=groups,
        metrics=metric_names(options.metrics),
        evaluation_episodes=options.evaluation_episodes,
        remarks=remarks,
    )


def _phases(folder: Path, remarks: Remarks) -> Iterator[Phase]:
    """A change of level ends a phase, so that no level is credited with another's scores."""
    run = RunFolder(folder)
    values, changes = run.config().values(), run.changes()
    if not (logged := steps_done(folder)):
        raise UserError("it has logged no step")
    if not (end := steps_with_every_episode(folder)):
        raise UserError("its episodes.csv lacks episodes")
    if end < logged:
        remarks.append((str(folder), f"its episodes.csv lacks episodes after step {end:,}, so it is read up to there"))
    for change in reversed(changes):
        values = values | {name: pair["from"] for name, pair in change["flags"].items()}
    workers = next((launch.get("workers") for launch in reversed(launches_of(folder, end))), None)

    start = 0
    history: tuple[str, ...] = ()
    for change in changes:
        step, later = change["step"], values | {name: pair["to"] for name, pair in change["flags"].items()}
        if step >= end:
            if rules_of(later) != rules_of(values):
                remarks.append((str(folder), f"its level was changed at step {step:,}, and it has no scores since"))
            break
        if rules_of(later) != rules_of(values):
            if step > start:
                yield Phase(folder, values, start, step - start, step - start, history, workers, False)
            start = step
        if step and not _only_lengthens(values, later):
            # The step is rounded, since runs that were changed at one point of their training stop a few steps apart.
            before = words_for({name: values[name] for name in change["flags"]}) or ["another map"]
            history += (f"{' '.join(before)} until step {float(f'{step:.2g}'):,.0f}",)
        values = later
    planned = values["max_time_step"]
    yield Phase(folder, values, start, min(end, planned) - start, planned - start, history, workers, end == logged)


def _only_lengthens(before: Values, after: Values) -> bool:
    """Then the run is just what it would be had it been that long from the start."""
    schedules = {configuration.from_values(values).schedule_steps for values in (before, after)}
    return before | {"max_time_step": after["max_time_step"]} == after and len(schedules) == 1


def _level_names(levels: Sequence[Sequence[Phase]]) -> list[str]:
    names = []
    for first, *_ in levels:
        rules = {name: x for name, x in chosen_rules(first.flags).items() if name not in LEVEL_FLAGS}
        names.append(", ".join([first.flags["env_name"], *words_for(rules)]))
    return numbered(names)


def _arms(phases: Sequence[Phase]) -> dict[str, list[Phase]]:
    """Runs that differ only in their seed, under the flags that set them apart. The plainest arm comes first."""
    several_sizes = len({phase.workers for phase in phases} - {None}) > 1
    arms: defaultdict[tuple[str, ...], list[Phase]] = defaultdict(list)
    for phase, own in zip(phases, distinctions([phase.flags for phase in phases]), strict=True):
        workers = {"parallel_size": phase.workers} if several_sizes and phase.workers not in (1, None) else {}
        arms[*own, *words_for(workers), *phase.history].append(phase)
    order = sorted(arms, key=lambda words: (len(words), -len(arms[words])))
    return {arm_name(words): sorted(arms[words], key=lambda each: each.flags["seed"]) for words in order}


def _listed(phase: Phase, arm: str) -> tuple[str, ...]:
    score = phase.summary(phase.steps).final_score
    steps = f"{phase.start:,} to {phase.start + phase.steps:,}" if phase.start else f"{phase.steps:,}"
    return arm, str(phase.flags["seed"]), steps, "-" if score is None else as_number(score), str(phase.folder)


def _group(level: str, arms: dict[str, list[Phase]], options: StudyOptions, remarks: Remarks) -> Group:
    """Runs that are meant to be equally long are cut at the shortest, or the verdict would go to the one ahead."""
    listing = [_listed(phase, name) for name, phases in arms.items() for phase in phases]
    arms = {name: _independent(phases, remarks) for name, phases in arms.items()}
    lengths = defaultdict(list)
    for phase in (phase for phases in arms.values() for phase in phases):
        lengths[phase.planned].append(phase.steps)
    # One run that was given up early must not cut all the others down to its length.
    common = {key: min(n for n in each if 2 * n >= statistics.median_high(each)) for key, each in lengths.items()}
    compared = []
    for name, phases in arms.items():
        summaries = []
        for phase in phases:
            steps, progress = common[phase.planned], f"at step {phase.steps:,} of {phase.planned:,}"
            if phase.steps < steps:
                remarks.append((str(phase.folder), f"left out: {progress}, less than half as far as the others"))
                continue
            if steps < phase.planned:
                remarks.append((str(phase.folder), f"{progress}; read up to {steps:,}"))
            summaries.append(_evaluated(phase, steps, options.evaluation_episodes, remarks))
        if summaries:
            compared.append(Arm(name, summaries, flags.fill(EnvironmentOptions, phases[0].flags)))
    names = [arm.name for arm in compared]
    return Group(level, compared, options.baseline if options.baseline in names else names[0], listing=listing)


def _independent(phases: Sequence[Phase], remarks: Remarks) -> list[Phase]:
    """The longest run of each seed."""
    kept: dict[int, Phase] = {}
    for phase in sorted(phases, key=lambda each: (each.flags["seed"], -each.steps)):
        if (twin := kept.setdefault(phase.flags["seed"], phase)) is not phase:
            remarks.append((str(phase.folder), f"left out: it has the same flags and seed as {twin.folder}"))
    return list(kept.values())


def _evaluated(phase: Phase, steps: int, episodes: int, remarks: Remarks) -> Summary:
    summary = phase.summary(steps)
    if not episodes:
        return summary
    if not (phase.ends_the_run and steps == phase.steps):
        remarks.append((str(phase.folder), "not evaluated: it has trained on beyond the steps that are compared"))
        return summary
    result = evaluate({"checkpoint_dir": str(phase.folder), "episodes": episodes, "seed": phase.flags["seed"]})
    return with_evaluation(summary, episodes, result.to_json())
