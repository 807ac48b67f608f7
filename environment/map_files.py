"""What the launch needs of a user's maze or grid file: its one spelling, and how it was read."""

from typing import NamedTuple

import numpy as np

from environment.gridworld import read_grid
from environment.maze.notations import read_drawing
from environment.text_map import FLOOR, GOAL, SPAWN, WALL, write_map


class ParsedMap(NamedTuple):
    text: str  # the same for every file that holds this map, and it reads back as this map
    reading: str  # a line for the user where the file's notation had to be chosen, or else ""


def parse_map(text: str, name: str, env_type: str) -> ParsedMap:
    """Raises a UserError that names the line and column of a fault in the file `name`."""
    if env_type == "maze":
        drawing = read_drawing(text, name)
        return ParsedMap(drawing.text(), drawing.reading)
    grid = read_grid(text, name)
    symbols = np.where(grid.walls, WALL, FLOOR)
    if not np.array_equal(grid.evaluation_starts, grid.training_starts):
        symbols[*grid.places[grid.evaluation_starts].T] = SPAWN
    symbols[*grid.places[grid.goal]] = GOAL
    return ParsedMap(write_map(symbols), "")
