"""Ways to set up and play mazes through their public interface."""

import math

import numpy as np

from environment.factory import make_environments
from environment.maze.plan import FloorPlan
from options import EnvironmentOptions

LOOK_LEFT, LOOK_RIGHT, STRAFE_LEFT, STRAFE_RIGHT, FORWARD, BACK = range(6)


def make(env_name="maze_random_goal_01", count=1, seed=0, labels=(), **flags):
    mazes = make_environments(EnvironmentOptions(env_name=env_name, **flags), count, seed, labels=labels)
    return mazes, mazes.reset()


def step(mazes, action):
    return mazes.step(np.full(mazes.count, action, np.int32))


def place(mazes, x, y, degrees):
    """Moves every player, to a point in cells."""
    players = mazes._players
    players["x"], players["y"], players["heading"] = 100 * x, 100 * y, math.radians(degrees)


def room(rows, columns, marks):
    """The text of one open room, with {(row, column): mark} in its cells."""
    symbols = np.pad(np.full((2 * rows - 1, 2 * columns - 1), " "), 1, constant_values="*")
    for (row, column), mark in marks.items():
        symbols[2 * row + 1, 2 * column + 1] = mark
    return "\n".join(map("".join, symbols))


def paths_to_goal(view):
    goal = (int(view.goal[1]), int(view.goal[0]))
    return {cell: path for path, ring in enumerate(FloorPlan(view.walls).rings(goal)) for cell in ring}


def towards_goal(view, paths):
    """Turns to the middle of the next cell on the way, then walks."""
    x, y = view.position
    row, column = int(y), int(x)
    ways = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
    cells = [
        (row + down, column + right)
        for down, right in ways
        if not view.walls[2 * row + 1 + down, 2 * column + 1 + right]
    ]
    row, column = min(cells, key=paths.get)
    error = math.remainder(math.atan2(row + 0.5 - y, column + 0.5 - x) - view.heading, math.tau)
    return FORWARD if abs(error) < math.radians(10) else LOOK_RIGHT if error > 0 else LOOK_LEFT
