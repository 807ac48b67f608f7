"""Reads a study file, and turns its lists into arms."""

import itertools
import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config import flags
from config.configuration import TRAINING_GROUPS
from config.flags import Values, spell
from errors import UserError
from options import StudyOptions

MOST_ARMS = 100
MOST_RUNS = 2000
LONGEST_ARM_NAME = 200
SETTINGS = ("baseline", "metrics", "evaluation_episodes")
NOT_FOR_ARMS = {
    "seed": "use seeds, which is a count or, in a study file, a list",
    "checkpoint_dir": "a study names its run folders; see --study_dir",
    "change_flags": "a run with other flags is another run",
    "extend_to": "a longer run is another run; set max_time_step",
    "max_minutes": "type --max_minutes to limit the whole study",
    "flagfile": "write the flags into the study file",
}


@dataclass(frozen=True)
class StudyFile:
    settings: Values  # flags of StudyOptions
    shared: Values  # flags of every arm, and `seeds`
    tables: dict[str, Values]  # each heading's own
    reference_scores: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Variant:
    """One arm, before it has seeds."""

    name: str
    method: str  # its name but for a swept level
    flags: Values
    swept: list[str]


def read_study_file(file: Path | None) -> StudyFile:
    """With no file, it is a study of one arm with no flags."""
    try:
        shared = tomllib.loads(flags.read_text(file)) if file else {}
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"it is not valid TOML: {error}") from None
    tables = shared.pop("arms", {"": {}})
    if not (isinstance(tables, dict) and tables and all(isinstance(table, dict) for table in tables.values())):
        raise UserError('each arm is a table of flags, under a heading such as [arms."its name"]')
    settings: Values = {name: shared.pop(name) for name in SETTINGS if name in shared}
    if isinstance(settings.get("metrics"), list):
        settings["metrics"] = ",".join(map(str, settings["metrics"]))
    if "baseline" in settings:
        settings["baseline"] = str(settings["baseline"])
    references = _reference_scores(shared.pop("reference_scores", {}))
    return StudyFile(flags.check(settings, [StudyOptions]), shared, tables, references)


def seed_list(given: Any) -> list[int]:
    if not isinstance(given, list):
        return list(range(flags.check({"seeds": given}, [StudyOptions])["seeds"]))
    if not 0 < len(given) <= MOST_RUNS:
        raise UserError(f"a list of seeds holds 1 to {MOST_RUNS} of them")
    seeds = [flags.check({"seed": seed}, TRAINING_GROUPS)["seed"] for seed in given]
    if len(set(seeds)) < len(seeds):
        raise UserError("the list of seeds repeats one")
    return seeds


def variants(title: str, values: Values) -> Iterator[Variant]:
    """An arm for each pairing of the values that are lists."""
    choices = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
    swept = [name for name, value in values.items() if isinstance(value, list)]
    for name, each in choices.items():
        if name in NOT_FOR_ARMS:
            raise UserError(f"{name} cannot be set here: {NOT_FOR_ARMS[name]}")
        if not each or (isinstance(each[0], dict) and name not in flags.declared(*TRAINING_GROUPS)):
            raise UserError(f"{name!r} must be a flag with a value or a list of values (quote a name that has a dot)")
    if (count := math.prod(map(len, choices.values()))) > MOST_ARMS:
        raise UserError(f"the sweep makes {count:,} arms, and a study has at most {MOST_ARMS}")
    for pairing in itertools.product(*choices.values()):
        typed = dict(zip(choices, pairing, strict=True))
        name = _name(title, {flag: typed[flag] for flag in swept})
        if len(name) > LONGEST_ARM_NAME or len(name.splitlines()) > 1:
            raise UserError(f"an arm's name is one line of at most {LONGEST_ARM_NAME} characters")
        method = _name(title, {flag: typed[flag] for flag in swept if flag != "env_name"})
        yield Variant(name, method, flags.check(typed, TRAINING_GROUPS), swept)


def _name(title: str, swept: Values) -> str:
    words = [spell(name, value).removeprefix("--") for name, value in swept.items()]
    return ", ".join(filter(None, [title.strip(), *words])) or "baseline"


def _reference_scores(table: Any) -> dict[str, tuple[float, float]]:
    try:
        pairs = {level: (float(zero), float(one)) for level, (zero, one) in table.items()}
        if all(math.isfinite(one - zero) and one != zero for zero, one in pairs.values()):
            return pairs
    except AttributeError, TypeError, ValueError:
        pass
    raise UserError('[reference_scores] holds two different numbers for a level, as in "maze_tiny" = [2, 50]')
