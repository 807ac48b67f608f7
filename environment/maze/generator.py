"""Makes floor plans: open rooms joined by winding corridors one cell wide."""

from dataclasses import dataclass

import numpy as np

from environment.maze.plan import SIDES, FloorPlan
from jit import njit

_TRIES_PER_ROOM = 20


@dataclass(frozen=True)
class Recipe:
    rows: int
    columns: int
    rooms: tuple[tuple[int, int], ...]  # rows and columns of each; one that finds no space is left out
    loops: int  # walls knocked through once every cell is connected


def generate(recipe: Recipe, random: np.random.RandomState) -> FloorPlan:
    """NumPy keeps the stream of RandomState, unlike Generator's, the same in every version: a seed names a maze."""
    walls = np.ones((2 * recipe.rows + 1, 2 * recipe.columns + 1), bool)
    for height, width in recipe.rooms:
        for _ in range(_TRIES_PER_ROOM):
            top, left = random.randint(recipe.rows - height + 1), random.randint(recipe.columns - width + 1)
            room = walls[2 * top + 1 : 2 * (top + height), 2 * left + 1 : 2 * (left + width)]
            if room.all():
                room[:] = False
                break
    cell_count = recipe.rows * recipe.columns
    side_orders = random.random_sample((cell_count, len(SIDES))).argsort(axis=1)
    _carve(walls, random.randint(cell_count), side_orders, np.zeros(cell_count, bool), np.empty(cell_count, np.int64))

    rows, columns = np.nonzero(walls[1:-1, 1:-1])
    between_cells = np.flatnonzero((rows + columns) % 2)
    doors = random.choice(between_cells, min(recipe.loops, len(between_cells)), replace=False)
    walls[rows[doors] + 1, columns[doors] + 1] = False
    return FloorPlan(walls)


@njit(nogil=True)
def _carve(walls: np.ndarray, start: int, side_orders: np.ndarray, reached: np.ndarray, trail: np.ndarray) -> None:
    """A depth-first walk that opens a wall only into a new cell, and reaches the whole of a room at once."""
    rows, columns = walls.shape[0] // 2, walls.shape[1] // 2
    trail[0], reached[start] = start, True
    length, spread = 1, 0
    while length:
        # Before it opens another wall, the walk spreads from each new cell to those with no wall in between.
        spreading = spread < length
        cell = trail[spread if spreading else length - 1]
        row, column = cell // columns, cell % columns
        walls[2 * row + 1, 2 * column + 1] = False
        for side in side_orders[cell]:
            down, right = SIDES[side]
            neighbour = cell + down * columns + right
            if not (0 <= row + down < rows and 0 <= column + right < columns) or reached[neighbour]:
                continue
            if spreading and walls[2 * row + 1 + down, 2 * column + 1 + right]:
                continue
            walls[2 * row + 1 + down, 2 * column + 1 + right] = False
            trail[length], reached[neighbour] = neighbour, True
            length += 1
            if not spreading:
                break
        if spreading:
            spread += 1
        elif spread == length:  # no way on from here
            length = spread = length - 1
