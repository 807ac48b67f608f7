"""What DeepMind Lab can tell a loss about the player's state, in the form that the built-in maze gives it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from environment.spec import Label

VIEW_WITH_DEPTH = "RGBD_INTERLEAVED"
_GRID_SIDE = 32  # cells. Lab does not tell a level's size, so positions wrap around at this one.
# As in maze/labels.py, which would bring numba into each of Lab's processes.
_CELL, _NEAREST, _FARTHEST, _DEPTH_COLUMNS, _HEADINGS, _TOP_SPEED = 100, 15, 4200, 8, 12, 320
_NEAR_PLANE, _FAR_PLANE = 4, 1200  # the renderer's; the far one moves with the view, and this is typical of a maze


class LabLabel(NamedTuple):
    label: Label
    observation: str  # Lab's name for what it is made from
    convert: Callable[[np.ndarray], Any]


def _depth(view: np.ndarray) -> np.ndarray:
    """The fourth channel is OpenGL's depth buffer, which is linear in 1 / distance. Its greatest value is the sky."""
    side = len(view)
    buffer = view[side // 2 - 1, (2 * np.arange(_DEPTH_COLUMNS) + 1) * side // (2 * _DEPTH_COLUMNS), 3] / 255
    distances = np.where(buffer == 1, _FARTHEST, 1 / ((1 - buffer) / _NEAR_PLANE + buffer / _FAR_PLANE))
    return (np.log(distances / _NEAREST) / math.log(_FARTHEST / _NEAREST)).clip(0, 1)


def _position(place: np.ndarray) -> int:
    east, north, _ = place
    return math.floor(-north / _CELL) % _GRID_SIDE * _GRID_SIDE + math.floor(east / _CELL) % _GRID_SIDE


def _heading(angles: np.ndarray) -> int:
    _, yaw, _ = angles  # degrees from east towards north
    return math.floor(-yaw / 360 * _HEADINGS) % _HEADINGS


LABELS = {
    "depth": LabLabel(Label((_DEPTH_COLUMNS,)), VIEW_WITH_DEPTH, _depth),
    "position": LabLabel(Label((), _GRID_SIDE**2), "DEBUG.POS.TRANS", _position),
    "heading": LabLabel(Label((), _HEADINGS), "DEBUG.POS.ROT", _heading),
    "velocity": LabLabel(Label((3,)), "VEL.TRANS", lambda velocity: velocity / _TOP_SPEED),  # forward, left, up
}
