"""The state that the compiled rules and renderer share. Lengths are in DeepMind Lab's units; x is east, y south."""

import math

import numpy as np
from numba.extending import register_jitable

CELL = 100.0  # also the height of the walls
HALF_WALL = 2.0

# What a cell holds during an episode, as bits.
HAS_APPLE, HAS_GOAL, GROWS_APPLE, IS_SPAWN = 1, 2, 4, 8

PLAYER = np.dtype(
    [
        ("x", np.float64),
        ("y", np.float64),
        ("velocity_x", np.float64),
        ("velocity_y", np.float64),
        ("heading", np.float64),  # radians from east towards south
        ("steps_left", np.int64),
        ("spawn_count", np.int64),
        ("random", np.int64),  # the state from which respawns are drawn
        ("noise", np.int64),  # apart from `random`, so that the screen changes nothing but pixels
        ("goal", np.int64),  # its cell, as row * columns + column
        ("goal_found", np.bool_),  # in this episode
        ("starting", np.bool_),  # a new episode, in which the player has yet to be placed
    ],
    align=True,
)

# How a cell looks.
DECOR = np.dtype([("zone", np.uint8), ("side", np.uint8), ("picture", np.int16)])  # the picture hangs on that side
NO_PICTURE, NOISE_SCREEN = -1, -2


@register_jitable
def tile_at(coordinate: float) -> int:
    """The row or column of FloorPlan.walls: even ones are as thin as a wall, odd ones are the rest of a cell."""
    return math.floor((coordinate + HALF_WALL) / CELL) + math.floor((coordinate - HALF_WALL) / CELL) + 1


@register_jitable
def tile_edge(tile: int, direction: int) -> float:
    """Where something that moves in `direction`, 1 or -1, enters the tile."""
    return tile * CELL / 2 - direction * (CELL / 2 - HALF_WALL if tile & 1 else HALF_WALL)


@register_jitable
def scramble(number: int) -> int:
    """32 random-looking bits for each whole number: a counter-based generator with no state to share."""
    for _ in range(3):
        number = (((number >> 16) ^ number) * 0x45D9F3B) & 0xFFFFFFFF
    return number
