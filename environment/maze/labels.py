"""What the maze can tell a loss about the player's state."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from environment.maze.render import VIEW_DEPTH, Camera, cast
from environment.maze.rules import HALF_WIDTH
from environment.maze.world import CELL
from environment.spec import Label

DEPTH_COLUMNS, HEADINGS = 8, 12
CLASS_LABELS = ("position", "heading", "goal", "goal_found")


def offered_labels(cells: int) -> dict[str, Label]:
    return {
        "depth": Label((DEPTH_COLUMNS,)),  # from the left; logarithmic, from 0 against a wall to 1 at the view's end
        "position": Label((), cells),  # row * columns + column
        "heading": Label((), HEADINGS),  # from east towards south
        "goal": Label((), cells),
        "goal_found": Label((), 2),  # in this episode
    }


@register_jitable
def measure(
    player: Any, walls: np.ndarray, contents: np.ndarray, camera: Camera, depths: np.ndarray, classes: np.ndarray
) -> None:
    """Fills [DEPTH_COLUMNS] `depths`, and `classes` in the order of CLASS_LABELS."""
    cos, sin = math.cos(player.heading), math.sin(player.heading)
    for column in range(DEPTH_COLUMNS):
        slope = (2 * column + 1) / DEPTH_COLUMNS - 1
        depth, _, _ = cast(player.x, player.y, cos - slope * sin, sin + slope * cos, walls, contents, camera.items)
        depths[column] = min(max(math.log(depth / HALF_WIDTH) / math.log(VIEW_DEPTH / HALF_WIDTH), 0.0), 1.0)
    classes[0] = int(player.y / CELL) * contents.shape[1] + int(player.x / CELL)
    classes[1] = int(player.heading / math.tau * HEADINGS) % HEADINGS
    classes[2] = player.goal
    classes[3] = player.goal_found
