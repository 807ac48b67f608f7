"""From a study file and typed flags to the runs of a study, each with its checked configuration."""

import contextlib
import dataclasses
import itertools
import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config import configuration, flags
from config.configuration import TRAINING_GROUPS, Config
from config.flags import Values, spell
from errors import UserError
from experiment.study.command_line import Request
from experiment.study.summary import Summary, summary_flags
from options import StudyOptions
from record.run_folder import RUNS

MOST_ARMS = 100
MOST_RUNS = 2000
LONGEST_ARM_NAME = 200
NOT_FOR_ARMS = {
    "seed": "use seeds, which is a count or, in a study file, a list",
    "checkpoint_dir": "a study names its run folders; see --study_dir",
    "change_flags": "a run with other flags is another run",
    "max_minutes": "type --max_minutes to limit the whole study",
    "flagfile": "write the flags into the study file",
}


@dataclass(frozen=True)
class Run:
    arm: str
    config: Config
    home: Path  # its trainer's current folder, from which relative paths start
    folder: Path
    summary_path: Path

    def __str__(self) -> str:
        return f"{self.arm}, seed {self.config.run.seed}"

    def summary(self) -> Summary | None:
        """The summary of this very run, if it has finished."""
        if not self.summary_path.exists():
            return None
        summary = Summary.read(self.summary_path)
        for name, value in summary_flags(self.config).items():
            if summary.flags.get(name) != value:
                raise UserError(
                    f"{self.summary_path} was trained with {spell(name, summary.flags.get(name))}, and the study now "
                    f"has {value}; set the old value, delete the summary and its run, or choose another --study_dir"
                )
        return summary


@dataclass(frozen=True)
class Study:
    folder: Path
    arms: list[str]
    baseline: str
    runs: list[Run]  # seed by seed, so that a study that is cut short is balanced


def plan_study(request: Request) -> Study:
    file, options = request.study_file, request.options
    shared = _read(file) if file else {}
    home = (file.parent if file else Path()).absolute()
    baseline, tables = shared.pop("baseline", ""), shared.pop("arms", {"": {}})
    if not (isinstance(tables, dict) and tables and all(isinstance(table, dict) for table in tables.values())):
        raise UserError(f'{file}: each arm is a table of flags, under a heading such as [arms."its name"]')

    arms: dict[str, list[Config]] = {}
    for title, table in tables.items():
        with _blaming(file, title):
            values = {"seeds": options.seeds} | shared | table | request.overrides
            seeds = _seeds(values.pop("seeds"))
            for name, typed in _variants(title, values):
                if name in arms:
                    raise UserError(f"two arms are named {name!r}")
                if len(arms) == MOST_ARMS or sum(map(len, arms.values())) + len(seeds) > MOST_RUNS:
                    raise UserError(f"a study has at most {MOST_ARMS} arms and {MOST_RUNS} runs")
                arms[name] = _configs(typed | _found_from_here(typed, request), seeds, home)
    _refuse_twins(arms)

    if options.study_dir:
        folder = Path(options.study_dir).expanduser()
    else:
        folder = file.with_suffix("") if file else Path("studies", _name_after_flags(arms, request.overrides))
    run_folders = RUNS / folder.resolve().name
    runs = [
        Run(arm, config, home, run_folders / _run_name(config), folder / "summaries" / f"{_run_name(config)}.json")
        for configs in itertools.zip_longest(*arms.values())
        for arm, config in zip(arms, configs, strict=True)
        if config
    ]
    return Study(folder, list(arms), choose_baseline(options.baseline or str(baseline), list(arms)), runs)


def choose_baseline(name: str, arms: list[str]) -> str:
    if name and name not in arms:
        raise UserError(f"the baseline {name!r} is none of the arms: {', '.join(map(repr, arms))}")
    return name or arms[0]


def _read(file: Path) -> Values:
    try:
        return tomllib.loads(flags.read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file} is not valid TOML: {error}") from None


@contextlib.contextmanager
def _blaming(file: Path | None, arm: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        place = (f"{file}: " if file else "") + (f"arm {arm!r}: " if arm else "")
        raise UserError(f"{place}{error}") from None


def _seeds(given: Any) -> list[int]:
    if not isinstance(given, list):
        return list(range(flags.parse([spell("seeds", given)], [StudyOptions])["seeds"]))
    if not 0 < len(given) <= MOST_RUNS:
        raise UserError(f"a list of seeds holds 1 to {MOST_RUNS} of them")
    seeds = [flags.parse([spell("seed", seed)], TRAINING_GROUPS[:1])["seed"] for seed in given]
    if len(set(seeds)) < len(seeds):
        raise UserError("the list of seeds repeats one")
    return seeds


def _variants(title: str, values: Values) -> Iterator[tuple[str, Values]]:
    """The name and the flags of an arm for each pairing of the values that are lists."""
    choices = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
    for name, each in choices.items():
        if name in NOT_FOR_ARMS:
            raise UserError(f"{name} cannot be set here: {NOT_FOR_ARMS[name]}")
        if not each or not all(isinstance(value, str | int | float) for value in each):
            raise UserError(f"{name!r} must be a flag with a value or a list of values (quote a name that has a dot)")
    if (count := math.prod(map(len, choices.values()))) > MOST_ARMS:
        raise UserError(f"the sweep makes {count:,} arms, and a study has at most {MOST_ARMS}")
    for pairing in itertools.product(*choices.values()):
        words = dict(zip(choices, map(spell, choices, pairing), strict=True))
        swept = [word.removeprefix("--") for name, word in words.items() if isinstance(values[name], list)]
        name = ", ".join(filter(None, [title.strip(), *swept])) or "baseline"
        if len(name) > LONGEST_ARM_NAME or len(name.splitlines()) > 1:
            raise UserError(f"an arm's name is one line of at most {LONGEST_ARM_NAME} characters")
        yield name, flags.parse(list(words.values()), TRAINING_GROUPS)


def _found_from_here(typed: Values, request: Request) -> Values:
    """A path on the command line starts from the current folder, even when there is a study file elsewhere."""
    if not request.study_file:
        return {}
    paths = {name: Path(typed[name]) for name in ("env_name", "init_from") if name in request.overrides and typed[name]}
    return {name: str(path.absolute()) for name, path in paths.items() if path.exists()}


def _configs(typed: Values, seeds: list[int], home: Path) -> list[Config]:
    with contextlib.chdir(home):
        first = configuration.resolve({"parallel_size": 1} | typed)
    return [dataclasses.replace(first, run=dataclasses.replace(first.run, seed=seed)) for seed in seeds]


def _run_name(config: Config) -> str:
    """After the flags and not the arm, which may be renamed. The number of workers changes what a run learns."""
    workers = config.launch.parallel_size
    return config.name() + (f"-parallel_size={workers}" if workers > 1 else "")


def _refuse_twins(arms: dict[str, list[Config]]) -> None:
    owners: dict[str, str] = {}
    for arm, configs in arms.items():
        for config in configs:
            idle = config.idle_flags()
            effective = {name: value for name, value in config.chosen().items() if name not in idle}
            if (owner := owners.setdefault(repr([effective, config.launch.parallel_size]), arm)) != arm:
                reason = f", since --{idle[0]} has no effect there" if idle else ""
                raise UserError(f"the arms {owner!r} and {arm!r} would train with the same flags and seed{reason}")


def _name_after_flags(arms: dict[str, list[Config]], overrides: Values) -> str:
    swept = [name for name, value in overrides.items() if isinstance(value, list)]
    return "-".join([next(iter(arms.values()))[0].name(), *(["sweep"] if swept else []), *swept])[:200]
