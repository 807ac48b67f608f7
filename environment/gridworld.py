"""OptionZero's GridWorld, and users' own grids: every step costs 1 until the goal is reached."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from environment.interface import WAIT, Environments, Step
from environment.spec import EnvironmentSpec, Kind, Label, Part, choose_labels
from environment.text_map import SPAWN, WALL, read_map, unknown_level
from errors import UserError
from options import EnvironmentOptions

ACTION_NAMES = ("up", "down", "left", "right")
MAX_SIDE = 128
_MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)])  # the last is the one that WAIT, -1, picks
_TIME_LIMIT = 200
_STEPS_PER_CELL = 2  # a larger grid gets more time, so that its longest path always fits
_PICTURE_WIDTH = 640
_WALL_COLOUR, _FLOOR_COLOUR, _LINE_COLOUR = (52, 58, 72), (238, 238, 232), (208, 208, 204)
_GOAL_COLOUR, _PLAYER_COLOUR = (60, 180, 90), (225, 70, 60)

_BUILT_IN = """
####################
#...######.....#G###
#...######..##.#.###
###.######..##.#.###
#.#.##.........#.###
#.#.##.###..##.#.###
#......###..##.#.###
#...######..##.#.###
#P.......#...#...###
####################
"""


@dataclass(frozen=True)
class Grid:
    """The N free cells are numbered in reading order."""

    walls: np.ndarray  # [rows, columns] bool
    places: np.ndarray  # [N, 2] row and column
    successors: np.ndarray  # [N, 5]; the cell that each of _MOVES leads to
    goal: int
    training_starts: np.ndarray
    evaluation_starts: np.ndarray


@dataclass(frozen=True)
class GridOverview:
    walls: np.ndarray  # [rows, columns] bool
    position: tuple[int, int]  # row, column
    goal: tuple[int, int]


def read_grid(text: str, name: str) -> Grid:
    text_map = read_map(text, name, "PG", MAX_SIDE, f"{MAX_SIDE} a side")
    goal = text_map.goal()
    if goal is None:
        raise UserError(f"{name} has no goal; mark one cell with G")
    free, marked = text_map.symbols != WALL, text_map.symbols == SPAWN
    free = text_map.reaching_goal(free, goal, needed=marked if marked.any() else free)  # sealed pockets become wall
    places = np.argwhere(free)
    if len(places) < 2:
        raise UserError(f"{name} has no free cell to start from")

    numbers = np.cumsum(free).reshape(free.shape) - 1
    rows, columns = (places[:, None] + _MOVES).transpose(2, 0, 1)
    successors = np.where(free[rows, columns], numbers[rows, columns], np.arange(len(places))[:, None])
    out_of_line = (places != goal).all(axis=1)  # as in the paper, no start is in the goal's row or column
    starts = np.flatnonzero(out_of_line if out_of_line.any() else (places != goal).any(axis=1))
    return Grid(~free, places, successors, int(numbers[goal]), starts, numbers[marked] if marked.any() else starts)


class GridWorlds(Environments):
    """Shows a one-hot cell, or five planes: goal, free cells, previous cell, present cell and share of time used."""

    def __init__(
        self,
        options: EnvironmentOptions,
        count: int,
        seed: int,
        *,
        evaluation: bool = False,
        labels: Sequence[str] = (),
    ) -> None:
        if not options.level_text and options.env_name != "gridworld":
            raise unknown_level(options.env_name, ("gridworld",))
        self.grid = grid = read_grid(options.level_text or _BUILT_IN, options.env_name)
        self._planes = options.grid_planes
        shape = (*grid.walls.shape, 5) if self._planes else (len(grid.places),)
        part = Part(Kind.PLANES if self._planes else Kind.VECTOR, shape, in_unit_range=True)
        chosen = choose_labels({"position": Label((), grid.walls.size)}, labels)
        self.spec = EnvironmentSpec({"grid": part}, ACTION_NAMES, steps_per_second=6.0, labels=chosen)
        self.count = count
        self._time_limit = options.episode_length or max(_TIME_LIMIT, _STEPS_PER_CELL * len(grid.places))
        self._starts = grid.evaluation_starts if evaluation else grid.training_starts
        self._random = np.random.default_rng(seed)
        self._games = np.arange(count)
        self._cells, self._previous, self._steps = np.zeros((3, count), np.int64)

    def reset(self) -> np.ndarray:
        self._start(self._games)
        return self._observe()

    def step(self, actions: np.ndarray) -> Step:
        moving = actions != WAIT
        self._previous = np.where(moving, self._cells, self._previous)
        self._cells = self.grid.successors[self._cells, actions]
        self._steps += moving
        arrived = self._cells == self.grid.goal
        ended = arrived | (self._steps == self._time_limit)
        # An agent that sees the clock can foresee the time limit, which makes it a true end.
        terminated = ended if self._planes else arrived
        truncated = ended & ~terminated
        final = self._observe() if truncated.any() else None
        if ended.any():
            self._start(np.flatnonzero(ended))
        rewards = np.where(moving, np.float32(-1), np.float32(0))
        return Step(self._observe(), rewards, terminated, truncated, np.zeros(self.count, bool), {}, final)

    def labels(self) -> dict[str, np.ndarray]:
        if not self.spec.labels:
            return {}
        return {"position": np.flatnonzero(~self.grid.walls)[self._cells].astype(np.int32)}

    def overview(self, index: int) -> GridOverview:
        position, goal = self.grid.places[[self._cells[index], self.grid.goal]].tolist()
        return GridOverview(self.grid.walls, tuple(position), tuple(goal))

    def picture(self, index: int) -> np.ndarray:
        view = self.overview(index)
        side = _PICTURE_WIDTH // max(view.walls.shape)
        tiles = np.full((*view.walls.shape, side, side, 3), _LINE_COLOUR, np.uint8)
        tiles[:, :, 1:, 1:] = _FLOOR_COLOUR
        tiles[view.walls] = _WALL_COLOUR
        tiles[view.goal] = _GOAL_COLOUR
        tiles[view.position][np.hypot(*np.indices((side, side)) - side / 2) < 0.38 * side] = _PLAYER_COLOUR
        return tiles.swapaxes(1, 2).reshape(side * view.walls.shape[0], -1, 3)

    def _start(self, games: np.ndarray) -> None:
        starts = self._starts[self._random.integers(len(self._starts), size=len(games))]
        self._cells[games] = self._previous[games] = starts
        self._steps[games] = 0

    def _observe(self) -> np.ndarray:
        grid, observations = self.grid, np.zeros((self.count, *self.spec.observation_shape), np.float32)
        if not self._planes:
            observations[self._games, self._cells] = 1
            return observations
        observations[:, *grid.places[grid.goal], 0] = 1
        observations[..., 1] = ~grid.walls
        observations[self._games, *grid.places[self._previous].T, 2] = 1
        observations[self._games, *grid.places[self._cells].T, 3] = 1
        observations[..., 4] = self._steps[:, None, None] / self._time_limit
        return observations
