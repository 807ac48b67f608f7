"""A maze's floor plan, and reading one from text."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from environment.maze.notations import read_drawing
from environment.text_map import APPLE, FLOOR, GOAL, SPAWN, first_place

SPAWN_DISTANCE = 5  # cells of path from the goal, at the least
CELLS_PER_APPLE = 10
SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))  # of a cell, as (row, column) steps: east, south, west, north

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
    marks: np.ndarray | None = None  # [R, C]: the symbols of a user's file, which each draw obeys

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
        """[R, C] bool: the marked starts, or else the cells far from the goal (in a small maze, the farthest)."""
        if self.marks is not None and SPAWN in self.marks:
            return self.marks == SPAWN
        spawns = self.open_cells
        for ring in list(itertools.islice(self.rings(goal), SPAWN_DISTANCE + 1))[:-1]:
            for cell in ring:
                spawns[cell] = False
        return spawns

    def goal_cells(self) -> np.ndarray:
        """[R, C] bool: where the goal can be."""
        if self.fixed:
            cells = np.zeros_like(self.open_cells)
            cells[self.fixed.goal] = True
            return cells
        if self.marks is None:
            return self.open_cells
        return self.marks == (GOAL if GOAL in self.marks else FLOOR)

    def draw_placement(self, random: np.random.Generator | np.random.RandomState) -> Placement:
        """Draws what the marks leave open: the goal and, in a maze without a G or an A, the apples."""
        marks = np.zeros_like(self.open_cells) if self.marks is None else self.marks
        cells, apples = np.flatnonzero(self.goal_cells()), marks == APPLE
        count = 0 if apples.any() or GOAL in marks else min(self.open_cells.sum() // CELLS_PER_APPLE, len(cells) - 1)
        chosen = random.choice(cells, 1 + count, replace=False)
        apples.flat[chosen[1:]] = True
        goal = divmod(int(chosen[0]), apples.shape[1])
        return Placement(goal, apples, self.spawns_for(goal))


def read_plan(text: str, name: str) -> FloorPlan:
    drawing = read_drawing(text, name)
    plan, goals = FloorPlan(drawing.walls, marks=drawing.cells), drawing.cells == GOAL
    if goals.sum() != 1:
        return plan
    goal = first_place(goals)
    return replace(plan, fixed=Placement(goal, drawing.cells == APPLE, plan.spawns_for(goal)))
