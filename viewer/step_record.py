"""Plain records of one step of play, which the viewer draws."""

from dataclasses import dataclass

import numpy as np

from environment.gridworld import GridOverview
from environment.maze.overview import MazeOverview
from viewer.diagnostics import Diagnostics


@dataclass(frozen=True)
class Scene:
    """An environment between two steps: from above if it has a map, or else as its picture."""

    observation: np.ndarray
    overview: MazeOverview | GridOverview | None = None
    picture: np.ndarray | None = None  # [H, W, 3] uint8


@dataclass(frozen=True)
class StepRecord:
    """The agent saw `before`, thought `diagnostics`, took `action`, and got `reward` and `after`."""

    before: Scene
    diagnostics: Diagnostics
    action: int
    reward: float
    after: Scene  # the start of the next episode if this one ended
    episode: int  # from 1
    step: int  # from 1
    score: float  # this reward included
    ended: bool = False
    terminated: bool = False
    respawned: bool = False  # it reached a maze's goal and was put down elsewhere
    driven: bool = False  # a person chose the action
