"""Measures levels: `python -m environment.maze.survey [LEVEL_OR_FILE ...]` prints a row of figures for each."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from config.flags import read_text
from environment.map_files import parse_map
from environment.maze.decor import decorate, number_rooms
from environment.maze.levels import SEEDED_LEVELS, load_level
from environment.maze.mazes import Mazes
from environment.maze.plan import FloorPlan
from errors import UserError, command
from options import EnvironmentOptions

_BATCH = 8
_SCORED_STEPS, _MAX_EPISODES, _DRAWN_STEPS = 9_000_000, 10_000, 72_000
_MAX_GOALS = 500  # more than any built-in level has cells; a larger maze gets an even sample


@dataclass(frozen=True)
class Shape:
    dead_ends: int
    loops: int  # ways round a wall; open rooms have none
    rooms: int
    mean_path: float  # in cells, from a spawn to the goal
    pictures: int


def measure_shape(plan: FloorPlan) -> Shape:
    cells, sides = np.argwhere(plan.open_cells), plan.walled_sides()
    passages = (4 * len(cells) - sides.sum()) // 2
    candidates = np.argwhere(plan.goal_cells())
    goals = [(row, column) for row, column in candidates[:: 1 + len(candidates) // _MAX_GOALS]]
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


def random_scores(options: EnvironmentOptions, episodes: int) -> np.ndarray:
    """The score of a uniformly random policy in each episode."""
    mazes = Mazes(replace(options, frame_size=1), episodes, seed=0)  # it does not look, so next to nothing is drawn
    mazes.reset()
    random, scores = np.random.default_rng(0), np.zeros(episodes)
    for _ in range(load_level(options).episode_length):
        scores += mazes.step(random.integers(mazes.spec.action_count, size=episodes)).rewards
    return scores


def measure_frames(options: EnvironmentOptions, steps: int) -> tuple[float, float]:
    """Under a random policy: the mean absolute change of a pixel, out of 1, and steps per second of CPU time."""
    mazes = Mazes(options, _BATCH, seed=0)
    frames, changes, seconds = mazes.reset(), [], 0.0
    for actions in np.random.default_rng(0).integers(mazes.spec.action_count, size=(steps // _BATCH, _BATCH)):
        started = time.thread_time()
        previous, frames = frames, mazes.step(actions).observations
        seconds += time.thread_time() - started
        changes.append(np.abs(frames.astype(np.int16) - previous).mean() / 255)
    return float(np.mean(changes)), _BATCH * len(changes) / seconds


@command
def main(names: list[str]) -> None:
    for name in names or (*SEEDED_LEVELS, "maze_tiny"):
        options = EnvironmentOptions(env_name=name, level_text=read_text(Path(name)) if Path(name).is_file() else "")
        level = load_level(options)
        if not isinstance(level.layout, FloorPlan):
            raise UserError(f"{name} has no single floor plan to measure")
        if options.level_text and (reading := parse_map(options.level_text, name, "maze").reading):
            print(reading)
        shape = measure_shape(level.layout)
        scores = random_scores(options, min(max(_SCORED_STEPS // level.episode_length, 2), _MAX_EPISODES))
        pixel_change, speed = measure_frames(options, _DRAWN_STEPS)
        print(
            f"{name}: {shape.dead_ends} dead ends, {shape.loops} loops, {shape.rooms} rooms, "
            f"mean path {shape.mean_path:.1f}, {shape.pictures} pictures; random policy {scores.mean():.2f} "
            f"+- {scores.std(ddof=1) / len(scores) ** 0.5:.2f} ({len(scores)} episodes), "
            f"pixel change {pixel_change:.3f}, {speed:,.0f} steps/s"
        )


if __name__ == "__main__":
    main()
