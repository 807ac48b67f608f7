"""Plays one trial, and measures where its steps were spent."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from environment.interface import WAIT
from environment.maze.decor import decorate, screen_cell
from environment.maze.mazes import Mazes
from environment.maze.plan import FloorPlan
from experiment.exploration.plan import Trial
from experiment.scoring import batch_size, play_episodes, step_limit


@dataclass(frozen=True)
class Roaming:
    arm: str
    seed: int
    training_steps: int  # behind the checkpoint that played
    noise_screen: bool
    episodes: int
    cells_visited: float  # in an episode
    percent_at_screen: float  # of the steps, in the cell where the screen hangs or would hang
    percent_at_pictures: float  # in the other cells that have a picture on a wall
    percent_turning: float
    percent_in_cells: np.ndarray  # [R, C]


def picture_cells(maze: FloorPlan) -> np.ndarray:
    """[R, C] bool. The screen's cell is never one, so that both sides of a comparison count the same cells."""
    return decorate(maze, noise_screen=True)["picture"] >= 0


def roam(trial: Trial, maze: FloorPlan, episodes: int) -> Roaming:
    contestant = trial.contestant
    with contestant.start(batch_size("maze", episodes)) as (environments, player):
        mazes = cast(Mazes, environments)
        steps = np.zeros((maze.open_cells.size, mazes.spec.action_count))  # in each cell, with each action

        def count(actions: np.ndarray) -> None:
            playing = actions != WAIT
            np.add.at(steps, (mazes.cells()[playing], actions[playing]), 1)

        played = play_episodes(mazes, player, episodes, before_step=count, limit=step_limit(contestant.environment))
    percent = 100 * steps / steps.sum()
    return Roaming(
        arm=trial.arm,
        seed=contestant.choice.seed,
        training_steps=contestant.checkpoint.step if contestant.checkpoint else 0,
        noise_screen=contestant.environment.noise_screen,
        episodes=episodes,
        cells_visited=float(np.mean([episode.counters["cells_visited"] for episode in played])),
        percent_at_screen=float(percent[screen_cell(maze)].sum()),
        percent_at_pictures=float(percent[picture_cells(maze).ravel()].sum()),
        percent_turning=float(percent[:, np.char.startswith(mazes.spec.action_names, "look")].sum()),
        percent_in_cells=percent.sum(1).reshape(maze.open_cells.shape),
    )
