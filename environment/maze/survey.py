"""Measures levels: `python -m environment.maze.survey [LEVEL_OR_FILE ...]` prints a row of figures for each."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from environment.maze.decor import decorate, number_rooms
from environment.maze.levels import SEEDED_LEVELS, load_level
from environment.maze.mazes import Mazes
from environment.maze.plan import FloorPlan
from errors import UserError, command
from flags import read_text
from options import EnvironmentOptions

_BATCH = 8
_RANDOM_STEPS = 900_000
_MAX_GOALS = 500  # more than any built-in level has cells; a larger maze gets an even sample


@dataclass(frozen=True)
class Shape:
    dead_ends: int
    loops: int  # ways round a wall; open rooms have none
    rooms: int
    mean_path: float  # in cells, from a spawn to the goal
    pictures: int


@dataclass(frozen=True)
class RandomPlay:
    scores: np.ndarray  # [episodes]
    pixel_change: float  # mean absolute, from one frame to the next, with pixels from 0 to 1
    steps_per_second: float  # of CPU time


def measure_shape(plan: FloorPlan) -> Shape:
    cells, sides = np.argwhere(plan.open_cells), plan.walled_sides()
    passages = (4 * len(cells) - sides.sum()) // 2
    goals = (
        [plan.fixed.goal] if plan.fixed else [(row, column) for row, column in cells[:: 1 + len(cells) // _MAX_GOALS]]
    )
    paths = []
    for goal in goals:
        spawns = plan.fixed.spawns if plan.fixed else plan.spawns_for(goal)
        paths.append(np.mean([path for path, ring in enumerate(plan.rings(goal)) for cell in ring if spawns[cell]]))
    return Shape(
        dead_ends=int((sides.sum(axis=-1) == 3).sum()),
        loops=int(passages - len(cells) + 1 - plan.room_posts.sum()),
        rooms=int(number_rooms(plan).max()),
        mean_path=float(np.mean(paths)),
        pictures=int((decorate(plan, noise_screen=False)["picture"] >= 0).sum()),
    )


def play_randomly(options: EnvironmentOptions, steps: int, seed: int = 0) -> RandomPlay:
    """Plays whole episodes until there have been `steps` steps."""
    mazes, random = Mazes(options, _BATCH, seed), np.random.default_rng(seed)
    length = load_level(options).episode_length
    frames = mazes.reset()
    scores, changes, seconds = np.zeros((-(-steps // (length * _BATCH)), _BATCH)), [], 0.0
    for totals in scores:
        for number in range(length):
            actions = random.integers(mazes.spec.action_count, size=_BATCH)
            started = time.thread_time()
            step = mazes.step(actions)
            seconds += time.thread_time() - started
            totals += step.rewards
            if number % 10 == 0:  # a sample, since this costs more than the step
                changes.append(np.abs(step.observations.astype(np.int16) - frames).mean() / 255)
            frames = step.observations
    return RandomPlay(scores.ravel(), float(np.mean(changes)), scores.size * length / seconds)


@command
def main(names: list[str]) -> None:
    for name in names or (*SEEDED_LEVELS, "maze_tiny"):
        options = EnvironmentOptions(env_name=name, level_text=read_text(Path(name)) if Path(name).is_file() else "")
        plan = load_level(options).layout
        if not isinstance(plan, FloorPlan):
            raise UserError(f"{name} has no single floor plan to measure")
        shape, play = measure_shape(plan), play_randomly(options, _RANDOM_STEPS)
        print(
            f"{name}: {shape.dead_ends} dead ends, {shape.loops} loops, {shape.rooms} rooms, "
            f"mean path {shape.mean_path:.1f}, {shape.pictures} pictures; random policy {play.scores.mean():.2f} "
            f"+- {play.scores.std(ddof=1) / len(play.scores) ** 0.5:.2f} ({len(play.scores)} episodes), "
            f"pixel change {play.pixel_change:.3f}, {play.steps_per_second:,.0f} steps/s"
        )


if __name__ == "__main__":
    main()
