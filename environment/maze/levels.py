"""The built-in levels, and the level that the flags name."""

from dataclasses import dataclass

import numpy as np

from environment.maze.generator import Recipe, generate
from environment.maze.plan import FloorPlan, Placement, read_plan
from environment.text_map import unknown_level
from options import EnvironmentOptions

_STEPS_PER_CELL = 18  # the length of an episode, where a level has none of its own


@dataclass(frozen=True)
class Level:
    layout: FloorPlan | Recipe  # a recipe makes a new plan for each episode
    episode_length: int


@dataclass(frozen=True)
class SeededLevel:
    recipe: Recipe
    seed: int  # picked to match the DeepMind Lab level of the same name; docs/mazes.md has the measures
    episode_length: int
    static: bool = False

    def plan(self) -> FloorPlan:
        random = np.random.RandomState(self.seed)
        plan = generate(self.recipe, random)
        if not self.static:
            return plan
        drawn = plan.draw_placement(random)
        return FloorPlan(plan.walls, Placement(drawn.goal, drawn.apples, drawn.spawns & ~drawn.apples))


SEEDED_LEVELS = {
    "maze_random_goal_01": SeededLevel(Recipe(5, 10, ((3, 3), (3, 2)), 0), 168, 900),
    "maze_random_goal_02": SeededLevel(Recipe(9, 15, ((4, 6), (4, 3), (3, 3)), 3), 104, 2250),
    "maze_random_goal_03": SeededLevel(Recipe(13, 20, ((5, 7), (5, 6), (4, 7), (5, 4)), 1), 99, 4500),
    "maze_static_01": SeededLevel(Recipe(5, 10, ((2, 3),), 1), 438, 900, static=True),
    "maze_static_02": SeededLevel(Recipe(9, 15, ((4, 6), (3, 3)), 2), 175, 2250, static=True),
    "maze_static_03": SeededLevel(Recipe(13, 20, ((4, 6), (5, 5), (5, 4)), 6), 422, 4500, static=True),
}

# One room: the goal is never far, and most ways to it pass an apple.
_TINY = """
*******
*P A P*
*     *
*A G A*
*     *
*P A P*
*******
"""
_TINY_STEPS = 100

LEVEL_NAMES = (*SEEDED_LEVELS, "maze_tiny", "maze_procedural")


def load_level(options: EnvironmentOptions) -> Level:
    level = _named_level(options)
    return Level(level.layout, options.episode_length or level.episode_length)


def _named_level(options: EnvironmentOptions) -> Level:
    name = options.env_name
    if options.level_text:
        plan = read_plan(options.level_text, name)
        return Level(plan, _STEPS_PER_CELL * int(plan.open_cells.sum()))
    if name in SEEDED_LEVELS:
        return Level(SEEDED_LEVELS[name].plan(), SEEDED_LEVELS[name].episode_length)
    if name == "maze_tiny":
        return Level(read_plan(_TINY, name), _TINY_STEPS)
    if name == "maze_procedural":
        side = options.maze_size
        rooms = tuple(((2, 3), (3, 2), (3, 3))[room % 3] for room in range(side**2 // 24))
        return Level(Recipe(side, side, rooms, loops=side**2 // 60), _STEPS_PER_CELL * side**2)
    raise unknown_level(name, LEVEL_NAMES)
