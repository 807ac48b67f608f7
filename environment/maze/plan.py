"""A maze's floor plan, and reading one from text."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from environment.text_map import APPLE, FLOOR, SPAWN, WALL, TextMap, connected_parts, read_map
from errors import UserError

MAX_CELLS_A_SIDE = 500
SPAWN_DISTANCE = 5  # cells of path from the goal, at the least
CELLS_PER_APPLE = 10
SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))  # of a cell, as (row, column) steps: east, south, west, north
_WHERE_CELLS_ARE = "cells are every second character of every second row, with walls or openings between them"

Cell = tuple[int, int]  # row, column


@dataclass(frozen=True)
class Placement:
    """Where things are during an episode."""

    goal: Cell
    apples: np.ndarray  # [R, C] bool
    spawns: np.ndarray  # [R, C] bool


@dataclass(frozen=True)
class FloorPlan:
    """R by C cells. Cell (r, c) is `walls[2 r + 1, 2 c + 1]`; even rows and columns hold thin walls and their posts."""

    walls: np.ndarray  # [2 R + 1, 2 C + 1] bool
    fixed: Placement | None = None  # without one, each episode draws its own

    @property
    def open_cells(self) -> np.ndarray:
        return ~self.walls[1::2, 1::2]

    @property
    def room_posts(self) -> np.ndarray:
        """[R + 1, C + 1] bool: the corners without a post, which is what makes a room."""
        return ~self.walls[::2, ::2]

    def walled_sides(self) -> np.ndarray:
        """[R, C, 4] bool: which SIDES of each open cell are walls."""
        walls = self.walls
        sides = np.stack([walls[1::2, 2::2], walls[2::2, 1::2], walls[1::2, :-1:2], walls[:-1:2, 1::2]], axis=-1)
        return sides & self.open_cells[..., None]

    def rings(self, centre: Cell) -> Iterator[set[Cell]]:
        """The cells at 0, 1, 2, ... cells of path from `centre`."""
        previous: set[Cell] = set()
        ring = {centre}
        while ring:
            yield ring
            neighbours = {
                (row + down, column + right)
                for row, column in ring
                for down, right in SIDES
                if not self.walls[2 * row + 1 + down, 2 * column + 1 + right]
            }
            previous, ring = ring, neighbours - previous

    def spawns_for(self, goal: Cell) -> np.ndarray:
        """[R, C] bool: the cells far enough from the goal or, in a maze too small to have any, the farthest."""
        spawns = self.open_cells
        for ring in list(itertools.islice(self.rings(goal), SPAWN_DISTANCE + 1))[:-1]:
            for cell in ring:
                spawns[cell] = False
        return spawns

    def draw_placement(self, random: np.random.Generator | np.random.RandomState) -> Placement:
        cells = np.flatnonzero(self.open_cells)
        chosen = random.choice(cells, 1 + len(cells) // CELLS_PER_APPLE, replace=False)
        apples = np.zeros_like(self.open_cells)
        apples.flat[chosen[1:]] = True
        goal = divmod(int(chosen[0]), apples.shape[1])
        return Placement(goal, apples, self.spawns_for(goal))


def read_plan(text: str, name: str) -> FloorPlan:
    side = 2 * MAX_CELLS_A_SIDE + 1
    text_map = read_map(text, name, "PGA", side, f"{MAX_CELLS_A_SIDE} cells ({side} characters) a side")
    symbols = text_map.symbols
    if symbols.shape[0] % 2 == 0 or symbols.shape[1] % 2 == 0:
        raise UserError(
            f"{name} has {symbols.shape[0]} rows of {symbols.shape[1]} characters; both must be odd, "
            "because walls and cells take turns and there is a wall at each end"
        )
    is_cell = np.zeros(symbols.shape, bool)
    is_cell[1::2, 1::2] = True
    marked = (symbols != WALL) & (symbols != FLOOR)
    text_map.refuse(marked & ~is_cell, f"this mark is not on a cell; {_WHERE_CELLS_ARE}")
    walls = _walls_with_posts(text_map)
    cells = is_cell & ~walls
    if cells.sum() < 2:
        raise UserError(f"{name} needs at least two open cells, one for the goal and one to start from")

    if goal := text_map.goal():
        return _plan_with_goal(text_map, walls, cells, goal)
    parts = connected_parts(~walls)
    cut_off = cells & (parts != np.bincount(parts[cells]).argmax())
    text_map.refuse(cut_off, "this cell is walled off from the rest, so a random goal could be unreachable")
    if marked.any():
        warnings.warn(f"{name} has no G, so each episode draws its apples and starts: P and A are unused", stacklevel=1)
    return FloorPlan(walls)


def _plan_with_goal(text_map: TextMap, walls: np.ndarray, cells: np.ndarray, goal: tuple[int, int]) -> FloorPlan:
    apples, spawns = text_map.symbols == APPLE, text_map.symbols == SPAWN
    reaching = text_map.reaching_goal(~walls, goal, needed=spawns | apples if spawns.any() else cells)
    plan = FloorPlan(~reaching)  # sealed pockets become solid
    cell = (goal[0] // 2, goal[1] // 2)
    starts = spawns[1::2, 1::2] if spawns.any() else plan.spawns_for(cell)
    return FloorPlan(plan.walls, Placement(cell, apples[1::2, 1::2], starts))


def _walls_with_posts(text_map: TextMap) -> np.ndarray:
    """Adds the posts that a person may leave out, and refuses openings that look like a way through but are none."""
    drawn = text_map.symbols == WALL
    walls, false_openings = drawn.copy(), np.zeros_like(drawn)
    for axes in ((0, 1), (1, 0)):
        source, posted, false = (array.transpose(axes) for array in (drawn, walls, false_openings))
        before, after = source[1:-2:2], source[3::2]  # on either side of each inner row of walls
        posted[2:-1:2] |= before | after
        false[2:-1:2, 1::2] |= (before | after)[:, 1::2]  # leads into a solid cell
        false[2:-1:2, ::2] |= (before & after)[:, ::2]  # a post's width
    text_map.refuse(false_openings & ~drawn, f"this opening does not join two cells; {_WHERE_CELLS_ARE}")
    return walls
