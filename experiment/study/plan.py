"""From a study file and typed flags to the runs of a study, each with its checked configuration."""

import contextlib
import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from config import configuration, flags
from config.configuration import Config
from config.flags import Values
from environment.spec import EnvironmentSpec
from errors import UserError
from experiment.study import places
from experiment.study.command_line import Request, metric_names
from experiment.study.study_file import MOST_ARMS, MOST_RUNS, read_study_file, seed_list, variants
from experiment.study.summarising import steps_done
from experiment.study.summary import Summary, summary_flags
from options import EnvironmentOptions, StudyOptions
from record.run_folder import RunFolder
from train.probe import EnvironmentProbe

# One worker, since the runs are the parallelism; and the CPU, since they would all take the first GPU.
RUN_DEFAULTS: Values = {"parallel_size": 1, "device": "cpu"}


@dataclass(frozen=True)
class Run:
    arm: str
    config: Config
    home: Path  # its trainer's current folder, from which relative paths start
    folder: Path
    summary_path: Path
    evaluation_episodes: int = 0

    def __str__(self) -> str:
        return f"{self.arm}, seed {self.config.run.seed}"

    def summary(self) -> Summary | None:
        """None until it has finished training."""
        return Summary.read(self.summary_path) if self.summary_path.exists() else None

    def is_trained_here(self) -> bool:
        """Whether its folder's newest checkpoint is the one at the run's end."""
        folder = RunFolder(self.folder)
        is_finished = steps_done(self.folder) >= self.config.run.max_time_step
        return is_finished and bool(folder.checkpoints.paths()) and not folder.changes()

    def is_waiting(self) -> bool:
        """To be trained, or only evaluated. A run that has a summary is never trained again."""
        if not (summary := self.summary()):
            return True
        return (
            bool(self.evaluation_episodes)
            and not summary.evaluation(self.evaluation_episodes)
            and self.is_trained_here()
        )


@dataclass(frozen=True)
class PlannedArm:
    method: str  # its name but for a swept level
    own_flags: Sequence[str]  # those of its table, and the swept ones
    configs: list[Config]  # one for each seed
    map_as_written: str  # before it was given its canonical spelling


@dataclass(frozen=True)
class Study:
    folder: Path
    arms: Mapping[str, PlannedArm]
    baseline: str
    runs: list[Run]  # seed by seed, so that a study that is cut short is balanced
    metrics: Sequence[str]
    evaluation_episodes: int
    reference_scores: Mapping[str, tuple[float, float]]
    variation: Values  # the flags that were typed beside its file
    probe: EnvironmentProbe = field(compare=False)


class StudyProbe(EnvironmentProbe):
    """A report, or the head of a cluster, needs no simulator: the summaries tell what kind of environment it was."""

    def __init__(self, study_folder: Path | None) -> None:
        super().__init__()
        self._folder = study_folder.absolute() if study_folder else None

    def profile(self, environment: EnvironmentOptions, timeout: float) -> str:
        try:
            return super().profile(environment, timeout)
        except UserError:
            for path in _summary_paths(self._folder) if self._folder else []:
                if (stored := Summary.read(path).flags)["env_name"] == environment.env_name:
                    return str(stored["env_profile"])
            raise


def plan_study(request: Request) -> Study:
    file = request.study_file
    with _blaming(file):
        contents = read_study_file(file)
    options = flags.fill(StudyOptions, contents.settings | request.typed)
    home = (file.parent if file else Path()).absolute()
    folder = Path(options.study_dir).expanduser() if options.study_dir else file and file.with_suffix("")
    probe = StudyProbe(folder)

    arms: dict[str, PlannedArm] = {}
    for title, table in contents.tables.items():
        with _blaming(file, title):
            values = {"seeds": options.seeds} | contents.shared | table | request.overrides
            seeds = seed_list(values.pop("seeds"))
            for variant in variants(title, values):
                if variant.name in arms:
                    raise UserError(f"two arms are named {variant.name!r}")
                if len(arms) == MOST_ARMS or sum(len(arm.configs) for arm in arms.values()) + len(seeds) > MOST_RUNS:
                    raise UserError(f"a study has at most {MOST_ARMS} arms and {MOST_RUNS} runs")
                typed: Values = RUN_DEFAULTS | variant.flags | _found_from_here(variant.flags, request)
                with contextlib.chdir(home):
                    first = configuration.resolve(typed, probe=probe)
                    map_file = Path(typed["env_name"]).expanduser() if first.environment.level_text else None
                    as_written = flags.read_text(map_file, limit=2**23) if map_file else ""
                configs = [dataclasses.replace(first, run=dataclasses.replace(first.run, seed=seed)) for seed in seeds]
                arms[variant.name] = PlannedArm(variant.method, [*table, *variant.swept], configs, as_written)

    folder = folder or Path("studies", _name_after_flags(arms, request.overrides))
    methods = {arm.method: name for name, arm in reversed(arms.items())} | {name: name for name in arms}
    is_beside_file = bool(file and file.with_suffix("").resolve() == folder.resolve())
    if not is_beside_file:
        places.refuse_another_files_folder(folder)
    return Study(
        folder=folder,
        arms=arms,
        baseline=methods.get(options.baseline) or choose_baseline(options.baseline, list(arms)),
        runs=_runs(arms, home, folder, options.evaluation_episodes),
        metrics=metric_names(options.metrics),
        evaluation_episodes=options.evaluation_episodes,
        reference_scores=contents.reference_scores,
        variation=request.variation if is_beside_file else {},
        probe=probe,
    )


def choose_baseline(name: str, arms: list[str]) -> str:
    if name and name not in arms:
        raise UserError(f"the baseline {name!r} is none of the arms: {', '.join(map(repr, arms))}")
    return name or arms[0]


def effective_flags(values: Values, spec: EnvironmentSpec | None = None) -> Values:
    """Equal for runs that train alike."""
    names = [name for name in values if name != "env_profile" and configuration.has_effect(name, values, spec)]
    return {name: configuration.meaning(name, values, spec) for name in names}


@contextlib.contextmanager
def _blaming(file: Path | None, arm: str = "") -> Iterator[None]:
    try:
        yield
    except UserError as error:
        place = (f"{file}: " if file else "") + (f"arm {arm!r}: " if arm else "")
        raise UserError(f"{place}{error}") from None


def _found_from_here(typed: Values, request: Request) -> Values:
    """A path on the command line starts from the current folder, even when there is a study file elsewhere."""
    if not request.study_file:
        return {}
    paths = {name: Path(typed[name]) for name in ("env_name", "init_from") if name in request.overrides and typed[name]}
    return {name: str(path.absolute()) for name, path in paths.items() if path.exists()}


def _runs(arms: Mapping[str, PlannedArm], home: Path, folder: Path, evaluation_episodes: int) -> list[Run]:
    runs_folder = places.runs_folder(folder)
    runs: dict[str, Run] = {}
    for configs in itertools.zip_longest(*(arm.configs for arm in arms.values())):
        for arm, config in zip(arms, configs, strict=True):
            if not config:
                continue
            # After the flags and not the arm, which may be renamed. The number of workers changes what a run learns.
            workers = config.launch.parallel_size
            name = config.name() + (f"-parallel_size={workers}" if workers > 1 else "")
            if name in runs:
                raise UserError(f"the arms {runs[name].arm!r} and {arm!r} would train with the same flags and seed")
            summary_path = folder / "summaries" / f"{name}.json"
            runs[name] = Run(arm, config, home, runs_folder / name, summary_path, evaluation_episodes)
    return _with_renamed_summaries(list(runs.values()), arms, folder)


def _with_renamed_summaries(runs: list[Run], arms: Mapping[str, PlannedArm], folder: Path) -> list[Run]:
    """A name leaves out the flags that have their defaults, so a new default renames a run that is still the same.

    Another run may then come to have its old name, so a summary goes by its flags first and its name second.
    """

    def identity(values: Values, workers: int) -> str:
        return repr([sorted(effective_flags(values).items()), workers])

    stored = defaultdict(list)
    for path in sorted(_summary_paths(folder)):
        workers = re.search(r"-parallel_size=(\d+)$", path.stem)
        stored[identity(Summary.read(path).flags, int(workers[1]) if workers else 1)].append(path)

    def by_flags(run: Run) -> Path | None:
        for text in (run.config.environment.level_text, arms[run.arm].map_as_written):
            key = identity(summary_flags(run.config.values() | {"level_text": text}), run.config.launch.parallel_size)
            if paths := stored.get(key):
                return run.summary_path if run.summary_path in paths else paths[0]
        return None

    def by_name(run: Run) -> Path:
        path = run.summary_path
        while path in claimed:
            path = path.with_name(f"_{path.name}")
        return path

    matches = [by_flags(run) if stored else None for run in runs]
    claimed = set(matches)
    return [dataclasses.replace(run, summary_path=own or by_name(run)) for run, own in zip(runs, matches, strict=True)]


def _summary_paths(folder: Path) -> set[Path]:
    return set(folder.glob("summaries/*.json"))


def _name_after_flags(arms: Mapping[str, PlannedArm], overrides: Values) -> str:
    swept = [name for name, value in overrides.items() if isinstance(value, list)]
    return "-".join([next(iter(arms.values())).configs[0].name(), *(["sweep"] if swept else []), *swept])[:200]
