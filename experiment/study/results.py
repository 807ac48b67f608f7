"""Gathers the summaries that a report is made from: those of a study, or of any run folders."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from config import configuration
from config.flags import Values, spell
from errors import UserError
from experiment.study.plan import Study, choose_baseline
from experiment.study.summary import Summary, steps_done, summarise
from options import StudyOptions
from record.run_folder import RunFolder

DEFAULT_REPORT_FOLDER = "studies/report"


@dataclass(frozen=True)
class Results:
    folder: Path
    arms: Mapping[str, Sequence[Summary]]
    baseline: str
    remarks: Sequence[tuple[str, str]] = ()  # a run, and what the reader must know about it


def results_of_study(study: Study, failures: Mapping[str, str]) -> Results:
    arms: dict[str, list[Summary]] = {arm: [] for arm in study.arms}
    remarks = []
    for run in study.runs:
        if summary := run.summary():
            arms[run.arm].append(summary)
        else:
            remarks.append((str(run), f"failed: {failures[str(run)]}" if str(run) in failures else "not finished"))
    return Results(study.folder, arms, study.baseline, remarks)


def results_of_folders(paths: Sequence[Path], options: StudyOptions) -> Results:
    summaries, remarks = _at_equal_steps(run_folders(paths, "study file (.toml)"))
    groups = group_into_arms({folder: summary.flags for folder, summary in summaries.items()})
    arms = {name: [summaries[folder] for folder in folders] for name, folders in groups.items()}
    destination = Path(options.study_dir or DEFAULT_REPORT_FOLDER).expanduser()
    return Results(destination, arms, choose_baseline(options.baseline, list(arms)), remarks)


def run_folders(paths: Sequence[Path], *other_kinds: str) -> list[Path]:
    """Each path is a run folder or a folder of them. `other_kinds` tell the refusal what else the command takes."""
    return list({folder.resolve(): folder for path in paths for folder in _run_folders(path, other_kinds)}.values())


def group_into_arms(runs: Mapping[Path, Values]) -> dict[str, list[Path]]:
    """Runs that differ only in their seed form an arm, which is named after the flags that set it apart."""
    groups: defaultdict[tuple, dict[int, Path]] = defaultdict(dict)
    for folder, flags in runs.items():
        if (twin := groups[tuple((flags | {"seed": 0}).items())].setdefault(flags["seed"], folder)) != folder:
            raise UserError(f"{twin} and {folder} have the same flags and seed, so they are not independent runs")
    names = _names([dict(flags) for flags in groups])
    return {name: [group[seed] for seed in sorted(group)] for name, group in zip(names, groups.values(), strict=True)}


def chosen_flags(arms: Sequence[Values]) -> tuple[Values, list[Values]]:
    """The flags off their defaults that all arms share, and the others of each. Seeds are left out."""
    chosen = [configuration.from_values(flags | {"seed": 0}).chosen() for flags in arms]
    shared = {name: value for name, value in chosen[0].items() if all(each.get(name) == value for each in chosen)}
    return shared, [{name: value for name, value in each.items() if name not in shared} for each in chosen]


def _names(arms: Sequence[Values]) -> list[str]:
    return [
        ", ".join(spell(name, value).removeprefix("--") for name, value in own.items()) or "plain"
        for own in chosen_flags(arms)[1]
    ]


def _run_folders(path: Path, other_kinds: Sequence[str]) -> Iterator[Path]:
    if RunFolder(path).config_path.exists():
        yield path
    elif inside := [child for child in path.glob("*") if RunFolder(child).config_path.exists()]:
        yield from sorted(inside, key=lambda child: (len(child.name), child.name))  # the fewest flags first
    else:
        raise UserError(f"{path} is no {' and no '.join([*other_kinds, 'run folder', 'folder of run folders'])}")


def _at_equal_steps(folders: Sequence[Path]) -> tuple[dict[Path, Summary], list[tuple[str, str]]]:
    """Runs that are meant to be equally long are cut at the shortest, or the verdict would go to the one ahead."""
    planned = {folder: RunFolder(folder).config().run.max_time_step for folder in folders}
    done = {folder: min(steps_done(folder), planned[folder]) for folder in folders}
    started = [folder for folder in folders if done[folder]]
    if not started:
        raise UserError("none of these runs has logged a step")
    remarks = [(str(folder), "left out: it has logged no step") for folder in folders if not done[folder]]
    summaries = {}
    for folder in started:
        steps = min(done[other] for other in started if planned[other] == planned[folder])
        summaries[folder] = summarise(folder, steps)
        if steps < planned[folder]:
            remarks.append((str(folder), f"at step {done[folder]:,} of {planned[folder]:,}; read up to {steps:,}"))
    return summaries, remarks
