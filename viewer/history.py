"""The recent past of the episode on show: what the traces and the map need."""

import math
from collections import deque

import numpy as np

from environment.gridworld import GridOverview
from environment.maze.overview import MazeOverview
from viewer.diagnostics import OptionZeroDiagnostics, UnrealDiagnostics
from viewer.step_record import StepRecord
from viewer.theme import BLUE, SERIES, Colour

MEMORY = 900  # steps
LONGEST_STRIDE = 1.0  # cells; an episode may terminate far from the goal


def centre_of(overview: MazeOverview | GridOverview) -> tuple[float, float]:
    """The player's (x, y) in cells."""
    return overview.position if isinstance(overview, MazeOverview) else _middle(*overview.position)


def goal_of(overview: MazeOverview | GridOverview) -> tuple[float, float]:
    return overview.goal if isinstance(overview, MazeOverview) else _middle(*overview.goal)


def _middle(row: int, column: int) -> tuple[float, float]:
    return column + 0.5, row + 0.5


class History:
    """Every queue has one entry for each step, up to `latest`."""

    def __init__(self, first: StepRecord) -> None:
        self.rewards: deque[float] = deque(maxlen=MEMORY)
        self.series: dict[str, deque[float]] = {}
        self.strides: deque[tuple[float, ...]] = deque(maxlen=MEMORY)  # x, y before and x, y after
        self.move_colours: deque[Colour] = deque(maxlen=MEMORY)
        self.decided: deque[bool] = deque(maxlen=MEMORY)  # the step began a move
        self._options, self.decision = 0, first
        self.add(first)

    @property
    def move_colour(self) -> Colour:
        return self.move_colours[-1]

    def add(self, record: StepRecord) -> None:
        self.latest, diagnostics = record, record.diagnostics
        self.rewards.append(record.reward)
        if not isinstance(diagnostics, OptionZeroDiagnostics) or diagnostics.position == 0:
            self.decision = record  # the step at which the move under way was chosen
        figures = {"value": diagnostics.value}
        if isinstance(diagnostics, UnrealDiagnostics):
            if np.isnan(diagnostics.value):  # the random policy has none
                figures = {"score": record.score}
            figures |= {name: float(view) for name, view in diagnostics.views.items() if np.ndim(view) == 0}
        for name, figure in figures.items():
            self.series.setdefault(name, deque(maxlen=MEMORY)).append(figure)
        if isinstance(diagnostics, OptionZeroDiagnostics):
            in_option = len(diagnostics.move) > 1 and not record.driven
            self._options += in_option and diagnostics.position == 0
            self.move_colours.append(SERIES[(self._options - 1) % len(SERIES)] if in_option else BLUE)
            self.decided.append(diagnostics.position == 0)
        if record.before.overview and record.after.overview:
            start, end = centre_of(record.before.overview), centre_of(record.after.overview)
            if record.ended or record.respawned:  # `after` is somewhere else altogether
                end = goal_of(record.before.overview) if record.terminated else start
            self.strides.append((*start, *(end if math.dist(start, end) <= LONGEST_STRIDE else start)))
