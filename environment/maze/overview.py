"""The maze seen from above, as a plain record for maps."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class MazeOverview:
    """Points are (x, y) in cells, x to the right and y down: the first cell's middle is (0.5, 0.5)."""

    walls: np.ndarray  # [2 R + 1, 2 C + 1] bool, as in FloorPlan
    floor_colours: np.ndarray  # [R, C, 3] uint8
    position: tuple[float, float]
    heading: float  # radians; the player looks along (cos, sin)
    goal: tuple[float, float]
    apples: np.ndarray  # [N, 2] points, of those not yet eaten
    noise_screen: tuple[float, float] | None  # its middle


def wall_segments(walls: np.ndarray) -> np.ndarray:
    """[2 R + 1, 2 C + 1] -> [N, 2, 2]: the two end points of each wall."""
    segments = []
    for present, direction in ((walls[::2, 1::2], (1, 0)), (walls[1::2, ::2], (0, 1))):
        starts = np.argwhere(present)[:, ::-1]
        segments.append(np.stack([starts, starts + direction], axis=1))
    return np.concatenate(segments)
