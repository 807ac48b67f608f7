"""Turns run folders into trials: each of their policies and the random one, with the noise screen off and on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from config.flags import Values
from environment.maze.levels import load_level
from environment.maze.plan import FloorPlan
from errors import UserError
from experiment.contestant import Contestant, find_contestant
from experiment.study.arms import arm_name, chosen_flags, distinctions, rules_of
from experiment.study.folders import run_folders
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
    left_out: list[Path]  # runs on other levels


def plan_trials(paths: Sequence[Path], policy: str = "all") -> Plan:
    """Each run plays on its own seed, and the random policy once on each of those."""
    configs = {folder: RunFolder(folder).config() for folder in run_folders(paths)}
    runs = {folder: config.values() for folder, config in configs.items()}
    with_head = [folder for folder, flags in runs.items() if flags.get("use_surprise_pursuit")]
    if policy == "surprise" and not with_head:
        raise UserError("--policy=surprise needs a run that was trained with --use_surprise_pursuit")
    # Where some runs have a surprise policy, it is their maze that is drawn.
    deciding = with_head if with_head and policy != "agent" else list(runs)
    if len({rules_of(runs[folder]) for folder in deciding}) > 1:
        raise UserError("these runs were trained on different levels, so the cells that they visit do not compare")
    level = configs[deciding[0]].environment
    if level.env_type != "maze" or not isinstance(maze := load_level(level).layout, FloorPlan):
        raise UserError(f"{level.env_name} is no built-in maze with fixed walls, so there is no map to draw")
    left_out = [folder for folder, flags in runs.items() if rules_of(flags) != rules_of(runs[deciding[0]])]
    runs = {folder: runs[folder] for folder in (with_head if policy == "surprise" else runs) if folder not in left_out}

    def trials(arm: str, acting: str, folder: Path) -> list[Trial]:
        typed = {"checkpoint_dir": folder, "policy": acting, "seed": runs[folder]["seed"]}
        return [Trial(arm, find_contestant(typed | {"noise_screen": shown})) for shown in (False, True)]

    one_of_each_seed = {flags["seed"]: folder for folder, flags in runs.items()}
    players = [(RANDOM, "random", one_of_each_seed[seed]) for seed in sorted(one_of_each_seed)]
    players += [
        (f"{acting} policy: {arm}", acting, folder)
        for acting in (("agent", "surprise") if policy == "all" else (policy,))
        for arm, folders in _arms(runs).items()
        for folder in folders
        if acting == "agent" or folder in with_head
    ]
    shared_flags = chosen_flags(list(runs.values()))[0]
    return Plan(maze, shared_flags, [trial for player in players for trial in trials(*player)], left_out)


def _arms(runs: Mapping[Path, Values]) -> dict[str, list[Path]]:
    """Runs that go on from a study's each have a parent of their own, and still form one arm."""
    words = distinctions([flags | {"init_from": flags["init_from"] and "RUN"} for flags in runs.values()])
    arms: dict[str, dict[int, Path]] = {}
    for name, (folder, flags) in zip(map(arm_name, words), runs.items(), strict=True):
        if (twin := arms.setdefault(name, {}).setdefault(flags["seed"], folder)) != folder:
            raise UserError(f"{twin} and {folder} have the same flags and seed, so they are not independent runs")
    return {name: [seeds[seed] for seed in sorted(seeds)] for name, seeds in arms.items()}
