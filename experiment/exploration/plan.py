"""Turns run folders into trials: each surprise policy and the random one, with the noise screen off and on."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from config.flags import Values
from environment.maze.levels import load_level
from environment.maze.plan import FloorPlan
from errors import UserError
from experiment.contestant import Contestant, find_contestant
from experiment.study.results import chosen_flags, group_into_arms, run_folders
from record.run_folder import RunFolder

RANDOM = "random policy"


@dataclass(frozen=True)
class Trial:
    arm: str
    contestant: Contestant


@dataclass(frozen=True)
class Plan:
    maze: FloorPlan
    shared_flags: Values  # those off their defaults that all the runs were trained with
    trials: list[Trial]


def plan_trials(paths: Sequence[Path]) -> Plan:
    """Each run plays on its own seed, and the random policy once on each of those."""
    configs = {folder: RunFolder(folder).config() for folder in run_folders(paths)}
    configs = {folder: config for folder, config in configs.items() if config.values().get("use_surprise_pursuit")}
    if not configs:
        raise UserError("name at least one run that was trained with --use_surprise_pursuit")
    levels = {dataclasses.replace(config.environment, noise_screen=False) for config in configs.values()}
    if len(levels) > 1:
        raise UserError("these runs were trained on different levels, so the cells that they visit do not compare")
    (level,) = levels
    if level.env_type != "maze" or not isinstance(maze := load_level(level).layout, FloorPlan):
        raise UserError(f"{level.env_name} is no built-in maze with fixed walls, so there is no map to draw")

    def trials(arm: str, policy: str, folder: Path) -> list[Trial]:
        typed = {"checkpoint_dir": str(folder), "policy": policy, "seed": configs[folder].run.seed}
        return [Trial(arm, find_contestant(typed | {"noise_screen": shown})) for shown in (False, True)]

    # Runs that go on from a study's each have a parent of their own, and still form one arm.
    flags = {folder: config.values() for folder, config in configs.items()}
    arms = group_into_arms({folder: own | {"init_from": own["init_from"] and "RUN"} for folder, own in flags.items()})
    one_of_each_seed = {config.run.seed: folder for folder, config in configs.items()}
    players = [(RANDOM, "random", one_of_each_seed[seed]) for seed in sorted(one_of_each_seed)]
    players += [(f"surprise policy: {arm}", "surprise", folder) for arm, folders in arms.items() for folder in folders]
    return Plan(maze, chosen_flags(list(flags.values()))[0], [trial for player in players for trial in trials(*player)])
